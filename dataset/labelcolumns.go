package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
)

// A labelForm is the way in which a row gives its classes.
type labelForm int

const (
	oneClass  labelForm = iota
	oneHot              // a column for each class
	inCells             // any number of cells, up to the end of the row
	inOneCell           // a list such as "red;captain"
)

// labelColumns are the columns of a file of labels. Any but those of the classes may be noColumn.
type labelColumns struct {
	id, checked, annotator int
	form                   labelForm
	classes                []int
	names                  []string // of the classes of one-hot columns
}

// chooseLabelColumns finds the columns, and says what it found.
func chooseLabelColumns(g *grid.Grid, opts Options) (labelColumns, error) {
	multiple := opts.MultiLabel
	model, _ := parseDialect(opts.Dialect) // opening has checked it
	c := labelColumns{id: noColumn, checked: noColumn, annotator: noColumn}
	rest, given, err := newCandidates(g)
	switch {
	case err != nil:
	case len(given) > 2:
		err = errors.New("`Columns` takes the column of labels, or that of ids and that of labels")
	case len(given) == 2:
		c.id, c.classes = given[0], given[1:]
		err = refuseSecondID(g)
	case len(given) == 1 && g.ID == "" && isModelsTable(g, model):
		c.id, c.classes = model.ID-1, given
		rest.remove(c.id)
	case len(given) == 1:
		c.classes = given
		c.id, err = takeLabelID(rest)
	case multiple && listsInCells(g):
		c.id, c.classes = 0, []int{1}
		c.form = inCells
		rest.columns = nil
		g.Width = 0
	case !c.takeOneHot(rest):
		err = c.takeClassAndID(rest)
	}
	if err != nil {
		return c, err
	}
	if c.form == oneClass {
		if c.checked, err = takeChecked(rest, c.classes[0]); err != nil {
			return c, err
		}
		if multiple && c.listsInOneCell(g) {
			c.form = inOneCell
		}
	}
	if c.id != noColumn {
		c.annotator = rest.takeRole(role.Annotator)
	}
	recordColumns(g, c.id, c.classes...)
	g.Assume("%s%s", c.describe(g), rest.ignored())
	if c.checked != noColumn {
		g.Notef("only the rows that are marked in %s are read", g.Describe(c.checked))
	}
	return c, nil
}

// isModelsTable reports whether the file has the header of the table or the messages that a model was made from.
func isModelsTable(g *grid.Grid, model *grid.Dialect) bool {
	return model != nil && model.Rows && g.Names != nil && slices.Equal(g.Names, model.Names) &&
		0 <= model.ID && model.ID <= len(g.Names)
}

func (c labelColumns) describe(g *grid.Grid) string {
	classes := "labels in " + g.Describe(c.classes[0])
	switch c.form {
	case oneHot:
		classes = "one-hot labels in the columns " + grid.QuoteSome(c.names)
	case inCells:
		classes += " and after it"
	case inOneCell:
		classes = "lists of " + classes
	}
	if c.id == noColumn {
		return classes + ", which go by position, since there are no ids"
	}
	if c.annotator != noColumn {
		classes += ", annotators in " + g.Describe(c.annotator)
	}
	return classes + ", " + describeIDs(g, c.id)
}

// takeClassAndID finds both by name or, in a file of one or two columns, by position.
func (c *labelColumns) takeClassAndID(rest *candidates) (err error) {
	g := rest.grid
	class := rest.takeRole(role.Class)
	if class != noColumn {
		stem := role.Stem(g.ColumnName(class))
		twin := rest.take(func(name string) bool { return role.Stem(name) == stem && role.IsNumbered(name) })
		if twin != noColumn {
			return fmt.Errorf("both %s and %s could hold the labels; pick one with `Columns`, or read all with "+
				"`MultiLabel`", g.Describe(class), g.Describe(twin))
		}
		c.classes = []int{class}
		c.id, err = takeLabelID(rest)
		return err
	}
	if c.id, err = rest.takeID(role.Thing); err != nil {
		return err
	}
	if c.id == noColumn && len(rest.columns) > 2 {
		c.id = rest.takeRole(role.Thing)
	}
	if c.id != noColumn && len(rest.columns) == 2 {
		c.annotator = rest.takeRole(role.Annotator)
	}
	if c.id == noColumn && len(rest.columns) == 2 {
		c.id = rest.takeAt(0)
	}
	if len(rest.columns) != 1 {
		return fmt.Errorf("found %s, and no usual name says which holds the labels; pick it with `Columns: LABEL` or "+
			"`Columns: ID,LABEL`, or add `MultiLabel` if a row lists several; one-hot columns must all hold 0 or 1",
			grid.Plural(g.Width, "column"))
	}
	c.classes = []int{rest.takeAt(0)}
	if c.annotator != noColumn {
		rest.columns = append(rest.columns, c.annotator) // it is taken once the others are known
	}
	return nil
}

