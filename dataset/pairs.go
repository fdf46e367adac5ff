package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// ReadPairs reads rows of two ids and perhaps a weight. Ids are numbered in order of
// first appearance. A row of weight 0 is no pair, and ids that have no other are left
// out, with a note.
func ReadPairs(ctx context.Context, path string, opts Options) (*eigenpair.Pairs, error) {
	return read(ctx, path, opts, grid.ForPairs, func(g *grid.Grid) (*eigenpair.Pairs, error) {
		items := newNumbering(g.Source, 2)
		links, err := readLinks(g, items, items,
			"pairs of %s and %s, %s; both are one kind of thing and direction is ignored (user–item data wants `ReadGroups`)")
		if err != nil {
			return nil, err
		}
		ids := items.finish()
		noteLoneFirstRow(g, idLanes{ids, items.lanes})
		noteUnpaired(g, "ids", &items.table, &links.zero[0], &links.zero[1])
		return &eigenpair.Pairs{IDs: ids, First: items.lanes[0], Second: items.lanes[1], Weights: links.weights}, nil
	})
}

// ReadGroups reads rows of a group, an item and perhaps a weight, by the rules of [ReadPairs].
func ReadGroups(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	return read(ctx, path, opts, grid.ForGroups, func(g *grid.Grid) (*eigenpair.Groups, error) {
		m := newMembership(g)
		links, err := readLinks(g, m.groups, m.items, "groups in %s, items in %s, %s")
		if err != nil {
			return nil, err
		}
		groups := m.finish(eigenpair.KindGroups)
		groups.Weights = links.weights
		noteLoneFirstRow(g, idLanes{groups.GroupIDs, m.groups.lanes}, idLanes{groups.ItemIDs, m.items.lanes})
		noteUnpaired(g, "groups", &m.groups.table, &links.zero[0])
		noteUnpaired(g, "items", &m.items.table, &links.zero[1])
		return groups, nil
	})
}

// links holds what rows of two ids give, apart from the numbered ids.
type links struct {
	count   int
	weights []float32      // nil while all are 1
	zero    [2]ident.Table // the first and second ids of rows of weight 0
}

// readLinks feeds the two ids of each row to first and second. The layout is a
// format for the note, which takes the two columns and the weights.
func readLinks(g *grid.Grid, first, second *numbering, layout string) (*links, error) {
	if g.ID != "" || len(g.Ignore) > 0 {
		return nil, errors.New("`ID` and `Ignore` do not apply to pairs or groups; `Columns` picks their columns, and `ReadTable` reads rows of features")
	}
	columns, unused, err := chooseLinkColumns(g)
	if err != nil {
		return nil, err
	}
	weights := "no weights"
	if columns.weight != noColumn {
		weights = "weights in " + g.Describe(columns.weight)
	}
	g.Assume(layout, g.Describe(columns.first), g.Describe(columns.second), weights+unused.ignored())

	l := &links{}
	err = g.Each(func() error {
		a, b, weight, err := columns.read(g)
		switch {
		case err != nil:
			return err
		case weight == 0:
			l.zero[0].Add(a)
			l.zero[1].Add(b)
			return nil
		case weight != 1 && l.weights == nil:
			l.weights = append(slices.Repeat([]float32{1}, l.count), weight)
		case l.weights != nil:
			l.weights = append(grid.Grow(l.weights, 1, g.Fraction()), weight)
		}
		first.add(a)
		second.add(b)
		l.count++
		return nil
	})
	if err == nil && l.count == 0 && g.Whole() {
		err = errors.New("every weight is 0, so there are no pairs")
	}
	return l, err
}

// idLanes are some columns of numbers, and the ids that they stand for.
type idLanes struct {
	ids   []string
	lanes [][]int32
}

// noteLoneFirstRow points at a header of unusual names that was read as data: a first row
// of words that no other row has, in a file whose ids otherwise recur.
func noteLoneFirstRow(g *grid.Grid, kinds ...idLanes) {
	if g.Names != nil || g.Header != grid.HeaderAuto || len(g.Sample) == 0 || slices.ContainsFunc(g.Sample[0], grid.IsNumeral) {
		return
	}
	g.Together(func(w *ranks.World) {
		rows, mentions, distinct := ranks.Held(w, len(kinds[0].lanes[0])), 0, 0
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
			g.Notef("the first row is read as data, but looks like a header, since no other row has its ids: add `Header: HeaderPresent` to leave out %s", grid.QuoteSome(g.Sample[0]))
		}
	})
}

// mentionsOfFirstRow counts the cells that hold an id of the file's first row, which one rank has.
func (l idLanes) mentionsOfFirstRow(w *ranks.World, holder int) (count int) {
	var first []string
	for _, lane := range l.lanes {
		if len(lane) > 0 {
			first = append(first, l.ids[lane[0]])
		}
	}
	for _, id := range slices.Compact(ranks.Collect(w, first)[holder]) {
		number := int32(slices.Index(l.ids, id))
		for _, lane := range l.lanes {
			count += grid.CountFunc(lane, func(cell int32) bool { return cell == number })
		}
	}
	return count
}

