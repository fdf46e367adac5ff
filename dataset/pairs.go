package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// ReadPairs reads rows of two ids and perhaps a weight, or another [Layout]. Ids are numbered in order
// of first appearance. A row of weight 0 is no pair, and ids that have no other are left out, with a note.
func ReadPairs(ctx context.Context, path string, opts Options) (*eigenpair.Pairs, error) {
	return read(ctx, path, opts, grid.ForPairs, readPairs)
}

func readPairs(g *grid.Grid) (*eigenpair.Pairs, error) {
	if g.Layout == "" && len(g.Columns) == 0 && mayBeAdjacencyMatrix(g) {
		return nil, errors.New("this looks like an adjacency matrix: `Layout: matrix` reads it so, with a larger " +
			"number for a closer pair, and `Layout: pairs` reads a pair from each row")
	}
	l := newPairLinks(g)
	columns, err := l.read()
	if err != nil {
		return nil, err
	}
	pairs, err := l.pairs()
	if err != nil || !columns.twoKinds {
		return pairs, err
	}
	return pairs, g.Together(func(w *ranks.World) error { return l.refuseSharedIDs(w, columns) })
}

// ReadGroups reads rows of a group, an item and perhaps a weight, by the rules of [ReadPairs].
// A matrix with a row for each group and a column for each item is told by its empty cells.
func ReadGroups(ctx context.Context, path string, opts Options) (*eigenpair.Groups, error) {
	if opts.Time != "" { // so that it is not taken for an id or the weight
		opts.Ignore = append(slices.Clip(opts.Ignore), opts.Time)
	}
	return read(ctx, path, opts, grid.ForGroups, func(g *grid.Grid) (*eigenpair.Groups, error) {
		if g.Layout == "" && len(g.Columns) == 0 && opts.Time == "" && showsMatrix(g) {
			g.Layout = grid.Matrix
		}
		l := newGroupLinks(g)
		var err error
		if l.time, err = newTimeColumn(g, opts.Time); err != nil {
			return nil, err
		}
		if _, err := l.read(); err != nil {
			return nil, err
		}
		l.empty.Report(g.Source, "left out groups that have no items")
		return l.groups(eigenpair.KindGroups, "every weight is 0, so there are no pairs")
	})
}

// read reads the rows in their layout. It returns the columns that it used if each row is a pair.
func (l *links) read() (linkColumns, error) {
	switch l.grid.Layout {
	case grid.Lists:
		return linkColumns{}, l.readLists()
	case grid.Matrix:
		return linkColumns{}, l.readMatrix()
	}
	columns, rest, err := chooseLinkColumns(l.grid)
	if err != nil {
		return columns, err
	}
	return columns, l.readRows(columns, rest)
}

// readRows reads a pair from each row.
func (l *links) readRows(c linkColumns, rest *candidates) error {
	g := l.grid
	recordColumns(g, noColumn, c.first, c.second, c.weight)
	first, second := g.Describe(c.first), g.Describe(c.second)
	weights := "no weights"
	if c.weight != noColumn {
		weights = "weights in " + g.Describe(c.weight)
	}
	if g.Purpose == grid.ForPairs {
		g.Assume("pairs of %s and %s, %s%s; both are one kind of thing and direction is ignored "+
			"(user–item data wants `ReadGroups`)", first, second, weights, rest.ignored())
	} else {
		g.Assume("groups in %s, items in %s, %s%s%s", first, second, weights, l.time.describe(), rest.ignored())
	}
	for _, note := range c.notes {
		g.Notef("%s", note)
	}

	kinds := watchKinds(rest)
	var unusable unusableRows
	var totals grid.Tally
	err := g.Each(func() error {
		a, b := g.Text(c.first), g.Text(c.second)
		weight, err := readWeight(g, c.weight)
		switch {
		case b == "" && totalName.MatchString(a), a == "" && totalName.MatchString(b):
			totals.Add(grid.Quote(a + b))
		case a == "":
			unusable.add(g, c.first, "!=", "the id in "+first+" is empty")
		case b == "":
			unusable.add(g, c.second, "!=", "the id in "+second+" is empty")
		case errors.Is(err, errNegative) || errors.Is(err, errMissing):
			unusable.add(g, c.weight, ">0", fmt.Sprintf("the weight %s %v", grid.Quote(g.Text(c.weight)), err))
		case err != nil:
			return g.Faultf("the weight %s %w", grid.Quote(g.Text(c.weight)), err)
		default:
			kinds.count(g)
			return cmp.Or(l.time.add(weight), l.add(a, b, weight))
		}
		return nil
	})
	if err != nil {
		return err
	}
	totals.Report(g.Source, "left out rows of totals")
	return g.Together(func(w *ranks.World) error {
		kinds.report(w, g)
		return unusable.refuse(w, g)
	})
}

// What can be wrong with a weight. Each completes "the weight …".
var (
	errNegative = errors.New("is negative")
	errMissing  = errors.New("is missing")
)

