package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
)

func noise(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

func noiseRow(rng *rand.Rand) kernel.Row { return kernel.Row(noise(rng, kernel.Lanes)) }

// noisePanel has one row more than asked for, which a kernel must leave alone.
func noisePanel(rng *rand.Rand, rows, lanes, stride int) kernel.Panel {
	return kernel.Panel{Data: noise(rng, (rows+1)*stride), Stride: stride, Narrow: lanes == kernel.NarrowLanes}
}

func expectNear(t *testing.T, what string, got []float32, want []float64) {
	t.Helper()
	for i, value := range got {
		if !(math.Abs(float64(value)-want[i]) <= 1e-4*(1+math.Abs(want[i]))) {
			t.Fatalf("%s: entry %d is %g, want %g", what, i, value, want[i])
		}
	}
}

// expectRows runs a kernel, and checks that it changed just the first rows of out, to entry(i, lane).
func expectRows(t *testing.T, out kernel.Panel, rows int, entry func(i, lane int) float64, run func()) {
	t.Helper()
	want := make([]float64, len(out.Data))
	for at, value := range out.Data {
		want[at] = float64(value)
		if at/out.Stride < rows && at%out.Stride < out.Lanes() {
			want[at] = entry(at/out.Stride, at%out.Stride)
		}
	}
	run()
	expectNear(t, "result", out.Data, want)
}

func columnSums(p kernel.Panel, rows int, term func(i int, value float64) float64) []float64 {
	sums := make([]float64, p.Lanes())
	for i := range rows {
		for lane, value := range p.Entries(i) {
			sums[lane] += term(i, float64(value))
		}
	}
	return sums
}

func expectTotals(t *testing.T, got *kernel.Totals, p kernel.Panel, weight []float32) {
	t.Helper()
	expectNear(t, "plain totals", got.Plain[:p.Lanes()],
		columnSums(p, len(weight), func(_ int, v float64) float64 { return v }))
	weighted := columnSums(p, len(weight), func(i int, v float64) float64 { return float64(weight[i]) * v })
	expectNear(t, "weighted totals", got.Weighted[:p.Lanes()], weighted)
}

// eachWidth runs a test for both widths of panel, on each path.
func eachWidth(t *testing.T, test func(t *testing.T, lanes int)) {
	for _, lanes := range []int{kernel.NarrowLanes, kernel.Lanes} {
		t.Run(fmt.Sprint(lanes, " lanes"), func(t *testing.T) {
			kerneltest.EachPath(t, func(t *testing.T) { test(t, lanes) })
		})
	}
}

func TestGatherEqualsItsFormula(t *testing.T) {
	for _, height := range []int{50, 70_000} { // the taller input is prefetched
		data := noise(rand.New(rand.NewPCG(1, 1)), height*kernel.Lanes)
		eachWidth(t, func(t *testing.T, lanes int) {
			in := kernel.Panel{Data: data, Stride: lanes, Narrow: lanes == kernel.NarrowLanes}
			checkGather(t, in, height, false)
			checkGather(t, in, height, true)
		})
	}
}

// noiseSlices returns a sparse matrix with weights, and a function that sums over the entries of one of its rows.
func noiseSlices(rng *rand.Rand, height int) (kernel.Slices, func(i int, term func(entry, j int) float32) float64) {
	lengths, starts := []uint32{3, 0, 1, 17, 2}, []int{0}
	for s, length := range lengths {
		starts = append(starts, starts[s]+kernel.SliceRows*int(length))
	}
	rows, entries := kernel.SliceRows*len(lengths), starts[len(lengths)]
	s := kernel.Slices{
		Lengths: lengths,
		Index:   make([]uint32, entries+kernel.IndexSlack),
		Values:  noise(rng, entries),
		Scale:   noise(rng, rows),
		Weight:  noise(rng, rows),
	}
	for i := range entries {
		s.Index[i] = uint32(kernel.IndexUnit * rng.IntN(height))
	}
	return s, func(i int, term func(entry, j int) float32) (sum float64) {
		slice := i / kernel.SliceRows
		for e := starts[slice] + i%kernel.SliceRows; e < starts[slice+1]; e += kernel.SliceRows {
			sum += float64(term(e, int(s.Index[e])/kernel.IndexUnit))
		}
		return sum
	}
}

func checkGather(t *testing.T, in kernel.Panel, height int, weighted bool) {
	rng := rand.New(rand.NewPCG(2, 2))
	s, sumRow := noiseSlices(rng, height)
	values, rows := s.Values, len(s.Scale)
	if !weighted {
		values, s.Values = slices.Repeat([]float32{1}, len(values)), nil
	}
	mix := &kernel.Mix{
		Start: noiseRow(rng), Gain: noiseRow(rng), Shift: noiseRow(rng), Own: noiseRow(rng), Old: noiseRow(rng),
	}
	out, own := noisePanel(rng, rows, in.Lanes(), in.Lanes()), noisePanel(rng, rows, in.Lanes(), in.Lanes())
	totals := &kernel.Totals{Plain: noiseRow(rng)}
	expectRows(t, out, rows, func(i, lane int) float64 {
		sum := float64(mix.Start[lane]) + sumRow(i, func(e, j int) float32 { return values[e] * in.Entries(j)[lane] })
		added := mix.Shift[lane] + mix.Own[lane]*own.Entries(i)[lane] + mix.Old[lane]*out.Entries(i)[lane]
		return float64(mix.Gain[lane]*s.Scale[i])*sum + float64(added)
	}, func() { kernel.Gather(out, own, in, s, mix, totals) })
	expectTotals(t, totals, out, s.Weight)
}

func TestRelaxEqualsItsFormula(t *testing.T) {
	eachWidth(t, func(t *testing.T, lanes int) {
		const height, first = 50, 7
		rng := rand.New(rand.NewPCG(4, 4))
		s, sumRow := noiseSlices(rng, height)
		rows := len(s.Scale)
		mix := &kernel.Relaxation{Source: noiseRow(rng), Shift: noiseRow(rng), Gain: noiseRow(rng), Keep: noiseRow(rng)}
		in, out := noisePanel(rng, height, lanes, lanes), noisePanel(rng, rows, lanes, lanes)
		source := out // the kernel writes over its source, so this is a copy
		source.Data = slices.Clone(out.Data)
		own, dots := in.From(first), &kernel.Dots{Own: noiseRow(rng)}
		expectRows(t, out, rows, func(i, lane int) float64 {
			self := own.Entries(i)[lane]
			sum := sumRow(i, func(e, j int) float32 { return s.Values[e] * (in.Entries(j)[lane] - self) })
			sum += float64(mix.Source[lane]*source.Entries(i)[lane] + mix.Shift[lane]*s.Weight[i]*self)
			return float64(mix.Gain[lane]*s.Scale[i])*sum + float64(mix.Keep[lane]*self)
		}, func() { kernel.Relax(out, own, out, in, s, mix, dots) })
		for got, other := range map[*kernel.Row]kernel.Panel{&dots.Own: own, &dots.Source: source} {
			want := make([]float64, lanes)
			for at, value := range out.Data[:rows*lanes] {
				want[at%lanes] += float64(value * other.Data[at])
			}
			expectNear(t, "inner products", got[:lanes], want)
		}
	})
}

func TestRescaleAndCombineEqualTheirFormulas(t *testing.T) {
	eachWidth(t, func(t *testing.T, lanes int) {
		const rows = 13
		rng := rand.New(rand.NewPCG(3, 3))
		out := noisePanel(rng, rows, lanes, 21)
		x, y := noisePanel(rng, rows, lanes, 16), noisePanel(rng, rows, lanes, 48)
		scale, weight := noise(rng, rows), noise(rng, rows)
		totals := &kernel.Totals{Weighted: noiseRow(rng)}
		expectRows(t, out, rows, func(i, lane int) float64 { return float64(scale[i] * y.Entries(i)[lane]) },
			func() { kernel.Rescale(out, y, scale, weight, totals) })
		expectTotals(t, totals, out, weight)

		factors, squares := &[3]kernel.Row{noiseRow(rng), noiseRow(rng), noiseRow(rng)}, noiseRow(rng)
		expectRows(t, out, rows, func(i, lane int) float64 {
			fromInputs := factors[0][lane]*x.Entries(i)[lane] + factors[1][lane]*y.Entries(i)[lane]
			return float64(fromInputs + factors[2][lane]*out.Entries(i)[lane])
		}, func() { kernel.Combine(out, x, y, rows, factors, &squares) })
		expectNear(t, "squares", squares[:lanes],
			columnSums(out, rows, func(_ int, v float64) float64 { return v * v }))
	})
}

func TestPickedRowsAreSummedAndAddedToExactly(t *testing.T) {
	eachWidth(t, func(t *testing.T, lanes int) {
		rng := rand.New(rand.NewPCG(8, 8))
		for count := range 11 {
			width := lanes + count%3*kernel.NarrowLanes
			matrix, x := smallIntegers(5*width, rng), smallIntegers(width, rng)
			picked := kernel.Picked{Values: smallIntegers(count, rng)}
			wantSum, wantMatrix := make([]float32, width), slices.Clone(matrix)
			for _, value := range picked.Values {
				start := rng.IntN(5) * width
				picked.Starts = append(picked.Starts, int32(start))
				for lane := range width {
					wantSum[lane] += value * matrix[start+lane]
					wantMatrix[start+lane] += value * x[lane]
				}
			}
			sum := slices.Clone(x)
			picked.Sum(sum, matrix)
			picked.Add(matrix, x)
			if !slices.Equal(sum, wantSum) || !slices.Equal(matrix, wantMatrix) {
				t.Errorf("%d entries: got %v and %v, want %v and %v", count, sum, matrix, wantSum, wantMatrix)
			}
		}
	})
}
