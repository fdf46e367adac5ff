package grid

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/eigenpair/eigenpair/dataset/internal/role"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// PositionalName names a column that the file leaves unnamed.
func PositionalName(column int) string { return "column " + strconv.Itoa(column+1) }

// ColumnName returns the name of a column, or the empty string.
func (g *Grid) ColumnName(column int) string {
	if column >= len(g.Names) {
		return ""
	}
	return g.Names[column]
}

// Describe names a column in a message.
func (g *Grid) Describe(column int) string {
	if name := g.ColumnName(column); name != "" {
		return "column " + Quote(name)
	}
	return PositionalName(column)
}

// Spell names a column as an option would: by its name if that is plain, and otherwise by its number.
func (g *Grid) Spell(column int) string {
	name := g.ColumnName(column)
	const longest = 40 // as a count in the pattern, it would slow the start of the program
	if utf8.RuneCountInString(name) <= longest && plainName.MatchString(name) && len(g.Named(name)) == 1 {
		return name
	}
	return strconv.Itoa(column + 1)
}

var plainName = regexp.MustCompile(`^\pL[\pL\pN_.-]*$`)

// ColumnCount returns the width or, for ragged rows, the number of names or the most cells in a row of the sample.
func (g *Grid) ColumnCount() int {
	if g.Width > 0 || g.Names != nil {
		return max(g.Width, len(g.Names))
	}
	count := 0
	for _, row := range g.Sample {
		count = max(count, FilledLength(row))
	}
	return count
}

// lastColumn is the width, or for ragged rows the most that a row can have.
func (g *Grid) lastColumn() int {
	if g.Width == 0 {
		return MaxColumns
	}
	return g.Width
}

// Named returns the columns called name: exactly so if there are any, or else but
// for letter case, spaces, hyphens and underscores.
func (g *Grid) Named(name string) []int {
	if g.bySpelling == nil {
		g.bySpelling = map[string][]int{}
		for column, name := range g.Names {
			key := squeeze(cmp.Or(name, PositionalName(column)))
			g.bySpelling[key] = append(g.bySpelling[key], column)
		}
	}
	loose := g.bySpelling[squeeze(name)]
	exact := slices.DeleteFunc(slices.Clone(loose), func(column int) bool { return g.Names[column] != name })
	if len(exact) > 0 {
		return exact
	}
	return loose
}

func squeeze(name string) string { return strings.ReplaceAll(role.Spell(name), " ", "") }

// ElementName names the column that holds one element of a list.
func ElementName(list string, element int) string { return list + "[" + strconv.Itoa(element) + "]" }

// elements returns the columns that hold the elements of a list, if there is one of this name.
func (g *Grid) elements(list string) (columns []int) {
	for {
		matches := g.Named(ElementName(list, len(columns)))
		if len(matches) != 1 {
			return columns
		}
		columns = append(columns, matches[0])
	}
}

// Resolve returns the columns that the user gave to flag, by name or by number. A list gives all its own.
func (g *Grid) Resolve(flag string, given ...string) ([]int, error) {
	var columns []int
	for _, name := range given {
		name = ident.Clean(name)
		matches := g.Named(name)
		number := name
		if len(matches) == 0 {
			number = strings.TrimPrefix(name, "column ") // as messages call one that has no name
		}
		if n, err := strconv.Atoi(number); err == nil && 1 <= n && n <= g.lastColumn() {
			matches = []int{n - 1}
		}
		elements := g.elements(name)
		switch {
		case len(matches) == 0 && len(elements) > 0 && !slices.Contains(columns, elements[0]):
			columns = append(columns, elements...)
			continue
		case len(matches) > 1:
			return nil, fmt.Errorf("%s: several columns are called %s; give a number", flag, Quote(name))
		case len(matches) == 0 && g.Names == nil:
			return nil, fmt.Errorf("%s: there is no column %s; the columns have no names, "+
				"so give a number from 1 to %d",
				flag, Quote(name), g.lastColumn())
		case len(matches) == 0:
			return nil, fmt.Errorf("%s: there is no column %s among %s", flag, Quote(name), QuoteSome(g.Names))
		case slices.Contains(columns, matches[0]):
			return nil, fmt.Errorf("%s: %s is given twice", flag, g.Describe(matches[0]))
		}
		columns = append(columns, matches[0])
	}
	return columns, nil
}
