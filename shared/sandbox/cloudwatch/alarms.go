package cloudwatch

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Alarm is a metric alarm that was put.
type Alarm struct {
	Region, Name string
	// Settings are the members of the last PutMetricAlarm, as decoded JSON, without the tags.
	Settings  map[string]any
	Tags      map[string]string
	CreatedAt time.Time
}

const (
	// Both are keyed by region and name.
	metricAlarms  core.Table[*Alarm] = "cloudwatch.alarm"
	deletedAlarms core.Table[bool]   = "cloudwatch.deleted-alarm"

	metricAlarm = "MetricAlarm"
)

var actionLists = []string{"AlarmActions", "OKActions", "InsufficientDataActions"}

func arnPrefix(region string) string { return "arn:aws:cloudwatch:" + region + ":123456789012:alarm:" }

func (a *Alarm) ARN() string { return arnPrefix(a.Region) + a.Name }

func (a *Alarm) save(tx *core.Tx) { metricAlarms.Put(tx, a, a.Region, a.Name) }

func (a *Alarm) remove(tx *core.Tx) {
	metricAlarms.Delete(tx, a.Region, a.Name)
	deletedAlarms.Put(tx, true, a.Region, a.Name)
}

// Actions gives the ARNs in one of the lists of actions, such as "AlarmActions", or with no name those in all.
func (a *Alarm) Actions(lists ...string) (arns []string) {
	if len(lists) == 0 {
		lists = actionLists
	}
	for _, list := range lists {
		items, _ := a.Settings[list].([]any)
		for _, item := range items {
			arn, _ := item.(string)
			arns = append(arns, arn)
		}
	}
	return arns
}

// Alarms lists those of one region, or of all, in order of region and name.
func Alarms(tx *core.Tx, region ...string) []*Alarm { return metricAlarms.List(tx, region...) }

// DropAction takes an action off every alarm of a region. With sweep, an alarm that this leaves without any is deleted.
func DropAction(tx *core.Tx, region, arn string, sweep bool) {
	for _, a := range Alarms(tx, region) {
		if !slices.Contains(a.Actions(), arn) {
			continue
		}
		for _, list := range actionLists {
			items, _ := a.Settings[list].([]any)
			a.Settings[list] = append([]any{}, slices.DeleteFunc(items, func(item any) bool { return item == arn })...)
		}
		if a.save(tx); sweep && len(a.Actions()) == 0 {
			a.remove(tx)
		}
	}
}

// putAlarm overwrites all of an alarm that exists, except its tags.
func putAlarm(tx *core.Tx, r *core.Request) core.Response {
	var in alarmInput
	settings := map[string]any{"ActionsEnabled": true, "AlarmActions": []any{}, "OKActions": []any{}, "InsufficientDataActions": []any{}}
	if err := readInto(r.Body, &in, &settings); err != nil {
		return invalid(r, err.Error())
	}
	if complaint := in.check(); complaint != "" {
		return invalid(r, complaint)
	}
	region, _ := r.AWSRegion()
	a, exists := metricAlarms.Get(tx, region, in.AlarmName)
	if !exists {
		a = &Alarm{Region: region, Name: in.AlarmName, Tags: map[string]string{}, CreatedAt: tx.Now}
		if complaint := a.addTags(in.Tags); complaint != "" {
			return fail(r, http.StatusBadRequest, "InvalidParameterValue", complaint)
		}
	}
	delete(settings, "Tags")
	a.Settings = settings
	a.save(tx)
	return respondEmpty(r)
}

// deleteAlarms deletes those that exist, whatever other names it is given.
func deleteAlarms(tx *core.Tx, r *core.Request) core.Response {
	var in struct{ AlarmNames []string }
	if err := readInto(r.Body, &in); err != nil || len(in.AlarmNames) == 0 || len(in.AlarmNames) > maxNames {
		return invalid(r, "The request must have 1 to 100 AlarmNames")
	}
	region, _ := r.AWSRegion()
	response := fail(r, http.StatusNotFound, "ResourceNotFound", "The alarms do not exist")
	for _, name := range in.AlarmNames {
		if a, exists := metricAlarms.Get(tx, region, name); exists {
			a.remove(tx)
			response = respondEmpty(r)
		}
	}
	return response
}

// describeAlarms lists only the alarms that were put, unless it is given names.
func describeAlarms(tx *core.Tx, r *core.Request) core.Response {
	q, err := readQuery(r.Body)
	if err != nil {
		return invalid(r, err.Error())
	}
	region, _ := r.AWSRegion()
	if len(q.names) == 0 {
		for _, a := range Alarms(tx, region) {
			q.names = append(q.names, a.Name)
		}
	}
	names := slices.DeleteFunc(q.names, func(name string) bool { return !slices.Contains(q.types, typeOf(tx, region, name)) })
	slices.Sort(names)
	page, next, ok := core.Page(slices.Compact(names), q.token, q.pageSize)
	if !ok {
		return fail(r, http.StatusBadRequest, "InvalidNextToken", "The next token is not valid")
	}
	result := cbor.Map{"MetricAlarms": cbor.List{}, "CompositeAlarms": cbor.List{}}
	for _, name := range page {
		member := typeOf(tx, region, name) + "s"
		listed, _ := result[member].(cbor.List)
		result[member] = append(listed, describeAlarm(tx, region, name))
	}
	if next != "" {
		result["NextToken"] = cbor.String(next)
	}
	return respond(r, http.StatusOK, result)
}

// typeOf is "" for an alarm that does not exist. So that a spec can be tried with the names of its real alarms, one
// that nobody has put or deleted exists all the same. It is no metric alarm, which leaves its name free for one.
func typeOf(tx *core.Tx, region, name string) string {
	switch {
	case metricAlarms.Has(tx, region, name):
		return metricAlarm
	case strings.Contains(name, "missing"), deletedAlarms.Has(tx, region, name):
		return ""
	case strings.Contains(name, "logs"):
		return "LogAlarm"
	}
	return "CompositeAlarm"
}

func describeAlarm(tx *core.Tx, region, name string) cbor.Value {
	info, isNew := map[string]any{"AlarmName": name, "AlarmArn": arnPrefix(region) + name, "StateValue": "OK"}, false
	if a, exists := metricAlarms.Get(tx, region, name); exists {
		maps.Copy(info, a.Settings)
		isNew = a.Settings["EvaluationCriteria"] == nil && tx.Now.Before(a.CreatedAt.Add(tx.Operation))
	}
	switch {
	case tx.AlarmFires(name):
		info["StateValue"] = "ALARM"
	case isNew, tx.AlarmLacksData(name):
		info["StateValue"] = "INSUFFICIENT_DATA"
	}
	return toCBOR("", info)
}

// respondEmpty is for an operation without output, whose reply has no body.
func respondEmpty(r *core.Request) core.Response {
	response := respond(r, http.StatusOK, nil)
	response.Body = nil
	response.Header.Del("Content-Type")
	return response
}

// Inspector reaches the present state directly: no call is logged, and no fault or lag applies.
type Inspector struct{ store *core.Store }

func Inspect(store *core.Store) Inspector { return Inspector{store} }

// Alarms are those that were put, in order of region and name.
func (in Inspector) Alarms() (all []*Alarm) {
	in.store.View(func(tx *core.Tx) { all = Alarms(tx) })
	return all
}
