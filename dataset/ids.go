package dataset

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
)

// ReadIDs reads a list of ids: one a line, or a column of a table. That is the one that is named
// like ids, or else the first. A lone column's name is kept, since it could be an id. The result is not nil.
func ReadIDs(ctx context.Context, path string, opts Options) ([]string, error) {
	return read(ctx, path, opts, grid.ForText, func(g *grid.Grid) ([]string, error) {
		column, err := chooseIDColumn(g)
		if err != nil {
			return nil, err
		}
		if g.Format == text.PlainFormat {
			g.Assume("one id a line")
		} else {
			g.Assume("ids in %s", g.Describe(column))
		}
		ids := []string{}
		err = g.Each(func() error {
			id := strings.Clone(g.Text(column))
			if g.Format == text.PlainFormat && len(id) > 1 && id[0] == '"' && id[len(id)-1] == '"' {
				id = strings.ReplaceAll(id[1:len(id)-1], `""`, `"`) // a CSV of one column
			}
			if id != "" {
				ids = append(ids, id)
			}
			return g.Hold(bytesPerID + len(id))
		})
		return ids, err
	})
}

func chooseIDColumn(g *grid.Grid) (int, error) {
	rest, given, err := newCandidates(g)
	switch {
	case err != nil:
		return noColumn, err
	case len(given) > 1:
		return noColumn, errors.New("`Columns` takes the one column of ids")
	case len(given) == 1:
		return given[0], refuseSecondID(g)
	}
	id, err := rest.takeID(role.Goods)
	if id == noColumn || g.ID == "" && role.IsUnnamed(g.ColumnName(id)) {
		id = rest.takeRole(role.Goods)
	}
	if id == noColumn && len(rest.columns) > 0 {
		id = rest.columns[0]
	}
	if id == noColumn {
		return id, cmp.Or(err, errors.New("there is no column of ids"))
	}
	return id, err
}

// ReadIDPairs reads the two ids of every row, in order. It finds their columns as [ReadGroups] does, and
// ignores any others.
func ReadIDPairs(ctx context.Context, path string, opts Options) (first, second []string, err error) {
	lists, err := read(ctx, path, opts, grid.ForGroups, func(g *grid.Grid) (lists [2][]string, err error) {
		if g.Layout == grid.Lists || g.Layout == grid.Matrix {
			return lists, errors.New("the pairs to score must have a row each, so leave out `Layout`")
		}
		c, _, err := chooseLinkColumns(g)
		if err != nil {
			return lists, err
		}
		g.Assume("pairs to score in %s and %s", g.Describe(c.first), g.Describe(c.second))
		err = g.Each(func() error {
			for i, column := range []int{c.first, c.second} {
				id, err := g.Key(column)
				if err := cmp.Or(err, g.Hold(bytesPerID+len(id))); err != nil {
					return err
				}
				lists[i] = append(lists[i], strings.Clone(id))
			}
			return nil
		})
		return lists, err
	})
	return lists[0], lists[1], err
}
