package atomicfile

import (
	"io/fs"
	"sync/atomic"
)

const (
	groupBits = fs.FileMode(0o070)
	otherBits = fs.FileMode(0o007)
	groupRead = fs.FileMode(0o040)
	otherRead = fs.FileMode(0o004)
)

// Readers says who may read all of some sources. The zero value is everyone.
type Readers struct {
	denied  fs.FileMode
	grouped bool // some source is open to one group, and not to others
	group   uint32
}

// Add leaves out those who cannot read this file or folder.
func (r *Readers) Add(source fs.FileInfo) {
	group, known := groupOf(source)
	switch {
	case !known:
	case source.Mode()&groupRead == 0:
		r.denied = groupBits | otherBits // in a file of another group, its members would be others
	case source.Mode()&otherRead == 0:
		r.denied |= otherBits
		if r.grouped && r.group != group {
			r.denied |= groupBits
		}
		r.grouped, r.group = true, group
	}
}

// admitsGroupOf reports whether the members of a file's group may keep their permissions.
func (r Readers) admitsGroupOf(file fs.FileInfo) bool {
	group, _ := groupOf(file)
	return !r.grouped || group == r.group
}

var restriction atomic.Pointer[Readers]

// Restrict closes every file that is written to all but these readers, until lift is called. Like the umask it holds
// for the whole process, so it is for a program and not for a library. Unlike the umask it narrows replaced files too.
func Restrict(readers Readers) (lift func()) {
	earlier := restriction.Swap(&readers)
	return func() { restriction.Store(earlier) }
}

func allowedReaders() Readers {
	readers := restriction.Load()
	if readers != nil {
		return *readers
	}
	return Readers{}
}
