package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ident"
)

// noColumn stands for a column that the file does not have.
const noColumn = -1

// positionalName names a column that the file leaves unnamed.
func positionalName(column int) string { return "column " + strconv.Itoa(column+1) }

// columnName returns the name of a column, or the empty string.
func (g *grid) columnName(column int) string {
	if column >= len(g.names) {
		return ""
	}
	return g.names[column]
}

// describe names a column in a message.
func (g *grid) describe(column int) string {
	if name := g.columnName(column); name != "" {
		return "column " + quote(name)
	}
	return positionalName(column)
}

// columnCount is the width, or for ragged rows the most that a row can have.
func (g *grid) columnCount() int {
	if g.width == 0 {
		return maxColumns
	}
	return g.width
}

// named returns the columns called name: exactly so if there are any, or else but
// for letter case, spaces, hyphens and underscores.
func (g *grid) named(name string) []int {
	if g.bySpelling == nil {
		g.bySpelling = map[string][]int{}
		for column, name := range g.names {
			key := squeeze(cmp.Or(name, positionalName(column)))
			g.bySpelling[key] = append(g.bySpelling[key], column)
		}
	}
	loose := g.bySpelling[squeeze(name)]
	if exact := slices.DeleteFunc(slices.Clone(loose), func(column int) bool { return g.names[column] != name }); len(exact) > 0 {
		return exact
	}
	return loose
}

func squeeze(name string) string { return strings.ReplaceAll(spell(name), " ", "") }

// resolve returns the columns that the user gave to flag, by name or by number.
func (g *grid) resolve(flag string, given ...string) ([]int, error) {
	var columns []int
	for _, name := range given {
		name = ident.Clean(name)
		matches := g.named(name)
		if n, err := strconv.Atoi(name); err == nil && 1 <= n && n <= g.columnCount() {
			matches = []int{n - 1}
		}
		switch {
		case len(matches) > 1:
			return nil, fmt.Errorf("%s: several columns are called %s; give a number", flag, quote(name))
		case len(matches) == 0 && g.names == nil:
			return nil, fmt.Errorf("%s: there is no column %s; the columns have no names, so give a number from 1 to %d", flag, quote(name), g.columnCount())
		case len(matches) == 0:
			return nil, fmt.Errorf("%s: there is no column %s among %s", flag, quote(name), quoteSome(g.names))
		case slices.Contains(columns, matches[0]):
			return nil, fmt.Errorf("%s: %s is given twice", flag, g.describe(matches[0]))
		}
		columns = append(columns, matches[0])
	}
	return columns, nil
}

// candidates holds the columns that have no use yet, in order.
type candidates struct {
	grid    *grid
	columns []int
}

func (g *grid) candidates() *candidates {
	c := &candidates{g, make([]int, max(g.width, len(g.names)))}
	for i := range c.columns {
		c.columns[i] = i
	}
	return c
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
		return column < len(c.grid.names) && match(c.grid.names[column])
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
func (c *candidates) takeRole(r role) int {
	best, bestRank := noColumn, math.MaxInt
	for _, column := range c.columns {
		if rank := r.rank(c.grid.columnName(column)); rank >= 0 && rank < bestRank {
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
		if column >= len(g.names) || !isUnnamed(g.names[column]) {
			return false
		}
		if profileColumn(g.sample, column).filled() == 0 {
			return true
		}
		if index == noColumn && (column == 0 || g.names[column] != "") {
			index = column
		}
		return index == column
	})
	return index
}

// takeID removes and returns the column that names the rows, or noColumn. It is the
// one that the user gave, or "id", or a first column with a usual name, or a row index.
func (c *candidates) takeID(usual role) (int, error) {
	index := c.takeRowIndex()
	if c.grid.ID != "" {
		given, err := c.grid.resolve("--id", c.grid.ID)
		if err != nil {
			return noColumn, err
		}
		c.remove(given[0])
		return given[0], nil
	}
	if id := c.take(func(name string) bool { return strings.EqualFold(name, "id") }); id != noColumn {
		return id, nil
	}
	if first := oneIf(index == 0); len(c.columns) > 0 && c.columns[0] == first {
		if name := c.grid.columnName(first); endsInID(name) || usual.has(name) && !hasDigit(name) {
			return c.takeAt(0), nil
		}
	}
	return index, nil
}

// ignored describes the columns left over, as the end of the line of assumptions.
func (c *candidates) ignored() string {
	if len(c.columns) == 0 {
		return ""
	}
	var names tally
	for _, column := range c.columns {
		names.add(c.grid.describe(column))
	}
	return "; ignoring " + names.String()
}

// describeIDs says where the ids of rows come from.
func (g *grid) describeIDs(column int) string {
	if column == noColumn {
		return fmt.Sprintf("rows are numbered from %d", g.firstID)
	}
	return "ids in " + g.describe(column)
}

// rowIDs collects the distinct ids of rows.
type rowIDs struct {
	grid   *grid
	column int // or noColumn, to number the rows
	table  ident.Table
}

// add records and returns the id of the current row.
func (r *rowIDs) add() (id string, err error) {
	if r.column == noColumn {
		id = r.grid.rowID()
	} else if id, err = r.grid.id(r.column); err != nil {
		return "", err
	}
	if known := r.table.Len(); int(r.table.Add(id)) < known {
		return "", r.grid.faultf("the id %s in %s is used by an earlier row too; --id and --ignore say which column holds ids",
			quote(id), r.grid.describe(r.column))
	}
	return id, nil
}
