package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

var errPage = errors.New("a page is damaged, or claims more than it holds")

// A page is a data page, taken apart and handed to the library's decoders.
type page struct {
	count                    int    // of entries: values, nulls and empty lists
	repetitions, definitions []byte // the levels of each entry; nil if they are all 0
	values                   *values
	indices                  []int32 // into values, for each entry that is one; nil if they come in order
}

// values are those of a page or of a dictionary.
type values struct {
	parquet.Dictionary
	texts []string // for a dictionary, so that each value is spelled once
}

// booleans is the dictionary that runs of bits refer to.
var booleans = &values{
	Dictionary: parquet.BooleanType.NewDictionary(0, 2, parquet.BooleanType.NewValues([]byte{0b10}, nil)),
}

// decodeV1 decodes a page whose levels are compressed with its values, each kind after its length.
func (c *chunk) decodeV1(header format.DataPageHeader, content []byte) (p page, err error) {
	var repetitions, definitions []byte
	if c.repetitions > 0 {
		repetitions, content = cutPrefixed(content)
	}
	if c.definitions > 0 {
		definitions, content = cutPrefixed(content)
	}
	if c.definitions > 0 && header.DefinitionLevelEncoding != format.RLE {
		return p, errors.New("its levels are in the bit-packed encoding, which is obsolete; write it again")
	}
	return c.decode(int(header.NumValues), header.Encoding, repetitions, definitions, content)
}

// decodeV2 decodes a page whose levels are never compressed.
func (c *chunk) decodeV2(header format.DataPageHeaderV2, stored []byte, size int) (p page, err error) {
	split := int64(header.RepetitionLevelsByteLength)
	end := split + int64(header.DefinitionLevelsByteLength)
	if split < 0 || end < split || end > int64(min(size, len(stored))) {
		return p, errPage
	}
	content := stored[end:]
	if !header.IsCompressed.Valid || header.IsCompressed.V {
		if content, err = decompress(c.codec, content, size-int(end)); err != nil {
			return p, err
		}
	}
	return c.decode(int(header.NumValues), header.Encoding, stored[:split], stored[split:end], content)
}

// cutPrefixed cuts off a block that starts with its length in four bytes. Both are empty if data is too short.
func cutPrefixed(data []byte) (block, rest []byte) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

func (c *chunk) decode(count int, encoding format.Encoding, repetitions, definitions, data []byte) (page, error) {
	p := page{count: count}
	var err error
	if p.repetitions, err = decodeLevels(repetitions, c.repetitions, count); err != nil {
		return p, err
	}
	if p.definitions, err = decodeLevels(definitions, c.definitions, count); err != nil {
		return p, err
	}
	if c.definitions > 0 {
		count = bytes.Count(p.definitions, []byte{c.definitions})
	}
	switch {
	case count == 0:
	case encoding == format.RLE && c.physical.Kind() == parquet.Boolean:
		runs, _ := cutPrefixed(data)
		p.values = booleans
		p.indices, err = decodeIndices(runs, 1, count, booleans.Len())
	case encoding != format.RLEDictionary && encoding != format.PlainDictionary: //nolint:staticcheck // in old files
		p.values, err = c.decodeValues(data, encoding, count)
	case c.dictionary == nil || len(data) == 0:
		err = errPage
	default:
		p.values = c.dictionary
		p.indices, err = decodeIndices(data[1:], int(data[0]), count, c.dictionary.Len())
	}
	return p, err
}

func decodeLevels(data []byte, highest byte, count int) ([]byte, error) {
	if highest == 0 {
		return nil, nil
	}
	encoding := rle.Encoding{BitWidth: bits.Len8(highest)}
	runs, ok := cutRuns(data, encoding.BitWidth, count)
	if !ok {
		return nil, errPage
	}
	levels, err := encoding.DecodeLevels(make([]byte, 0, count), runs)
	if err != nil || len(levels) < count {
		return nil, cmp.Or(err, errPage)
	}
	return levels[:count], nil
}

// decodeIndices decodes count indices, each width bits wide, into a dictionary of the given length.
func decodeIndices(data []byte, width, count, length int) ([]int32, error) {
	if width == 0 && length > 0 {
		return make([]int32, count), nil
	}
	runs, ok := cutRuns(data, width, count)
	if !ok {
		return nil, errPage
	}
	encoding := rle.Encoding{BitWidth: width}
	indices, err := encoding.DecodeInt32(make([]int32, 0, count+8), runs)
	if err != nil || len(indices) < count {
		return nil, cmp.Or(err, errPage)
	}
	indices = indices[:count]
	if slices.Min(indices) < 0 || int(slices.Max(indices)) >= length {
		return nil, errPage
	}
	return indices, nil
}

func (c *chunk) decodeValues(data []byte, encoding format.Encoding, count int) (*values, error) {
	size := (int64(count)*int64(c.physical.Length()) + 7) / 8 // the length is in bits
	if c.physical.Kind() == parquet.FixedLenByteArray {       // or in bytes
		size = int64(count) * int64(c.physical.Length())
	}
	if encoding == format.RLE || encoding == format.BitPacked ||
		!deltasFit(data, encoding, count) { //nolint:staticcheck
		return nil, errPage
	}
	if encoding == format.Plain && c.physical.Kind() != parquet.ByteArray {
		data = data[:min(size, int64(len(data)))] // fastparquet adds zeros
	}
	decoded, err := c.physical.Decode(c.physical.NewValues(nil, nil), data, parquet.LookupEncoding(encoding))
	if err != nil {
		return nil, err
	}
	content, offsets := decoded.Data()
	if int64(len(content)) < size || c.physical.Kind() == parquet.ByteArray && count > 0 && len(offsets) <= count {
		return nil, errPage
	}
	return &values{Dictionary: c.physical.NewDictionary(0, count, decoded)}, nil
}
