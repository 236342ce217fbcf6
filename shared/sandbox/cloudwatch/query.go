package cloudwatch

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/aws/smithy-go/encoding/cbor"
)

const (
	maxNames      = 100
	maxNameLength = 255
	defaultPage   = 50
	maxPage       = 100
)

// query is DescribeAlarms' input.
type query struct {
	names, types []string
	token        string
	pageSize     int
}

func readQuery(body []byte) (query, error) {
	decoded, err := cbor.Decode(body)
	input, isMap := decoded.(cbor.Map)
	if err != nil || !isMap {
		return query{}, errors.New("the request is not a CBOR map")
	}
	q := query{types: []string{metricAlarm}, pageSize: defaultPage}
	for member, value := range input {
		if !q.take(member, value) {
			return query{}, fmt.Errorf("%q is not valid, or the sandbox does not model it", member)
		}
	}
	return q, nil
}

func (q *query) take(member string, value cbor.Value) (valid bool) {
	switch member {
	case "AlarmNames":
		q.names, valid = texts(value, func(name string) bool { return name != "" && utf8.RuneCountInString(name) <= maxNameLength })
		return valid && len(q.names) <= maxNames
	case "AlarmTypes":
		q.types, valid = texts(value, func(name string) bool {
			return slices.Contains([]string{"MetricAlarm", "CompositeAlarm", "LogAlarm"}, name)
		})
		return valid
	case "NextToken":
		token, isText := value.(cbor.String)
		q.token = string(token)
		return isText
	case "MaxRecords":
		size, err := cbor.AsInt32(value)
		q.pageSize = int(size)
		return err == nil && size >= 1 && size <= maxPage
	}
	return false
}

func texts(value cbor.Value, allowed func(string) bool) (found []string, valid bool) {
	list, valid := value.(cbor.List)
	for _, item := range list {
		text, isText := item.(cbor.String)
		if !isText || !allowed(string(text)) {
			return nil, false
		}
		found = append(found, string(text))
	}
	return found, valid
}
