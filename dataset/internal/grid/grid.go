// Package grid sees a file of any format as rows of cells. It holds what the formats share: the open
// source, the cursor that each of them implements, numbers, limits, notes and errors.
package grid

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/fault"
)

// A Cursor steps through the rows of one format.
type Cursor interface {
	// Next moves to the next row, or returns io.EOF.
	Next() error
	// Len returns the number of cells in the row.
	Len() int
	// Line returns where the row starts, or 0 in a file without lines.
	Line() int
	// Text returns a cell trimmed and in NFC. A null is empty.
	Text(column int) string
	// Number returns a cell's value if that is quick. If not, its text must be parsed.
	Number(column int) (value float64, ok bool)
}

// A Grid is a file of any format, seen as rows of cells.
type Grid struct {
	*Source
	Cursor
	Format       string           // what was found or assumed, for the note
	Names        []string         // of the columns; nil if they have none
	bySpelling   map[string][]int // the columns of each name, once one is looked up
	Width        int              // cells in each row; 0 if that varies
	Sample       [][]string       // the first rows; nil if the format holds only numbers
	DecimalComma bool
	FirstID      int // of rows that have no ids
	Rows         int // read so far
}

// ErrNoRows means that a file holds no data.
var ErrNoRows = errors.New("there are no rows of data")

// SetNames names the columns, and so fixes their number, except for baskets.
func (g *Grid) SetNames(names []string) {
	g.Names = make([]string, len(names))
	for i, name := range names {
		g.Names[i] = strings.Clone(name)
	}
	if g.Purpose != ForBaskets {
		g.Width = len(names)
	}
}

// Each calls visit at every row, once its width is checked. There must be a row.
func (g *Grid) Each(visit func() error) error {
	// In a file of one column an empty cell is a blank line, and must hold its place.
	var blanks Tally
	blanksCount := g.Width == 1 && g.Purpose == ForTable
	for visited := 0; ; {
		previous := g.Line()
		if err := g.Next(); err != nil {
			blanks.Report(g.Source, "left out rows that are blank lines, keeping the numbers of the others")
			if g.Rows == 0 && g.Whole() && errors.Is(err, io.EOF) {
				return ErrNoRows
			}
			return UnlessEOF(err)
		}
		g.Rows++
		for line := previous + 1; blanksCount && previous > 0 && line < g.Line(); line++ {
			blanks.Add(g.RowID())
			g.FirstID++
		}
		if g.Portion.Place != nil {
			if place := g.Portion.Place(); place > 0 {
				return nil
			} else if place < 0 {
				continue
			}
		}
		if visited++; visited > MaxRows {
			return g.Faultf("%w", fault.Limitf("there are more rows than the limit of %d", MaxRows))
		}
		if g.Width > 0 && g.Len() != g.Width {
			if err := g.checkWidth(); err != nil {
				return err
			}
		}
		if err := visit(); err != nil {
			return err
		}
	}
}

// checkWidth refuses a row of the wrong width, unless its extra cells are empty.
func (g *Grid) checkWidth() error {
	cells := make([]string, g.Len())
	for i := range cells {
		cells[i] = g.Text(i)
	}
	if len(cells) > g.Width && FilledLength(cells) <= g.Width {
		return nil
	}
	hint := ""
	switch {
	case g.Line() == 0:
	case g.Purpose.Joins() && g.Names == nil && widthsVary(g.Sample):
		hint = "; if each row is a list of items, use `ReadBaskets`"
	case g.Rows == 1 && g.Names == nil:
		hint = `; if it is a title, start it with "# "`
	case len(cells) > g.Width:
		hint = "; a cell that holds the separator needs quotes"
	}
	return g.Faultf("expected %s but found %d: %s%s", Plural(g.Width, "cell"), len(cells), QuoteSome(cells), hint)
}

// widthsVary reports whether the rows have three or more lengths, which no one slip explains.
func widthsVary(rows [][]string) bool {
	widths := map[int]bool{}
	for _, cells := range rows {
		widths[FilledLength(cells)] = true
	}
	return len(widths) >= 3
}

// Key returns a cell that holds an id, and so must not be empty.
func (g *Grid) Key(column int) (string, error) {
	id := g.Text(column)
	if id == "" {
		return "", g.Faultf("the id in %s is empty", g.Describe(column))
	}
	return id, nil
}

// Value returns a cell as a number, or NaN if it is missing.
func (g *Grid) Value(column int) (float64, error) {
	if value, ok := g.Number(column); ok && !g.DecimalComma {
		return value, nil
	}
	return parseNumber(g.Text(column), g.DecimalComma)
}

// Place returns the line of the row, or its number from 1 in a file without lines.
func (g *Grid) Place() int {
	if line := g.Line(); line > 0 {
		return line
	}
	return g.Rows
}

// RowID returns the id of the row in a file that gives it none.
func (g *Grid) RowID() string { return strconv.Itoa(g.FirstID + g.Rows - 1) }

// Faultf returns bad input in the current row.
func (g *Grid) Faultf(format string, args ...any) error {
	if g.Line() == 0 {
		format = fmt.Sprintf("row %d: %s", g.Rows, format)
	}
	return g.FaultAt(g.Line(), format, args...)
}

// Assume gives the one line that says how the file is read.
func (g *Grid) Assume(format string, args ...any) {
	g.Notef("%s; %s", g.Format, fmt.Sprintf(format, args...))
}

// UnlessEOF returns err, or nil if it is the end of the file.
func UnlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
