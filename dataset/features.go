package dataset

import (
	"context"
	"errors"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// ReadFeatures reads the features of a graph's items, for [eigenpair.PairsWithFeatures]. The file may be:
//
//   - a table with ids, as for [ReadTable]; the rows of an array are numbered;
//   - rows of an id, a feature and perhaps a value, or a sparse matrix;
//   - rows of an id and a text, as for [ReadText].
//
// Text gives [*eigenpair.Groups], and so do listed features if most are absent.
// All else gives a [*eigenpair.Table]. For new items, set Like and Dialect from [eigenpair.Model.FeatureLayout].
func ReadFeatures(ctx context.Context, path string, opts Options) (eigenpair.Input, error) {
	return readSource(ctx, path, opts, grid.ForTable, func(s *grid.Source) (eigenpair.Input, error) {
		s.OfFeatures = true
		g, err := openGrid(s)
		if err != nil {
			return nil, err
		}
		return readItemFeatures(g)
	})
}

func readItemFeatures(g *grid.Grid) (eigenpair.Input, error) {
	rest, id, err := chooseFeatureColumns(g, role.Thing)
	if err != nil {
		return nil, err
	}
	if id == noColumn && len(rest.columns) > 1 && len(g.Columns) == 0 && mayBeIDs(g, rest.columns) {
		id = rest.takeAt(0)
	}
	others := pickListed(g, rest)
	switch {
	case id == noColumn && g.Sample != nil:
		return nil, errors.New("no usual name says which column holds the items' ids; name it with `ID`")
	case id == noColumn:
	case len(g.Like) == 0 && len(rest.columns) == 1 && holdsText(g, rest.columns[0]):
		g.ID, g.Columns = "", []string{g.Spell(id), g.Spell(rest.columns[0])}
		g.Found.Form = grid.TextForm
		return readMessages(g)
	case listsFeatures(g, id, others, true):
		rest.remove(others...)
		list, err := readFeatureList(g, id, others, rest.ignored())
		if err == nil {
			err = list.refuseRepeats()
		}
		if err != nil {
			return nil, err
		}
		if len(g.Like) == 0 && (g.Model != nil || list.holdsCounts()) {
			return list.groups()
		}
		return list.table()
	}
	return readColumns(g, rest, id)
}

// pickListed returns the columns called feature and value if there are both, and otherwise all.
func pickListed(g *grid.Grid, rest *candidates) []int {
	feature := slices.IndexFunc(rest.columns, func(c int) bool { return role.Stem(g.ColumnName(c)) == "feature" })
	value := slices.IndexFunc(rest.columns, func(c int) bool { return role.Stem(g.ColumnName(c)) == "value" })
	if feature < 0 || value < 0 || role.IsNumbered(g.ColumnName(rest.columns[feature])) {
		return slices.Clone(rest.columns)
	}
	return []int{rest.columns[feature], rest.columns[value]}
}

// mayBeIDs reports whether the first of some columns plainly holds ids, whatever its name: it comes before
// a text or a feature, or its cells are distinct words.
func mayBeIDs(g *grid.Grid, columns []int) bool {
	first := grid.ProfileColumn(g.Sample, columns[0])
	return len(columns) == 2 && holdsText(g, columns[1]) || listsFeatures(g, columns[0], columns[1:], true) ||
		first.Words == len(g.Sample) && first.Distinct == first.Words && first.Words > 1
}

// holdsText reports whether a column holds texts, rather than one category or feature each.
func holdsText(g *grid.Grid, column int) bool {
	p := grid.ProfileColumn(g.Sample, column)
	return g.Model != nil && g.Model.Form == grid.TextForm || role.Prose.Has(g.ColumnName(column)) ||
		2*p.Phrases > p.Filled() && 2*p.Distinct > p.Filled()
}

// listsFeatures reports whether the columns beside the ids are a feature and perhaps its value. Where a table
// is expected, their names must say so. Otherwise it is enough that ids recur in a file without names.
func listsFeatures(g *grid.Grid, id int, others []int, expected bool) bool {
	if id == noColumn || len(others) == 0 || len(others) > 2 {
		return false
	}
	sameAsModel := g.Model != nil && g.Model.Form == grid.ListForm && (g.Names == nil || g.Model.HasNames(g.Names))
	if g.Found.Form == grid.ListForm || sameAsModel {
		return true
	}
	name := role.Stem(g.ColumnName(others[0]))
	if role.IsNumbered(g.ColumnName(others[0])) { // as "feature1" is, in a table
		return false
	}
	if len(others) == 2 && (name == "feature" || name == "variable") && role.Weight.Has(g.ColumnName(others[1])) {
		return true
	}
	return idsRecur(g, id) && (role.Feature.Has(name) || expected && g.Names == nil)
}

// idsRecur reports whether an id stands in several of the first rows.
func idsRecur(g *grid.Grid, id int) bool {
	ids := slices.Sorted(slices.Values(g.SampleColumn(id)))
	return len(slices.Compact(ids)) < len(g.Sample)
}
