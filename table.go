package eigenpair

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"unsafe"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/posterior"
)

// tableModel is what a model knows of its table, beyond the cells.
type tableModel struct {
	encoding
	vertex   []int32 // of each row; vertices are numbered in order of first appearance
	firstRow []int32 // of each vertex
	search   func() (*rowSearch, error)
}

// rowSearch finds the vertices nearest to an encoded row.
type rowSearch struct {
	*nearest.Index
	rows    dense.Matrix
	mixture *posterior.Mixture // nil without noise
}

// Columns returns the columns of the model's table, or nil if it was not made from
// one. They are what package dataset needs to read new rows.
func (m *Model) Columns() []Column {
	if e := m.cellEncoding(); e != nil && m.info.Kind == KindTable {
		return slices.Clone(e.Columns)
	}
	return nil
}

func (m *Model) setTable(e encoding, vertex []int32) {
	m.table = &tableModel{encoding: e, vertex: vertex}
	for row, x := range vertex {
		if int(x) == len(m.table.firstRow) {
			m.table.firstRow = append(m.table.firstRow, int32(row))
		}
	}
	m.table.search = sync.OnceValues(func() (*rowSearch, error) {
		source, err := m.source()
		if err != nil {
			return nil, err
		}
		rows := selectRows(e.encode(source.cells), m.table.firstRow)
		search := &rowSearch{Index: nearest.NewIndex(rows), rows: rows}
		if m.info.Noise != nil {
			search.mixture, err = m.mixture(rows, m.info.Noise.Sigma)
		}
		return search, err
	})
}

// copies returns the number of rows at each vertex.
func (t *tableModel) copies() []float32 {
	counts := make([]int32, len(t.firstRow))
	for _, x := range t.vertex {
		counts[x]++
	}
	copies := make([]float32, len(counts))
	for x, count := range counts {
		copies[x] = float32(count)
	}
	return copies
}

// pairNearestRows merges equal rows, and pairs each with its nearest others.
func (m *Model) pairNearestRows(ctx context.Context, table *Table, progress Progress) (graph.Entries, error) {
	e := fitEncoding(table, m.info.Standardize, m.note)
	if err := checkMemory("searching this table", 4*(float64(len(table.Values))+3*float64(len(table.IDs))*float64(e.width()))); err != nil {
		return graph.Entries{}, err
	}
	rows := e.encode(table.Values)
	m.setTable(e, numberDistinct(rows))
	if merged := rows.Rows - m.vertices(); merged > 0 {
		m.note("rows that repeat an earlier one, and share its vector: %d", merged)
	}
	if m.vertices() == 1 {
		return graph.Entries{Row: []int32{0}, Col: []int32{0}}, nil
	}
	found, recall, err := nearest.Find(ctx, selectRows(rows, m.table.firstRow), m.info.Neighbors, m.info.Seed, progress.of("finding nearest rows"))
	if err != nil {
		return graph.Entries{}, err
	}
	m.info.Recall = Figure(recall)
	return m.table.pairs(found), nil
}

// pairs joins each vertex to its nearest, the very nearest first, with the number of its rows as the weight.
func (t *tableModel) pairs(found nearest.Neighbors) graph.Entries {
	size := len(found.Index)
	pairs := graph.Entries{Row: make([]int32, 0, size), Col: make([]int32, 0, size), Weights: make([]float32, 0, size)}
	for x, copies := range t.copies() {
		for _, neighbor := range found.Index[x*found.Count:][:found.Count] {
			pairs.Row, pairs.Col, pairs.Weights = append(pairs.Row, int32(x)), append(pairs.Col, neighbor), append(pairs.Weights, copies)
		}
	}
	return pairs
}

// numberDistinct gives equal rows one number, in order of first appearance.
func numberDistinct(rows dense.Matrix) []int32 {
	numbers, distinct := make([]int32, rows.Rows), int32(0)
	seed, firstWithHash := maphash.MakeSeed(), make(map[uint64]int32, rows.Rows)
	for i := range numbers {
		row := rows.Row(i)
		hash := maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&row[0])), 4*len(row)))
		first, seen := firstWithHash[hash]
		for seen && !slices.Equal(row, rows.Row(int(first))) {
			hash++
			first, seen = firstWithHash[hash]
		}
		if seen {
			numbers[i] = numbers[first]
		} else {
			firstWithHash[hash], numbers[i] = int32(i), distinct
			distinct++
		}
	}
	return numbers
}
