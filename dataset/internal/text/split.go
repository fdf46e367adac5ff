package text

import (
	"errors"
	"fmt"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// A separator is what stands between cells.
type separator string

const (
	spaces      separator = " "  // any run of spaces and tabs
	noSeparator separator = "\n" // a row is one cell
)

var separatorNames = map[separator]string{
	",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", spaces: "space", noSeparator: "none",
}

// parseSeparator returns the separator that an option names or spells.
func parseSeparator(option string) (separator, error) {
	option = strings.ReplaceAll(option, `\t`, "\t")
	for sep, name := range separatorNames {
		if strings.EqualFold(option, name) {
			return sep, nil
		}
	}
	if strings.ContainsAny(option, "\"\r\n") {
		return "", fmt.Errorf("`Separator` is %q; it cannot hold a quote or a line end", option)
	}
	return separator(option), nil
}

// String describes a file that has the separator.
func (s separator) String() string {
	name, named := separatorNames[s]
	switch {
	case s == noSeparator:
		return "one cell a line"
	case named:
		return name + "-separated"
	}
	return fmt.Sprintf("separated by %q", string(s))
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
	atSpaces  bool      // the separator is spaces
	stops     [256]bool // the bytes that end a bare cell
	pads      [256]bool // the bytes skipped around a cell

	cells []string // of the last row
	span  int      // the number of lines that it took
}

func newSplitter(sep separator, quotes bool) *splitter {
	s := &splitter{separator: sep, quotes: quotes, atSpaces: sep == spaces}
	s.stops['\t'] = s.atSpaces
	for _, stop := range []byte{'\n', '\r', sep[0]} {
		s.stops[stop] = true
	}
	s.pads[' '] = true
	s.pads['\t'] = sep != "\t"
	return s
}

// split reads the first row of text, which ends with a line end, and returns the
// rest. Unless the text is final, it may ask for more with errNeedText.
func (s *splitter) split(text string, final bool) (rest string, err error) {
	s.span = 1
	if len(s.separator) > 1 {
		return s.splitAtString(text)
	}
	cells := s.cells[:0]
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
		if at > start || !s.atSpaces {
			cells = append(cells, cell)
		}
		if isLineEnd(text[at]) {
			s.cells = cells
			return afterLineEnd(text[at:]), nil
		}
	}
	return "", errTooWide
}

// splitAtString is split for a separator of several bytes, such as "::". Such files have no quotes.
func (s *splitter) splitAtString(text string) (rest string, err error) {
	line, rest := CutLine(text)
	s.cells = strings.SplitN(line, string(s.separator), grid.MaxColumns+1)
	if len(s.cells) > grid.MaxColumns {
		return "", errTooWide
	}
	return rest, nil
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
	if closing < 0 && !final && !s.atSpaces {
		return "", 0, errNeedText
	}
	if closing >= 0 {
		cell, stop = text[start+1:closing], closing+1
		if !s.atSpaces {
			stop = s.skipPadding(text, stop)
		}
		breaks := 0
		if strings.IndexByte(cell, '\n') >= 0 || strings.IndexByte(cell, '\r') >= 0 {
			breaks = countLines(cell)
		}
		if s.stops[text[stop]] && (breaks == 0 || !s.atSpaces) {
			s.span += breaks
			return strings.ReplaceAll(cell, `""`, `"`), stop, nil
		}
		if breaks == 0 {
			return "", start, nil
		}
	}
	if s.separator == "," || s.separator == ";" {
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
		at += next
		if text[at+1] != '"' {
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
