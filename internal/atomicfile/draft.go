package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const draftPrefix = ".eigenpair-"

// A draft is a temporary file that is to replace target.
type draft struct {
	file   *os.File
	path   string // as the caller named it
	target string // where that leads
}

// drafts holds those that are neither committed nor discarded.
var drafts = struct {
	sync.Mutex
	open map[*draft]bool
}{open: map[*draft]bool{}}

// Abandon removes the temporary files of the writes in progress, which then fail.
// It is for a program that is about to exit on a signal.
func Abandon() {
	drafts.Lock()
	defer drafts.Unlock()
	for d := range drafts.open {
		d.remove()
	}
}

// newDraft creates a draft beside the file that path leads to. It has the permissions of the existing file or, if that
// is nil, those that the umask allows; less any that Restrict denies. The mark goes into its name.
func newDraft(path, mark string, existing fs.FileInfo) (*draft, error) {
	target, err := followLinks(path)
	if err != nil {
		return nil, err
	}
	permissions := fs.FileMode(0o666)
	if existing != nil {
		permissions = existing.Mode().Perm()
	}
	readers := allowedReaders()
	permissions &^= readers.denied
	d, err := createDraft(path, target, mark, permissions)
	if err != nil {
		return nil, err
	}
	// A file's group is known only once it exists, and whoever has opened it by then could go on reading.
	if status, err := d.file.Stat(); err != nil || !readers.admitsGroupOf(status) {
		d.discard()
		permissions &^= groupBits
		if d, err = createDraft(path, target, mark, permissions); err != nil {
			return nil, err
		}
	}
	if existing != nil {
		_ = d.file.Chmod(permissions) // undoes the umask, on file systems that have permissions
	}
	return d, nil
}

func createDraft(path, target, mark string, permissions fs.FileMode) (*draft, error) {
	folder, _ := filepath.Split(target)
	name := folder + draftPrefix + mark + rand.Text() + ".tmp"
	return openDraft(name, path, target, os.O_CREATE|os.O_EXCL, permissions)
}

// openDraft opens the temporary file of this name for writing, where Abandon can find it.
func openDraft(name, path, target string, flags int, permissions fs.FileMode) (*draft, error) {
	drafts.Lock()
	defer drafts.Unlock()
	file, err := os.OpenFile(name, os.O_WRONLY|flags, permissions)
	if err != nil {
		return nil, err
	}
	d := &draft{file, path, target}
	drafts.open[d] = true
	return d, nil
}

// Target returns the path of the file that Write would make or replace, behind any symbolic links.
func Target(path string) string {
	if target, err := followLinks(path); err == nil {
		return target
	}
	return path
}

// followLinks returns the end of the chain of symbolic links from path, which need not
// exist. Paths are not cleaned, since ".." after a linked folder is for the system to resolve.
func followLinks(path string) (string, error) {
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // not a link, so the chain ends here
		}
		if !filepath.IsAbs(next) {
			folder, _ := filepath.Split(path)
			next = folder + next
		}
		path = next
	}
	return "", syscall.ELOOP
}

// write puts the content on the disk.
func (d *draft) write(fill func(io.Writer) error) error {
	if err := pour(d.file, d.path, fill); err != nil {
		return err
	}
	if err := d.file.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return naming(d.path, err)
	}
	drafts.Lock()
	defer drafts.Unlock()
	return naming(d.path, d.file.Close())
}

// commit gives written drafts their targets' names, with no Abandon in between.
func commit(written []*draft) error {
	drafts.Lock()
	defer drafts.Unlock()
	for _, d := range written {
		if err := os.Rename(d.file.Name(), d.target); err != nil {
			return naming(d.path, err)
		}
		delete(drafts.open, d)
	}
	return nil
}

// discard removes the draft unless it was committed.
func (d *draft) discard() {
	drafts.Lock()
	defer drafts.Unlock()
	if drafts.open[d] {
		d.remove()
	}
}

// remove needs the lock. It follows a failure, so its own errors would add nothing.
func (d *draft) remove() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
	delete(drafts.open, d)
}
