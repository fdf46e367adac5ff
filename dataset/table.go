package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// ReadTable reads rows of features: numbers, or text that names categories. A missing
// cell is NaN. Rows without an id column are numbered from 0, and an array of more
// than two dimensions is flattened to rows. A column that only counts the rows, or is mostly
// empty and otherwise free text, is left out with a note. Numbers such as Unix times, whose
// differences float32 would lose, are given from their column's Offset. Rows of id,feature,value
// give a column for each feature.
func ReadTable(ctx context.Context, path string, opts Options) (*eigenpair.Table, error) {
	return read(ctx, path, opts, grid.ForTable, readTable)
}

func readTable(g *grid.Grid) (*eigenpair.Table, error) {
	input, err := readTableOrCounts(g) // which gives counts only if the source allows them
	if err != nil {
		return nil, err
	}
	return input.(*eigenpair.Table), nil
}

// readColumns reads a row for each id.
func readColumns(g *grid.Grid, rest *candidates, id int) (_ *eigenpair.Table, err error) {
	var features []feature
	if len(g.Like) > 0 {
		features, err = takeLike(rest)
	} else {
		features, err = takeFeatures(rest)
	}
	if err != nil {
		return nil, err
	}
	recordColumns(g, id)
	g.Assume("%s of features, %s%s", grid.Plural(len(features), "column"), describeIDs(g, id), rest.ignored())

	ids, values, err := readFeatures(g, id, features)
	if errors.Is(err, errFreeText) {
		return nil, refuseFreeText(g, features, g.Rows)
	}
	if err != nil {
		return nil, err
	}
	table := &eigenpair.Table{IDs: ids, Values: values}
	if len(g.Like) == 0 {
		for i := range features {
			features[i].offset = features[i].finder.apply(values[i:], len(features))
		}
		if err := refuseFreeText(g, features, len(ids)); err != nil {
			return nil, err
		}
		features = dropUseless(g, table, features)
	}
	if len(features) == 0 {
		return nil, errNoFeatures
	}
	var markers grid.Tally
	for _, f := range features {
		table.Columns = append(table.Columns, f.finish(g))
		if f.markers != nil {
			markers.Add(grid.QuoteSome(f.markers) + " in " + g.Describe(f.column))
		}
	}
	var unnamed []int
	for i := 0; g.Names == nil && g.Width > len(features) && i < len(features); i++ {
		unnamed = append(unnamed, features[i].column)
	}
	recordColumns(g, id, unnamed...)
	table.Dialect = dialectOf(g)
	markers.Report(g.Source, "these words among numbers are read as missing")
	return table, nil
}

var errNoFeatures = errors.New("there is no column of features")

// chooseFeatureColumns returns the id column, and the others that the options allow.
func chooseFeatureColumns(g *grid.Grid, usualIDs role.Role) (rest *candidates, id int, err error) {
	rest, only, err := newCandidates(g)
	if err != nil {
		return nil, 0, err
	}
	// A column that is asked for as a feature is not taken for the id.
	var modelled []int
	for _, column := range g.Like {
		modelled = append(modelled, g.Named(column.Name)...)
	}
	rest.remove(modelled...)
	if id, err = rest.takeID(usualIDs); err != nil {
		return nil, 0, err
	}
	rest.columns = append(rest.columns, modelled...)
	if len(g.Columns) > 0 {
		rest.columns = only
	}
	rest.remove(rest.skipped...)
	rest.remove(id)
	return rest, id, nil
}

// takeFeatures makes a feature of every candidate, of the kind that its first cells show.
func takeFeatures(rest *candidates) ([]feature, error) {
	g := rest.grid
	if len(rest.columns) == 0 {
		return nil, errNoFeatures
	}
	features := make([]feature, len(rest.columns))
	var names ident.Table
	for i, column := range rest.columns {
		name := cmp.Or(g.ColumnName(column), grid.PositionalName(column))
		if int(names.Add(name)) < i {
			return nil, fmt.Errorf("several columns are called %s; rename one, or give its number to `Ignore`",
				grid.Quote(name))
		}
		features[i] = feature{name: name, column: column, kind: kindOf(grid.ProfileColumn(g.Sample, column))}
	}
	rest.columns = nil
	return features, nil
}

var positionalName = regexp.MustCompile(`^(column \d+)?$`)

// takeLike finds a model's columns among the candidates.
func takeLike(rest *candidates) ([]feature, error) {
	g := rest.grid
	isPositional := func(c eigenpair.Column) bool { return positionalName.MatchString(c.Name) }
	modelHasNames := len(g.Named(g.Like[0].Name)) > 0 || grid.CountFunc(g.Like, isPositional) < len(g.Like)
	byPosition := g.Names == nil || !modelHasNames
	if byPosition && len(rest.columns) != len(g.Like) {
		return nil, fmt.Errorf("the model takes %s, but there are %d and no names to match them by; "+
			"`ID` and `Ignore` leave columns out", grid.Plural(len(g.Like), "column"), len(rest.columns))
	}

	features := make([]feature, len(g.Like))
	used := make([]int, len(g.Like))
	for i, like := range g.Like {
		var column int
		switch matches := g.Named(like.Name); {
		case byPosition:
			column = rest.columns[i]
		case len(matches) == 1:
			column = matches[0]
		default:
			return nil, fmt.Errorf("the model needs one column %s, but there are %d among %s",
				grid.Quote(like.Name), len(matches), grid.QuoteSome(g.Names))
		}
		features[i] = feature{name: like.Name, column: column, kind: numeric, offset: like.Offset}
		features[i].finder.state = wide
		used[i] = column
		if like.Categories != nil {
			features[i].kind = categorical
		}
	}
	rest.remove(used...)
	return features, nil
}

// readFeatures reads the ids and the features of all rows.
func readFeatures(g *grid.Grid, idColumn int, features []feature) (ids []string, values []float32, err error) {
	rows := rowIDs{grid: g, column: idColumn}
	err = g.Each(func() error {
		if _, err := rows.add(); err != nil {
			return err
		}
		if len(values) > grid.MaxCells-len(features) {
			return g.Faultf("%w", fault.Limitf("there are more cells than the limit of %d", grid.MaxCells))
		}
		if err := g.Hold(4 * len(features)); err != nil {
			return err
		}
		values = grid.Grow(values, len(features), g.Fraction())
		for i := range features {
			value, err := features[i].read(g)
			if err != nil {
				return err
			}
			values = append(values, value)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	ids = rows.list()
	last := len(ids) - 1
	if len(g.Like) == 0 && endsWithTotals(features, ids[last], values) {
		g.Notef("left out the last row, %s, which sums the others", grid.Quote(ids[last]))
		ids = ids[:last]
		values = values[:last*len(features)]
	}
	grid.NoteCaseTwins(g.Source, "ids", ids)
	return ids, values, nil
}
