package familiar

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
)

// Ranges has the usual range of each column of a table: its low ends in row 0, and its high ends in row 1.
// They are equal for a column that has none.
type Ranges struct{ dense.Matrix }

// FitRanges finds those of the columns of numbers, among some rows of cells. A range leaves out the extremes, so
// a stored row is measured much as a new one is. Its ends are rounded outwards, and so give away no row's value.
func FitRanges(list []columns.Column, cells []float32, rows []int32) Ranges {
	r := Ranges{dense.New(2, len(list))}
	var values []float64
	for j, column := range list {
		values = values[:0]
		for _, row := range rows {
			if cell := float64(cells[int(row)*len(list)+j]); column.Categories == nil && !math.IsNaN(cell) {
				values = append(values, cell)
			}
		}
		if len(values) < fewest {
			continue
		}
		slices.Sort(values)
		extremes := 1 + len(values)/1000
		low, high := values[extremes], values[len(values)-1-extremes]
		if high > low {
			step := math.Exp2(math.Floor(math.Log2((high - low) / 8)))
			r.Set(0, j, float32(max(math.Floor(low/step)*step, -math.MaxFloat32)))
			r.Set(1, j, float32(min(math.Ceil(high/step)*step, math.MaxFloat32)))
		}
	}
	return r
}

// Measure sets a row's Unknown and Outside. A missing cell is NaN. Without ranges, no cell is outside.
func (r Ranges) Measure(s *Strangeness, cells []float32) {
	missing := 0
	for j, cell := range cells {
		if math.IsNaN(float64(cell)) {
			missing++
		} else if j < r.Cols && r.At(1, j) > r.At(0, j) {
			low, high := float64(r.At(0, j)), float64(r.At(1, j))
			s.Outside = max(s.Outside, float32(max(low-float64(cell), float64(cell)-high)/(high-low)))
		}
	}
	if missing < len(cells) { // a node may have no row at all
		s.Unknown = Unknown(missing, len(cells))
	}
}
