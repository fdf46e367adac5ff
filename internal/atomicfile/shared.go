package atomicfile

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// WriteShared is Write for a file of known size, of which each rank fills some parts.
func WriteShared(w *ranks.World, path string, size int64, fill func(io.WriterAt) error) error {
	d, err := newSharedDraft(w, path, size)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := w.Agree(d.write(func(io.Writer) error { return naming(path, fill(d.file)) })); err != nil {
		return err
	}
	return w.Lead(func() error { return commit([]*draft{d}) })
}

// CheckShared is Check for WriteShared.
func CheckShared(w *ranks.World, path string) error {
	d, err := newSharedDraft(w, path, 0)
	if err == nil {
		d.discard()
	}
	return err
}

// newSharedDraft opens one draft on all ranks, so that whichever is interrupted removes it.
func newSharedDraft(w *ranks.World, path string, size int64) (d *draft, err error) {
	defer func() {
		if err != nil && d != nil {
			d.discard()
		}
	}()
	name := ""
	err = w.Lead(func() (err error) {
		if d, err = leadDraft(path); err == nil {
			name = filepath.Base(d.file.Name())
			err = d.file.Truncate(size)
		}
		return naming(path, err)
	})
	if err != nil {
		return d, err
	}
	name = ranks.Collect(w, name)[0]
	if !w.Leads() {
		if d, err = joinDraft(path, name); err != nil {
			err = fmt.Errorf("%w on rank %d; all ranks must write to one shared file system", naming(path, err),
				w.Rank())
		}
	}
	return d, w.Agree(err)
}

// leadDraft also removes the drafts that killed jobs have left of the same file.
func leadDraft(path string) (*draft, error) {
	existing, err := inspect(path)
	if err != nil {
		return nil, err
	}
	if isSpecial(existing) || standardStream(existing) != nil {
		return nil, errors.New("ranks can share only a regular file")
	}
	target, err := followLinks(path)
	if err != nil {
		return nil, err
	}
	folder, name := filepath.Split(target)
	mark := fmt.Sprintf("%08x-", crc32.ChecksumIEEE([]byte(name)))
	entries, _ := os.ReadDir(folder + ".") // tidying is not worth a failure
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix+mark) {
			_ = os.Remove(folder + entry.Name())
		}
	}
	return newDraft(path, mark, existing)
}

func joinDraft(path, name string) (*draft, error) {
	target, err := followLinks(path)
	if err != nil {
		return nil, err
	}
	folder, _ := filepath.Split(target)
	return openDraft(folder+name, path, target, 0, 0)
}
