package cloudwatch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// Kinds calls load when one of them first needs AWS settings.
func Kinds(load awsapi.ConfigLoader) []resource.Kind {
	session := awsapi.NewSession(load)
	return []resource.Kind{alarmKind{session, awsapi.NewClients(session, func(config aws.Config) *sdk.Client { return sdk.NewFromConfig(config) })}}
}

// alarmKind manages metric alarms, and sees no composite or log alarm.
type alarmKind struct {
	session *awsapi.Session
	clients *awsapi.Clients[*sdk.Client]
}

// settling is how long the service may take to see its own latest writes.
const settling = time.Minute

func (alarmKind) Declaration() *resource.Declaration { return alarm }

func (k alarmKind) Locate(ctx context.Context, config resource.Config, properties resource.Values) (resource.Place, error) {
	return k.session.Locate(ctx, resource.Config{"aws:region": cmp.Or(config["aws-native:region"], config["aws:region"])}, properties)
}

func (k alarmKind) Observe(ctx context.Context, q resource.Query) (found []resource.Live, err error) {
	client, err := k.clients.In(ctx, q.Place.Region)
	if err != nil {
		return nil, err
	}
	for names := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.IDs, q.Names)))), namesPerCall) {
		input := &sdk.DescribeAlarmsInput{AlarmNames: names, MaxRecords: aws.Int32(namesPerCall)}
		for pages := sdk.NewDescribeAlarmsPaginator(client, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, awsapi.Classify(err)
			}
			for _, described := range page.MetricAlarms {
				live, err := decodeAlarm(described)
				if err == nil && !q.Brief {
					err = readTags(ctx, client, live)
				}
				if err != nil {
					return nil, err
				}
				found = append(found, live)
			}
		}
	}
	return found, nil
}

// readTags adds them to the alarm's properties.
func readTags(ctx context.Context, client *sdk.Client, live resource.Live) error {
	out, err := awsapi.Send(ctx, client.ListTagsForResource, resource.Document{"resourceArn": live.Outputs["arn"]})
	if err != nil {
		return unlessLagging(err)
	}
	doc, err := resource.DocumentOf(map[string]any{alarmTags: out.Tags})
	tagged, _ := alarm.Decode(doc)
	maps.Copy(live.Properties, tagged)
	return err
}

func isMissing(err error) bool {
	return awsapi.HasCode(err, "ResourceNotFound", "ResourceNotFoundException")
}

// unlessLagging is for a call about an alarm that was there a moment ago. The next read shows whether it has gone.
func unlessLagging(err error) error {
	if isMissing(err) {
		return resource.Postpone(err, settling)
	}
	return err
}

// Create looks first, because PutMetricAlarm would overwrite someone else's alarm of that name.
func (k alarmKind) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	name := properties.Text(alarmName)
	switch namesakes, err := k.Observe(ctx, resource.Query{Place: place, Names: []string{name}, Brief: true}); {
	case err != nil:
		return resource.Result{}, resource.BeforeWrite(err)
	case len(namesakes) > 0: // It may be one that has just been deleted.
		return resource.Result{}, resource.Postpone(fmt.Errorf("an alarm named %q exists already", name), settling)
	}
	if err := k.put(ctx, place, properties); err != nil {
		return resource.Result{}, err
	}
	return resource.Result{ID: name}, nil
}

func (k alarmKind) put(ctx context.Context, place resource.Place, properties resource.Values) error {
	client, err := k.clients.In(ctx, place.Region)
	if err != nil {
		return err
	}
	input, err := putInput(properties)
	if err == nil {
		_, err = client.PutMetricAlarm(ctx, input)
	}
	return awsapi.Classify(err)
}

func (k alarmKind) Update(ctx context.Context, u resource.Update) (resource.Result, error) {
	if err := k.syncTags(ctx, u); err != nil || !needsPut(u) {
		return resource.Result{}, unlessLagging(err)
	}
	whole, _ := withForeign(u)
	delete(whole, alarmTags)
	whole[alarmName] = u.ID
	return resource.Result{}, k.put(ctx, u.Place, whole)
}

func needsPut(u resource.Update) bool {
	return slices.ContainsFunc(u.Changes, func(c resource.Change) bool { return c.Name != alarmTags })
}

// syncTags removes first, to make room.
func (k alarmKind) syncTags(ctx context.Context, u resource.Update) error {
	client, err := k.clients.In(ctx, u.Place.Region)
	written, removed := awsapi.TagChanges(u)
	if err == nil && len(removed) > 0 {
		_, err = awsapi.Send(ctx, client.UntagResource, resource.Document{"resourceArn": u.Live.Outputs["arn"], "tagKeys": removed})
	}
	if err == nil && len(written) > 0 {
		_, err = awsapi.Send(ctx, client.TagResource, resource.Document{"resourceArn": u.Live.Outputs["arn"], alarmTags: written})
	}
	return err
}

// foreign names the settings of a live alarm that none of the revisions has set.
func foreign(live resource.Values, revisions ...resource.Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(live)), func(name string) bool {
		return name == alarmName || slices.ContainsFunc(revisions, func(v resource.Values) bool { return v.Has(name) })
	})
}

// withForeign adds to the desired properties what someone else has set, since a put overwrites
// the whole alarm. It names the settings that it leaves out, as they do not go with the rest.
func withForeign(u resource.Update) (whole resource.Values, lost []string) {
	whole = u.Properties.With(nil)
	for _, name := range foreign(u.Live.Properties, append([]resource.Values{u.Properties}, u.Previous...)...) {
		wider := whole.With(u.Live.Properties.Only(name))
		if name != alarmTags && slices.ContainsFunc(alarm.Check(wider), func(p resource.Problem) bool { return !p.Warning }) {
			lost = append(lost, name)
		} else {
			whole = wider
		}
	}
	return whole, lost
}

// Destroys names what someone else has set, where an update cannot keep it.
func (alarmKind) Destroys(u resource.Update) (lost []string) {
	if !needsPut(u) {
		return nil
	}
	_, names := withForeign(u)
	for _, name := range slices.Concat(names, u.Live.Undeclared) {
		lost = append(lost, "the setting "+name)
	}
	return lost
}

// Attachments are what someone else has set about the metric and its threshold. A successor may watch another, so they are lost.
func (k alarmKind) Attachments(ctx context.Context, ref resource.Ref) (all []resource.Attachment, err error) {
	found, err := k.Observe(ctx, resource.Query{Place: ref.Place, IDs: []string{ref.ID}, Brief: true})
	if len(found) == 0 {
		return nil, err
	}
	for _, name := range foreign(found[0].Properties, ref.Properties) {
		if !alarm.Property(name).Has(resource.Carried) {
			all = append(all, resource.Attachment{Description: "the setting " + name, Lost: true})
		}
	}
	return all, nil
}

// Carry has nothing to give.
func (alarmKind) Carry(context.Context, resource.Ref, resource.Ref, []resource.Attachment) error {
	return nil
}

func (k alarmKind) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	client, err := k.clients.In(ctx, ref.Place.Region)
	if err != nil {
		return resource.Result{}, err
	}
	if _, err = awsapi.Send(ctx, client.DeleteAlarms, resource.Document{"alarmNames": []string{ref.ID}}); isMissing(err) {
		err = nil
	}
	return resource.Result{}, err
}
