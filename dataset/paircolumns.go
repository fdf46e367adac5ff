package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// linkColumns are the columns of a file that has a pair in each row.
type linkColumns struct {
	first, second, weight int
	twoKinds              bool // the ids are named like user and movie, and nobody said that they are one kind
	notes                 []string
}

// chooseLinkColumns finds the ids and the weight: as the user gave them, by name, or by position.
func chooseLinkColumns(g *grid.Grid) (linkColumns, *candidates, error) {
	if g.ID != "" {
		return linkColumns{}, nil, errors.New("`ID` does not apply to pairs or groups; " +
			"`Columns` picks their columns, and `ReadTable` reads rows of features")
	}
	rest, given, err := newCandidates(g)
	if err != nil {
		return linkColumns{}, nil, err
	}
	if given != nil {
		c, err := givenLinkColumns(g, given)
		return c, rest, err
	}

	c := linkColumns{weight: noColumn}
	if len(rest.columns) > 2 {
		rest.takeRowIndex()
	}
	if len(rest.columns) > 2 {
		c.weight = rest.takeRole(slices.Concat(role.Weight, role.ShortWeight))
	}
	var named bool
	if c.first, c.second, named = takeNamedIDs(rest); !named {
		err = c.takeByPosition(rest)
	}
	if err != nil {
		return c, nil, err
	}
	first, second := g.ColumnName(c.first), g.ColumnName(c.second)
	c.twoKinds = g.Layout == "" && role.Picker.Rank(first) >= 0 && role.Goods.Rank(second) >= 0
	return c, rest, c.refuseDistances(g)
}

func givenLinkColumns(g *grid.Grid, given []int) (linkColumns, error) {
	switch len(given) {
	case 2:
		return linkColumns{first: given[0], second: given[1], weight: noColumn}, nil
	case 3:
		c := linkColumns{first: given[0], second: given[1], weight: given[2]}
		if role.Distance.InAnyWord(g.ColumnName(c.weight)) {
			c.notes = []string{g.Describe(c.weight) + " is named like a distance, but a larger weight means closer"}
		}
		return c, nil
	}
	return linkColumns{}, errors.New("`Columns` takes two ids and perhaps a weight, such as 1,2 or from,to,count")
}

// takeNamedIDs finds two columns named like source and target, user and item, or node1 and node2.
func takeNamedIDs(rest *candidates) (first, second int, found bool) {
	all := slices.Clone(rest.columns)
	for _, roles := range [][2]role.Role{{role.Source, role.Target}, {role.Picker, role.Goods}} {
		first = rest.takeRole(roles[0])
		second = rest.takeRole(roles[1])
		if first != noColumn && second != noColumn {
			return first, second, true
		}
		rest.columns = slices.Clone(all)
	}
	names := rest.grid.Names
	twins := slices.DeleteFunc(all, func(column int) bool {
		name := rest.grid.ColumnName(column)
		return !role.Thing.Has(name) || !role.IsNumbered(name)
	})
	if len(twins) != 2 || role.Stem(names[twins[0]]) != role.Stem(names[twins[1]]) {
		return noColumn, noColumn, false
	}
	rest.remove(twins...)
	if names[twins[0]] > names[twins[1]] {
		slices.Reverse(twins)
	}
	return twins[0], twins[1], true
}

// takeByPosition takes the first two columns for the ids, and a third for the weight if it can be one.
func (c *linkColumns) takeByPosition(rest *candidates) error {
	g := rest.grid
	switch n := len(rest.columns); {
	case n < 2:
		return fmt.Errorf("found %s where two ids are needed; name what stands between them with `Separator`",
			grid.Plural(n, "column"))
	case n > 3 || n == 3 && c.weight != noColumn:
		return fmt.Errorf("there are %d columns, and no usual names say which hold the ids; pick them with `Columns`, "+
			"such as `Columns: 1,2`, and add `ReadGroups` if they are users and items; rows of features want "+
			"`ReadTable`, lists of items `ReadBaskets`, a matrix `Layout: matrix`, and an adjacency list "+
			"`Layout: lists`", g.Width)
	}
	c.first = rest.takeAt(0)
	c.second = rest.takeAt(0)
	for _, column := range []int{c.first, c.second} {
		if role.IsMeasure(g.ColumnName(column)) || c.isShortWeight(g, column) {
			return fmt.Errorf("%s is named like a weight, so a column of ids is missing; "+
				"if it does hold ids, add `Columns: %d,%d`", g.Describe(column), c.first+1, c.second+1)
		}
		// A day can be a group, but it is no item.
		isItem := g.Purpose == grid.ForPairs || column == c.second
		if isItem && role.Time.Has(g.ColumnName(column)) && holdsTimes(g, column) {
			return fmt.Errorf("%s holds times, so a column of ids is missing; if the times are ids, "+
				"add `Columns: %d,%d`", g.Describe(column), c.first+1, c.second+1)
		}
	}
	if len(rest.columns) == 0 {
		return nil
	}
	return c.takeThird(rest)
}

