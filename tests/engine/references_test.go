package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

const imagesSpec = "shop/images.yaml"

func referenceTo(name string) string {
	return flow("ref", "pulumi:pulumi:StackReference", "properties: {name: "+name+"}")
}

func publishing(outputs string, resources ...string) string {
	return specOf(resources...) + "outputs: {" + outputs + "}\n"
}

var takesImage = specOf(referenceTo(imagesSpec), fleet("fleet", image("${ref.outputs.image}")))

func (w *world) draftAnswer(name, text string) engine.Answer {
	return w.Engine.Answer(w.T.Context(), name, engine.Draft{layout.SpecKey(name): []byte(text)})
}

func TestAStackReferenceWaitsForItsSpecAndFollowsItsOutputs(t *testing.T) {
	inWorld(t, func(w *world) {
		early := w.draftAnswer(web, takesImage)
		expect.Same(w.T, "an early preview's changes and waits: "+early.Message, []int{1, 1}, []int{len(early.Changes), len(early.Waits)})
		w.DropAndSettle(web, takesImage)
		expect.Same(w.T, "reason", status.ForReference, w.Expect(web, status.Waiting, imagesSpec).Reason)
		w.DropAndSettle(imagesSpec, publishing("other: 1"))
		w.Expect(web, status.Waiting, `has no output "image"`)
		w.ExpectWrites()

		for _, c := range []struct {
			outputs, image string
			revision       int
		}{{"image: ami-1", "ami-1", 1}, {"image: ami-1, other: 2", "ami-1", 1}, {"image: ami-2", "ami-2", 2}} {
			w.DropAndSettle(imagesSpec, publishing(c.outputs))
			expect.Same(w.T, "revision", c.revision, w.Expect(web, status.Ready, "").Revision)
			expect.Same(w.T, "images", []string{c.image}, images(w.group()))
		}

		w.Do(rollingBack)
		w.DropAndSettle(imagesSpec, publishing("image: ami-2, other: 3"))
		w.Sweep()
		expect.Same(w.T, "images after a rollback", []string{"ami-1"}, images(w.group()))
		w.Do(command.Command{Action: command.Rollback, Spec: imagesSpec, To: 2})
		w.Expect(web, status.Ready, "")
	})
}

func TestTheOutputsOfARevisionThatFailsReachNobody(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Drop(imagesSpec, publishing("image: ami-1"))
		w.Apply(takesImage)
		w.DropAndSettle(imagesSpec, publishing("image: ami-2", deployGroup("group", edits{"appName": "absent"})))
		w.Expect(imagesSpec, status.Failed, "")
		expect.Same(w.T, "revision", 1, w.Expect(web, status.Ready, "").Revision)
	})
}

func TestACycleOfReferencesIsRefusedAndChangesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		const first = "shop/first.yaml"
		w.Drop(first, publishing("image: ami-1"))
		w.Drop(imagesSpec, publishing("image: '${ref.outputs.image}'", referenceTo(first)))
		w.Apply(takesImage)
		w.DropAndSettle(first, publishing("image: ami-2", referenceTo(web)))
		w.Expect(first, status.Invalid, "cycle: shop/first.yaml -> shop/web.yaml -> shop/images.yaml -> shop/first.yaml")
		w.Sweep()
		w.Expect(imagesSpec, status.Ready, "")
		w.Expect(web, status.Ready, "")
		w.ExpectWrites()

		w.DropAndSettle(imagesSpec, publishing("image: ami-1"))
		w.Expect(first, status.Ready, "")
	})
}

func TestACycleOfNewSpecsIsRefusedRatherThanAwaited(t *testing.T) {
	inWorld(t, func(w *world) {
		w.DropAndSettle(web, takesImage)
		w.DropAndSettle(imagesSpec, publishing("image: ami-1", referenceTo(web)))
		w.Expect(imagesSpec, status.Invalid, "in a cycle")
		w.ExpectWrites()
	})
}

