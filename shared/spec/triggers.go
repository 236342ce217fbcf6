package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/internal/text"
)

const (
	messageName       = "message"
	defaultAlarmState = "ALARM"
	// maxReasonBytes is the most that a command takes.
	maxReasonBytes = 1000
)

var topicName = lazy.Regexp(`^[\w-]+$`)

// Trigger runs a command on its own spec when an alarm enters a state, or a topic gets a message.
type Trigger struct {
	// Either Alarm and State are set, or Topic is. Alarm and Topic are names.
	Alarm, State, Topic string
	Cooldown            time.Duration
	Disabled            bool

	match, command *value
}

// AlarmStates are those that a trigger can wait for.
func AlarmStates() []string { return []string{defaultAlarmState, "OK", "INSUFFICIENT_DATA"} }

func (r *reader) triggers(written *value) map[string]*Trigger {
	r.inTrigger = true
	evaluated := r.evaluated(written)
	r.inTrigger = false

	triggers := map[string]*Trigger{}
	for key, e := range r.commandEntries(evaluated, "trigger", "alarm", "state", "topic", "match", "cooldown") {
		t := &Trigger{
			Cooldown: r.duration(e.body.get("cooldown"), e.name.key("cooldown"), 0), Disabled: r.disabled(e),
			match: r.match(r.entries(e.field("match")), e.name.key("match")), command: r.command(e),
		}
		switch r.oneOf(e.body, e.name, e.at, "alarm", "topic") {
		case "alarm":
			t.Alarm = cmp.Or(r.checked(e.body.get("alarm"), e.name.key("alarm"), checkAlarmName), notLookedUp)
			t.State = choice(r, e.body.get("state"), e.name.key("state"), AlarmStates()...)
		case "topic":
			t.Topic = cmp.Or(r.checked(e.body.get("topic"), e.name.key("topic"), checkTopicName), notLookedUp)
			if state, name := e.field("state"); state != nil {
				r.fail(e.body.placeOf("state"), "%s goes with alarm: for a topic, use match", name)
			}
		}
		triggers[key] = t
	}
	return triggers
}

func checkTopicName(name string) error {
	if len(name) > 256 || !topicName().MatchString(name) {
		return errors.New("must be a topic's name, not its ARN: up to 256 letters, digits, hyphens and underscores")
	}
	return nil
}

// match gives nested maps of text.
func (r *reader) match(v *value, name *trail) *value {
	switch v.kind {
	case mapKind:
		return newMap(convertAll(v.fields, func(f field) field {
			return field{f.key, f.at, r.match(f.value.secretIf(v.secret), name.key(f.key))}
		}), v.at)
	case listKind, nullKind:
		return r.reject(v, "%s must be a map, text, a number, true or false, not %s", name, kindWords[v.kind])
	}
	return r.setting(withPlainBooleans(v), textType, name)
}

// Fire gives the command for a JSON message, if the message has what `match`
// asks for. Whether it is from the trigger's alarm or topic is for the caller to check.
func (t *Trigger) Fire(message []byte) (c command.Command, matches bool, err error) {
	if !json.Valid(message) {
		return c, false, errors.New("the message is not JSON")
	}
	r := resolver{evaluator: newEvaluator()}
	r.message = parse(Source{Name: messageName, Text: message}, 0, &tally{}, &r.errors)
	if err := r.err(); err != nil {
		return c, false, err
	}
	if len(t.match.fields) > 0 && !isSubset(t.match, r.message) {
		return c, false, nil
	}
	fields := newMap(convertAll(t.command.fields, func(f field) field {
		return field{f.key, f.at, r.coerceCommandField(f.key, r.substitute(f.value), named(f.key))}
	}), position{})
	if err := r.err(); err != nil {
		return c, true, err
	}
	if values := fields.get(valuesKey); values != nil && values.size > command.MaxBytes {
		return c, true, errCommandTooLarge
	}
	c = commandOf(fields)
	c.Reason = text.Fit(c.Reason, maxReasonBytes) // An alarm that explains itself at length must still scale.
	if err := c.CheckAction(); err != nil {
		return command.Command{}, true, fmt.Errorf("with the values from the message: %w", err)
	}
	return c, true, nil
}

func isSubset(wanted, got *value) bool {
	switch {
	case got == nil:
		return false
	case wanted.kind != mapKind:
		return wanted.kind == textKind && got.isScalar() && got.text == wanted.text
	}
	return got.kind == mapKind && !slices.ContainsFunc(wanted.fields, func(f field) bool { return !isSubset(f.value, got.get(f.key)) })
}

// newMessage is the value of ${message}.
func newMessage(at position) *value {
	message := newDeferred(messageKind, "", nil, at)
	message.link = &link{shape: anyType}
	return message
}

// fromMessage counts null as missing, so that a message cannot remove a config value by accident.
func (r resolver) fromMessage(ref *value) *value {
	found := r.message
	for _, step := range ref.items {
		if found != nil {
			found = found.child(step)
		}
	}
	switch {
	case found == nil || found.kind == nullKind:
		return r.fail(ref.at, "${%s} has no value", pathName(append([]*value{newText(messageName, ref.at)}, ref.items...)))
	case !r.afford(found.size, ref.at):
		return newUnknown(ref.at)
	}
	return found
}
