// Package text reads delimited text: it finds the separator and the header, and splits rows into cells.
// It also reads the plain lines of messages, folders of them, and networkx's edge lists.
package text

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

// Open works out the layout of a text file.
func Open(s *grid.Source) (*grid.Grid, error) {
	l, err := NewLines(s)
	if err != nil {
		return nil, err
	}
	inheritField(l)
	if s.Purpose == grid.ForText || s.Purpose == grid.ForLabels {
		if g := openFields(l); g != nil {
			return g, nil
		}
	}
	if s.Purpose == grid.ForText {
		return openMessages(l)
	}
	if s.Purpose.Joins() && s.Extension() == ".adjlist" {
		s.Layout = cmp.Or(s.Layout, grid.Lists)
	}
	if s.Purpose.Joins() && s.Model != nil && s.Model.Layout == grid.Lists && !startsWithHeader(l) {
		s.Layout = cmp.Or(s.Layout, grid.Lists)
	}
	return openDelimited(l)
}

func startsWithHeader(l *Lines) bool {
	rows := l.sample(sniffSeparator(l))
	return len(rows) > 0 && findListHeader(l.source, rows) == 0 && !l.source.Model.HasNames(rows[0].cells)
}

// openDelimited reads what stands above the data: comments, titles and a header.
func openDelimited(l *Lines) (*grid.Grid, error) {
	s := l.source
	blanks := countLines(l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t\r\n"))])
	declared, err := skipPreamble(l)
	if err != nil {
		return nil, err
	}
	sep, err := chooseSeparator(l, declared)
	if err != nil {
		return nil, err
	}
	s.Found.Separator = string(sep)
	rows := l.sample(sep)
	d := newDelimited(l, sep, true)
	g := &grid.Grid{Source: s, Cursor: d, Format: sep.String()}
	if !s.HasLists() {
		g.Width = rows.width()
	}
	if rows, err = readHeader(g, d, rows); err != nil {
		return nil, err
	}
	d.width = g.Width
	d.keepsBlanks = s.Purpose == grid.ForLabels && g.Width == 1
	if d.keepsBlanks && g.Names == nil {
		d.leadingBlanks = blanks
	}
	g.Sample = slices.DeleteFunc(rows.cells(), func(cells []string) bool { return slices.Equal(cells, d.header) })
	g.FindDecimalMark(sep == ";")
	d.pointIsDecimal = g.PointIsDecimal()
	return g, nil
}

// readHeader takes the header and any titles above it, and returns the rows of the sample below them.
func readHeader(g *grid.Grid, d *delimited, rows sample) (sample, error) {
	firstLine, _ := CutLine(d.text)
	var at int
	var rowName []string // the cell that R leaves out
	switch {
	case g.HasLists():
		at = findListHeader(g.Source, rows)
	case lacksRowName(g.Source, rows, firstLine):
		rowName = []string{""}
	default:
		at = findHeader(g.Source, rows)
	}
	if at < 0 && g.HasLists() && g.Model == nil {
		if err := refuseTitle(g.Source, rows); err != nil {
			return nil, err
		}
	}
	if at < 0 {
		g.Format += ", no header (" + doubtFirstRow(rows) + ")"
		return rows, nil
	}
	for d.start < rows[at].line {
		if _, err := d.nextRow(); err != nil {
			return nil, err
		}
	}
	g.Format += fmt.Sprintf(", header on line %d", d.start)
	if at > 0 {
		g.Format += " below a title"
	}
	d.header = rows[at].cells
	names := slices.Concat(rowName, d.header)
	g.SetNames(names[:max(grid.FilledLength(names), min(g.Width, len(names)))])
	if g.Width == 1 && weigh(g.Source, d.header, rows[at+1:]).mayBeClass() {
		d.header = nil // a column "spam" may hold "spam" and "ham", so no line is skipped for repeating it
	}
	return rows[at+1:], nil
}

var (
	// separatorLine is Excel's way to declare the separator.
	separatorLine = regexp.MustCompile(`^"?sep=([!#-/:-@[-` + "`" + `{-~\t ])"?[,;\t]*$`)
	// networkxStamp is what networkx writes above an adjacency list: its command, and then the time.
	networkxStamp = regexp.MustCompile(`^#.*\n# GMT `)
)

// codeFence starts the lines that Markdown puts around a block, and that get copied with it.
const codeFence = "```"

// skipPreamble skips comments and blank lines. It returns the separator that a line among them declares, if any.
func skipPreamble(l *Lines) (declared separator, err error) {
	if networkxStamp.MatchString(l.text) {
		l.Skip()
	}
	err = l.SkipWhile(func(line string) bool {
		if match := separatorLine.FindStringSubmatch(line); match != nil {
			declared = separator(match[1])
			return true
		}
		return sheet.IsComment(line) || strings.TrimSpace(line) == "" || strings.HasPrefix(line, codeFence)
	})
	if err == nil {
		err = l.widen()
	}
	if err == nil && l.text == "" {
		err = grid.ErrNoRows
	}
	return declared, err
}

// chooseSeparator returns the separator that the option gives, or the file declares, or else the likeliest.
func chooseSeparator(l *Lines, declared separator) (separator, error) {
	s := l.source
	switch {
	case s.Separator != "":
		return parseSeparator(s.Separator)
	case declared != "":
		return declared, nil
	case s.Purpose == grid.ForIDs:
		return ",", nil
	case s.HasLists() && s.Model != nil:
		return inheritListSeparator(l), nil
	case s.HasLists():
		return sniffListSeparator(l), nil
	case fitsModelsSeparator(l):
		return separator(s.Model.Separator), nil
	}
	sep := sniffSeparator(l)
	if isOneColumn(l, sep) {
		return noSeparator, nil
	}
	return sep, nil
}

// isOneColumn reports whether messages or labels are phrases in one column, which sep only seems to divide.
func isOneColumn(l *Lines, sep separator) bool {
	first, _ := CutLine(l.text)
	switch l.source.Purpose {
	case grid.ForText:
		quotedCells := strings.Contains(first, `" "`)
		return sep == spaces && !quotedCells || role.Text.Has(strings.Trim(first, `"`))
	case grid.ForLabels:
		lines := l.sample(noSeparator)
		return sep == spaces && slices.ContainsFunc(lines[:min(len(lines), maxTitleRows)], func(row sampleRow) bool {
			return role.Class.Has(row.cells[0]) && !strings.Contains(row.cells[0], " ")
		})
	}
	return false
}
