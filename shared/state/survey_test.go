package state

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func leased(t *testing.T, store *Store, name string) *Spec {
	t.Helper()
	lease := expect.Must(store.ReadLease(t.Context(), name))
	expect.NoError(t, lease.Take(t.Context(), "test", time.Now().Add(time.Hour)))
	return expect.Must(lease.Load(t.Context()))
}

// planted has, by address, the path of the field that was given it.
type planted map[string]string

// fill gives every text that is stored below a value an address of its own.
func (p planted) fill(v reflect.Value, path string) {
	switch v.Kind() {
	case reflect.String:
		p[Digest([]byte(path))] = path
		v.SetString(Digest([]byte(path)))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		p.fill(v.Elem(), path)
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			p.fill(v.Index(0), path+"[]")
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		p.fill(key, path+"[key]")
		p.fill(value, path+"[]")
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				p.fill(value, path+"."+field.Name)
			}
		}
	default:
	}
}

// A new field is covered as it is. One that is stored encoded, as a large pipeline is, fails here until Survey decodes it.
func TestASurveyFindsAnAddressInAnyFieldOfAHeadOrARecord(t *testing.T) {
	for _, padding := range []int{0, 2 * inlineBytes} {
		services := memory.New()
		store := New(services.Store, services.Blobs)
		stored, record, want := leased(t, store, "web.yaml"), &Record{}, planted{}
		want.fill(reflect.ValueOf(&stored.Head).Elem(), "Head")
		want.fill(reflect.ValueOf(record).Elem(), "Record")
		record.Hashed, record.Encrypted = nil, nil // They would need the key.
		stored.Place(record, record.Key)
		long := strings.Repeat("x", padding)
		stored.Head.Outputs, record.Applied = map[string]any{Digest([]byte("Head.Outputs[key]")): long}, map[string]any{"long": long}
		stored.Head.Pipeline.Problems = append(stored.Head.Pipeline.Problems, long)
		for slot, revision := range stored.Head.revisions() {
			revision.Plan = &status.Plan{ID: slot + long}
		}
		expect.NoError(t, stored.Save(t.Context()))

		blobs := services.Usage().Blobs
		expect.Same(t, "blobs for the head, three plans and the record", min(padding, 5), len(blobs))
		for address := range blobs {
			want[address] = "a parcel"
		}
		found := expect.Must(store.Survey(t.Context(), "web.yaml")).Addresses
		for address, path := range want {
			if !slices.Contains(found, address) && !strings.HasSuffix(path, "Hashed[]") && !strings.HasSuffix(path, "Encrypted[]") {
				t.Errorf("with %d bytes of padding, a survey misses %s", padding, path)
			}
		}
	}
}

func TestASurveyFindsAnAddressInAnItemThatThisReleaseDoesNotKnow(t *testing.T) {
	services, address := memory.New(), Digest(nil)
	item := platform.Op{Key: specKey("web.yaml", "novelty"), Data: encodeItem(json.RawMessage(fmt.Sprintf(`{"kept": %q}`, address)))}
	expect.NoError(t, services.Store.Write(t.Context(), item))
	survey := expect.Must(New(services.Store, services.Blobs).Survey(t.Context(), "web.yaml"))
	expect.Same(t, "addresses", []string{address}, survey.Addresses)
	expect.Same(t, "occupied", true, survey.Occupied)
}

func TestMarksThatFillSeveralItemsAreAllKept(t *testing.T) {
	services := memory.New()
	collection := expect.Must(New(services.Store, services.Blobs).ReadCollection(t.Context()))
	expect.NoError(t, collection.Begin(t.Context()))
	addresses := make([]string, 2*marksPerItem+1)
	for i := range addresses {
		addresses[i] = Digest([]byte(rand.Text()))
	}
	expect.NoError(t, collection.Mark(t.Context(), addresses))
	marks := expect.Must(collection.Marks(t.Context()))
	expect.Same(t, "an address has no mark", false, slices.ContainsFunc(addresses, func(address string) bool { return !marks.Has(address) }))
	expect.Same(t, "another has one", false, marks.Has(Digest(nil)))
}
