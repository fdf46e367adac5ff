//go:build (linux || darwin) && (amd64 || arm64) && !nompi

package mpi

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A library is MPI, with the constants of its mpi.h.
type library struct {
	path                                  string
	initThread, commRank, commSize        uintptr
	isend, irecv, test                    uintptr
	finish, quit, schedYield, cExit       uintptr
	world, byteType, noStatus, mainThread uintptr

	pending []*request // in the order of posting
	done    *int32
}

// A request has room for an MPI_Request, which is an int or a pointer.
type request uint64

func load() (*library, error) {
	var failure error
	for _, path := range candidates() {
		// Open MPI's plug-ins look for the library's symbols in the global scope.
		handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
		if err == nil {
			return bind(handle, path)
		}
		if _, missing := os.Stat(path); failure == nil || missing == nil {
			failure = err
		}
	}
	return nil, fmt.Errorf("--mpi needs an MPI library, and none could be loaded (%w): install Open MPI or MPICH, or set %s to the path of libmpi", failure, libraryVariable)
}

func bind(handle uintptr, path string) (*library, error) {
	symbol := func(name string) uintptr {
		address, _ := purego.Dlsym(handle, name) // 0 if there is none
		return address
	}
	l := &library{path: path, done: new(int32), schedYield: symbol("sched_yield"), cExit: symbol("exit")}
	for name, function := range map[string]*uintptr{
		"MPI_Init_thread": &l.initThread, "MPI_Comm_rank": &l.commRank, "MPI_Comm_size": &l.commSize,
		"MPI_Isend": &l.isend, "MPI_Irecv": &l.irecv, "MPI_Test": &l.test, "MPI_Finalize": &l.finish, "MPI_Abort": &l.quit,
	} {
		if *function = symbol(name); *function == 0 {
			return nil, fmt.Errorf("%s is not an MPI library; set %s to the path of libmpi", path, libraryVariable)
		}
	}
	major, minor := int32(-1), int32(-1) // as a library of another ABI leaves them
	if version := symbol("MPI_Abi_get_version"); version != 0 {
		purego.SyscallN(version, uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	}
	// MPI_COMM_WORLD, MPI_BYTE, MPI_STATUS_IGNORE and MPI_THREAD_FUNNELED.
	switch world := symbol("ompi_mpi_comm_world"); {
	case major > 0:
		l.world, l.byteType, l.noStatus, l.mainThread = 0x101, 0x247, 0, 1024
	case world != 0:
		l.world, l.byteType, l.noStatus, l.mainThread = world, symbol("ompi_mpi_byte"), 0, 1
	default: // MPICH, Intel MPI, Cray MPI and MVAPICH
		l.world, l.byteType, l.noStatus, l.mainThread = 0x44000000, 0x4c00010d, 1, 1
	}
	return l, nil
}

func (l *library) start() (rank, size int, err error) {
	var provided, own, all int32
	if code, _, _ := purego.SyscallN(l.initThread, 0, 0, l.mainThread, uintptr(unsafe.Pointer(&provided))); int32(code) != 0 {
		return 0, 0, fmt.Errorf("%s could not start MPI: error %d", l.path, int32(code))
	}
	purego.SyscallN(l.commRank, l.world, uintptr(unsafe.Pointer(&own)))
	purego.SyscallN(l.commSize, l.world, uintptr(unsafe.Pointer(&all)))
	return int(own), int(all), nil
}

// post starts to send or to receive a message, which the caller has pinned.
func (l *library) post(function uintptr, message []byte, peer, tag int) {
	r := new(request)
	l.check(purego.SyscallN(function, uintptr(unsafe.Pointer(&message[0])), uintptr(len(message)), l.byteType,
		uintptr(peer), uintptr(tag), l.world, uintptr(unsafe.Pointer(r))))
	l.pending = append(l.pending, r)
}

// finished lets MPI work, and reports whether all that was posted is complete.
func (l *library) finished() bool {
	for ; len(l.pending) > 0; l.pending = l.pending[1:] {
		l.check(purego.SyscallN(l.test, uintptr(unsafe.Pointer(l.pending[0])), uintptr(unsafe.Pointer(l.done)), l.noStatus))
		if *l.done == 0 {
			return false
		}
	}
	return true
}

// check is for an MPI that was set up to return its errors.
func (l *library) check(code, _, _ uintptr) {
	if int32(code) != 0 {
		fmt.Fprintf(os.Stderr, "eigenpair: a message between ranks failed with MPI error %d\n", int32(code))
		l.abort(1)
	}
}

func (l *library) yield() {
	if l.schedYield != 0 {
		purego.SyscallN(l.schedYield)
	}
}

// exit goes through C's, since MPICH takes leave of its launcher in an atexit handler. Without
// that, the launcher takes the first rank that ends for a crash.
func (l *library) exit(code int) {
	if purego.SyscallN(l.finish); l.cExit != 0 {
		purego.SyscallN(l.cExit, uintptr(code))
	}
	os.Exit(code)
}

func (l *library) abort(code int) {
	purego.SyscallN(l.quit, l.world, uintptr(code))
	os.Exit(code)
}
