package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// refuseFreeText names all the columns of text that are no categories, unless they are mostly empty.
func refuseFreeText(g *grid.Grid, features []feature, rows int) error {
	var described, spelled []string
	what := "mostly distinct text"
	var cause error
	for _, f := range features {
		if !f.isFreeText(rows) || f.isMostlyEmpty(rows) {
			continue
		}
		described = append(described, fmt.Sprintf("%s (%s)", g.Describe(f.column), grid.Quote(f.categories.IDs()[0])))
		spelled = append(spelled, g.Spell(f.column))
		if f.overflows() {
			what = fmt.Sprintf("more distinct texts than the limit of %d categories", grid.MaxCategories)
			cause = fault.ErrLimit
		}
	}
	if described == nil {
		return nil
	}
	for _, ignored := range slices.Backward(g.Ignore) {
		columns, _ := g.Resolve("", ignored) // it was resolved before
		spelled = slices.Insert(spelled, 0, g.Spell(columns[0]))
	}
	reason := fmt.Sprintf("found %s in %s; use `ReadText` for messages, `ID` for a column that names the rows, "+
		"or `Ignore: %s`", what, strings.Join(described, ", "), strings.Join(spelled, ","))
	if g.OfFeatures {
		reason = fmt.Sprintf("found %s in %s; features are either one column of text or a table: "+
			"leave out that column, or all the others, with `Ignore`", what, strings.Join(described, ", "))
	}
	return &eigenpair.InputError{File: g.Name, Reason: reason, Err: cause}
}

// dropUseless leaves out of the table the columns that are mostly empty text, or only count the rows.
// It returns the other features.
func dropUseless(g *grid.Grid, table *eigenpair.Table, features []feature) []feature {
	rows := len(table.IDs)
	var kept []feature
	var positions []int
	for i, f := range features {
		switch name := g.Describe(f.column); {
		case f.isFreeText(rows):
			g.Notef("left out %s, which is mostly empty, and otherwise distinct text", name)
			continue
		case len(g.Columns) > 0 || len(features) == 1 || !isCounter(f, table.Values[i:], len(features)):
		case g.Names == nil || isAxis(f.name):
			g.Notef("%s counts the rows, and is read as a feature; if it only numbers them, "+
				"add `ID: %s` or `Ignore: %[2]s`", name, g.Spell(f.column))
		default:
			g.Notef("left out %s, which counts the rows; `ID: %s` makes it their ids, and `Columns` can keep it",
				name, g.Spell(f.column))
			continue
		}
		kept = append(kept, f)
		positions = append(positions, i)
	}
	if len(kept) < len(features) {
		values := table.Values[:0]
		for row := range slices.Chunk(table.Values, len(features)) {
			for _, position := range positions {
				values = append(values, row[position])
			}
		}
		table.Values = values
	}
	return kept
}

// isCounter reports whether the values at every stride are whole numbers that go up by one: from 0 or 1,
// or in the first column from anywhere.
func isCounter(f feature, values []float32, stride int) bool {
	const leastRows = 10
	start := values[0]
	if f.kind != numeric || f.offset != 0 || len(values) <= (leastRows-1)*stride || start != float32(int32(start)) ||
		f.column > 0 && start != 0 && start != 1 {
		return false
	}
	for row := 0; row*stride < len(values); row++ {
		if float64(values[row*stride]) != float64(start)+float64(row) {
			return false
		}
	}
	return true
}

// isAxis reports whether name is that of a coordinate or a time, which may well count up.
func isAxis(name string) bool {
	return role.Time.InAnyWord(name) || name != "X" && role.Axis.Has(name) // X is what R calls an unnamed index
}

// endsWithTotals reports whether the last row is called a total, and most of its numbers are sums of their columns.
func endsWithTotals(features []feature, lastID string, values []float32) bool {
	above := len(values) - len(features)
	named := totalName.MatchString(lastID)
	for i, f := range features {
		if f.categories != nil && !f.overflows() && values[above+i] >= 0 {
			named = named || totalName.MatchString(f.categories.IDs()[int(values[above+i])])
		}
	}
	if !named || above == 0 {
		return false
	}
	numbers, sums := 0, 0
	for i, f := range features {
		total := float64(values[above+i])
		if f.kind == categorical || math.IsNaN(total) {
			continue
		}
		var sum, size float64
		for at := i; at < above; at += len(features) {
			value := float64(values[at])
			if !math.IsNaN(value) {
				sum += value
				size += math.Abs(value)
			}
		}
		numbers++
		sums += grid.OneIf(math.Abs(sum-total) <= 0.01*size) // the cells may be rounded
	}
	return 2*sums >= numbers && sums > 0
}
