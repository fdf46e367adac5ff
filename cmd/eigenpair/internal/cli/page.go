package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/terminal"
	"github.com/eigenpair/eigenpair/internal/words"
)

// A page is output for people. Consecutive rows are aligned in columns.
type page struct {
	columns *tabwriter.Writer
}

func (p *page) line(format string, args ...any) {
	fmt.Fprintln(p.columns, terminal.Printable(fmt.Sprintf(format, args...)))
}

func (p *page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = terminal.Printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(p.columns, "  "+strings.Join(texts, "\t"))
}

// paragraph prints text in lines that fit a terminal.
func (p *page) paragraph(text string) {
	const width = 96
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && len(line)+len(word) >= width {
			p.line("%s", line)
			line = ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	p.line("%s", line)
}

const unknown = "–"

func percent[T ~float64](fraction T) string {
	if !eigenpair.Figure(fraction).Known() {
		return unknown
	}
	return words.Percent(fraction)
}

// atMost prints an upper bound, rounded up so that it stays one.
func atMost[T ~float64](fraction T) string { return percent(math.Ceil(1000*float64(fraction)) / 1000) }

// atLeast prints a lower bound, rounded down.
func atLeast[T ~float64](value T) string { return number(math.Floor(1e4*float64(value)) / 1e4) }

func number[T ~float64](value T) string {
	if !eigenpair.Figure(value).Known() {
		return unknown
	}
	return strconv.FormatFloat(float64(value), 'f', 4, 64)
}

// rest ends a table that was cut short by this many rows, if any.
func (p *page) rest(rows int) {
	if rows > 0 {
		p.line("  and %d more; --json lists all", rows)
	}
}

// tenths writes a figure with one decimal.
func tenths(value float64) string { return strconv.FormatFloat(value, 'f', 1, 64) }

func onlyIf(holds bool, text string) string {
	if !holds {
		return ""
	}
	return text
}
