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
func noisePanel(rng *rand.Rand, rows, stride int) kernel.Panel {
	return kernel.Panel{Data: noise(rng, (rows+1)*stride), Stride: stride}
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
		if at/out.Stride < rows && at%out.Stride < kernel.Lanes {
			want[at] = entry(at/out.Stride, at%out.Stride)
		}
	}
	run()
	expectNear(t, "result", out.Data, want)
}

func columnSums(p kernel.Panel, rows int, term func(i int, value float64) float64) []float64 {
	sums := make([]float64, kernel.Lanes)
	for i := range rows {
		for lane, value := range p.Row(i) {
			sums[lane] += term(i, float64(value))
		}
	}
	return sums
}

func expectTotals(t *testing.T, got *kernel.Totals, p kernel.Panel, weight []float32) {
	t.Helper()
	expectNear(t, "plain totals", got.Plain[:], columnSums(p, len(weight), func(_ int, v float64) float64 { return v }))
	weighted := columnSums(p, len(weight), func(i int, v float64) float64 { return float64(weight[i]) * v })
	expectNear(t, "weighted totals", got.Weighted[:], weighted)
}

func TestGatherEqualsItsFormula(t *testing.T) {
	for _, height := range []int{50, 70_000} { // the taller input is prefetched
		in := noisePanel(rand.New(rand.NewPCG(1, 1)), height, kernel.Lanes)
		for _, weighted := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d rows, weighted %v", height, weighted), func(t *testing.T) {
				kerneltest.EachPath(t, func(t *testing.T) { checkGather(t, in, height, weighted) })
			})
		}
	}
}

func checkGather(t *testing.T, in kernel.Panel, height int, weighted bool) {
	rng, lengths := rand.New(rand.NewPCG(2, 2)), []uint32{3, 0, 1, 17, 2}
	rows, starts := kernel.SliceRows*len(lengths), []int{0}
	for s, length := range lengths {
		starts = append(starts, starts[s]+kernel.SliceRows*int(length))
	}
	entries := starts[len(lengths)]
	s := kernel.Slices{
		Lengths: lengths,
		Index:   make([]uint32, entries+kernel.IndexSlack),
		Scale:   noise(rng, rows),
		Weight:  noise(rng, rows),
	}
	for i := range entries {
		s.Index[i] = uint32(kernel.IndexUnit * rng.IntN(height))
	}
	values := slices.Repeat([]float32{1}, entries)
	if weighted {
		values = noise(rng, entries)
		s.Values = values
	}
	mix := &kernel.Mix{
		Start: noiseRow(rng), Gain: noiseRow(rng), Shift: noiseRow(rng), Own: noiseRow(rng), Old: noiseRow(rng),
	}
	out, own := noisePanel(rng, rows, kernel.Lanes), noisePanel(rng, rows, kernel.Lanes)
	totals := &kernel.Totals{Plain: noiseRow(rng)}
	expectRows(t, out, rows, func(i, lane int) float64 {
		sum, slice := float64(mix.Start[lane]), i/kernel.SliceRows
		for e := starts[slice] + i%kernel.SliceRows; e < starts[slice+1]; e += kernel.SliceRows {
			sum += float64(values[e] * in.Row(int(s.Index[e]) / kernel.IndexUnit)[lane])
		}
		added := mix.Shift[lane] + mix.Own[lane]*own.Row(i)[lane] + mix.Old[lane]*out.Row(i)[lane]
		return float64(mix.Gain[lane]*s.Scale[i])*sum + float64(added)
	}, func() { kernel.Gather(out, own, in, s, mix, totals) })
	expectTotals(t, totals, out, s.Weight)
}

func TestRescaleAndCombineEqualTheirFormulas(t *testing.T) {
	kerneltest.EachPath(t, func(t *testing.T) {
		const rows = 13
		rng := rand.New(rand.NewPCG(3, 3))
		out := noisePanel(rng, rows, 21)
		x, y := noisePanel(rng, rows, 16), noisePanel(rng, rows, 48)
		scale, weight := noise(rng, rows), noise(rng, rows)
		totals := &kernel.Totals{Weighted: noiseRow(rng)}
		expectRows(t, out, rows, func(i, lane int) float64 { return float64(scale[i] * y.Row(i)[lane]) },
			func() { kernel.Rescale(out, y, scale, weight, totals) })
		expectTotals(t, totals, out, weight)

		factors, squares := &[3]kernel.Row{noiseRow(rng), noiseRow(rng), noiseRow(rng)}, noiseRow(rng)
		expectRows(t, out, rows, func(i, lane int) float64 {
			fromInputs := factors[0][lane]*x.Row(i)[lane] + factors[1][lane]*y.Row(i)[lane]
			return float64(fromInputs + factors[2][lane]*out.Row(i)[lane])
		}, func() { kernel.Combine(out, x, y, rows, factors, &squares) })
		expectNear(t, "squares", squares[:], columnSums(out, rows, func(_ int, v float64) float64 { return v * v }))
	})
}
