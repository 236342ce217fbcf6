package planner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// ChangeTo is a plan's line about a record's object.
func ChangeTo(r *state.Record, action status.Action, reason string) status.Change {
	return status.Change{
		Action: action, Resource: r.Key, Type: r.Type, ID: r.ID, Name: r.Name, Reason: reason,
		Destructive: action == status.Delete || action == status.Weaken,
	}
}

// Describe puts the decision in the words of a plan. It gives nothing for a resource that needs nothing.
func (e Entry) Describe() []status.Change {
	record := e.Record
	if e.Adoption != nil {
		record = e.Adoption.Record
	}
	owesRoll := record != nil && !e.Vanished && record.Roll.Unfinished()
	action, reasons := e.headline(owesRoll)
	if action == "" {
		return nil
	}
	change := status.Change{
		Action: action, Resource: e.Key, Type: e.Decl.Type, ID: e.Update.ID, Name: e.Update.Name,
		Destructive: len(e.Permits) > 0, Rolls: e.Update.WillRoll || owesRoll,
		Properties: e.showChanges(record, e.Update.Changes),
	}
	if e.located() && change.Name == "" {
		change.Name = e.Address().Name
	}
	if owesRoll && !e.Update.WillRoll {
		reasons = append(reasons, "an earlier revision's roll has not ended healthy")
	}
	if e.Replaced != nil {
		change.Action, change.ID = status.Replace, e.Replaced.ID
		change.Properties = e.showChanges(e.Replaced, e.edits(e.Replaced))
		reasons = append(reasons, e.obstacle)
	}
	if e.Action == Evict {
		reasons = append(reasons, "the old one is deleted first, since the two cannot exist at once")
	}
	if len(e.Carried) > 0 {
		reasons = append(reasons, "the new one is given "+strings.Join(e.Carried, ", "))
	}
	for _, p := range e.Permits {
		if p.Why != "" {
			reasons = append(reasons, p.Why)
		}
	}
	change.Reason = wording.Summarize(reasons)
	return []status.Change{change}
}

// headline gives no action for a resource that needs nothing.
func (e Entry) headline(owesRoll bool) (action status.Action, reasons []string) {
	switch {
	case e.Adoption != nil && e.Adoption.Owner != nil:
		return status.Adopt, []string{fmt.Sprintf("it passes from the spec %q", e.Adoption.Owner.Name)}
	case e.Adoption != nil:
		return status.Adopt, []string{"it is imported"}
	case e.Exists() && e.Record.Key != e.Key:
		return status.Adopt, []string{fmt.Sprintf("it was %q", e.Record.Key)}
	case e.Vanished:
		return status.Create, []string{"it has gone from the cloud"}
	case e.Action == Create || e.Action == Evict:
		return status.Create, nil
	case e.Action == Update:
		return status.Update, nil
	case owesRoll:
		return status.Reroll, nil
	}
	return "", nil
}

// edits compares the spec with what was applied to an object that it replaces.
func (d *Desired) edits(old *state.Record) []resource.Change {
	if old.Type != d.Decl.Type {
		return nil
	}
	applied, wanted := d.seen(old).Applied, withPaths(d.Properties, d.coverOf(old).skipped, nil)
	var changes []resource.Change
	for _, p := range d.Decl.Properties {
		if was, is := applied.Only(p.Name), wanted.Only(p.Name); !d.Decl.Same(is, was) {
			changes = append(changes, resource.Change{Name: p.Name, Old: was[p.Name], New: is[p.Name]})
		}
	}
	return changes
}

// Drift is how a live object differs from what was last applied to it. It takes nil for an object that has gone.
func (d *Desired) Drift(live *resource.Live) []status.PropertyChange {
	r := d.Record
	if live == nil {
		return []status.PropertyChange{{Name: "id", New: show(r.ID)}}
	}
	return d.showChanges(r, d.Decl.Drift(withPaths(r.Applied, d.unread(live), live.Properties), live.Properties))
}

// longestShown bounds one side of a property's change.
const longestShown = 300

func (d *Desired) showChanges(r *state.Record, changes []resource.Change) []status.PropertyChange {
	var shown []status.PropertyChange
	for _, c := range changes {
		if d.Decl.Virtual && c.Old == nil { // No cloud has an object to read, so the old release is the one that was applied.
			c.Old = d.seen(r).Applied[c.Name]
		}
		if d.isSecret(r, c.Name) {
			shown = append(shown, status.PropertyChange{Name: c.Name, Old: mask(c.Old), New: mask(c.New)})
			continue
		}
		c = d.maskForeignScripts(r, c)
		if resource.IsKnown(c.New) && max(len(show(c.Old)), len(show(c.New))) > longestShown {
			c.Old, c.New = trimDiff(c.Old, c.New)
		}
		shown = append(shown, status.PropertyChange{Name: c.Name, Old: show(c.Old), New: show(c.New)})
	}
	return shown
}

// isSecret also asks the record, since the cloud may still hold a secret that the spec has dropped.
func (d *Desired) isSecret(r *state.Record, property string) bool {
	return d.Decl.Property(property).Contains(resource.Secret) ||
		slices.Contains(d.Options.Secrets, property) || slices.Contains(r.Secrets, property)
}

func mask(value any) string {
	if value == nil {
		return ""
	}
	return spec.Mask
}

func show(value any) string {
	switch {
	case value == nil:
		return ""
	case value == spec.Mask:
		return spec.Mask
	case !resource.IsKnown(value):
		return "[known after apply]"
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Values always marshal.
	return text.Shorten(strings.TrimSpace(encoded.String()), longestShown)
}

func (e Entry) warnings() []string {
	var found []string
	for _, problem := range e.Decl.Check(e.written) {
		if problem.Warning {
			found = append(found, e.Key+": "+problem.String())
		}
	}
	if _, rolls := e.Kind.(resource.Roller); rolls && launchChanged(e.Update.Changes) && !e.Update.WillRoll {
		found = append(found, e.Key+": launch settings change, but the spec asks for no roll, so running instances keep the old ones")
	}
	found = append(found, e.veilWarnings()...)
	for _, lost := range e.Lost {
		found = append(found, fmt.Sprintf("%s: the replacement loses %s", e.Key, lost))
	}
	imported := e.Adoption != nil && e.Adoption.Owner == nil
	for _, name := range e.Decl.Sizes.Names() {
		if size := e.Update.Live.Properties[name]; imported && !slices.Contains(e.Options.Secrets, name) && e.Properties.Has(name) && e.Properties[name] != size {
			found = append(found, fmt.Sprintf("%s: %s stays at %s until the spec's value changes", e.Key, name, cmp.Or(show(size), "its default")))
		}
	}
	return found
}

// Masked copies changes that have been shown already, without the values of the named properties.
func Masked(changes []status.PropertyChange, properties []string) []status.PropertyChange {
	changes = slices.Clone(changes)
	for i := range changes {
		for _, side := range []*string{&changes[i].Old, &changes[i].New} {
			if *side != "" && slices.Contains(properties, changes[i].Name) {
				*side = spec.Mask
			}
		}
	}
	return changes
}
