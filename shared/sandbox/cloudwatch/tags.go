package cloudwatch

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/smithy-go/encoding/cbor"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const maxTags = 50

type tag struct{ Key, Value string }

// addTags gives its complaint, if it has one.
func (a *Alarm) addTags(tags []tag) string {
	for _, t := range tags {
		if t.Key == "" || utf8.RuneCountInString(t.Key) > 128 || utf8.RuneCountInString(t.Value) > 256 || strings.HasPrefix(t.Key, "aws:") {
			return "A tag needs a key of 1 to 128 characters that does not start with aws:, and a value of at most 256"
		}
		a.Tags[t.Key] = t.Value
	}
	if len(a.Tags) > maxTags {
		return "An alarm takes at most 50 tags"
	}
	return ""
}

type tagsInput struct {
	ResourceARN string
	Tags        []tag
	TagKeys     []string
}

// onTags makes an operation of what is done to the tags of the alarm that a request names.
func onTags(act func(tx *core.Tx, a *Alarm, in tagsInput) (result cbor.Map, complaint string)) operation {
	return func(tx *core.Tx, r *core.Request) core.Response {
		var in tagsInput
		if err := readInto(r.Body, &in); err != nil {
			return invalid(r, err.Error())
		}
		region, _ := r.AWSRegion()
		name, isAlarm := strings.CutPrefix(in.ResourceARN, arnPrefix(region))
		a, exists := metricAlarms.Get(tx, region, name)
		if !isAlarm || !exists {
			return fail(r, http.StatusNotFound, "ResourceNotFoundException", "The resource does not exist")
		}
		result, complaint := act(tx, a, in)
		if complaint != "" {
			return fail(r, http.StatusBadRequest, "InvalidParameterValue", complaint)
		}
		return respond(r, http.StatusOK, result)
	}
}

func listTags(_ *core.Tx, a *Alarm, _ tagsInput) (cbor.Map, string) {
	list := cbor.List{}
	for _, key := range slices.Sorted(maps.Keys(a.Tags)) {
		list = append(list, cbor.Map{"Key": cbor.String(key), "Value": cbor.String(a.Tags[key])})
	}
	return cbor.Map{"Tags": list}, ""
}

func tagAlarm(tx *core.Tx, a *Alarm, in tagsInput) (cbor.Map, string) {
	complaint := a.addTags(in.Tags)
	if complaint == "" {
		a.save(tx)
	}
	return cbor.Map{}, complaint
}

func untagAlarm(tx *core.Tx, a *Alarm, in tagsInput) (cbor.Map, string) {
	for _, key := range in.TagKeys {
		delete(a.Tags, key)
	}
	a.save(tx)
	return cbor.Map{}, ""
}
