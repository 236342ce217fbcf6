package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

const (
	wokeNothing  = `{"accepted":[],"duplicate":[],"refused":[]}`
	noFailures   = `{"batchItemFailures":[]}`
	wokeShop     = `{"accepted":["shop/web.yaml"]`
	wokeServers  = `{"accepted":["team a/web+api.yaml"]`
	wokePipeline = `{"accepted":["tools/pipeline.yaml"]`
	serversDone  = "The command roll for team a/web+api.yaml is done."
	shopScaled   = "The command scale for shop/web.yaml is done."
	shopWaits    = "of shop/web.yaml waits for approval."
)

// story plays each sample once. Each starts where the last one ended.
var story = []struct{ sample, reply, outcome string }{
	{"upload/test-event.json", wokeNothing, "No spec has a status yet."},
	{"upload/put.json", wokeShop, "Revision 1 of shop/web.yaml is ready."},
	{"upload/put-encoded-key.json", wokeServers, "Revision 1 of team a/web+api.yaml is ready."},
	{"schedule/sweep.json", `"swept":7`, "Revision 1 of platform/nodes.yaml is ready."},
	{"upload/put-preview.json", `{"accepted":["previews/shop/web.yaml"]`, `"new": "16"`},
	{"upload/delete-marker.json", wokeShop, shopWaits},
	{"upload/eventbridge-created.json", wokeShop, "of shop/web.yaml is superseded."},
	{"upload/eventbridge-deleted.json", wokeShop, shopWaits},
	{"schedule/wake.json", wokeShop, "of shop/web.yaml is superseded."},
	{"upload/lifecycle-expiry.json", wokeShop, shopWaits},
	{"worker/batch.json", noFailures, "of shop/web.yaml is superseded."},
	{"upload/put-values.json", wokeShop, "fleet (sig-00000001): ready"},
	{"upload/put-file.json", wokeShop, "fleet (sig-00000001): ready"},
	{"schedule/command.json", wokeShop, shopScaled},
	{"trigger/scale.json", wokeShop, shopScaled},
	{"trigger/alarm.json", wokeShop, "busy for shop/web.yaml is done."},
	{"trigger/alarm-eventbridge.json", `"duplicate":["shop/web.yaml"]`, "fleet (sig-00000001): ready"},
	{"trigger/spot-group-roll.json", wokeShop, "The command roll for shop/web.yaml is done."},
	{"trigger/new-image.json", `{"accepted":["shop/web.yaml","tools/pipeline.yaml"]`, "imageId: from 'ami-0a11c0de00000a001' to 'ami-0a11c0de00000a002'"},
	{"trigger/spot-cluster-roll.json", `{"accepted":["platform/nodes.yaml"]`, "The command roll for platform/nodes.yaml is done."},
	{"trigger/autoscaling-launch.json", wokeServers, serversDone},
	{"trigger/autoscaling-hook.json", wokeServers, serversDone},
	{"trigger/autoscaling-eventbridge.json", wokeServers, serversDone},
	{"trigger/autoscaling-test.json", wokeNothing, "to rest\n\n== Status"},
	{"trigger/codedeploy-created.json", wokeServers, serversDone},
	{"trigger/codedeploy-failed.json", wokeServers, serversDone},
	{"trigger/codedeploy-documented.json", wokeServers, serversDone},
	{"trigger/codedeploy-instance.json", wokeServers, serversDone},
	{"trigger/codedeploy-eventbridge.json", wokeServers, serversDone},
	{"trigger/codedeploy-test.json", wokeNothing, "to rest\n\n== Status"},
	{"trigger/release.json", wokePipeline, "Release 1 of tools/pipeline.yaml, at the stage staging, waits for approval."},
	{"trigger/release-image.json", `"tools/pipeline.yaml"]`, "Release 2 of tools/pipeline.yaml, at the stage staging, waits for approval."},
	{"trigger/promote-on-command-topic.json", "has to be sent to the approval topic", "The command promote for tools/pipeline.yaml was refused."},
	{"trigger/promote.json", wokePipeline, "was promoted past staging"},
	{"trigger/plain-text.json", "is not JSON", "A message was refused."},
	{"trigger/approve-on-command-topic.json", "has to be sent to the approval topic", "The command approve for shop/web.yaml was refused."},
	{"trigger/approve.json", wokeShop, "of shop/web.yaml has deleted the spec."},
	{"chat/rolled-back.json", noFailures, "== Messages\nFailed, and rolled back\n"},
	{"chat/approval.json", noFailures, "specdrop approve shop/web.yaml p-3f9a1c07d2"},
	{"chat/degraded.json", noFailures, "with 1 healthy of 4 desired"},
	{"chat/ready.json", noFailures, "There is none"},
}

