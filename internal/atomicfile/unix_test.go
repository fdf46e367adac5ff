//go:build linux || darwin

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("the mode is %v, want %v", info.Mode(), want)
	}
}

func TestPermissions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := oldFile(t)
	wantMode(t, path, 0o640)
	must(t, os.Chmod(path, 0o604))
	must(t, Write(path, text("new")))
	wantMode(t, path, 0o604)
}

func TestLinksSurvive(t *testing.T) {
	folder := filepath.Dir(oldFile(t))
	for _, target := range []string{"model", "not yet there"} {
		link := filepath.Join(folder, "link to "+target)
		must(t, os.Symlink(target, link))
		must(t, Write(link, text("new")))
		wantContent(t, filepath.Join(folder, target), "new")
	}
}

func TestNamedPipeIsWrittenThrough(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	must(t, Check(path)) // must not wait for a reader
	var reader sync.WaitGroup
	reader.Go(func() { wantContent(t, path, "new") })
	must(t, Write(path, text("new")))
	reader.Wait()
	wantMode(t, path, fs.ModeNamedPipe|0o600)
}

func TestRedirectedOutputIsContinued(t *testing.T) {
	path := oldFile(t)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	stdout := os.Stdout
	os.Stdout = file
	err = Write(path, text(" and new"))
	os.Stdout = stdout
	must(t, errors.Join(err, file.Close()))
	wantContent(t, path, "old and new")
}

// A limit on file size fails a write part of the way, as a full disk does.
func TestWriteThatFailsHalfway(t *testing.T) {
	path := oldFile(t)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	err := Write(path, text(string(make([]byte, 2<<20))))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	wantErrorNaming(t, err, path)
	wantContent(t, path, "old")
	wantAlone(t, path)
}

func TestFullDevice(t *testing.T) {
	const path = "/dev/full"
	if _, err := os.Stat(path); err != nil {
		t.Skip("this system has no", path)
	}
	if err := Write(path, text("new")); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got error %v, want no space left", err)
	}
}

// source describes a file of some mode and group.
type source struct {
	fs.FileInfo
	mode  fs.FileMode
	group uint32
}

func (s source) Mode() fs.FileMode { return s.mode }
func (s source) Sys() any          { return &syscall.Stat_t{Gid: s.group} }

func TestRestrictAdmitsOnlyTheReadersOfAllSources(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o002))
	status, err := os.Stat(oldFile(t))
	must(t, err)
	ours, _ := groupOf(status)
	for _, c := range []struct {
		sources []source
		want    fs.FileMode
	}{
		{[]source{{mode: 0o444, group: ours + 1}}, 0o664},
		{[]source{{mode: 0o644, group: ours}, {mode: 0o640, group: ours}}, 0o660},
		{[]source{{mode: 0o640, group: ours + 1}}, 0o600},
		{[]source{{mode: 0o640, group: ours + 1}, {mode: 0o640, group: ours}}, 0o600},
		{[]source{{mode: 0o600, group: ours}, {mode: 0o666, group: ours}}, 0o600},
	} {
		var readers Readers
		for _, s := range c.sources {
			readers.Add(s)
		}
		replaced := oldFile(t)
		lift := Restrict(readers)
		must(t, Write(replaced, text("new")))
		fresh := oldFile(t)
		lift()
		wantMode(t, replaced, c.want)
		wantMode(t, fresh, c.want)
	}
}

func TestAReadOnlyFileIsNotReplaced(t *testing.T) {
	path := oldFile(t)
	must(t, os.Chmod(path, 0o444))
	wantErrorNaming(t, Check(path), path)
	wantErrorNaming(t, Write(path, text("new")), path)
	wantContent(t, path, "old")
}
