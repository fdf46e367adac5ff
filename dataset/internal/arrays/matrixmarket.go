package arrays

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
)

const marketBanner = "%%matrixmarket"

// A sparse matrix is made dense to serve as a table. So that a few entries cannot
// claim much memory, it may have this many cells, and so many more for each entry.
const (
	freeDenseCells     = 1 << 20
	denseCellsPerEntry = 2000
)

// market is a cursor over the entries of a Matrix Market file, as rows of a row
// Number, a column number and a value. A symmetric matrix gives both halves.
type market struct {
	lines         *counted
	rows, columns int
	coordinate    bool // each line says where its value belongs; if not, they fill column after column
	pattern       bool // there are no values, only ones
	symmetric     bool

	entry    marketEntry
	mirrored bool // entry is the mirror image of the one on the line
}

type marketEntry struct {
	row, column int // from 1
	value       float64
}

// IsMatrixMarket reports whether the file starts with that format's banner.
func IsMatrixMarket(s *grid.Source) bool {
	return strings.HasPrefix(strings.ToLower(s.Head()), marketBanner)
}

// OpenMatrixMarket gives a row for each entry or, for a table or vectors, for each row of the matrix.
func OpenMatrixMarket(s *grid.Source) (*grid.Grid, error) {
	l, err := text.NewLines(s)
	if err != nil {
		return nil, err
	}
	m, err := readMarketHeader(s, l)
	if err != nil {
		return nil, err
	}
	g := &grid.Grid{Source: s, Cursor: m, FirstID: 1, Format: fmt.Sprintf("Matrix Market, %d × %d", m.rows, m.columns)}
	switch s.Purpose {
	case grid.ForPairs, grid.ForGroups:
		if s.Purpose == grid.ForPairs && m.rows != m.columns {
			return nil, fmt.Errorf("a matrix of %d × %d is not square, so its rows and columns are different things; use `ReadGroups`", m.rows, m.columns)
		}
		g.SetNames([]string{"row", "column", "value"}[:3-grid.OneIf(m.pattern)])
		return g, nil
	case grid.ForBaskets, grid.ForText:
		return nil, errors.New("a Matrix Market file holds no baskets or messages; use `ReadGroups`")
	}
	g.Width = m.columns
	g.Cursor, err = newDenseRows(m)
	return g, err
}

func readMarketHeader(s *grid.Source, l *text.Lines) (*market, error) {
	first, err := l.Peek()
	if err != nil {
		return nil, err
	}
	banner := strings.Fields(strings.ToLower(first))
	if len(banner) != 5 || banner[1] != "matrix" ||
		!slices.Contains([]string{"coordinate", "array"}, banner[2]) ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, banner[3]) ||
		!slices.Contains([]string{"general", "symmetric"}, banner[4]) ||
		banner[2] == "array" && banner[3] == "pattern" {
		return nil, s.FaultAt(1, "%s is not a general or symmetric matrix of real numbers, integers or a pattern", grid.Quote(first))
	}
	m := &market{coordinate: banner[2] == "coordinate", pattern: banner[3] == "pattern", symmetric: banner[4] == "symmetric"}
	if err := l.SkipWhile(func(line string) bool { return strings.HasPrefix(line, "%") || strings.TrimSpace(line) == "" }); err != nil {
		return nil, err
	}
	line, err := l.Peek()
	if err != nil {
		return nil, err
	}
	entries, err := m.parseSizes(line)
	if err != nil {
		return nil, s.FaultAt(l.Number, "%w", err)
	}
	l.Skip()
	m.lines = &counted{Cursor: l.Words(), source: s, promised: entries}
	return m, nil
}

