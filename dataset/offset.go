package dataset

import "math"

// An offsetFinder watches a column of numbers that are large beside their differences, such as Unix
// times. float32 would round those differences away, so it keeps the numbers whole until the end.
type offsetFinder struct {
	first       float64
	state       offsetState
	exact       []float64 // the cells from the row at start on, once float32 has rounded one
	start, rows int
}

type offsetState int8

const (
	unseen offsetState = iota // no number so far
	narrow                    // all numbers so far are near the first
	wide
)

// add takes the cell of the next row, which may be NaN. It is not called once the column is wide.
func (o *offsetFinder) add(value float64) {
	o.rows++
	missing := math.IsNaN(value)
	if o.state == unseen && !missing {
		o.first = value
		o.state = narrow
	}
	// Past 2²⁴, float32 loses even whole numbers, and any offset that halves them is worth taking.
	reach := math.Abs(o.first) / 1024
	if math.Abs(o.first) > 1<<24 {
		reach = math.Abs(o.first) / 2
	}
	switch {
	case !missing && math.Abs(value-o.first) >= reach:
		*o = offsetFinder{state: wide}
	case o.exact != nil:
		o.exact = append(o.exact, value)
	case !missing && float64(float32(value)) != value:
		o.start = o.rows - 1
		o.exact = []float64{value}
	}
}

// apply takes the first number off the column's cells, which lie at every stride, if digits were lost.
// It returns what it took off.
func (o *offsetFinder) apply(cells []float32, stride int) float64 {
	if o.exact == nil {
		return 0
	}
	exact := func(row int) float64 {
		if row < o.start {
			return float64(cells[row*stride])
		}
		return o.exact[row-o.start]
	}
	varies := false
	for row := 0; row*stride < len(cells) && !varies; row++ {
		varies = math.Abs(exact(row)-o.first) > 0
	}
	if !varies {
		return 0
	}
	for row := 0; row*stride < len(cells); row++ {
		cells[row*stride] = float32(exact(row) - o.first)
	}
	return o.first
}
