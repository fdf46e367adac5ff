// Package text reads delimited text: it finds the separator and the header, and splits rows into cells.
package text

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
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

	repeatedHeaders, comments, hashRows, longRows grid.Tally
}

func newDelimited(l *Lines, sep separator, quotes bool) *delimited {
	return &delimited{Lines: l, splitter: newSplitter(sep, quotes), endLine: math.MaxInt}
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
		if window := d.Lines.text; window != "" {
			rest, err := d.split(window, d.ended || len(window) > grid.MaxLineBytes)
			if err == nil {
				d.Lines.text, d.start = rest, d.Lines.Number
				if d.Lines.Number += d.span; d.Lines.Number > d.endLine {
					return false, grid.ErrDividedRow
				}
				return sheet.IsComment(window), nil
			}
			if !errors.Is(err, errNeedText) {
				return false, d.source.FaultAt(d.Lines.Number, "%w", err)
			}
		} else if d.ended {
			return false, io.EOF
		}
		if err := d.extend(); err != nil {
			return false, err
		}
	}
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

func (d *delimited) Number(column int) (float64, bool) { return grid.PlainNumber(d.cells[column]) }

// Open works out the layout of a text file.
func Open(s *grid.Source) (*grid.Grid, error) {
	l, err := NewLines(s)
	if err != nil {
		return nil, err
	}
	if s.Purpose == grid.ForText || s.Purpose == grid.ForLabels {
		if g := openFields(l); g != nil {
			return g, nil
		}
	}
	if s.Purpose == grid.ForText {
		return openMessages(l)
	}
	return openDelimited(l)
}

var separatorLine = regexp.MustCompile(`^"?sep=([[:punct:]\t ])"?[,;\t]*$`)

// openDelimited reads what stands above the data: comments, titles and a header.
func openDelimited(l *Lines) (*grid.Grid, error) {
	blanks := countLines(l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t\r\n"))])
	sep, err := readPreamble(l)
	if err != nil {
		return nil, err
	}
	s, rows := l.source, l.sample(sep)
	d := newDelimited(l, sep, true)
	g := &grid.Grid{Source: s, Cursor: d, Format: sep.String()}
	var header int
	if s.Purpose == grid.ForBaskets {
		header = findBasketHeader(s, rows)
	} else {
		header, g.Width = findHeader(s, rows), rows.width()
	}
	if header < 0 {
		g.Format += ", no header (" + doubtFirstRow(rows) + ")"
	} else {
		for d.start < rows[header].line {
			if _, err := d.nextRow(); err != nil {
				return nil, err
			}
		}
		g.Format += fmt.Sprintf(", header on line %d", d.start)
		if header > 0 {
			g.Format += " below a title"
		}
		d.header, rows = rows[header].cells, rows[header+1:]
		g.SetNames(d.header[:max(grid.FilledLength(d.header), min(g.Width, len(d.header)))])
	}
	d.width = g.Width
	d.keepsBlanks = s.Purpose == grid.ForLabels && g.Width == 1
	if d.keepsBlanks && header < 0 {
		d.leadingBlanks = blanks
	}
	g.Sample = slices.DeleteFunc(rows.cells(), func(cells []string) bool { return slices.Equal(cells, d.header) })
	if g.DecimalComma = grid.UsesDecimalComma(g.Sample); g.DecimalComma {
		g.Format += ", decimal commas"
	}
	return g, nil
}

// readPreamble skips comments, and returns the separator: the one that Excel's
// "sep=" line declares, or else the likeliest.
func readPreamble(l *Lines) (separator, error) {
	var declared separator
	err := l.SkipWhile(func(line string) bool {
		if match := separatorLine.FindStringSubmatch(line); match != nil && match[1] != `"` {
			declared = separator(match[1][0])
			return true
		}
		return sheet.IsComment(line) || strings.TrimSpace(line) == ""
	})
	if err == nil {
		err = l.widen()
	}
	switch {
	case err != nil:
		return 0, err
	case l.text == "":
		return 0, grid.ErrNoRows
	case l.source.Separator != "":
		return parseSeparator(l.source.Separator)
	case declared != 0:
		return declared, nil
	case l.source.Purpose == grid.ForIDs:
		return ',', nil
	case l.source.Purpose == grid.ForBaskets:
		return sniffRaggedSeparator(l), nil
	}
	sep := sniffSeparator(l)
	first, _ := CutLine(l.text)
	first = strings.Trim(first, `"`)
	if p := l.source.Purpose; p == grid.ForText && (sep == spaces || role.Text.Has(first)) || p == grid.ForLabels && sep == spaces && role.Class.Has(first) {
		return noSeparator, nil // one column of phrases
	}
	return sep, nil
}

// Words returns a cursor over the rest of the lines, split at spaces, with no quotes.
func (l *Lines) Words() grid.Cursor { return newDelimited(l, spaces, false) }
