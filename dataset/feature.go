package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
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
func kindOf(p profile) featureKind {
	switch {
	case p.filled() == 0:
		return undecided
	case p.words > p.numerals, p.words >= 3 && 5*p.words >= p.filled() && 4*p.distinct <= p.filled():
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
}

func (f *feature) read(g *grid) (float32, error) {
	if f.kind == categorical {
		return f.readCategory(g)
	}
	value, err := g.value(f.column)
	switch {
	case err == nil && fitsFloat32(value):
		f.kind = max(f.kind, numeric)
		return float32(value), nil
	case err == nil && math.IsNaN(value) && f.kind != coordinate:
		return float32(value), nil
	case err == nil:
		err = errors.New("is not a finite number in the range of float32")
	case f.kind == undecided && !isNumeral(g.text(f.column)):
		f.kind = categorical
		return f.readCategory(g)
	case errors.Is(err, errNotNumber):
		err = errors.New("is not a plain number; correct it, or leave the column out with --ignore")
	}
	return 0, g.faultf("the value %s in %s %v", quote(g.text(f.column)), g.describe(f.column), err)
}

func (f *feature) readCategory(g *grid) (float32, error) {
	category := g.text(f.column)
	if category == "" {
		return float32(math.NaN()), nil
	}
	if f.categories == nil {
		f.categories = new(ident.Table)
	}
	f.filled++
	number := f.categories.Add(category)
	if number >= maxCategories && len(g.Like) == 0 {
		return 0, f.distinctText(g, fmt.Sprintf("more distinct texts than the limit of %d categories", maxCategories))
	}
	return float32(number), nil
}

func (f *feature) distinctText(g *grid, what string) error {
	return fmt.Errorf("%s holds %s, such as %s; use --as text if they are messages, --id if they name the rows, or --ignore",
		g.describe(f.column), what, quote(f.categories.IDs()[0]))
}

// finish describes the column once it is read.
func (f *feature) finish(g *grid) (eigenpair.Column, error) {
	column := eigenpair.Column{Name: f.name}
	if f.kind != categorical {
		return column, nil
	}
	column.Categories = []string{}
	if f.categories != nil {
		column.Categories = f.categories.IDs()
	}
	if len(g.Like) > 0 {
		return column, nil
	}
	if distinct := len(column.Categories); distinct > 10 && 2*distinct > f.filled || distinct >= 5 && distinct == g.rows {
		return column, f.distinctText(g, "mostly distinct text")
	}
	if slices.ContainsFunc(column.Categories, isNumeral) {
		g.notef("%s mixes words and numbers, and is read as categories: %s", g.describe(f.column), quoteSome(column.Categories))
	}
	noteCaseTwins(g.source, "categories", column.Categories)
	return column, nil
}
