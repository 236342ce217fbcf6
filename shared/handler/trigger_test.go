package handler_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	scaleUp      = `{"action": "scale", "spec": "shop/web.yaml", "resource": "fleet", "by": 2}`
	approveIt    = `{"action": "approve", "spec": "shop/web.yaml", "plan": "p-1"}`
	needApproval = web + " refuses: approve has to be sent to the approval topic"
)

func published(topic, id, message string) []byte {
	text, _ := json.Marshal(message)
	return fmt.Appendf(nil, `{"Records": [{"EventSource": "aws:sns", "Sns": {"MessageId": %q, "TopicArn": %q, "Subject": null, "Message": %s}}]}`,
		id, topicPrefix+topic, text)
}

func (o entryFunctions) deliver(t *testing.T, event []byte) handler.Reply {
	t.Helper()
	return invoke(t.Context(), t, o.trigger().Handle, event).Reply
}

func TestTriggerSamplesReachTheirSpecs(t *testing.T) {
	const pipeline = "tools/pipeline.yaml"
	type want struct {
		woken, recorded string
		refused         bool
	}
	eachSample(t, "trigger", map[string]want{
		"scale.json":                    {woken: web, recorded: web + " will scale"},
		"approve.json":                  {woken: web, recorded: web + " will approve"},
		"approve-on-command-topic.json": {woken: web, recorded: needApproval, refused: true},
		"release.json":                  {woken: pipeline, recorded: pipeline + " will set"},
		"release-image.json":            {woken: "images.yaml", recorded: `images.yaml hears images {"family":"tools","imageId":"ami-0a11c0de00000e003"}`},
		"promote.json":                  {woken: pipeline, recorded: pipeline + " will promote"},
		"promote-on-command-topic.json": {woken: pipeline, recorded: pipeline + " refuses: promote has to be sent to the approval topic", refused: true},
		"alarm.json":                    {woken: web, recorded: web + " hears shop-backlog ALARM"},
		"alarm-eventbridge.json":        {woken: web, recorded: web + " hears shop-backlog ALARM"},
		"new-image.json":                {woken: "images.yaml", recorded: `images.yaml hears images {"family":"shop","imageId":"ami-0a11c0de00000a002"}`},
		"codedeploy-created.json":       {woken: "deployment.yaml"},
		"codedeploy-failed.json":        {woken: "deployment.yaml"},
		"codedeploy-documented.json":    {woken: "deployment.yaml"},
		"codedeploy-instance.json":      {woken: "deployment.yaml"},
		"codedeploy-eventbridge.json":   {woken: "deployment.yaml"},
		"autoscaling-launch.json":       {woken: "asg.yaml"},
		"autoscaling-hook.json":         {woken: "asg.yaml"},
		"autoscaling-eventbridge.json":  {woken: "asg.yaml"},
		"spot-group-roll.json":          {woken: "group.yaml"},
		"spot-cluster-roll.json":        {woken: "cluster.yaml"},
		"codedeploy-test.json":          {},
		"autoscaling-test.json":         {},
		"plain-text.json":               {recorded: "refused: a message on the topic specdrop-events is not JSON", refused: true},
	}, func(t *testing.T, event []byte, w want) {
		t.Helper()
		o := newEntryFunctions(t)
		o.addSpec(t, pipeline, state.TopicSubject("builds"))
		reply := o.deliver(t, event)
		expect.Same(t, "woken", w.woken, strings.Join(woken(t, o.Queue), ", "))
		expect.Same(t, "recorded", w.recorded, strings.Join(o.recorded(t), "\n"))
		expect.Same(t, "refused", w.refused, len(reply.Refused) > 0)
		if !w.refused {
			expect.Same(t, "accepted", w.woken, strings.Join(reply.Accepted, ", "))
		}
	})
}

func TestTopicDecidesWhatAMessageMayDo(t *testing.T) {
	for _, c := range []struct{ topic, message, want string }{
		{"specdrop-commands", approveIt, needApproval},
		{"specdrop-approvals", scaleUp, web + " will scale"},
		{"specdrop-events", scaleUp, "refused: the topic specdrop-events takes no commands: use the command topic"},
		{"images", approveIt, `images.yaml hears images {"action":"approve","spec":"shop/web.yaml","plan":"p-1"}`},
		{"other:specdrop-approvals", approveIt, `refused: specdrop does not listen to the topic "` + topicPrefix + `other:specdrop-approvals": list it among the extra topics of the stack or of a scope`},
		{"specdrop-results", scaleUp, ""},
	} {
		o := newEntryFunctions(t)
		o.deliver(t, published(c.topic, "m-1", c.message))
		expect.Same(t, "on "+c.topic, c.want, strings.Join(o.recorded(t), "\n"))
	}
}

