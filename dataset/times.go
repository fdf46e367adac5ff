package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// A timeColumn reads when each entry was made. Its cells are all numbers, or all dates of one order. It keeps
// every order that fits so far, since 01/12/2010 is settled only by a later 13/12/2010.
type timeColumn struct {
	grid   *grid.Grid
	column int
	orders []*dateOrder
}

type dateOrder struct {
	layouts []string // the last that fitted comes first; nil for numbers
	times   []float64
	text    string // the last cell that was parsed, which the rows of one order repeat
	seconds float64
}

// newTimeColumn returns nil if there is no name.
func newTimeColumn(g *grid.Grid, name string) (*timeColumn, error) {
	if name == "" {
		return nil, nil
	}
	if g.Layout == grid.Lists || g.Layout == grid.Matrix {
		return nil, errors.New("`Time` needs a row for each entry, not lists or a matrix")
	}
	columns, err := g.Resolve("`Time`", name)
	if err != nil {
		return nil, err
	}
	given, err := g.Resolve("`Columns`", g.Columns...)
	if err != nil {
		return nil, err
	}
	if len(columns) != 1 || slices.Contains(given, columns[0]) {
		return nil, errors.New("`Time` takes one column, which is not among `Columns`")
	}
	return &timeColumn{grid: g, column: columns[0], orders: []*dateOrder{
		{},
		newDateOrder("2006-1-2", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "Jan 2, 2006",
			"January 2, 2006", "Mon, 2 Jan 2006"),
		newDateOrder("2-1-2006", "2-1-06"),
		newDateOrder("1-2-2006", "1-2-06"),
	}}, nil
}

// newDateOrder lets each date have any usual separator, time of day and zone.
func newDateOrder(dates ...string) *dateOrder {
	order := &dateOrder{}
	for _, date := range dates {
		for _, spelled := range slices.Compact([]string{
			date, strings.ReplaceAll(date, "-", "/"), strings.ReplaceAll(date, "-", "."),
		}) {
			order.layouts = append(order.layouts, spelled)
			for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"} {
				for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z0700", " Z07:00", " UTC", " GMT"} {
					order.layouts = append(order.layouts, spelled+clock+zone)
				}
			}
		}
	}
	return order
}

// parse returns the current row's time, or NaN if it is not of this order.
func (o *dateOrder) parse(g *grid.Grid, column int) float64 {
	if o.layouts == nil {
		value, err := g.Value(column)
		if err != nil || math.IsInf(value, 0) {
			return math.NaN()
		}
		return value
	}
	text := g.Text(column)
	if text == o.text && text != "" {
		return o.seconds
	}
	for i, layout := range o.layouts {
		if at, err := time.Parse(layout, text); err == nil {
			o.layouts[0], o.layouts[i] = layout, o.layouts[0]
			o.text, o.seconds = strings.Clone(text), float64(at.UnixMicro())/1e6
			return o.seconds
		}
	}
	return math.NaN()
}

// add reads the current row's time, unless its weight of 0 makes it no entry. A nil column reads none.
func (t *timeColumn) add(weight float32) error {
	if t == nil || weight == 0 {
		return nil
	}
	g := t.grid
	t.orders = slices.DeleteFunc(t.orders, func(o *dateOrder) bool {
		o.times = append(o.times, o.parse(g, t.column))
		return math.IsNaN(o.times[len(o.times)-1])
	})
	switch {
	case len(t.orders) > 0:
		return nil
	case g.Text(t.column) == "":
		return g.Faultf("the time in %s is missing; `Where: %q` leaves out such rows",
			g.Describe(t.column), g.Spell(t.column)+"!=")
	}
	return g.Faultf("the time %s in %s cannot be read; the column must hold only numbers, or only dates in one "+
		"order, such as 2024-12-31 08:30", grid.Quote(g.Text(t.column)), g.Describe(t.column))
}

// times returns those of all entries.
func (t *timeColumn) times() ([]float64, error) {
	if t == nil {
		return nil, nil
	}
	if len(t.orders) > 1 && !slices.Equal(t.orders[0].times, t.orders[1].times) {
		return nil, fmt.Errorf("dates such as %s in %s could have the day or the month first; "+
			"write them with the year first, as in 2024-12-31", grid.Quote(t.orders[0].text), t.grid.Describe(t.column))
	}
	return t.orders[0].times, nil
}

// describe is a part of the line of assumptions.
func (t *timeColumn) describe() string {
	if t == nil {
		return ""
	}
	return ", times in " + t.grid.Describe(t.column)
}
