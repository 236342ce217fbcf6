// Package chat turns results into messages for people, and sends them to Slack and to Amazon Q Developer.
//
// Most results are steps on the way to an outcome, and give no message. KindsOf picks those that do, Compose words
// them, and a Relay takes each to the channels that want it, once.
package chat

import (
	"slices"

	"github.com/specdrop/specdrop/shared/status"
)

// Kind is what a channel can ask to hear about. These names are settings.
type Kind string

const (
	Failures  Kind = "failures"
	Approvals Kind = "approvals"
	Rollbacks Kind = "rollbacks"
	Degraded  Kind = "degraded"
	Drift     Kind = "drift"
)

// Kinds lists them all.
var Kinds = []Kind{Failures, Approvals, Rollbacks, Degraded, Drift}

// needAPerson are the waits that may never end by themselves.
var needAPerson = []status.Reason{status.ForApproval, status.Rejected, status.ForContinue, status.Ambiguous, status.ForData}

// KindsOf gives the kinds of news that an event is. One that has none gives no message.
func KindsOf(e status.Event) []Kind {
	switch {
	case e.Command != nil:
		// A refusal is answered to its sender, and is also how a skipped run ends.
		return only(Failures, e.Command.Outcome == status.Unsuccessful)
	case e.Drift:
		return []Kind{Drift}
	case e.Health != nil:
		return []Kind{Degraded}
	case e.Release != 0 && e.Phase == status.Waiting:
		return only(Approvals, isReleasesOwnWait(e))
	case e.Rollback != nil:
		return kindsInRollback(e)
	case e.Phase == status.RolledBack:
		return []Kind{Failures, Rollbacks}
	case e.Phase == status.Waiting:
		return only(Approvals, slices.Contains(needAPerson, e.Reason))
	}
	return only(Failures, e.Phase == status.Failed || e.Phase == status.Invalid)
}

// isReleasesOwnWait is false for a release that only waits with a member, or behind an older release. That one tells of it.
func isReleasesOwnWait(e status.Event) bool {
	return e.Reason == status.Held || e.Reason == status.ForMember || e.PlanID != "" && slices.Contains(needAPerson, e.Reason)
}

// kindsInRollback makes one story of what two revisions report. The undone one says how the rollback ended, with the
// failure that began it. The restored one has the plan that a wait is about, and is the one that a newer revision supersedes.
func kindsInRollback(e status.Event) []Kind {
	afterFailure := e.Rollback.Failure != ""
	if e.Revision == e.Rollback.To {
		if e.Phase == status.Waiting {
			return only(Approvals, slices.Contains(needAPerson, e.Reason))
		}
		return only(Failures, e.Phase == status.Superseded && afterFailure)
	}
	switch e.Phase {
	case status.RolledBack:
		return append(only(Failures, afterFailure), Rollbacks)
	case status.Failed:
		return []Kind{Failures, Rollbacks}
	}
	return only(Failures, e.Phase == status.Cancelled && afterFailure)
}

func only(kind Kind, applies bool) []Kind {
	if applies {
		return []Kind{kind}
	}
	return nil
}
