package dense

import "syscall"

// adviseHugePages takes page-aligned memory, as Go's large allocations are. It is
// only advice, so a refusal changes nothing.
func adviseHugePages(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE)
}