func TestStoryHasEverySample(t *testing.T) {
	files, err := filepath.Glob("../../events/*/*.json")
	expect.NoError(t, err)
	var told []string
	for _, step := range story {
		told = append(told, "../../events/"+step.sample)
	}
	expect.Same(t, "the samples", slices.Sorted(slices.Values(files)), slices.Sorted(slices.Values(told)))
}

// open is `make local-env`, in this process.
func open(t *testing.T, with string) (*session, *bytes.Buffer) {
	t.Helper()
	var services services
	t.Cleanup(services.close)
	env, err := services.open(t.Context(), t.TempDir(), with)
	expect.NoError(t, err)
	expect.NoError(t, env.save())
	var out bytes.Buffer
	s, err := newSession(env, &out)
	expect.NoError(t, err)
	t.Cleanup(s.lambda.close)
	return s, &out
}

func play(t *testing.T, s *session, sample string) error {
	t.Helper()
	event, err := os.ReadFile("../../events/" + sample)
	expect.NoError(t, err)
	return s.play(t.Context(), filepath.Dir(sample), event)
}

func TestEverySampleDoesItsWorkUnderTheEmulator(t *testing.T) {
	for _, function := range functions {
		harness.BuildFunction(t, function) // So that go test sees their sources.
	}
	s, out := open(t, "emulator")
	for _, step := range story {
		out.Reset()
		err := play(t, s, step.sample)
		if _, after, _ := strings.Cut(out.String(), "== Invoke"); err != nil || !strings.Contains(after, step.reply) || !strings.Contains(after, step.outcome) {
			t.Errorf("%s gives %v and:\n%s\nwant %q and %q", step.sample, err, out, step.reply, step.outcome)
		}
	}
	if err := s.play(t.Context(), "upload", []byte("{}")); err == nil || !strings.Contains(err.Error(), "neither an S3 notification") {
		t.Errorf("an odd event gives %v, want the handler's error", err)
	}
	if err := s.play(t.Context(), "worker", []byte(`{"Records": [{"messageId": "m-1", "body": "odd"}]}`)); err == nil || !strings.Contains(err.Error(), "m-1") {
		t.Errorf("an odd wake-up gives %v, want its id", err)
	}

	counted := map[string][]string{}
	for _, function := range functions {
		counted[function] = metricsInLog(t, filepath.Join(s.env.Dir, function, "log"))
	}
	expect.Same(t, "the metrics", map[string][]string{
		"upload": nil, "chat": nil, "trigger": {"CommandsRefused"}, "schedule": {"SpecsSwept"},
		"worker": {"ApprovalsAsked", "CommandsDone", "CommandsRefused", "RevisionsReady", "WakeUpsFailed"},
	}, counted)
}

var emulatorsLine = regexp.MustCompile(`^(START|END|REPORT) RequestId: (\S+)|^\d\d \w+ \d{4} \S+ \[\w+\] \(rapid\)`)

// metricsInLog fails unless every line of the function is JSON, with its request's id and no secret.
func metricsInLog(t *testing.T, path string) (names []string) {
	t.Helper()
	log, err := os.ReadFile(path)
	expect.NoError(t, err)
	request := ""
	for text := range strings.Lines(string(log)) {
		if parts := emulatorsLine.FindStringSubmatch(text); parts != nil {
			if parts[1] == "START" {
				request = parts[2]
			}
			continue
		}
		var line struct {
			RequestID string
			AWS       struct {
				CloudWatchMetrics []struct{ Metrics []struct{ Name string } }
			} `json:"_aws"`
		}
		if err := json.Unmarshal([]byte(text), &line); err != nil || line.RequestID != request || strings.Contains(text, spotToken) {
			t.Errorf("%s has the line %q, want JSON with the id %s and no secret", path, text, request)
		}
		for _, directive := range line.AWS.CloudWatchMetrics {
			names = append(names, directive.Metrics[0].Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
