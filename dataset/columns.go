package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// noColumn stands for a column that the file does not have.
const noColumn = -1

// candidates holds the columns that have no use yet, in order.
type candidates struct {
	grid    *grid.Grid
	columns []int
	skipped []int // by the option Ignore
}

// newCandidates returns the columns that the option Columns gives, and the others that are not to be ignored.
func newCandidates(g *grid.Grid) (rest *candidates, given []int, err error) {
	if given, err = g.Resolve("`Columns`", g.Columns...); err != nil {
		return nil, nil, err
	}
	rest = &candidates{grid: g, columns: make([]int, g.ColumnCount())}
	if rest.skipped, err = g.Resolve("`Ignore`", g.Ignore...); err != nil {
		return nil, nil, err
	}
	g.Found.Ignore = fromOne(rest.skipped)
	for i := range rest.columns {
		rest.columns[i] = i
	}
	rest.remove(slices.Concat(given, rest.skipped)...)
	both := slices.IndexFunc(given, func(column int) bool { return slices.Contains(rest.skipped, column) })
	if both >= 0 && (g.Purpose.Joins() || !g.Purpose.HasNumbers()) {
		return nil, nil, fmt.Errorf("%s is in both `Columns` and `Ignore`", g.Describe(given[both]))
	}
	return rest, slices.DeleteFunc(given, func(column int) bool { return slices.Contains(rest.skipped, column) }), nil
}

// refuseSecondID is for when Columns has given the column of ids.
func refuseSecondID(g *grid.Grid) error {
	if g.ID != "" {
		return errors.New("`Columns` names the column of ids already, so leave out `ID`")
	}
	return nil
}

func (c *candidates) remove(columns ...int) {
	sorted := slices.Sorted(slices.Values(columns))
	c.columns = slices.DeleteFunc(c.columns, func(column int) bool {
		_, found := slices.BinarySearch(sorted, column)
		return found
	})
}

// take removes and returns the first column whose name matches, or noColumn.
func (c *candidates) take(match func(name string) bool) int {
	at := slices.IndexFunc(c.columns, func(column int) bool {
		return column < len(c.grid.Names) && match(c.grid.Names[column])
	})
	if at < 0 {
		return noColumn
	}
	return c.takeAt(at)
}

func (c *candidates) takeAt(at int) int {
	column := c.columns[at]
	c.columns = slices.Delete(c.columns, at, at+1)
	return column
}

// takeRole removes and returns the column with the most telling name for r, or noColumn.
func (c *candidates) takeRole(r role.Role) int {
	best, bestRank := noColumn, math.MaxInt
	for _, column := range c.columns {
		rank := r.Rank(c.grid.ColumnName(column))
		if rank >= 0 && rank < bestRank {
			best, bestRank = column, rank
		}
	}
	c.remove(best)
	return best
}

// takeRowIndex removes the columns without a name in a file that names the others,
// and returns the one that pandas or R wrote as a row index, or noColumn.
func (c *candidates) takeRowIndex() int {
	g, index := c.grid, noColumn
	c.columns = slices.DeleteFunc(c.columns, func(column int) bool {
		if column >= len(g.Names) || !role.IsUnnamed(g.Names[column]) {
			return false
		}
		if grid.ProfileColumn(g.Sample, column).Filled() == 0 {
			return true
		}
		if index == noColumn && (column == 0 || g.Names[column] != "") {
			index = column
		}
		return index == column
	})
	return index
}

// takeID removes and returns the column that names the rows, or noColumn. It is the
// one that the user gave, or "id", or a first column with a usual name, or a row index.
func (c *candidates) takeID(usual role.Role) (int, error) {
	index := c.takeRowIndex()
	if c.grid.ID != "" {
		given, err := c.grid.Resolve("`ID`", c.grid.ID)
		if err != nil {
			return noColumn, err
		}
		c.remove(given[0])
		return given[0], nil
	}
	id := c.take(func(name string) bool { return strings.EqualFold(name, "id") })
	if id != noColumn {
		return id, nil
	}
	first := grid.OneIf(index == 0)
	name := c.grid.ColumnName(first)
	if len(c.columns) > 0 && c.columns[0] == first && (role.EndsInID(name) || usual.Has(name) && !grid.HasDigit(name)) {
		return c.takeAt(0), nil
	}
	return index, nil
}

// ignored describes the columns left over, as the end of the line of assumptions.
func (c *candidates) ignored() string {
	if len(c.columns) == 0 {
		return ""
	}
	var names grid.Tally
	for _, column := range c.columns {
		names.Add(c.grid.Describe(column))
	}
	return "; ignoring " + names.String()
}

// describeIDs says where the ids of rows come from.
func describeIDs(g *grid.Grid, column int) string {
	if column == noColumn {
		return fmt.Sprintf("rows are numbered from %d", g.FirstID)
	}
	return "ids in " + g.Describe(column)
}

// rowIDs collects the distinct ids of rows.
type rowIDs struct {
	grid   *grid.Grid
	column int // or noColumn, to number the rows
	table  ident.Table
	counts []string // in place of the table, if the rows are numbered
}

// list returns the ids so far.
func (r *rowIDs) list() []string {
	if r.column == noColumn {
		return r.counts
	}
	return r.table.IDs()
}

// add records and returns the id of the current row.
func (r *rowIDs) add() (id string, err error) {
	if r.column == noColumn {
		id = r.grid.RowID()
		r.counts = append(r.counts, id)
		return id, cmp.Or(r.grid.Unordered, r.grid.Hold(bytesPerID+len(id)))
	}
	if id, err = r.grid.Key(r.column); err != nil {
		return "", err
	}
	known := r.table.Len()
	if int(r.table.Add(id)) < known {
		return "", r.grid.Faultf("the id %s in %s is used by an earlier row too; `ID` names another column of ids, "+
			"and `Ignore: %s` numbers the rows", grid.Quote(id), r.grid.Describe(r.column), r.grid.Spell(r.column))
	}
	return id, r.grid.Hold(bytesPerID + len(id))
}
