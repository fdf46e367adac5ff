package kernel

import "unsafe"

const (
	// SliceRows is the number of sparse rows that are stored, and summed, together.
	SliceRows = 4
	// IndexUnit multiplies the row numbers in Slices.Index. It is a row's size over 8,
	// the largest factor that an x86 address can apply.
	IndexUnit = rowBytes / 8
	// IndexSlack is how far past its last entry Slices.Index is read, for prefetching.
	IndexSlack = 256
	// cachedBytes is the size of input above which its rows are prefetched.
	cachedBytes = 4 << 20
)

// Slices are consecutive rows of a sparse matrix, in sliced ELLPACK form: slice s
// holds the first entry of each of its SliceRows rows, then the second of each, up
// to Lengths[s]. Shorter rows are filled with entries that name a row of zeros.
type Slices struct {
	Lengths       []uint32
	Index         []uint32  // IndexUnit times the row of the input; not checked
	Values        []float32 // nil means all 1
	Scale, Weight []float32 // one for each row
}

// Mix holds the coefficients of Gather, lane by lane.
type Mix struct {
	Start, Gain, Shift, Own, Old Row
}

type gatherFunc func(
	out, own, in *float32, lengths, index *uint32, values, scale, weight *float32,
	count, distant int, mix *Mix, totals *Totals,
)

// Gather is a sparse product with a rank-one term and a three-term recurrence fused
// in. For each row i of the slices it sets
//
//	out[i] = Gain·Scale[i]·(Start + Σ_j value[i,j]·in[j]) + Shift + Own·own[i] + Old·out[i]
//
// and it sets totals. The panels are contiguous, and own may be part of in or be out.
func Gather(out, own, in Panel, s Slices, mix *Mix, totals *Totals) {
	rows := SliceRows * len(s.Lengths)
	gather, distant := out.kernels().gather, 0
	if 4*len(in.Data) > cachedBytes {
		distant = 1
	}
	if s.Values != nil {
		gather = out.kernels().gatherWeighted
	}
	gather(out.first(rows, out), own.first(rows, out), in.first(1, out), &s.Lengths[0], &s.Index[0],
		unsafe.SliceData(s.Values), &s.Scale[:rows][0], &s.Weight[:rows][0], len(s.Lengths), distant, mix, totals)
}

func (w plainWidth) gather(
	out, own, in *float32, lengths, index *uint32, values, scale, weight *float32,
	count, _ int, mix *Mix, totals *Totals,
) {
	totals.reset(w)
	first, bytes := 0, 4*int(w)
	for slice, length := range unsafe.Slice(lengths, count) {
		end := first + SliceRows*int(length)
		for member := range SliceRows {
			sum := mix.Start
			for entry := first + member; entry < end; entry += SliceRows {
				factor := float32(1)
				if values != nil {
					factor = *offset(values, 4*entry)
				}
				for lane, value := range w.row(in, bytes/IndexUnit*int(*offset(index, 4*entry))) {
					sum[lane] += factor * value
				}
			}
			i := slice*SliceRows + member
			result, self := w.row(out, i*bytes), w.row(own, i*bytes)
			factor := *offset(scale, 4*i)
			for lane := range result {
				result[lane] = mix.Gain[lane]*(factor*sum[lane]) + mix.Shift[lane] +
					mix.Own[lane]*self[lane] + mix.Old[lane]*result[lane]
			}
			totals.add(result, *offset(weight, 4*i))
		}
		first = end
	}
}
