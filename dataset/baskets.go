package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// ReadBaskets reads one basket a row, with its items in any number of cells. A basket's id is its line
// number from 1, unless a column holds ids. A matrix of quantities or of TRUE and FALSE is told by its gaps,
// and order lines by a header such as "order,item"; [Options.Layout] settles it.
func ReadBaskets(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	return read(ctx, path, opts, grid.ForBaskets, readBaskets)
}

func readBaskets(g *grid.Grid) (*eigenpair.Groups, error) {
	var err error
	if g.Layout == "" {
		if g.Layout, err = findBasketLayout(g); err != nil {
			return nil, err
		}
	}
	l := newGroupLinks(g)
	if g.Layout == grid.Lists {
		err = l.readBasketLists()
	} else {
		g.Width = g.ColumnCount()
		_, err = l.read()
	}
	if err != nil {
		return nil, err
	}
	l.empty.Report(g.Source, "left out baskets that have no items")
	return l.groups(eigenpair.KindBaskets, "no basket has an item")
}

// findBasketLayout tells lists of items from the other ways in which baskets are kept.
func findBasketLayout(g *grid.Grid) (grid.Layout, error) {
	picked := len(g.Columns) > 0 || g.ID != ""
	switch {
	case showsMatrix(g):
		return grid.Matrix, nil
	case !picked && namesOrderLines(g):
		return grid.Pairs, nil
	case g.Model != nil && g.Names == nil:
	case !picked && mayBeOrderLines(g):
		return "", errors.New("each row may be one line of an order, whose first cell is no item; `ReadGroups` reads " +
			"such rows, with `Columns: ORDER,ITEM` if there are more columns, " +
			"and `Layout: lists` makes each row a basket")
	case !picked && mayBeFullMatrix(g):
		return "", fmt.Errorf("the numbers below %s may be quantities or items; `Layout: matrix` reads quantities, "+
			"and `Layout: lists` reads items", grid.QuoteSome(g.Names))
	}
	return grid.Lists, nil
}

// namesOrderLines reports whether the header names one column like order and one like item.
func namesOrderLines(g *grid.Grid) bool {
	isItem := func(name string) bool { return role.Goods.Rank(name) >= 0 }
	tooLong := func(row []string) bool { return grid.FilledLength(row) > len(g.Names) }
	return slices.ContainsFunc(g.Names, func(name string) bool { return role.Picker.Rank(name) >= 0 }) &&
		slices.ContainsFunc(g.Names, isItem) && !slices.ContainsFunc(g.Sample, tooLong) &&
		!slices.ContainsFunc(g.Names, func(name string) bool { return isItem(name) && role.IsNumbered(name) })
}

// mayBeOrderLines reports whether the rows have one length, and the first column has many values
// that repeat and are in no other column.
func mayBeOrderLines(g *grid.Grid) bool {
	const leastOrders = 5
	firsts := map[string]bool{}
	for _, row := range g.Sample {
		if len(row) < 2 || grid.FilledLength(row) != grid.FilledLength(g.Sample[0]) {
			return false
		}
		firsts[row[0]] = true
	}
	if len(g.Sample) == 0 || len(g.Sample[0]) == 2 && role.EndsInID(g.ColumnName(0)) {
		return false // as lists with ids, these are read right
	}
	isFirst := func(cell string) bool { return firsts[cell] }
	return len(firsts) >= leastOrders && 3*len(firsts) <= 2*len(g.Sample) &&
		!slices.ContainsFunc(g.Sample, func(row []string) bool { return slices.ContainsFunc(row[1:], isFirst) })
}

// mayBeFullMatrix reports whether columns of numbers have names of their own, unlike "item1,item2".
func mayBeFullMatrix(g *grid.Grid) bool {
	m, err := chooseMatrixColumns(g)
	ragged := slices.ContainsFunc(g.Sample, func(row []string) bool { return len(row) != len(g.Names) })
	return err == nil && len(g.Sample) > 0 && !ragged && m.hasOwnNames(g) && m.holdsWeights(g)
}

// readBasketLists reads a basket from each row.
func (l *links) readBasketLists() error {
	g := l.grid
	list, err := chooseListColumns(g)
	if err != nil {
		return err
	}
	if list.id == noColumn {
		g.Assume("one basket a row, whose id is its line number")
	} else {
		g.Assume("one basket a row, with %s", describeIDs(g, list.id))
	}
	if list.padding != "" {
		g.Notef("%s at the end of a row is padding, and no item", grid.Quote(list.padding))
	}
	return g.Each(func() error {
		id, items, err := list.read(g)
		if err != nil {
			return err
		}
		return l.addAll(id, items)
	})
}

// listColumns are the columns of a file whose rows are lists.
type listColumns struct {
	id            int
	only, ignored []int // only is nil for all
	padding       string
	items         []string // of the last row
}

func chooseListColumns(g *grid.Grid) (*listColumns, error) {
	rest, only, err := newCandidates(g)
	if err != nil {
		return nil, err
	}
	list := &listColumns{only: only, ignored: rest.skipped, padding: findPadding(g.Sample)}
	if g.Purpose == grid.ForBaskets && g.Names != nil && !role.IsNumbered(g.Names[0]) {
		list.id, err = rest.takeID(role.Picker)
	} else {
		list.id, err = rest.takeID(nil)
	}
	if g.Model != nil && g.Model.Layout == grid.Lists {
		list.padding = g.Model.Padding
	}
	g.Found.Padding = list.padding
	recordColumns(g, list.id, only...)
	return list, err
}

// findPadding returns the cell, such as "nan" or "0", that fills short lists up to the length of the longest.
func findPadding(rows [][]string) string {
	padding := ""
	for _, row := range rows {
		n := len(row)
		if n != len(rows[0]) || n < 2 {
			return ""
		}
		last := row[n-1]
		filler := grid.IsMissing(last) || last == row[n-2] && (isAbsent(last) || last == "-1")
		if padding == "" && filler {
			padding = last
		}
	}
	for _, row := range rows {
		at := slices.Index(row, padding)
		if at >= 0 && slices.ContainsFunc(row[at:], func(cell string) bool { return cell != padding }) {
			return ""
		}
	}
	return padding
}

// read returns the id and the items of the current row. The items are valid until the next call.
func (c *listColumns) read(g *grid.Grid) (id string, items []string, err error) {
	switch {
	case c.id == noColumn:
		id, err = strconv.Itoa(g.Place()), g.Unordered
	case c.id >= g.Len():
		return "", nil, g.Faultf("there is no id in %s", g.Describe(c.id))
	default:
		if id, err = g.Key(c.id); err != nil {
			return "", nil, err
		}
	}
	c.items = c.items[:0]
	for column := range g.Len() {
		wanted := column != c.id && !slices.Contains(c.ignored, column) &&
			(c.only == nil || slices.Contains(c.only, column))
		item := g.Text(column)
		if wanted && item != "" && item != c.padding {
			c.items = append(c.items, item)
		}
	}
	return id, c.items, err
}
