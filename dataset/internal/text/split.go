package text

import (
	"errors"
	"fmt"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// separator is the character between cells.
type separator byte

const (
	spaces      separator = ' '  // any run of spaces and tabs
	noSeparator separator = '\n' // a row is one cell
)

var separatorNames = map[string]separator{
	"tab": '\t', `\t`: '\t', "comma": ',', "semicolon": ';', "bar": '|', "space": spaces, "none": noSeparator,
}

// parseSeparator returns the separator that an option names.
func parseSeparator(name string) (separator, error) {
	if sep, ok := separatorNames[strings.ToLower(name)]; ok {
		return sep, nil
	}
	if len(name) != 1 || name == `"` || isLineEnd(name[0]) {
		return 0, fmt.Errorf("`Separator` is %q; give one character, or tab, space or none", name)
	}
	return separator(name[0]), nil
}

func (s separator) String() string {
	switch s {
	case ',':
		return "comma-separated"
	case ';':
		return "semicolon-separated"
	case '\t':
		return "tab-separated"
	case '|':
		return "bar-separated"
	case spaces:
		return "space-separated"
	case noSeparator:
		return "one cell a line"
	}
	return fmt.Sprintf("separated by %q", byte(s))
}

var (
	errOpenQuote = errors.New("a quote opens here and is not closed at the end of a cell")
	errNeedText  = errors.New("a quoted cell goes on beyond the text at hand")
	errTooWide   = fault.Limitf("the row has more cells than the limit of %d", grid.MaxColumns)
)

// A splitter cuts text into rows of cells.
type splitter struct {
	separator separator
	quotes    bool      // a cell may be in quotes
	stops     [256]bool // the bytes that end a bare cell
	pads      [256]bool // the bytes skipped around a cell

	cells []string // of the last row
	span  int      // the number of lines that it took
}

func newSplitter(sep separator, quotes bool) *splitter {
	s := &splitter{separator: sep, quotes: quotes}
	s.stops['\n'], s.stops['\r'], s.stops[sep], s.stops['\t'] = true, true, true, sep == spaces || sep == '\t'
	s.pads[' '], s.pads['\t'] = true, sep != '\t'
	return s
}

// split reads the first row of text, which ends with a line end, and returns the
// rest. Unless the text is final, it may ask for more with errNeedText.
func (s *splitter) split(text string, final bool) (rest string, err error) {
	cells := s.cells[:0]
	s.span = 1
	for at := 0; len(cells) < grid.MaxColumns; at++ {
		at = s.skipPadding(text, at)
		start, cell := at, ""
		if text[at] == '"' && s.quotes {
			if cell, at, err = s.quoted(text, at, final); err != nil {
				return "", err
			}
		}
		if at == start {
			for !s.stops[text[at]] {
				at++
			}
			cell = text[start:at]
		}
		if at > start || s.separator != spaces {
			cells = append(cells, cell)
		}
		if isLineEnd(text[at]) {
			s.cells = cells
			return afterLineEnd(text[at:]), nil
		}
	}
	return "", errTooWide
}

func (s *splitter) skipPadding(text string, at int) int {
	for s.pads[text[at]] {
		at++
	}
	return at
}

// quoted reads the cell whose quote opens at start, and returns where it stops. It
// returns start itself if the quote is only text, as in `"Weird Al" Yankovic`, or a
// lone one between tabs or spaces, whose writers seldom quote.
func (s *splitter) quoted(text string, start int, final bool) (cell string, stop int, err error) {
	closing := closingQuote(text, start+1)
	if closing < 0 && !final && s.separator != spaces {
		return "", 0, errNeedText
	}
	if closing >= 0 {
		cell, stop = text[start+1:closing], closing+1
		if s.separator != spaces {
			stop = s.skipPadding(text, stop)
		}
		breaks := 0
		if strings.IndexByte(cell, '\n') >= 0 || strings.IndexByte(cell, '\r') >= 0 {
			breaks = countLines(cell)
		}
		if s.stops[text[stop]] && (breaks == 0 || s.separator != spaces) {
			s.span += breaks
			return strings.ReplaceAll(cell, `""`, `"`), stop, nil
		}
		if breaks == 0 {
			return "", start, nil
		}
	}
	if s.separator == ',' || s.separator == ';' {
		return "", 0, errOpenQuote
	}
	return "", start, nil
}

// closingQuote returns the index of the first quote from at on that is not doubled, or -1.
func closingQuote(text string, at int) int {
	for {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; text[at+1] != '"' {
			return at
		}
		at += 2
	}
}

func isBlank(cells []string) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			return false
		}
	}
	return true
}
