package kernel

import "golang.org/x/sys/cpu"

func vectorPaths() []*path {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA: // the AVX-512 path leaves narrow rows to AVX2
		return nil
	case cpu.X86.HasAVX512F:
		return []*path{&avx512, &avx2}
	}
	return []*path{&avx2}
}
