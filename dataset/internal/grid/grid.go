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
	"github.com/eigenpair/eigenpair/internal/ranks"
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
	Format     string           // what was found or assumed, for the note
	Names      []string         // of the columns; nil if they have none
	bySpelling map[string][]int // the columns of each name, once one is looked up
	Width      int              // cells in each row; 0 if that varies
	Sample     [][]string       // the first rows; nil if the format holds only numbers
	FirstID    int              // of rows that have no ids
	Rows       int              // read so far
	blanks     Tally
}

// ErrNoRows means that a file holds no data.
var ErrNoRows = errors.New("there are no rows of data")

// SetNames names the columns, and so fixes their number, unless the rows are lists.
func (g *Grid) SetNames(names []string) {
	g.Names = make([]string, len(names))
	for i, name := range names {
		g.Names[i] = strings.Clone(name)
	}
	if !g.HasLists() {
		g.Width = len(names)
	}
}

// Each calls visit at every row that meets the conditions, once its width is checked. There must be a row.
func (g *Grid) Each(visit func() error) error {
	conditions, err := g.conditions()
	if err != nil {
		return err
	}
	read, met := 0, 0
	for err = g.nextOwn(); err == nil; err = g.nextOwn() {
		read++
		if read > MaxRows {
			return g.Faultf("%w", fault.Limitf("there are more rows than the limit of %d", MaxRows))
		}
		if g.Width > 0 && g.Len() != g.Width {
			if err := g.checkWidth(); err != nil {
				return err
			}
		}
		if conditions != nil {
			ok, err := g.meets(conditions)
			if err != nil {
				return err
			}
			if !ok {
				continue
			}
		}
		met++
		if err := visit(); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	g.blanks.Report(g.Source, "left out rows that are blank lines, keeping the numbers of the others")
	return g.Together(func(w *ranks.World) error { return g.checkCounts(ranks.Total(w, read), ranks.Total(w, met)) })
}

// checkCounts refuses a file of which no row is left, and notes how many were left out.
func (g *Grid) checkCounts(read, met int) error {
	switch {
	case read == 0:
		return ErrNoRows
	case met == 0:
		return fmt.Errorf("none of its %s meets `Where`", Plural(read, "row"))
	case met < read:
		g.Notef("left out %s of %d by `Where`", Plural(read-met, "row"), read)
	}
	return nil
}

// nextOwn moves to the next row of this rank's portion, or returns io.EOF.
func (g *Grid) nextOwn() error {
	for {
		if err := g.nextRow(); err != nil || g.Portion.Place == nil {
			return err
		}
		switch place := g.Portion.Place(); {
		case place > 0:
			return io.EOF
		case place == 0:
			return nil
		}
	}
}

func (g *Grid) nextRow() error {
	// In a table of one column an empty cell is a blank line, and must hold its place.
	previous := 0
	if g.Width == 1 && g.Purpose == ForTable {
		previous = g.Line()
	}
	if err := g.Next(); err != nil {
		return err
	}
	g.Rows++
	for line := previous + 1; previous > 0 && line < g.Line(); line++ {
		g.blanks.Add(g.RowID())
		g.FirstID++
	}
	return nil
}

// checkWidth refuses a row of the wrong width, unless its extra cells are empty.
func (g *Grid) checkWidth() error {
	cells := g.cells()
	if len(cells) > g.Width && FilledLength(cells) <= g.Width {
		return nil
	}
	hint := ""
	switch {
	case g.Line() == 0:
	case g.Purpose.Joins() && g.Names == nil && widthsVary(g.Sample):
		hint = "; if each row is an id and then its partners (an adjacency list), add `Layout: lists`, " +
			"and if it is a list of items, use `ReadBaskets`"
	case g.Purpose == ForLabels && len(cells) > g.Width && g.Width > 1:
		hint = "; a label that holds the separator needs quotes, and several labels in a row need `MultiLabel`"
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
	if value, ok := g.Number(column); ok {
		return value, nil
	}
	return parseNumber(g.Text(column), g.Decimal)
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
	line := g.Format + "; " + fmt.Sprintf(format, args...)
	if g.Assumed != nil {
		g.Assumed(g, line)
		return
	}
	g.Notef("%s", line)
}

// UnlessEOF returns err, or nil if it is the end of the file.
func UnlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