func TestAReferenceShowsNoSecretAndStaysInItsScope(t *testing.T) {
	inScopes(t, func(w *world) {
		w.Drop(bank, publishing("image: ami-theirs"))
		w.Drop("open.yaml", publishing("image: ami-theirs"))
		w.DropAndSettle(imagesSpec, publishing("image: {fn::secret: ami-theirs}"))
		const outside = "it is not in this spec's scope"
		for name, refusal := range map[string]string{imagesSpec: "is secret", bank: outside, "bank/absent.yaml": outside, "open.yaml": outside} {
			text := publishing("o: '${ref.outputs.image}'", referenceTo(name))
			w.DropAndSettle(web, text)
			expect.Same(w.T, "outputs", 0, len(w.Expect(web, status.Invalid, refusal).Outputs))
			answer := w.draftAnswer(web, text)
			expect.Same(w.T, "the preview is refused: "+answer.Message, true, strings.Contains(answer.Message, refusal))
		}
	})
}

func TestAPlanThatDeletesASpecOrAnOutputNamesItsUsers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Drop(imagesSpec, publishing("image: ami-1, spare: 1", app("app")))
		w.Drop("shop/cart.yaml", specOf(referenceTo(imagesSpec)))
		w.Apply(takesImage)
		expect.Same(w.T, "warnings for an unused output", 0, len(w.draftAnswer(imagesSpec, publishing("image: ami-1", app("app"))).Warnings))
		expect.Same(w.T, "warnings", []string{`the output "image" is removed, but is used by "shop/web.yaml", whose next revision would wait for it`},
			w.draftAnswer(imagesSpec, specOf(app("app"))).Warnings)

		w.Remove(imagesSpec)
		w.Settle()
		expect.Same(w.T, "warnings", []string{`the spec is used by "shop/cart.yaml", "shop/web.yaml", whose next revision would wait for it`},
			w.Expect(imagesSpec, status.Waiting, "approval").Plan.Warnings)
		w.Expect(web, status.Ready, "")
		w.Approve(imagesSpec)
		expect.Same(w.T, "in force", status.Ready, w.Expect(web, status.Waiting, imagesSpec).InForce.Phase)
		w.ExpectWrites("DeleteApplication")
	})
}

func headOf(spec string) platform.Key { return platform.Key{Partition: "spec#" + spec, Sort: "head"} }

// headlessStore fails to give the head of one spec to any other.
type headlessStore struct {
	platform.Store
	spec string
}

func (s *headlessStore) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	if key == headOf(s.spec) {
		return nil, errors.New("the table is unavailable")
	}
	return s.Store.Get(ctx, key)
}

func TestOutputsThatCannotBeReadHoldUpOnlyTheUpload(t *testing.T) {
	inWorld(t, func(w *world) {
		store := &headlessStore{Store: w.Services.Store}
		w.Services.Store = store
		w.Restart()
		w.Drop(imagesSpec, publishing("image: ami-1"))
		w.Apply(takesImage)
		store.spec = imagesSpec
		w.Drop(imagesSpec, publishing("image: ami-2"))
		w.Do(command.Command{Action: command.Scale, Spec: web, Resource: "fleet", Desired: new(4)})
		w.Wait(5 * time.Minute)
		w.Expect(web, status.Waiting, "cannot read the outputs")
		expect.Same(w.T, "instances", 4, len(w.group().Instances))
		store.spec = ""
		w.Wait(time.Minute)
		w.Settle()
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
		expect.Same(w.T, "instances", 4, len(w.group().Instances))
	})
}

// racingStore calls back once, just after it has given the head of imagesSpec to another spec.
type racingStore struct {
	platform.Store
	after func()
}

func (s *racingStore) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	data, err := s.Store.Get(ctx, key)
	if after := s.after; after != nil && key == headOf(imagesSpec) {
		s.after = nil
		after()
	}
	return data, err
}