// parseSizes sets the shape from the line of sizes, and returns the number of lines to come.
func (m *market) parseSizes(line string) (int, error) {
	sizes, err := grid.ParseSizes(strings.Fields(line))
	if err != nil {
		return 0, err
	}
	if want := 2 + grid.OneIf(m.coordinate); len(sizes) != want {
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

func (m *market) Next() error {
	e := &m.entry
	if m.symmetric && e.row != e.column {
		e.row, e.column = e.column, e.row
		if m.mirrored = !m.mirrored; m.mirrored {
			return nil
		}
	}
	if err := m.lines.Next(); err != nil {
		return err
	}
	if err := m.parseEntry(); err != nil {
		return m.lines.source.FaultAt(m.Line(), "%w", err)
	}
	return nil
}

func (m *market) parseEntry() (err error) {
	e, cells := &m.entry, m.lines
	want := 2*grid.OneIf(m.coordinate) + grid.OneIf(!m.pattern)
	switch {
	case cells.Len() != want:
		return fmt.Errorf("expected %s but found %d", grid.Plural(want, "number"), cells.Len())
	case m.coordinate:
		e.row, _ = strconv.Atoi(cells.Text(0)) // a failure is out of range too
		e.column, _ = strconv.Atoi(cells.Text(1))
		if e.row < 1 || e.row > m.rows || e.column < 1 || e.column > m.columns {
			return fmt.Errorf("row %s, column %s is not in a matrix of %d × %d, numbered from 1", grid.Quote(cells.Text(0)), grid.Quote(cells.Text(1)), m.rows, m.columns)
		}
	case e.row > 0 && e.row < m.rows:
		e.row++
	case m.symmetric:
		e.column++
		e.row = e.column
	default:
		e.row, e.column = 1, e.column+1
	}
	if e.value = 1; !m.pattern {
		if e.value, err = strconv.ParseFloat(cells.Text(want-1), 64); err != nil {
			return fmt.Errorf("the value %s %w", grid.Quote(cells.Text(want-1)), grid.ErrNotNumber)
		}
	}
	return nil
}

func (m *market) Len() int  { return 3 - grid.OneIf(m.pattern) }
func (m *market) Line() int { return m.lines.Line() }

func (m *market) Text(column int) string {
	if column == 2 {
		return grid.FormatNumber(m.entry.value, 64)
	}
	return strconv.Itoa([...]int{m.entry.row, m.entry.column}[column])
}

func (m *market) Number(column int) (float64, bool) { return m.entry.value, column == 2 }

// denseRows is a cursor over the rows of a matrix, zeros included. Repeated entries add up.
type denseRows struct {
	source    *grid.Source
	entries   []marketEntry // those of later rows, in order
	row, rows int
	values    []float64
}

func newDenseRows(m *market) (*denseRows, error) {
	if err := grid.CheckShape(m.rows, m.columns); err != nil {
		return nil, err
	}
	d := &denseRows{source: m.lines.source, rows: m.rows}
	err := m.Next()
	for ; err == nil; err = m.Next() {
		d.entries = append(d.entries, m.entry)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if (m.rows*m.columns-freeDenseCells)/denseCellsPerEntry > len(d.entries) {
		return nil, fmt.Errorf("a matrix of %d × %d with only %d entries is too sparse to make a table of; use `ReadGroups`", m.rows, m.columns, len(d.entries))
	}
	slices.SortStableFunc(d.entries, func(a, b marketEntry) int { return cmp.Compare(a.row, b.row) })
	d.values = make([]float64, m.columns)
	return d, nil
}

func (d *denseRows) Next() error {
	if d.row == d.rows {
		return io.EOF
	}
	d.row++
	clear(d.values)
	for ; len(d.entries) > 0 && d.entries[0].row == d.row; d.entries = d.entries[1:] {
		d.values[d.entries[0].column-1] += d.entries[0].value
	}
	return d.source.Ctx.Err()
}

func (d *denseRows) Len() int                          { return len(d.values) }
func (d *denseRows) Line() int                         { return 0 }
func (d *denseRows) Text(column int) string            { return grid.FormatNumber(d.values[column], 64) }
func (d *denseRows) Number(column int) (float64, bool) { return d.values[column], true }
