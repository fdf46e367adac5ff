// Bounds certifies every single-label data set in a folder, and rewrites the table in
// docs/bounds.md. Run it in the repository's root:
//
//	go run ./bench/bounds DATA_FOLDER
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
)

// The command replaces what lies between these two lines of the page.
const (
	opening = "<!-- written by bench/bounds -->\n"
	closing = "<!-- end -->\n"
)

const header = `| Data | k | Leakage | Gap | Textbook | Plain | Bound | Error | Baseline | Each k with a useful bound |
|---|--:|--:|--:|--:|--:|--:|--:|--:|---|
`

// Each data set is certified at each of triedKs. The table has all figures for shownK, the default.
var triedKs = []int{16, shownK, 256}

const shownK = 64

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./bench/bounds DATA_FOLDER")
	}
	if err := rewrite(context.Background(), filepath.Join("docs", "bounds.md"), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func rewrite(ctx context.Context, page, folder string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(text), opening)
	_, after, found := strings.Cut(rest, closing)
	if !found {
		return fmt.Errorf("%s lacks the lines that mark its table", page)
	}
	sets, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var all table
	for _, set := range sets {
		if err := all.add(ctx, filepath.Join(folder, set.Name())); err != nil {
			return fmt.Errorf("%s: %w", set.Name(), err)
		}
	}
	if len(all.rows) == 0 {
		return fmt.Errorf("no folder in %s has a labels.tsv with one label for each id", folder)
	}
	return atomicfile.Write(page, func(w io.Writer) error {
		_, err := io.WriteString(w, before+opening+all.String()+closing+after)
		return err
	})
}

// A table has a row for each data set.
type table struct {
	rows           []string
	useful         int // data sets with a bound below the baseline
	usefulTextbook int // runs in which the textbook bound is
}

func (t *table) String() string {
	return fmt.Sprintf("%s%s\n\nThe bound is below the baseline at some k for %d of the %d data sets. "+
		"The textbook bound is below it in %d of the %d runs.\n",
		header, strings.Join(t.rows, "\n"), t.useful, len(t.rows), t.usefulTextbook, len(triedKs)*len(t.rows))
}

func list(entries []string) string {
	if len(entries) == 0 {
		return "none"
	}
	return strings.Join(entries, "; ")
}

// add certifies one data set at each k. It passes over a set without single labels.
func (t *table) add(ctx context.Context, folder string) error {
	name, path := filepath.Base(folder), filepath.Join(folder, "labels.tsv")
	if !exists(path) {
		return nil
	}
	labels, err := dataset.ReadLabels(ctx, path, dataset.Options{})
	if err != nil || !isSingle(labels) {
		return err
	}
	input, err := readInput(ctx, folder)
	if err != nil {
		return err
	}
	if pairs, ok := input.(*eigenpair.Pairs); ok {
		labels = completed(labels, pairs.IDs)
	}
	var shown *eigenpair.Certificate
	var useful []string // each k whose bound is below the baseline, with that bound
	for _, k := range triedKs {
		log.Printf("%s, k = %d", name, k)
		model, err := eigenpair.Embed(ctx, input, eigenpair.EmbedOptions{K: k})
		if err != nil {
			return err
		}
		c, err := model.Certify(ctx, labels, eigenpair.CertifyOptions{})
		if err != nil {
			return err
		}
		if !c.Certified {
			return fmt.Errorf("only %d of %d %s have a label", c.Labelled, c.Size, c.On)
		}
		if k == shownK {
			shown = c
		}
		if !*c.Vacuous {
			useful = append(useful, fmt.Sprintf("%d: %s", k, cell(c.Bound, math.Ceil)))
		}
		if c.TextbookBound < c.BaselineError {
			t.usefulTextbook++
		}
	}
	t.rows = append(t.rows, row(name, shown, useful))
	if len(useful) > 0 {
		t.useful++
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isSingle(labels []eigenpair.Label) bool {
	classes := map[string]string{}
	for _, label := range labels {
		if class, seen := classes[label.ID]; seen && class != label.Class {
			return false
		}
		classes[label.ID] = label.Class
	}
	return true
}

// completed puts the ids that have no label in a class of their own.
func completed(labels []eigenpair.Label, ids []string) []eigenpair.Label {
	labelled := map[string]bool{}
	for _, label := range labels {
		labelled[label.ID] = true
	}
	for _, id := range ids {
		if !labelled[id] {
			labels = append(labels, eigenpair.Label{ID: id, Class: "(no label)"})
		}
	}
	return labels
}

func readInput(ctx context.Context, folder string) (eigenpair.Input, error) {
	if path := filepath.Join(folder, "pairs.tsv"); exists(path) {
		return dataset.ReadPairs(ctx, path, dataset.Options{})
	}
	if path := filepath.Join(folder, "groups.tsv"); exists(path) {
		return dataset.ReadGroups(ctx, path, dataset.Options{})
	}
	if path := filepath.Join(folder, "table.csv"); exists(path) {
		return dataset.ReadTable(ctx, path, dataset.Options{})
	}
	return nil, errors.New("there is no pairs.tsv, groups.tsv or table.csv")
}

// row gives the figures at one k, and rounds each bound to its safe side.
func row(name string, c *eigenpair.Certificate, useful []string) string {
	columns := fmt.Sprint(shownK)
	if c.K < shownK {
		columns += fmt.Sprintf(" (%d)", c.K)
	}
	best := "vacuous"
	if !*c.Vacuous {
		best = "**" + cell(c.Bound, math.Ceil) + "**"
	}
	return "| " + strings.Join([]string{
		name, columns, cell(c.Leakage, math.Round), cell(c.Gap, math.Floor), cell(c.TextbookBound, math.Ceil),
		cell(c.PlainBound, math.Ceil), best, cell(c.PlainError, math.Round), cell(c.BaselineError, math.Round),
		list(useful),
	}, " | ") + " |"
}

func cell[T ~float64](value T, round func(float64) float64) string {
	if !eigenpair.Figure(value).Known() {
		return ""
	}
	return fmt.Sprintf("%.3f", round(1000*float64(value))/1000)
}
