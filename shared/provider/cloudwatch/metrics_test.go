package cloudwatch_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/encoding/cbor"

	"github.com/specdrop/specdrop/shared/provider/cloudwatch"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
)

func metricsThrough(client aws.HTTPClient) resource.Metrics {
	return cloudwatch.Metrics(func(context.Context) (aws.Config, error) {
		return aws.Config{
			Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: client,
			Credentials: credentials.NewStaticCredentialsProvider("made-up", "made-up", ""),
		}, nil
	})
}

func TestMetricsComeByTheMinuteForExactlyTheirDimensions(t *testing.T) {
	box := expect.Must(sandbox.New(sandbox.Options{}))
	from := time.Now().Add(-time.Hour).Truncate(time.Minute).UTC()
	second, to := from.Add(time.Minute), from.Add(2*time.Minute)
	for _, at := range []time.Time{from.Add(-time.Second), from, second, second.Add(59 * time.Second), to} {
		box.PutMetric("Requests", at, 10, "Group=wéb & co", "Zone=a")
	}
	box.PutMetric("Requests", from, 500, "Group=wéb & co")
	box.PutMetric("Errors", second, 3)
	requests := &resource.Metric{Namespace: "Shop", Name: "Requests", Stat: "Sum", Dimensions: map[string]string{"Zone": "a", "Group": "wéb & co"}}
	checks := []resource.Check{{Metric: requests}, {Metric: &resource.Metric{Namespace: "Shop", Name: "Errors", Stat: "Sum"}, Per: requests}}
	sums := map[time.Time]float64{from: 10, second: 20}
	want := []resource.Measurement{
		{Values: sums, Samples: map[time.Time]float64{from: 1, second: 2}},
		{Values: map[time.Time]float64{second: 3}, Samples: sums},
	}
	expect.Same(t, "measurements", want, expect.Must(metricsThrough(box.Client()).Measure(t.Context(), "", checks, from, to)))
	expect.Same(t, "calls, writes", []int{1, 0}, []int{len(box.Calls()), len(box.Writes())})
}

// pages are replies that are given in turn.
type pages []cbor.Map

func (p *pages) Do(*http.Request) (*http.Response, error) {
	body := cbor.Encode((*p)[0])
	*p = (*p)[1:]
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Smithy-Protocol": {"rpc-v2-cbor"}}, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

func TestOnlyACompleteAnswerIsAMeasurement(t *testing.T) {
	result := func(id, code string, minute uint64, values ...cbor.Value) cbor.Map {
		times := cbor.List{&cbor.Tag{ID: 1, Value: cbor.Uint(minute * 60)}}
		return cbor.Map{"Id": cbor.String(id), "StatusCode": cbor.String(code), "Timestamps": times, "Values": cbor.List(values)}
	}
	one := cbor.Float64(1)
	samples := result("samples0", "Complete", 0, one)
	last := func(results ...cbor.Value) cbor.Map { return cbor.Map{"MetricDataResults": cbor.List(results)} }
	with := func(page cbor.Map, key string, value cbor.Value) cbor.Map { page[key] = value; return page }
	first := func(code string) cbor.Map {
		return with(last(result("values0", code, 1, one)), "NextToken", cbor.String("more"))
	}
	cutShort := cbor.List{cbor.Map{"Code": cbor.String("MaxMetricsExceeded")}}
	for want, replies := range map[string]pages{
		"2 minutes":          {first("PartialData"), last(result("values0", "Complete", 0, one), samples)},
		"PartialData":        {last(result("values0", "PartialData", 0, one), samples)},
		"Forbidden":          {last(result("values0", "Complete", 0, one), result("samples0", "Forbidden", 0, one))},
		"InternalError":      {first("InternalError"), last(result("values0", "Complete", 0, one), samples)},
		"leaves the metric":  {last(samples)},
		"do not pair up":     {last(result("values0", "Complete", 0), samples)},
		"not a number":       {last(result("values0", "Complete", 0, cbor.Float64(math.NaN())), samples)},
		"MaxMetricsExceeded": {with(last(result("values0", "Complete", 0, one), samples), "Messages", cutShort)},
	} {
		checks := []resource.Check{{Metric: &resource.Metric{Namespace: "Shop", Name: "CPU", Stat: "Average"}}}
		measured, err := metricsThrough(&replies).Measure(t.Context(), "", checks, time.Unix(0, 0), time.Unix(120, 0))
		if err == nil {
			err = measured[0].Err
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(len(measured[0].Values), " minutes")
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
