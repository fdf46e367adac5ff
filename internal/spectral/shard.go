package spectral

import (
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// MaxNodes keeps a row's address within the sparse kernel's 32-bit index.
const MaxNodes = 500_000_000

// Input is a graph as it was read: under MPI, one rank's rows of it.
type Input struct {
	Items, Groups *Nodes // Groups is nil for pairs
	Entries       graph.Entries
}

// Distribute turns each rank's rows of the input into its shard of the whole. The ids, and the
// entries, get the numbers that one process would have given them.
func (in Input) Distribute(w *ranks.World) (Input, error) {
	entries := in.Entries
	if !ranks.Any(w, len(entries.Row) > 0) {
		return in, fault.Errorf("there are no pairs")
	}
	if ranks.Any(w, entries.Weights != nil) && entries.Weights == nil {
		entries.Weights = slices.Repeat([]float32{1}, len(entries.Row))
	}
	items := ident.Number(w, in.Items.IDs)
	rows, groupCount := items, 0
	if in.Groups != nil {
		rows = ident.Number(w, in.Groups.IDs)
		groupCount = rows.Total
	}
	entries.Row = renumbered(entries.Row, rows.Numbers)
	entries.Col = renumbered(entries.Col, items.Numbers)
	itemOwners, groupOwners, err := ChooseOwners(w, items.Total, groupCount, entries)
	if err != nil {
		return in, err
	}
	shard := Input{Items: NewShard(w, itemOwners, items.Owned(itemOwners)), Entries: entries}
	if in.Groups != nil {
		shard.Groups = NewShard(w, groupOwners, rows.Owned(groupOwners))
	}
	return shard, nil
}

func renumbered(list, numbers []int32) []int32 {
	result := make([]int32, len(list))
	for i, x := range list {
		result[i] = numbers[x]
	}
	return result
}

// ChooseOwners divides so many items and groups among the ranks, given each rank's entries.
func ChooseOwners(w *ranks.World, items, groups int, entries graph.Entries) (ofItems, ofGroups ranks.Split, err error) {
	switch {
	case max(items, groups) > MaxNodes:
		return nil, nil, fault.Limitf("%d ids are more than the limit of %d", max(items, groups), MaxNodes)
	case items < w.Size():
		return nil, nil, fault.Errorf("there are more ranks (%d) than items (%d)", w.Size(), items)
	case groups == 0:
		return graph.Balance(w, items, entries.Row, entries.Col), nil, nil
	case groups < w.Size():
		return nil, nil, fault.Errorf("there are more ranks (%d) than groups (%d)", w.Size(), groups)
	}
	return graph.Balance(w, items, entries.Col), graph.Balance(w, groups, entries.Row), nil
}

// CheckMemory is budget.Check for a job whose bytes the ranks divide, and for which each needs
// some bytes of its own. It adds up the ranks of one machine.
func CheckMemory(w *ranks.World, job string, divided, own float64) error {
	bytes, ranksHere := 0.0, 0
	isHere := w.Neighbors()
	for r, own := range ranks.All(w, own) {
		if isHere[r] {
			bytes += divided/float64(w.Size()) + own
			ranksHere++
		}
	}
	if w.Size() > 1 {
		job = fmt.Sprintf("%s, for %d of the %d ranks,", job, ranksHere, w.Size())
	}
	return w.Agree(budget.Check(job, bytes))
}

// WithSortedItems numbers the items in alphabetical order, and lists those of each group so. In order
// of appearance, a model file would spell out its rare messages.
func (in Input) WithSortedItems(w *ranks.World) Input {
	ids := slices.Concat(ranks.Collect(w, in.Items.IDs)...)
	slices.Sort(ids)
	ids = slices.Compact(ids)
	numbers := make([]uint64, len(in.Items.IDs))
	for i, id := range in.Items.IDs {
		number, _ := slices.BinarySearch(ids, id)
		numbers[i] = uint64(number)
	}
	old := in.Entries
	order := make([]uint64, len(old.Col)) // an item's number above its entry's
	for i, item := range old.Col {
		order[i] = numbers[item]<<32 | uint64(i)
	}
	for lo, hi := 0, 0; lo < len(order); lo = hi {
		for hi < len(order) && old.Row[hi] == old.Row[lo] {
			hi++
		}
		slices.Sort(order[lo:hi])
	}
	sorted := graph.Entries{Row: old.Row, Col: make([]int32, len(order)), Weights: slices.Clone(old.Weights)}
	for i, entry := range order {
		sorted.Col[i] = int32(entry >> 32)
		if old.Weights != nil {
			sorted.Weights[i] = old.Weights[uint32(entry)]
		}
	}
	return Input{Items: NewNodes(ids), Groups: in.Groups, Entries: sorted}
}
