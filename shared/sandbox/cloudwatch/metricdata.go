package cloudwatch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const (
	maxSeries     = 500
	maxDatapoints = 100_800
	maxDimensions = 30
	// minuteRetention is how long CloudWatch keeps data by the minute.
	minuteRetention = 15 * 24 * time.Hour
)

// dataRequest is GetMetricData's input. The sandbox models periods of a minute, and no expressions.
type dataRequest struct {
	queries    []seriesQuery
	start, end time.Time
	ascending  bool
	// skip is the number of points on earlier pages.
	skip, pageSize int
}

type seriesQuery struct {
	id, label, name, stat string
	// dimensions are written as Name=Value.
	dimensions []string
}

func getMetricData(tx *core.Tx, r *core.Request) core.Response {
	request, err := readDataRequest(r.Body)
	if err != nil {
		return invalid(r, err.Error())
	}
	minutes := request.minutes(tx.Now)
	results, seen, pageEnd := cbor.List{}, 0, request.skip+request.pageSize
	for _, q := range request.queries {
		times, values, code := cbor.List{}, cbor.List{}, "Complete"
		for _, minute := range minutes {
			value, hasData := q.valueAt(tx, minute, request.queries)
			if !hasData {
				continue
			}
			if seen++; seen > pageEnd {
				code = "PartialData"
			} else if seen > request.skip {
				times, values = append(times, &cbor.Tag{ID: 1, Value: cbor.Uint(minute.Unix())}), append(values, cbor.Float64(value))
			}
		}
		results = append(results, cbor.Map{
			"Id": cbor.String(q.id), "Label": cbor.String(cmp.Or(q.label, q.name)), "StatusCode": cbor.String(code), "Timestamps": times, "Values": values,
		})
	}
	reply := cbor.Map{"MetricDataResults": results, "Messages": cbor.List{}}
	if seen > pageEnd {
		reply["NextToken"] = cbor.String(strconv.Itoa(pageEnd))
	}
	return respond(r, http.StatusOK, reply)
}

// minutes rounds the start down, leaves out the end, and has the newest first unless the request says otherwise.
func (d dataRequest) minutes(now time.Time) (minutes []time.Time) {
	first := d.start
	if oldest := now.Add(-minuteRetention); first.Before(oldest) {
		first = oldest
	}
	for minute := first.Truncate(time.Minute); minute.Before(d.end) && !minute.After(now); minute = minute.Add(time.Minute) {
		minutes = append(minutes, minute)
	}
	if !d.ascending {
		slices.Reverse(minutes)
	}
	return minutes
}

func readDataRequest(body []byte) (d dataRequest, err error) {
	decoded, _ := cbor.Decode(body) // What cannot be decoded is no map.
	input, err := structure(decoded, "MetricDataQueries", "StartTime", "EndTime", "NextToken", "ScanBy", "MaxDatapoints")
	if err != nil {
		return d, err
	}
	if input["StartTime"] == nil || input["EndTime"] == nil {
		return d, errors.New("the parameters StartTime and EndTime are required")
	}
	var startErr, endErr error
	d.start, startErr = cbor.AsTime(input["StartTime"])
	d.end, endErr = cbor.AsTime(input["EndTime"])
	if startErr != nil || endErr != nil || !d.start.Before(d.end) {
		return d, errors.New("the parameter StartTime must be less than parameter EndTime")
	}
	d.ascending, d.pageSize = textOf(input["ScanBy"]) == "TimestampAscending", maxDatapoints
	if size, given := input["MaxDatapoints"].(cbor.Uint); given && size > 0 {
		d.pageSize = int(min(size, maxDatapoints))
	}
	if d.skip, err = strconv.Atoi(cmp.Or(textOf(input["NextToken"]), "0")); err != nil {
		return d, errors.New("the next token is not valid")
	}
	queries, _ := input["MetricDataQueries"].(cbor.List)
	if len(queries) == 0 || len(queries) > maxSeries {
		return d, fmt.Errorf("the collection MetricDataQueries must have 1 to %d members", maxSeries)
	}
	for _, item := range queries {
		q, err := readSeriesQuery(item)
		if err != nil {
			return d, err
		}
		if slices.ContainsFunc(d.queries, func(other seriesQuery) bool { return other.id == q.id }) {
			return d, fmt.Errorf("the id %q is not unique", q.id)
		}
		d.queries = append(d.queries, q)
	}
	return d, nil
}

var (
	seriesID  = regexp.MustCompile(`^[a-z]\w{0,254}$`)
	knownStat = regexp.MustCompile(`^(Sum|SampleCount|Average|Minimum|Maximum|p(100|\d{1,2}(\.\d{1,10})?))$`)
)

func readSeriesQuery(item cbor.Value) (seriesQuery, error) {
	input, inputErr := structure(item, "Id", "Label", "MetricStat")
	stat, statErr := structure(input["MetricStat"], "Metric", "Period", "Stat")
	metric, metricErr := structure(stat["Metric"], "Namespace", "MetricName", "Dimensions")
	q := seriesQuery{id: textOf(input["Id"]), label: textOf(input["Label"]), name: textOf(metric["MetricName"]), stat: textOf(stat["Stat"])}
	dimensions, _ := metric["Dimensions"].(cbor.List)
	period, _ := stat["Period"].(cbor.Uint)
	switch err := cmp.Or(inputErr, statErr, metricErr); {
	case err != nil:
		return q, err
	case !seriesID.MatchString(q.id):
		return q, fmt.Errorf("the id %q must start with a lower-case letter, and hold only letters, digits and _", q.id)
	case period != 60 || !knownStat.MatchString(q.stat):
		return q, fmt.Errorf("the period or the statistic of %s is not valid, or the sandbox does not model it", q.id)
	case q.name == "" || textOf(metric["Namespace"]) == "" || len(dimensions) > maxDimensions:
		return q, fmt.Errorf("the metric of %s needs a namespace, a name and at most %d dimensions", q.id, maxDimensions)
	}
	for _, item := range dimensions {
		dimension, _ := item.(cbor.Map)
		name, value := textOf(dimension["Name"]), textOf(dimension["Value"])
		if name == "" || value == "" {
			return q, fmt.Errorf("each dimension of %s needs a name and a value", q.id)
		}
		q.dimensions = append(q.dimensions, name+"="+value)
	}
	return q, nil
}

// structure refuses a member that the sandbox would ignore.
func structure(value cbor.Value, modelled ...string) (cbor.Map, error) {
	members, isMap := value.(cbor.Map)
	if !isMap {
		return nil, fmt.Errorf("a structure with %s is required", modelled[0])
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(modelled, name) {
			return nil, fmt.Errorf("%q is not valid, or the sandbox does not model it", name)
		}
	}
	return members, nil
}

func textOf(value cbor.Value) string {
	text, _ := value.(cbor.String)
	return string(text)
}
