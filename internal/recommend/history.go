// Package recommend ranks the items that a group lacks, by a filter on the graph of items.
//
// A [History] says which groups hold which items. A [Filter] scores a basket against it, and [Tune] chooses the
// filter's [Settings] by hiding some of the entries. docs/recommending.md has the formulas and the measurements.
package recommend

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
)

// A History is a sparse matrix R of zeros and ones, with a row for each group and a column for each item.
type History struct {
	Items int
	start []int     // the entries of group g are start[g] up to start[g+1]
	item  []int32   // ascending within a group
	time  []float64 // the latest of each entry; nil if there are no times
}

// NewHistory merges the lists' repeated entries, and ignores their weights.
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
		row := h.Of(group)
		slices.Sort(row)
		h.start[group] = kept
		kept += copy(h.item[kept:], slices.Compact(row))
	}
	h.start[groups] = kept
	h.item = h.item[:kept]
	return h
}

// NewTimedHistory is NewHistory for entries that each have a time. Nil times are none.
func NewTimedHistory(groups, items int, entries graph.Entries, times []float64) *History {
	h := NewHistory(groups, items, entries)
	if times == nil {
		return h
	}
	h.time = slices.Repeat([]float64{math.Inf(-1)}, len(h.item))
	for i, group := range entries.Row {
		at, _ := slices.BinarySearch(h.Of(int(group)), entries.Col[i])
		at += h.start[group]
		h.time[at] = max(h.time[at], times[i])
	}
	return h
}

// Groups returns the number of rows.
func (h *History) Groups() int { return len(h.start) - 1 }

// Of returns a group's items in ascending order. The caller must not change them.
func (h *History) Of(group int) []int32 { return h.item[h.start[group]:h.start[group+1]] }

// Holds reports whether a group has an item.
func (h *History) Holds(group int, item int32) bool { return contains(h.Of(group), item) }

func contains(ascending []int32, item int32) bool {
	_, found := slices.BinarySearch(ascending, item)
	return found
}

// Transposed returns the matrix with a row for each item, without times.
func (h *History) Transposed() *History {
	return NewHistory(h.Items, h.Groups(), h.entries().Transposed())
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

// counts returns the number of groups that hold each item.
func (h *History) counts() []float64 {
	counts := make([]float64, h.Items)
	for _, item := range h.item {
		counts[item]++
	}
	return counts
}

// ages returns, for each of a group's items, how many of its others came later.
func (h *History) ages(group int) []int {
	times := h.time[h.start[group]:h.start[group+1]]
	sorted := slices.Sorted(slices.Values(times))
	ages := make([]int, len(times))
	for i, time := range times {
		later, _ := slices.BinarySearch(sorted, math.Nextafter(time, math.Inf(1)))
		ages[i] = len(times) - later
	}
	return ages
}

// recentShare is the part of all entries, the latest, that counts as recent.
const recentShare = 0.1

// trends returns for each item its share of the recent entries over its share of all. An item with
// few entries stays near 1, and all are 1 without times.
func (h *History) trends() []float64 {
	const assumed = 2 // recent entries that each item is given beforehand, and expected to have
	trends := slices.Repeat([]float64{1}, h.Items)
	if h.time == nil {
		return trends
	}
	since := slices.Sorted(slices.Values(h.time))[int(float64(len(h.time))*(1-recentShare))]
	recent, share := make([]float64, h.Items), 0.0
	for i, item := range h.item {
		if h.time[i] >= since {
			recent[item]++
			share += 1 / float64(len(h.item))
		}
	}
	for item, count := range h.counts() {
		trends[item] = (recent[item] + assumed) / (share*count + assumed)
	}
	return trends
}

// without returns the history less some items of some groups. The items of each ascend.
func (h *History) without(hidden map[int][]int32) *History {
	rest := &History{Items: h.Items, start: make([]int, 1, len(h.start))}
	for group := range h.Groups() {
		gone := hidden[group]
		for i := h.start[group]; i < h.start[group+1]; i++ {
			if contains(gone, h.item[i]) {
				continue
			}
			rest.item = append(rest.item, h.item[i])
			if h.time != nil {
				rest.time = append(rest.time, h.time[i])
			}
		}
		rest.start = append(rest.start, len(rest.item))
	}
	return rest
}
