package parquet

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// The Parquet library allocates whatever a file claims, and running out of memory
// cannot be recovered from. So every claim is checked here first, against these
// limits and against the bytes that are really there.
const (
	maxFooterBytes     = 64 << 20
	maxPageHeaderBytes = 1 << 20
	maxPageBytes       = 256 << 20 // decompressed
	maxPageValues      = 1 << 24
	maxThriftDepth     = 16
	maxThriftStructs   = 1 << 19 // in lists; in a footer, about four for each column of each row group
	maxSchemaDepth     = 32
	maxNameBytes       = 1 << 10 // of a column, with the groups that it is in
)

// checkParquet returns the columns of a file that is safe to give to the library.
func checkParquet(ctx context.Context, file *io.SectionReader) ([]parquetColumn, error) {
	footer, err := readFooter(file)
	if err != nil {
		return nil, err
	}
	if footer.NumRows > grid.MaxRows {
		return nil, fault.Limitf("the footer claims more rows than the limit of %d", grid.MaxRows)
	}
	schema := schemaWalk{nodes: footer.Schema}
	if !schema.walk(parquetColumn{}, 0) || len(schema.nodes) > 0 {
		return nil, errors.New("the schema is damaged")
	}
	var pages pageChecker
	stored := int64(0)
	for _, group := range footer.RowGroups {
		if len(group.Columns) != len(schema.leaves) {
			return nil, errors.New("a row group does not match the schema")
		}
		for i := 0; i < len(group.Columns) && group.NumRows > 0; i++ {
			chunk := &group.Columns[i].MetaData
			start, size := chunk.DataPageOffset, chunk.TotalCompressedSize
			if chunk.DictionaryPageOffset != 0 {
				start = chunk.DictionaryPageOffset
			}
			if stored += size; start < 0 || size < 0 || size > file.Size()-start || stored > file.Size() {
				return nil, errors.New("a column claims to lie beyond the end of the file")
			}
			if err := cmp.Or(ctx.Err(), pages.checkChunk(io.NewSectionReader(file, start, size), chunk.Codec, &schema.leaves[i])); err != nil {
				return nil, err
			}
		}
	}
	return schema.leaves, nil
}

func readFooter(file *io.SectionReader) (*format.FileMetaData, error) {
	var trailer [4 + len(parquetMagic)]byte
	end := file.Size() - int64(len(trailer))
	if _, err := file.ReadAt(trailer[:], end); err != nil || string(trailer[4:]) != parquetMagic {
		return nil, errors.New("the file is cut short or encrypted")
	}
	size := int64(binary.LittleEndian.Uint32(trailer[:]))
	if size > min(end, maxFooterBytes) {
		return nil, fault.Limitf("the footer claims %d bytes, more than the file has or the limit of %d MiB", size, maxFooterBytes>>20)
	}
	data := make([]byte, size)
	if _, err := file.ReadAt(data, end-size); err != nil {
		return nil, err
	}
	footer := new(format.FileMetaData)
	_, err := decodeThrift(data, footer)
	return footer, err
}

// decodeThrift decodes the structure that data starts with, and returns its length.
func decodeThrift(data []byte, into any) (int, error) {
	if err := newBoundedThrift(data).skip(thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	reader := newBoundedThrift(data)
	err := thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

// boundedThrift refuses lists that the data cannot hold.
type boundedThrift struct {
	thriftReader
	size, structs int
}

// thriftReader can be embedded without hiding its method Reader.
type thriftReader = thrift.Reader

func newBoundedThrift(data []byte) *boundedThrift {
	return &boundedThrift{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), size: len(data)}
}

func (r *boundedThrift) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if list.Type == thrift.STRUCT {
		r.structs += int(list.Size)
	}
	if err == nil && (int(list.Size) > r.size-r.BytesRead() || r.structs > maxThriftStructs) {
		err = fmt.Errorf("a list claims %d entries, more than there is room for", list.Size)
	}
	return list, err
}

// skip passes over a value, as the library would but to a bounded depth.
func (r *boundedThrift) skip(kind thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("the metadata is nested too deeply")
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
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = r.skip(list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // a field's type is its truth value
				err = r.skip(field.Type, depth+1)
			}
		}
	default:
		err = errors.New("the metadata is damaged")
	}
	return err
}
