package kernel

import "golang.org/x/sys/cpu"

func vectorPaths() []*path {
	var found []*path
	if cpu.X86.HasAVX512F {
		found = append(found, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		found = append(found, &avx2)
	}
	return found
}
