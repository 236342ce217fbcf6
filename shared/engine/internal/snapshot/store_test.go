package snapshot_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/tests/expect"
)

const name = "web.yaml"

type fixture struct {
	*testing.T
	services *memory.Platform
	store    *state.Store
	lease    *state.Lease
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	services := memory.New()
	store := state.New(services.Store, services.Blobs)
	lease := expect.Must(store.ReadLease(t.Context(), name))
	expect.NoError(t, lease.Take(t.Context(), "test", time.Now().Add(time.Hour)))
	return fixture{t, services, store, lease}
}

// open starts as a reconcile does, from what is stored.
func (f fixture) open() (*state.Spec, *snapshot.Store) {
	stored := expect.Must(f.lease.Load(f.Context()))
	return stored, expect.Must(snapshot.Open(f.Context(), snapshot.Options{
		Stored: stored, Blobs: f.services.Blobs, LookUps: f.services.LookUps, HashKey: f.store.HashKey,
	}))
}

func (f fixture) save(r *state.Record) {
	stored, snapshots := f.open()
	expect.NoError(f, snapshots.LoadKey(f.Context()))
	stored.Place(r, "fleet")
	expect.NoError(f, stored.Save(f.Context()))
}

func (f fixture) storedRecords() (text string) {
	for _, item := range expect.Must(f.services.Store.List(f.Context(), platform.Range{Partition: "spec#" + name, Prefix: "record#"})) {
		text += string(item.Data)
	}
	return text
}

func contents() state.Contents {
	return state.Contents{
		Applied:   resource.Values{"script": "applied-secret", "image": "ami-1"},
		Tried:     []resource.Values{{"image": "ami-2"}, {"script": "tried-secret"}},
		Outputs:   resource.Values{"tags": map[string]any{"a": "read-secret", "size": 4711.0}},
		Inherited: resource.Values{"tags": []any{"inherited-secret"}},
	}
}

func TestEncryptedPropertiesComeBackWholeAndAreStoredTheSameEachTime(t *testing.T) {
	f := newFixture(t)
	r := &state.Record{Contents: contents(), Options: state.Options{Encrypted: []string{"script", "tags"}}}
	f.save(r)
	expect.Same(t, "the record in memory", contents(), r.Contents)
	first := f.storedRecords()
	expect.Same(t, "in clear", false, strings.Contains(first, "-secret") || strings.Contains(first, `"size"`))
	expect.Same(t, "the rest is in clear", true, strings.Contains(first, "ami-2"))

	stored, _ := f.open()
	expect.Same(t, "contents", contents(), stored.Records()[0].Contents)
	stored.Touch(stored.Records()[0])
	expect.NoError(t, stored.Save(t.Context()))
	expect.Same(t, "what is stored", first, f.storedRecords())
}

func TestDamagedCiphertextLosesOnlyWhatItHeld(t *testing.T) {
	f := newFixture(t)
	_, snapshots := f.open()
	expect.NoError(t, snapshots.LoadKey(t.Context()))
	for _, size := range []int{0, 5, 12, 13, 64} {
		r := &state.Record{Contents: state.Contents{Applied: resource.Values{"image": "ami-1"}, Ciphertext: make([]byte, size)}}
		snapshots.RestoreSecrets(r, nil)
		expect.Same(t, "contents", state.Contents{Applied: resource.Values{"image": "ami-1"}}, r.Contents)
	}
}

func TestAHashedSecretIsRestoredOnlyFromTheSameText(t *testing.T) {
	f := newFixture(t)
	f.save(&state.Record{Contents: contents(), Options: state.Options{Hashed: []string{"script"}}})
	expect.Same(t, "in clear", false, strings.Contains(f.storedRecords(), "applied-secret"))
	stored, snapshots := f.open()
	r := stored.Records()[0]
	snapshots.RestoreSecrets(r, resource.Values{"script": "applied-secret"})
	expect.Same(t, "applied", "applied-secret", r.Applied.Text("script"))
	expect.Same(t, "tried is restored", false, r.Tried[1].Text("script") == "tried-secret")
}

func TestALookUpKeepsOnlyAHashOfASecretAndCarriesOver(t *testing.T) {
	f := newFixture(t)
	f.services.SetSecret("db", "first-secret")
	stored, snapshots := f.open()
	request, used := platform.LookUp{Source: platform.ManagedSecret, Name: "db"}, map[string]state.LookedUp{}
	first := expect.Must(snapshots.LookUp(t.Context(), used)(request))
	expect.Same(t, "answer", spec.LookedUp{Version: "v1", Secret: true, Hash: expect.Must(snapshots.Hash(t.Context(), "first-secret"))}, first)
	expect.Same(t, "in clear", false, strings.Contains(string(expect.Must(json.Marshal(used))), "first-secret"))

	f.services.SetSecret("db", "second-secret")
	stored.Head.LookUps = used
	expect.Same(t, "the next answer", first, expect.Must(snapshots.LookUp(t.Context(), map[string]state.LookedUp{})(request)))
}

func TestSecretsAreRedactedExceptInAPreview(t *testing.T) {
	for blind, want := range map[bool]string{false: "bad [secret]", true: "bad hunter22"} {
		_, snapshots := newFixture(t).open()
		if blind {
			snapshots.Blindfold()
		}
		text := []byte("resources: {}\noutputs: {a: {fn::secret: hunter22}}")
		read := expect.Must(spec.Read(spec.Input{Spec: spec.Source{Name: name, Text: text}}))
		address, data, err := snapshots.Address(read)
		expect.NoError(t, err)
		expect.NoError(t, snapshots.Add(t.Context(), read, address, data))
		expect.Same(t, "message", want, snapshots.Explain(errors.New("bad hunter22")))
	}
}

func TestAMissingSnapshotIsDamageAndLeavesNothingInForce(t *testing.T) {
	stored, snapshots := newFixture(t).open()
	stored.Head.InForce = &state.Revision{Number: 3, Snapshot: state.Digest([]byte("never stored"))}
	expect.Same(t, "resources", 0, len(expect.Must(snapshots.InForce(t.Context())).Resources))
	expect.Same(t, "damage", true, errors.Is(snapshots.Damage(stored.Head.InForce), platform.ErrNotFound))
}