func TestOutputsThatComeBeforeTheirReaderListensAreNotMissed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Services.Store = &racingStore{w.Services.Store, func() {
			w.PutSilently(layout.SpecKey(imagesSpec), publishing("image: ami-1"))
			expect.NoError(w.T, w.Engine.Advance(w.T.Context(), wake.Up{Spec: imagesSpec}))
		}}
		w.Restart()
		w.Apply(takesImage)
		expect.Same(w.T, "the first phase", "0 waiting", w.Phases(web)[0])
	})
}

// droppingQueue refuses as many wake-ups for web as are left.
type droppingQueue struct {
	platform.Queue
	left int
}

func (q *droppingQueue) Send(ctx context.Context, body string, delay time.Duration) error {
	if up, _ := wake.Parse(body); up.Spec == web && q.left > 0 {
		q.left--
		return errors.New("the queue is unavailable")
	}
	return q.Queue.Send(ctx, body, delay)
}

func TestAReaderIsWokenEvenIfTheWorkerStopsAfterSavingTheOutputs(t *testing.T) {
	inWorld(t, func(w *world) {
		queue := &droppingQueue{Queue: w.Services.Queue}
		w.Services.Queue, w.Redeliver = queue, func(error) bool { return true }
		w.Restart()
		w.Drop(imagesSpec, publishing("image: ami-1"))
		w.Apply(takesImage)
		queue.left = 1
		w.DropAndSettle(imagesSpec, publishing("image: ami-2"))
		expect.Same(w.T, "refusals left", 0, queue.left)
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
	})
}

func TestAReferenceFollowsItsSpecToANewNameUntilAnotherTakesTheOld(t *testing.T) {
	inWorld(t, func(w *world) {
		const renamed = "shop/amis.yaml"
		w.Drop(imagesSpec, publishing("image: ami-1"))
		w.Apply(takesImage)
		expect.NoError(w.T, layout.WriteMove(w.T.Context(), w.Services.Bucket, layout.Move{ID: "1", From: imagesSpec, To: renamed}))
		w.Remove(imagesSpec)
		w.DropAndSettle(renamed, publishing("image: ami-1"))
		moved := w.Expect(web, status.Ready, "")
		expect.Same(w.T, "revision and warnings", []int{1, 1}, []int{moved.Revision, len(moved.Warnings)})

		expect.Same(w.T, "warnings", []string{`the output "image" may change, which would make a revision of "shop/web.yaml"`},
			w.draftAnswer(renamed, publishing("image: ami-2")).Warnings)
		w.DropAndSettle(renamed, publishing("image: ami-2"))
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
		w.DropAndSettle(renamed, publishing("image: ami-2", referenceTo(imagesSpec)))
		w.Expect(renamed, status.Invalid, "cycle")

		w.DropAndSettle(imagesSpec, publishing("image: ami-3"))
		expect.Same(w.T, "images", []string{"ami-3"}, images(w.group()))
		expect.Same(w.T, "warnings", 0, len(w.Status(web).Warnings))
	})
}

func TestPlannedOutputsStayInTheirScopeAndShowNoSecret(t *testing.T) {
	inScopes(t, func(w *world) {
		planned := w.draftAnswer(imagesSpec, publishing("image: ami-1, key: {fn::secret: hunter22}, id: '${app.id}'", app("app"))).Outputs
		expect.Same(w.T, "planned outputs", &status.PlannedOutputs{Values: map[string]any{"image": "ami-1"}, Unknown: []string{"id", "key"}}, planned)

		draft := engine.Draft{layout.SpecKey(web): []byte(publishing("o: '${ref.outputs.image}'", referenceTo(bank)))}
		expect.NoError(w.T, draft.Foresee(map[string]status.PlannedOutputs{bank: *planned}))
		expect.Same(w.T, "phase", status.Invalid, w.Engine.Answer(w.T.Context(), web, draft).Phase)
	})
}
