package multilevel

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// chunkRows is the number of rows in one task.
	chunkRows = 1024
	// stride is the distance between the entries of one row of a matrix.
	stride = kernel.SliceRows
)

// A Sum adds up a sparse vector.
type Sum struct {
	terms []term
	place []int32 // where in terms each column is, if it is there at all
}

type term struct {
	column int32
	value  float64
}

func newSum(columns int) *Sum { return &Sum{place: make([]int32, columns)} }

// Add adds a value to one column.
func (s *Sum) Add(column int32, value float64) {
	if at := int(s.place[column]); at < len(s.terms) && s.terms[at].column == column {
		s.terms[at].value += value
		return
	}
	s.place[column] = int32(len(s.terms))
	s.terms = append(s.terms, term{column, value})
}

func (s *Sum) reset() { s.terms = s.terms[:0] }

// A matrix is sparse, and stored as the kernels take it. A zero ends a row, and zeros fill its slices.
type matrix []chunk

// A chunk holds chunkRows rows, or the last ones.
type chunk struct {
	kernel.Slices
	offsets []int32 // of each slice's entries, and of their end
}

func padded(rows int) int { return stride * parallel.Chunks(rows, stride) }

// newMatrix builds a matrix on all cores. Each worker gets a function of its own from newWriter,
// which returns the terms of a row, valid until its next call.
func newMatrix(rows int, newWriter func() func(row int) []term) matrix {
	type worker struct {
		write  func(row int) []term
		index  []uint32
		values []float32
	}
	m := make(matrix, parallel.Chunks(rows, chunkRows))
	workers := make([]worker, parallel.Workers(len(m)))
	parallel.EachNear(len(m), func(i, task int) {
		w, c := workers[i], &m[task]
		if w.write == nil {
			w.write = newWriter()
		}
		w.index, w.values = w.index[:0], w.values[:0]
		lo, hi := task*chunkRows, min(rows, (task+1)*chunkRows)
		c.Lengths = make([]uint32, padded(hi-lo)/stride)
		c.offsets = make([]int32, len(c.Lengths)+1)
		for row := lo; row < hi; row++ {
			slice := (row - lo) / stride
			terms := slices.DeleteFunc(w.write(row), func(t term) bool { return float32(t.value) == 0 })
			start := int(c.offsets[slice])
			if missing := start + stride*len(terms) - len(w.index); missing > 0 {
				w.index = append(w.index, make([]uint32, missing)...)
				w.values = append(w.values, make([]float32, missing)...)
			}
			index, values := w.index[start:], w.values[start:]
			for j, t := range terms {
				at := j*stride + row%stride
				index[at], values[at] = uint32(t.column)*uint32(kernel.IndexUnit), float32(t.value)
			}
			c.Lengths[slice], c.offsets[slice+1] = uint32(len(index)/stride), int32(len(w.index))
		}
		c.Index, c.Values = make([]uint32, len(w.index)+kernel.IndexSlack), make([]float32, len(w.index)+1)
		copy(c.Index, w.index)
		copy(c.Values, w.values)
		workers[i] = w
	})
	return m
}

// row returns a row's entries, at every stride-th place from the first. Use columnOf on the index.
func (m matrix) row(i int) (index []uint32, values []float32) {
	c := &m[uint(i)/chunkRows]
	slice := uint(i) % chunkRows / stride
	end := c.offsets[slice+1]
	start := min(end, c.offsets[slice]+int32(uint(i)%stride))
	return c.Index[start:end], c.Values[start:end]
}

func columnOf(index uint32) int32 { return int32(index / uint32(kernel.IndexUnit)) }

// entries returns the number of stored entries.
func (m matrix) entries() (count int) {
	for _, c := range m {
		count += len(c.Values)
	}
	return count
}

// transposed returns the transpose of a matrix of this shape.
func (m matrix) transposed(rows, columns int) matrix {
	each := func(visit func(row, column int32, value float32)) {
		for row := range rows {
			index, values := m.row(row)
			for e := 0; e < len(values); e += stride {
				if values[e] != 0 {
					visit(int32(row), columnOf(index[e]), values[e])
				}
			}
		}
	}
	next := make([]int, columns+2) // after the second pass, next[c] is where column c starts
	each(func(_, column int32, _ float32) { next[column+2]++ })
	for c := range columns {
		next[c+2] += next[c+1]
	}
	type entry struct {
		row   int32
		value float32
	}
	sorted := make([]entry, next[columns+1])
	each(func(row, column int32, value float32) {
		sorted[next[column+1]] = entry{row, value}
		next[column+1]++
	})
	return newMatrix(columns, func() func(int) []term {
		var terms []term
		return func(column int) []term {
			terms = terms[:0]
			for _, e := range sorted[next[column]:next[column+1]] {
				terms = append(terms, term{e.row, float64(e.value)})
			}
			return terms
		}
	})
}

// ones is the scale, or the weight, of any chunk's rows where none is wanted.
var ones = func() (ones [chunkRows]float32) {
	for i := range ones {
		ones[i] = 1
	}
	return ones
}()

// multiply sets out = M·in + keep·out.
func (m matrix) multiply(out, in kernel.Panel, keep float64) {
	mix := &kernel.Mix{Gain: kernel.Fill(1), Old: kernel.Fill(keep)}
	parallel.EachNear(len(m), func(_, i int) {
		part, rows := m[i].Slices, out.From(i*chunkRows)
		part.Scale, part.Weight = ones[:], ones[:]
		kernel.Gather(rows, rows, in, part, mix, new(kernel.Totals))
	})
}
