package cloudwatch_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/schemas"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"
	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/provider/cloudwatch"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/resource/resourcetest"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

const (
	onCPU = `{alarmName: busy, namespace: AWS/EC2, metricName: CPUUtilization, statistic: Average, period: 60,
		comparisonOperator: GreaterThanThreshold, threshold: 70, evaluationPeriods: 3}`
	withoutMetric = "namespace: null, metricName: null, statistic: null, period: null, "
	errorCount    = "{id: errors, returnData: false, metricStat: {metric: {namespace: Shop, metricName: Errors}, period: 60, stat: Sum}}"
	onFormula     = withoutMetric + "metrics: [" + errorCount + ", {id: rate, expression: errors / 60}]"
	onBand        = withoutMetric + "metrics: [" + errorCount + ", {id: usual, expression: ANOMALY_DETECTION_BAND(errors)}], " +
		"threshold: null, thresholdMetricId: usual, comparisonOperator: GreaterThanUpperThreshold"
	onPromQL = withoutMetric + "comparisonOperator: null, threshold: null, evaluationPeriods: null, " +
		"evaluationCriteria: {promQlCriteria: {query: up == 0}}, evaluationInterval: 30"
	pager = "arn:aws:sns:eu-west-1:123456789012:pager"
)

var ireland = resource.Place{Cloud: "aws", Region: "eu-west-1"}

// busy is the alarm onCPU with edits, each the inside of a YAML flow map. A null removes a property.
func busy(edits ...string) resource.Values {
	all := resource.Values{}
	for _, text := range append([]string{strings.Trim(onCPU, "{}")}, edits...) {
		var parsed any
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &parsed); err != nil {
			panic(err)
		}
		if err := json.Unmarshal(expect.Must(json.Marshal(parsed)), &all); err != nil {
			panic(err)
		}
	}
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return all
}

func alarmKindOver(client aws.HTTPClient) resource.Kind {
	return alarmKindFor(aws.Config{
		BaseEndpoint: new("http://127.0.0.1"), HTTPClient: client, Credentials: credentials.NewStaticCredentialsProvider("made-up", "made-up", ""),
	})
}

func alarmKindFor(config aws.Config) resource.Kind {
	return cloudwatch.Kinds(func(context.Context) (aws.Config, error) { return config, nil })[0]
}

// ownAlarm is an alarm that a test has created.
type ownAlarm struct {
	resource.Ref
	t    *testing.T
	kind resource.Kind
}

func createAlarm(t *testing.T, kind resource.Kind, properties resource.Values) *ownAlarm {
	t.Helper()
	made, err := kind.Create(t.Context(), ireland, properties)
	expect.NoError(t, err)
	return &ownAlarm{resource.Ref{Place: ireland, ID: made.ID, Properties: properties}, t, kind}
}

func (a *ownAlarm) find() ([]resource.Live, error) {
	return a.kind.Observe(a.t.Context(), resource.Query{Place: a.Place, IDs: []string{a.ID}})
}

func (a *ownAlarm) plan(desired resource.Values) resource.Update {
	u := resource.Update{Ref: a.Ref, Previous: []resource.Values{a.Properties}, Live: expect.Must(a.find())[0]}
	u.Properties, u.Changes = desired, a.kind.Declaration().Diff(desired, u.Previous, u.Live.Properties)
	return u
}

func (a *ownAlarm) update(desired resource.Values) {
	a.t.Helper()
	_, err := a.kind.Update(a.t.Context(), a.plan(desired))
	expect.NoError(a.t, err)
	a.Properties = desired
	expect.Same(a.t, "drift", nil, a.plan(desired).Changes)
}

