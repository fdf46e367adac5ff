package dataset

import (
	"errors"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// links collects the pairs of a file, or the entries of its groups.
type links struct {
	grid          *grid.Grid
	first, second *numbering // the same one for pairs
	count         int
	weights       []float32      // nil while all are 1
	time          *timeColumn    // nil if entries have no times
	unlinked      [2]ident.Table // the first and second ids that were seen with no partner, or at weight 0
	empty         grid.Tally     // groups without items
}

func newPairLinks(g *grid.Grid) *links {
	items := newNumbering(g.Source, 2)
	return &links{grid: g, first: items, second: items}
}

func newGroupLinks(g *grid.Grid) *links {
	return &links{grid: g, first: newNumbering(g.Source, 1), second: newNumbering(g.Source, 1)}
}

// add records one pair, or one entry of a group. A weight of 0 is no pair: its ids are only
// remembered, so that a note can name those that have no other.
//
// Most files have no weights, so none is stored until the first that is not 1. The pairs before
// that one then get their 1s.
func (l *links) add(first, second string, weight float32) error {
	switch {
	case weight == 0:
		l.unlinked[0].Add(first)
		l.unlinked[1].Add(second)
		return nil
	case l.count == grid.MaxRows:
		return l.grid.Faultf("%w", fault.Limitf("there are more pairs or entries than the limit of %d", grid.MaxRows))
	case l.weights != nil: // Grow reserves room for the rest of the file, from the fraction that is read
		l.weights = append(grid.Grow(l.weights, 1, l.grid.Fraction()), weight)
	case weight != 1: // the first such weight
		l.weights = append(slices.Repeat([]float32{1}, l.count), weight)
	}
	l.count++
	if err := l.first.add(first); err != nil {
		return err
	}
	return l.second.add(second)
}

// addAll joins first to each of the others, with weight 1.
func (l *links) addAll(first string, others []string) error {
	if len(others) == 0 {
		l.empty.Add(grid.Quote(first))
	}
	for _, other := range others {
		if err := l.add(first, other, 1); err != nil {
			return err
		}
	}
	return nil
}

// pairs completes the reading of pairs. On ranks, the result is filled in once all have read.
func (l *links) pairs() (*eigenpair.Pairs, error) {
	pairs := &eigenpair.Pairs{Weights: l.weights}
	return pairs, l.grid.Together(func(w *ranks.World) error {
		if ranks.Total(w, l.count) == 0 {
			return errors.New("every weight is 0, so there are no pairs")
		}
		pairs.IDs = l.first.finish(w, 0)
		if l.grid.Layout == grid.Lists {
			l.grid.Found.InItems = text.SeparatorsIn(ranks.Collect(w, text.SeparatorsIn(pairs.IDs)))
		}
		pairs.Dialect = dialectOf(l.grid)
		pairs.First, pairs.Second = l.first.lanes[0], l.first.lanes[1]
		l.noteLoneFirstRow(w, l.first)
		l.noteUnlinked(w, "ids", l.first, &l.unlinked[0], &l.unlinked[1])
		return nil
	})
}

// groups is pairs for groups. The reason is that for which a file without entries is refused.
func (l *links) groups(kind eigenpair.Kind, reason string) (*eigenpair.Groups, error) {
	groups := &eigenpair.Groups{Kind: kind, Weights: l.weights}
	return groups, l.grid.Together(func(w *ranks.World) error {
		if ranks.Total(w, l.count) == 0 {
			return errors.New(reason)
		}
		var err error
		if groups.Times, err = l.time.times(); err != nil {
			return err
		}
		groups.GroupIDs = l.first.finish(w, 0)
		groups.ItemIDs = l.second.finish(w, 1)
		if l.grid.Layout == grid.Lists || kind == eigenpair.KindBaskets {
			l.grid.Found.InItems = text.SeparatorsIn(ranks.Collect(w, text.SeparatorsIn(groups.ItemIDs)))
		}
		groups.Dialect = dialectOf(l.grid)
		groups.Group, groups.Item = l.first.lanes[0], l.second.lanes[0]
		if kind == eigenpair.KindGroups {
			l.noteLoneFirstRow(w, l.first, l.second)
		}
		l.noteUnlinked(w, "groups", l.first, &l.unlinked[0])
		l.noteUnlinked(w, "items", l.second, &l.unlinked[1])
		return nil
	})
}

// noteLoneFirstRow points at a header of unusual names that was read as data: a first row
// of words that no other row has, in a file whose ids otherwise recur.
func (l *links) noteLoneFirstRow(w *ranks.World, kinds ...*numbering) {
	g := l.grid
	if g.Names != nil || g.Header != grid.HeaderAuto || len(g.Sample) == 0 ||
		slices.ContainsFunc(g.Sample[0], grid.IsNumeral) {
		return
	}
	rows := ranks.Held(w, l.count)
	mentions, distinct := 0, 0
	for _, kind := range kinds {
		mentions += kind.mentionsOfFirstRow(w, rows.Owner(0))
	}
	if rows.Total() < 3 || ranks.Total(w, mentions) > 2 {
		return
	}
	for _, kind := range kinds {
		distinct += ident.Count(w, kind.ids)
	}
	if distinct-2 <= rows.Total() {
		g.Notef("the first row is read as data, but looks like a header, since no other row has its ids: "+
			"add `Header: HeaderPresent` to leave out %s", grid.QuoteSome(g.Sample[0]))
	}
}

// noteUnlinked names the ids that were seen and not kept.
func (l *links) noteUnlinked(w *ranks.World, what string, kept *numbering, seen ...*ident.Table) {
	var lost ident.Table
	for _, table := range seen {
		for _, id := range table.IDs() {
			if !kept.table.Has(id) {
				lost.Add(id)
			}
		}
	}
	ids := lost.IDs()
	if w != nil && ranks.Any(w, len(ids) > 0) { // another rank may have kept them
		var nowhere []string
		for i, place := range ident.Find(w, kept.ids, ids) {
			if place < 0 {
				nowhere = append(nowhere, ids[i])
			}
		}
		ids = nowhere
	}
	if len(ids) > 0 {
		l.grid.Notef("left out %s that have no pair but of weight 0: %s", what, grid.QuoteSome(ids))
	}
}
