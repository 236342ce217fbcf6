package state_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestAPipelineOfAnySizeIsReadBackAndFitsItsItem(t *testing.T) {
	for _, members := range []int{1, 1000} {
		stage := &state.Stage{Name: "prod", Release: 3}
		want := state.Head{Pipeline: &state.Pipeline{Stages: []*state.Stage{stage}, Enrolled: map[string]*state.Enrolment{}, LastRelease: 3}}
		for i := range members {
			name := fmt.Sprintf("prod/cell-%d/api.yaml", i)
			stage.Members = append(stage.Members, &state.Member{Spec: name, Step: state.MemberDone, Revision: i, Condition: status.Condition{Phase: status.Ready}})
			want.Pipeline.Enrolled[name] = &state.Enrolment{First: 1}
		}
		data := expect.Must(json.Marshal(want))
		if len(data) > 32<<10 {
			t.Errorf("%d members take %d bytes", members, len(data))
		}
		var got state.Head
		expect.NoError(t, json.Unmarshal(data, &got))
		expect.Same(t, "the pipeline", want.Pipeline, got.Pipeline)
	}
}
