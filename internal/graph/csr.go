package graph

import (
	"github.com/eigenpair/eigenpair/internal/dense"
)

// csr is a sparse matrix sorted by row. Repeated entries stay apart.
type csr struct {
	start  []int // row r is entries start[r] up to start[r+1]
	column []int32
	value  []float32 // nil means all 1
}

func (m *csr) size() int        { return len(m.start) - 1 }
func (m *csr) length(r int) int { return m.start[r+1] - m.start[r] }

func (m *csr) columns(r int) []int32 { return m.column[m.start[r]:m.start[r+1]] }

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

// sortByRow is a stable counting sort of the lists' entries.
func sortByRow(rows int, lists []Entries) *csr {
	// next[r] is where row r's next entry goes; it ends up as start[r+1].
	start := make([]int, rows+2)
	next := start[1:]
	for _, list := range lists {
		for _, row := range list.Row {
			next[row+1]++
		}
	}
	for r := range rows {
		next[r+1] += next[r]
	}
	m := &csr{start: start[:rows+1], column: dense.Allocate[int32](next[rows])}
	if lists[0].Weights != nil {
		m.value = dense.Allocate[float32](next[rows])
	}
	for _, list := range lists {
		for i, row := range list.Row {
			m.column[next[row]] = list.Col[i]
			if m.value != nil {
				m.value[next[row]] = list.Weights[i]
			}
			next[row]++
		}
	}
	return m
}
