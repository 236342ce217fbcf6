package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
)

// ErrUnreadable means that a spec's state is damaged or of a newer format, so that nobody can say which blobs it needs.
var ErrUnreadable = errors.New("its state cannot be read")

// Survey is what a collection needs to know of a name.
type Survey struct {
	Name string
	Head Head
	// Addresses has every text in the spec's items and its head that has the form of an address. So it covers fields
	// that this release does not know. Many are other hashes, which name no blob. Only a head's blob leads to others.
	Addresses []string
	// Occupied is set if the name has more than a head and a lease: records, commands, waiters or a pipeline's claims.
	Occupied bool
}

var addressInJSON = regexp.MustCompile(`"[0-9a-f]{64}"`)

// Survey reads no blob but that of a large head. It may fail with ErrUnreadable.
func (s *Store) Survey(ctx context.Context, name string) (Survey, error) {
	survey := Survey{Name: name}
	items, err := s.items.List(ctx, platform.Range{Partition: specKey(name, "").Partition})
	for i := 0; i < len(items) && err == nil; i++ {
		err = survey.add(ctx, s, items[i])
	}
	if err != nil {
		return Survey{}, fmt.Errorf("surveying %q: %w", name, err)
	}
	return survey, nil
}

func (v *Survey) add(ctx context.Context, s *Store, item platform.Item) (err error) {
	v.scan(item.Data)
	switch kind, _, _ := strings.Cut(item.Key.Sort, "#"); kind {
	case "head":
		return v.addHead(ctx, s, item.Data)
	case "lease", "again":
		return nil
	case "record":
		_, err = decodeItem[recordItem](item.Data)
	default:
		_, err = decodeItem[json.RawMessage](item.Data)
	}
	v.Occupied = true
	return asUnreadable(err)
}

func (v *Survey) addHead(ctx context.Context, s *Store, data []byte) error {
	item, err := decodeItem[headItem](data)
	if err != nil {
		return asUnreadable(err)
	}
	head := []byte(item.Head.Inline)
	if address := item.Head.Blob; platform.IsAddress(address) {
		if head, err = s.blobs.Get(ctx, address); errors.Is(err, platform.ErrNotFound) || errors.Is(err, platform.ErrDamaged) {
			return asUnreadable(err)
		} else if err != nil {
			return err
		}
		v.scan(head)
	}
	if err := json.Unmarshal(head, &v.Head); err != nil {
		return asUnreadable(err)
	}
	v.scan(encodeItem((*plainPipeline)(v.Head.Pipeline))) // It may be stored compressed.
	return nil
}

func (v *Survey) scan(data []byte) {
	for _, quoted := range addressInJSON.FindAll(data, -1) {
		v.Addresses = append(v.Addresses, string(quoted[1:len(quoted)-1]))
	}
}

func asUnreadable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnreadable, err)
}