// isShortWeight reports whether a column of numbers is named like the second of "source,w" or "word,n".
// In "v,w" and "m,n" both letters name ids.
func (c *linkColumns) isShortWeight(g *grid.Grid, column int) bool {
	letters := len(g.ColumnName(c.first)) == 1 && len(g.ColumnName(c.second)) == 1
	return !letters && slices.Contains(role.ShortWeight, role.Spell(g.ColumnName(column))) &&
		grid.ProfileColumn(g.Sample, column).Words == 0
}

// takeThird takes the last column for the weight, unless its name or its cells show it to be something else.
func (c *linkColumns) takeThird(rest *candidates) error {
	g, third := rest.grid, rest.columns[0]
	name, profile := g.ColumnName(third), grid.ProfileColumn(g.Sample, third)
	ids := fmt.Sprintf("%d,%d", c.first+1, c.second+1)
	switch {
	case role.Time.InAnyWord(name) && !role.Distance.InAnyWord(name), role.EndsInID(name):
	case holdsTimes(g, third):
		c.notes = append(c.notes, fmt.Sprintf("%s looks like times, and is ignored; "+
			"`Columns: %s,%d` makes it the weight",
			g.Describe(third), ids, third+1))
	case name == "" && allMatch(g.SampleColumn(third), yearPattern):
		return fmt.Errorf("%s could hold years or weights; `Columns: %s` leaves it out, and `Columns: %[2]s,%d` "+
			"makes it the weight", g.Describe(third), ids, third+1)
	case profile.Words > profile.Numerals:
		return fmt.Errorf("%s holds words, so it is no weight; `Columns: %s` leaves it out, "+
			"and `Columns: %d,%d` reads triples of an id, a relation and an id", g.Describe(third), ids, c.first+1,
			third+1)
	default:
		c.weight = rest.takeAt(0)
	}
	return nil
}

func (c linkColumns) refuseDistances(g *grid.Grid) error {
	if c.weight == noColumn || !role.Distance.InAnyWord(g.ColumnName(c.weight)) {
		return nil
	}
	return fmt.Errorf("%s looks like distances, but a larger weight means closer; turn them into similarities, or "+
		"read the pairs without weights by `Columns: %d,%d`, with `Where: %q` to keep the near ones; "+
		"if larger does mean closer, add `Columns: %[2]d,%[3]d,%[5]d`",
		g.Describe(c.weight), c.first+1, c.second+1, g.Spell(c.weight)+"<NUMBER", c.weight+1)
}

var (
	// timePattern matches Unix times from 1989 to 2039 in seconds or a finer unit, and dates.
	timePattern = regexp.MustCompile(`^(([6-9]\d{8}|1\d{9}|2[01]\d{8})(\d{3}){0,3}(\.\d+)?|` +
		`(19|20)\d\d(0\d|1[0-2])[0-3]\d|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T]\d.*)?)$`)
	wholePattern = regexp.MustCompile(`^-?\d+$`)
	yearPattern  = regexp.MustCompile(`^(19\d\d|20[0-4]\d)$`)
)

// holdsTimes reports whether the first cells of a column all look like times.
func holdsTimes(g *grid.Grid, column int) bool { return allMatch(g.SampleColumn(column), timePattern) }

// allMatch reports whether there are cells, and all match.
func allMatch(cells []string, pattern *regexp.Regexp) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool {
		return !pattern.MatchString(grid.SpellWhole(cell))
	})
}
