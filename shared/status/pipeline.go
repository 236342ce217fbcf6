package status

import (
	"fmt"
	"time"

	"al.essio.dev/pkg/shellescape"
)

const (
	// Held is the reason of a member that a direct `set` keeps releases from, and of a stage that has no other member.
	Held Reason = "held"
	// ForMember is the reason of a release that waits for a member to be put right.
	ForMember Reason = "member"
)

// Pipeline is the part of a status that only a pipeline has.
type Pipeline struct {
	Stages []Stage `json:"stages,omitempty"`
	// Releases are the latest few, and any older one that a stage still has, oldest first.
	Releases []PipelineRelease `json:"releases,omitempty"`
	// File is the newest revision of the pipeline's own file. It is set while the top level is about the newest release,
	// which is whenever the file needs no attention.
	File *InForce `json:"file,omitempty"`
}

// Stage is one stage of a pipeline.
type Stage struct {
	Name string `json:"name"`
	// Release is the one that the stage has or is taking, or 0.
	Release int `json:"release"`
	Condition
	// SoakUntil is set during a soak.
	SoakUntil time.Time `json:"soakUntil,omitzero"`
	Members   []Member  `json:"members"`

	// These are as in the file.
	SoakSeconds int64 `json:"soakSeconds,omitempty"`
	Approval    bool  `json:"approval,omitempty"`
	AtOnce      int   `json:"atOnce,omitempty"`
}

// Member is one spec of a stage, as the pipeline last saw it.
type Member struct {
	Spec string `json:"spec"`
	Condition
	// Checks are the latest measurements of a soak, by resource key.
	Checks map[string][]Check `json:"checks,omitempty"`
}

// PipelineRelease is a numbered set of values, and how far it has come.
type PipelineRelease struct {
	Number int `json:"number"`
	// Values are for people to read: as JSON, shortened, and with secrets masked.
	Values map[string]string `json:"values"`
	// Cause is the id of the command that made it.
	Cause string `json:"cause"`
	// Rejected keeps it from every stage until `retry`.
	Rejected bool `json:"rejected,omitempty"`
	Progress
}

// Progress is where a release stands, and what would move it.
type Progress struct {
	// Stage is the one that it is in, waits for, or ended at.
	Stage string `json:"stage,omitempty"`
	Condition
	// Plan is set while `approve` on the pipeline can end the wait.
	Plan *Plan `json:"plan,omitempty"`
	// Next is the command that ends the wait, as the CLI's arguments.
	Next *Step `json:"next,omitempty"`
}

// Step is a command for a person to run.
type Step struct {
	Action string `json:"action"`
	Spec   string `json:"spec"`
	// Flags go before the spec on a command line, and Args after it.
	Flags []string `json:"flags,omitempty"`
	Args  []string `json:"args,omitempty"`
}

// CommandLine is safe to paste into a POSIX shell.
func (s Step) CommandLine() string {
	return commandLine(shellescape.QuoteCommand(append([]string{s.Action}, s.Flags...)), s.Spec, s.Args...)
}

// AboutFile gives a status whose top level is about the newest upload, as that of a spec always is.
func (s Status) AboutFile() Status {
	if s.File != nil {
		s.Revision, s.Condition, s.Plan, s.File = s.File.Revision, s.File.Condition, nil, nil
	}
	return s
}

// Release is nil if the status does not list that one.
func (p Pipeline) Release(number int) *PipelineRelease {
	for i, release := range p.Releases {
		if release.Number == number {
			return &p.Releases[i]
		}
	}
	return nil
}

// OfRelease is the part of an event that concerns pipelines.
type OfRelease struct {
	// Release is set, and Revision is the same, if the event is about a release and not the pipeline's file.
	Release int    `json:"release,omitempty"`
	Stage   string `json:"stage,omitempty"`
	// Next is the command that ends the wait, or that follows from the failure.
	Next *Step `json:"next,omitempty"`
	// Pipeline is set on a member's news of a failure or a rollback, if that pipeline caused it, and so tells of it too.
	Pipeline string `json:"pipeline,omitempty"`
}

// Subject names the release in a sentence.
func (r OfRelease) Subject(pipeline string) string {
	if r.Stage == "" {
		return fmt.Sprintf("Release %d of %s", r.Release, pipeline)
	}
	return fmt.Sprintf("Release %d of %s, at the stage %s,", r.Release, pipeline, r.Stage)
}
