package text

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

// delimited is a cursor over the rows of a text file that are not blank.
type delimited struct {
	*Lines
	*splitter
	start   int      // the line of the current row
	header  []string // to skip where joined files repeat it
	width   int      // of a row, to tell a comment from one; 0 if any will do
	endLine int      // where the next rank's portion starts

	// In a column of labels, a blank line is a row: it holds the place of a thing that has none.
	keepsBlanks   bool
	leadingBlanks int // blank lines above the first row that are still to be given

	pointIsDecimal bool // if not, a number with a point needs a closer look

	repeatedHeaders, comments, hashRows, longRows grid.Tally
}

func newDelimited(l *Lines, sep separator, quotes bool) *delimited {
	return &delimited{Lines: l, splitter: newSplitter(sep, quotes), endLine: math.MaxInt, pointIsDecimal: true}
}

func (d *delimited) Next() error {
	if d.leadingBlanks > 0 {
		d.leadingBlanks--
		d.cells = append(d.cells[:0], "")
		return nil
	}
	for {
		commentLike, err := d.nextRow()
		switch {
		case errors.Is(err, io.EOF):
			d.report()
			return err
		case err != nil:
			return err
		case d.keepsBlanks && isBlank(d.cells):
			d.cells = append(d.cells[:0], "")
		case isBlank(d.cells):
			continue
		case !d.quotes:
			return nil
		case len(d.cells) == 1 && d.cells[0] == codeFence && d.ended && strings.TrimSpace(d.text) == "":
			continue
		case d.header != nil && d.cells[0] == d.header[0] && d.repeatsHeader():
			d.repeatedHeaders.AddNumber(d.start)
			continue
		case commentLike && d.width > 0 && len(d.cells) != d.width:
			d.comments.AddNumber(d.start)
			continue
		case commentLike:
			d.hashRows.AddNumber(d.start)
		case d.span > 1:
			d.longRows.AddNumber(d.start)
		}
		return nil
	}
}

// nextRow splits the next row, whatever it holds.
func (d *delimited) nextRow() (commentLike bool, err error) {
	if d.Lines.Number >= d.endLine {
		return false, io.EOF
	}
	for {
		window := d.text
		switch {
		case window == "" && d.ended:
			return false, io.EOF
		case window != "":
			rest, err := d.split(window, d.ended || len(window) > grid.MaxLineBytes)
			if err == nil {
				return sheet.IsComment(window), d.moveTo(rest)
			}
			if !errors.Is(err, errNeedText) {
				return false, d.source.FaultAt(d.Lines.Number, "%w", err)
			}
		}
		if err := d.extend(); err != nil {
			return false, err
		}
	}
}

// moveTo takes the row that was just split, which rest follows.
func (d *delimited) moveTo(rest string) error {
	d.text = rest
	d.start = d.Lines.Number
	d.Lines.Number += d.span
	if d.Lines.Number > d.endLine {
		return grid.ErrDividedRow
	}
	return nil
}

func (d *delimited) repeatsHeader() bool {
	return slices.EqualFunc(d.cells, d.header, func(cell, name string) bool { return ident.Clean(cell) == name })
}

func (d *delimited) report() {
	d.repeatedHeaders.Report(d.source, "skipped lines that repeat the header")
	d.comments.Report(d.source, "skipped comment lines among the data")
	d.hashRows.Report(d.source, "lines that start with # or % were read as data, since comments belong above it")
	if d.source.Purpose != grid.ForText {
		d.longRows.Report(d.source, "quoted cells run over a line end, from lines")
	}
}

func (d *delimited) Len() int  { return len(d.cells) }
func (d *delimited) Line() int { return d.start }

func (d *delimited) Text(column int) string {
	if !d.quotes {
		return ident.Clean(d.cells[column])
	}
	return sheet.Restore(ident.Clean(d.cells[column]))
}

func (d *delimited) Number(column int) (float64, bool) {
	cell := d.cells[column]
	if !d.pointIsDecimal && strings.Contains(cell, ".") {
		return 0, false
	}
	return grid.PlainNumber(cell)
}

// Words returns a cursor over the rest of the lines, split at spaces, with no quotes.
func (l *Lines) Words() grid.Cursor { return newDelimited(l, spaces, false) }
