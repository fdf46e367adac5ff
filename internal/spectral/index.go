package spectral

import (
	"hash/maphash"
	"math/bits"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// An index hashes ids where they lie. Filling a map would take a tenth of a small graph's solve.
type index struct {
	ids   []string
	slots []int32 // 0, or 1 more than an id's position
	seed  maphash.Seed
}

// newIndex also returns the first position whose id is a repeat, or −1.
func newIndex(ids []string) (_ *index, repeated int) {
	x := &index{ids, dense.Allocate[int32](2 << bits.Len(uint(len(ids)))), maphash.MakeSeed()}
	repeated = -1
	for i, id := range ids {
		slot := x.slot(id)
		if *slot != 0 && repeated < 0 {
			repeated = i
		}
		*slot = int32(i + 1)
	}
	return x, repeated
}

// slot returns the one that holds an id, or the empty one where it belongs.
func (x *index) slot(id string) *int32 {
	mask := uint64(len(x.slots) - 1)
	at := maphash.String(x.seed, id) & mask
	for x.slots[at] != 0 && x.ids[x.slots[at]-1] != id {
		at = (at + 1) & mask
	}
	return &x.slots[at]
}
