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

const header = `| Data | k | φ | α | Gap ν | ρ | Textbook | 2R̄ | Best bound | Error | Baseline | Diagnosis |
|---|--:|--:|--:|--:|---|--:|--:|--:|--:|--:|---|
`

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

// A table collects rows, and sorts the data sets by whether any of their bounds bites.
type table struct {
	rows            []string
	biting, vacuous []string
	textbookBites   int
}

func (t *table) String() string {
	return fmt.Sprintf("%s%s\n\n- The best bound is below the baseline for %s.\n- It is vacuous at every k for %s.\n"+
		"- The textbook bound is below the baseline in %d of the %d rows.\n",
		header, strings.Join(t.rows, "\n"), list(t.biting), list(t.vacuous), t.textbookBites, len(t.rows))
}

func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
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
	bitesFrom := 0
	for _, k := range []int{16, 64, 256} {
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
		if t.rows = append(t.rows, row(name, k, c)); c.TextbookBound < c.BaselineError {
			t.textbookBites++
		}
		if bitesFrom == 0 && !*c.Vacuous {
			bitesFrom = k
		}
	}
	if bitesFrom == 0 {
		t.vacuous = append(t.vacuous, name)
	} else {
		t.biting = append(t.biting, fmt.Sprintf("%s (from k = %d)", name, bitesFrom))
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

// row rounds each bound to its safe side.
func row(name string, k int, c *eigenpair.Certificate) string {
	columns, rho, best, diagnosis := fmt.Sprint(k), "", "vacuous", ""
	if c.K < k {
		columns += fmt.Sprintf(" (%d)", c.K)
	}
	if c.Rho != nil {
		rho = cell(c.Rho.Lower, math.Floor) + "–" + cell(c.Rho.Upper, math.Ceil)
	}
	if !*c.Vacuous {
		best = "**" + cell(c.Bound, math.Ceil) + "**"
	}
	if c.Diagnosis != nil {
		diagnosis = string(*c.Diagnosis)
	}
	return "| " + strings.Join([]string{
		name, columns, cell(c.Leakage, math.Round), cell(c.Alpha, math.Round), cell(c.Gap, math.Floor), rho,
		cell(c.TextbookBound, math.Ceil), cell(c.PlainBound, math.Ceil), best,
		cell(c.PlainError, math.Round), cell(c.BaselineError, math.Round), diagnosis,
	}, " | ") + " |"
}

func cell[T ~float64](value T, round func(float64) float64) string {
	if !eigenpair.Figure(value).Known() {
		return ""
	}
	return fmt.Sprintf("%.3f", round(1000*float64(value))/1000)
}
