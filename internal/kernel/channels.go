package kernel

import "unsafe"

// The kernels of this file treat each column of a matrix, a channel, in its own way. The
// number of columns is a multiple of Lanes, except where a comment allows any.

// A Block is Rows rows of a matrix: row i is Data[i·Stride:][:Cols].
type Block struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Row returns row i.
func (b Block) Row(i int) []float32 { return b.Data[i*b.Stride:][:b.Cols] }

// first returns the first entry, having checked that the block covers shape.
func (b Block) first(shape Block) *float32 {
	_ = b.Data[(shape.Rows-1)*b.Stride+shape.Cols-1]
	return &b.Data[0]
}

// gap returns the bytes from the end of a row's runs to the next row.
func (b Block) gap(runs int) int { return 4*b.Stride - runs*rowBytes }

// Factors define, for each of 16 columns, the affine map Scale·(x − Center) + Shift.
type Factors struct {
	Center, Scale, Shift Row
	Gain                 Row // for Blend alone
}

func (f *Factors) affine(lane int, x float32) float32 {
	return f.Scale[lane]*(x-f.Center[lane]) + f.Shift[lane]
}

// Activate sets out = max(floor, affine(x)), for any number of columns. NaN stays NaN.
func Activate(out, x Block, factors []Factors, floor float32) {
	runs := x.Cols / Lanes
	_ = factors[(x.Cols-1)/Lanes]
	active.neural.activate(floor, out.first(x), x.first(x), out.gap(runs), x.gap(runs), x.Rows, runs, &factors[0])
	for i := 0; i < x.Rows && runs*Lanes < x.Cols; i++ {
		rest := out.Row(i)[runs*Lanes:]
		for lane, value := range x.Row(i)[runs*Lanes:] {
			rest[lane] = max(floor, factors[runs].affine(lane, value))
		}
	}
}

// Moments sets the totals to the column sums of x − x₀ and of (x − x₀)², x₀ being the
// first row. That shift keeps a variance accurate beside a large mean.
func Moments(x Block, totals []Totals) {
	runs := x.Cols / Lanes
	clear(totals[:runs])
	active.neural.moments(x.first(x), x.gap(runs), x.Rows, runs, &x.Data[0], &totals[0])
}

// Gate zeroes d wherever affine(x) is not above floor, and sets the totals to the column
// sums of the new d and of d·(x − Center).
func Gate(d, x Block, factors []Factors, floor float32, totals []Totals) {
	runs := x.Cols / Lanes
	clear(totals[:runs])
	active.neural.gate(floor, d.first(x), x.first(x),
		d.gap(runs), x.gap(runs), x.Rows, runs, &factors[:runs][0], &totals[0])
}

// Blend sets out = Gain·d + affine(x). Out may be d or x.
func Blend(out, d, x Block, factors []Factors) {
	runs := x.Cols / Lanes
	active.neural.blend(out.first(x), d.first(x), x.first(x),
		out.gap(runs), d.gap(runs), x.gap(runs), x.Rows, runs, &factors[:runs][0])
}

// Accumulate adds factor·x to out, row after row. With a Stride of 0, out gathers all rows
// of x, or x is spread over all rows of out.
func Accumulate(out, x Block, factor float32) {
	runs := x.Cols / Lanes
	active.neural.accumulate(factor, out.first(x), x.first(x), out.gap(runs), x.gap(runs), x.Rows, runs)
}

// rowAt returns the 16 entries that lie some bytes after p.
func rowAt(p *float32, bytes int) *Row { return (*Row)(unsafe.Pointer(offset(p, bytes))) }

// runAt returns run j of row i, in a matrix with a gap after each row.
func runAt(p *float32, gap, runs, i, j int) *Row { return rowAt(p, i*gap+(i*runs+j)*rowBytes) }

func activatePlain(floor float32, out, x *float32, outGap, xGap, rows, runs int, factors *Factors) {
	for i := range rows {
		for j := range runs {
			f, result := &unsafe.Slice(factors, runs)[j], runAt(out, outGap, runs, i, j)
			for lane, value := range runAt(x, xGap, runs, i, j) {
				result[lane] = max(floor, f.affine(lane, value))
			}
		}
	}
}

func (t *Totals) tally(lane int, value, weight float32) {
	t.Plain[lane] += value
	t.Weighted[lane] += value * weight
}

func momentsPlain(x *float32, xGap, rows, runs int, origin *float32, totals *Totals) {
	for i := range rows {
		for j := range runs {
			t, first := &unsafe.Slice(totals, runs)[j], rowAt(origin, j*rowBytes)
			for lane, value := range runAt(x, xGap, runs, i, j) {
				t.tally(lane, value-first[lane], value-first[lane])
			}
		}
	}
}

func gatePlain(floor float32, d, x *float32, dGap, xGap, rows, runs int, factors *Factors, totals *Totals) {
	for i := range rows {
		for j := range runs {
			f, t := &unsafe.Slice(factors, runs)[j], &unsafe.Slice(totals, runs)[j]
			gated := runAt(d, dGap, runs, i, j)
			for lane, value := range runAt(x, xGap, runs, i, j) {
				if !(f.affine(lane, value) > floor) {
					gated[lane] = 0
				}
				t.tally(lane, gated[lane], value-f.Center[lane])
			}
		}
	}
}

func blendPlain(out, d, x *float32, outGap, dGap, xGap, rows, runs int, factors *Factors) {
	for i := range rows {
		for j := range runs {
			f := &unsafe.Slice(factors, runs)[j]
			result, other := runAt(out, outGap, runs, i, j), runAt(d, dGap, runs, i, j)
			for lane, value := range runAt(x, xGap, runs, i, j) {
				result[lane] = f.Gain[lane]*other[lane] + f.affine(lane, value)
			}
		}
	}
}

func accumulatePlain(factor float32, out, x *float32, outGap, xGap, rows, runs int) {
	for i := range rows {
		for j := range runs {
			result := runAt(out, outGap, runs, i, j)
			for lane, value := range runAt(x, xGap, runs, i, j) {
				result[lane] += factor * value
			}
		}
	}
}
