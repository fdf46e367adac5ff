package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/chart"
)

// A lab holds what one experiment found. Its exported fields are for the page.
type lab struct {
	ctx   context.Context
	quick bool

	Name, Title, Setup string
	Columns            []string
	Rows               [][]string
	Plots              []chart.Plot
	Claims             []claim
}

// A claim says that a measured value lies between two limits. NaN does not. Without Wanted it is a mere finding.
type claim struct {
	Text, Found, Wanted string
	Holds               bool
}

// size chooses between an experiment's two sizes.
func size[T any](l *lab, full, quick T) T {
	if l.quick {
		return quick
	}
	return full
}

// A failure is an error of the product, which ends an experiment.
type failure struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

// embed gives the minimiser on the paper's graph, which has no teleport.
func (l *lab) embed(input eigenpair.Input, options eigenpair.EmbedOptions) *eigenpair.Model {
	options.Teleport = new(0.0)
	return must(eigenpair.Embed(l.ctx, input, options))
}

func (l *lab) certify(model *eigenpair.Model, labels []eigenpair.Label) *eigenpair.Certificate {
	return must(model.Certify(l.ctx, labels, eigenpair.CertifyOptions{}))
}

func digits(x float64) string {
	if x == math.Round(x) && math.Abs(x) < 1e7 {
		return strconv.Itoa(int(x))
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

func (l *lab) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		switch cell := cell.(type) {
		case float64:
			texts[i] = digits(cell)
		case eigenpair.Figure:
			texts[i] = digits(float64(cell))
		default:
			texts[i] = fmt.Sprint(cell)
		}
	}
	l.Rows = append(l.Rows, texts)
}

// limits are those of a claim.
type limits struct{ low, high float64 }

func atMost(high float64) limits { return limits{math.Inf(-1), high} }
func atLeast(low float64) limits { return limits{low, math.Inf(1)} }

func (b limits) String() string {
	switch {
	case math.IsInf(b.low, -1):
		return fmt.Sprint("at most ", b.high)
	case math.IsInf(b.high, 1):
		return fmt.Sprint("at least ", b.low)
	}
	return fmt.Sprint(b.low, " to ", b.high)
}

// claim states that there are values, and that all of them are within the limits.
func (l *lab) claim(text string, wanted limits, values ...float64) {
	low, high := math.NaN(), math.NaN()
	if len(values) > 0 {
		low, high = slices.Min(values), slices.Max(values)
	}
	found := strings.Join(slices.Compact([]string{fmt.Sprintf("%.4g", low), fmt.Sprintf("%.4g", high)}), " to ")
	holds := low >= wanted.low && high <= wanted.high
	l.Claims = append(l.Claims, claim{Text: text, Found: found, Wanted: wanted.String(), Holds: holds})
}

// find reports a value about which the theory makes no claim. It need only be a number.
func (l *lab) find(text string, value float64) {
	l.Claims = append(l.Claims, claim{Text: text, Found: fmt.Sprintf("%.4g", value), Holds: !math.IsNaN(value)})
}

// claimSlope states that a curve's slope on logarithmic axes is within the limits.
func (l *lab) claimSlope(text string, wanted limits, c *curve) {
	slope, margin := c.slope()
	l.claim(text, wanted, slope)
	l.Claims[len(l.Claims)-1].Found += fmt.Sprintf(" ± %.2f", margin)
}

//go:embed page.html
var page string

// conduct runs an experiment and publishes what it found, whether or not the claims hold.
func (l *lab) conduct(experiment func(*lab), folder string, stdout io.Writer) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case failure:
			err = value.error
		default:
			panic(value)
		}
	}()
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	experiment(l)
	path := filepath.Join(folder, l.Name)
	html := must(must(template.New("page").Parse(page)).ParseFS(chart.Templates, "*"))
	table := append([][]string{l.Columns}, l.Rows...)
	if err := cmp.Or(
		atomicfile.Write(path+".csv", func(w io.Writer) error { return csv.NewWriter(w).WriteAll(table) }),
		atomicfile.Write(path+".html", func(w io.Writer) error { return html.Execute(w, l) }),
		l.print(stdout, path),
	); err != nil {
		return err
	}
	for _, c := range l.Claims {
		if !c.Holds {
			err = errors.Join(err, fmt.Errorf("a claim fails: %s", c.Text))
		}
	}
	return err
}

func (l *lab) print(stdout io.Writer, path string) error {
	w := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\n%s\n\n", l.Title, l.Setup)
	for _, row := range append([][]string{l.Columns}, l.Rows...) {
		fmt.Fprintf(w, "  %s\n", strings.Join(row, "\t"))
	}
	fmt.Fprintln(w)
	for _, c := range l.Claims {
		wanted := ""
		if c.Wanted != "" {
			wanted = "wanted " + c.Wanted
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\n", c.Verdict(), c.Text, c.Found, wanted)
	}
	fmt.Fprintf(w, "Wrote %s.csv and %[1]s.html.\n\n", path)
	return w.Flush()
}

// Verdict is the claim's outcome in a word.
func (c claim) Verdict() string {
	switch {
	case !c.Holds:
		return "FAILS"
	case c.Wanted == "":
		return "found"
	}
	return "holds"
}
