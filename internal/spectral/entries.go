package spectral

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"unsafe"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// ValidateEntries checks a list of entries against the numbers of rows and columns that it indexes.
func ValidateEntries(e graph.Entries, rows, cols int) error {
	switch {
	case len(e.Row) != len(e.Col) || e.Weights != nil && len(e.Weights) != len(e.Row):
		return fault.Errorf("the lists differ in length: %d and %d indices, %d weights",
			len(e.Row), len(e.Col), len(e.Weights))
	case len(e.Row) == 0:
		return fault.Errorf("there are no pairs")
	}
	for i, row := range e.Row {
		if uint(row) >= uint(rows) || uint(e.Col[i]) >= uint(cols) {
			return fault.Errorf("entry %d has indices %d and %d, but there are %d and %d ids",
				i, row, e.Col[i], rows, cols)
		}
	}
	for i, weight := range e.Weights {
		if !(weight > 0 && weight <= math.MaxFloat32) {
			return fault.Errorf("entry %d has weight %g; a weight must be positive and finite", i, weight)
		}
	}
	return nil
}

// ValidateIDs checks that the ids are distinct and, if lists of indices are given, that each is in one.
func ValidateIDs(ids []string, lists ...[]int32) error {
	if len(ids) > MaxNodes {
		return fault.Limitf("%d ids are more than the limit of %d", len(ids), MaxNodes)
	}
	var repeated, unused error
	parallel.Each(2, func(_, task int) {
		if task == 0 {
			repeated = refuseRepeated(ids)
		} else if lists != nil {
			unused = refuseUnused(ids, lists)
		}
	})
	return cmp.Or(repeated, unused)
}

func refuseRepeated(ids []string) error {
	if _, repeated := newIndex(ids); repeated >= 0 {
		return fault.Errorf("the id %q is listed twice", ids[repeated])
	}
	return nil
}

func refuseUnused(ids []string, lists [][]int32) error {
	used := make([]bool, len(ids))
	for _, list := range lists {
		for _, index := range list {
			used[index] = true
		}
	}
	for i, isUsed := range used {
		if !isUsed {
			return fault.Errorf("the id %q is in no pair", ids[i])
		}
	}
	return nil
}

// SelectEntries returns the entries that pass a test.
func SelectEntries(all graph.Entries, keep func(entry int) bool) (kept graph.Entries) {
	for i, row := range all.Row {
		if !keep(i) {
			continue
		}
		kept.Row = append(kept.Row, row)
		kept.Col = append(kept.Col, all.Col[i])
		if all.Weights != nil {
			kept.Weights = append(kept.Weights, all.Weights[i])
		}
	}
	return kept
}

// Fingerprint tells graphs apart by the entries of all ranks, a side and a teleport. Files of
// questions and checkpoints hold it, so it must not change.
func Fingerprint(w *ranks.World, entries graph.Entries, side string, teleport float64) uint32 {
	const bufferBytes = 1 << 16
	sum := []uint32{crc32.ChecksumIEEE(fmt.Appendln(nil, side, teleport))}
	ranks.InTurn(w, func() {
		var buffer []byte
		for i, row := range entries.Row {
			buffer = binary.LittleEndian.AppendUint64(buffer, uint64(row)<<32|uint64(entries.Col[i]))
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(entries.Weight(i)))
			if len(buffer) >= bufferBytes || i == len(entries.Row)-1 {
				sum[0] = crc32.Update(sum[0], crc32.IEEETable, buffer)
				buffer = buffer[:0]
			}
		}
	}, nil, sum)
	return sum[0]
}

// Checksum returns the CRC-32C of some lists, as they lie in memory.
func Checksum[T byte | int32 | float32](lists ...[]T) (sum uint32) {
	for _, list := range lists {
		size := len(list) * int(unsafe.Sizeof(list[0]))
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), size)
		sum = crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), bytes)
	}
	return sum
}
