// Package dense has row-major matrices, their products and small factorisations.
//
// A matrix is a view: copies and ranges of it share their entries. The result of a
// product may not overlap its operands. Shapes that do not fit cause a panic.
package dense

import (
	"unsafe"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// Of is a matrix whose entry (i, j) is Data[i·Stride + j].
type Of[T kernel.Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

type (
	// Matrix holds data and tall blocks of vectors.
	Matrix = Of[float32]
	// Matrix64 holds small matrices, and whatever a proof rests on.
	Matrix64 = Of[float64]
)

// New returns a Matrix of zeros.
func New(rows, cols int) Matrix { return Make[float32](rows, cols) }

// New64 returns a Matrix64 of zeros.
func New64(rows, cols int) Matrix64 { return Make[float64](rows, cols) }

// Make returns a matrix of zeros that starts on a cache line.
func Make[T kernel.Float](rows, cols int) Of[T] {
	const line = 64
	size := int(unsafe.Sizeof(T(0)))
	data := Allocate[T](rows*cols + line/size)
	skip := int(-uintptr(unsafe.Pointer(&data[0]))%line) / size
	return Wrap(rows, cols, data[skip:])
}

// Wrap returns the matrix whose rows lie one after another in data.
func Wrap[T kernel.Float](rows, cols int, data []T) Of[T] {
	return Of[T]{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Identity returns the n × n identity.
func Identity(n int) Matrix64 {
	m := New64(n, n)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// Convert returns a copy of m with entries of type To.
func Convert[To, From kernel.Float](m Of[From]) Of[To] {
	result := Make[To](m.Rows, m.Cols)
	for i := range m.Rows {
		row := result.Row(i)
		for j, value := range m.Row(i) {
			row[j] = To(value)
		}
	}
	return result
}

// At returns entry (i, j).
func (m Of[T]) At(i, j int) T { return m.Data[i*m.Stride+j] }

// Set sets entry (i, j).
func (m Of[T]) Set(i, j int, value T) { m.Data[i*m.Stride+j] = value }

// Row returns row i.
func (m Of[T]) Row(i int) []T {
	return m.Data[i*m.Stride : i*m.Stride+m.Cols : i*m.Stride+m.Cols]
}

// RowRange returns rows lo up to hi.
func (m Of[T]) RowRange(lo, hi int) Of[T] {
	return Of[T]{Rows: hi - lo, Cols: m.Cols, Stride: m.Stride, Data: m.Data[min(lo*m.Stride, len(m.Data)):]}
}

// ColRange returns columns lo up to hi.
func (m Of[T]) ColRange(lo, hi int) Of[T] {
	return Of[T]{Rows: m.Rows, Cols: hi - lo, Stride: m.Stride, Data: m.Data[min(lo, len(m.Data)):]}
}

// CopyFrom copies a matrix of the same shape into m.
func (m Of[T]) CopyFrom(src Of[T]) {
	if m.Stride == m.Cols && src.Stride == m.Cols && src.Cols == m.Cols {
		copy(m.Data[:m.Rows*m.Cols], src.Data[:m.Rows*m.Cols])
		return
	}
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Clone returns a contiguous copy.
func (m Of[T]) Clone() Of[T] {
	result := Make[T](m.Rows, m.Cols)
	result.CopyFrom(m)
	return result
}

// Transposed returns a transposed copy.
func (m Of[T]) Transposed() Of[T] {
	result := Make[T](m.Cols, m.Rows)
	const band = 16 // rows that are read together, so that whole cache lines are written
	for lo := 0; lo < m.Rows; lo += band {
		for j := range m.Cols {
			to := result.Row(j)[lo:min(m.Rows, lo+band)]
			for i := range to {
				to[i] = m.Data[(lo+i)*m.Stride+j]
			}
		}
	}
	return result
}

// MirrorLower makes a square matrix symmetric by copying its lower triangle.
func (m Of[T]) MirrorLower() {
	for i := range m.Rows {
		for j, value := range m.Row(i)[:i] {
			m.Set(j, i, value)
		}
	}
}

// Panel returns the 16 columns of m from first on, or all of m as a narrow panel if it has only 8.
func Panel(m Matrix, first int) kernel.Panel {
	return kernel.Panel{Data: m.Data[first:], Stride: m.Stride, Narrow: m.Cols == kernel.NarrowLanes}
}

// OfPanel returns the first rows of a panel as a matrix.
func OfPanel(p kernel.Panel, rows int) Matrix {
	return Matrix{Rows: rows, Cols: p.Lanes(), Stride: p.Stride, Data: p.Data}
}

// Rearranged returns the contiguous matrix whose row i is row from[i] of m, for a
// permutation from. It moves the rows within m's own memory, and m is not to be used again.
func (m Of[T]) Rearranged(from []int32) Of[T] {
	packed := Wrap(m.Rows, m.Cols, m.Data)
	packed.CopyFrom(m) // each row moves towards the start, over rows already moved
	placed, first := make([]bool, m.Rows), make([]T, m.Cols)
	for start := range placed {
		if placed[start] {
			continue
		}
		copy(first, packed.Row(start))
		i := start
		for ; int(from[i]) != start; i = int(from[i]) {
			copy(packed.Row(i), packed.Row(int(from[i])))
			placed[i] = true
		}
		copy(packed.Row(i), first)
		placed[i] = true
	}
	return packed
}
