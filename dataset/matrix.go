package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A matrix has a row for each group or id, and a column for each item. Its cells are weights.
type matrix struct {
	id      int // or noColumn
	columns []int
	rest    *candidates // the columns of text and of totals, which are ignored
}

// totalName matches what spreadsheets and pandas call a row or a column of sums.
var totalName = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$|^All$`)

// chooseMatrixColumns takes for the ids of the rows a column of words, or a first one that cannot hold weights.
func chooseMatrixColumns(g *grid.Grid) (matrix, error) {
	rest, given, err := newCandidates(g)
	if err != nil {
		return matrix{}, err
	}
	m := matrix{id: rest.takeRowIndex(), rest: rest}
	holdsText := func(column int) bool {
		profile := grid.ProfileColumn(g.Sample, column)
		return g.Names != nil && 2*(profile.Words-profile.Flags) > profile.Filled()
	}
	named := slices.IndexFunc(rest.columns, func(column int) bool {
		return role.Thing.Has(g.ColumnName(column)) && holdsText(column)
	})
	switch {
	case g.ID != "":
		m.id, err = rest.takeID(nil)
	case len(rest.columns) > 0 && namesRows(g, rest.columns[0], m.id != noColumn):
		m.id = rest.takeAt(0)
	case m.id == noColumn && named >= 0:
		m.id = rest.takeAt(named)
	}
	if given != nil {
		m.columns = given
		return m, err
	}
	m.columns = slices.DeleteFunc(slices.Clone(rest.columns), func(column int) bool {
		return holdsText(column) || totalName.MatchString(g.ColumnName(column))
	})
	rest.remove(m.columns...)
	return m, err
}

// namesRows reports whether a column holds words, or else distinct numbers that are no weights.
func namesRows(g *grid.Grid, column int, indexed bool) bool {
	profile, name := grid.ProfileColumn(g.Sample, column), g.ColumnName(column)
	switch {
	case profile.Words > profile.Flags:
		return true
	case profile.Distinct < len(g.Sample) || profile.Integers < profile.Numerals:
		return false
	case role.EndsInID(name) || role.ID.Has(name) || role.Picker.Has(name):
		return true
	}
	return !indexed && g.Names != nil && g.Purpose != grid.ForPairs && len(g.Sample) >= 10
}

// isAbsent reports whether a cell of a matrix says that there is no pair.
func isAbsent(cell string) bool {
	set, isFlag := grid.ParseFlag(cell)
	return grid.IsMissing(cell) || isFlag && !set || grid.SpellWhole(cell) == "0" || cell == "0,0"
}

// cells returns those of a row of the sample.
func (m matrix) cells(row []string) []string {
	cells := make([]string, len(m.columns))
	for i, column := range m.columns {
		if column < len(row) {
			cells[i] = row[column]
		}
	}
	return cells
}

// holdsWeights reports whether most columns are the matrix's, and hold numbers or flags but for a slip.
func (m matrix) holdsWeights(g *grid.Grid) bool {
	return len(m.columns) > 2*len(m.rest.columns) && !slices.ContainsFunc(m.columns, func(column int) bool {
		profile := grid.ProfileColumn(g.Sample, column)
		return profile.Words-profile.Flags > grid.OneIf(g.Names != nil && profile.Filled() > 2)
	})
}

// showsMatrix reports whether groups or baskets are plainly a matrix: a third of the rows have
// a gap before a weight, which no list of items has.
func showsMatrix(g *grid.Grid) bool {
	m, err := chooseMatrixColumns(g)
	if err != nil || len(m.columns) < 3-grid.OneIf(g.Names != nil && g.Purpose == grid.ForBaskets) {
		return false
	}
	distinctIDs := m.id != noColumn && grid.ProfileColumn(g.Sample, m.id).Distinct == len(g.Sample)
	if !distinctIDs && (g.Purpose == grid.ForGroups || m.id != noColumn) {
		return false
	}
	if slices.ContainsFunc(m.rest.columns, func(column int) bool { return role.Goods.Has(g.ColumnName(column)) }) {
		return false // each row is about one item
	}
	gapped := 0
	for _, row := range g.Sample {
		if g.Names == nil && len(row) != len(g.Sample[0]) {
			return false
		}
		cells := m.cells(row)
		gap, gaps := slices.IndexFunc(cells, isAbsent), grid.CountFunc(cells, isAbsent)
		zeros := gaps - grid.CountFunc(cells, grid.IsMissing)
		mayBeItem := zeros == 1 && !m.hasOwnNames(g) || gaps == 1 && g.Names == nil
		if gap >= 0 && gap+gaps < len(cells) && !mayBeItem {
			gapped++
		}
	}
	return gapped > 0 && 3*gapped >= len(g.Sample) && m.holdsWeights(g)
}

var counterInName = regexp.MustCompile(`\pL\PL*\d\PL*$`)

// hasOwnNames reports whether the columns are named like items, and not like the places of a list: "item1,item2".
func (m matrix) hasOwnNames(g *grid.Grid) bool {
	return len(m.columns) > 1 && !slices.ContainsFunc(m.columns[:2], func(column int) bool {
		name := g.ColumnName(column)
		return name == "" || name == "0" || counterInName.MatchString(name) || role.IsUsual(name)
	})
}

// mayBeAdjacencyMatrix reports whether the rows are a square of numbers that is symmetric or has an empty diagonal.
func mayBeAdjacencyMatrix(g *grid.Grid) bool {
	m, err := chooseMatrixColumns(g)
	size := len(m.columns)
	if err != nil || size < 3 || len(g.Sample) != min(size, grid.SampleRows) || !m.holdsWeights(g) {
		return false
	}
	if g.Names != nil && m.id == noColumn && slices.ContainsFunc(g.Names, role.IsUsual) {
		return false
	}
	square := make([][]string, len(g.Sample))
	symmetric, hollow := true, true
	for i, row := range g.Sample {
		square[i] = m.cells(row)
		hollow = hollow && isAbsent(square[i][i])
		for j := range i {
			symmetric = symmetric && square[i][j] == square[j][i]
		}
	}
	return symmetric || hollow
}

// readMatrix reads an entry from each cell that is not empty, 0 or false.
func (l *links) readMatrix() error {
	g := l.grid
	m, err := chooseMatrixColumns(g)
	if err != nil {
		return err
	}
	recordColumns(g, m.id)
	g.Width = cmp.Or(g.Width, g.ColumnCount())
	items := make([]string, len(m.columns))
	for i, column := range m.columns {
		items[i] = cmp.Or(g.ColumnName(column), strconv.Itoa(i))
	}
	origin := describeIDs(g, m.id)
	if m.id == noColumn && g.Purpose == grid.ForBaskets {
		origin = "a basket's id is its line number"
	}
	g.Assume("a matrix of weights with %s, one for each item; %s%s",
		grid.Plural(len(items), "column"), origin, m.rest.ignored())

	used := make([]int, len(items))
	rows := 0
	err = g.Each(func() error {
		id, err := m.rowID(g, items)
		if err != nil {
			return err
		}
		if totalName.MatchString(id) {
			g.Notef("left out the row %s, as a sum of the others", grid.Quote(id))
			return nil
		}
		rows++
		before := l.count
		for i, column := range m.columns {
			weight, err := readCell(g, column)
			if err == nil && weight > 0 {
				used[i]++
				err = l.add(id, items[i], weight)
			}
			if err != nil {
				return err
			}
		}
		if l.count == before {
			l.unlinked[0].Add(id)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return g.Together(func(w *ranks.World) error {
		for i, count := range ranks.Sum(w, used) {
			if count == 0 && w.Leads() {
				l.unlinked[1].Add(items[i])
			}
		}
		rows = ranks.Total(w, rows)
		if g.Purpose == grid.ForPairs && rows != len(items) && (m.id == noColumn || g.Names == nil) {
			return notSquare(len(items))
		}
		return nil
	})
}

func notSquare(columns int) error {
	return fmt.Errorf("the matrix has %s and another number of rows, so they are different things; use `ReadGroups`",
		grid.Plural(columns, "column"))
}

// rowID returns the id of the current row. Among pairs, a row without one is named as its column is.
func (m matrix) rowID(g *grid.Grid, items []string) (string, error) {
	switch {
	case m.id != noColumn && g.Purpose == grid.ForPairs && g.Names == nil:
		return "", errors.New("the rows of the matrix have names, and its columns have none; add a header")
	case m.id != noColumn:
		return g.Key(m.id)
	case g.Purpose == grid.ForBaskets:
		return strconv.Itoa(g.Place()), g.Unordered
	case g.Purpose == grid.ForGroups:
		return g.RowID(), g.Unordered
	case g.Rows > len(items):
		return "", notSquare(len(items))
	}
	return items[g.Rows-1], nil
}

// readCell returns the weight in a cell of a matrix, or 0 if there is none.
func readCell(g *grid.Grid, column int) (float32, error) {
	if value, ok := g.Number(column); ok && value == 0 {
		return 0, nil
	}
	if set, ok := grid.ParseFlag(g.Text(column)); ok {
		return float32(grid.OneIf(set)), nil
	}
	weight, err := readWeight(g, column)
	if err != nil && !errors.Is(err, errMissing) {
		return 0, g.Faultf("the weight %s in %s %w", grid.Quote(g.Text(column)), g.Describe(column), err)
	}
	return weight, nil
}
