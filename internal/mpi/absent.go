//go:build !((linux || darwin) && (amd64 || arm64)) || nompi

package mpi

import "errors"

// library stands in for one that this build cannot load.
type library struct {
	path         string
	isend, irecv uintptr
}

var errAbsent = errors.New(
	"this eigenpair was built without MPI, which needs Linux or macOS on amd64 or arm64, and no nompi tag")

func load() (*library, error)                   { return nil, errAbsent }
func mapForever(int) ([]byte, error)            { return nil, errAbsent }
func (*library) start() (int, int, error)       { return 0, 0, errAbsent }
func (*library) post(uintptr, []byte, int, int) {}
func (*library) finished() bool                 { return true }
func (*library) yield()                         {}
func (*library) exit(int)                       {}
func (*library) abort(int)                      {}