// takeLabelID returns the column of ids once that of the classes is taken, or noColumn if the labels go by
// position, as they do in a table of data whose rows are numbered.
func takeLabelID(rest *candidates) (int, error) {
	g := rest.grid
	id, err := rest.takeID(role.ID)
	if err != nil || id != noColumn || g.Format == text.FieldsFormat {
		return id, err
	}
	rest.columns = slices.DeleteFunc(rest.columns, func(column int) bool {
		return len(g.Sample) > 0 && grid.ProfileColumn(g.Sample, column).Filled() == 0
	})
	mayNameRows := func(column int) bool {
		p := grid.ProfileColumn(g.Sample, column)
		return 2*p.Phrases < p.Filled() && p.Integers == p.Numerals || len(g.Sample) == 0 ||
			allMatch(g.SampleColumn(column), wholePattern)
	}
	distinct := func(column int) bool { return grid.ProfileColumn(g.Sample, column).Distinct == len(g.Sample) }
	few := len(rest.columns) <= 2
	for _, column := range rest.columns {
		if role.Thing.Rank(g.ColumnName(column)) >= 0 && mayNameRows(column) && (few || distinct(column)) {
			rest.remove(column)
			return column, nil
		}
	}
	if len(rest.columns) == 0 || !mayNameRows(rest.columns[0]) {
		return noColumn, nil
	}
	first := rest.columns[0]
	switch {
	case g.Names != nil && 4*grid.ProfileColumn(g.Sample, first).Distinct < len(g.Sample) && len(rest.columns) == 1:
	case len(rest.columns) == 1, slices.ContainsFunc(g.Names, role.Annotator.Has):
		return rest.takeAt(0), nil
	case distinct(first) && !countsRows(g.SampleColumn(first)):
		return noColumn, fmt.Errorf("%s may hold the ids of the labels; `ID: %s` says so, and with `Ignore: %[2]s` "+
			"the labels go by position", g.Describe(first), g.Spell(first))
	}
	return noColumn, nil
}

// countsRows reports whether cells count up from 0 or 1.
func countsRows(cells []string) bool {
	return len(cells) == 0 || (cells[0] == "0" || cells[0] == "1") && grid.CountsUp(cells)
}

// takeOneHot reports whether all the columns but one of ids hold only 0 and 1, and takes them if so.
func (c *labelColumns) takeOneHot(rest *candidates) bool {
	g := rest.grid
	others := &candidates{grid: g, columns: slices.Clone(rest.columns)}
	holdsBits := func(column int) bool {
		return !slices.ContainsFunc(g.SampleColumn(column), func(cell string) bool {
			_, ok := parseBit(cell)
			return !ok
		})
	}
	id, err := others.takeID(role.Thing)
	if id == noColumn && len(others.columns) > 0 && !holdsBits(others.columns[0]) {
		id = others.takeAt(0)
	}
	namesOneClass := func(column int) bool {
		name := g.ColumnName(column)
		return role.Class.Rank(name) >= 0 && !role.IsNumbered(name)
	}
	leastRows := 1 + 2*grid.OneIf(id == noColumn) // two rows may be the ids 0 and 1, with their classes
	if err != nil || len(others.columns) < 2 || len(g.Sample) < leastRows ||
		grid.CountFunc(others.columns, holdsBits) < len(others.columns) ||
		grid.CountFunc(others.columns, namesOneClass) == 1 {
		return false
	}
	c.id, c.classes = id, others.columns
	c.form = oneHot
	for i, column := range c.classes {
		c.names = append(c.names, cmp.Or(g.ColumnName(column), strconv.Itoa(i)))
	}
	trimCommonPrefix(c.names)
	rest.columns = nil
	return true
}

// trimCommonPrefix makes "red" and "blue" of "label_red" and "label_blue", as pandas.get_dummies names them.
func trimCommonPrefix(names []string) {
	prefix := names[0]
	for _, name := range names {
		for prefix != "" && (!strings.HasPrefix(name, prefix) || name == prefix || !strings.HasSuffix(prefix, "_")) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	for i, name := range names {
		names[i] = name[len(prefix):]
	}
}

// listsInCells reports whether each row is an id and then any number of classes.
func listsInCells(g *grid.Grid) bool {
	isClass := func(name string) bool { return name == "" || role.Stem(name) == role.Stem(g.Names[1]) }
	switch {
	case g.ID != "" || len(g.Ignore) > 0 || len(g.Sample) == 0 || g.Width == 1:
		return false
	case g.Names != nil && (grid.CountFunc(g.Names[1:], isClass) < len(g.Names)-1 || role.Class.Has(g.Names[0])):
		return false
	}
	var bits labelColumns
	rest, _, err := newCandidates(g)
	wide := func(row []string) bool { return grid.FilledLength(row) > 2 }
	ragged := slices.ContainsFunc(g.Sample, func(row []string) bool { return len(row) != len(g.Sample[0]) })
	return err == nil && (ragged || slices.ContainsFunc(g.Sample, wide) && !bits.takeOneHot(rest))
}

// listsInOneCell reports whether the ids are distinct, and some classes are lists.
func (c labelColumns) listsInOneCell(g *grid.Grid) bool {
	isList := func(cell string) bool { return strings.ContainsFunc(cell, isListSeparator) }
	return c.id != noColumn && grid.ProfileColumn(g.Sample, c.id).Distinct == len(g.Sample) &&
		slices.ContainsFunc(g.SampleColumn(c.classes[0]), isList)
}

// takeChecked returns the column that marks the labels which a person checked, or noColumn.
// It refuses eigenpair's own predictions without one: a figure on them would be about guesses.
func takeChecked(rest *candidates, class int) (int, error) {
	g := rest.grid
	if role.Spell(g.ColumnName(class)) != grid.LabelName {
		return noColumn, nil
	}
	checked := rest.take(func(name string) bool { return role.Spell(name) == "checked" })
	if checked != noColumn {
		return checked, nil
	}
	telltale := rest.take(func(name string) bool {
		return role.Spell(name) == grid.ConfidenceName || role.Spell(name) == "labelled" && len(g.Named("score")) > 0
	})
	if telltale == noColumn {
		return noColumn, nil
	}
	return noColumn, fmt.Errorf("%s shows that these are predictions, and a figure on them would be about guesses; "+
		"add a column \"checked\", with yes in the rows that a person checked, and only those are read",
		g.Describe(telltale))
}
