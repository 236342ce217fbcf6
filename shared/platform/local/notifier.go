package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// rotateAtBytes bounds results.jsonl. The one older file is results.jsonl.1.
const rotateAtBytes = 8 << 20

type notifier struct{ folder string }

type resultLine struct {
	Time       time.Time         `json:"time"`
	Subject    string            `json:"subject,omitempty"`
	Body       string            `json:"body"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

func (n notifier) Publish(ctx context.Context, notice platform.Notice) error {
	notice, err := notice.Clean()
	if err != nil {
		return err
	}
	line, err := json.Marshal(resultLine{time.Now().UTC(), notice.Subject, notice.Body, notice.Attributes})
	if err != nil {
		return fmt.Errorf("encode a notice: %w", err)
	}
	results := filepath.Join(n.folder, "results.jsonl")
	err = withLock(ctx, filepath.Join(n.folder, "results.lock"), func() error {
		if info, err := os.Stat(results); err == nil && info.Size()+int64(len(line)) >= rotateAtBytes {
			if err := os.Rename(results, results+".1"); err != nil {
				return err
			}
		}
		file, err := os.OpenFile(results, os.O_RDWR|os.O_CREATE|os.O_APPEND, privateFile)
		if err != nil {
			return err
		}
		return errors.Join(appendLine(file, line), file.Sync(), file.Close())
	})
	if err != nil {
		return fmt.Errorf("publish a notice: %w", err)
	}
	return nil
}

// appendLine first ends any line that a killed writer left unfinished.
func appendLine(file *os.File, line []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > 0 {
		var last [1]byte
		if _, err := file.ReadAt(last[:], info.Size()-1); err != nil {
			return err
		}
		if last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	_, err = file.Write(append(line, '\n'))
	return err
}
