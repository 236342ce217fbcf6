package serving_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestAValueThatFallsBackWaitsForApproval(t *testing.T) {
	const values = layout.Specs + "_values.yaml"
	for name, lose := range map[string]func(w world){
		"its file is empty": func(w world) { w.Put(values, "") },
		"its file has gone": func(w world) {
			expect.NoError(w.T, w.Services.Bucket.Delete(w.T.Context(), values))
			w.Changed(values)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Put(values, "image: ami-2")
				w.Apply(shop{More: "policy: {approval: never}"}.String())
				lose(w)
				w.Wait(1500 * time.Millisecond)
				w.Expect(web, status.Waiting, `"image" falls back`)
				w.Put(values, "image: ami-2")
				w.Settle()
				w.Expect(web, status.Ready, "")
				w.ExpectWrites()

				lose(w)
				w.Settle()
				w.Approve(web)
				w.expectFleets("2 ami-1")
				w.Apply(shop{Max: 50, More: "policy: {approval: never}"}.String())
			})
		})
	}
}

func TestAKeyThatIsTakenOutOfAValuesFileNeedsNoApproval(t *testing.T) {
	inWorld(t, func(w world) {
		w.Put(layout.Specs+"_values.yaml", "image: ami-2")
		w.Apply(shop{}.String())
		w.Put(layout.Specs+"_values.yaml", "{}")
		w.Settle()
		w.expectFleets("2 ami-1")
	})
}

func TestAHiddenFileMakesNoFleet(t *testing.T) {
	inWorld(t, func(w world) {
		for _, name := range []string{".history/web.yaml", "shop/._web.yaml", "..data/web.yaml"} {
			w.Drop(name, shop{}.String())
		}
		w.Sweep()
		w.ExpectWrites()
		expect.Same(t, "specs", 0, len(expect.Must(w.Engine.Specs(t.Context()))))
	})
}

// damagedBlobs loses the content of each blob that is there when damage is called, until it is put again.
type damagedBlobs struct {
	platform.Blobs
	intact *sync.Map
}

func (b damagedBlobs) Put(ctx context.Context, data []byte) (string, error) {
	b.intact.Store(platform.Address(data), true)
	return b.Blobs.Put(ctx, data)
}

func (b damagedBlobs) Get(ctx context.Context, address string) ([]byte, error) {
	if _, intact := b.intact.Load(address); !intact {
		return nil, fmt.Errorf("blob %s is %w", address, platform.ErrDamaged)
	}
	return b.Blobs.Get(ctx, address)
}

func TestADamagedSnapshotIsNamedAndTheRestGoesOn(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.Services.Blobs = damagedBlobs{w.Services.Blobs, &sync.Map{}}
		w.Restart()
		warnings := w.DropAndSettle(web, "not: [valid").Warnings
		expect.Same(t, "a warning names the blob", true, slices.ContainsFunc(warnings, func(s string) bool { return strings.Contains(s, "blob ") }))
		w.Do(scaleTo(3))
		expect.Same(t, "warnings", 0, len(w.Apply(shop{Image: "ami-2"}.String()).Warnings))
		w.expectFleets("3 ami-2")
		w.Do(rollback)
		w.Expect(web, status.Failed, "is damaged")
		w.Apply(shop{Image: "ami-3"}.String())
		w.expectFleets("3 ami-3")
	})
}
