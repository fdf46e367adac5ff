package arrays

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"sync"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/budget"
)

// A sparse matrix is made dense to serve as a table. So that a few entries cannot
// claim much memory, it may have this many cells, and so many more for each entry.
const (
	freeDenseCells     = 1 << 20
	denseCellsPerEntry = 2000
)

// An entry is one cell of a sparse matrix, whose rows and columns are numbered from 0.
type entry struct {
	row, column int32
	value       float64
}

const entryBytes = 16

// A sparse is a matrix that gives its entries one at a time, in any order. Repeated entries add up.
type sparse struct {
	source                *grid.Source
	format                string
	rows, columns         int
	firstRow, firstColumn int  // the numbers by which the file calls them
	pattern               bool // all values are 1
	next                  func() (entry, error)
	line                  func() int // of the last entry; may be nil
}

// open gives a row for each entry as pairs or groups, and otherwise for each row of the matrix.
func (m *sparse) open() (*grid.Grid, error) {
	s := m.source
	format := fmt.Sprintf("%s, %d × %d", m.format, m.rows, m.columns)
	g := &grid.Grid{Source: s, FirstID: m.firstRow, Format: format}
	switch {
	case s.Purpose == grid.ForPairs && m.rows != m.columns:
		return nil, fmt.Errorf("a matrix of %d × %d is not square, so its rows and columns are different things; "+
			"use `ReadGroups`", m.rows, m.columns)
	case s.Purpose == grid.ForBaskets || s.Purpose == grid.ForText:
		return nil, errors.New("a sparse matrix holds no baskets or messages; use `ReadGroups`")
	case s.OfFeatures && len(s.Like) == 0:
		return m.asList(g, ""), nil
	case s.Purpose.Joins():
		g.Cursor = &entryRows{sparse: m}
		g.SetNames([]string{"row", "column", "value"}[:g.Len()])
		return g, asPairs(s)
	}
	picks := len(s.Columns)+len(s.Ignore)+len(s.Where) > 0 || s.ID != ""
	byRow := sync.OnceValues(m.byRow)
	if s.WantsCounts() || s.MayBeCounts && m.columns > grid.MostTableColumns && !picks {
		entries, err := byRow()
		if err != nil {
			return nil, err
		}
		m.next, m.line = stored(s, entries), nil
		if s.TakesAsCounts(m.rows, m.columns, len(entries), func(i int) int32 { return entries[i].column }) {
			return m.asList(g, featurePrefix), nil
		}
	}
	rows, err := newDenseRows(m, byRow)
	g.Cursor = rows
	g.Width = m.columns
	return g, err
}

// asList makes a grid give rows of an id, a feature and its value. A feature's name is a prefix and its number.
func (m *sparse) asList(g *grid.Grid, prefix string) *grid.Grid {
	g.Cursor = &entryRows{sparse: m, prefix: prefix}
	g.SetNames([]string{"id", "feature", "value"}[:g.Len()])
	g.Found.Form = grid.ListForm
	return g
}

// byRow takes all the entries, and sorts them by row.
func (m *sparse) byRow() (entries []entry, err error) {
	e, err := m.next()
	for ; err == nil; e, err = m.next() {
		if err := m.source.Hold(entryBytes); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.row, b.row) })
	return entries, nil
}

// asPairs keeps the rows of entries from being taken for those of a matrix.
func asPairs(s *grid.Source) error {
	if s.Layout == grid.Lists {
		return errors.New("`Layout: lists` does not apply to a sparse matrix")
	}
	s.Layout = grid.Pairs
	return nil
}

// stored returns the function that gives some entries which are in memory.
func stored(s *grid.Source, entries []entry) func() (entry, error) {
	given := 0
	return func() (entry, error) {
		if given == len(entries) {
			return entry{}, io.EOF
		}
		given++
		return entries[given-1], s.Replay(given, len(entries))
	}
}

// entryRows is a cursor over the entries, as rows of a row's number, a column's and a value.
type entryRows struct {
	*sparse
	entry
	prefix                string  // of a column's name
	usedRows, usedColumns big.Int // as sets of bits
}

