package parquet

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/fault"
)

const (
	maxPageHeaderBytes = 64 << 20  // it may hold the least and the greatest cell
	maxPageBytes       = 256 << 20 // decompressed
	maxPageValues      = 1 << 26
)

// A chunk reads one column of a row group, a row at a time.
type chunk struct {
	*leaf
	stored     *io.SectionReader
	codec      format.CompressionCodec
	offset     int64 // of the next page
	dictionary *values

	page          page
	entry, filled int // the entries and the values of the page that were read
	row           []value

	memory    *float64 // the bytes that the open pages of all columns take
	pageBytes float64  // this column's part of them, apart from its dictionary
}

// A value is one of a page or of a dictionary. The zero value is a null.
type value struct {
	in    *values
	index int32
}

// nextRow reads the values of the next row. A null list and an empty one have none.
func (c *chunk) nextRow() error {
	c.row = c.row[:0]
	for first := true; first || c.repetitions > 0; first = false {
		if c.entry == c.page.count {
			err := c.nextPage()
			if errors.Is(err, io.EOF) && first {
				return errRowCount
			}
			if err != nil {
				return grid.UnlessEOF(err)
			}
		}
		if !first && c.page.repetitions[c.entry] == 0 {
			break
		}
		if len(c.row) == grid.MaxColumns {
			return fault.Limitf("a list has more values than the limit of %d", grid.MaxColumns)
		}
		c.takeEntry()
	}
	return nil
}

func (c *chunk) takeEntry() {
	switch {
	case c.definitions == 0 || c.page.definitions[c.entry] == c.definitions:
		index := int32(c.filled)
		if c.page.indices != nil {
			index = c.page.indices[c.filled]
		}
		c.row = append(c.row, value{c.page.values, index})
		c.filled++
	case c.page.definitions[c.entry] >= c.element:
		c.row = append(c.row, value{})
	}
	c.entry++
}

// checkEnd refuses a column that goes on beyond the rows of its group.
func (c *chunk) checkEnd() error {
	if c.entry < c.page.count {
		return errRowCount
	}
	if err := c.nextPage(); err != nil {
		return grid.UnlessEOF(err)
	}
	return errRowCount
}

// nextPage moves to the next data page that is not empty, or returns io.EOF.
func (c *chunk) nextPage() error {
	c.page = page{}
	c.entry = 0
	c.filled = 0
	for c.page.count == 0 {
		if c.offset == c.stored.Size() {
			return io.EOF
		}
		header, stored, err := c.readPage()
		if err != nil {
			return errPageIfEOF(err)
		}
		if err := c.usePage(header, stored); err != nil {
			return errPageIfEOF(err)
		}
	}
	return nil
}

// errPageIfEOF keeps the end of a damaged page from being taken for that of the column.
func errPageIfEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errPage
	}
	return err
}

func (c *chunk) usePage(header *format.PageHeader, stored []byte) (err error) {
	size := int(header.UncompressedPageSize)
	if header.Type == format.DataPageV2 {
		c.page, err = c.decodeV2(header.DataPageHeaderV2.V, stored, size)
		return err
	}
	content, err := decompress(c.codec, stored, size)
	switch {
	case err != nil:
	case header.Type == format.DataPage:
		c.page, err = c.decodeV1(header.DataPageHeader.V, content)
	case header.Type == format.DictionaryPage:
		c.pageBytes = 0 // it stays
		c.dictionary, err = c.decodeValues(content, format.Plain, int(header.DictionaryPageHeader.V.NumValues))
		if err == nil {
			c.dictionary.texts = make([]string, c.dictionary.Len())
		}
	default:
		err = errPage
	}
	return err
}

// readPage returns the next page as it is stored, once its sizes are checked.
func (c *chunk) readPage() (*format.PageHeader, []byte, error) {
	header, err := c.readHeader()
	if err != nil {
		return nil, nil, err
	}
	if err := c.makeRoom(header); err != nil {
		return nil, nil, err
	}
	stored, err := c.peek(int64(header.CompressedPageSize))
	if err != nil {
		return nil, nil, err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(stored) {
		return nil, nil, errors.New("a page is damaged: its checksum is wrong")
	}
	c.offset += int64(len(stored))
	return header, stored, nil
}

// readHeader tries a small read first, since a header does not say how long it is.
func (c *chunk) readHeader() (*format.PageHeader, error) {
	for _, size := range []int64{1 << 10, 1 << 18, maxPageHeaderBytes} {
		stored, err := c.peek(size)
		if err != nil {
			return nil, err
		}
		header := new(format.PageHeader)
		if length, err := decodeThrift(stored, header); err == nil {
			c.offset += int64(length)
			return header, nil
		}
	}
	return nil, errPage
}

// makeRoom refuses a page that is not all there, or too large for the limits or the memory.
func (c *chunk) makeRoom(header *format.PageHeader) error {
	counts := [...]int32{
		header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues,
	}
	count := max(counts[0], counts[1], counts[2])
	size := max(header.CompressedPageSize, header.UncompressedPageSize)
	switch {
	case min(counts[0], counts[1], counts[2], header.CompressedPageSize, header.UncompressedPageSize) < 0,
		int64(header.CompressedPageSize) > c.stored.Size()-c.offset:
		return errPage
	case size > maxPageBytes || count > maxPageValues:
		return fault.Limitf("a page of column %s is larger than the limit of %d MiB and %d values; write smaller pages",
			grid.Quote(c.name), maxPageBytes>>20, maxPageValues)
	}
	const entryBytes = 6 // two levels and an index
	need := 2*float64(size) + entryBytes*float64(count)
	*c.memory += need - c.pageBytes
	c.pageBytes = need
	return budget.Check("holding a page of each column", *c.memory)
}

// peek returns the next bytes of the column, or as many as are left.
func (c *chunk) peek(size int64) ([]byte, error) {
	stored := make([]byte, min(size, c.stored.Size()-c.offset))
	_, err := io.ReadFull(io.NewSectionReader(c.stored, c.offset, int64(len(stored))), stored)
	return stored, err
}
