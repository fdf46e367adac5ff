package dataset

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

	"github.com/eigenpair/eigenpair/internal/ident"
)

// An element is the type of an array's cells, in NumPy's terms.
type element struct {
	kind  byte // 'i' signed, 'u' unsigned, 'b' boolean, 'f' float, 'U' UTF-32 or 'S' bytes
	size  int  // in bytes
	order binary.ByteOrder
}

func (e element) isText() bool { return e.kind == 'U' || e.kind == 'S' }

func (e element) bits(cell []byte) uint64 {
	switch e.size {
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
	unused := 64 - 8*e.size
	return int64(e.bits(cell)) << unused >> unused
}

func (e element) number(cell []byte) float64 {
	switch {
	case e.kind == 'i':
		return float64(e.signed(cell))
	case e.kind != 'f':
		return float64(e.bits(cell))
	case e.size == 2:
		return float16(uint16(e.bits(cell)))
	case e.size == 4:
		return float64(math.Float32frombits(uint32(e.bits(cell))))
	}
	return math.Float64frombits(e.bits(cell))
}

func (e element) text(cell []byte) string {
	switch e.kind {
	case 'i':
		return strconv.FormatInt(e.signed(cell), 10)
	case 'f':
		return formatNumber(e.number(cell), max(32, 8*e.size))
	case 'S':
		return binaryText(bytes.TrimRight(cell, "\x00"))
	case 'U':
		var text strings.Builder
		for char := range slices.Chunk(cell, 4) {
			text.WriteRune(rune(e.order.Uint32(char)))
		}
		return ident.Clean(strings.TrimRight(text.String(), "\x00"))
	}
	return strconv.FormatUint(e.bits(cell), 10)
}

// float16 returns the value of an IEEE half-precision number.
func float16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		value = math.Inf(1)
	case exponent == 31:
		value = math.NaN()
	}
	return math.Copysign(value, float64(int16(bits)))
}

// array is a cursor over the rows of a .npy or IDX file. Rows that are stored in one
// piece are streamed; otherwise the whole array is read first.
type array struct {
	source  *source
	element element
	dims    []int
	rows    int
	offsets []int // of each column, from the start of a row
	stride  int   // from one row to the next, if the whole array is in data

	data []byte
	row  int // from 1
}

// openArray reads cells of the given type and shape. The first dimension counts the
// rows; in column-major order it varies fastest.
func openArray(s *source, format string, e element, dims []int, columnMajor bool) (*grid, error) {
	if len(dims) == 0 {
		return nil, errors.New("the array is a single value, with no rows")
	}
	format += " array of " + strings.Trim(strings.ReplaceAll(fmt.Sprint(dims), " ", " × "), "[]")
	if s.purpose.joins() && len(dims) == 2 && dims[0] == 2 && dims[1] > 3 && len(s.Columns) == 0 {
		dims, columnMajor = []int{dims[1], dims[0]}, !columnMajor
		format += ", one pair a column"
	}
	width := 1
	for _, n := range dims[1:] {
		width = int(min(int64(width)*int64(n), maxColumns+1))
	}
	if err := checkShape(dims[0], width); err != nil {
		return nil, err
	}
	if int64(width)*int64(e.size) > maxLineBytes {
		return nil, fmt.Errorf("the header claims rows longer than the limit of %d MiB", maxLineBytes>>20)
	}
	size := int64(dims[0]) * int64(width*e.size)
	if s.file != nil && size > s.size {
		return nil, fmt.Errorf("the header claims %d bytes of data, but the file has only %d; it is cut short or damaged", size, s.size)
	}

	a := &array{source: s, element: e, dims: dims, rows: dims[0], offsets: cellOffsets(dims, e.size, columnMajor)}
	if columnMajor {
		var whole bytes.Buffer // grows with what is there, not with what is claimed
		if _, err := io.CopyN(&whole, s.in, size); err != nil {
			return nil, err
		}
		a.data, a.stride = whole.Bytes(), e.size
	} else {
		a.data = make([]byte, width*e.size)
	}
	return &grid{source: s, cursor: a, format: format, width: width}, nil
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

// parseSizes parses the sizes in a header.
func parseSizes(fields []string) ([]int, error) {
	sizes := make([]int, len(fields))
	for i, field := range fields {
		size, err := strconv.ParseUint(field, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("the header claims a size of %s, which is not a whole number within the limit of %d", quote(field), maxRows)
		}
		sizes[i] = int(size)
	}
	return sizes, nil
}

// checkShape refuses the shape that a header claims if it is empty or beyond the limits.
func checkShape(rows, columns int) error {
	switch {
	case rows == 0 || columns == 0:
		return errNoRows
	case rows > maxRows:
		return fmt.Errorf("the header claims more rows than the limit of %d", maxRows)
	case columns > maxColumns:
		return fmt.Errorf("the header claims more columns than the limit of %d", maxColumns)
	case int64(rows)*int64(columns) > maxCells:
		return fmt.Errorf("the header claims %d × %d cells, more than the limit of %d", rows, columns, maxCells)
	}
	return nil
}

func (a *array) next() error {
	if a.row == a.rows {
		return a.end()
	}
	a.row++
	if a.stride > 0 {
		return a.source.ctx.Err()
	}
	_, err := io.ReadFull(a.source.in, a.data)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// end returns io.EOF if the file ends with the array. Reaching the end also makes
// gzip verify its checksum.
func (a *array) end() error {
	if _, err := a.source.in.ReadByte(); err != nil {
		return err
	}
	return errors.New("the file goes on beyond the array that its header describes")
}

func (a *array) cell(column int) []byte {
	return a.data[(a.row-1)*a.stride+a.offsets[column]:][:a.element.size]
}

func (a *array) length() int            { return len(a.offsets) }
func (a *array) line() int              { return 0 }
func (a *array) text(column int) string { return a.element.text(a.cell(column)) }

func (a *array) number(column int) (float64, bool) {
	if a.element.isText() {
		return 0, false
	}
	return a.element.number(a.cell(column)), true
}
