package parquet

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

var errPage = errors.New("a page is damaged, or claims more than it holds")

// A pageChecker checks the sizes claimed in and around Parquet pages, at the cost of
// decompressing each once more.
type pageChecker struct {
	stored, content []byte
	zstd            *zstd.Decoder
}

func (c *pageChecker) checkChunk(chunk *io.SectionReader, codec format.CompressionCodec, leaf *parquetColumn) error {
	for at := int64(0); at < chunk.Size(); {
		header, length, err := c.readHeader(chunk, at)
		if err != nil {
			return err
		}
		at += int64(length)
		size := int64(header.CompressedPageSize)
		if max(size, int64(header.UncompressedPageSize)) > maxPageBytes {
			return fault.Limitf("a page claims more than the limit of %d MiB", maxPageBytes>>20)
		}
		if size < 0 || header.UncompressedPageSize < 0 || size > chunk.Size()-at {
			return errPage
		}
		if err := c.load(chunk, at, size); err != nil {
			return err
		}
		if !c.isSound(header, codec, leaf) {
			return errPage
		}
		at += size
	}
	return nil
}

// load reads size bytes into c.stored.
func (c *pageChecker) load(chunk *io.SectionReader, at, size int64) error {
	c.stored = slices.Grow(c.stored[:0], int(size))[:size]
	_, err := io.ReadFull(io.NewSectionReader(chunk, at, size), c.stored)
	return err
}

// readHeader tries a small read first, since a header does not say how long it is.
func (c *pageChecker) readHeader(chunk *io.SectionReader, at int64) (header *format.PageHeader, length int, err error) {
	for _, size := range []int64{1 << 10, maxPageHeaderBytes} {
		if err = c.load(chunk, at, min(size, chunk.Size()-at)); err != nil {
			break
		}
		header = new(format.PageHeader)
		if length, err = decodeThrift(c.stored, header); err == nil {
			break
		}
	}
	return header, length, err
}

// isSound checks the page in c.stored.
func (c *pageChecker) isSound(header *format.PageHeader, codec format.CompressionCodec, leaf *parquetColumn) bool {
	size := int(header.UncompressedPageSize)
	switch header.Type {
	case format.DictionaryPage:
		values := int(header.DictionaryPageHeader.V.NumValues)
		content, ok := c.decompress(codec, c.stored, size)
		return ok && 0 <= values && values <= min(8*len(content), maxPageValues)
	case format.DataPage:
		page := header.DataPageHeader.V
		content, ok := c.decompress(codec, c.stored, size)
		for _, highest := range []uint{leaf.repetitions, leaf.definitions} {
			if highest > 0 {
				levels, rest := cutPrefixed(content)
				content, ok = rest, ok && runsFit(levels, bits.Len(highest), page.NumValues)
			}
		}
		return ok && valuesFit(content, page.Encoding, page.NumValues, leaf)
	case format.DataPageV2:
		page := header.DataPageHeaderV2.V
		repetitions, levels := int(page.RepetitionLevelsByteLength), int(page.RepetitionLevelsByteLength)+int(page.DefinitionLevelsByteLength)
		if repetitions < 0 || levels < repetitions || levels > min(size, len(c.stored)) {
			return false
		}
		if page.IsCompressed.Valid && !page.IsCompressed.V {
			codec = format.Uncompressed
		}
		content, ok := c.decompress(codec, c.stored[levels:], size-levels)
		return ok && 0 <= page.NumNulls && page.NumNulls <= page.NumValues &&
			runsFit(c.stored[:repetitions], bits.Len(leaf.repetitions), page.NumValues) &&
			runsFit(c.stored[repetitions:levels], bits.Len(leaf.definitions), page.NumValues) &&
			valuesFit(content, page.Encoding, page.NumValues, leaf)
	}
	return false
}

// decompress returns the content of a page, and whether it has exactly the claimed size.
func (c *pageChecker) decompress(codec format.CompressionCodec, stored []byte, size int) (content []byte, ok bool) {
	if codec == format.Uncompressed {
		return stored, true
	}
	if len(stored) == 0 {
		return nil, size == 0 && codec != format.Lz4Raw
	}
	c.content = slices.Grow(c.content[:0], size+1)[:size+1] // one byte more shows an excess
	n, err := 0, errPage
	switch codec {
	case format.Snappy:
		if n, err = snappy.DecodedLen(stored); err == nil && n == size {
			_, err = snappy.Decode(c.content, stored)
		}
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(stored, c.content[:size])
	case format.Zstd:
		n, err = c.unzstd(stored)
	case format.Brotli:
		n, err = readAll(brotli.NewReader(bytes.NewReader(stored)), c.content)
	case format.Gzip:
		var stream io.Reader
		if stream, err = gzip.NewReader(bytes.NewReader(stored)); err == nil {
			n, err = readAll(stream, c.content)
		}
	}
	return c.content[:size], err == nil && n == size
}

func (c *pageChecker) unzstd(stored []byte) (n int, err error) {
	if c.zstd == nil {
		if c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return 0, err
		}
	}
	content, err := c.zstd.DecodeAll(stored, c.content[:0])
	return len(content), err
}

// readAll reads until stream ends or room is full.
func readAll(stream io.Reader, room []byte) (int, error) {
	n, err := io.ReadFull(stream, room)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return n, nil
	}
	return n, grid.UnlessEOF(err)
}
