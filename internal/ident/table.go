package ident

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"
)

// Table numbers distinct ids from 0, in order of first appearance. It copies what
// it keeps, and holds no pointers for the collector to follow. The zero value is empty.
//
// A lookup touches two cache lines: a slot, and the record that the slot points to.
type Table struct {
	slots   []slot // open addressing; a power of two long and at most half full
	records []byte // for each id its number and length, 4 bytes each, then its text
	count   int
}

// A slot is 0, or the top bits of an id's hash above the offset of its text in records.
type slot uint64

const (
	offsetBits  = 40
	recordHead  = 8
	fewestSlots = 16
	batchLength = 256 // lookups whose cache misses overlap
)

var seed = maphash.MakeSeed()

func newSlot(hash uint64, offset int) slot {
	return slot(hash>>offsetBits<<offsetBits | uint64(offset))
}
func (s slot) offset() int              { return int(s & (1<<offsetBits - 1)) }
func (s slot) mayHold(hash uint64) bool { return (uint64(s)^hash)>>offsetBits == 0 && s != 0 }

// Len returns the number of distinct ids.
func (t *Table) Len() int { return t.count }

// Add returns the number of id, giving it the next one if it is new.
func (t *Table) Add(id string) int32 {
	t.reserve(1)
	return t.add(id, maphash.String(seed, id))
}

// Has reports whether id was added.
func (t *Table) Has(id string) bool {
	return t.count > 0 && *t.probe(id, maphash.String(seed, id)) != 0
}

// AddAll appends Add(id) to numbers for each id. On a table larger than the cache it
// is several times as fast as Add: each loop over a batch makes loads that do not
// depend on one another, so the processor waits for many at once.
func (t *Table) AddAll(numbers []int32, ids []string) []int32 {
	var (
		hashes [batchLength]uint64
		slots  [batchLength]slot
		heads  [batchLength]uint64
	)
	for batch := range slices.Chunk(ids, batchLength) {
		t.reserve(len(batch))
		mask := uint64(len(t.slots) - 1)
		for i, id := range batch {
			hashes[i] = maphash.String(seed, id)
		}
		for i := range batch {
			slots[i] = t.slots[hashes[i]&mask]
		}
		for i := range batch {
			if !slots[i].mayHold(hashes[i]) {
				slots[i] = t.slots[(hashes[i]+1)&mask]
			}
		}
		for i := range batch {
			if slots[i] != 0 {
				heads[i] = t.head(slots[i].offset())
			}
		}
		for i, id := range batch {
			if slots[i] != 0 && string(t.text(slots[i].offset(), heads[i])) == id {
				numbers = append(numbers, int32(heads[i]))
			} else {
				numbers = append(numbers, t.add(id, hashes[i]))
			}
		}
	}
	return numbers
}

// IDs returns the ids in order of their numbers. They share one allocation.
func (t *Table) IDs() []string {
	ids := make([]string, 0, t.count)
	records := string(t.records)
	for offset, text := range t.all() {
		ids = append(ids, records[offset:offset+len(text)])
	}
	return ids
}

// head returns the length, above the number, of the id whose text is at offset.
func (t *Table) head(offset int) uint64 {
	return binary.LittleEndian.Uint64(t.records[offset-recordHead:])
}

func (t *Table) text(offset int, head uint64) []byte {
	return t.records[offset : offset+int(head>>32)]
}

// all yields the offset and text of each id.
func (t *Table) all() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for offset := recordHead; offset <= len(t.records); {
			text := t.text(offset, t.head(offset))
			if !yield(offset, text) {
				return
			}
			offset += len(text) + recordHead
		}
	}
}

// probe returns the slot that holds id, or the empty one where it belongs.
func (t *Table) probe(id string, hash uint64) *slot {
	for at := hash; ; at++ {
		s := &t.slots[at&uint64(len(t.slots)-1)]
		if *s == 0 || s.mayHold(hash) && string(t.text(s.offset(), t.head(s.offset()))) == id {
			return s
		}
	}
}

func (t *Table) add(id string, hash uint64) int32 {
	s := t.probe(id, hash)
	if *s == 0 {
		t.records = binary.LittleEndian.AppendUint64(t.records, uint64(len(id))<<32|uint64(t.count))
		*s = newSlot(hash, len(t.records))
		t.records = append(t.records, id...)
		t.count++
	}
	return int32(t.head(s.offset()))
}

// reserve makes room for more ids.
func (t *Table) reserve(more int) {
	size := max(len(t.slots), fewestSlots)
	for size < 2*(t.count+more) {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	t.slots = make([]slot, size)
	t.records = slices.Grow(t.records, len(t.records))
	mask := uint64(size - 1)
	for offset, text := range t.all() {
		hash := maphash.Bytes(seed, text)
		at := hash & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = newSlot(hash, offset)
	}
}
