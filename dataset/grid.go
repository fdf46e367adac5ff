package dataset

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A cursor steps through the rows of one format.
type cursor interface {
	// next moves to the next row, or returns io.EOF.
	next() error
	// length returns the number of cells in the row.
	length() int
	// line returns where the row starts, or 0 in a file without lines.
	line() int
	// text returns a cell trimmed and in NFC. A null is empty.
	text(column int) string
	// number returns a cell's value if that is quick. If not, its text must be parsed.
	number(column int) (value float64, ok bool)
}

// A grid is a file of any format, seen as rows of cells.
type grid struct {
	*source
	cursor
	format       string           // what was found or assumed, for the note
	names        []string         // of the columns; nil if they have none
	bySpelling   map[string][]int // the columns of each name, once one is looked up
	width        int              // cells in each row; 0 if that varies
	sample       [][]string       // the first rows; nil if the format holds only numbers
	decimalComma bool
	firstID      int // of rows that have no ids
	rows         int // read so far
}

var errNoRows = errors.New("there are no rows of data")

// foreignFormats holds the first bytes of files that people try and we do not read.
var foreignFormats = map[string]string{
	"PK\x03\x04":       "a zip archive, such as .xlsx or .npz; unpack it, or save it as CSV",
	"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
	"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
	"\xfd7zXZ":         "compressed with xz; unpack it, or use gzip",
	"BZh91AY":          "compressed with bzip2; unpack it, or use gzip",
	"ARROW1\x00":       "an Arrow or Feather file; save it as Parquet",
	"\x89HDF":          "an HDF5 file; save the array as .npy",
}

func openGrid(s *source) (*grid, error) {
	switch {
	case s.in == nil:
		return openParquetFolder(s)
	case isParquet(s):
		return openParquet(s)
	case s.startsWith(npyMagic):
		return openNpy(s)
	case isIDX(s):
		return openIDX(s)
	}
	for magic, format := range foreignFormats {
		if s.startsWith(magic) {
			return nil, errors.New("this is " + format)
		}
	}
	return openText(s)
}

// setNames names the columns, and so fixes their number, except for baskets.
func (g *grid) setNames(names []string) {
	g.names = make([]string, len(names))
	for i, name := range names {
		g.names[i] = strings.Clone(name)
	}
	if g.purpose != forBaskets {
		g.width = len(names)
	}
}

// each calls visit at every row, once its width is checked. There must be a row.
func (g *grid) each(visit func() error) error {
	// In a file of one column an empty cell is a blank line, and must hold its place.
	var blanks tally
	blanksCount := g.width == 1 && g.purpose == forTable
	for visited := 0; ; {
		previous := g.line()
		if err := g.next(); err != nil {
			blanks.report(g.source, "left out rows that are blank lines, keeping the numbers of the others")
			if g.rows == 0 && g.whole() && errors.Is(err, io.EOF) {
				return errNoRows
			}
			return unlessEOF(err)
		}
		g.rows++
		for line := previous + 1; blanksCount && previous > 0 && line < g.line(); line++ {
			blanks.add(g.rowID())
			g.firstID++
		}
		if g.portion.place != nil {
			if place := g.portion.place(); place > 0 {
				return nil
			} else if place < 0 {
				continue
			}
		}
		if visited++; visited > maxRows {
			return g.faultf("there are more rows than the limit of %d", maxRows)
		}
		if g.width > 0 && g.length() != g.width {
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
func (g *grid) checkWidth() error {
	cells := make([]string, g.length())
	for i := range cells {
		cells[i] = g.text(i)
	}
	if len(cells) > g.width && filledLength(cells) <= g.width {
		return nil
	}
	hint := ""
	switch {
	case g.line() == 0:
	case g.purpose.joins() && g.names == nil && widthsVary(g.sample):
		hint = "; if each row is a list of items, use --as baskets"
	case g.rows == 1 && g.names == nil:
		hint = `; if it is a title, start it with "# "`
	case len(cells) > g.width:
		hint = "; a cell that holds the separator needs quotes"
	}
	return g.faultf("expected %s but found %d: %s%s", plural(g.width, "cell"), len(cells), quoteSome(cells), hint)
}

// widthsVary reports whether the rows have three or more lengths, which no one slip explains.
func widthsVary(rows [][]string) bool {
	widths := map[int]bool{}
	for _, cells := range rows {
		widths[filledLength(cells)] = true
	}
	return len(widths) >= 3
}

// id returns a cell that must not be empty.
func (g *grid) id(column int) (string, error) {
	id := g.text(column)
	if id == "" {
		return "", g.faultf("the id in %s is empty", g.describe(column))
	}
	return id, nil
}

// value returns a cell as a number, or NaN if it is missing.
func (g *grid) value(column int) (float64, error) {
	if value, ok := g.number(column); ok && !g.decimalComma {
		return value, nil
	}
	return parseNumber(g.text(column), g.decimalComma)
}

// place returns the line of the row, or its number from 1 in a file without lines.
func (g *grid) place() int {
	if line := g.line(); line > 0 {
		return line
	}
	return g.rows
}

// rowID returns the id of the row in a file that gives it none.
func (g *grid) rowID() string { return strconv.Itoa(g.firstID + g.rows - 1) }

// faultf returns bad input in the current row.
func (g *grid) faultf(format string, args ...any) error {
	if g.line() == 0 {
		format = fmt.Sprintf("row %d: %s", g.rows, format)
	}
	return g.faultAt(g.line(), format, args...)
}

// assume gives the one line that says how the file is read.
func (g *grid) assume(format string, args ...any) {
	g.notef("%s; %s", g.format, fmt.Sprintf(format, args...))
}
