//go:build (linux || darwin) && (amd64 || arm64) && !nompi

package mpi

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A library is a loaded MPI.
type library struct {
	path string
	constants

	// The addresses of C functions.
	initThread, commRank, commSize uintptr
	isend, irecv, test             uintptr
	finalize, abortJob             uintptr
	schedYield, cExit              uintptr

	pending []*request // in the order of posting
	done    *int32
}

// constants are the values in mpi.h that differ between ABIs.
type constants struct {
	commWorld, byteType, statusIgnore, threadFunneled uintptr
}

var (
	standardABI = constants{commWorld: 0x101, byteType: 0x247, threadFunneled: 1024}
	mpichABI    = constants{commWorld: 0x44000000, byteType: 0x4c00010d, statusIgnore: 1, threadFunneled: 1}

	// mpichFamily matches the versions of the libraries that have MPICH's ABI. Cray's says "CRAY MPICH".
	mpichFamily = regexp.MustCompile(`MPICH|MVAPICH|Intel\(R\) MPI`)
)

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
		// A file that is there and does not load says more than one that is missing.
		if _, statErr := os.Stat(path); failure == nil || statErr == nil {
			failure = err
		}
	}
	return nil, fmt.Errorf("`Job` needs an MPI library, and none could be loaded (%w): "+
		"install Open MPI or MPICH, or set %s to the path of libmpi", failure, libraryVariable)
}

// symbol returns the address of a name in a library, or 0.
func symbol(handle uintptr, name string) uintptr {
	address, _ := purego.Dlsym(handle, name)
	return address
}

func bind(handle uintptr, path string) (*library, error) {
	l := &library{path: path, done: new(int32)}
	l.schedYield = symbol(handle, "sched_yield")
	l.cExit = symbol(handle, "exit")
	for name, function := range map[string]*uintptr{
		"MPI_Init_thread": &l.initThread,
		"MPI_Comm_rank":   &l.commRank,
		"MPI_Comm_size":   &l.commSize,
		"MPI_Isend":       &l.isend,
		"MPI_Irecv":       &l.irecv,
		"MPI_Test":        &l.test,
		"MPI_Finalize":    &l.finalize,
		"MPI_Abort":       &l.abortJob,
	} {
		*function = symbol(handle, name)
		if *function == 0 {
			return nil, fmt.Errorf("%s is not an MPI library; set %s to the path of libmpi", path, libraryVariable)
		}
	}
	switch world := symbol(handle, "ompi_mpi_comm_world"); {
	case hasStandardABI(handle):
		l.constants = standardABI
	case world != 0:
		l.constants = constants{commWorld: world, byteType: symbol(handle, "ompi_mpi_byte"), threadFunneled: 1}
	case mpichFamily.MatchString(libraryVersion(handle)):
		l.constants = mpichABI
	default:
		return nil, fmt.Errorf("%s is an unknown kind of MPI (%q); set %s to a library of Open MPI, "+
			"of MPICH or its relatives, or of the standard ABI", path, libraryVersion(handle), libraryVariable)
	}
	return l, nil
}

func hasStandardABI(handle uintptr) bool {
	major, minor := int32(-1), int32(-1) // as a library of another ABI leaves them
	if function := symbol(handle, "MPI_Abi_get_version"); function != 0 {
		purego.SyscallN(function, uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	}
	return major > 0
}

// libraryVersion returns the first line of what a library says of itself. MPI allows the call before it starts.
func libraryVersion(handle uintptr) string {
	const maxLength = 8192 // MPI_MAX_LIBRARY_VERSION_STRING of the standard ABI
	text := make([]byte, maxLength)
	var length int32
	if function := symbol(handle, "MPI_Get_library_version"); function != 0 {
		purego.SyscallN(function, uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(&length)))
	}
	version, _, _ := strings.Cut(string(text), "\x00")
	firstLine, _, _ := strings.Cut(version, "\n")
	return firstLine
}

// mapForever returns memory that lies outside Go's heap and is never given back.
func mapForever(bytes int) ([]byte, error) {
	return syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
}

func (l *library) start() (rank, size int, err error) {
	var granted, own, all int32
	code, _, _ := purego.SyscallN(l.initThread, 0, 0, l.threadFunneled, uintptr(unsafe.Pointer(&granted)))
	if int32(code) != 0 {
		return 0, 0, fmt.Errorf("%s could not start MPI: error %d", l.path, int32(code))
	}
	// In every ABI a higher level allows more.
	if granted < int32(l.threadFunneled) {
		return 0, 0, fmt.Errorf("%s does not grant MPI_THREAD_FUNNELED, which a program with threads needs; "+
			"set %s to a library that was built with thread support", l.path, libraryVariable)
	}
	purego.SyscallN(l.commRank, l.commWorld, uintptr(unsafe.Pointer(&own)))
	purego.SyscallN(l.commSize, l.commWorld, uintptr(unsafe.Pointer(&all)))
	return int(own), int(all), nil
}

// post starts to send or to receive a message, which lies in memory from mapForever.
func (l *library) post(function uintptr, message []byte, peer, tag int) {
	r := new(request)
	l.check(purego.SyscallN(function, uintptr(unsafe.Pointer(&message[0])), uintptr(len(message)), l.byteType,
		uintptr(peer), uintptr(tag), l.commWorld, uintptr(unsafe.Pointer(r))))
	l.pending = append(l.pending, r)
}

// finished lets MPI work, and reports whether all that was posted is complete.
func (l *library) finished() bool {
	for ; len(l.pending) > 0; l.pending = l.pending[1:] {
		r := l.pending[0]
		l.check(purego.SyscallN(l.test, uintptr(unsafe.Pointer(r)), uintptr(unsafe.Pointer(l.done)), l.statusIgnore))
		if *l.done == 0 {
			return false
		}
	}
	return true
}

// check aborts the job if a call has failed. By default MPI does so itself, but it can be set up to return errors.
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

// exit calls C's exit, since MPICH takes leave of its launcher in an atexit handler. Without
// that, the launcher takes the first rank that ends for a crash.
func (l *library) exit(code int) {
	purego.SyscallN(l.finalize)
	if l.cExit != 0 {
		purego.SyscallN(l.cExit, uintptr(code))
	}
	os.Exit(code)
}

func (l *library) abort(code int) {
	purego.SyscallN(l.abortJob, l.commWorld, uintptr(code))
	os.Exit(code)
}
