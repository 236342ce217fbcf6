package autoscaling

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const (
	cancelledByUser = "Cancelled due to user request."
	refreshCause    = "an instance refresh replaced an instance"
)

// after shortens a refresh's waits, so that a minute takes as long as a batch.
func (g *Group) after(c call, seconds int) time.Time {
	return g.Clock.Add(time.Duration(float64(c.RollBatch) * float64(seconds) / 60))
}

func (r *Refresh) step(c call, g *Group) {
	if r.Status == pending && g.due(r.Until) {
		r.begin(c, g)
	}
	if alarm := r.firingAlarm(c); alarm != "" {
		r.fail(c, g, fmt.Sprintf("The instance refresh failed because the alarm %s is in the ALARM state.", alarm))
		return
	}
	if r.Until.After(g.Clock) {
		return
	}
	switch r.Status {
	case baking:
		r.succeed(g)
		return
	case cancelling:
		r.judgeBatch(c, g)
		r.end(g, cancelled, cancelledByUser)
		return
	}
	before := r.percentage()
	if problem := r.judgeBatch(c, g); problem != "" {
		r.fail(c, g, problem)
		return
	}
	r.proceed(c, g, before)
}

func (r *Refresh) firingAlarm(c call) string {
	for _, alarm := range r.Preferences.Doc("AlarmSpecification").Texts("Alarms") {
		if (r.Status == inProgress || r.Status == baking) && c.AlarmFires(alarm) {
			return alarm
		}
	}
	return ""
}

func (r *Refresh) begin(c call, g *Group) {
	r.Status = inProgress
	wanted, _ := resolve(c, g.source()) // A source that has gone fails the first batch.
	for _, instance := range g.live() {
		r.Original = append(r.Original, instance.ID)
		skipped := r.Preferences.Bool("SkipMatching") && instance.Launch == wanted
		ignored := instance.Protected && r.Preferences.Text("ScaleInProtectedInstances") == "Ignore"
		if !skipped && !ignored {
			r.Outdated = append(r.Outdated, instance.ID)
		}
	}
	r.Total = len(r.Outdated)
}

// judgeBatch ends the batch on trial, and returns what was wrong with it, if anything.
func (r *Refresh) judgeBatch(c call, g *Group) (problem string) {
	for _, instance := range g.live() {
		if slices.Contains(r.Batch, instance.ID) && c.ImageFails(instance.ImageID, g.Clock) {
			problem = cmp.Or(problem, fmt.Sprintf("The instance %s, launched from %s, failed its health checks.", instance.ID, instance.ImageID))
			g.terminate(c, instance, "an instance failed its health checks")
		}
	}
	if problem != "" {
		return problem
	}
	for i := range g.Instances {
		if g.Instances[i].Outgoing {
			g.terminate(c, &g.Instances[i], refreshCause)
		}
	}
	r.Batch = nil
	return ""
}

// proceed finishes, pauses at a checkpoint that the last batch passed, or starts a batch.
func (r *Refresh) proceed(c call, g *Group, before int) {
	outdated := slices.DeleteFunc(g.live(), func(i *Instance) bool { return !slices.Contains(r.Outdated, i.ID) })
	r.Outdated = idsOf(outdated)
	stops := []int{100}
	if given := checkpoints(r.Preferences); given != nil && r.Status == inProgress {
		stops = given
	}
	reached := 100 * (r.Total - len(outdated)) / max(r.Total, 1)
	next := slices.IndexFunc(stops, func(stop int) bool { return stop > reached })
	switch delay := r.Preferences.Int("CheckpointDelay"); {
	case next < 0 || len(outdated) == 0:
		r.finish(c, g)
	case next > 0 && stops[next-1] > before && delay > 0:
		r.Until, r.StatusReason = g.after(c, delay), fmt.Sprintf("Waiting at the checkpoint of %d%%.", stops[next-1])
	default:
		r.startBatch(c, g, outdated, divideUp(r.Total*stops[next], 100)-(r.Total-len(outdated)))
	}
}

func idsOf(instances []*Instance) []string {
	ids := make([]string, len(instances))
	for i, instance := range instances {
		ids[i] = instance.ID
	}
	return ids
}

