package core

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
)

// changes maps keys to their new values. A nil value means absent.
type changes map[string][]byte

type reader interface {
	get(key string) []byte
	keys(prefix string) []string
}

// backend runs work against the stored values and applies what it returns, all or nothing.
type backend interface {
	transact(write bool, work func(reader) (changes, error)) error
}

type memory struct {
	values map[string][]byte
	sorted []string
}

func (m *memory) get(key string) []byte { return m.values[key] }

func (m *memory) keys(prefix string) []string {
	first, _ := slices.BinarySearch(m.sorted, prefix)
	end := first
	for end < len(m.sorted) && strings.HasPrefix(m.sorted[end], prefix) {
		end++
	}
	return slices.Clone(m.sorted[first:end])
}

func (m *memory) transact(_ bool, work func(reader) (changes, error)) error {
	changed, err := work(m)
	if err != nil {
		return err
	}
	for key, value := range changed {
		at, found := slices.BinarySearch(m.sorted, key)
		switch {
		case value != nil:
			m.values[key] = value
			if !found {
				m.sorted = slices.Insert(m.sorted, at, key)
			}
		case found:
			delete(m.values, key)
			m.sorted = slices.Delete(m.sorted, at, at+1)
		}
	}
	return nil
}

const (
	stateFile = "sandbox.db"
	lockFile  = "sandbox.lock"
	bucket    = "objects"
	formatKey = "format"
	format    = "1"
)

// disk opens its file anew for each transaction, so that processes can share it.
type disk struct{ dir string }

func openDisk(dir string) (disk, error) {
	d := disk{dir}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return d, err
	}
	return d, d.withDB(true, func(db *bbolt.DB) error { return db.Update(checkFormat) })
}

func checkFormat(tx *bbolt.Tx) error {
	objects, err := tx.CreateBucketIfNotExists([]byte(bucket))
	if err != nil {
		return err
	}
	switch stored := objects.Get([]byte(formatKey)); {
	case stored == nil:
		return objects.Put([]byte(formatKey), []byte(format))
	case string(stored) != format:
		return fmt.Errorf("the state has format %q, and this version reads only format %s", stored, format)
	}
	return nil
}

func (d disk) withDB(write bool, use func(*bbolt.DB) error) error {
	// bbolt polls for its own lock, and could wait for ever beside a busy process.
	lock := flock.New(filepath.Join(d.dir, lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	// Without fsync the state still outlives a killed process, though not a power cut.
	options := &bbolt.Options{ReadOnly: !write, NoSync: true, NoGrowSync: true}
	db, err := bbolt.Open(filepath.Join(d.dir, stateFile), 0o600, options)
	if err != nil {
		return err
	}
	defer db.Close()
	return use(db)
}

func (d disk) transact(write bool, work func(reader) (changes, error)) error {
	run := func(tx *bbolt.Tx) error {
		objects := tx.Bucket([]byte(bucket))
		if objects == nil {
			return errors.New("the state was removed while the sandbox was running")
		}
		changed, err := work(boltReader{objects})
		for key, value := range changed {
			if value == nil {
				err = errors.Join(err, objects.Delete([]byte(key)))
			} else {
				err = errors.Join(err, objects.Put([]byte(key), value))
			}
		}
		return err
	}
	return d.withDB(write, func(db *bbolt.DB) error {
		if write {
			return db.Update(run)
		}
		return db.View(run)
	})
}

type boltReader struct{ objects *bbolt.Bucket }

func (b boltReader) get(key string) []byte { return bytes.Clone(b.objects.Get([]byte(key))) }

func (b boltReader) keys(prefix string) []string {
	var found []string
	start := []byte(prefix)
	cursor := b.objects.Cursor()
	for key, _ := cursor.Seek(start); bytes.HasPrefix(key, start); key, _ = cursor.Next() {
		found = append(found, string(key))
	}
	return found
}
