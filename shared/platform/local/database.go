package local

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
)

const databaseFile = "state.db"

var (
	itemsTable    = []byte("items")
	expiriesTable = []byte("expiries")
	messagesTable = []byte("messages")
)

// database opens the bbolt file for one transaction at a time, so that
// processes take turns. They queue on a lock file, as bbolt's own lock polls.
type database struct{ folder string }

func (d database) locked(ctx context.Context, work func() error) error {
	return withLock(ctx, filepath.Join(d.folder, "state.lock"), work)
}

// create builds a missing database under another name, because bbolt cannot
// open a file whose creation was cut short.
func (d database) create(ctx context.Context) error {
	const draft = databaseFile + ".new"
	return d.locked(ctx, func() error {
		return withRoot(ctx, d.folder, func(root *os.Root) error {
			if _, err := root.Stat(databaseFile); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if err := root.RemoveAll(draft); err != nil {
				return err
			}
			db, err := bolt.Open(filepath.Join(d.folder, draft), privateFile, nil)
			if err != nil {
				return err
			}
			if err := errors.Join(db.Update(createTables), db.Close()); err != nil {
				return err
			}
			if err := root.Rename(draft, databaseFile); err != nil {
				return err
			}
			return syncFolder(root, ".")
		})
	})
}

func createTables(tx *bolt.Tx) error {
	for _, name := range [][]byte{itemsTable, expiriesTable, messagesTable} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return nil
}

func (d database) view(ctx context.Context, work func(*bolt.Tx) error) error {
	return d.transact(ctx, true, work)
}

func (d database) update(ctx context.Context, work func(*bolt.Tx) error) error {
	return d.transact(ctx, false, work)
}

func (d database) transact(ctx context.Context, readOnly bool, work func(*bolt.Tx) error) error {
	return d.locked(ctx, func() error {
		options := &bolt.Options{ReadOnly: readOnly, OpenFile: openExisting, NoStatistics: true}
		db, err := bolt.Open(filepath.Join(d.folder, databaseFile), privateFile, options)
		if err != nil {
			return err
		}
		defer db.Close()
		if readOnly {
			return db.View(work)
		}
		return db.Update(work)
	})
}

// openExisting makes a database that vanished an error, not an empty one.
func openExisting(name string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag&^os.O_CREATE, mode)
}

// ordinalBytes is the length of an encoded number. Such numbers sort by value as bytes.
const ordinalBytes = 8

func appendOrdinal(to []byte, n int64) []byte { return binary.BigEndian.AppendUint64(to, uint64(n)) }

func leadingOrdinal(encoded []byte) int64 { return int64(binary.BigEndian.Uint64(encoded)) }

// dueKeys returns the first keys of a table whose leading time, in Unix microseconds, has come.
func dueKeys(table *bolt.Bucket, limit int) [][]byte {
	now := time.Now().UnixMicro()
	var keys [][]byte
	cursor := table.Cursor()
	for key, _ := cursor.First(); key != nil && leadingOrdinal(key) <= now && len(keys) < limit; key, _ = cursor.Next() {
		keys = append(keys, bytes.Clone(key))
	}
	return keys
}
