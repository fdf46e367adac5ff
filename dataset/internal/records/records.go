// Package records lays out records of named fields, some of them lists, as rows of cells.
// Parquet files hold such records, and so do the JSON lines that this package reads.
package records

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

const (
	// Lookahead is the most records that are read to learn the length of a list.
	Lookahead = 10_000

	maxSampleCells = 1 << 20
)

// A Field is one named value, or list of values, of every record.
type Field struct {
	Name   string
	List   bool
	Origin Origin
}

// Origin says what a field is to the file.
type Origin int

// The origins.
const (
	Stored    Origin = iota
	Index            // pandas names the rows by it
	FolderKey        // it is in the name of a folder: year=2024
)

// A Reader steps through records. Its methods are those of a [grid.Cursor], for one value of a field.
type Reader interface {
	Next() error
	// Rewind goes back to before the first record. It is called once, after at most [Lookahead] records.
	Rewind() error
	Line() int
	// Count returns the number of values in a field. A null has none.
	Count(field int) int
	Text(field, value int) string
	Number(field, value int) (float64, bool)
}

// Open returns the grid of some records. Each element of a list is a column, such as "embedding[0]",
// except that a list of a basket's items may have any length.
func Open(s *grid.Source, format string, fields []Field, r Reader) (*grid.Grid, error) {
	g := &grid.Grid{Source: s, Format: format}
	offered := offeredFields(s, fields)
	if s.HasLists() && slices.ContainsFunc(fields, func(f Field) bool { return f.List }) {
		return g, openLists(g, fields, offered, r)
	}
	rows := &flatRows{Reader: r, grid: g, fields: fields, widths: make([]int, len(fields))}
	sample, err := rows.lookAhead()
	if err != nil {
		return nil, err
	}
	names, err := rows.layOut(offered)
	if err != nil {
		return nil, err
	}
	g.Cursor = rows
	g.SetNames(names)
	for _, record := range sample {
		cells := make([]string, len(rows.cells))
		for i, c := range rows.cells {
			if c.value < len(record[c.field]) {
				cells[i] = record[c.field][c.value]
			}
		}
		g.Sample = append(g.Sample, cells)
	}
	return g, cmp.Or(useKeys(g, rows.columnsFrom), r.Rewind())
}

// A cell is one value of a field.
type cell struct{ field, value int }

// flatRows is a cursor that gives each field a fixed number of cells.
type flatRows struct {
	Reader
	grid   *grid.Grid
	fields []Field
	widths []int // of each field
	cells  []cell
	fault  error // found in a cell of this row. A list that nobody reads may have any length.
}

// lookAhead takes each field's width from its first value, and returns the texts of the first records.
func (f *flatRows) lookAhead() (sample [][][]string, err error) {
	sampled := 0 // cells
	for seen := range Lookahead {
		sampling := seen < grid.SampleRows && sampled < maxSampleCells
		if !sampling && !f.lacksWidth() {
			break
		}
		if err := f.Reader.Next(); err != nil {
			if seen == 0 {
				return nil, cmp.Or(grid.UnlessEOF(err), grid.ErrNoRows)
			}
			return sample, grid.UnlessEOF(err)
		}
		for field := range f.fields {
			f.widths[field] = cmp.Or(f.widths[field], f.Count(field))
			sampled += max(1, f.Count(field))
		}
		if sampling {
			sample = append(sample, f.texts())
		}
	}
	return sample, nil
}

func (f *flatRows) lacksWidth() bool {
	for i, field := range f.fields {
		if field.List && f.widths[i] == 0 {
			return true
		}
	}
	return false
}

// texts returns the values of each field of the record.
func (f *flatRows) texts() [][]string {
	record := make([][]string, len(f.fields))
	for field := range record {
		for value := range f.Count(field) {
			record[field] = append(record[field], f.Reader.Text(field, value))
		}
	}
	return record
}

// layOut gives cells to some of the fields, and returns their names.
func (f *flatRows) layOut(offered []int) (names []string, err error) {
	for _, i := range offered {
		f.widths[i] = max(1, f.widths[i])
		if len(names)+f.widths[i] > grid.MaxColumns {
			return nil, fault.Limitf("a row has more cells than the limit of %d", grid.MaxColumns)
		}
		for value := range f.widths[i] {
			name := f.fields[i].Name
			if f.fields[i].List {
				name = grid.ElementName(name, value)
			}
			names = append(names, name)
			f.cells = append(f.cells, cell{i, value})
		}
	}
	return names, nil
}

// columnsFrom returns the columns of the fields that have this origin.
func (f *flatRows) columnsFrom(origin Origin) (columns []int) {
	for column, c := range f.cells {
		if f.fields[c.field].Origin == origin {
			columns = append(columns, column)
		}
	}
	return columns
}

func (f *flatRows) Next() error {
	if f.fault != nil {
		return f.fault
	}
	return f.Reader.Next()
}

func (f *flatRows) Len() int { return len(f.cells) }

func (f *flatRows) Text(column int) string {
	c := f.cells[column]
	switch f.Count(c.field) {
	case f.widths[c.field]:
		return f.Reader.Text(c.field, c.value)
	case 0:
		return ""
	}
	f.refuseLength(c.field)
	return "0"
}

func (f *flatRows) Number(column int) (float64, bool) {
	c := f.cells[column]
	switch f.Count(c.field) {
	case f.widths[c.field]:
		return f.Reader.Number(c.field, c.value)
	case 0:
		return math.NaN(), true
	}
	f.refuseLength(c.field)
	return 0, true
}

// refuseLength makes Next fail, since a cell cannot. Until then the list reads as zeros.
func (f *flatRows) refuseLength(field int) {
	if f.fault != nil {
		return
	}
	reason := fmt.Sprintf("%s has %s, where the first rows have %d",
		grid.Quote(f.fields[field].Name), grid.Plural(f.Count(field), "value"), f.widths[field])
	f.fault = f.grid.Faultf("%s; lists of items want `ReadBaskets`, and `Columns` picks the columns to read", reason)
}
