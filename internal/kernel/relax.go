package kernel

import "unsafe"

// Relaxation holds the coefficients of Relax, lane by lane.
type Relaxation struct {
	Source, Shift, Gain, Keep Row
}

// Dots are the inner products of the columns that Relax wrote with those of two of its inputs.
type Dots struct {
	Own, Source Row
}

type relaxFunc func(
	out, own, source, in *float32, lengths, index *uint32, values, scale, weight *float32,
	count int, mix *Relaxation, dots *Dots,
)

// Relax is a product with a graph's Laplacian, with a step of Jacobi's method fused in. For each row i it sets
//
//	out[i] = Gain·Scale[i]·(Σ_j value[i,j]·(in[j] − own[i]) + Source·source[i] + Shift·Weight[i]·own[i]) + Keep·own[i]
//
// and it sets dots. It subtracts before it sums, so the product with a smooth function is accurate
// however small it is. The panels are contiguous; own is part of in, and source may be out or own.
func Relax(out, own, source, in Panel, s Slices, mix *Relaxation, dots *Dots) {
	rows := SliceRows * len(s.Lengths)
	out.kernels().relax(out.first(rows, out), own.first(rows, out), source.first(rows, out), in.first(1, out),
		&s.Lengths[0], &s.Index[0], &s.Values[0], &s.Scale[:rows][0], &s.Weight[:rows][0], len(s.Lengths), mix, dots)
}

func (w plainWidth) relax(
	out, own, source, in *float32, lengths, index *uint32, values, scale, weight *float32,
	count int, mix *Relaxation, dots *Dots,
) {
	clear(dots.Own[:w])
	clear(dots.Source[:w])
	first, bytes := 0, 4*int(w)
	for slice, length := range unsafe.Slice(lengths, count) {
		end := first + SliceRows*int(length)
		for member := range SliceRows {
			i := slice*SliceRows + member
			self, given := w.row(own, i*bytes), w.row(source, i*bytes)
			var sum Row
			for entry := first + member; entry < end; entry += SliceRows {
				factor := *offset(values, 4*entry)
				for lane, value := range w.row(in, bytes/IndexUnit*int(*offset(index, 4*entry))) {
					sum[lane] += factor * (value - self[lane])
				}
			}
			result, rowScale, rowWeight := w.row(out, i*bytes), *offset(scale, 4*i), *offset(weight, 4*i)
			for lane := range result {
				total := sum[lane] + mix.Source[lane]*given[lane] + mix.Shift[lane]*(rowWeight*self[lane])
				value := mix.Gain[lane]*(rowScale*total) + mix.Keep[lane]*self[lane]
				dots.Own[lane] += value * self[lane]
				dots.Source[lane] += value * given[lane]
				result[lane] = value
			}
		}
		first = end
	}
}
