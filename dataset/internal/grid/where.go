package grid

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ident"
)

// A condition is a test that a row must pass to be read, such as "quantity>0".
type condition struct {
	column     int
	comparison string
	text       string
	number     float64 // NaN if the text is no number
}

var conditionPattern = regexp.MustCompile(`(?s)^(.+?)(!=|>=|<=|==?|>|<)(.*)$`)

// SplitCondition returns the parts of "COLUMN=VALUE" and its kin. They are empty if it is no condition.
func SplitCondition(condition string) (column, comparison, value string) {
	parts := conditionPattern.FindStringSubmatch(condition)
	if parts == nil {
		return "", "", ""
	}
	return ident.Clean(parts[1]), parts[2], ident.Clean(parts[3])
}

// conditions returns those of the option Where.
func (g *Grid) conditions() ([]condition, error) {
	var conditions []condition
	for _, given := range g.Where {
		name, comparison, text := SplitCondition(given)
		number, err := parseNumber(text, DecimalPoint)
		if err != nil {
			number = math.NaN()
		}
		if name == "" || strings.ContainsAny(comparison, "<>") && math.IsNaN(number) {
			return nil, fmt.Errorf("`Where` is %q; give a column, then = or != and a text, "+
				"or <, <=, > or >= and a number", given)
		}
		columns, err := g.Resolve("`Where`", name)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition{columns[0], comparison, text, number})
	}
	return conditions, nil
}

// meets reports whether the current row passes all the conditions.
func (g *Grid) meets(conditions []condition) (bool, error) {
	for _, c := range conditions {
		text, number := "", math.NaN()
		if c.column < g.Len() {
			text = g.Text(c.column)
			value, err := g.Value(c.column)
			if err == nil {
				number = value
			} else if strings.ContainsAny(c.comparison, "<>") {
				return false, g.Faultf("the value %s in %s %w", Quote(text), g.Describe(c.column), err)
			}
		}
		if !c.holds(text, number) {
			return false, nil
		}
	}
	return true, nil
}

func (c condition) holds(text string, number float64) bool {
	switch c.comparison {
	case "<":
		return number < c.number
	case "<=":
		return number <= c.number
	case ">":
		return number > c.number
	case ">=":
		return number >= c.number
	}
	equal := text == c.text || SpellWhole(text) == c.text
	return equal == (c.comparison != "!=")
}