func TestAlarmIsWellDeclaredAndCoversTheSDK(t *testing.T) {
	d := alarmKindOver(nil).Declaration()
	resourcetest.WellDeclared(t, d)
	resourcetest.MatchesSDK(t, d.Properties, resourcetest.SDK{Requests: []any{sdk.PutMetricAlarmInput{}}})

	// The walk stops at a union, so their members are given by hand.
	type unions struct {
		EvaluationCriteria struct{ PromQLCriteria types.AlarmPromQLCriteria }
		EvaluationWindow   struct {
			SlidingWindow   types.SlidingWindow
			WallClockWindow types.WallClockWindow
		}
	}
	resourcetest.MatchesSDK(t, []resource.Property{*d.Property("evaluationCriteria"), *d.Property("evaluationWindow")}, resourcetest.SDK{Requests: []any{unions{}}})
}

func TestAlarmConverges(t *testing.T) {
	resourcetest.Converges(t, resourcetest.Subject{
		Config: resource.Config{"aws:region": ireland.Region},
		Open: func(*testing.T) resourcetest.Cloud {
			box := expect.Must(sandbox.New(sandbox.Options{}))
			return resourcetest.Cloud{Kind: alarmKindOver(box.Client()), Stored: func(resource.Ref) any {
				stored := box.CloudWatch().Alarms()[0]
				defaults := resource.Values{"AlarmDescription": "", "TreatMissingData": "missing", "EvaluateLowSampleCountPercentile": "evaluate"}
				return []any{defaults.With(stored.Settings), stored.Tags}
			}}
		},
		Adjust: func(_ *rand.Rand, v resource.Values) { // Drawn queries would seldom have exactly one result.
			for i, query := range v.Blocks("metrics") {
				query["id"], query["returnData"] = []string{"ratio", "errors", "requests"}[i], i == 0
			}
		},
	})
}

func TestAlarmKeepsWhatOthersSetOrNamesIt(t *testing.T) {
	box := expect.Must(sandbox.New(sandbox.Options{}))
	a := createAlarm(t, alarmKindOver(box.Client()), busy("actionsEnabled: false, okActions: ['"+pager+"'], datapointsToAlarm: 3, tags: [{key: a, value: b}]"))
	a.Properties = busy()
	destroys := func(edit string) []string { return a.kind.(resource.Destroyer).Destroys(a.plan(busy(edit))) }

	expect.Same(t, "destroyed by a new threshold", nil, destroys("threshold: 80"))
	a.update(busy("threshold: 80"))
	stored := box.CloudWatch().Alarms()[0]
	expect.Same(t, "kept", []any{80.0, false, []any{pager}, 3.0, "b"},
		[]any{stored.Settings["Threshold"], stored.Settings["ActionsEnabled"], stored.Settings["OKActions"], stored.Settings["DatapointsToAlarm"], stored.Tags["a"]})
	expect.Same(t, "lost by a replacement", []resource.Attachment{{Description: "the setting datapointsToAlarm", Lost: true}},
		expect.Must(a.kind.(resource.Carrier).Attachments(t.Context(), a.Ref)))

	expect.Same(t, "destroyed by fewer periods", []string{"the setting datapointsToAlarm"}, destroys("evaluationPeriods: 2"))
	for _, source := range []string{"evaluationPeriods: 2", onFormula, onBand, onPromQL, "actionsEnabled: true"} {
		a.update(busy(source))
	}
	expect.Same[any](t, "enabled", true, box.CloudWatch().Alarms()[0].Settings["ActionsEnabled"])
}

func TestCreateNeverOverwritesAnAlarm(t *testing.T) {
	box := expect.Must(sandbox.New(sandbox.Options{}))
	a := createAlarm(t, alarmKindOver(box.Client()), busy())
	if _, err := a.kind.Create(t.Context(), ireland, busy("threshold: 1")); err == nil || !strings.Contains(err.Error(), "exists already") || len(box.Writes()) != 1 {
		t.Errorf("a second create gave %v, after %d writes", err, len(box.Writes()))
	}
}

