package dense

import (
	"os"
	"syscall"
)

// adviseHugePages takes zeros that start on a page, as Go's large allocations do. Memory
// that the runtime has used before is already on small pages, so it is first given back;
// it returns as zeros. Both calls are only advice, and a refusal changes nothing.
func adviseHugePages(zeros []byte) {
	pages := zeros[:len(zeros)&^(os.Getpagesize()-1)]
	if syscall.Madvise(pages, syscall.MADV_HUGEPAGE) == nil {
		_ = syscall.Madvise(pages, syscall.MADV_DONTNEED)
	}
}
