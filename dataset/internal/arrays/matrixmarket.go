package arrays

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
)

var (
	// marketStart allows one %, which is what a printf of the banner leaves.
	marketStart  = regexp.MustCompile(`(?i)^(%%MatrixMarket|%MatrixMarket\s+matrix)`)
	marketBanner = regexp.MustCompile(
		`^\S+\s+matrix\s+(coordinate|array)\s+(real|double|integer|unsigned-integer|pattern)\s+(general|symmetric)\s*$`)
)

// market reads the entries of a Matrix Market file. A symmetric matrix gives both halves.
type market struct {
	sparse
	lines      *counted
	coordinate bool // each line says where its value belongs; if not, they fill column after column
	symmetric  bool

	last    entry // on the last line
	mirrors bool  // its mirror image is still to be given
}

// IsMatrixMarket reports whether the file starts with that format's banner.
func IsMatrixMarket(s *grid.Source) bool { return marketStart.MatchString(s.Head()) }

// OpenMatrixMarket gives a row for each entry or, for a table or vectors, for each row of the matrix.
func OpenMatrixMarket(s *grid.Source) (*grid.Grid, error) {
	l, err := text.NewLines(s)
	if err != nil {
		return nil, err
	}
	first, err := l.Peek()
	if err != nil {
		return nil, err
	}
	banner := marketBanner.FindStringSubmatch(strings.ToLower(first))
	if banner == nil || banner[1] == "array" && banner[2] == "pattern" {
		return nil, s.FaultAt(1, "%s is not a general or symmetric matrix of real numbers, integers or a pattern",
			grid.Quote(first))
	}
	m := &market{coordinate: banner[1] == "coordinate", symmetric: banner[3] == "symmetric", last: entry{row: -1}}
	m.sparse = sparse{source: s, format: "Matrix Market", firstRow: 1, firstColumn: 1, pattern: banner[2] == "pattern"}
	isComment := func(line string) bool { return strings.HasPrefix(line, "%") || strings.TrimSpace(line) == "" }
	if err := l.SkipWhile(isComment); err != nil {
		return nil, err
	}
	sizes, err := l.Peek()
	if err != nil {
		return nil, err
	}
	entries, err := m.parseSizes(sizes)
	if err != nil {
		return nil, s.FaultAt(l.Number, "%w", err)
	}
	l.Skip()
	m.lines = &counted{Cursor: l.Words(), source: s, promised: entries}
	m.next = m.nextEntry
	m.line = m.lines.Line
	return m.open()
}

// parseSizes sets the shape from the line of sizes, and returns the number of lines to come.
func (m *market) parseSizes(line string) (int, error) {
	sizes, err := grid.ParseSizes(strings.Fields(line))
	if err != nil {
		return 0, err
	}
	want := 2 + grid.OneIf(m.coordinate)
	if len(sizes) != want {
		return 0, fmt.Errorf("expected %d sizes but found %s", want, grid.Quote(line))
	}
	m.rows, m.columns = sizes[0], sizes[1]
	switch {
	case m.symmetric && m.rows != m.columns:
		return 0, errors.New("a symmetric matrix must be square")
	case m.coordinate:
		return sizes[2], grid.CheckShape(slices.Max(sizes), 1)
	case m.symmetric:
		return m.rows * (m.rows + 1) / 2, grid.CheckShape(m.rows, m.columns)
	}
	return m.rows * m.columns, grid.CheckShape(m.rows, m.columns)
}

func (m *market) nextEntry() (entry, error) {
	if m.mirrors {
		m.mirrors = false
		return entry{m.last.column, m.last.row, m.last.value}, nil
	}
	if err := m.lines.Next(); err != nil {
		return entry{}, err
	}
	if err := m.parseEntry(); err != nil {
		return entry{}, m.source.FaultAt(m.line(), "%w", err)
	}
	m.mirrors = m.symmetric && m.last.row != m.last.column
	return m.last, nil
}

func (m *market) parseEntry() (err error) {
	e := &m.last
	cells := m.lines
	want := 2*grid.OneIf(m.coordinate) + grid.OneIf(!m.pattern)
	switch {
	case cells.Len() != want:
		return fmt.Errorf("expected %s but found %d", grid.Plural(want, "number"), cells.Len())
	case m.coordinate:
		row, _ := strconv.Atoi(cells.Text(0)) // a failure is out of range too
		column, _ := strconv.Atoi(cells.Text(1))
		if row < 1 || row > m.rows || column < 1 || column > m.columns {
			return fmt.Errorf("row %s, column %s is not in a matrix of %d × %d, numbered from 1",
				grid.Quote(cells.Text(0)), grid.Quote(cells.Text(1)), m.rows, m.columns)
		}
		e.row, e.column = int32(row-1), int32(column-1)
	case int(e.row) < m.rows-1:
		e.row++
	case m.symmetric:
		e.column++
		e.row = e.column
	default:
		e.column++
		e.row = 0
	}
	e.value = 1
	if m.pattern {
		return nil
	}
	if e.value, err = strconv.ParseFloat(cells.Text(want-1), 64); err != nil {
		return fmt.Errorf("the value %s %w", grid.Quote(cells.Text(want-1)), grid.ErrNotNumber)
	}
	return nil
}
