package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
)

// The lengths at which lists are cut.
const (
	classLimit   = chart.Pens
	matrixLimit  = 12 // as many columns as fit a phone
	suspectLimit = 20
)

func (p certificatePage) listedClasses() []eigenpair.ClassLeakage {
	return first(p.Classes, classLimit)
}

// ListedSuspects returns the worst of the likely label errors.
func (p certificatePage) ListedSuspects() []eigenpair.Suspect { return first(p.Suspects, suspectLimit) }

// classRow is a class with its pen on the map, and its leakage as a bar beside chance.
type classRow struct {
	eigenpair.ClassLeakage
	Pen         chart.Pen
	Percent     string
	Bar, Chance chart.Position
}

// ClassRows describes the heaviest classes.
func (p certificatePage) ClassRows() []classRow {
	if !slices.ContainsFunc(p.Classes, func(c eigenpair.ClassLeakage) bool { return c.Leakage.Known() }) {
		return nil
	}
	var rows []classRow
	for rank, class := range p.listedClasses() {
		rows = append(rows, classRow{
			ClassLeakage: class,
			Pen:          chart.NthPen(rank),
			Percent:      nearest.percent(class.Leakage),
			Bar:          chart.Position(orZero(float64(class.Leakage))),
			Chance:       chart.Position(orZero(class.ChanceLeakage)),
		})
	}
	return rows
}

// matrix shows where the pairs of the heaviest classes lead. It has a column for each row,
// and one more if other classes are left.
type matrix struct {
	Rows      []matrixRow
	HasOthers bool
}

type matrixRow struct {
	Class string
	Cells []cell
}

// cell is the fraction of a class's pairs that reach one class.
type cell float64

// Matrix returns the mixing between classes, with each row scaled to sum to 1.
func (p certificatePage) Matrix() *matrix {
	size := min(len(p.Mixing), len(p.Classes), matrixLimit)
	if size < 2 {
		return nil
	}
	m := &matrix{HasOthers: len(p.Mixing) > size}
	for a, fractions := range p.Mixing[:size] {
		row := matrixRow{Class: p.Classes[a].Class}
		total := sum(fractions)
		for _, fraction := range fractions[:size] {
			row.Cells = append(row.Cells, cell(orZero(fraction/total)))
		}
		if m.HasOthers {
			row.Cells = append(row.Cells, cell(orZero(sum(fractions[size:])/total)))
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}

// Text is the fraction in whole percent, or nothing if that is 0.
func (c cell) Text() string {
	if c < 0.005 {
		return ""
	}
	return fmt.Sprintf("%.0f", 100*c)
}

// Shade is the depth of the cell's colour, from 0 to 1. The root lets small leaks show.
func (c cell) Shade() float64 { return math.Round(100*math.Sqrt(float64(max(c, 0)))) / 100 }

// Dark reports whether the cell needs light text.
func (c cell) Dark() bool { return c.Shade() > 0.64 }

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}

func orZero(x float64) float64 {
	if !eigenpair.Figure(x).Known() {
		return 0
	}
	return x
}
