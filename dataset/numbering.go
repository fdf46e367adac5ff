package dataset

import (
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// batchIDs is the number of ids handed over at a time. Any count of lanes divides it.
	batchIDs = 1 << 14
	// bytesPerID is about the memory that a distinct id takes, beside its text.
	bytesPerID = 32
)

// A numbering turns a stream of ids into numbers, in order of first appearance, and
// deals them out to its lanes in turn. One batch is looked up on another goroutine
// while the next is being parsed.
type numbering struct {
	source  *grid.Source
	filling []string
	lookups sync.WaitGroup
	ids     []string // the distinct ones, once it is finished

	// These belong to the running lookup, if there is one.
	batch   []string
	numbers []int32
	table   ident.Table
	lanes   [][]int32
	grown   int // the bytes that it added
}

func newNumbering(s *grid.Source, lanes int) *numbering {
	n := &numbering{source: s, lanes: make([][]int32, lanes)}
	s.OnClose(n.lookups.Wait)
	return n
}

func (n *numbering) add(id string) error {
	n.filling = append(n.filling, id)
	if len(n.filling) < batchIDs {
		return nil
	}
	n.lookups.Wait()
	if err := n.source.Hold(n.grown); err != nil {
		return err
	}
	n.handOver()
	return nil
}

// handOver starts the lookup of the ids that were added since the last, which must have ended.
func (n *numbering) handOver() {
	n.batch, n.filling = n.filling, n.batch[:0]
	fraction := n.source.Fraction()
	n.lookups.Go(func() {
		next := int32(n.table.Len())
		n.numbers = n.table.AddAll(n.numbers[:0], n.batch)
		n.grown = 4 * len(n.numbers)
		for i, number := range n.numbers {
			if number == next {
				n.grown += bytesPerID + len(n.batch[i])
				next++
			}
		}
		for i, lane := range n.lanes {
			lane = grid.Grow(lane, len(n.numbers)/len(n.lanes), fraction)
			for at := i; at < len(n.numbers); at += len(n.lanes) {
				lane = append(lane, n.numbers[at])
			}
			n.lanes[i] = lane
		}
	})
}

// finish completes the lanes, and returns the distinct ids. The side is 1 for the items of groups,
// and otherwise 0. All ranks call it together.
func (n *numbering) finish(w *ranks.World, side int) []string {
	n.lookups.Wait()
	n.handOver()
	n.lookups.Wait()
	n.ids = n.table.IDs()
	n.mergeSpellings(w, side)
	grid.NoteCaseTwins(n.source, "ids", n.ids)
	return n.ids
}

// mergeSpellings makes one id of 2 and 2.0, if all ids are whole numbers and only some are written as floats.
// pandas and R do that to a column of integers. Among other ids, the two stay apart. New data
// follows the ids of its model.
func (n *numbering) mergeSpellings(w *ranks.World, side int) {
	var floats, twins grid.Tally
	plain, other := false, false
	for _, id := range n.ids {
		switch whole := grid.SpellWhole(id); {
		case whole != id:
			floats.Add(grid.Quote(id))
			if n.table.Has(whole) {
				twins.Add(grid.Quote(id) + " and " + grid.Quote(whole))
			}
		case grid.IsWhole(id):
			plain = true
		default:
			other = true
		}
	}
	whole := !ranks.Any(w, other) && ranks.Any(w, plain)
	if n.source.Model != nil {
		whole = n.source.Model.WholeIDs[side]
	}
	n.source.Found.WholeIDs[side] = whole
	if !whole || floats.Count == 0 {
		twins.Report(n.source, "ids that differ only in spelling are kept apart")
		return
	}
	floats.Report(n.source, "ids that differ only in spelling, as 2 and 2.0 do, are one; read as whole numbers")
	var merged ident.Table
	numbers := make([]int32, len(n.ids))
	for i, id := range n.ids {
		numbers[i] = merged.Add(grid.SpellWhole(id))
	}
	for _, lane := range n.lanes {
		for i, number := range lane {
			lane[i] = numbers[number]
		}
	}
	n.ids = merged.IDs()
}

// mentionsOfFirstRow counts the cells that hold an id of the file's first row, which one rank has.
func (n *numbering) mentionsOfFirstRow(w *ranks.World, holder int) (count int) {
	var first []string
	for _, lane := range n.lanes {
		if len(lane) > 0 {
			first = append(first, n.ids[lane[0]])
		}
	}
	for _, id := range slices.Compact(ranks.Collect(w, first)[holder]) {
		number := int32(slices.Index(n.ids, id))
		for _, lane := range n.lanes {
			count += grid.CountFunc(lane, func(cell int32) bool { return cell == number })
		}
	}
	return count
}

// inLane returns the distinct ids of one lane.
func (n *numbering) inLane(lane int) []string {
	seen := make([]bool, len(n.ids))
	var ids []string
	for _, number := range n.lanes[lane] {
		if !seen[number] {
			seen[number] = true
			ids = append(ids, n.ids[number])
		}
	}
	return ids
}
