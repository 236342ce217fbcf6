package command

import (
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

type Action string

const (
	Scale    Action = "scale"
	Roll     Action = "roll"
	Set      Action = "set"
	Sync     Action = "sync"
	Stop     Action = "stop"
	Start    Action = "start"
	Continue Action = "continue"
	Cancel   Action = "cancel"
	Retry    Action = "retry"
	Rollback Action = "rollback"
	Pause    Action = "pause"
	Resume   Action = "resume"
	Skip     Action = "skip"
	Approve  Action = "approve"
	Forget   Action = "forget"
	Promote  Action = "promote"
)

// Authority is what a sender may do. Each level includes those before it.
type Authority int

const (
	// Automatic is a spec's own schedule or trigger.
	Automatic Authority = iota
	// Operator is whoever can publish to the command topic.
	Operator
	// Approver is whoever can publish to the approval topic.
	Approver
)

type shape struct {
	authority       Authority
	needs, alsoTake []string
}

var shapes = map[Action]shape{
	Scale:    {Automatic, []string{"resource"}, []string{"min", "max", "desired", "by", "byPercent", "reset", "until"}},
	Roll:     {Automatic, []string{"resource"}, nil},
	Set:      {Automatic, []string{"values"}, nil},
	Sync:     {Automatic, nil, []string{"correct"}},
	Stop:     {Automatic, []string{"resource"}, nil},
	Start:    {Automatic, []string{"resource"}, nil},
	Continue: {Operator, nil, []string{"resource"}},
	Cancel:   {Operator, nil, nil},
	Retry:    {Operator, nil, nil},
	Rollback: {Operator, nil, []string{"to", "previewed", "of", "dryRun"}},
	Pause:    {Operator, nil, []string{"until"}},
	Resume:   {Operator, nil, nil},
	Skip:     {Operator, []string{"schedule"}, []string{"until"}},
	Approve:  {Approver, []string{"plan"}, []string{"override"}},
	Promote:  {Approver, []string{"stage"}, nil},
	Forget:   {Approver, nil, []string{"resource"}},
}

// Needs is the least authority that may send the action.
func (a Action) Needs() Authority { return shapes[a].authority }

// Actions lists, in order of name, what an authority may send.
func Actions(authority Authority) []string {
	var names []string
	for _, action := range slices.Sorted(maps.Keys(shapes)) {
		if action.Needs() <= authority {
			names = append(names, string(action))
		}
	}
	return names
}

func (a Action) check() error {
	if _, ok := shapes[a]; ok {
		return nil
	}
	if a == "" {
		return fmt.Errorf(`"action" is required: one of %q`, Actions(Approver))
	}
	return fmt.Errorf("there is no action %.80q%s", a, resource.Suggest(string(a), Actions(Approver)))
}
