package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
)

// Way gives the stages that a release would go through, with the specs that the bucket has now, and what would refuse one.
func Way(ctx context.Context, members Members, name string, file *spec.Pipeline) (stages []status.Stage, problems []string, err error) {
	s, err := expand(ctx, members, name, file, everyStage, nil)
	if tooMany, is := errors.AsType[tooManyError](err); is {
		s.problems = []string{tooMany.Error()}
	} else if err != nil {
		return nil, nil, err
	}
	pending := status.Condition{Phase: status.Pending}
	for i, declared := range file.Stages {
		stage := asDeclared(declared)
		stage.Condition, stage.Members = pending, []status.Member{}
		for _, member := range s.stages[i] {
			stage.Members = append(stage.Members, status.Member{Spec: member, Condition: pending})
		}
		stages = append(stages, stage)
	}
	return stages, s.problems, nil
}

func asDeclared(declared spec.Stage) status.Stage {
	return status.Stage{Name: declared.Name, SoakSeconds: int64(declared.Soak / time.Second), Approval: declared.Approval, AtOnce: declared.AtOnce}
}
