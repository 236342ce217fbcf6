package autoscaling

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// Group is an Auto Scaling group with all that belongs to it. Its documents are spelled as in requests.
type Group struct {
	Region, Name, ARN string
	CreatedAt         time.Time
	// Document holds what UpdateAutoScalingGroup can change.
	Document  query.Doc
	Instances []Instance
	// Refreshes and Activities are newest first.
	Refreshes  []*Refresh
	Activities []Activity
	// Hooks, Policies and Actions are keyed by name, and Tags by key.
	Hooks, Policies, Actions, Tags map[string]query.Doc
	// NextRuns holds when each recurring action next runs.
	NextRuns           map[string]time.Time `json:",omitempty"`
	WarmPool           query.Doc
	Attachments        []Attachment
	Metrics, Suspended []string
	// Notifications holds each topic's types.
	Notifications map[string][]string
	// Retained are the warm instances that wait for someone to terminate them.
	Retained []Instance `json:",omitempty"`
	// GoneAt and WarmPoolGoneAt are set once a deletion has begun.
	GoneAt, WarmPoolGoneAt time.Time

	// Clock is the time up to which the group has been simulated.
	Clock time.Time
	// Serial and Made give ids that are the same in every replay.
	Serial uint64
	Made   int
}

// groups are keyed by region and name.
const groups core.Table[*Group] = "autoscaling.group"

func (g *Group) Deleting() bool { return !g.GoneAt.IsZero() }

func (g *Group) Desired() int { return g.Document.Int("DesiredCapacity") }

func (g *Group) gone() bool { return g.due(g.GoneAt) }

// due is false for the zero time, which stands for never.
func (g *Group) due(t time.Time) bool { return !t.IsZero() && !t.After(g.Clock) }

func (g *Group) nextUUID() string {
	g.Made++
	return uuid.NewSHA1(uuid.NameSpaceOID, fmt.Appendf(nil, "%s/%d", g.ARN, g.Made)).String()
}

func load(c call, name string) (*Group, bool) {
	g, found := groups.Get(c.Tx, c.Region, name)
	if !found {
		return nil, false
	}
	g.advance(c)
	return g, !g.gone()
}

// loadAll returns those of the named groups that exist, or all in the region if none is named.
func loadAll(c call, names []string) []*Group {
	if len(names) == 0 {
		names = groups.Names(c.Tx, c.Region)
	}
	var all []*Group
	for _, name := range names {
		if g, found := load(c, name); found {
			all = append(all, g)
		}
	}
	return all
}

// commit lets the group react to a change, and saves it.
func (g *Group) commit(c call) {
	g.step(c)
	groups.Put(c.Tx, g, g.Region, g.Name)
}

// Settle saves every group as it is now.
func Settle(tx *core.Tx) {
	for _, g := range groups.List(tx) {
		c := call{Tx: tx, Region: g.Region}
		if g.advance(c); g.gone() {
			groups.Delete(tx, g.Region, g.Name)
		} else {
			g.commit(c)
		}
	}
}

// advance replays each event up to the present.
func (g *Group) advance(c call) {
	for next := g.nextEvent(); !next.IsZero() && !next.After(c.Now) && !g.gone(); next = g.nextEvent() {
		g.Clock = next
		g.step(c)
	}
	if c.Now.After(g.Clock) {
		g.Clock = c.Now
	}
}

func (g *Group) nextEvent() time.Time {
	times := []time.Time{g.GoneAt, g.WarmPoolGoneAt}
	for _, instance := range g.Instances {
		times = append(times, instance.Until)
	}
	for _, attachment := range g.Attachments {
		times = append(times, attachment.Until)
	}
	for name, action := range g.Actions {
		times = append(times, expiry(action), g.NextRuns[name])
	}
	if r := g.activeRefresh(); r != nil {
		times = append(times, r.Until, r.GiveUpAt)
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(g.Clock) })
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// step does all that is due at the group's clock.
func (g *Group) step(c call) {
	g.stepInstances()
	g.stepAttachments()
	g.stepWarmPool()
	g.stepActions()
	if r := g.activeRefresh(); r != nil {
		r.step(c, g)
	}
	g.scale(c)
}
