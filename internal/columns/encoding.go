package columns

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Encoding turns a table's cells into points. A number x becomes (x − Center)·Scale, and a missing
// one counts as the column's Mean. A category becomes one 0 or 1 for each of the column's categories,
// all 0 if it is missing. A model file holds it as JSON.
type Encoding struct {
	Columns []Column  `json:"columns"`
	Mean    []float64 `json:"mean"`
	Center  []float64 `json:"center"`
	Scale   []float64 `json:"scale"`
}

// Valid reports whether there are columns, and each has its three numbers.
func (e *Encoding) Valid() bool {
	width := len(e.Columns)
	return width > 0 && len(e.Mean) == width && len(e.Center) == width && len(e.Scale) == width
}

// Width returns the number of coordinates of a point.
func (e *Encoding) Width() int { return Width(e.Columns) }

// Encode returns a point for each row of cells.
func (e *Encoding) Encode(cells []float32) dense.Matrix {
	width := len(e.Columns)
	points := dense.New(len(cells)/width, e.Width())
	parallel.For(points.Rows, 2048, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			e.encodeRow(points.Row(i), cells[i*width:][:width])
		}
	})
	return points
}

// Points is Encode for a caller that only reads the points. They are the cells themselves if those need no change.
func (e *Encoding) Points(cells []float32) dense.Matrix {
	for j, column := range e.Columns {
		if column.Categories != nil || e.Center[j] != 0 || e.Scale[j] != 1 {
			return e.Encode(cells)
		}
	}
	if slices.ContainsFunc(cells, isMissing) {
		return e.Encode(cells)
	}
	return dense.Wrap(len(cells)/len(e.Columns), len(e.Columns), cells)
}

// encodeRow fills a point that is all 0.
func (e *Encoding) encodeRow(point, cells []float32) {
	for j, cell := range cells {
		categories := e.Columns[j].Categories
		switch {
		case categories == nil:
			value := float64(cell)
			if isMissing(cell) {
				value = e.Mean[j]
			}
			value = (value - e.Center[j]) * e.Scale[j]
			// 0 + −0 is 0, so equal points have equal bits.
			point[0] += float32(max(-math.MaxFloat32, min(value, math.MaxFloat32)))
		case !isMissing(cell):
			point[int(cell)] = 1
		}
		point = point[max(1, len(categories)):]
	}
}

// Keys returns a key for each row of cells, which rows that give the same point share.
func (e *Encoding) Keys(cells []float32) []uint64 {
	const valuesAtOnce = 1 << 20
	var keys []uint64
	for part := range slices.Chunk(cells, len(e.Columns)*parallel.Chunks(valuesAtOnce, e.Width())) {
		keys = append(keys, equal.Rows(e.Encode(part))...)
	}
	return keys
}
