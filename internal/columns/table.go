// Package columns turns a table's cells into points, and finds each row's nearest others.
package columns

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/fault"
)

// Column describes one column of a table.
type Column struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"` // nil for a column of numbers
	Offset     float64  `json:"offset,omitempty"`     // what each cell stands above
}

// Table holds its rows one after another. A cell of a category column is an index into the
// column's categories. A missing cell is NaN.
type Table struct {
	IDs     []string
	Columns []Column
	Cells   []float32
}

// Row returns the cells of one row.
func (t Table) Row(i int) []float32 { return t.Cells[i*len(t.Columns):][:len(t.Columns)] }

// IsBlank reports whether all the cells of a row are missing.
func (t Table) IsBlank(row int) bool {
	return !slices.ContainsFunc(t.Row(row), func(cell float32) bool { return !isMissing(cell) })
}

func isMissing(cell float32) bool { return math.IsNaN(float64(cell)) }

// Validate checks the table's shape and its cells.
func (t Table) Validate() error {
	width := len(t.Columns)
	if len(t.IDs) == 0 || width == 0 || len(t.Cells) != len(t.IDs)*width {
		return fault.Errorf("a table of %d rows and %d columns cannot hold %d values", len(t.IDs), width, len(t.Cells))
	}
	for i, id := range t.IDs {
		for j, cell := range t.Row(i) {
			value := float64(cell)
			column := &t.Columns[j]
			if math.IsInf(value, 0) || math.IsInf(column.Offset, 0) || math.IsNaN(column.Offset) {
				return fault.Errorf("row %q, column %q: the value is not finite", id, column.Name)
			}
			if column.Categories == nil || isMissing(cell) {
				continue
			}
			if value < 0 || value >= float64(len(column.Categories)) || value != math.Floor(value) {
				return fault.Errorf("row %q, column %q: %g is not the index of a category", id, column.Name, value)
			}
		}
	}
	return nil
}

// IsSparse reports whether four cells in five are 0, as in counts of words.
func (t Table) IsSparse() bool {
	zeros := 0
	for i, cell := range t.Cells {
		if cell == 0 && t.Columns[i%len(t.Columns)].Categories == nil {
			zeros++
		}
	}
	return 5*zeros > 4*len(t.Cells)
}

// Width returns the number of coordinates of a point.
func Width(columns []Column) (width int) {
	for _, column := range columns {
		width += max(1, len(column.Categories))
	}
	return width
}

// Conform returns the table with other columns, those of a model. Columns are matched by name, and
// categories by text. A category that the model lacks becomes a missing cell, with a note.
func (t Table) Conform(columns []Column, notes *fault.Notes) (Table, error) {
	conformed := Table{IDs: t.IDs, Columns: columns, Cells: make([]float32, len(t.IDs)*len(columns))}
	unseen := 0
	for j, column := range columns {
		from, err := t.find(column, j)
		if err != nil {
			return conformed, err
		}
		given := t.Columns[from].Categories
		indices := make([]int, len(given)) // of the given categories among the model's
		for c, name := range given {
			indices[c] = slices.Index(column.Categories, name)
		}
		for i := range t.IDs {
			cell := t.Row(i)[from]
			switch {
			case isMissing(cell):
			case column.Categories == nil:
				cell = float32(float64(cell) + (t.Columns[from].Offset - column.Offset))
			case given == nil:
				return conformed, fault.Errorf("the column %q holds numbers where the model has categories",
					column.Name)
			case indices[int(cell)] < 0:
				cell = float32(math.NaN())
				unseen++
			default:
				cell = float32(indices[int(cell)])
			}
			conformed.Row(i)[j] = cell
		}
	}
	if unseen > 0 {
		notes.Addf("cells that count as missing, since the model has not seen their category: %d", unseen)
	}
	return conformed, nil
}

// find returns the index of a model's column in the table. It looks at the likely index first.
func (t Table) find(column Column, likely int) (int, error) {
	at := likely
	if at >= len(t.Columns) || t.Columns[at].Name != column.Name {
		at = slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column.Name })
	}
	if at < 0 {
		return 0, fault.Errorf("the column %q, which the model was made with, is missing", column.Name)
	}
	if given := t.Columns[at].Categories; len(given) > 0 && column.Categories == nil {
		return 0, fault.Errorf("the column %q holds text, such as %q, where the model has numbers",
			column.Name, given[0])
	}
	return at, nil
}
