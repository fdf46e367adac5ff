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
	best, bestNames := -1, -1
	misshapen := true // all rows so far have the wrong shape
	prose := true     // all rows so far have the wrong shape, phrases or gaps
	for i, row := range rows[:min(len(rows), maxTitleRows)] {
		fits := fitsWidth(row.cells, width)
		if misshapen || prose || row.afterGap {
			e := weigh(s, row.cells, rows[i+1:])
			startsTable := fits && (misshapen || row.afterGap)
			namedBelowTitles := (misshapen || prose) && e.names >= 2 && e.echoes == 0
			if (startsTable || namedBelowTitles) && e.names > bestNames && e.isHeader() {
				best, bestNames = i, e.names
			}
		}
		misshapen = misshapen && (!fits || row.cells[0] == "")
		prose = prose && (!fits || isProse(row.cells[:width]))
	}
	top := best
	if best < 0 {
		top = slices.IndexFunc(rows, func(row sampleRow) bool { return fitsWidth(row.cells, width) })
	}
	switch {
	case top >= 0 && spansColumns(s, rows[top:], width):
		return top + 1
	case s.Header == grid.HeaderPresent:
		return top
	}
	return best
}

// spansColumns reports whether the first row only heads groups of columns, which the second names.
func spansColumns(s *grid.Source, rows sample, width int) bool {
	if len(rows) < 3 || !fitsWidth(rows[1].cells, width) {
		return false
	}
	upper, lower := weigh(s, rows[0].cells, rows[2:]), weigh(s, rows[1].cells, rows[2:])
	return upper.given == 0 && upper.filled < lower.filled && lower.numbers == 0 && lower.overNumbers > 0
}

// refuseTitle refuses lists whose first row may be a title: a lone cell that no other row has, above the only gap.
func refuseTitle(s *grid.Source, rows sample) error {
	if len(rows) < 3 || s.Header != grid.HeaderAuto || grid.FilledLength(rows[0].cells) > 1 || !rows[1].afterGap {
		return nil
	}
	isOrdinary := func(row sampleRow) bool { return slices.Contains(row.cells, rows[0].cells[0]) }
	if slices.ContainsFunc(rows[1:], isOrdinary) || grid.IsNumeral(rows[0].cells[0]) ||
		slices.ContainsFunc(rows[2:], func(row sampleRow) bool { return row.afterGap }) {
		return nil
	}
	return s.FaultAt(rows[0].line, "%s may be a title or an item; `Header: HeaderPresent` leaves it out, and "+
		"`Header: HeaderAbsent` reads it", grid.Quote(rows[0].cells[0]))
}

// fitsWidth reports whether cells have the shape of a row, not that of a title.
func fitsWidth(cells []string, width int) bool {
	filled := grid.FilledLength(cells)
	return len(cells) >= width && filled <= width && (filled > 1 || width == 1)
}

func isProse(cells []string) bool {
	return slices.Contains(cells, "") || strings.ContainsAny(strings.Join(cells, ""), " :")
}

// findListHeader is findHeader for rows that may have any length. The first row is the header if it
// names the columns as "item1,item2" does, or those of a matrix.
func findListHeader(s *grid.Source, rows sample) int {
	if len(rows) == 0 || s.Header == grid.HeaderAbsent {
		return -1
	}
	e := weigh(s, rows[0].cells, rows[1:])
	allNames := e.names == e.filled && e.names > 1 && e.echoes == 0 && len(e.below) > 0
	if s.Header == grid.HeaderPresent || e.given > 0 || allNames {
		return 0
	}
	// In a matrix, a pivot or a table of order lines, the rows have one length and most columns hold numbers.
	length, agreeing := rows.usualLength()
	if length == 1 || agreeing < len(rows)-len(rows)/4 {
		return -1
	}
	at := findHeader(s, rows)
	if at < 0 {
		return -1
	}
	e = weigh(s, rows[at].cells, rows[at+1:])
	if 2*e.overNumbers > e.filled || e.names >= 2 && e.echoes == 0 || e.numbers >= 2 || e.hasRowIndex() {
		return at
	}
	return -1
}

