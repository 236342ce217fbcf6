package handler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/specdrop/specdrop/shared/intake"
)

// jsonObject is a message of unknown shape. A struct would ignore case, and fail on a field of another type.
type jsonObject map[string]json.RawMessage

// objectOf is empty for anything but an object.
func objectOf(message []byte) (o jsonObject) {
	_ = json.Unmarshal(message, &o)
	return o
}

// text is empty for anything but a string.
func (o jsonObject) text(name string) (text string) {
	_ = json.Unmarshal(o[name], &text)
	return text
}

func (o jsonObject) texts(names ...string) (texts []string) {
	for _, name := range names {
		if text := o.text(name); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// isTestMessage knows what services publish to check that they may.
func isTestMessage(message []byte) bool {
	return bytes.HasPrefix(message, []byte("Your AWS CodeDeploy trigger")) ||
		slices.Contains([]string{"autoscaling:TEST_NOTIFICATION", "s3:TestEvent"}, objectOf(message).text("Event"))
}

var (
	spotEvent = regexp.MustCompile(`^[A-Z0-9]+(_[A-Z0-9]+)+$`)
	// An Elastigroup, an Ocean cluster, a managed instance or an MR scaler.
	spotID = regexp.MustCompile(`^(sig|o|smi|simrs)-[0-9a-z]+$`)
)

// notifiedObjects names what a service's notification is about, and nothing for any other message.
// The rest of a notification varies and may be stale, so the worker asks the service.
func (o jsonObject) notifiedObjects() []string {
	switch {
	case o.text("eventTriggerName") != "":
		return o.texts("deploymentId")
	case o.text("source") == "aws.codedeploy":
		return objectOf(o["detail"]).texts("deploymentId")
	case o.text("Service") == "AWS Auto Scaling" || o.text("LifecycleTransition") != "":
		return o.texts("AutoScalingGroupName")
	case o.text("source") == "aws.autoscaling":
		return objectOf(o["detail"]).texts("AutoScalingGroupName", "InstanceRefreshId")
	case spotEvent.MatchString(o.text("event")) && spotID.MatchString(o.text("resourceId")):
		return o.texts("resourceId", "resourceName")
	}
	return nil
}

// cue takes its id from what happened where the message says so, since a service may publish that twice.
func (o jsonObject) cue(deliveryID string) intake.Cue {
	cue := intake.Cue{ID: deliveryID}
	if o.text("detail-type") != "" && o.text("id") != "" {
		cue.ID = "event " + o.text("id")
	}
	var account, changed string
	switch detail := objectOf(o["detail"]); {
	case o.text("AlarmName") != "" && o.text("NewStateValue") != "":
		cue.Alarm, cue.State = o.text("AlarmName"), o.text("NewStateValue")
		account, changed = o.text("AWSAccountId"), o.text("StateChangeTime")
	case o.text("source") == "aws.cloudwatch" && o.text("detail-type") == "CloudWatch Alarm State Change":
		state := objectOf(detail["state"])
		cue.Alarm, cue.State = detail.text("alarmName"), state.text("value")
		account, changed = o.text("account"), state.text("timestamp")
	}
	if changed != "" {
		cue.ID = fmt.Sprintf("alarm %q", []string{account, cue.Alarm, cue.State, changed})
	}
	return cue
}
