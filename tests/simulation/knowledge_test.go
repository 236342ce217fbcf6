package simulation_test

import (
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

type promise string

const (
	actsOnce          promise = "1: the newest upload is acted on, and a command takes effect once or is refused visibly"
	survivesCrashes   promise = "2: a crash leaves no duplicate and no orphan, and needs no person"
	sameWritesNothing promise = "3: the same spec dropped again writes nothing"
	asksApproval      promise = "4: destructive changes wait for approval"
	invalidIsHarmless promise = "5: an invalid upload changes nothing"
	leavesSizes       promise = "6: a size is sent only when the spec's value changes or a command says so"
	stopsWaves        promise = "7: a failed wave stops the later ones"
	keepsSecrets      promise = "8: no secret is stored or shown"
	readyServes       promise = "9: ready means serving"
	staysRolledBack   promise = "10: what a person rolled back does not return by itself"
	keepsCapacity     promise = "11: capacity survives, and every fleet that runs is named"
	blindIsNotFailed  promise = "12: not knowing is not failing"
	provesFirst       promise = "13: no stage gets a release that the stage before it has not proved"
	keepsBlobs        promise = "14: no blob that a spec refers to is ever missing"
	staysInScope      promise = "of a scope: neither its specs nor its topics reach outside it"
)

// knowledge is all that the oracles go by: what the users did, and what the clouds, the
// statuses and the results topic showed. None of it comes from the engine's own records.
type knowledge struct {
	files []*file
	// uploads are by their SHA-256. An invalid one is nil.
	uploads map[string]*design
	orders  []*order
	secrets []string
	site    string
	tally   unit
	// toImport are fleets that no spec has named yet.
	toImport []unit
	// alarmed is set once the alarm that rolls and bakes watch has fired.
	alarmed bool
	// alarms counts the messages that the tally's trigger listens for.
	alarms int

	// These are by a unit's name.
	released   map[string]bool // it may have been forgotten or retained, so that no spec answers for it
	foreign    map[string]bool // it was made past specdrop, and has not been imported
	emptied    map[string]bool // it has been without instances, and so could take an image without a roll
	spoiled    map[string]bool // a spec has given it a sick image
	destroyed  map[string]bool
	autoscaled map[string]bool
	switched   map[string]bool // it has had two fleets at once
	lockedOut  map[string]bool // its writes have been denied for five minutes
	sizes      map[string][]int
	asked      map[string][]string // the sizes that it has been sent with good cause
	images     map[string][]string
	updates    map[string]int
	authors    map[string]string
	// builtAt is when it was last created or given a build, and unsettledAt when a size or a command last made it launch instances.
	writtenAt, builtAt, unsettledAt, emptiedAt map[string]time.Time
	rolls                                      []rollStart

	// deniedSince is by write, until one is served.
	deniedSince map[string]time.Time

	// These are by an object's id.
	names   map[string]string
	tallies map[string]int
	drained map[string]bool // its sizes have been set to zero, for its delete
}

func newKnowledge() knowledge {
	k := knowledge{
		uploads: map[string]*design{}, site: "none", released: map[string]bool{}, foreign: map[string]bool{}, emptied: map[string]bool{},
		spoiled: map[string]bool{}, destroyed: map[string]bool{}, autoscaled: map[string]bool{}, switched: map[string]bool{}, lockedOut: map[string]bool{},
		sizes: map[string][]int{}, asked: map[string][]string{}, images: map[string][]string{}, updates: map[string]int{}, authors: map[string]string{},
		writtenAt: map[string]time.Time{}, builtAt: map[string]time.Time{}, unsettledAt: map[string]time.Time{}, emptiedAt: map[string]time.Time{},
		deniedSince: map[string]time.Time{}, names: map[string]string{}, tallies: map[string]int{}, drained: map[string]bool{},
	}
	for _, name := range []string{anchor, "team/api.yaml", "team/batch jobs.yml", "team/cache.yaml"} {
		k.files = append(k.files, &file{
			name: name, events: map[int]status.Event{}, rejections: rejections{revisions: map[int]*design{}, builds: map[string]bool{}},
		})
	}
	return k
}

// anchor holds the tally, and is never deleted.
const anchor = "shop/web.yaml"

// file is one spec.
type file struct {
	name string
	// designs are its valid uploads, oldest first. sha is of what the bucket holds, and empty if that is nothing.
	designs    []*design
	sha        string
	uploadedAt time.Time
	// guarded names the units that it has protected, which stay in this file.
	guarded []string
	wakeAt  time.Time
	scoped  bool
	// previewed is the SHA-256 of a preview that has no answer, and awaitedSite a value whose push has yet to bring the spec.
	previewed, awaitedSite string
	rejections             rejections

	// stirredAt is when it was last given a cause to write, and readAt when the latest pass asked for it.
	stirredAt, readAt time.Time
	loadedBy, readBy  *process
	// pushedAt is when a push last wrote its note, which makes a pass that is under way read again later.
	pushedAt time.Time
	// shown is the latest status, and shownFrom the readAt of the pass that wrote it.
	shown     status.Status
	shownFrom time.Time
	events    map[int]status.Event
	lastEvent int

	// settled is the design that was last seen ready with nothing left to do. It is calm until it is stirred.
	settled *design
	calm    bool
	// since are the designs that may have been in force from then on, and grants the plans that were approved.
	since      []*design
	grants     []grant
	wasDeleted bool
}

type grant struct {
	revision int
	changes  []status.Change
}

// order is a command, however often it is sent.
type order struct {
	command.Command
	// deliveries have yet to be handled, and taken are the specs that they were recorded for.
	deliveries int
	taken      []string
	// answered holds the specs that have told of it, and "" for a refusal that concerns none.
	answered map[string]bool
}

func (k *knowledge) file(name string) *file {
	if i := slices.IndexFunc(k.files, func(f *file) bool { return f.name == name }); i >= 0 {
		return k.files[i]
	}
	return nil
}

func (f *file) latest() *design { return f.designs[len(f.designs)-1] }

func (f *file) stir() { f.calm, f.stirredAt = false, time.Now() }

func (o *order) concerns(f *file) bool {
	names, _ := o.Specs([]string{f.name})
	return len(names) > 0
}

// open reports whether the command may still have work to do on the spec.
func (o *order) open(f *file) bool {
	return o.deliveries > 0 && o.concerns(f) || slices.Contains(o.taken, f.name) && !o.answered[f.name]
}

func (k *knowledge) noteDesigns(designs ...*design) {
	for _, d := range designs {
		for _, u := range d.units {
			k.spoiled[u.name] = k.spoiled[u.name] || sick(u.image)
			if !slices.Contains(k.sizes[u.name], u.size) {
				k.sizes[u.name] = append(k.sizes[u.name], u.size)
			}
		}
	}
}
