package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// maxTitleRows bounds the search for a header below titles.
const maxTitleRows = 20

// findHeader returns the index of the row of column names, or -1. Rows above it must
// look like titles, or be set off by a blank row.
func findHeader(s *grid.Source, rows sample) int {
	if s.Header == grid.HeaderAbsent {
		return -1
	}
	width := rows.width()
	given := givenNames(s.Options)
	best, bestNames, firstFit := -1, -1, -1
	odd, prose := true, true // are all rows so far of the wrong shape; or else made of phrases or gaps
	for i, row := range rows[:min(len(rows), maxTitleRows)] {
		fits := fitsWidth(row.cells, width)
		if odd || prose || row.afterGap {
			e := weigh(row.cells, rows[i+1:], given)
			placed := fits && (odd || row.afterGap) || (odd || prose) && e.names >= 2 && e.echoes == 0
			if placed && e.names > bestNames && e.isHeader(s.Purpose) {
				best, bestNames = i, e.names
			}
		}
		if fits && firstFit < 0 {
			firstFit = i
		}
		odd = odd && (!fits || row.cells[0] == "")
		prose = prose && (!fits || slices.Contains(row.cells[:width], "") || strings.ContainsAny(strings.Join(row.cells, ""), " :"))
	}
	if best < 0 && s.Header == grid.HeaderPresent {
		return firstFit
	}
	return best
}

// fitsWidth reports whether cells have the shape of a row, not that of a title.
func fitsWidth(cells []string, width int) bool {
	filled := grid.FilledLength(cells)
	return len(cells) >= width && filled <= width && (filled > 1 || width == 1)
}

// givenNames returns the column names that the caller expects, in lower case.
func givenNames(opts grid.Options) map[string]bool {
	names := slices.Concat(opts.Columns, opts.Ignore, []string{opts.ID})
	for _, column := range opts.Like {
		names = append(names, column.Name)
	}
	given := map[string]bool{}
	for _, name := range names {
		if name != "" && !grid.IsNumeral(name) {
			given[strings.ToLower(strings.TrimSpace(name))] = true
		}
	}
	return given
}

// evidence counts the cells of a row that speak for or against its being a header.
type evidence struct {
	cells []string
	below sample

	filled      int
	numbers     int
	given       int // names that the caller expects
	names       int // those, and usual names
	overNumbers int // words above a column of numbers
	overCodes   int // words without a digit above a column that always has one
	overRepeats int // words above a column of a few repeated values
	echoes      int // words that occur below, but for their digits: "a", or "node1" above "node7"
	codeEchoes  int // echoes that have digits
}

var digitRuns = regexp.MustCompile(`\d+`)

// Shape returns cell with each run of digits made the same.
func Shape(cell string) string {
	if !grid.HasDigit(cell) {
		return cell
	}
	return digitRuns.ReplaceAllLiteralString(cell, "0")
}

func weigh(cells []string, below sample, given map[string]bool) evidence {
	e := evidence{cells: cells, below: below}
	shapes := map[string]bool{}
	for _, row := range below {
		if slices.Equal(row.cells, cells) {
			continue // joined files repeat their header
		}
		for _, cell := range row.cells {
			if !grid.IsNumeral(cell) {
				shapes[Shape(cell)] = true
			}
		}
	}
	body := below.cells()
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		e.filled++
		if grid.IsNumeral(cell) {
			e.numbers++
			continue
		}
		column := grid.ProfileColumn(body, i)
		e.given += grid.OneIf(given[strings.ToLower(cell)])
		e.names += grid.OneIf(given[strings.ToLower(cell)] || role.IsUsual(cell))
		e.overNumbers += grid.OneIf(!grid.IsMissing(cell) && column.Numerals > 0 && column.Words <= column.Numerals/10)
		e.overCodes += grid.OneIf(!grid.HasDigit(cell) && column.WithDigits >= 5 && column.WithDigits == column.Filled())
		e.overRepeats += grid.OneIf(column.Words > 0 && 2*column.Distinct <= column.Filled())
		e.echoes += grid.OneIf(shapes[Shape(cell)])
		e.codeEchoes += grid.OneIf(shapes[Shape(cell)] && grid.HasDigit(cell))
	}
	return e
}