// lacksRowName reports whether the first row is a header as R's write.table leaves it: it has no
// cell above the names of the rows, so it is one short.
func lacksRowName(s *grid.Source, rows sample, firstLine string) bool {
	if len(rows) < 2 || s.Header == grid.HeaderAbsent {
		return false
	}
	e := weigh(s, rows[0].cells, rows[1:])
	oneLonger := func(row sampleRow) bool { return len(row.cells) == len(e.cells)+1 }
	first := grid.ProfileColumn(e.below.cells(), 0)
	switch {
	case e.filled < len(e.cells) || grid.CountFunc(e.below, oneLonger) < len(e.below):
		return false
	case first.Distinct < len(e.below) || first.Integers < first.Numerals:
		return false
	case !slices.ContainsFunc(e.below, func(row sampleRow) bool { return row.cells[len(e.cells)] != "" }):
		return false // the rows end with a separator
	case strings.HasPrefix(firstLine, `"`) && strings.Count(firstLine, `"`) == 2*len(e.cells):
		return len(e.cells) > 1 || s.Purpose == grid.ForLabels
	}
	// Without R's quotes, the row could be a title.
	numbered := e.below[0].cells[0] == "1" && first.Integers == len(e.below)
	return len(e.cells) > 1 && e.numbers == 0 &&
		(s.Header == grid.HeaderPresent || numbered && e.isHeader() || s.Purpose == grid.ForTable && first.Words > 0)
}

