package cluster

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// A Mark is a feature that sets a part off from all other things.
type Mark struct {
	Feature  int // an item, or a column
	Category int // of a column that has categories
	// Inside and Outside are the shares of things that have the item or category, or the means of a column
	// of numbers, within the part and elsewhere.
	Inside, Outside float64
}

// contrast returns a feature's shares within a part and elsewhere, and how well it marks the part. The
// strength is 0 unless the feature is clearly commoner within.
func contrast(within, size, overall, total float64) (inside, outside, strength float64) {
	const leastOdds = 2
	if size == total {
		return 0, 0, 0
	}
	inside, outside = within/size, (overall-within)/(total-size)
	smoothed := (overall - within + 0.5) / (total - size + 1)
	if within < min(2, size) || inside*(1-outside) < leastOdds*outside*(1-inside) {
		return inside, outside, 0
	}
	return inside, outside, inside * math.Log(inside/smoothed)
}

// ItemMarks returns, for each part of some groups, up to count items that its groups hold more often than
// the others do. The entries have a row for each group. An item's strength is p·ln(p/q), where p and q are the
// shares of the groups within the part and elsewhere that hold it.
func ItemMarks(labels graph.Labels, entries graph.Entries, items, count int) [][]Mark {
	holders := make([][]int32, items)
	for i, item := range entries.Col {
		holders[item] = append(holders[item], entries.Row[i])
	}
	size := sizes(labels.Class, labels.Count)
	lists := make([]shortlist[Mark], labels.Count)
	lastSeen := make([]int, len(labels.Class)) // one more than the last item counted for each group
	within := make([]float64, labels.Count)
	for item, groups := range holders {
		overall := 0.0
		for _, group := range groups {
			if lastSeen[group] <= item {
				lastSeen[group] = item + 1
				within[labels.Class[group]]++
				overall++
			}
		}
		for _, group := range groups {
			part := labels.Class[group]
			inside, outside, strength := contrast(within[part], float64(size[part]), overall, float64(len(lastSeen)))
			if strength > 0 {
				lists[part].offer(Mark{Feature: item, Inside: inside, Outside: outside}, strength, count)
			}
			within[part] = 0
		}
	}
	return valuesOf(lists)
}

// ColumnMarks returns, for each part of a table's rows, up to count columns in which it differs most from the
// other rows. A column's strength is the gap between the two means, in standard deviations of the whole
// column. A category counts as a column of 0s and 1s, and only where the part has more of it. A gap
// that is small, or that chance could give, is no mark.
func ColumnMarks(labels graph.Labels, table columns.Table, count int) [][]Mark {
	const leastGap, standardErrors = 0.3, 2.5
	size := sizes(labels.Class, labels.Count)
	lists := make([]shortlist[Mark], labels.Count)
	for j, column := range table.Columns {
		compare := numberMarks
		if column.Categories != nil {
			compare = categoryMarks
		}
		marks, gaps := compare(labels, table, j)
		for part, gap := range gaps {
			byChance := math.Sqrt(1/float64(size[part]) + 1/float64(len(labels.Class)-size[part]))
			if gap >= max(leastGap, standardErrors*byChance) {
				lists[part].offer(marks[part], gap, count)
			}
		}
	}
	return valuesOf(lists)
}

// eachCell visits the cells of a column that are not missing.
func eachCell(labels graph.Labels, table columns.Table, j int, visit func(part int32, cell float64)) {
	for row, part := range labels.Class {
		if cell := float64(table.Row(row)[j]); !math.IsNaN(cell) {
			visit(part, cell)
		}
	}
}

// numberMarks returns each part's mark for a column of numbers, and its strength.
func numberMarks(labels graph.Labels, table columns.Table, j int) (marks []Mark, gaps []float64) {
	var whole columns.Summary
	total := 0.0
	size, sum := make([]float64, labels.Count), make([]float64, labels.Count)
	eachCell(labels, table, j, func(part int32, cell float64) {
		whole.Add(cell)
		total++
		size[part]++
		sum[part] += cell
	})
	marks, gaps = make([]Mark, labels.Count), make([]float64, labels.Count)
	for part := range marks {
		if size[part] > 0 && size[part] < total && whole.Deviation() > 0 {
			inside, outside := sum[part]/size[part], (whole.Mean*total-sum[part])/(total-size[part])
			offset := table.Columns[j].Offset
			marks[part] = Mark{Feature: j, Inside: offset + inside, Outside: offset + outside}
			gaps[part] = math.Abs(inside-outside) / whole.Deviation()
		}
	}
	return marks, gaps
}

// categoryMarks returns each part's best mark among a column's categories, and its strength.
func categoryMarks(labels graph.Labels, table columns.Table, j int) (marks []Mark, gaps []float64) {
	// A category's deviation counts as that of an even split. Its own would let any rare one outrank all else.
	const deviation = 0.5
	byCategory := make([][]int32, len(table.Columns[j].Categories))
	eachCell(labels, table, j, func(part int32, cell float64) {
		byCategory[int(cell)] = append(byCategory[int(cell)], part)
	})
	size := sizes(labels.Class, labels.Count)
	marks, gaps = make([]Mark, labels.Count), make([]float64, labels.Count)
	for category, parts := range byCategory {
		for part, within := range sizes(parts, labels.Count) {
			inside, outside, _ := contrast(
				float64(within), float64(size[part]), float64(len(parts)), float64(len(labels.Class)))
			if gap := (inside - outside) / deviation; gap > gaps[part] {
				marks[part], gaps[part] = Mark{j, category, inside, outside}, gap
			}
		}
	}
	return marks, gaps
}