// readWeight returns the weight in a column, or 1 for noColumn.
func readWeight(g *grid.Grid, column int) (float32, error) {
	if column == noColumn {
		return 1, nil
	}
	value, err := g.Value(column)
	switch {
	case errors.Is(err, grid.ErrNotNumber):
		return 0, fmt.Errorf("%w; `Columns` picks the columns to read", err)
	case err != nil:
		return 0, err
	case math.IsNaN(value):
		return 0, errMissing
	case value < 0:
		return 0, errNegative
	case math.IsInf(value, 0):
		return 0, errors.New("is not finite")
	case !grid.FitsFloat32(value) || value > 0 && float32(value) == 0:
		return 0, errors.New("is beyond the range of float32")
	}
	return float32(value), nil
}

// unusableRows counts the rows that give no pair, such as returns among purchases, so that one
// message can say how many there are and how to leave them out.
type unusableRows struct {
	first  error
	column int         // of the first fault
	test   string      // which the usable rows pass in that column
	counts map[int]int // by column
}

func (u *unusableRows) add(g *grid.Grid, column int, test, reason string) {
	if u.first == nil {
		*u = unusableRows{g.Faultf("%s", reason), column, test, map[int]int{}}
	}
	u.counts[column]++
}

// refuse returns this rank's first fault, with the count on all ranks.
func (u *unusableRows) refuse(w *ranks.World, g *grid.Grid) error {
	counts := make([]int, g.Width)
	for column, count := range u.counts {
		counts[column] = count
	}
	counts = ranks.Sum(w, counts)
	first, ok := errors.AsType[*eigenpair.InputError](u.first)
	if !ok {
		return nil
	}
	first.Reason += fmt.Sprintf("; `Where: %q` leaves out the %s of this kind",
		g.Spell(u.column)+u.test, grid.Plural(counts[u.column], "row"))
	return first
}

// refuseSharedIDs refuses columns such as user and movie if an id is in both, since pairs would make the two one thing.
func (l *links) refuseSharedIDs(w *ranks.World, c linkColumns) error {
	g := l.grid
	apart := ident.Count(w, l.first.inLane(0)) + ident.Count(w, l.first.inLane(1))
	if ident.Count(w, l.first.ids) == apart {
		return nil
	}
	return fmt.Errorf("%s and %s name two kinds of thing, and some ids are in both; `ReadGroups` keeps them apart, "+
		"and `Layout: pairs` reads them as one kind", g.Describe(c.first), g.Describe(c.second))
}

// readLists reads rows of an id and then its partners, or of a group and then its items.
func (l *links) readLists() error {
	g := l.grid
	list, err := chooseListColumns(g)
	if err != nil {
		return err
	}
	list.id = max(list.id, 0)
	g.Assume("each row joins the id in %s to every other in it", g.Describe(list.id))
	return g.Each(func() error {
		id, others, err := list.read(g)
		if err != nil {
			return err
		}
		id = strings.TrimSuffix(id, ":")
		if len(others) == 0 && g.Purpose == grid.ForPairs {
			l.unlinked[0].Add(id)
		}
		return l.addAll(id, others)
	})
}

// kindsOfRow counts the values of ignored columns that have only a few, such as like and dislike.
// Such a column may say that some rows are no pairs at all.
type kindsOfRow []kindColumn

type kindColumn struct {
	column int
	values []string // those of the sample
	counts []int    // of each, and then of all others
}

func watchKinds(rest *candidates) (kinds kindsOfRow) {
	const mostValues, leastRows = 5, 10
	g := rest.grid
	if len(g.Columns)+len(g.Where) > 0 || len(g.Sample) < leastRows {
		return nil
	}
	for _, column := range rest.columns {
		values := slices.Compact(slices.Sorted(slices.Values(g.SampleColumn(column))))
		if len(values) <= mostValues && !holdsTimes(g, column) {
			kinds = append(kinds, kindColumn{column, values, make([]int, len(values)+1)})
		}
	}
	return kinds
}

func (kinds kindsOfRow) count(g *grid.Grid) {
	for _, k := range kinds {
		at := slices.Index(k.values, g.Text(k.column))
		if at < 0 {
			at = len(k.values)
		}
		k.counts[at]++
	}
}

func (kinds kindsOfRow) report(w *ranks.World, g *grid.Grid) {
	for _, k := range kinds {
		var parts []string
		for i, count := range ranks.Sum(w, k.counts) {
			switch {
			case i < len(k.values):
				parts = append(parts, fmt.Sprintf("%d of %s", count, grid.Quote(k.values[i])))
			case count > 0:
				parts = append(parts, fmt.Sprintf("%d others", count))
			}
		}
		if len(parts) > 1 {
			g.Notef("all rows count alike, whatever %s says (%s); a condition such as `Where: %q` keeps only some",
				g.Describe(k.column), strings.Join(parts, ", "), g.Spell(k.column)+"="+k.values[len(k.values)-1])
		}
	}
}