func TestRedeliveredCommandIsRecordedOnce(t *testing.T) {
	o := newEntryFunctions(t)
	withID := strings.Replace(scaleUp, "{", `{"id": "mine", `, 1)
	for _, c := range []struct {
		id, message string
		duplicate   bool
	}{{"m-1", scaleUp, false}, {"m-1", scaleUp, true}, {"m-2", scaleUp, false}, {"m-3", withID, false}, {"m-4", withID, true}} {
		want := handler.Reply{Accepted: []string{web}, Duplicate: []string{}, Refused: []handler.Refusal{}}
		if c.duplicate {
			want.Accepted, want.Duplicate = want.Duplicate, want.Accepted
		}
		expect.Same(t, c.id, want, o.deliver(t, published("specdrop-commands", c.id, c.message)))
	}
	expect.Same(t, "the commands", 3, len(o.recorded(t)))
}

func TestOneChangeOfAnAlarmCountsOnceHoweverItComes(t *testing.T) {
	o := newEntryFunctions(t)
	for _, file := range []string{"alarm.json", "alarm.json", "alarm-eventbridge.json"} {
		event, err := os.ReadFile("../../events/trigger/" + file)
		expect.NoError(t, err)
		o.deliver(t, event)
	}
	expect.Same(t, "after one change", 1, len(o.recorded(t)))
	o.deliver(t, published("specdrop-events", "m-1",
		`{"AlarmName": "shop-backlog", "AWSAccountId": "123456789012", "NewStateValue": "ALARM", "StateChangeTime": "2027-01-04T08:00:00.000+0000"}`))
	expect.Same(t, "after another", 2, len(o.recorded(t)))
}

func TestMessageThatOnlyResemblesANotificationGoesToTriggers(t *testing.T) {
	for _, message := range []string{
		`{"deploymentId":"d-7K2M9QX4A"}`, `{"event":"built","resourceId":"sig-0a11c0de"}`, `{"AlarmName":7,"detail":[],"source":{}}`,
		`{"big":1e999,"id":12345678901234567890}`, `[1]`, `"text"`,
	} {
		o := newEntryFunctions(t)
		reply, err := o.trigger().Receive(t.Context(), "images", []byte("\ufeff"+message))
		expect.NoError(t, err)
		expect.Same(t, "accepted", []string{"images.yaml"}, reply.Accepted)
		expect.Same(t, "recorded", []string{"images.yaml hears images " + message}, o.recorded(t))
	}
}

func TestMessageThatCanNeverBeRecordedIsRefusedAndNotRepeated(t *testing.T) {
	swollen := strings.Repeat("<", 100<<10)
	for _, c := range []struct{ topic, message, want string }{
		{"specdrop-commands", "", "a command is a JSON object"},
		{"specdrop-commands", `{"action": "scal", "spec": "shop/web.yaml"}`, `did you mean "scale"`},
		{"specdrop-commands", `{"action": "sync", "spec": "absent.yaml"}`, "no spec matches"},
		{"specdrop-commands", `{"action": "set", "spec": "shop/web.yaml", "values": {"a": "` + swollen + `"}}`, "the limit is"},
		{"images", `"` + swollen + `"`, "the limit is"},
	} {
		o := newEntryFunctions(t)
		reply, told := o.deliver(t, published(c.topic, "m-1", c.message)), o.recorded(t)
		if len(reply.Refused) != 1 || reply.Refused[0].Key != "m-1" || len(told) != 1 || !strings.Contains(told[0], c.want) {
			t.Errorf("%.60q gave %+v and %q, want one refusal that says %q", c.message, reply, told, c.want)
		}
	}
}

func TestEventThatIsNotFromSNSFails(t *testing.T) {
	for _, event := range []string{`[]`, `{}`, scaleUp, `{"Records": [{"eventSource": "aws:sqs", "body": "{}"}]}`} {
		if reply, err := newEntryFunctions(t).trigger().Handle(t.Context(), []byte(event)); err == nil {
			t.Errorf("%s gave %+v, want an error", event, reply)
		}
	}
}

func TestMessageWhoseWakeUpFailedIsCompletedByItsRepeat(t *testing.T) {
	for _, event := range [][]byte{
		published("specdrop-commands", "m-1", scaleUp), published("specdrop-commands", "m-1", approveIt), published("images", "m-1", `{}`),
	} {
		o := newEntryFunctions(t)
		working := o.Queue
		o.Queue = brokenQueue{}
		if reply, err := o.trigger().Handle(t.Context(), event); err == nil {
			t.Errorf("got %+v, want an error", reply)
		}
		o.Queue = working
		o.deliver(t, event)
		expect.Same(t, "recorded and woken", []int{1, 1}, []int{len(o.recorded(t)), len(woken(t, o.Queue))})
	}
}
