// Package arrays reads and writes arrays of numbers: .npy, .npz, IDX, Matrix Market, libsvm and word2vec.
package arrays

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// An element is the type of an array's cells, in NumPy's terms.
type element struct {
	Kind  byte // 'i' signed, 'u' unsigned, 'b' boolean, 'f' float, 'U' UTF-32 or 'S' bytes
	Size  int  // in bytes
	order binary.ByteOrder
}

func (e element) isText() bool { return e.Kind == 'U' || e.Kind == 'S' }

func (e element) bits(cell []byte) uint64 {
	switch e.Size {
	case 1:
		return uint64(cell[0])
	case 2:
		return uint64(e.order.Uint16(cell))
	case 4:
		return uint64(e.order.Uint32(cell))
	}
	return e.order.Uint64(cell)
}

func (e element) signed(cell []byte) int64 {
	unused := 64 - 8*e.Size
	return int64(e.bits(cell)) << unused >> unused
}

func (e element) number(cell []byte) float64 {
	switch {
	case e.Kind == 'i':
		return float64(e.signed(cell))
	case e.Kind != 'f':
		return float64(e.bits(cell))
	case e.Size == 2:
		return float64(float16.Frombits(uint16(e.bits(cell))).Float32())
	case e.Size == 4:
		return float64(math.Float32frombits(uint32(e.bits(cell))))
	}
	return math.Float64frombits(e.bits(cell))
}

func (e element) text(cell []byte) string {
	switch e.Kind {
	case 'i':
		return strconv.FormatInt(e.signed(cell), 10)
	case 'f':
		return grid.FormatNumber(e.number(cell), max(32, 8*e.Size))
	case 'S':
		return grid.BinaryText(bytes.TrimRight(cell, "\x00"))
	case 'U':
		var text strings.Builder
		for char := range slices.Chunk(cell, 4) {
			text.WriteRune(rune(e.order.Uint32(char)))
		}
		return ident.Clean(strings.TrimRight(text.String(), "\x00"))
	}
	return strconv.FormatUint(e.bits(cell), 10)
}

// Array is a cursor over the rows of a .npy or IDX file. Rows that are stored in one
// piece are streamed; otherwise the whole array is read first.
type Array struct {
	source  *grid.Source
	Element element
	Dims    []int
	Rows    int
	offsets []int // of each column, from the start of a row
	stride  int   // from one row to the next, if the whole array is in data

	data []byte
	row  int // from 1
}

// openArray reads cells of the given type and shape. The first dimension counts the
// rows; in column-major order it varies fastest.
func openArray(s *grid.Source, format string, e element, dims []int, columnMajor bool) (*grid.Grid, error) {
	if len(dims) == 0 {
		return nil, errors.New("the array is a single value, with no rows")
	}
	format += " array of " + strings.Trim(strings.ReplaceAll(fmt.Sprint(dims), " ", " × "), "[]")
	if s.Purpose.Joins() && len(dims) == 2 && dims[0] == 2 && dims[1] > 3 && len(s.Columns) == 0 {
		dims = []int{dims[1], dims[0]}
		columnMajor = !columnMajor
		format += ", one pair a column"
	}
	width := 1
	for _, n := range dims[1:] {
		width = int(min(int64(width)*int64(n), grid.MaxColumns+1))
	}
	if err := grid.CheckShape(dims[0], width); err != nil {
		return nil, err
	}
	if int64(width)*int64(e.Size) > grid.MaxLineBytes {
		return nil, fault.Limitf("the header claims rows longer than the limit of %d MiB", grid.MaxLineBytes>>20)
	}
	size := int64(dims[0]) * int64(width*e.Size)
	if s.File != nil && size > s.Size {
		return nil, fmt.Errorf("the header claims %d bytes of data, but the file has only %d; "+
			"it is cut short or damaged", size, s.Size)
	}

	a := &Array{source: s, Element: e, Dims: dims, Rows: dims[0], offsets: cellOffsets(dims, e.Size, columnMajor)}
	if columnMajor {
		var err error
		if a.data, err = readExactly(s, size); err != nil {
			return nil, err
		}
		a.stride = e.Size
	} else {
		a.data = make([]byte, width*e.Size)
	}
	return &grid.Grid{Source: s, Cursor: a, Format: format, Width: width}, nil
}

// readExactly takes memory for the bytes that are there, not for those that are claimed.
func readExactly(s *grid.Source, size int64) ([]byte, error) {
	data, err := s.ReadAll(io.LimitReader(s.In, size))
	if err == nil && int64(len(data)) < size {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

// cellOffsets returns where the cells of the first row lie, flattened in row-major order.
func cellOffsets(dims []int, size int, columnMajor bool) []int {
	strides := make([]int, len(dims))
	for i := range dims {
		axis := i
		if !columnMajor {
			axis = len(dims) - 1 - i
		}
		strides[axis] = size
		size *= dims[axis]
	}
	offsets := []int{0}
	for axis := 1; axis < len(dims); axis++ {
		finer := make([]int, 0, len(offsets)*dims[axis])
		for _, offset := range offsets {
			for i := range dims[axis] {
				finer = append(finer, offset+i*strides[axis])
			}
		}
		offsets = finer
	}
	return offsets
}

// Next moves to the next row.
func (a *Array) Next() error {
	if a.row == a.Rows {
		return a.end()
	}
	a.row++
	if a.stride > 0 {
		return a.source.Replay(a.row, a.Rows)
	}
	_, err := io.ReadFull(a.source.In, a.data)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// end returns io.EOF if the file ends with the array. Reaching the end also makes
// a decompressor verify its checksum.
func (a *Array) end() error {
	if _, err := a.source.In.ReadByte(); err != nil {
		return err
	}
	return errors.New("the file goes on beyond the array that its header describes")
}

// Cell returns the bytes of one cell of the row.
func (a *Array) Cell(column int) []byte {
	return a.data[(a.row-1)*a.stride+a.offsets[column]:][:a.Element.Size]
}

// Len returns the number of cells in a row.
func (a *Array) Len() int { return len(a.offsets) }

// Line returns 0.
func (a *Array) Line() int { return 0 }

// Text spells a cell.
func (a *Array) Text(column int) string { return a.Element.text(a.Cell(column)) }

// Number returns a cell that is not a string.
func (a *Array) Number(column int) (float64, bool) {
	if a.Element.isText() {
		return 0, false
	}
	return a.Element.number(a.Cell(column)), true
}
