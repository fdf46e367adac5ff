package dataset

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// ReadBaskets reads one basket a row, with its items in any number of cells. A
// basket's id is its line number from 1, unless [Options.ID] names a column.
func ReadBaskets(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	return read(ctx, path, opts, grid.ForBaskets, readBaskets)
}

func readBaskets(g *grid.Grid) (*eigenpair.Groups, error) {
	only, err := g.Resolve("`Columns`", g.Columns...)
	if err != nil {
		return nil, err
	}
	skipped, err := g.Resolve("`Ignore`", g.Ignore...)
	if err != nil {
		return nil, err
	}
	id, err := newCandidates(g).takeID(nil)
	if err != nil {
		return nil, err
	}
	if id == noColumn {
		g.Assume("one basket a row, whose id is its line number")
	} else {
		g.Assume("one basket a row, with %s", describeIDs(g, id))
	}

	m := newMembership(g)
	var items []string
	err = g.Each(func() (err error) {
		basket := strconv.Itoa(g.Place())
		if id >= g.Len() {
			return g.Faultf("there is no id in %s", g.Describe(id))
		} else if id != noColumn {
			if basket, err = g.Key(id); err != nil {
				return err
			}
		}
		items = items[:0]
		for column := range g.Len() {
			wanted := column != id && !slices.Contains(skipped, column) && (only == nil || slices.Contains(only, column))
			if item := g.Text(column); wanted && item != "" {
				items = append(items, item)
			}
		}
		return m.add(basket, items)
	})
	if err != nil {
		return nil, err
	}
	if m.entries == 0 && g.Whole() {
		return nil, errors.New("no basket has an item")
	}
	m.empty.Report(g.Source, "left out baskets that have no items")
	return m.finish(eigenpair.KindBaskets), nil
}

// A membership collects which items are in which groups.
type membership struct {
	grid          *grid.Grid
	groups, items *numbering
	entries       int
	empty         grid.Tally // groups without items
}

func newMembership(g *grid.Grid) *membership {
	return &membership{grid: g, groups: newNumbering(g.Source, 1), items: newNumbering(g.Source, 1)}
}

func (m *membership) add(group string, items []string) error {
	if len(items) == 0 {
		m.empty.Add(grid.Quote(group))
	}
	if m.entries += len(items); m.entries > grid.MaxRows {
		return m.grid.Faultf("%w", fault.Limitf("the groups have more entries than the limit of %d", grid.MaxRows))
	}
	for _, item := range items {
		m.groups.add(group)
		m.items.add(item)
	}
	return nil
}

func (m *membership) finish(kind eigenpair.Kind) *eigenpair.Groups {
	groupIDs, itemIDs := m.groups.finish(), m.items.finish()
	return &eigenpair.Groups{Kind: kind, GroupIDs: groupIDs, ItemIDs: itemIDs, Group: m.groups.lanes[0], Item: m.items.lanes[0]}
}
