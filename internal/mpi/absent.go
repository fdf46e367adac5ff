//go:build !((linux || darwin) && (amd64 || arm64)) || nompi

package mpi

import "errors"

// library stands in for one that this build cannot load.
type library struct {
	path         string
	isend, irecv uintptr
}

func load() (*library, error) {
	return nil, errors.New("this eigenpair was built without MPI, which needs Linux or macOS on amd64 or arm64, and no nompi tag")
}

func (*library) start() (rank, size int, err error) { return 0, 1, nil }
func (*library) post(uintptr, []byte, int, int)     {}
func (*library) finished() bool                     { return true }
func (*library) yield()                             {}
func (*library) exit(int)                           {}
func (*library) abort(int)                          {}