func (e *entryRows) Next() (err error) {
	if e.entry, err = e.next(); errors.Is(err, io.EOF) {
		e.noteUnused()
	}
	if err == nil {
		mark(&e.usedRows, e.row)
		mark(&e.usedColumns, e.column)
	}
	return err
}

func mark(set *big.Int, member int32) {
	if set.Bit(int(member)) == 0 {
		set.SetBit(set, int(member), 1)
	}
}

// noteUnused counts what the matrix declares and no entry has.
func (e *entryRows) noteUnused() {
	note := func(what string, used *big.Int, count, first int) {
		var unused grid.Tally
		for i := 0; i < count && unused.Count < grid.ShownExamples; i++ {
			if used.Bit(i) == 0 {
				unused.AddNumber(i + first)
			}
		}
		unused.Count = count
		for _, word := range used.Bits() {
			unused.Count -= bits.OnesCount(uint(word))
		}
		unused.Report(e.source, fmt.Sprintf("left out %d of the %d %s, which have no entry", unused.Count, count, what))
	}
	if e.source.Purpose == grid.ForPairs {
		note("vertices", new(big.Int).Or(&e.usedRows, &e.usedColumns), e.rows, e.firstRow)
		return
	}
	note("rows", &e.usedRows, e.rows, e.firstRow)
	if e.prefix != "" { // new rows lack most features
		return
	}
	note("columns", &e.usedColumns, e.columns, e.firstColumn)
}

func (e *entryRows) Len() int { return 3 - grid.OneIf(e.pattern) }

func (e *entryRows) Line() int {
	if e.line == nil {
		return 0
	}
	return e.line()
}

func (e *entryRows) Text(column int) string {
	switch column {
	case 0:
		return strconv.Itoa(int(e.row) + e.firstRow)
	case 1:
		return e.prefix + strconv.Itoa(int(e.column)+e.firstColumn)
	}
	return grid.FormatNumber(e.value, 64)
}

func (e *entryRows) Number(column int) (float64, bool) { return e.value, column == 2 }

// denseRows is a cursor over the rows of a matrix, zeros included.
type denseRows struct {
	source    *grid.Source
	entries   []entry // those of later rows, in order
	row, rows int
	values    []float64
}

// newDenseRows asks for the entries only once the shape is known to fit.
func newDenseRows(m *sparse, byRow func() ([]entry, error)) (*denseRows, error) {
	if err := grid.CheckShape(m.rows, m.columns); err != nil {
		return nil, fmt.Errorf("%w; `ReadGroups` keeps a matrix sparse", err)
	}
	job := fmt.Sprintf("a table of %d × %d", m.rows, m.columns)
	if err := budget.Check(job, 2*4*float64(m.rows)*float64(m.columns)); err != nil { // it is copied as it grows
		return nil, fmt.Errorf("%w; `ReadGroups` keeps a matrix sparse", err)
	}
	entries, err := byRow()
	if err != nil {
		return nil, err
	}
	d := &denseRows{source: m.source, entries: entries, rows: m.rows}
	if (m.rows*m.columns-freeDenseCells)/denseCellsPerEntry > len(d.entries) {
		return nil, fmt.Errorf("a matrix of %d × %d with only %d entries is too sparse to make a table of; "+
			"use `ReadGroups`", m.rows, m.columns, len(d.entries))
	}
	d.values = make([]float64, m.columns)
	return d, nil
}

func (d *denseRows) Next() error {
	if d.row == d.rows {
		return io.EOF
	}
	clear(d.values)
	for ; len(d.entries) > 0 && int(d.entries[0].row) == d.row; d.entries = d.entries[1:] {
		d.values[d.entries[0].column] += d.entries[0].value
	}
	d.row++
	return d.source.Replay(d.row, d.rows)
}

func (d *denseRows) Len() int                          { return len(d.values) }
func (d *denseRows) Line() int                         { return 0 }
func (d *denseRows) Text(column int) string            { return grid.FormatNumber(d.values[column], 64) }
func (d *denseRows) Number(column int) (float64, bool) { return d.values[column], true }
