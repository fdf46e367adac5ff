package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

// oldFile returns the path of a file that holds "old", alone in its folder.
func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	must(t, Write(path, text("old")))
	return path
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("the file holds %.20q (error %v), want %q", got, err, want)
	}
}

func wantAlone(t *testing.T, path string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	if err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (error %v), want one file", entries, err)
	}
}

func wantErrorNaming(t *testing.T, err error, path string) {
	t.Helper()
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if !ok || pathErr.Path != path || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("got error %v, want one that names %q alone", err, path)
	}
}

func TestOldContentStaysUntilTheEnd(t *testing.T) {
	path := oldFile(t)
	long := strings.Repeat("new", bufferSize)
	must(t, Write(path, func(w io.Writer) error {
		defer wantContent(t, path, "old")
		return text(long)(w)
	}))
	wantContent(t, path, long)
	wantAlone(t, path)
}

func TestFailureLeavesNoTrace(t *testing.T) {
	path := oldFile(t)
	failure := errors.New("out of ideas")
	err := Write(path, func(w io.Writer) error {
		must(t, text(strings.Repeat("new", bufferSize))(w))
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got error %v, want %v", err, failure)
	}
	wantContent(t, path, "old")
	wantAlone(t, path)
}

func TestAbandon(t *testing.T) {
	path := oldFile(t)
	err := Write(path, func(w io.Writer) error {
		Abandon()
		wantAlone(t, path)
		return text("new")(w)
	})
	wantErrorNaming(t, err, path)
	wantContent(t, path, "old")
}

func TestUnwritablePaths(t *testing.T) {
	file := oldFile(t)
	folder := filepath.Dir(file)
	for _, path := range []string{"", folder, filepath.Join(folder, "missing", "model"), filepath.Join(file, "model")} {
		wantErrorNaming(t, Check(path), path)
		wantErrorNaming(t, Write(path, text("new")), path)
	}
}

func TestCheckChangesNothing(t *testing.T) {
	path := oldFile(t)
	must(t, Check(path))
	must(t, Check(path+"2"))
	must(t, Check(os.DevNull))
	wantContent(t, path, "old")
	wantAlone(t, path)
}
