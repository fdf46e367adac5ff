package eigenpair

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// A share says which part of a model this process holds, as one rank of the command line's
// --mpi. Its collections then have the rows that it owns and its source some consecutive
// entries, while its Info is that of the whole. The zero value holds all.
type share struct {
	job                     *ranks.Job
	world                   *ranks.World
	itemOwners, groupOwners ranks.Split
}

// ownersOf says which of a collection's members each rank has.
func (m *Model) ownersOf(c *collection) ranks.Split {
	switch {
	case m.world == nil:
		return ranks.Even(nil, len(c.ids))
	case c.side == SideGroups:
		return m.groupOwners
	}
	return m.itemOwners
}

// numberAcrossRanks turns a model of this rank's rows of the input into its share of the
// whole. It returns the entries with the numbers that one process would have given them.
func (m *Model) numberAcrossRanks(entries graph.Entries) (graph.Entries, error) {
	w := m.world
	if m.info.Kind == KindTable {
		return entries, badInput("--mpi takes pairs, groups, baskets or text, not a table")
	}
	if !ranks.Any(w, len(entries.Row) > 0) {
		return entries, badInput("there are no pairs")
	}
	if ranks.Any(w, entries.Weights != nil) && entries.Weights == nil {
		entries.Weights = slices.Repeat([]float32{1}, len(entries.Row))
	}
	items := ident.Number(w, m.items.ids)
	rows := items
	if m.groups != nil {
		rows = ident.Number(w, m.groups.ids)
		if m.info.Groups = rows.Total; m.info.Kind == KindText && rows.Total < ranks.Total(w, len(m.groups.ids)) {
			return entries, badInput("two messages have the same id; --id and --ignore say which column holds ids")
		}
	}
	m.info.Items = items.Total
	entries.Row, entries.Col = renumbered(entries.Row, rows.Numbers), renumbered(entries.Col, items.Numbers)
	if err := m.divide(entries); err != nil {
		return entries, err
	}
	if m.items.ids = items.Owned(m.itemOwners); m.groups != nil {
		m.groups.ids = rows.Owned(m.groupOwners)
	}
	return entries, nil
}

func renumbered(list, numbers []int32) []int32 {
	result := make([]int32, len(list))
	for i, x := range list {
		result[i] = numbers[x]
	}
	return result
}

// divide chooses the owners, given each rank's entries.
func (m *Model) divide(entries graph.Entries) error {
	w, items, groups := m.world, m.info.Items, m.info.Groups
	switch {
	case max(items, groups) > maxItems:
		return badInput("%d ids are more than the limit of %d", max(items, groups), maxItems)
	case items < w.Size():
		return badInput("there are more ranks (%d) than items (%d)", w.Size(), items)
	case groups == 0:
		m.itemOwners = graph.Balance(w, items, entries.Row, entries.Col)
	case groups < w.Size():
		return badInput("there are more ranks (%d) than groups (%d)", w.Size(), groups)
	default:
		m.itemOwners, m.groupOwners = graph.Balance(w, items, entries.Col), graph.Balance(w, groups, entries.Row)
	}
	return nil
}

// ghostBytes is what a rank keeps of another's row: its place, and a copy in each of two panels.
const ghostBytes = 136

// checkShareOfMemory is checkMemory for a job that the ranks divide, and for which each needs
// some bytes of its own. It adds up the ranks of one machine.
func (s share) checkShareOfMemory(job string, divided, own float64) error {
	w, bytes, here := s.world, 0.0, 0
	near := w.Neighbors()
	for r, own := range ranks.All(w, own) {
		if near[r] {
			bytes, here = bytes+divided/float64(w.Size())+own, here+1
		}
	}
	if w.Size() > 1 {
		job = fmt.Sprintf("%s, for %d of the %d ranks,", job, here, w.Size())
	}
	return w.Agree(checkMemory(job, bytes))
}

// tidy gives back what a rank's last stage has left, since memory is what ranks are short of.
func (m *Model) tidy() {
	if m.world != nil && m.info.Pairs/m.world.Size() > 1<<18 {
		debug.FreeOSMemory()
	}
}

// checkpoint returns the one that the command line asks for, if any, for this very graph.
func (m *Model) checkpoint(operator *graph.Operator) *subspace.Checkpoint {
	if m.job == nil || m.job.Checkpoint == "" {
		return nil
	}
	c := subspace.Checkpoint{Path: m.job.Checkpoint, Every: m.job.CheckpointEvery, Note: m.job.Note}
	graph, _ := m.fingerprint(m.items) // the source is in memory
	c.Problem = fmt.Sprint(graph, m.info.Groups, ranks.All(m.world, checksum(operator.Rows())))
	return &c
}
