package local

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
)

// secrets reads one file per secret. An id with slashes names a file in a subfolder.
type secrets struct{ folder string }

func (s secrets) Get(ctx context.Context, id string) (platform.Secret, error) {
	value, info, err := readValue(ctx, s.folder, id)
	if err != nil {
		return platform.Secret{}, fmt.Errorf("read secret %q in %s: %w", id, s.folder, err)
	}
	return platform.Secret{Value: value, VersionID: versionOfValue(info)}, nil
}

// readValue drops one final line ending, which editors and echo add unasked.
func readValue(ctx context.Context, folder, name string) (value string, info fs.FileInfo, err error) {
	err = withRoot(ctx, folder, func(root *os.Root) error {
		return readRegular(root, name, func(file *os.File, opened fs.FileInfo) error {
			content, err := io.ReadAll(file)
			line, ended := strings.CutSuffix(string(content), "\n")
			if ended {
				line = strings.TrimSuffix(line, "\r")
			}
			value, info = line, opened
			return err
		})
	})
	return value, info, err
}

// versionOfValue is the file's time: a hash would let a weak secret be guessed.
func versionOfValue(info fs.FileInfo) string { return strconv.FormatInt(info.ModTime().UnixNano(), 10) }
