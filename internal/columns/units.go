package columns

import (
	"cmp"
	"fmt"
	"slices"
)

// MixedUnits says why a table's numbers seem to be in different units, or returns "" if they seem to share one.
// They share one, as pixels do, if no category varies and three in four columns span at least half
// as much as the widest. Standardising those would only magnify the nearly constant ones.
func (t Table) MixedUnits() (why string) { return t.mixedUnits(t.summarize()) }

func (t Table) mixedUnits(summaries []Summary) (why string) {
	var numbers []Summary
	hasCategories := false
	for j, s := range summaries {
		s.name = t.Columns[j].Name
		switch {
		case s.span() == 0:
		case t.Columns[j].Categories != nil:
			hasCategories = true
		default:
			numbers = append(numbers, s)
		}
	}
	if len(numbers) == 0 {
		return ""
	}
	slices.SortStableFunc(numbers, func(a, b Summary) int { return cmp.Compare(a.span(), b.span()) })
	wide, narrow := numbers[len(numbers)-1], numbers[(len(numbers)-1)/4]
	switch {
	case 2*narrow.span() < wide.span():
		return fmt.Sprintf("%q spans %.3g and %q spans %.3g", wide.name, wide.span(), narrow.name, narrow.span())
	case hasCategories:
		return "they stand beside categories"
	}
	return ""
}

func (e *Encoding) hasCategories() bool {
	return slices.ContainsFunc(e.Columns, func(c Column) bool { return c.Categories != nil })
}
