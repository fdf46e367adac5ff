package kernel

import "unsafe"

const (
	// Lanes is the width of a panel: 16 columns, so that a row is one cache line.
	Lanes = 16
	// NarrowLanes is the width of a narrow panel, which costs about half as much.
	NarrowLanes = 8
)

// Row is one row of a panel, or a number for each of its columns.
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

// Panel is some columns of a row-major matrix: row i starts at Data[i·Stride].
// The panels of one call are all narrow, or none is.
type Panel struct {
	Data   []float32
	Stride int
	Narrow bool
}

// Lanes returns the number of columns.
func (p Panel) Lanes() int {
	if p.Narrow {
		return NarrowLanes
	}
	return Lanes
}

// Row returns row i of a panel that is not narrow.
func (p Panel) Row(i int) *Row { return (*Row)(p.Data[i*p.Stride:]) }

// Entries returns row i of any panel.
func (p Panel) Entries(i int) []float32 { return p.Data[i*p.Stride:][:p.Lanes()] }

// From returns the panel that starts at row i.
func (p Panel) From(i int) Panel { return Panel{p.Data[i*p.Stride:], p.Stride, p.Narrow} }

// first returns the first entry, having checked that the panel has count rows as wide as those of like.
func (p Panel) first(count int, like Panel) *float32 {
	_ = p.Data[(count-1)*p.Stride+like.Lanes()-1]
	return &p.Data[0]
}

// panelKernels are those for one width of panel.
type panelKernels struct {
	gather, gatherWeighted gatherFunc
	relax                  relaxFunc
	rescale                func(out, in *float32, outRow, inRow int, scale, weight *float32, count int, totals *Totals)
	combine                func(out, x, y *float32, outRow, xRow, yRow, count int, factors *[3]Row, squares *Row)
	sumPicked, addPicked   pickedFunc
}

func (p Panel) kernels() *panelKernels {
	if p.Narrow {
		return active.narrow
	}
	return active.wide
}

// A plainWidth is a number of lanes. Its methods are the plain kernels for such panels.
type plainWidth int

func (w plainWidth) kernels() *panelKernels {
	return &panelKernels{w.gather, w.gather, w.relax, w.rescale, w.combine, w.sumPicked, w.addPicked}
}

// row returns the row that lies some bytes after p.
func (w plainWidth) row(p *float32, bytes int) []float32 { return unsafe.Slice(offset(p, bytes), w) }

// Totals are the column sums of the rows that a kernel wrote, plain and weighted by row.
// The lanes that a narrow panel lacks are left as they were.
type Totals struct {
	Plain, Weighted Row
}

// Rescale sets out[i] = scale[i]·in[i] for every i of scale, and sets totals. The
// panels may be the same.
func Rescale(out, in Panel, scale, weight []float32, totals *Totals) {
	n := len(scale)
	out.kernels().rescale(out.first(n, out), in.first(n, out), 4*out.Stride, 4*in.Stride,
		&scale[0], &weight[:n][0], n, totals)
}

func (w plainWidth) rescale(out, in *float32, outRow, inRow int, scale, weight *float32, count int, totals *Totals) {
	totals.reset(w)
	for i := range count {
		factor, result := *offset(scale, 4*i), w.row(out, i*outRow)
		for lane, value := range w.row(in, i*inRow) {
			result[lane] = factor * value
		}
		totals.add(result, *offset(weight, 4*i))
	}
}

func (t *Totals) reset(w plainWidth) {
	clear(t.Plain[:w])
	clear(t.Weighted[:w])
}

func (t *Totals) add(row []float32, weight float32) {
	for lane, value := range row {
		t.Plain[lane] += value
		t.Weighted[lane] += weight * value
	}
}

// Combine sets out[i] = a·x[i] + b·y[i] + c·out[i] for i < count, lane by lane, with
// factors a, b and c, and sets squares to the column sums of the squared result.
// Either of x and y may be out.
func Combine(out, x, y Panel, count int, factors *[3]Row, squares *Row) {
	out.kernels().combine(out.first(count, out), x.first(count, out), y.first(count, out),
		4*out.Stride, 4*x.Stride, 4*y.Stride, count, factors, squares)
}

func (w plainWidth) combine(out, x, y *float32, outRow, xRow, yRow, count int, factors *[3]Row, squares *Row) {
	clear(squares[:w])
	for i := range count {
		result := w.row(out, i*outRow)
		x, y := w.row(x, i*xRow), w.row(y, i*yRow)
		for lane := range result {
			value := factors[0][lane]*x[lane] + factors[1][lane]*y[lane] + factors[2][lane]*result[lane]
			result[lane] = value
			squares[lane] += value * value
		}
	}
}
