package text

import (
	"regexp"
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// The layout of a text file is judged from its first rows, within these bounds.
const (
	SampleRows  = 200
	sampleBytes = 2 << 20
)

// A sample holds the first rows of a file that are not blank.
type sample []sampleRow

type sampleRow struct {
	cells    []string // cleaned
	line     int
	afterGap bool // a blank row lies above it
}

// widen extends the window to hold a sample.
func (l *Lines) widen() error {
	for !l.ended {
		if count := countLines(l.text); count >= SampleRows || count > 2 && len(l.text) >= sampleBytes {
			break
		}
		if err := l.extend(); err != nil {
			return err
		}
	}
	return nil
}

// sample splits the first rows of the window, without taking them. It stops at a
// malformed row, which reading will report.
func (l *Lines) sample(sep separator) sample {
	var rows sample
	s := newSplitter(sep, true)
	gap := false
	for text, line := l.text, l.Number; text != "" && len(rows) < SampleRows; line += s.span {
		var err error
		if text, err = s.split(text, l.ended); err != nil {
			break
		}
		if isBlank(s.cells) {
			gap = true
			continue
		}
		cells := make([]string, len(s.cells))
		for i, cell := range s.cells {
			cells[i] = ident.Clean(cell)
		}
		rows, gap = append(rows, sampleRow{cells, line, gap}), false
	}
	return rows
}

func (s sample) cells() [][]string {
	cells := make([][]string, len(s))
	for i, row := range s {
		cells[i] = row.cells
	}
	return cells
}

// splitRows returns the number of rows with more than one cell.
func (s sample) splitRows() int {
	return grid.CountFunc(s, func(row sampleRow) bool { return len(row.cells) > 1 })
}

// usualLength returns the commonest number of cells, and how many rows have it.
// Rows of one cell count only if there are no others, as they may be titles.
func (s sample) usualLength() (length, rows int) {
	counts := map[int]int{}
	for _, row := range s {
		counts[len(row.cells)]++
	}
	length = 1
	for _, row := range s {
		if n := len(row.cells); n > 1 && (length == 1 || counts[n] > counts[length]) {
			length = n
		}
	}
	return length, counts[length]
}

// width returns the usual number of cells, less the last ones if they are always empty.
func (s sample) width() int {
	length, _ := s.usualLength()
	width := 1
	for _, row := range s {
		if len(row.cells) == length {
			width = max(width, grid.FilledLength(row.cells))
		}
	}
	return width
}

// punctuation lists the separators other than spaces. The earlier wins a tie.
var punctuation = []separator{'\t', ';', ',', '|'}

// sniffSeparator returns the separator that gives the most rows one length. It
// must split half of the later rows, since the first may be titles.
func sniffSeparator(l *Lines) separator {
	best, bestRows, unanimous := noSeparator, 0, false
	for _, sep := range append(slices.Clone(punctuation), spaces) {
		rows := l.sample(sep)
		later := rows[len(rows)/2:]
		if len(later) == 0 || 2*later.splitRows() < len(later) {
			continue
		}
		length, agreeing := rows.usualLength()
		all := agreeing == len(rows) && agreeing > 1
		beats := agreeing > bestRows
		switch {
		case sep == spaces && best != noSeparator: // ids and titles hold spaces too
			beats = all && !unanimous && agreeing > 2*bestRows
		case all || unanimous: // a wrong separator may see more rows, in quoted line ends
			beats = !unanimous
		}
		if beats || best == ',' && agreeing >= bestRows && length > 2 && rows.commasAreDecimal() {
			best, bestRows, unanimous = sep, agreeing, all
		}
	}
	if best == noSeparator && len(l.sample(',')) == 0 {
		return ',' // the first row is malformed, and reading will say how
	}
	return best
}

var strayComma = regexp.MustCompile(`(^|\D),|,(\D|$)|,.*,|^[^,]*[^-+\d,][^,]*,`)

// commasAreDecimal reports whether commas occur only as decimal marks, and never in the first column.
func (s sample) commasAreDecimal() bool {
	return !slices.ContainsFunc(s, func(row sampleRow) bool {
		return slices.ContainsFunc(row.cells, strayComma.MatchString) || grid.CommaNumber.MatchString(row.cells[0])
	})
}

// sniffRaggedSeparator returns the punctuation that splits the most rows, or spaces
// if none splits a tenth of them and the file's name does not promise punctuation.
func sniffRaggedSeparator(l *Lines) separator {
	best, bestRows := spaces, len(l.sample(spaces))/10
	switch l.source.Extension() {
	case ".csv":
		best, bestRows = ',', 0
	case ".tsv":
		best, bestRows = '\t', 0
	}
	for _, sep := range punctuation {
		if rows := l.sample(sep).splitRows(); rows > bestRows {
			best, bestRows = sep, rows
		}
	}
	if bestRows == 0 && l.sample(spaces).allNumbers() {
		return spaces
	}
	return best
}

func (s sample) allNumbers() bool {
	return !slices.ContainsFunc(s, func(row sampleRow) bool {
		return grid.CountFunc(row.cells, grid.IsNumeral) < len(row.cells)
	})
}
