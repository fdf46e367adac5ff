package dataset

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair"
)

// ReadBaskets reads one basket a row, with its items in any number of cells. A
// basket's id is its line number from 1, unless [Options.ID] names a column.
func ReadBaskets(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	return read(ctx, path, opts, forBaskets, readBaskets)
}

func readBaskets(g *grid) (*eigenpair.Groups, error) {
	only, err := g.resolve("--columns", g.Columns...)
	if err != nil {
		return nil, err
	}
	skipped, err := g.resolve("--ignore", g.Ignore...)
	if err != nil {
		return nil, err
	}
	id, err := g.candidates().takeID(nil)
	if err != nil {
		return nil, err
	}
	if id == noColumn {
		g.assume("one basket a row, whose id is its line number")
	} else {
		g.assume("one basket a row, with %s", g.describeIDs(id))
	}

	m := newMembership(g)
	var items []string
	err = g.each(func() (err error) {
		basket := strconv.Itoa(g.place())
		if id >= g.length() {
			return g.faultf("there is no id in %s", g.describe(id))
		} else if id != noColumn {
			if basket, err = g.id(id); err != nil {
				return err
			}
		}
		items = items[:0]
		for column := range g.length() {
			wanted := column != id && !slices.Contains(skipped, column) && (only == nil || slices.Contains(only, column))
			if item := g.text(column); wanted && item != "" {
				items = append(items, item)
			}
		}
		return m.add(basket, items)
	})
	if err != nil {
		return nil, err
	}
	if m.entries == 0 && g.whole() {
		return nil, errors.New("no basket has an item")
	}
	m.empty.report(g.source, "left out baskets that have no items")
	return m.finish(eigenpair.KindBaskets), nil
}

// findBasketHeader returns 0 if the first row names the columns, as "item1,item2"
// does, and otherwise -1.
func findBasketHeader(s *source, rows sample) int {
	if len(rows) == 0 || s.Header == HeaderAbsent {
		return -1
	}
	e := weigh(rows[0].cells, rows[1:], givenNames(s.Options))
	if s.Header == HeaderPresent || e.given > 0 || e.names == e.filled && e.names > 1 && e.echoes == 0 && len(e.below) > 0 {
		return 0
	}
	return -1
}

// A membership collects which items are in which groups.
type membership struct {
	grid          *grid
	groups, items *numbering
	entries       int
	empty         tally // groups without items
}

func newMembership(g *grid) *membership {
	return &membership{grid: g, groups: newNumbering(g.source, 1), items: newNumbering(g.source, 1)}
}

func (m *membership) add(group string, items []string) error {
	if len(items) == 0 {
		m.empty.add(quote(group))
	}
	if m.entries += len(items); m.entries > maxRows {
		return m.grid.faultf("the groups have more entries than the limit of %d", maxRows)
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
