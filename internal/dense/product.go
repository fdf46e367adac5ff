package dense

import (
	"sync"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// A product is cut into blocks of A of this size, which stay in the L2 cache
	// while strips of B, each within L1, pass by.
	blockRows, blockDepth = 192, 128
	// gramRows is the number of rows that a Gram matrix sums in the entries' own
	// precision before it carries the sum over to float64.
	gramRows = 1024
	// leastSumRows is the fewest rows in one task of a Gram matrix.
	leastSumRows = 2 * gramRows
	// taskRows is the number of rows in one task of a tall product.
	taskRows = 256
)

// Mul sets C = A·B, on one thread.
func Mul[T kernel.Float](c, a, b Of[T]) {
	if a.Rows != c.Rows || a.Cols != b.Rows {
		panic("dense: shapes do not fit")
	}
	multiply(c, a.Data, a.Stride, 1, b, false)
}

// AddMul adds A·B to C, on one thread.
func AddMul[T kernel.Float](c, a, b Of[T]) {
	if a.Rows != c.Rows || a.Cols != b.Rows {
		panic("dense: shapes do not fit")
	}
	multiply(c, a.Data, a.Stride, 1, b, true)
}

// MulT sets C = Aᵀ·B, on one thread.
func MulT[T kernel.Float](c, a, b Of[T]) {
	if a.Cols != c.Rows || a.Rows != b.Rows {
		panic("dense: shapes do not fit")
	}
	multiply(c, a.Data, 1, a.Stride, b, false)
}

func multiply[T kernel.Float](c Of[T], a []T, aRow, aStep int, b Of[T], keep bool) {
	if b.Cols != c.Cols {
		panic("dense: shapes do not fit")
	}
	if c.Cols == 0 {
		return
	}
	if b.Rows == 0 && !keep {
		for i := range c.Rows {
			clear(c.Row(i))
		}
	}
	for i := 0; i < c.Rows; i += blockRows {
		for p := 0; p < b.Rows; p += blockDepth {
			block := kernel.Product[T]{
				C: c.Data[i*c.Stride:], A: a[i*aRow+p*aStep:], B: b.Data[p*b.Stride:],
				CRow: c.Stride, ARow: aRow, AStep: aStep, BRow: b.Stride,
				Rows: min(blockRows, c.Rows-i), Cols: c.Cols, Depth: min(blockDepth, b.Rows-p),
				Keep: keep || p > 0,
			}
			block.Run()
		}
	}
}

// Product returns A·B, computed on all cores.
func Product[T kernel.Float](a, b Of[T]) Of[T] {
	c := Make[T](a.Rows, b.Cols)
	parallel.For(a.Rows, taskRows/4, func(lo, hi int) { Mul(c.RowRange(lo, hi), a.RowRange(lo, hi), b) })
	return c
}

// Transform replaces the leading columns of a tall X by X·B, in place and on all
// cores. B has a row for each column of X, and at most as many columns.
func Transform[T kernel.Float](x, b Of[T]) {
	tasks := parallel.Chunks(x.Rows, taskRows)
	scratch := Make[T](parallel.Workers(tasks)*taskRows, b.Cols)
	parallel.EachNear(tasks, func(worker, task int) {
		rows := x.RowRange(task*taskRows, min(x.Rows, (task+1)*taskRows))
		result := scratch.RowRange(worker*taskRows, worker*taskRows+rows.Rows)
		Mul(result, rows, b)
		rows.ColRange(0, b.Cols).CopyFrom(result)
	})
}

// Gram returns Aᵀ·B for tall A and B, computed on all cores and summed in float64.
func Gram[T kernel.Float](a, b Of[T]) Matrix64 {
	return sumOverRows(a.Rows, a.Cols, b.Cols, func(partial Of[T], lo, hi int) {
		MulT(partial, a.RowRange(lo, hi), b.RowRange(lo, hi))
	})
}

// SelectedGram is Gram for as many listed rows of A as of B. It copies only a few at a time.
func SelectedGram[T kernel.Float](a Of[T], inA []int32, b Of[T], inB []int32) Matrix64 {
	scratch := sync.Pool{New: func() any { return new(Make[T](gramRows, a.Cols+b.Cols)) }}
	return sumOverRows(len(inA), a.Cols, b.Cols, func(partial Of[T], lo, hi int) {
		both := scratch.Get().(*Of[T])
		defer scratch.Put(both)
		for i := lo; i < hi; i++ {
			copy(both.Row(i-lo), a.Row(int(inA[i])))
			copy(both.Row(i - lo)[a.Cols:], b.Row(int(inB[i])))
		}
		rows := both.RowRange(0, hi-lo)
		MulT(partial, rows.ColRange(0, a.Cols), rows.ColRange(a.Cols, rows.Cols))
	})
}

// SymmetricGram is Gram for a result known to be symmetric, such as XᵀX, at about
// half the cost.
func SymmetricGram[T kernel.Float](a, b Of[T]) Matrix64 {
	taskCols := max(1, a.Cols)
	if a.Rows <= leastSumRows && a.Cols >= 8*kernel.Lanes { // the rows are one task, so the threads share the columns
		taskCols = kernel.Lanes
	}
	gram := sumOverRows(a.Rows, a.Cols, b.Cols, func(partial Of[T], lo, hi int) {
		a, b := a.RowRange(lo, hi), b.RowRange(lo, hi)
		parallel.For(a.Cols, taskCols, func(first, last int) {
			for top := first; top < last; top += kernel.Lanes {
				end := min(last, top+kernel.Lanes)
				MulT(partial.RowRange(top, end).ColRange(0, end), a.ColRange(top, end), b.ColRange(0, end))
			}
		})
	})
	gram.MirrorLower()
	return gram
}

// sumOverRows adds up the rows × cols matrices that term gives for short ranges of [0, n).
func sumOverRows[T kernel.Float](n, rows, cols int, term func(partial Of[T], lo, hi int)) Matrix64 {
	scratch := sync.Pool{New: func() any { return new(Make[T](rows, cols)) }}
	chunk := max(leastSumRows, n/gramRows/64*gramRows)
	return Wrap(rows, cols, parallel.Sum(n, chunk, rows*cols, func(lo, hi int, sums []float64) {
		partial := scratch.Get().(*Of[T])
		defer scratch.Put(partial)
		for ; lo < hi; lo += gramRows {
			term(*partial, lo, min(hi, lo+gramRows))
			for i, value := range partial.Data {
				sums[i] += float64(value)
			}
		}
	}))
}
