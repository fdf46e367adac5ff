package kernel

import "unsafe"

// Lanes is the width of a panel: 16 columns, so that a row is one cache line.
const Lanes = 16

// Row is one row of a panel.
type Row [Lanes]float32

const rowBytes = int(unsafe.Sizeof(Row{}))

// Fill returns a row with the same value in every lane.
func Fill(value float64) Row {
	var row Row
	for lane := range row {
		row[lane] = float32(value)
	}
	return row
}

// Panel is 16 columns of a row-major matrix: row i is Data[i·Stride:][:16].
type Panel struct {
	Data   []float32
	Stride int
}

// Row returns row i.
func (p Panel) Row(i int) *Row { return (*Row)(p.Data[i*p.Stride:]) }

// From returns the panel that starts at row i.
func (p Panel) From(i int) Panel { return Panel{p.Data[i*p.Stride:], p.Stride} }

// first returns row 0, having checked that the panel has count rows.
func (p Panel) first(count int) *Row {
	_ = p.Row(count - 1)
	return p.Row(0)
}

// Totals are the column sums of the rows that a kernel wrote, plain and weighted by row.
type Totals struct {
	Plain, Weighted Row
}

// Rescale sets out[i] = scale[i]·in[i] for every i of scale, and sets totals. The
// panels may be the same.
func Rescale(out, in Panel, scale, weight []float32, totals *Totals) {
	n := len(scale)
	active.rescale(out.first(n), in.first(n), 4*out.Stride, 4*in.Stride, &scale[0], &weight[:n][0], n, totals)
}

func rescalePlain(out, in *Row, outRow, inRow int, scale, weight *float32, count int, totals *Totals) {
	*totals = Totals{}
	for i := range count {
		factor, result := *offset(scale, 4*i), offset(out, i*outRow)
		for lane, value := range offset(in, i*inRow) {
			result[lane] = factor * value
		}
		totals.add(result, *offset(weight, 4*i))
	}
}

func (t *Totals) add(row *Row, weight float32) {
	for lane, value := range row {
		t.Plain[lane] += value
		t.Weighted[lane] += weight * value
	}
}

// Combine sets out[i] = a·x[i] + b·y[i] + c·out[i] for i < count, lane by lane, with
// factors a, b and c, and sets squares to the column sums of the squared result.
// Either of x and y may be out.
func Combine(out, x, y Panel, count int, factors *[3]Row, squares *Row) {
	active.combine(out.first(count), x.first(count), y.first(count),
		4*out.Stride, 4*x.Stride, 4*y.Stride, count, factors, squares)
}

func combinePlain(out, x, y *Row, outRow, xRow, yRow, count int, factors *[3]Row, squares *Row) {
	*squares = Row{}
	for i := range count {
		result := offset(out, i*outRow)
		x, y := offset(x, i*xRow), offset(y, i*yRow)
		for lane := range result {
			value := factors[0][lane]*x[lane] + factors[1][lane]*y[lane] + factors[2][lane]*result[lane]
			result[lane] = value
			squares[lane] += value * value
		}
	}
}
