package graph

import (
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// maxSegments bounds the threads of a sort, each of which keeps a counter for every row.
const maxSegments = 4

// csr is a sparse matrix sorted by row. Repeated entries stay apart.
type csr struct {
	start  []int // row r is entries start[r] up to start[r+1]
	column []int32
	value  []float32 // nil means all 1
}

func (m *csr) size() int        { return len(m.start) - 1 }
func (m *csr) length(r int) int { return m.start[r+1] - m.start[r] }

func (m *csr) columns(r int) []int32 { return m.column[m.start[r]:m.start[r+1]] }

// sum returns the sum of row r.
func (m *csr) sum(r int) (sum float64) {
	if m.value == nil {
		return float64(m.length(r))
	}
	for _, value := range m.value[m.start[r]:m.start[r+1]] {
		sum += float64(value)
	}
	return sum
}

// each calls visit on the entries of row r.
func (m *csr) each(r int, visit func(column int, value float64)) {
	for i := m.start[r]; i < m.start[r+1]; i++ {
		value := 1.0
		if m.value != nil {
			value = float64(m.value[i])
		}
		visit(int(m.column[i]), value)
	}
}

// sortByRow is a stable counting sort of the lists' entries. Threads count, and then
// place, a segment of the entries each.
func sortByRow(rows int, lists ...Entries) *csr {
	var segments []Entries
	for _, list := range lists {
		length := parallel.Chunks(len(list.Row), parallel.Chunks(parallel.Workers(maxSegments), len(lists)))
		for lo := 0; lo < len(list.Row); lo += length {
			segments = append(segments, list.segment(lo, min(lo+length, len(list.Row))))
		}
	}
	next := make([][]int, len(segments)) // where a segment's next entry of each row goes
	parallel.Each(len(segments), func(_, s int) {
		counts := dense.Allocate[int](rows)
		for _, row := range segments[s].Row {
			counts[row]++
		}
		next[s] = counts
	})
	m := &csr{start: dense.Allocate[int](rows + 1)}
	total := 0
	for r := range rows {
		for _, places := range next {
			places[r], total = total, total+places[r]
		}
		m.start[r+1] = total
	}
	m.column = dense.Allocate[int32](total)
	if lists[0].Weights != nil {
		m.value = dense.Allocate[float32](total)
	}
	parallel.Each(len(segments), func(_, s int) { m.place(segments[s], next[s]) })
	return m
}

// place writes each entry at the next place of its row.
func (m *csr) place(e Entries, next []int) {
	columns, values, given := m.column, m.value, e.Col[:len(e.Row)]
	for i, row := range e.Row {
		at := next[row]
		next[row] = at + 1
		columns[at] = given[i]
		if values != nil {
			values[at] = e.Weights[i]
		}
	}
}
