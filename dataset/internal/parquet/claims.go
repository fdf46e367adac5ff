package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// In run-length and delta encodings a few bytes can claim billions of values, for which the library makes room.
// These functions check such claims against the count in the page's header.

// cutRuns returns the runs that hold count values of the given width in bits, if data has them.
// It pads a last bit-packed run to whole groups of eight, which fastparquet does not.
func cutRuns(data []byte, width, count int) (runs []byte, ok bool) {
	end := 0
	for left := int64(count); left > 0; {
		header, n := binary.Uvarint(data[end:])
		if n <= 0 || header>>1 > maxPageValues {
			return nil, false
		}
		end += n
		rest := int64(len(data) - end)
		values := int64(header >> 1)
		stored := min(values, 1) * int64(width+7) / 8
		if header&1 == 1 {
			values *= 8
			stored = values * int64(width) / 8
		}
		const slack = 1 << 10 // writers pad the last run by up to some hundreds
		if values > left+slack {
			return nil, false
		}
		if stored > rest {
			return slices.Concat(data, make([]byte, min(stored-rest, 4*slack))), header&1 == 1 &&
				8*rest >= left*int64(width)
		}
		left -= values
		end += int(stored)
	}
	return data[:end], true
}

// deltasFit reports whether the encoding has no deltas, or they claim at most count values.
func deltasFit(data []byte, encoding format.Encoding, count int) (ok bool) {
	switch encoding {
	case format.DeltaBinaryPacked:
		_, _, ok = cutDeltas(data, count)
	case format.DeltaLengthByteArray:
		_, ok = cutLengths(data, count)
	case format.DeltaByteArray: // the lengths of prefixes, then those of suffixes
		suffixes, prefixesFit := cutLengths(data, count)
		_, suffixesFit := cutLengths(suffixes, count)
		ok = prefixesFit && suffixesFit
	default:
		ok = true
	}
	return ok
}

// cutDeltas cuts off a block of delta-encoded integers, which may claim at most count.
func cutDeltas(data []byte, count int) (block, rest []byte, ok bool) {
	in := bytes.NewBuffer(data)
	ok = true
	varint := func() uint64 {
		n, err := binary.ReadUvarint(in)
		ok = ok && err == nil
		return n
	}
	blockLength := varint()
	miniblocks := varint()
	claimed := varint()
	varint() // the first value
	if claimed > uint64(count) || miniblocks == 0 || miniblocks > blockLength || blockLength > 1<<20 {
		return nil, nil, false
	}
	miniblockLength := int(blockLength / miniblocks)
	for left := int(claimed) - 1; left > 0 && ok; {
		varint() // the least difference
		for _, width := range in.Next(int(miniblocks)) {
			if left > 0 {
				in.Next(miniblockLength * int(width) / 8)
				left -= miniblockLength
			}
		}
	}
	return data[:len(data)-in.Len()], in.Bytes(), ok
}

// cutLengths cuts off the delta-encoded lengths of byte strings, which must fit in a page.
func cutLengths(data []byte, count int) (rest []byte, ok bool) {
	block, rest, ok := cutDeltas(data, count)
	if !ok {
		return nil, false
	}
	lengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, block)
	total := uint64(0)
	for _, length := range lengths {
		total += uint64(uint32(length))
	}
	return rest, err == nil && total <= maxPageBytes
}
