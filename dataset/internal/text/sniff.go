package text

import (
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// sampleBytes bounds the sample of a file with long lines.
const sampleBytes = 2 << 20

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
		count := countLines(l.text)
		if count >= grid.SampleRows || count > 2 && len(l.text) >= sampleBytes {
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
	for text, line := l.text, l.Number; text != "" && len(rows) < grid.SampleRows; line += s.span {
		var err error
		if text, err = s.split(text, l.ended); err != nil {
			break
		}
		if isBlank(s.cells) || len(s.cells) == 1 && s.cells[0] == codeFence {
			gap = true
			continue
		}
		cells := make([]string, len(s.cells))
		for i, cell := range s.cells {
			cells[i] = ident.Clean(cell)
		}
		rows = append(rows, sampleRow{cells, line, gap})
		gap = false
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
		n := len(row.cells)
		if n > 1 && (length == 1 || counts[n] > counts[length]) {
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

// punctuation lists the usual separators other than spaces. The earlier wins a tie.
var punctuation = []separator{"\t", ";", ",", "|"}

// A split is what one separator makes of the first rows.
type split struct {
	separator separator
	rows      sample
	length    int // the commonest
	agreeing  int // the rows of that length
}

func (l *Lines) trySeparator(sep separator) split {
	rows := l.sample(sep)
	length, agreeing := rows.usualLength()
	return split{sep, rows, length, agreeing}
}

// laterRows leaves out the first half, which may be titles.
func (s split) laterRows() sample { return s.rows[len(s.rows)/2:] }

// divides reports whether the separator is in half of the later rows.
func (s split) divides() bool {
	later := s.laterRows()
	return len(later) > 0 && 2*later.splitRows() >= len(later)
}

func (s split) unanimous() bool { return s.agreeing == len(s.rows) && s.agreeing > 1 }

// settled reports whether so many rows agree that the others must be titles or slips.
func (s split) settled() bool {
	const few = 6
	if len(s.rows) < few {
		return 2*s.agreeing > len(s.rows)
	}
	_, agreeing := s.laterRows().usualLength()
	return 10*agreeing >= 9*len(s.laterRows())
}

// beats reports whether s is likelier than the best of the separators before it.
func (s split) beats(best split) bool {
	switch {
	case best.separator == noSeparator:
		return true
	case best.separator == "," && s.agreeing >= best.agreeing && s.length > 2 && s.rows.commasAreDecimal():
		return true
	case s.separator == spaces: // ids and titles hold spaces too
		return s.unanimous() && !best.settled()
	case s.unanimous() || best.unanimous(): // a wrong separator may see more rows, in quoted line ends
		return !best.unanimous()
	}
	return s.agreeing > best.agreeing
}

// sniffSeparator returns the separator that gives the most rows one length.
func sniffSeparator(l *Lines) separator {
	best := split{separator: noSeparator}
	for _, sep := range slices.Concat(punctuation, []separator{spaces, "::"}) {
		tried := l.trySeparator(sep)
		if tried.divides() && tried.beats(best) {
			best = tried
		}
	}
	if best.separator == noSeparator && len(l.sample(",")) == 0 {
		return "," // the first row is malformed, and reading will say how
	}
	return best.separator
}

var strayComma = regexp.MustCompile(`(^|\D),|,(\D|$)|,.*,|^[^,]*[^-+\d,][^,]*,`)

// commasAreDecimal reports whether commas occur only as decimal marks, and never in the first column.
func (s sample) commasAreDecimal() bool {
	return !slices.ContainsFunc(s, func(row sampleRow) bool {
		return slices.ContainsFunc(row.cells, strayComma.MatchString) ||
			strings.Contains(row.cells[0], ",") && grid.IsNumeral(row.cells[0])
	})
}

// sniffListSeparator returns the punctuation that splits the most rows, or spaces
// if none splits a tenth of them and the file's name does not promise punctuation.
func sniffListSeparator(l *Lines) separator {
	best, bestRows := spaces, len(l.sample(spaces))/10
	switch l.source.Extension() {
	case ".csv":
		best, bestRows = ",", 0
	case ".tsv":
		best, bestRows = "\t", 0
	}
	for _, sep := range punctuation {
		rows := l.sample(sep).splitRows()
		if rows > bestRows {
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
