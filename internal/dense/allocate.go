package dense

import "unsafe"

const (
	// hugePage is the size of a transparent huge page on x86-64, and on arm64 with 4 KiB pages.
	hugePage = 2 << 20
	// leastAdvised is the size of array whose page faults take longer than clearing a huge page.
	leastAdvised = 128 << 10
)

// Allocate returns n zeros, on huge pages where the system grants them. A large array
// then costs far fewer page faults to fill and far fewer TLB misses to read at random.
func Allocate[T float32 | float64 | int | int32 | uint32](n int) []T {
	data := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(T(0))); bytes >= leastAdvised {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), bytes))
	}
	return data
}
