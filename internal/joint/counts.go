package joint

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/labels"
)

// Counts is features such as words or tags, most of which an item lacks.
type Counts struct {
	IDs, Names []string
	Entries    graph.Entries // a row for each id, and a column for each name; either may have no entry
}

// HoldsCounts reports whether a table has over 100 columns, most of its cells are 0, and none is negative.
func HoldsCounts(table columns.Table) bool {
	const mostColumns = 100
	zeros := 0
	for i, cell := range table.Cells {
		switch column := &table.Columns[i%len(table.Columns)]; {
		case column.Categories != nil:
		case float64(cell)+column.Offset < 0:
			return false
		case cell == 0 && column.Offset == 0:
			zeros++
		}
	}
	return len(table.Columns) > mostColumns && 2*zeros > len(table.Cells)
}

// CountsOf returns a table's cells that are not 0. A category is a feature named like "job = clerk", and
// the size of a negative number one named like "negative balance".
func CountsOf(table columns.Table) Counts {
	c := Counts{IDs: table.IDs}
	first := make([]int, len(table.Columns)) // each column's first feature
	for j, column := range table.Columns {
		first[j] = len(c.Names)
		if column.Categories == nil {
			c.Names = append(c.Names, column.Name, features.Negative+column.Name)
		}
		for _, category := range column.Categories {
			c.Names = append(c.Names, column.Name+" = "+category)
		}
	}
	for i := range table.IDs {
		for j, cell := range table.Row(i) {
			feature, value := first[j], float64(cell)+table.Columns[j].Offset
			switch {
			case math.IsNaN(value):
				continue
			case table.Columns[j].Categories != nil:
				feature, value = feature+int(cell), 1
			case value < 0:
				feature, value = feature+1, -value
			}
			if value > 0 {
				c.Entries.Row = append(c.Entries.Row, int32(i))
				c.Entries.Col = append(c.Entries.Col, int32(feature))
				c.Entries.Weights = append(c.Entries.Weights, float32(min(value, math.MaxFloat32)))
			}
		}
	}
	return c
}

// SetCounts gives a problem its features. The item of the counts' row i is itemOf[i]. Features that no item has are
// left out. The others are put in order of name, since their order of appearance would spell out a text.
func (p *Problem) SetCounts(c Counts, itemOf []int32) {
	isUsed, holds := make([]bool, len(c.Names)), make([]bool, len(c.IDs))
	for i, row := range c.Entries.Row {
		isUsed[c.Entries.Col[i]], holds[row] = true, true
	}
	for row, item := range itemOf {
		if holds[row] {
			p.Holders = append(p.Holders, item)
		}
	}
	var used []int
	for feature := range c.Names {
		if isUsed[feature] {
			used = append(used, feature)
		}
	}
	slices.SortFunc(used, func(a, b int) int { return cmp.Compare(c.Names[a], c.Names[b]) })
	numbers := make([]int32, len(c.Names))
	for number, feature := range used {
		numbers[feature] = int32(number)
		p.Names = append(p.Names, c.Names[feature])
	}
	size := len(c.Entries.Row)
	p.Counts = graph.Entries{Row: make([]int32, size), Col: make([]int32, size)}
	for i, row := range c.Entries.Row {
		p.Counts.Row[i], p.Counts.Col[i] = itemOf[row], numbers[c.Entries.Col[i]]
	}
	if slices.ContainsFunc(c.Entries.Weights, func(weight float32) bool { return weight != 1 }) {
		p.Counts.Weights = c.Entries.Weights
	}
}

// SetTable gives a problem its features. The item of the table's row i is itemOf[i].
func (p *Problem) SetTable(table columns.Table, encoding *columns.Encoding, itemOf []int32) {
	p.Encoding = encoding
	p.Cells = slices.Repeat([]float32{float32(math.NaN())}, p.Items*len(table.Columns))
	for row, item := range itemOf {
		if !table.IsBlank(row) {
			p.Holders = append(p.Holders, item)
			copy(p.Cells[int(item)*len(table.Columns):], table.Row(row))
		}
	}
}

// KnownRows returns each of some new items' counts of the model's words. It also counts the other words.
func (j *Joint) KnownRows(c Counts) (rows *features.Rows, unknown int) {
	positions, _ := j.Words.Positions(c.Names)
	isUnknown := make([]bool, len(c.Names))
	var known graph.Entries
	for i, row := range c.Entries.Row {
		switch name := c.Entries.Col[i]; {
		case positions[name] >= 0:
			known.Row = append(known.Row, row)
			known.Col = append(known.Col, int32(positions[name]))
			known.Weights = append(known.Weights, float32(c.Entries.Weight(i)))
		case !isUnknown[name]:
			isUnknown[name] = true
			unknown++
		}
	}
	return features.FromEntries(known, len(c.IDs), j.Width()), unknown
}

// Suspects returns the features that may be copies of some items' labels: all the columns of a table,
// or the counts that most of the labelled items have.
func (j *Joint) Suspects(items int, d *Data, labelled []labels.Member) (suspects []labels.Column) {
	if j.Encoding != nil {
		list := j.Encoding.Columns
		for c, column := range list {
			cell := func(item int) float32 { return d.Cells[item*len(list)+c] }
			suspects = append(suspects, labels.Column{Name: column.Name, Categories: column.Categories, Cell: cell})
		}
		return suspects
	}
	return labels.SparseColumns(d.Counts, items, j.Words.IDs, labelled)
}
