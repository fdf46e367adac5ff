package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// The library allocates whatever a file claims, and running out of memory cannot be recovered from.
// So every claim is checked first, against a limit and against the bytes that are really there.
const (
	maxFooterBytes = 256 << 20
	maxThriftDepth = 16
	maxThriftList  = 1 << 21
)

// A footer holds what we need of a file's FileMetaData. The numbers are those of parquet.thrift.
type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	Rows      int64                  `thrift:"3,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
	Metadata  []struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	} `thrift:"5,optional"`
}

type rowGroup struct {
	Columns []struct {
		Chunk chunkPlace `thrift:"3,required"`
	} `thrift:"1,required"`
	Rows int64 `thrift:"3,required"`
}

// A chunkPlace says where the pages of one column of a row group lie.
type chunkPlace struct {
	Codec      format.CompressionCodec `thrift:"4,required"`
	Bytes      int64                   `thrift:"7,required"`
	Data       int64                   `thrift:"9,required"`
	Dictionary int64                   `thrift:"11,optional"`
}

func (c chunkPlace) start() int64 {
	if c.Dictionary > 0 && (c.Dictionary < c.Data || c.Data == 0) {
		return c.Dictionary
	}
	return c.Data
}

var errRowCount = errors.New("its columns and its footer disagree on the rows")

// readFooter returns a footer whose sizes agree with each other and with the file.
func readFooter(file *io.SectionReader) (*footer, error) {
	var trailer [4 + len(magic)]byte
	end := file.Size() - int64(len(trailer))
	if _, err := file.ReadAt(trailer[:], end); err != nil || string(trailer[4:]) != magic {
		return nil, errors.New("the file is cut short or encrypted")
	}
	size := int64(binary.LittleEndian.Uint32(trailer[:]))
	if size > end {
		return nil, fmt.Errorf("the footer claims %d bytes, more than the file has", size)
	}
	if size > maxFooterBytes {
		return nil, fault.Limitf("the footer is larger than the limit of %d MiB; write fewer row groups",
			maxFooterBytes>>20)
	}
	data := make([]byte, size)
	if _, err := file.ReadAt(data, end-size); err != nil {
		return nil, err
	}
	f := new(footer)
	if _, err := decodeThrift(data, f); err != nil {
		return nil, fmt.Errorf("the footer is damaged: %w", err)
	}
	return f, f.checkSizes(file.Size())
}

func (f *footer) checkSizes(fileSize int64) error {
	if f.Rows > grid.MaxRows {
		return fault.Limitf("the footer claims more rows than the limit of %d", grid.MaxRows)
	}
	rows := int64(0)
	stored := int64(0)
	for _, group := range f.RowGroups {
		if group.Rows < 0 || group.Rows > f.Rows {
			return errRowCount
		}
		rows += group.Rows
		for _, column := range group.Columns {
			chunk := column.Chunk
			stored += chunk.Bytes
			if chunk.start() < 0 || chunk.Bytes < 0 || chunk.Bytes > fileSize-chunk.start() || stored > fileSize {
				return errors.New("a column claims to lie beyond the end of the file")
			}
		}
	}
	if rows != f.Rows {
		return errRowCount
	}
	return nil
}

// decodeThrift decodes the structure that data starts with, and returns its length.
func decodeThrift(data []byte, into any) (int, error) {
	var protocol thrift.CompactProtocol
	if err := skipThrift(protocol.NewReaderFromBytes(data), thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	reader := protocol.NewReaderFromBytes(data)
	err := thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

// skipThrift passes over a value, which shows that its lists hold what they claim and that its depth is bounded.
func skipThrift(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("it is nested too deeply")
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST:
		err = skipThriftList(r, depth)
	case thrift.STRUCT:
		err = skipThriftStruct(r, depth)
	default:
		err = errors.New("a value is of no known type")
	}
	return err
}

func skipThriftList(r thrift.Reader, depth int) error {
	list, err := r.ReadList()
	if err == nil && list.Size > maxThriftList {
		return fault.Limitf("a list claims %d entries, more than the limit of %d", list.Size, maxThriftList)
	}
	for ; err == nil && list.Size > 0; list.Size-- {
		err = skipThrift(r, list.Type, depth+1)
	}
	return err
}

func skipThriftStruct(r thrift.Reader, depth int) error {
	for {
		field, err := r.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		if field.Type == thrift.TRUE || field.Type == thrift.FALSE { // the type is the value
			continue
		}
		if err := skipThrift(r, field.Type, depth+1); err != nil {
			return err
		}
	}
}
