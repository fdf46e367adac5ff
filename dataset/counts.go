package dataset

import (
	"context"
	"errors"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// ReadTableOrCounts is [ReadTable], but keeps a sparse matrix or rows of id,feature,value sparse if they
// are wide and mostly 0. They then give [*eigenpair.Groups] of the kind [eigenpair.KindCounts], with a
// group for each row that has an entry. For new rows, set Like and Dialect from the model.
func ReadTableOrCounts(ctx context.Context, path string, opts Options) (eigenpair.Input, error) {
	return readSource(ctx, path, opts, grid.ForTable, func(s *grid.Source) (eigenpair.Input, error) {
		s.MayBeCounts = len(s.Like) == 0
		g, err := openGrid(s)
		if err != nil {
			return nil, err
		}
		return readTableOrCounts(g)
	})
}

func readTableOrCounts(g *grid.Grid) (eigenpair.Input, error) {
	ofMatrix := g.Found.Form == grid.ListForm // which gives its entries only if they are counts
	rest, id, err := chooseFeatureColumns(g, role.ID)
	if err != nil {
		return nil, err
	}
	listed := slices.Clone(rest.columns)
	if id != noColumn && (idsRecur(g, id) || g.Model != nil && g.Model.Form == grid.ListForm) {
		listed = pickListed(g, rest)
	}
	switch {
	case listsFeatures(g, id, listed, false):
		rest.remove(listed...)
	case g.WantsCounts():
		return nil, errors.New("the model was made from sparse rows, " +
			"so it takes a sparse matrix or rows of id,feature,value")
	default:
		return readColumns(g, rest, id)
	}
	list, err := readFeatureList(g, id, listed, rest.ignored())
	if err == nil && !ofMatrix { // a matrix's repeated entries add up
		err = list.refuseRepeats()
	}
	if err != nil {
		return nil, err
	}
	name := func(i int) int32 { return list.entries[i].name }
	if !ofMatrix && !g.TakesAsCounts(list.ids.Len(), list.names.Len(), len(list.entries), name) {
		return list.table()
	}
	groups, err := list.groups()
	if err != nil {
		return nil, err
	}
	if !g.WantsCounts() {
		g.Notef("the table is wide and mostly 0, so it stays sparse: rows go together when they share features; " +
			"`NoStandardize` makes it dense, and pairs the nearest rows")
	}
	groups.Kind = eigenpair.KindCounts
	return groups, nil
}
