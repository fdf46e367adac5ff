package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/mpi"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// A console is what every command runs with.
type console struct {
	globals
	ctx            context.Context
	stdout, stderr io.Writer
	table          io.Writer // standard output, once a table has taken it
	task           *task     // the one whose progress is being followed
	onInterrupt    atomic.Pointer[context.CancelFunc]

	// Under --mpi:
	args    []string
	mpi     *mpi.Job
	job     *ranks.Job
	world   *ranks.World
	follows atomic.Bool // this is not the leader
}

// notes prints remarks on standard error.
func (c *console) notes(notes ...string) {
	if c.Quiet {
		return
	}
	for _, note := range notes {
		c.endProgress()
		fmt.Fprintf(c.stderr, "note: %s\n", terminal.Printable(withFlags(note)))
	}
}

func (c *console) note(note string) { c.notes(note) }

// show prints a result: as JSON, or for people as describe writes it.
func (c *console) show(result any, describe func(p *page)) error {
	c.endProgress()
	if c.JSON {
		text, err := json.Marshal(result)
		if err == nil {
			_, err = fmt.Fprintln(c.stdout, terminal.PrintableJSON(string(text)))
		}
		return err
	}
	var text bytes.Buffer
	p := &page{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	describe(p)
	if err := p.columns.Flush(); err != nil {
		return err
	}
	_, err := text.WriteTo(c.stdout)
	return err
}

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

func percent[T ~float64](share T) string {
	if !eigenpair.Figure(share).Known() {
		return unknown
	}
	return fmt.Sprintf("%.1f%%", 100*float64(share))
}

// atMost prints an upper bound, rounded up so that it stays one.
func atMost[T ~float64](share T) string { return percent(math.Ceil(1000*float64(share)) / 1000) }

// atLeast prints a lower bound, rounded down.
func atLeast[T ~float64](value T) string { return number(math.Floor(1e4*float64(value)) / 1e4) }

func number[T ~float64](value T) string {
	if !eigenpair.Figure(value).Known() {
		return unknown
	}
	return strconv.FormatFloat(float64(value), 'f', 4, 64)
}

// counted writes "1 item" or "1,234 items", given the plural.
func counted[T ~string](n int, plural T) string {
	if n == 1 {
		return "1 " + strings.TrimSuffix(string(plural), "s")
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, plural)
}

// rest ends a table that was cut short by this many rows, if any.
func (p *page) rest(rows int) {
	if rows > 0 {
		p.line("  and %d more; --json lists all", rows)
	}
}
