// Package sheet writes CSV and TSV that a spreadsheet can open safely.
//
// A cell that a spreadsheet would run as a formula gets an apostrophe in front, which
// [Restore] takes off again. So that this is exact, a formula that already has
// apostrophes in front gets one more. Numbers, such as -5, are left alone.
//
// A spreadsheet that splits at another separator than ours does not see our quotes. So
// the same is done after each semicolon, tab and line break within a cell, and in TSV
// after each comma.
package sheet

import (
	"bufio"
	"io"
	"regexp"
	"strings"
)

// Writer writes rows of text. The first error is kept for Flush to return.
type Writer struct {
	// Verbatim leaves formulas as they are, for a table that only a program reads.
	Verbatim bool

	out       *bufio.Writer
	separator byte
}

// NewWriter returns a Writer that puts separator between cells.
func NewWriter(w io.Writer, separator byte) *Writer {
	return &Writer{out: bufio.NewWriter(w), separator: separator}
}

// Row writes one row.
func (w *Writer) Row(cells ...string) {
	row := w.out.AvailableBuffer()
	for i, cell := range cells {
		if i > 0 {
			row = append(row, w.separator)
		}
		if w.Verbatim {
			row = appendQuoted(row, cell, w.separator)
		} else {
			row = AppendCell(row, cell, w.separator)
		}
	}
	if len(row) == 0 {
		row = append(row, `""`...) // a blank line would be no row at all
	}
	_, _ = w.out.Write(append(row, '\n')) // bufio keeps the error
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error {
	return w.out.Flush()
}

// AppendCell appends cell to row, defused and quoted as needed.
func AppendCell(row []byte, cell string, separator byte) []byte {
	cell = rewriteFormulas(cell, func(formula string, afterComma bool) string {
		if afterComma && separator == ',' && formula[0] != '\'' {
			return formula // the quotes hold
		}
		return "'" + formula
	})
	return appendQuoted(row, cell, separator)
}

func appendQuoted(row []byte, cell string, separator byte) []byte {
	if !needsQuotes(cell, separator) {
		return append(row, cell...)
	}
	row = append(row, '"')
	row = append(row, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(row, '"')
}

// Restore returns the text that was defused to give cell.
func Restore(cell string) string {
	if strings.IndexByte(cell, '\'') < 0 {
		return cell
	}
	return rewriteFormulas(cell, func(formula string, _ bool) string { return strings.TrimPrefix(formula, "'") })
}

// breaks are where some spreadsheet begins a new cell.
const breaks = ",;\t\r\n"

// rewriteFormulas changes the start of each part of a cell that could be taken for a formula.
func rewriteFormulas(cell string, rewrite func(formula string, afterComma bool) string) string {
	if !strings.ContainsAny(cell, formulaSigns) {
		return cell
	}
	var rewritten strings.Builder
	for start := 0; start < len(cell); {
		part := cell[start:]
		end := len(cell)
		at := strings.IndexAny(part, breaks)
		if at >= 0 {
			part = part[:at]
			end = start + at + 1
		}
		text := cell[start:end]
		if start == 0 && isFormula(cell) {
			text = rewrite(text, false)
		} else if start > 0 && isFormula(strings.TrimLeft(part, `"' `)) {
			text = rewrite(text, cell[start-1] == ',')
		}
		rewritten.WriteString(text)
		start = end
	}
	return rewritten.String()
}

// IsComment reports whether a line that starts with text is a comment: # or %,
// alone or before a space.
func IsComment(text string) bool {
	return text != "" && (text[0] == '#' || text[0] == '%') &&
		(len(text) == 1 || text[1] == ' ' || text[1] == '\r' || text[1] == '\n')
}

const formulaSigns = "=+-@"

var signedNumber = regexp.MustCompile(`^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// isFormula reports whether cell is a formula, once rid of leading apostrophes and space.
func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "' \t\r\n")
	return cell != "" && strings.IndexByte(formulaSigns, cell[0]) >= 0 && !signedNumber.MatchString(cell)
}

// needsQuotes counts semicolons too, as spreadsheets in many countries split at them.
func needsQuotes(cell string, separator byte) bool {
	return strings.IndexByte(cell, separator) >= 0 || strings.ContainsAny(cell, "\"\r\n\t;") ||
		IsComment(cell) || strings.TrimSpace(cell) != cell
}
