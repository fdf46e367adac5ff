package records

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// periods has the usual names of the keys by which a data set is cut into stretches of time.
var periods = slices.Concat(role.Time, role.Role{"month", "week", "day", "hour", "dt", "ds"})

// offeredFields returns the fields that become columns. Where every column is taken for an id, an item
// or a coordinate, a folder key is one only if an option names it or it may well be meant.
func offeredFields(s *grid.Source, fields []Field) (offered []int) {
	given := slices.Concat(s.Columns, s.Ignore, []string{s.ID})
	for _, condition := range s.Where {
		column, _, _ := grid.SplitCondition(condition)
		given = append(given, column)
	}
	var unused grid.Tally
	for i, field := range fields {
		isGiven := slices.ContainsFunc(given, func(name string) bool {
			return role.Spell(name) == role.Spell(field.Name)
		})
		switch {
		case field.Origin != FolderKey || isGiven || s.Purpose == grid.ForTable:
		case role.EndsInID(field.Name):
		case periods.Has(field.Name) || s.Purpose == grid.ForBaskets || s.Purpose == grid.ForVectors:
			unused.Add(grid.Quote(field.Name))
			continue
		}
		offered = append(offered, i)
	}
	unused.Report(s, "keys in the names of folders are left out, unless an option names them")
	return offered
}

// useKeys gives the pandas index and the folder keys the part that they have as the first columns of
// a text file. They come last in the grid, so that they shift the number of no other column.
func useKeys(g *grid.Grid, columnsFrom func(Origin) []int) error {
	index := slices.DeleteFunc(columnsFrom(Index), func(column int) bool { return role.IsUnnamed(g.Names[column]) })
	if g.Purpose.Joins() && g.Layout != grid.Matrix {
		return joinKeys(g, index, columnsFrom(FolderKey), columnsFrom(Stored))
	}
	if g.ID != "" || len(g.Named(grid.IDName)) > 0 || g.Purpose == grid.ForQuestions {
		return nil
	}
	taken := takenColumns(g)
	index = slices.DeleteFunc(index, func(column int) bool { return slices.Contains(taken, column) })
	switch {
	case len(index) == 0 || g.Purpose != grid.ForTable && g.Purpose != grid.ForVectors && len(g.Columns) > 1:
	case len(index) == 1:
		g.ID = strconv.Itoa(index[0] + 1)
	case len(g.Columns) == 0:
		return fmt.Errorf("the index has several levels; "+
			"`ID: %s` takes the ids from one, and `Ignore: %s` leaves them out",
			g.Spell(index[0]), spell(g, index...))
	}
	return nil
}

// takenColumns returns those to which the options give another use than naming the rows.
func takenColumns(g *grid.Grid) (taken []int) {
	for _, name := range slices.Concat(g.Columns, g.Ignore) {
		columns, _ := g.Resolve("", name) // the reader reports a failure
		taken = append(taken, columns...)
	}
	for _, column := range g.Like {
		taken = append(taken, g.Named(column.Name)...)
	}
	return taken
}

// joinKeys picks the columns of pairs or groups, unless the options or the names do.
func joinKeys(g *grid.Grid, index, folderKeys, stored []int) error {
	unused := takenColumns(g)
	isUnused := func(column int) bool { return slices.Contains(unused, column) }
	index = slices.DeleteFunc(index, isUnused)
	stored = slices.DeleteFunc(stored, isUnused)
	keys := slices.Concat(index, slices.DeleteFunc(folderKeys, isUnused))
	if len(keys) == 0 || len(keys)+len(stored) < 2 || len(g.Columns) > 0 || namesBothIDs(g.Names) {
		return nil
	}
	weights := slices.DeleteFunc(slices.Clone(stored),
		func(column int) bool { return !role.IsMeasure(g.Names[column]) })
	columns := slices.Concat(keys, stored)
	switch {
	case len(columns) <= 2:
	case len(columns) == 3 && slices.Equal(weights, columns[2:]):
	case len(index) == 2 && len(stored) == 1 && !role.Time.Has(g.Names[stored[0]]):
		columns = slices.Concat(index, stored)
	case len(index) == 2:
		columns = slices.Concat(index, weights[:min(1, len(weights))])
	default:
		own := slices.Concat(stored, keys)
		return fmt.Errorf("%s is an index or a key in the names of folders, and may be one of the two ids; "+
			"`Columns: %s` reads it, and `Columns: %s` does not",
			g.Describe(keys[0]), spell(g, columns[:2]...), spell(g, own[:2]...))
	}
	for _, column := range columns {
		g.Columns = append(g.Columns, strconv.Itoa(column+1))
	}
	return nil
}

// namesBothIDs reports whether two columns are named like source and target, user and item, or node1 and node2.
func namesBothIDs(names []string) bool {
	has := func(r role.Role) bool {
		return slices.ContainsFunc(names, func(name string) bool { return r.Rank(name) >= 0 })
	}
	stems := map[string]int{}
	for _, name := range names {
		if role.Thing.Has(name) && role.IsNumbered(name) {
			stems[role.Stem(name)]++
		}
	}
	twins := slices.ContainsFunc(names, func(name string) bool { return stems[role.Stem(name)] == 2 })
	return twins || has(role.Source) && has(role.Target) || has(role.Group) && has(role.Item)
}

// spell names some columns as an option would.
func spell(g *grid.Grid, columns ...int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = g.Spell(column)
	}
	return strings.Join(names, ",")
}
