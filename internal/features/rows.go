// Package features holds things' own features, such as columns or words, as sparse rows. It brings
// them to the scale that a linear classifier or a search for nearest things needs.
package features

import (
	"cmp"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
)

// Row lists the features of one thing. No index is listed twice.
type Row struct {
	Index  []int32
	Values []float32
}

// Add appends a feature.
func (r *Row) Add(index int, value float32) {
	r.Index = append(r.Index, int32(index))
	r.Values = append(r.Values, value)
}

// Reset empties the row, and keeps its memory.
func (r *Row) Reset() {
	r.Index = r.Index[:0]
	r.Values = r.Values[:0]
}

// Merged returns a row that may list an index several times with those values added up.
func (r Row) Merged() (merged Row) {
	order := make([]int, len(r.Index))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Index[a], r.Index[b]) })
	for _, i := range order {
		if last := len(merged.Index) - 1; last >= 0 && merged.Index[last] == r.Index[i] {
			merged.Values[last] = finite(float64(merged.Values[last]) + float64(r.Values[i]))
		} else {
			merged.Add(int(r.Index[i]), r.Values[i])
		}
	}
	return merged
}

// Rows is a sparse matrix with a row for each thing. The zero value has no rows.
type Rows struct {
	ends []int // of each row in all
	all  Row
}

// FromEntries returns the rows of so many things, which have features below width. Repeated entries add up.
func FromEntries(entries graph.Entries, things, width int) *Rows {
	next := make([]int, things+1) // where each thing's next entry goes
	for _, thing := range entries.Row {
		next[thing+1]++
	}
	for thing := range things {
		next[thing+1] += next[thing]
	}
	sorted := Row{make([]int32, len(entries.Row)), make([]float32, len(entries.Row))}
	for i, thing := range entries.Row {
		sorted.Index[next[thing]] = entries.Col[i]
		sorted.Values[next[thing]] = float32(entries.Weight(i))
		next[thing]++
	}

	// Merging only shortens the rows, so it can work in place.
	r := &Rows{all: Row{sorted.Index[:0], sorted.Values[:0]}}
	place := slices.Repeat([]int{-1}, width) // where each feature was last put
	read := 0
	for _, end := range next[:things] {
		for start := r.Entries(); read < end; read++ {
			feature, value := sorted.Index[read], sorted.Values[read]
			if at := place[feature]; at >= start {
				r.all.Values[at] = finite(float64(r.all.Values[at]) + float64(value))
				continue
			}
			place[feature] = r.Entries()
			r.all.Add(int(feature), value)
		}
		r.ends = append(r.ends, r.Entries())
	}
	return r
}

// Append adds a copy of a row.
func (r *Rows) Append(row Row) {
	r.all.Index = append(r.all.Index, row.Index...)
	r.all.Values = append(r.all.Values, row.Values...)
	r.ends = append(r.ends, r.Entries())
}

// Count returns the number of rows.
func (r *Rows) Count() int { return len(r.ends) }

// Entries returns the number of features of all rows together.
func (r *Rows) Entries() int { return len(r.all.Index) }

// Row returns one row, which shares the matrix's memory.
func (r *Rows) Row(i int) Row {
	lo, hi := 0, r.ends[i]
	if i > 0 {
		lo = r.ends[i-1]
	}
	return Row{r.all.Index[lo:hi:hi], r.all.Values[lo:hi:hi]}
}