func (r *Refresh) startBatch(c call, g *Group, outdated []*Instance, untilCheckpoint int) {
	if r.Preferences.Text("ScaleInProtectedInstances") != "Refresh" && r.Status == inProgress {
		outdated = slices.DeleteFunc(outdated, func(i *Instance) bool { return i.Protected })
	}
	if len(outdated) == 0 {
		r.waitFor(c, g, "scale-in protection to be removed from the remaining instances")
		return
	}
	if slices.ContainsFunc(g.Suspended, func(process string) bool {
		return process == "Launch" || process == "Terminate" || process == "InstanceRefresh"
	}) {
		r.StatusReason = "Paused, because a process that the instance refresh needs is suspended."
		return
	}
	mayLose, mayAdd := r.leeway(g.instancesFor(g.Desired()))
	replaced := idsOf(outdated[:min(len(outdated), untilCheckpoint, mayLose+mayAdd)])
	batch, refused := g.launch(c, len(replaced), c.RollBatch, refreshCause)
	if refused != nil {
		r.fail(c, g, "A replacement could not be launched. "+refused.Message)
		return
	}
	for _, instance := range g.live() {
		if at := slices.Index(replaced, instance.ID); at >= mayLose {
			instance.Outgoing = true
		} else if at >= 0 {
			g.terminate(c, instance, refreshCause)
		}
	}
	r.Outdated = slices.DeleteFunc(r.Outdated, func(id string) bool { return slices.Contains(replaced, id) })
	r.Batch, r.Until, r.GiveUpAt = batch, g.Clock.Add(c.RollBatch), time.Time{}
	r.StatusReason = "Waiting for instances to warm up before continuing."
}

// leeway says how far below and above its size the group may go. If the percentages
// leave no room, an explicit maximum makes it launch first, and otherwise it terminates first.
func (r *Refresh) leeway(size int) (mayLose, mayAdd int) {
	mayLose = size - divideUp(size*r.Preferences.Int("MinHealthyPercentage"), 100)
	mayAdd = size*cmp.Or(r.Preferences.Int("MaxHealthyPercentage"), 100)/100 - size
	switch {
	case mayLose+mayAdd > 0:
		return mayLose, mayAdd
	case r.Preferences.Has("MaxHealthyPercentage"):
		return 0, 1
	}
	return 1, 0
}

func (r *Refresh) waitFor(c call, g *Group, what string) {
	if g.due(r.GiveUpAt) {
		r.fail(c, g, "The instance refresh waited an hour for "+what+".")
		return
	}
	r.GiveUpAt, r.StatusReason = cmp.Or(r.GiveUpAt, g.after(c, 3600)), "Waiting for "+what+"."
}

func (r *Refresh) finish(c call, g *Group) {
	switch bake := r.Preferences.Int("BakeTime"); {
	case r.Status == rollingBack:
		r.end(g, rollbackSuccessful, r.RollbackDetails.Text("RollbackReason"))
	case bake > 0:
		r.Status, r.Until, r.StatusReason = baking, g.after(c, bake), "Waiting for the bake time to pass."
	default:
		r.succeed(g)
	}
}

func (r *Refresh) succeed(g *Group) {
	if r.DesiredConfiguration != nil {
		g.Document = g.Document.Without(launchSources...).With(r.DesiredConfiguration)
	}
	r.end(g, successful, "")
}

func (r *Refresh) fail(c call, g *Group, reason string) {
	switch {
	case r.Status == rollingBack:
		r.end(g, rollbackFailed, reason)
	case r.Preferences.Bool("AutoRollback"):
		r.rollBack(c, g, reason)
	default:
		r.end(g, failed, reason)
	}
}

// rollBack turns the refresh against the instances that it launched.
func (r *Refresh) rollBack(c call, g *Group, reason string) {
	r.RollbackDetails = doc{
		"RollbackReason": reason, "RollbackStartTime": g.Clock.Format(time.RFC3339),
		"PercentageCompleteOnRollback": strconv.Itoa(r.percentage()), "InstancesToUpdateOnRollback": strconv.Itoa(r.remaining()),
	}
	previous, _ := resolve(c, g.Document) // A source that has gone fails the first batch.
	launched := slices.DeleteFunc(g.live(), func(i *Instance) bool {
		return r.Status == pending || slices.Contains(r.Original, i.ID) || i.Launch == previous
	})
	r.Outdated, r.Total = idsOf(launched), len(launched)
	// The instances that were kept for now stay, in place of the newest replacements.
	for _, spare := range launched[max(len(launched)-g.keepOutgoing(), 0):] {
		g.terminate(c, spare, "an instance refresh was rolled back")
	}
	r.Status, r.StatusReason, r.Batch = rollingBack, reason, nil
	r.Until, r.GiveUpAt = g.Clock.Add(c.Operation), time.Time{}
}

func (r *Refresh) end(g *Group, status, reason string) {
	r.Status, r.StatusReason, r.EndedAt = status, reason, g.Clock
	g.keepOutgoing()
}

// keepOutgoing returns the outgoing instances to service, and says how far that takes the group over its size.
func (g *Group) keepOutgoing() (surplus int) {
	for i := range g.Instances {
		g.Instances[i].Outgoing = false
	}
	return max(len(g.live())-g.instancesFor(g.Desired()), 0)
}
