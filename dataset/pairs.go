package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// ReadPairs reads rows of two ids and perhaps a weight. Ids are numbered in order of
// first appearance. A row of weight 0 is no pair, and ids that have no other are left
// out, with a note.
func ReadPairs(ctx context.Context, path string, opts Options) (*eigenpair.Pairs, error) {
	return read(ctx, path, opts, forPairs, func(g *grid) (*eigenpair.Pairs, error) {
		items := newNumbering(g.source, 2)
		links, err := readLinks(g, items, items,
			"pairs of %s and %s, %s; both are one kind of thing and direction is ignored (user–item data wants --as groups)")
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
	return read(ctx, path, opts, forGroups, func(g *grid) (*eigenpair.Groups, error) {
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
func readLinks(g *grid, first, second *numbering, layout string) (*links, error) {
	if g.ID != "" || len(g.Ignore) > 0 {
		return nil, errors.New("--id and --ignore do not apply to pairs or groups; --columns picks their columns, and --as table reads rows of features")
	}
	columns, unused, err := chooseLinkColumns(g)
	if err != nil {
		return nil, err
	}
	weights := "no weights"
	if columns.weight != noColumn {
		weights = "weights in " + g.describe(columns.weight)
	}
	g.assume(layout, g.describe(columns.first), g.describe(columns.second), weights+unused.ignored())

	l := &links{}
	err = g.each(func() error {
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
			l.weights = append(grow(l.weights, 1, g.share()), weight)
		}
		first.add(a)
		second.add(b)
		l.count++
		return nil
	})
	if err == nil && l.count == 0 && g.whole() {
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
func noteLoneFirstRow(g *grid, kinds ...idLanes) {
	if g.names != nil || g.Header != HeaderAuto || len(g.sample) == 0 || slices.ContainsFunc(g.sample[0], isNumeral) {
		return
	}
	g.together(func(w *ranks.World) {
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
			g.notef("the first row is read as data, but looks like a header, since no other row has its ids: add --header to leave out %s", quoteSome(g.sample[0]))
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
			count += countFunc(lane, func(cell int32) bool { return cell == number })
		}
	}
	return count
}

// noteUnpaired names the ids that were seen at weight 0 and not kept.
func noteUnpaired(g *grid, what string, kept *ident.Table, seen ...*ident.Table) {
	var unpaired ident.Table
	for _, table := range seen {
		for _, id := range table.IDs() {
			if !kept.Has(id) {
				unpaired.Add(id)
			}
		}
	}
	g.together(func(w *ranks.World) {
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
			g.notef("left out %s that have no pair but of weight 0: %s", what, quoteSome(ids))
		}
	})
}

type linkColumns struct {
	first, second, weight int
}

func (c linkColumns) read(g *grid) (first, second string, weight float32, err error) {
	if first, err = g.id(c.first); err != nil {
		return "", "", 0, err
	}
	if second, err = g.id(c.second); err != nil || c.weight == noColumn {
		return first, second, 1, err
	}
	value, err := g.value(c.weight)
	switch {
	case errors.Is(err, errNotNumber):
		err = fmt.Errorf("%w; --columns picks the columns to read", err)
	case err != nil:
	case math.IsNaN(value):
		err = errors.New("is missing")
	case value < 0:
		err = errors.New("is negative")
	case math.IsInf(value, 0):
		err = errors.New("is not finite")
	case !fitsFloat32(value) || value > 0 && float32(value) == 0:
		err = errors.New("is beyond the range of float32")
	default:
		return first, second, float32(value), nil
	}
	return "", "", 0, g.faultf("the weight %s %v", quote(g.text(c.weight)), err)
}

// chooseLinkColumns finds the ids and the weight: as the user gave them, by name, or by position.
func chooseLinkColumns(g *grid) (linkColumns, *candidates, error) {
	rest := g.candidates()
	if len(g.Columns) > 0 {
		given, err := g.resolve("--columns", g.Columns...)
		if err != nil {
			return linkColumns{}, nil, err
		}
		if len(given) != 2 && len(given) != 3 {
			return linkColumns{}, nil, errors.New("--columns takes two ids and perhaps a weight, such as 1,2 or from,to,count")
		}
		rest.remove(given...)
		given = append(given, noColumn)
		return linkColumns{given[0], given[1], given[2]}, rest, nil
	}

	c := linkColumns{weight: noColumn}
	if g.width > 2 {
		rest.takeRowIndex()
	}
	if len(rest.columns) > 2 {
		c.weight = rest.takeRole(slices.Concat(weightRole, role{"w", "wt", "n"})) // too short to show a header
	}
	var named bool
	if c.first, c.second, named = takeNamedIDs(rest); named {
		return c, rest, nil
	}
	switch n := len(rest.columns); {
	case n < 2:
		return c, nil, fmt.Errorf("found %s where two ids are needed; the separator may be a comma, semicolon, tab, bar or space", plural(n, "column"))
	case n > 3 || n == 3 && c.weight != noColumn:
		return c, nil, fmt.Errorf("there are %d columns, and no usual names say which hold the ids; pick them with --columns, such as --columns 1,2, and add --as groups if they are users and items; rows of features want --as table, and lists of items --as baskets", g.width)
	}
	c.first, c.second = rest.takeAt(0), rest.takeAt(0)
	for _, column := range []int{c.first, c.second} {
		if isMeasure(g.columnName(column)) {
			return c, nil, fmt.Errorf("%s is named like a weight, so a column of ids is missing; "+
				"if it does hold ids, add `Columns: %d,%d`", g.describe(column), c.first+1, c.second+1)
		}
	}
	if len(rest.columns) == 1 && !timeRole.has(g.columnName(rest.columns[0])) {
		c.weight = rest.takeAt(0)
	}
	return c, rest, nil
}

// takeNamedIDs finds two columns named like source and target, user and item, or node1 and node2.
func takeNamedIDs(rest *candidates) (first, second int, found bool) {
	all := slices.Clone(rest.columns)
	for _, roles := range [][2]role{{sourceRole, targetRole}, {groupRole, itemRole}} {
		first, second = rest.takeRole(roles[0]), rest.takeRole(roles[1])
		if first != noColumn && second != noColumn {
			return first, second, true
		}
		rest.columns = slices.Clone(all)
	}
	names := rest.grid.names
	twins := slices.DeleteFunc(all, func(column int) bool {
		name := rest.grid.columnName(column)
		return !thingRole.has(name) || !nameEnding.MatchString(spell(name))
	})
	if len(twins) != 2 || stem(names[twins[0]]) != stem(names[twins[1]]) {
		return noColumn, noColumn, false
	}
	rest.remove(twins...)
	if names[twins[0]] > names[twins[1]] {
		slices.Reverse(twins)
	}
	return twins[0], twins[1], true
}