// noteUnpaired names the ids that were seen at weight 0 and not kept.
func noteUnpaired(g *grid.Grid, what string, kept *ident.Table, seen ...*ident.Table) {
	var unpaired ident.Table
	for _, table := range seen {
		for _, id := range table.IDs() {
			if !kept.Has(id) {
				unpaired.Add(id)
			}
		}
	}
	g.Together(func(w *ranks.World) {
		ids := unpaired.IDs()
		if w != nil && ranks.Any(w, len(ids) > 0) { // another rank may have kept them
			var nowhere []string
			for i, place := range ident.Find(w, kept.IDs(), ids) {
				if place < 0 {
					nowhere = append(nowhere, ids[i])
				}
			}
			ids = nowhere
		}
		if len(ids) > 0 {
			g.Notef("left out %s that have no pair but of weight 0: %s", what, grid.QuoteSome(ids))
		}
	})
}

type linkColumns struct {
	first, second, weight int
}

func (c linkColumns) read(g *grid.Grid) (first, second string, weight float32, err error) {
	if first, err = g.Key(c.first); err != nil {
		return "", "", 0, err
	}
	if second, err = g.Key(c.second); err != nil || c.weight == noColumn {
		return first, second, 1, err
	}
	value, err := g.Value(c.weight)
	switch {
	case errors.Is(err, grid.ErrNotNumber):
		err = fmt.Errorf("%w; `Columns` picks the columns to read", err)
	case err != nil:
	case math.IsNaN(value):
		err = errors.New("is missing")
	case value < 0:
		err = errors.New("is negative")
	case math.IsInf(value, 0):
		err = errors.New("is not finite")
	case !grid.FitsFloat32(value) || value > 0 && float32(value) == 0:
		err = errors.New("is beyond the range of float32")
	default:
		return first, second, float32(value), nil
	}
	return "", "", 0, g.Faultf("the weight %s %v", grid.Quote(g.Text(c.weight)), err)
}

// chooseLinkColumns finds the ids and the weight: as the user gave them, by name, or by position.
func chooseLinkColumns(g *grid.Grid) (linkColumns, *candidates, error) {
	rest := newCandidates(g)
	if len(g.Columns) > 0 {
		given, err := g.Resolve("`Columns`", g.Columns...)
		if err != nil {
			return linkColumns{}, nil, err
		}
		if len(given) != 2 && len(given) != 3 {
			return linkColumns{}, nil, errors.New("`Columns` takes two ids and perhaps a weight, such as 1,2 or from,to,count")
		}
		rest.remove(given...)
		given = append(given, noColumn)
		return linkColumns{given[0], given[1], given[2]}, rest, nil
	}

	c := linkColumns{weight: noColumn}
	if g.Width > 2 {
		rest.takeRowIndex()
	}
	if len(rest.columns) > 2 {
		c.weight = rest.takeRole(slices.Concat(role.Weight, role.Role{"w", "wt", "n"})) // too short to show a header
	}
	var named bool
	if c.first, c.second, named = takeNamedIDs(rest); named {
		return c, rest, nil
	}
	switch n := len(rest.columns); {
	case n < 2:
		return c, nil, fmt.Errorf("found %s where two ids are needed; the separator may be a comma, semicolon, tab, bar or space", grid.Plural(n, "column"))
	case n > 3 || n == 3 && c.weight != noColumn:
		return c, nil, fmt.Errorf("there are %d columns, and no usual names say which hold the ids; pick them with `Columns`, such as `Columns: 1,2`, and add `ReadGroups` if they are users and items; rows of features want `ReadTable`, and lists of items `ReadBaskets`", g.Width)
	}
	c.first, c.second = rest.takeAt(0), rest.takeAt(0)
	for _, column := range []int{c.first, c.second} {
		if role.IsMeasure(g.ColumnName(column)) {
			return c, nil, fmt.Errorf("%s is named like a weight, so a column of ids is missing; "+
				"if it does hold ids, add `Columns: %d,%d`", g.Describe(column), c.first+1, c.second+1)
		}
	}
	if len(rest.columns) == 1 && !role.Time.Has(g.ColumnName(rest.columns[0])) {
		c.weight = rest.takeAt(0)
	}
	return c, rest, nil
}

// takeNamedIDs finds two columns named like source and target, user and item, or node1 and node2.
func takeNamedIDs(rest *candidates) (first, second int, found bool) {
	all := slices.Clone(rest.columns)
	for _, roles := range [][2]role.Role{{role.Source, role.Target}, {role.Group, role.Item}} {
		first, second = rest.takeRole(roles[0]), rest.takeRole(roles[1])
		if first != noColumn && second != noColumn {
			return first, second, true
		}
		rest.columns = slices.Clone(all)
	}
	names := rest.grid.Names
	twins := slices.DeleteFunc(all, func(column int) bool {
		name := rest.grid.ColumnName(column)
		return !role.Thing.Has(name) || !role.NameEnding.MatchString(role.Spell(name))
	})
	if len(twins) != 2 || role.Stem(names[twins[0]]) != role.Stem(names[twins[1]]) {
		return noColumn, noColumn, false
	}
	rest.remove(twins...)
	if names[twins[0]] > names[twins[1]] {
		slices.Reverse(twins)
	}
	return twins[0], twins[1], true
}
