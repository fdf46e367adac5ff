package dense

import (
	"syscall"
	"unsafe"
)

// heapStep is the size and the alignment of the pieces by which Go's heap grows.
const heapStep = 4 << 20

// adviseHugePages asks for huge pages in the pieces of the heap that some zeros lie in, so that small arrays share
// them. Memory that the runtime has used before is already on small pages, so the huge pages that the zeros cover
// are first given back; they return as zeros. Both calls are only advice, and a refusal changes nothing.
func adviseHugePages(zeros []byte) {
	start := uintptr(unsafe.Pointer(&zeros[0]))
	first, end := start&^(heapStep-1), (start+uintptr(len(zeros))+heapStep-1)&^(heapStep-1)
	_, _, refusal := syscall.Syscall(syscall.SYS_MADVISE, first, end-first, syscall.MADV_HUGEPAGE)
	if skip := int(-start % hugePage); refusal == 0 && len(zeros) >= skip+hugePage {
		_ = syscall.Madvise(zeros[skip:][:(len(zeros)-skip)&^(hugePage-1)], syscall.MADV_DONTNEED)
	}
}
