package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// ReadTable reads rows of features: numbers, or text that names categories. A missing
// cell is NaN. Rows without an id column are numbered from 0, and an array of more
// than two dimensions is flattened to rows. A column that only counts the rows, or is mostly
// empty and otherwise free text, is left out with a note.
func ReadTable(ctx context.Context, path string, opts Options) (*eigenpair.Table, error) {
	return read(ctx, path, opts, grid.ForTable, readTable)
}

func readTable(g *grid.Grid) (*eigenpair.Table, error) {
	rest, id, err := chooseFeatureColumns(g, role.ID)
	if err != nil {
		return nil, err
	}
	var features []feature
	if len(g.Like) > 0 {
		features, err = takeLike(rest)
	} else {
		features, err = takeFeatures(rest)
	}
	if err != nil {
		return nil, err
	}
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
	markers.Report(g.Source, "these words among numbers are read as missing")
	last := ids[len(ids)-1]
	if strings.EqualFold(last, "total") {
		g.Notef("the last row, %s, was read as data; remove it if it sums the others", grid.Quote(last))
	}
	return table, nil
}

var errNoFeatures = errors.New("there is no column of features")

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
			g.Notef("%s counts the rows, and is read as a feature; if it only numbers them, add `ID: %s` or `Ignore: %[2]s`",
				name, g.Spell(f.column))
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
	if f.kind != numeric || len(values) <= (leastRows-1)*stride || start != float32(int32(start)) ||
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
		features[i] = feature{name: like.Name, column: column, kind: numeric}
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
	ids = rows.table.IDs()
	grid.NoteCaseTwins(g.Source, "ids", ids)
	return ids, values, nil
}
