package parquet

import (
	"bytes"
	"encoding/binary"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// cutPrefixed cuts off a block that starts with its length in four bytes. Both results
// are empty if data is too short, which the library then finds for itself.
func cutPrefixed(data []byte) (block, rest []byte) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

// valuesFit checks the encodings in which a few bytes can claim many values.
func valuesFit(data []byte, encoding format.Encoding, count int32, leaf *parquetColumn) bool {
	if count < 0 || count > maxPageValues || int64(count)*int64(leaf.fixedLength) > maxPageBytes {
		return false
	}
	switch encoding {
	case format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // older files use it
		return len(data) == 0 || runsFit(data[1:], int(data[0]), count)
	case format.RLE:
		runs, _ := cutPrefixed(data)
		return runsFit(runs, 1, count)
	case format.DeltaBinaryPacked:
		_, _, ok := cutDeltas(data, count)
		return ok
	case format.DeltaLengthByteArray:
		_, ok := cutLengths(data, count)
		return ok
	case format.DeltaByteArray: // the lengths of prefixes, then those of suffixes
		suffixes, prefixesFit := cutLengths(data, count)
		_, suffixesFit := cutLengths(suffixes, count)
		return prefixesFit && suffixesFit
	}
	return true
}

// runsFit reports whether runs of values, each width bits wide, stay within the data
// and the count. A bit-packed run may go beyond the count, since its bits are there.
func runsFit(data []byte, width int, count int32) bool {
	for left := int64(count); len(data) > 0; {
		header, n := binary.Uvarint(data)
		if n <= 0 || header>>1 > maxPageValues {
			return false
		}
		length, packed := int64(header>>1), header&1 == 1
		claimed, stored := length, min(length, 1)*int64(width+7)/8
		switch {
		case packed && width > 0:
			claimed, stored = 0, length*int64(width)
		case packed:
			claimed = max(0, 8*length-7) // the last group of eight may be padding
		}
		if claimed > left || stored > int64(len(data)-n) {
			return false
		}
		left, data = left-claimed, data[n+int(stored):]
	}
	return true
}

// cutDeltas cuts off a block of delta-encoded integers, which may claim at most count.
func cutDeltas(data []byte, count int32) (block, rest []byte, ok bool) {
	in := bytes.NewBuffer(data)
	ok = true
	varint := func() uint64 {
		n, err := binary.ReadUvarint(in)
		ok = ok && err == nil
		return n
	}
	blockLength, parts, claimed, _ := varint(), varint(), varint(), varint()
	if claimed > uint64(count) || parts == 0 || parts > blockLength || blockLength > maxPageValues {
		return nil, nil, len(data) == 0
	}
	partLength := int(blockLength / parts)
	for left := int(claimed) - 1; left > 0 && ok; { // the first value is in the header
		varint() // the least difference
		for _, width := range in.Next(int(parts)) {
			if left > 0 {
				in.Next(partLength * int(width) / 8)
				left -= partLength
			}
		}
	}
	return data[:len(data)-in.Len()], in.Bytes(), ok
}

// cutLengths cuts off the delta-encoded lengths of byte strings, which must fit in a page.
func cutLengths(data []byte, count int32) (rest []byte, ok bool) {
	block, rest, ok := cutDeltas(data, count)
	if !ok || len(block) == 0 {
		return nil, ok
	}
	lengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, block)
	total := uint64(0)
	for _, length := range lengths {
		total += uint64(uint32(length))
	}
	return rest, err == nil && total <= maxPageBytes
}
