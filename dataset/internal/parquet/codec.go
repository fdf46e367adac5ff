package parquet

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// codecs decompress a page into room of the size that it claims, and return the size that it has.
// The library's own take any amount of memory for a damaged page, and lack the older LZ4.
var codecs = map[format.CompressionCodec]func(stored, room []byte) (int, error){
	format.Snappy: unsnappy,
	format.Zstd:   unzstd,
	format.Lz4Raw: lz4.UncompressBlock,
	format.Lz4:    unlz4,
	format.Brotli: func(stored, room []byte) (int, error) {
		return io.ReadFull(brotli.NewReader(bytes.NewReader(stored)), room)
	},
	format.Gzip: gunzip,
}

// decompress returns the content of a page, which must have the claimed size.
func decompress(codec format.CompressionCodec, stored []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed {
		return stored, nil
	}
	decode, known := codecs[codec]
	if !known {
		return nil, fmt.Errorf("pages compressed with %v are not read; write it with Snappy or zstd", codec)
	}
	if size == 0 {
		return nil, nil
	}
	content := make([]byte, size)
	if n, err := decode(stored, content); err != nil || n != size {
		return nil, errPage
	}
	return content, nil
}

func unsnappy(stored, room []byte) (int, error) {
	if n, err := snappy.DecodedLen(stored); err != nil || n != len(room) {
		return n, err
	}
	content, err := snappy.Decode(room, stored)
	return len(content), err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func unzstd(stored, room []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	content, err := decoder.DecodeAll(stored, room[:0])
	return copy(room, content), err
}

func gunzip(stored, room []byte) (int, error) {
	stream, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return 0, err
	}
	n, err := io.ReadFull(stream, room)
	if _, end := stream.Read(make([]byte, 1)); !errors.Is(end, io.EOF) { // which also verifies the checksum
		return n, errPage
	}
	return n, err
}

// unlz4 reads the older LZ4 codec. Hadoop puts two sizes before each block, and other writers store one bare block.
func unlz4(stored, room []byte) (int, error) {
	const sizesBytes = 8
	filled := 0
	for rest := stored; len(rest) >= sizesBytes; {
		block := rest[sizesBytes:]
		length := int64(binary.BigEndian.Uint32(rest[4:]))
		if length > int64(len(block)) {
			break
		}
		n, err := lz4.UncompressBlock(block[:length], room[filled:])
		if err != nil || int64(n) != int64(binary.BigEndian.Uint32(rest)) {
			break
		}
		filled += n
		rest = block[length:]
	}
	if filled == len(room) {
		return filled, nil
	}
	return lz4.UncompressBlock(stored, room)
}