func (e evidence) isHeader(p grid.Purpose) bool {
	switch {
	case e.given > 0, e.hasRowIndex():
		return true
	case e.numbers > 0:
		return !p.Joins() && (e.overNumbers > e.numbers || e.hasNumberedColumns())
	case e.overNumbers > e.echoes, e.overNumbers > 0 && e.names >= 2:
		return true
	case e.names >= min(2, e.filled):
		return e.codeEchoes == 0 && e.echoes < e.names
	case e.echoes > 0:
		return false
	case e.overCodes == e.filled:
		return true
	case p == grid.ForText:
		return slices.ContainsFunc(e.cells, role.Text.Has)
	case p == grid.ForTable && e.overRepeats > 0:
		return true
	}
	// One usual name could be an id that happens to be a word. It is enough only in
	// its usual place, in a file with one id a row.
	first, last := e.cells[0], role.Stem(e.cells[len(e.cells)-1])
	return !p.Joins() && e.startsWithID() ||
		p == grid.ForLabels && !grid.HasDigit(first) && (role.Thing.Has(first) || last == grid.LabelName || last == "category")
}

// hasRowIndex reports whether the row starts as pandas and R write it: an empty cell
// above a column that is never empty, then names or column numbers.
func (e evidence) hasRowIndex() bool {
	return len(e.below) > 0 && e.cells[0] == "" && e.filled == len(e.cells)-1 &&
		!slices.ContainsFunc(e.below, func(row sampleRow) bool { return row.cells[0] == "" }) &&
		(e.numbers == 0 && e.echoes == 0 || e.cells[1] == "0" && countsUp(e.cells[1:]))
}

// hasNumberedColumns reports whether the row is like "id,400,410", or else like
// "country,2023,2024" or "0,1,2,3" while the next is not.
func (e evidence) hasNumberedColumns() bool {
	if len(e.below) == 0 || e.numbers < 2 || e.echoes > 0 {
		return false
	}
	if e.startsWithID() {
		return true
	}
	named := grid.OneIf(!grid.IsNumeral(e.cells[0]))
	if !countsUp(e.cells[named:]) || countsUp(e.below[0].cells[named:]) {
		return false
	}
	first, _ := strconv.Atoi(e.cells[named])
	if named == 0 {
		return first == 0 && e.numbers >= 4
	}
	return e.names > 0 || 1900 <= first && first <= 2100
}

func (e evidence) startsWithID() bool { return role.ID.Has(e.cells[0]) || role.EndsInID(e.cells[0]) }

// countsUp reports whether cells are whole numbers, each one more than the last.
func countsUp(cells []string) bool {
	previous := 0
	for i, cell := range cells {
		n, err := strconv.Atoi(cell)
		if err != nil || i > 0 && n != previous+1 {
			return false
		}
		previous = n
	}
	return true
}

// doubtFirstRow says what to do if the first row, which is taken as data, is not.
func doubtFirstRow(rows sample) string {
	if len(rows) > 2 && rows[1].afterGap && !rows[2].afterGap {
		return fmt.Sprintf(`start line %d with "# " if it is a title`, rows[0].line)
	}
	if len(rows) > 0 && len(rows[0].cells) <= grid.ShownExamples && !slices.ContainsFunc(rows[0].cells, grid.IsNumeral) {
		return "`Header: HeaderPresent` if " + grid.QuoteSome(rows[0].cells) + " is one"
	}
	return "`Header: HeaderPresent` if the first row is one"
}

// findBasketHeader returns 0 if the first row names the columns, as "item1,item2"
// does, and otherwise -1.
func findBasketHeader(s *grid.Source, rows sample) int {
	if len(rows) == 0 || s.Header == grid.HeaderAbsent {
		return -1
	}
	e := weigh(rows[0].cells, rows[1:], givenNames(s.Options))
	if s.Header == grid.HeaderPresent || e.given > 0 || e.names == e.filled && e.names > 1 && e.echoes == 0 && len(e.below) > 0 {
		return 0
	}
	return -1
}
