// Package recommend ranks the items that a group lacks, by a filter on the graph of items.
package recommend

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
)

// A Basket is the distinct items of one group, or the partners of one item, in ascending order.
type Basket struct {
	Items   []int32
	Weights []float32 // nil means all 1
}

func (b Basket) weight(i int) float32 {
	if b.Weights == nil {
		return 1
	}
	return b.Weights[i]
}

// Has reports whether the basket holds an item.
func (b Basket) Has(item int32) bool {
	_, found := slices.BinarySearch(b.Items, item)
	return found
}

// A History has a basket for each group: the matrix R of zeros and ones.
type History struct {
	Items int
	start []int
	item  []int32
}

// NewHistory merges repeated entries, and ignores their weights.
func NewHistory(groups, items int, lists ...graph.Entries) *History {
	h := &History{Items: items, start: make([]int, groups+1)}
	for _, list := range lists {
		for _, group := range list.Row {
			h.start[group+1]++
		}
	}
	for group := range groups {
		h.start[group+1] += h.start[group]
	}
	h.item = make([]int32, h.start[groups])
	next := slices.Clone(h.start)
	for _, list := range lists {
		for i, group := range list.Row {
			h.item[next[group]] = list.Col[i]
			next[group]++
		}
	}
	kept := 0
	for group := range groups {
		row := h.item[h.start[group]:h.start[group+1]]
		slices.Sort(row)
		h.start[group] = kept
		kept += copy(h.item[kept:], slices.Compact(row))
	}
	h.start[groups] = kept
	h.item = h.item[:kept]
	return h
}

// Groups returns the number of baskets.
func (h *History) Groups() int { return len(h.start) - 1 }

// Basket returns a group's items, which the caller must not change.
func (h *History) Basket(group int) Basket {
	return Basket{Items: h.item[h.start[group]:h.start[group+1]]}
}

// Counts returns the number of groups that hold each item.
func (h *History) Counts() []float64 {
	counts := make([]float64, h.Items)
	for _, item := range h.item {
		counts[item]++
	}
	return counts
}

func (h *History) entries() graph.Entries {
	rows := make([]int32, len(h.item))
	for group := range h.Groups() {
		for i := h.start[group]; i < h.start[group+1]; i++ {
			rows[i] = int32(group)
		}
	}
	return graph.Entries{Row: rows, Col: h.item}
}
