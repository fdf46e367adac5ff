package dataset

import (
	"errors"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

type featureKind int

const (
	undecided featureKind = iota // every cell so far is missing
	numeric
	categorical
	coordinate // a number that must not be missing
)

// kindOf judges a column by a sample. Words among numbers are faults, unless they are
// the majority, or the column is a few values such as "2", "4" and "5 or more".
func kindOf(p grid.Profile) featureKind {
	switch {
	case p.Filled() == 0:
		return undecided
	case p.Words > p.Numerals, p.Words >= 3 && 5*p.Words >= p.Filled() && 4*p.Distinct <= p.Filled():
		return categorical
	}
	return numeric
}

// A feature reads one column of a table.
type feature struct {
	name       string
	column     int
	kind       featureKind
	categories *ident.Table // nil until there is one
	filled     int          // cells that named a category
	offset     float64      // what is taken off each number
	finder     offsetFinder // of an offset, unless the model gives it
	markers    []string     // the distinct words, such as "unknown", that stood for a missing number
}

// errFreeText stops the reading of a table that has a column of too many categories.
var errFreeText = errors.New("a column holds free text")

func (f *feature) read(g *grid.Grid) (float32, error) {
	if f.kind == categorical {
		return f.readCategory(g)
	}
	value, err := g.Value(f.column)
	if err == nil && f.finder.state != wide {
		f.finder.add(value)
	}
	switch {
	case err == nil && grid.FitsFloat32(value):
		f.kind = max(f.kind, numeric)
		return float32(value - f.offset), nil
	case err == nil && math.IsNaN(value) && f.kind != coordinate:
		marker := g.Text(f.column)
		if marker != "" && !slices.Contains(f.markers, marker) {
			f.markers = append(f.markers, marker)
		}
		return float32(value), nil
	case err == nil:
		err = errors.New("is not a finite number in the range of float32")
	case f.kind == undecided && !grid.IsNumeral(g.Text(f.column)):
		f.kind = categorical
		return f.readCategory(g)
	case errors.Is(err, grid.ErrNotNumber):
		err = errors.New("is not a plain number; correct it, or leave the column out with `Ignore`")
	}
	return 0, g.Faultf("the value %s in %s %w", grid.Quote(g.Text(f.column)), g.Describe(f.column), err)
}

func (f *feature) readCategory(g *grid.Grid) (float32, error) {
	category := g.Text(f.column)
	if category == "" {
		return float32(math.NaN()), nil
	}
	if f.categories == nil {
		f.categories = new(ident.Table)
	}
	f.filled++
	switch {
	case !f.overflows() || len(g.Like) > 0:
		return float32(f.categories.Add(category)), nil
	case f.isMostlyEmpty(g.Rows):
		return 0, nil // the column will be left out
	}
	return 0, errFreeText
}

func (f *feature) overflows() bool {
	return f.categories != nil && f.categories.Len() > grid.MaxCategories
}

// isFreeText reports whether the texts of so many rows are too many or too distinct to be categories.
func (f *feature) isFreeText(rows int) bool {
	if f.categories == nil {
		return false
	}
	distinct := f.categories.Len()
	return f.overflows() || distinct > 10 && 2*distinct > f.filled || distinct >= 5 && distinct == rows
}

func (f *feature) isMostlyEmpty(rows int) bool { return 2*f.filled < rows }

// finish describes the column once it is read.
func (f *feature) finish(g *grid.Grid) eigenpair.Column {
	column := eigenpair.Column{Name: f.name, Offset: f.offset}
	if f.kind != categorical {
		return column
	}
	column.Categories = []string{}
	if f.categories != nil {
		column.Categories = f.categories.IDs()
	}
	if len(g.Like) > 0 {
		return column
	}
	if slices.ContainsFunc(column.Categories, grid.IsNumeral) {
		g.Notef("%s mixes words and numbers, and is read as categories: %s",
			g.Describe(f.column), grid.QuoteSome(column.Categories))
	}
	grid.NoteCaseTwins(g.Source, "categories", column.Categories)
	return column
}
