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

// Get drops one final line ending, which editors and echo add unasked. The
// version is the file's time: a hash would let a weak secret be guessed.
func (s secrets) Get(ctx context.Context, id string) (platform.Secret, error) {
	var secret platform.Secret
	err := withRoot(ctx, s.folder, func(root *os.Root) error {
		return readRegular(root, id, func(file *os.File, info fs.FileInfo) error {
			content, err := io.ReadAll(file)
			value, ended := strings.CutSuffix(string(content), "\n")
			if ended {
				value = strings.TrimSuffix(value, "\r")
			}
			secret = platform.Secret{Value: value, VersionID: strconv.FormatInt(info.ModTime().UnixNano(), 10)}
			return err
		})
	})
	if err != nil {
		return platform.Secret{}, fmt.Errorf("read secret %q in %s: %w", id, s.folder, err)
	}
	return secret, nil
}
