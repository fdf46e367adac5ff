package dataset

import (
	"errors"
	"fmt"
	"math"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// A featureList is the rows of a file that lists an id, a feature and its value. What it does not list is 0.
type featureList struct {
	grid       *grid.Grid
	ids, names ident.Table
	entries    []featureEntry
}

type featureEntry struct {
	id, name, place int32
	value           float32
}

// readFeatureList takes the column of ids, and those of features and perhaps of values. Ignored ends its
// line of assumptions.
func readFeatureList(g *grid.Grid, id int, others []int, ignored string) (*featureList, error) {
	const bytesPerEntry = 32
	name, value, values := others[0], noColumn, "each of value 1"
	if len(others) == 2 {
		value = others[1]
		values = "values in " + g.Describe(value)
	}
	recordColumns(g, id)
	if g.Found.Form == grid.ListForm { // a sparse matrix
		g.Assume("%s%s", describeIDs(g, noColumn), ignored)
	} else {
		g.Assume("ids in %s, features in %s, %s; what is not listed is 0%s",
			g.Describe(id), g.Describe(name), values, ignored)
	}
	g.Found.Form = grid.ListForm

	l := &featureList{grid: g}
	err := g.Each(func() (err error) {
		if len(l.entries) == grid.MaxRows {
			return g.Faultf("%w", fault.Limitf("there are more entries than the limit of %d", grid.MaxRows))
		}
		entry := featureEntry{place: int32(g.Place()), value: 1}
		if entry.id, err = l.number(&l.ids, id); err != nil {
			return err
		}
		if entry.name, err = l.number(&l.names, name); err != nil {
			return err
		}
		if value != noColumn {
			if entry.value, err = readFeatureValue(g, value); err != nil {
				return err
			}
		}
		l.entries = append(grid.Grow(l.entries, 1, g.Fraction()), entry)
		return g.Hold(bytesPerEntry)
	})
	if err != nil {
		return nil, err
	}
	grid.NoteCaseTwins(g.Source, "features", l.names.IDs())
	return l, nil
}

// number returns that of the current row's id or feature.
func (l *featureList) number(table *ident.Table, column int) (int32, error) {
	key, err := l.grid.Key(column)
	if err != nil {
		return 0, err
	}
	known := table.Len()
	number := table.Add(key)
	if table.Len() > known {
		err = l.grid.Hold(bytesPerID + len(key))
	}
	return number, err
}

func readFeatureValue(g *grid.Grid, column int) (float32, error) {
	value, err := g.Value(column)
	if err == nil && !grid.FitsFloat32(value) {
		err = errors.New("is not a finite number in the range of float32; " +
			"leave out the row of a feature that is absent")
	}
	if err != nil {
		return 0, g.Faultf("the value %s in %s %w", grid.Quote(g.Text(column)), g.Describe(column), err)
	}
	return float32(value), nil
}

// refuseRepeats names the first row that gives an id a feature again.
func (l *featureList) refuseRepeats() error {
	first, next := make([]int32, l.ids.Len()), make([]int32, len(l.entries)) // each id's entries, counted from 1
	for i := len(l.entries) - 1; i >= 0; i-- {
		next[i], first[l.entries[i].id] = first[l.entries[i].id], int32(i+1)
	}
	last := make([]*featureEntry, l.names.Len()) // that had each feature
	var earlier, repeat *featureEntry
	for _, at := range first {
		for ; at > 0; at = next[at-1] {
			entry := &l.entries[at-1]
			seen := last[entry.name]
			if seen != nil && seen.id == entry.id && (repeat == nil || entry.place < repeat.place) {
				earlier, repeat = seen, entry
			}
			last[entry.name] = entry
		}
	}
	if repeat == nil {
		return nil
	}
	return l.grid.FaultAt(int(repeat.place), "the id %s has the feature %s again, as on line %d; give it one row, "+
		"with the sum if it is a count",
		grid.Quote(l.ids.IDs()[repeat.id]), grid.Quote(l.names.IDs()[repeat.name]), earlier.place)
}

// holdsCounts reports whether at least half of the table's cells would be 0. A few features with
// signs are a table all the same.
func (l *featureList) holdsCounts() bool {
	const fewFeatures = 100
	filled := 0
	for _, entry := range l.entries {
		if entry.value < 0 && l.names.Len() <= fewFeatures {
			return false
		}
		filled += grid.OneIf(entry.value != 0)
	}
	return 2*filled <= l.ids.Len()*l.names.Len()
}

// splitSigns makes each negative value a positive one of a feature of its own.
func (l *featureList) splitSigns() {
	names, split := l.names.IDs(), 0
	for i, entry := range l.entries {
		if entry.value < 0 {
			l.entries[i].name = l.names.Add(features.Negative + names[entry.name])
			l.entries[i].value = -entry.value
			split++
		}
	}
	if split > 0 {
		l.grid.Notef("negative values, each of which counts for a feature named %q and its own name: %d",
			features.Negative, split)
	}
}

// groups returns a group for each id that has a value other than 0.
func (l *featureList) groups() (*eigenpair.Groups, error) {
	l.splitSigns()
	groups := &eigenpair.Groups{Kind: eigenpair.KindGroups, Dialect: dialectOf(l.grid)}
	idNumbers, nameNumbers := make([]int32, l.ids.Len()), make([]int32, l.names.Len()) // from 1, once they are kept
	keep := func(numbers []int32, all []string, kept *[]string, i int32) int32 {
		if numbers[i] == 0 {
			*kept = append(*kept, all[i])
			numbers[i] = int32(len(*kept))
		}
		return numbers[i] - 1
	}
	ids, names := l.ids.IDs(), l.names.IDs()
	for _, entry := range l.entries {
		if entry.value > 0 {
			groups.Group = append(groups.Group, keep(idNumbers, ids, &groups.GroupIDs, entry.id))
			groups.Item = append(groups.Item, keep(nameNumbers, names, &groups.ItemIDs, entry.name))
			groups.Weights = append(groups.Weights, entry.value)
		}
	}
	if groups.Group == nil {
		return nil, errors.New("every value is 0, so there are no features")
	}
	var empty grid.Tally
	for i, number := range idNumbers {
		if number == 0 {
			empty.Add(grid.Quote(ids[i]))
		}
	}
	empty.Report(l.grid.Source, "ids whose values are all 0, and so have no features")
	return groups, nil
}

// table returns a column for each feature, or the model's columns.
func (l *featureList) table() (*eigenpair.Table, error) {
	g := l.grid
	table := &eigenpair.Table{IDs: l.ids.IDs(), Dialect: dialectOf(g)}
	var columns ident.Table
	for _, like := range g.Like {
		if like.Categories != nil {
			return nil, fmt.Errorf("the model's column %s holds categories, so it needs a table with a row for each id",
				grid.Quote(like.Name))
		}
		columns.Add(like.Name)
	}
	columnOf := columns.AddAll(nil, l.names.IDs())
	names := columns.IDs()
	if known := len(g.Like); known > 0 && len(names) > known {
		g.Notef("left out features that the model lacks: %s", grid.QuoteSome(names[known:]))
		names = names[:known]
	}
	cells := float64(len(table.IDs)) * float64(len(names))
	if cells > math.Min(grid.MaxCells, float64(grid.MaxColumns*len(table.IDs))) {
		return nil, fault.Limitf("%d ids and %d features are too many for a table", len(table.IDs), len(names))
	}
	if err := budget.Check("a table of these features", 4*cells); err != nil {
		return nil, err
	}
	for _, name := range names {
		table.Columns = append(table.Columns, eigenpair.Column{Name: name})
	}
	table.Values = make([]float32, len(table.IDs)*len(names))
	for _, entry := range l.entries {
		if column := int(columnOf[entry.name]); column < len(names) {
			table.Values[int(entry.id)*len(names)+column] = entry.value
		}
	}
	return table, nil
}
