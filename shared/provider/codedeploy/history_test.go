package codedeploy_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/provider/codedeploy"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/tests/expect"
)

const day = 24 * time.Hour

// past is a deployment of a build, some time ago.
type past struct {
	age                    time.Duration
	creator, status, build string
}

func (p past) created() float64 { return float64(time.Now().Add(-p.age).Unix()) }

// busyGroup gives a group a history with the deployments of scale-outs, which the sandbox does not list.
type busyGroup struct {
	*cloud
	// history has the last success first. A deployment's id holds its index.
	history []past
	read    int
}

func (b *busyGroup) info(id string) any {
	var i int
	expect.Must(fmt.Sscanf(id, "d-%d", &i))
	p := b.history[i]
	b.read++
	return map[string]any{
		"deploymentId": id, "creator": p.creator, "status": p.status, "createTime": p.created(), "deploymentOverview": map[string]int{p.status: 1},
		"revision": map[string]any{"s3Location": map[string]string{"bucket": "builds", "key": p.build, "bundleType": "zip"}},
	}
}

func (b *busyGroup) Do(request *http.Request) (*http.Response, error) {
	var in struct {
		DeploymentIDs, IncludeOnlyStatuses []string
		CreateTimeRange                    struct{ Start, End float64 }
	}
	body := expect.Must(io.ReadAll(request.Body))
	request.Body = io.NopCloser(bytes.NewReader(body))
	succeed(b.t, json.Unmarshal(body, &in))
	found, member := []any{}, ""
	switch _, operation, _ := strings.Cut(request.Header.Get("X-Amz-Target"), "."); operation {
	case "GetDeployment":
		return jsonAnswer("deploymentInfo", b.info("d-0")), nil
	case "BatchGetDeployments":
		member = "deploymentsInfo"
		for _, id := range in.DeploymentIDs {
			found = append(found, b.info(id))
		}
	case "ListDeployments":
		member = "deployments"
		for i, p := range b.history {
			inRange := p.created() >= in.CreateTimeRange.Start && (in.CreateTimeRange.End == 0 || p.created() <= in.CreateTimeRange.End)
			if inRange && (in.IncludeOnlyStatuses == nil || slices.Contains(in.IncludeOnlyStatuses, p.status)) {
				found = append(found, fmt.Sprint("d-", i))
			}
		}
	default:
		return b.cloud.Do(request)
	}
	return jsonAnswer(member, found), nil
}

func jsonAnswer(member string, value any) *http.Response {
	return answer{http.StatusOK, string(expect.Must(json.Marshal(map[string]any{member: value})))}.response()
}

func TestWhetherABusyGroupHoldsARevisionTakesFewReads(t *testing.T) {
	var scaleOuts []past // Four an hour, for 28 days.
	for age := time.Minute; age < 28*day; age += 15 * time.Minute {
		scaleOuts = append(scaleOuts, past{age, "autoscaling", "Succeeded", "v1"})
	}
	released := func(age time.Duration) past { return past{age, "user", "Succeeded", "v1"} }
	failed := func(age time.Duration) past { return past{age, "user", "Failed", "v2"} }
	for name, c := range map[string]struct {
		history []past
		held    bool
	}{
		"an old release": {append(slices.Clone(scaleOuts), released(29*day)), true},
		"an old release that is the last success": {append([]past{released(29 * day)}, scaleOuts...), true},
		"an old failure that was fixed":           {append(slices.Clone(scaleOuts), failed(20*day), released(20*day-3*time.Hour)), true},
		"a failure that a recent release fixed":   {append(slices.Clone(scaleOuts), failed(20*day), released(time.Hour)), true},
		"a failure that a later one followed":     {append(slices.Clone(scaleOuts), failed(20*day), released(20*day-time.Hour), failed(10*time.Hour)), false},
		"a recent failure":                        {append(slices.Clone(scaleOuts), released(29*day), failed(12*time.Hour)), false},
		"a release that the scale-out missed":     {append(slices.Clone(scaleOuts), past{time.Hour, "user", "Succeeded", "v2"}), false},
	} {
		onGroup(t, "Server", []string{taggedFleet}, func(cl *cloud) {
			cl.deploy(cl.roll(bundle("v1")))
			busy := &busyGroup{cloud: cl, history: c.history}
			cl.config.HTTPClient = busy
			cl.deployments = codedeploy.Kinds(cl.load)[3]
			err := cl.tryStart(cl.roll(bundle("v1")))
			if held := errors.Is(err, resource.ErrAlreadyRolled); held != c.held || !held && err != nil || busy.read > 100 {
				t.Errorf("%s gave %v after reading %d deployments", name, err, busy.read)
			}
		})
	}
}
