package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

// delimited is a cursor over the rows of a text file that are not blank.
type delimited struct {
	*lines
	*splitter
	start   int      // the line of the current row
	header  []string // to skip where joined files repeat it
	width   int      // of a row, to tell a comment from one; 0 if any will do
	endLine int      // where the next rank's portion starts

	// In a column of labels, a blank line is a row: it holds the place of a thing that has none.
	keepsBlanks   bool
	leadingBlanks int // blank lines above the first row that are still to be given

	repeatedHeaders, comments, hashRows, longRows tally
}

func newDelimited(l *lines, sep separator, quotes bool) *delimited {
	return &delimited{lines: l, splitter: newSplitter(sep, quotes), endLine: math.MaxInt}
}

func (d *delimited) next() error {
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
			d.repeatedHeaders.addNumber(d.start)
			continue
		case commentLike && d.width > 0 && len(d.cells) != d.width:
			d.comments.addNumber(d.start)
			continue
		case commentLike:
			d.hashRows.addNumber(d.start)
		case d.span > 1:
			d.longRows.addNumber(d.start)
		}
		return nil
	}
}

// nextRow splits the next row, whatever it holds.
func (d *delimited) nextRow() (commentLike bool, err error) {
	if d.lines.number >= d.endLine {
		return false, io.EOF
	}
	for {
		if window := d.lines.text; window != "" {
			rest, err := d.split(window, d.ended || len(window) > maxLineBytes)
			if err == nil {
				d.lines.text, d.start = rest, d.lines.number
				if d.lines.number += d.span; d.lines.number > d.endLine {
					return false, errDividedRow
				}
				return sheet.IsComment(window), nil
			}
			if !errors.Is(err, errNeedText) {
				return false, d.source.faultAt(d.lines.number, "%v", err)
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
	d.repeatedHeaders.report(d.source, "skipped lines that repeat the header")
	d.comments.report(d.source, "skipped comment lines among the data")
	d.hashRows.report(d.source, "lines that start with # or % were read as data, since comments belong above it")
	if d.source.purpose != forText {
		d.longRows.report(d.source, "quoted cells run over a line end, from lines")
	}
}

func (d *delimited) length() int { return len(d.cells) }
func (d *delimited) line() int   { return d.start }

func (d *delimited) text(column int) string {
	if !d.quotes {
		return ident.Clean(d.cells[column])
	}
	return sheet.Restore(ident.Clean(d.cells[column]))
}

func (d *delimited) number(column int) (float64, bool) { return plainNumber(d.cells[column]) }

// openText works out the layout of a text file.
func openText(s *source) (*grid, error) {
	l, err := newLines(s)
	if err != nil {
		return nil, err
	}
	if err := l.widen(); err != nil {
		return nil, err
	}
	switch {
	case strings.HasPrefix(strings.ToLower(l.text[:min(len(l.text), len(marketBanner))]), marketBanner):
		return openMatrixMarket(l)
	case s.purpose == forVectors && isWord2vec(l):
		return openWord2vec(l)
	}
	if s.purpose == forText || s.purpose == forLabels {
		if g := openFields(l); g != nil {
			return g, nil
		}
	}
	if s.purpose == forText {
		return openMessages(l)
	}
	return openDelimited(l)
}

var (
	separatorLine = regexp.MustCompile(`^"?sep=([[:punct:]\t ])"?[,;\t]*$`)
	jsonStart     = regexp.MustCompile(`^(\[\s*)?\{\s*"`)
)

// openDelimited reads what stands above the data: comments, titles and a header.
func openDelimited(l *lines) (*grid, error) {
	blanks := countLines(l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t\r\n"))])
	sep, err := readPreamble(l)
	if err != nil {
		return nil, err
	}
	s, rows := l.source, l.sample(sep)
	d := newDelimited(l, sep, true)
	g := &grid{source: s, cursor: d, format: sep.String()}
	var header int
	if s.purpose == forBaskets {
		header = findBasketHeader(s, rows)
	} else {
		header, g.width = findHeader(s, rows), rows.width()
	}
	if header < 0 {
		g.format += ", no header (" + doubtFirstRow(rows) + ")"
	} else {
		for d.start < rows[header].line {
			if _, err := d.nextRow(); err != nil {
				return nil, err
			}
		}
		g.format += fmt.Sprintf(", header on line %d", d.start)
		if header > 0 {
			g.format += " below a title"
		}
		d.header, rows = rows[header].cells, rows[header+1:]
		g.setNames(d.header[:max(filledLength(d.header), min(g.width, len(d.header)))])
	}
	d.width = g.width
	d.keepsBlanks = s.purpose == forLabels && g.width == 1
	if d.keepsBlanks && header < 0 {
		d.leadingBlanks = blanks
	}
	g.sample = slices.DeleteFunc(rows.cells(), func(cells []string) bool { return slices.Equal(cells, d.header) })
	if g.decimalComma = usesDecimalComma(g.sample); g.decimalComma {
		g.format += ", decimal commas"
	}
	return g, nil
}

// readPreamble skips comments, and returns the separator: the one that Excel's
// "sep=" line declares, or else the likeliest.
func readPreamble(l *lines) (separator, error) {
	var declared separator
	err := l.skipWhile(func(line string) bool {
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
		return 0, errNoRows
	case jsonStart.MatchString(l.text):
		return 0, errors.New("this is JSON; save it as CSV or Parquet")
	case l.source.Separator != "":
		return parseSeparator(l.source.Separator)
	case declared != 0:
		return declared, nil
	case l.source.purpose == forIDs:
		return ',', nil
	case l.source.purpose == forBaskets:
		return sniffRaggedSeparator(l), nil
	}
	sep := sniffSeparator(l)
	first, _ := cutLine(l.text)
	first = strings.Trim(first, `"`)
	if p := l.source.purpose; p == forText && (sep == spaces || textRole.has(first)) || p == forLabels && sep == spaces && classRole.has(first) {
		return noSeparator, nil // one column of phrases
	}
	return sep, nil
}
