//go:build unix

package tensorfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFileComesThroughAPipe(t *testing.T) {
	var file bytes.Buffer
	want := strings.Repeat("long", 1000)
	if err := Write(&file, map[string]string{"note": want}, nil); err != nil {
		t.Fatal(err)
	}
	whole := file.String()
	for _, content := range []string{whole, whole[:len(whole)-1], "", "this is no model at all"} {
		path := filepath.Join(t.TempDir(), "pipe")
		if err := unix.Mkfifo(path, 0o600); err != nil {
			t.Skip("there are no named pipes:", err)
		}
		go func() { _ = os.WriteFile(path, []byte(content), 0o600) }() // the reader may hang up first
		f, closeFile, err := OpenPath(nil, path)
		_, refused := errors.AsType[*FormatError](err)
		if content == whole && (err != nil || f.Metadata["note"] != want || closeFile() != nil) {
			t.Errorf("the whole file gives the error %v, or other metadata", err)
		}
		if content != whole && !refused {
			t.Errorf("%d bytes give the error %v", len(content), err)
		}
	}
}
