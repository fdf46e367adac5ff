package columns

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/features"
)

// Features returns a table's rows as a classifier takes them: numbers with variance 1, beside a 0 or
// a 1 for each category. A column that is mostly 0 is not centred, which keeps sparse rows sparse.
// A thing's row is rowOf it.
func (e *Encoding) Features(cells []float32, rowOf func(thing int) int) *features.Set {
	table := Table{Columns: e.Columns, Cells: cells}
	summaries := table.summarize()
	set := &features.Set{Mixed: e.hasCategories() || table.mixedUnits(summaries) != ""}
	for j, s := range summaries {
		center, scale := 0.0, 1.0
		if e.Columns[j].Categories == nil {
			scale = 0
			if s.span() > 0 {
				scale = min(1/s.Deviation(), math.MaxFloat32)
			}
			if 2*s.zeros <= s.count {
				center = s.Mean
			}
		}
		for range max(1, len(e.Columns[j].Categories)) {
			set.Center = append(set.Center, float32(center))
			set.Scale = append(set.Scale, float32(scale))
		}
	}
	set.Raw = func(thing int, scratch *features.Row) features.Row { return e.Raw(table.Row(rowOf(thing)), scratch) }
	set.Mark = e.mark
	return set
}

// Raw returns a row's features before scaling, in the scratch row's memory. They are numbered as a
// point's coordinates are.
func (e *Encoding) Raw(cells []float32, scratch *features.Row) features.Row {
	scratch.Reset()
	first := 0 // the column's first feature
	for j, cell := range cells {
		categories := e.Columns[j].Categories
		switch {
		case categories == nil && isMissing(cell):
			scratch.Add(first, float32(e.Mean[j]))
		case categories == nil:
			scratch.Add(first, cell)
		case !isMissing(cell):
			scratch.Add(first+int(cell), 1)
		}
		first += max(1, len(categories))
	}
	return *scratch
}

// mark returns words such as "high age" or "job = clerk".
func (e *Encoding) mark(feature int, high bool) string {
	for _, column := range e.Columns {
		switch width := max(1, len(column.Categories)); {
		case feature >= width:
			feature -= width
		case column.Categories == nil && high:
			return "high " + column.Name
		case column.Categories == nil:
			return "low " + column.Name
		case high:
			return column.Name + " = " + column.Categories[feature]
		default:
			return ""
		}
	}
	return ""
}
