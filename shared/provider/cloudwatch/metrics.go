package cloudwatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

type metrics struct {
	session *awsapi.Session
	clients *awsapi.Clients[*sdk.Client]
}

// Metrics reads what a rollout's checks measure, through GetMetricData.
func Metrics(load awsapi.ConfigLoader) resource.Metrics {
	session := awsapi.NewSession(load)
	return metrics{session, awsapi.NewClients(session, func(config aws.Config) *sdk.Client { return sdk.NewFromConfig(config) })}
}

// Measure asks for raw minutes and no metric math, which would take a minute without data for 0.
func (m metrics) Measure(ctx context.Context, region string, checks []resource.Check, from, to time.Time) ([]resource.Measurement, error) {
	place, err := m.session.Locate(ctx, resource.Config{"aws:region": region}, nil)
	if err != nil {
		return nil, err
	}
	client, err := m.clients.In(ctx, place.Region)
	if err != nil {
		return nil, err
	}
	input := &sdk.GetMetricDataInput{StartTime: &from, EndTime: &to}
	for i, check := range checks {
		input.MetricDataQueries = append(input.MetricDataQueries, metricQueries(i, check)...)
	}
	found, err := readSeries(ctx, client, input)
	if err != nil {
		return nil, awsapi.Classify(err)
	}
	measured := make([]resource.Measurement, len(checks))
	for i := range checks {
		values, samples := found[valuesID(i)], found[samplesID(i)]
		measured[i] = resource.Measurement{Values: values.points, Samples: samples.points, Err: cmp.Or(values.incomplete(), samples.incomplete())}
	}
	return measured, nil
}

func valuesID(check int) string  { return fmt.Sprint("values", check) }
func samplesID(check int) string { return fmt.Sprint("samples", check) }

// metricQueries label each series with what the check asks of it. CloudWatch only echoes a label.
func metricQueries(i int, check resource.Check) []types.MetricDataQuery {
	var label []string
	if check.Min != nil {
		label = append(label, fmt.Sprint("min=", *check.Min))
	}
	if check.Max != nil {
		label = append(label, fmt.Sprint("max=", *check.Max))
	}
	samples := *check.Metric
	samples.Stat = resource.SampleCount
	if check.Per != nil {
		samples, label = *check.Per, append(label, "per="+samplesID(i))
	}
	return []types.MetricDataQuery{
		metricQuery(valuesID(i), strings.Join(label, " "), *check.Metric),
		metricQuery(samplesID(i), fmt.Sprint("minSamples=", check.MinSamples), samples),
	}
}

// metricQuery names no unit, since a wrong one would give no data.
func metricQuery(id, label string, metric resource.Metric) types.MetricDataQuery {
	named := &types.Metric{Namespace: &metric.Namespace, MetricName: &metric.Name}
	for _, name := range slices.Sorted(maps.Keys(metric.Dimensions)) {
		named.Dimensions = append(named.Dimensions, types.Dimension{Name: &name, Value: new(metric.Dimensions[name])})
	}
	return types.MetricDataQuery{Id: &id, Label: &label, MetricStat: &types.MetricStat{Metric: named, Stat: &metric.Stat, Period: aws.Int32(60)}}
}

// series is one query's results, over all pages.
type series struct {
	points map[time.Time]float64
	// code is that of the last page which had the query, unless an earlier one told of a failure.
	code    types.StatusCode
	message string
}

func (s series) incomplete() error {
	switch s.code {
	case types.StatusCodeComplete:
		return nil
	case "":
		return errors.New("CloudWatch's answer leaves the metric out")
	}
	return errors.New(strings.TrimSuffix(fmt.Sprintf("CloudWatch answered %s: %s", s.code, s.message), ": "))
}

func (s series) with(result types.MetricDataResult) (series, error) {
	if len(result.Timestamps) != len(result.Values) {
		return s, errors.New("CloudWatch's answer has times and values that do not pair up")
	}
	if s.points == nil {
		s.points = map[time.Time]float64{}
	}
	for i, value := range result.Values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return s, errors.New("CloudWatch's answer has a value that is not a number")
		}
		s.points[result.Timestamps[i].UTC()] = value
	}
	if s.code == "" || s.code == types.StatusCodeComplete || s.code == types.StatusCodePartialData {
		s.code, s.message = result.StatusCode, firstMessage(result.Messages)
	}
	return s, nil
}

func firstMessage(messages []types.MessageData) string {
	if len(messages) == 0 {
		return ""
	}
	return cmp.Or(aws.ToString(messages[0].Value), aws.ToString(messages[0].Code))
}

func readSeries(ctx context.Context, client *sdk.Client, input *sdk.GetMetricDataInput) (map[string]series, error) {
	found := map[string]series{}
	pages := sdk.NewGetMetricDataPaginator(client, input, func(o *sdk.GetMetricDataPaginatorOptions) { o.StopOnDuplicateToken = true })
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if len(page.Messages) > 0 { // One that is about the whole call says that a limit has cut it short.
			return nil, fmt.Errorf("CloudWatch's answer is not whole: %s", firstMessage(page.Messages))
		}
		for _, result := range page.MetricDataResults {
			id := aws.ToString(result.Id)
			if found[id], err = found[id].with(result); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}