// givenNames returns the column names that the caller expects, in lower case.
func givenNames(opts grid.Options) map[string]bool {
	names := slices.Concat(opts.Columns, opts.Ignore, []string{opts.ID})
	for _, column := range opts.Like {
		names = append(names, column.Name)
	}
	for _, condition := range opts.Where {
		name, _, _ := grid.SplitCondition(condition)
		names = append(names, name)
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
	purpose    grid.Purpose
	forModel   bool
	ofFeatures bool
	cells      []string
	below      sample

	filled      int
	numbers     int
	given       int // names that the caller expects
	names       int // those, and usual names
	overNumbers int // words above a column of numbers, or of TRUE and FALSE
	overCodes   int // words without a digit above a column that always has one
	overRepeats int // words above a column of a few repeated values
	echoes      int // words that occur below, but for their digits: "a", or "node1" above "node7"
	codeEchoes  int // echoes that have digits
	copies      int // rows below that equal this one
}

var digitRuns = regexp.MustCompile(`\d+`)

// shape returns cell with each run of digits made the same.
func shape(cell string) string {
	if !grid.HasDigit(cell) {
		return cell
	}
	return digitRuns.ReplaceAllLiteralString(cell, "0")
}

// weigh compares a row with those below it.
func weigh(s *grid.Source, cells []string, below sample) evidence {
	e := evidence{purpose: s.Purpose, forModel: s.Model != nil, ofFeatures: s.OfFeatures, cells: cells, below: below}
	given := givenNames(s.Options)
	shapes := map[string]bool{}
	for _, row := range below {
		if slices.Equal(row.cells, cells) {
			e.copies++ // these are no echoes, since joined files repeat their header
			continue
		}
		for _, cell := range row.cells {
			if !grid.IsNumeral(cell) {
				shapes[shape(cell)] = true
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
		_, isFlag := grid.ParseFlag(cell)
		holdsNumbers := column.Numerals > 0 && column.Words <= column.Numerals/10
		holdsCodes := column.WithDigits >= 5 && column.WithDigits == column.Filled()
		holdsFlags := column.Flags > 0 && column.Flags == column.Filled()
		e.given += grid.OneIf(given[strings.ToLower(cell)])
		e.names += grid.OneIf(given[strings.ToLower(cell)] || role.IsUsual(cell))
		e.overNumbers += grid.OneIf(!grid.IsMissing(cell) && !isFlag && (holdsNumbers || holdsFlags))
		e.overCodes += grid.OneIf(!grid.HasDigit(cell) && holdsCodes)
		e.overRepeats += grid.OneIf(column.Words > 0 && 2*column.Distinct <= column.Filled())
		e.echoes += grid.OneIf(shapes[shape(cell)])
		e.codeEchoes += grid.OneIf(shapes[shape(cell)] && grid.HasDigit(cell))
	}
	// The names of a matrix are items, which a list may hold too.
	if s.Model.HasNames(cells) && (s.Model.Layout != grid.Matrix || e.overNumbers > 0) {
		e.given = e.filled
	}
	return e
}

// headerRules is tried in order. The first rule that holds says whether a row is a header.
var headerRules = []struct {
	holds  func(evidence) bool
	header bool
}{
	{evidence.hasGivenName, true},
	{evidence.hasRowIndex, true},
	{evidence.hasNumbersAsNames, true},
	{evidence.hasNumber, false},
	{evidence.hasWordsOverNumbers, true},
	{evidence.isRecurringClass, false},
	{evidence.hasUsualNames, true},
	{evidence.recursBelow, false},
	{evidence.namesMessages, true},
	{evidence.namesFeatures, true},
	{evidence.hasOneNameInItsPlace, true},
	{evidence.isForModel, false},
	{evidence.isCommonRow, false},
	{evidence.hasWordsOverCodes, true},
	{evidence.hasWordsOverCategories, true},
	{evidence.hasWordOverClasses, true},
}

func (e evidence) isHeader() bool {
	for _, rule := range headerRules {
		if rule.holds(e) {
			return rule.header
		}
	}
	return false
}

// hasGivenName reports whether an option names one of the cells.
func (e evidence) hasGivenName() bool { return e.given > 0 }

// hasRowIndex reports whether the row starts as pandas and R write it: an empty cell
// above a column that is never empty, then names or column numbers.
func (e evidence) hasRowIndex() bool {
	if len(e.below) == 0 || e.cells[0] != "" || e.filled != len(e.cells)-1 {
		return false
	}
	if slices.ContainsFunc(e.below, func(row sampleRow) bool { return row.cells[0] == "" }) {
		return false
	}
	return e.numbers == 0 && e.echoes == 0 || e.cells[1] == "0" && grid.CountsUp(e.cells[1:]) || e.namesItsRows()
}

// namesItsRows reports whether the names of the columns are those of the rows, as in an adjacency matrix.
func (e evidence) namesItsRows() bool {
	for i, row := range e.below[:min(len(e.below), len(e.cells)-1)] {
		if row.cells[0] != e.cells[i+1] {
			return false
		}
	}
	return len(e.cells) > 2 && len(e.below) > 1
}

// hasNumbersAsNames reports whether the row is like "id,400,410" or "id,age,height,2024", or else
// like "country,2023,2024" or "0,1,2,3" while the next is not. Rows of two ids have no such names.
func (e evidence) hasNumbersAsNames() bool {
	switch {
	case e.numbers == 0 || e.purpose.Joins() && len(e.cells) <= 3:
		return false
	case e.overNumbers > e.numbers:
		return true
	case len(e.below) == 0 || e.numbers < 2 || e.echoes > 0:
		return false
	case e.startsWithID() || e.purpose != grid.ForTable && role.Group.Has(e.cells[0]) && !grid.HasDigit(e.cells[0]):
		return true
	}
	named := grid.OneIf(!grid.IsNumeral(e.cells[0]))
	next := e.below[0].cells
	if !grid.CountsUp(e.cells[named:]) || grid.CountsUp(next[min(named, len(next)):]) {
		return false
	}
	first, _ := strconv.Atoi(e.cells[named])
	if named == 0 {
		return first == 0 && e.numbers >= 4 && e.purpose != grid.ForBaskets
	}
	return e.names > 0 || 1900 <= first && first <= 2100
}

func (e evidence) hasNumber() bool { return e.numbers > 0 }

// hasWordsOverNumbers reports whether the row is like "a,b,strength" above "x,y,1".
func (e evidence) hasWordsOverNumbers() bool {
	return e.overNumbers > e.echoes || e.overNumbers > 0 && e.names >= 2
}

// hasUsualNames reports whether the row is like "source,target", and not like "node1,node2" above "node2,node3".
func (e evidence) hasUsualNames() bool {
	return e.names >= min(2, e.filled) && e.codeEchoes == 0 && e.echoes < e.names
}

func (e evidence) recursBelow() bool { return e.echoes > 0 }

// isRecurringClass reports whether one column of labels starts like "ham" above "spam" and "ham".
func (e evidence) isRecurringClass() bool { return e.copies > 0 && e.mayBeClass() }

// mayBeClass reports whether the row is a lone word that a column of labels could also hold as a class.
func (e evidence) mayBeClass() bool {
	stem := role.Stem(e.cells[0])
	return e.purpose == grid.ForLabels && e.filled == 1 && e.overNumbers == 0 &&
		stem != grid.LabelName && stem != "labels" && stem != "class"
}

// isCommonRow reports whether the row recurs more often than the header of joined files would.
func (e evidence) isCommonRow() bool {
	return e.copies > 0 && e.filled == 1 || e.copies > 1 && 10*e.copies > len(e.below)
}

// isForModel reports whether the row is new data, which must be read alike with few rows below it or many.
func (e evidence) isForModel() bool { return e.forModel }

// hasWordsOverCodes reports whether the row is like "buyer,seller" above "u1,u2".
func (e evidence) hasWordsOverCodes() bool { return e.overCodes == e.filled }

// namesMessages reports whether a file of text has a cell such as "text" or "message".
func (e evidence) namesMessages() bool {
	return e.purpose == grid.ForText && slices.ContainsFunc(e.cells, role.Text.Has)
}

// namesFeatures reports whether a file of features starts like "paper,abstract" or "paper,tag".
func (e evidence) namesFeatures() bool {
	return e.ofFeatures && len(e.cells) == 2 && (role.Prose.Has(e.cells[1]) || role.Feature.Has(e.cells[1]))
}

// hasWordsOverCategories reports whether a table's row is like "hue,fit" above many of "red,big".
func (e evidence) hasWordsOverCategories() bool {
	return e.purpose == grid.ForTable && e.overRepeats > 0
}

// hasWordOverClasses reports whether one column of labels starts like "species" above many of "fern" and "moss".
func (e evidence) hasWordOverClasses() bool {
	classes := grid.ProfileColumn(e.below.cells(), 0)
	return e.purpose == grid.ForLabels && len(e.cells) == 1 && !grid.IsMissing(e.cells[0]) &&
		classes.Distinct > 1 && 5*classes.Distinct <= classes.Filled()
}

// hasOneNameInItsPlace reports whether the row is like "id,species". One usual name could be an id
// that happens to be a word, so it is enough only in its usual place, in a file with one id a row.
func (e evidence) hasOneNameInItsPlace() bool {
	first, last := e.cells[0], role.Stem(e.cells[len(e.cells)-1])
	switch {
	case e.purpose.Joins() || e.purpose == grid.ForText:
		return false
	case e.purpose == grid.ForLabels && !grid.HasDigit(first):
		return e.startsWithID() || role.Thing.Has(first) || last == "category" ||
			last == grid.LabelName || role.Stem(first) == grid.LabelName
	}
	return e.startsWithID()
}

func (e evidence) startsWithID() bool { return role.ID.Has(e.cells[0]) || role.EndsInID(e.cells[0]) }

// doubtFirstRow says what to do if the first row, which is taken as data, is not.
func doubtFirstRow(rows sample) string {
	if len(rows) > 2 && rows[1].afterGap && !rows[2].afterGap {
		return fmt.Sprintf(`start line %d with "# " if it is a title`, rows[0].line)
	}
	if len(rows) > 0 && len(rows[0].cells) <= grid.ShownExamples &&
		!slices.ContainsFunc(rows[0].cells, grid.IsNumeral) {
		return "`Header: HeaderPresent` if " + grid.QuoteSome(rows[0].cells) + " is one"
	}
	return "`Header: HeaderPresent` if the first row is one"
}