func TestBriefReadOfManyAlarmsTakesACallForEachHundred(t *testing.T) {
	box := expect.Must(sandbox.New(sandbox.Options{}))
	kind, q := alarmKindOver(box.Client()), resource.Query{Place: ireland, Names: []string{"never-made"}, Brief: true}
	for i := range 120 {
		q.IDs = append(q.IDs, createAlarm(t, kind, busy(fmt.Sprint("alarmName: a", i))).ID)
	}
	box.ResetCalls()
	expect.Same(t, "alarms and calls", []int{120, 2}, []int{len(expect.Must(kind.Observe(t.Context(), q))), len(box.Calls())})
}

// mute answers one request in the sandbox's place: the one that comes after it has passed on so many.
type mute struct {
	sandbox         *http.Client
	passing, status int
	operation       string
}

func (m *mute) Do(request *http.Request) (*http.Response, error) {
	if m.passing--; m.passing != -1 {
		return m.sandbox.Do(request)
	}
	_, m.operation, _ = strings.Cut(request.URL.Path, "/operation/")
	return &http.Response{StatusCode: m.status, Header: http.Header{"Smithy-Protocol": {"rpc-v2-cbor"}}, Body: io.NopCloser(&bytes.Buffer{})}, nil
}

func TestAlarmTakesNoRefusedOrEmptyReplyForAnAnswer(t *testing.T) {
	var met []string
	for name, method := range map[string]func(*ownAlarm, resource.Update) (any, error){
		"Observe": func(a *ownAlarm, _ resource.Update) (any, error) { return a.find() },
		"Create": func(a *ownAlarm, _ resource.Update) (any, error) {
			return a.kind.Create(t.Context(), ireland, busy("alarmName: other"))
		},
		"Update": func(a *ownAlarm, u resource.Update) (any, error) { return a.kind.Update(t.Context(), u) },
		"Delete": func(a *ownAlarm, _ resource.Update) (any, error) { return a.kind.Delete(t.Context(), a.Ref) },
	} {
		for _, status := range []int{http.StatusOK, http.StatusForbidden, http.StatusNotFound} {
			for request := 0; ; request++ {
				m := &mute{sandbox: expect.Must(sandbox.New(sandbox.Options{})).Client(), passing: -1, status: status}
				a := createAlarm(t, alarmKindOver(m), busy("tags: [{key: a, value: b}]"))
				u := a.plan(busy("threshold: 1, tags: [{key: c, value: d}]"))
				m.passing = request
				_, err := method(a, u)
				if m.operation == "" {
					break
				}
				if met = append(met, m.operation); err == nil || resource.Classify(err).Class == resource.Refused {
					t.Errorf("%s gave %v after an empty %d to %s", name, err, status, m.operation)
				}
			}
		}
	}
	expect.Same(t, "operations", []string{"DeleteAlarms", "DescribeAlarms", "ListTagsForResource", "PutMetricAlarm", "TagResource", "UntagResource"},
		slices.Compact(slices.Sorted(slices.Values(met))))
}

// moto does not speak CBOR, which is the SDK's choice, so here the SDK sends the same requests as JSON.
func TestAlarmWorksAgainstMoto(t *testing.T) {
	config := harness.StartMoto(t).Config()
	config.ServiceOptions = append(config.ServiceOptions, func(_ string, options any) {
		options.(*sdk.Options).Protocol = awsjson.New10(schemas.GraniteServiceVersion20100801)
	})
	a := createAlarm(t, alarmKindFor(config), busy("tags: [{key: a, value: b}]"))
	expect.Same(t, "drift", nil, a.plan(a.Properties).Changes)
	a.update(busy("threshold: 80.5, alarmActions: ['" + pager + "'], dimensions: [{name: Stage, value: live}], tags: [{key: c, value: d}]"))
	a.update(busy(onFormula))
	for range 2 {
		_, err := a.kind.Delete(t.Context(), a.Ref)
		expect.NoError(t, err)
		expect.Same(t, "found after delete", 0, len(expect.Must(a.find())))
	}
}
