package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
)

// parseDialect returns nil for the empty dialect.
func parseDialect(dialect eigenpair.Dialect) (*grid.Dialect, error) {
	if dialect == "" {
		return nil, nil
	}
	d := &grid.Dialect{}
	if err := json.Unmarshal([]byte(dialect), d); err != nil {
		return nil, fmt.Errorf("the model's record of how its data was read is damaged: %w", err)
	}
	return d, nil
}

// dialectOf returns how a grid was read, once its reader has recorded the columns that it used.
func dialectOf(g *grid.Grid) eigenpair.Dialect {
	d := g.Found
	d.Encoding = g.Encoding
	d.Decimal = g.Decimal
	d.Plain = g.Format == text.PlainFormat
	d.Rows = g.Purpose == grid.ForTable || g.Purpose == grid.ForText
	d.Layout = g.Layout
	d.Names = g.Names
	d.Width = g.ColumnCount()
	record, _ := json.Marshal(d) // it holds only text and whole numbers
	return eigenpair.Dialect(record)
}

// recordColumns notes for the dialect which columns were used. Any may be noColumn.
func recordColumns(g *grid.Grid, id int, columns ...int) {
	g.Found.ID = id + 1
	g.Found.Columns = fromOne(columns)
}

func fromOne(columns []int) (numbers []int) {
	for _, column := range columns {
		if column != noColumn {
			numbers = append(numbers, column+1)
		}
	}
	return numbers
}

// followModel gives a file for a model the layout and the columns of the model's own data, if it has
// the same shape: the same names, or no names and as many columns. Options come first.
func followModel(g *grid.Grid) {
	d := g.Model
	if d == nil || g.Format == text.PlainFormat {
		return
	}
	picked := len(g.Columns)+len(g.Ignore) > 0 || g.ID != ""
	if g.Names == nil {
		if picked || !hasModelsWidth(g) {
			return
		}
		if d.Names != nil {
			g.SetNames(d.Names)
			g.Format += ", with the columns of the model's data"
		}
	}
	sameNames := g.Names == nil || d.HasNames(g.Names)
	if g.Layout == "" && sameNames && (d.Layout != grid.Lists || g.Width == 0) {
		g.Layout = d.Layout
	}
	if g.Layout != d.Layout {
		return
	}
	columns := findModelColumns(g, d.Columns)
	leftSomeOut := d.Width > len(d.Columns)
	if len(g.Columns) == 0 && len(columns) == len(d.Columns) && (sameNames || leftSomeOut) && !picked {
		g.Columns = columns
	}
	if len(g.Ignore) == 0 && !picked {
		g.Ignore = findModelColumns(g, d.Ignore)
	}
	id := findModelColumns(g, []int{d.ID})
	if len(id) == 1 && !picked {
		g.ID = id[0]
	}
}

// hasModelsWidth reports whether a file without names can have the columns of the model's data.
func hasModelsWidth(g *grid.Grid) bool {
	d := g.Model
	switch {
	case d.Layout == grid.Lists:
		return g.Width == 0 && d.Names == nil // any list has as many cells, so nothing shows that it has an id
	case g.ColumnCount() != d.Width:
		return false
	case d.Layout == grid.Matrix: // and not lists of as many items
		m, err := chooseMatrixColumns(g)
		return err == nil && m.holdsWeights(g)
	}
	return true
}

// findModelColumns returns the numbers that some columns of the model's data have in this file, if it has them.
func findModelColumns(g *grid.Grid, columns []int) (found []string) {
	d := g.Model
	for _, column := range columns {
		matches := g.Named(d.Name(column))
		switch {
		case column < 1:
		case g.Names == nil || slices.Equal(g.Names, d.Names):
			found = append(found, strconv.Itoa(column))
		case d.Name(column) != "" && len(matches) == 1:
			found = append(found, strconv.Itoa(matches[0]+1))
		}
	}
	return found
}
