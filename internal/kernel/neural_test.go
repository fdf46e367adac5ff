package kernel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
)

// smallIntegers make every product and sum exact, in bfloat16 too.
func smallIntegers(n int, rng *rand.Rand) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.IntN(31) - 15)
	}
	return values
}

func ascending(count, leastStep int, rng *rand.Rand) (table []kernel.Offsets) {
	var next kernel.Offsets
	for range count {
		next.A, next.Other = next.A+rng.Uint32N(3), next.Other+uint32(leastStep+rng.IntN(3))
		table = append(table, next)
	}
	return table
}

func TestContractionIsExactOnIntegers(t *testing.T) {
	const size = 2048
	whole := func(data []float32) kernel.Block { return kernel.Block{Data: data, Rows: 1, Cols: size} }
	kerneltest.EachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(6, 6))
		for trial := range 48 {
			columns := 16 * (1 + trial%4)
			keep, paired := trial/4%2 == 1, trial/8%2 == 1
			c := kernel.Contraction{
				Rows:     ascending(1+rng.IntN(22), columns, rng),
				Terms:    ascending([]int{0, 7, 131}[trial/16], 0, rng),
				BFloat16: paired,
			}
			a, b := smallIntegers(size, rng), smallIntegers(size, rng)
			got := smallIntegers(size, rng)
			want := slices.Clone(got)
			upperA, upperB := make([]float32, size), make([]float32, size)
			if paired {
				upperA, upperB = smallIntegers(size, rng), smallIntegers(size, rng)
			}
			for _, row := range c.Rows {
				result := want[row.Other:][:columns]
				if !keep {
					clear(result)
				}
				for _, term := range c.Terms {
					for j := range result {
						result[j] += a[row.A+term.A]*b[term.Other:][j] + upperA[row.A+term.A]*upperB[term.Other:][j]
					}
				}
			}
			if paired {
				kernel.PairBFloat16(whole(a), whole(a), whole(upperA))
				kernel.PairBFloat16(whole(b), whole(b), whole(upperB))
			}
			c.Run(got, a, b, columns, keep)
			if !slices.Equal(got, want) {
				t.Errorf("%d rows, %d terms, %d columns, keep %v, bfloat16 %v: wrong",
					len(c.Rows), len(c.Terms), columns, keep, paired)
			}
		}
	})
}

func TestBFloat16RoundsToTheNearest(t *testing.T) {
	const ulp = 1.0 / 128
	values := kernel.Row{
		1 + 0.49*ulp, 1 + 0.51*ulp, -1 - 0.51*ulp, 2 - 0.25*ulp, float32(math.Inf(1)), float32(math.NaN()),
	}
	want := []uint32{0x3f80, 0x3f81, 0xbf81, 0x4000, 0x7f80, 0x7fc0}
	kerneltest.EachPath(t, func(t *testing.T) {
		var pairs kernel.Row
		block := func(row *kernel.Row) kernel.Block { return kernel.Block{Data: row[:], Rows: 1, Cols: kernel.Lanes} }
		kernel.PairBFloat16(block(&pairs), block(&values), block(&values))
		for i, half := range want {
			if got := math.Float32bits(pairs[i]); got != half<<16|half {
				t.Errorf("%g gives %08x, want %04x twice", values[i], got, half)
			}
		}
	})
}

// Divergence is noticed at the loss, so ReLU must not hide it.
func TestActivateKeepsNaN(t *testing.T) {
	kerneltest.EachPath(t, func(t *testing.T) {
		x := kernel.Block{Data: slices.Repeat([]float32{float32(math.NaN())}, 17), Rows: 1, Cols: 17}
		out := kernel.Block{Data: make([]float32, 17), Rows: 1, Cols: 17}
		kernel.Activate(out, x, make([]kernel.Factors, 2), 0)
		if slices.ContainsFunc(out.Data, func(value float32) bool { return !math.IsNaN(float64(value)) }) {
			t.Errorf("got %v", out.Data)
		}
	})
}

func TestUpdatesFollowTheirFormulas(t *testing.T) {
	const n = 3 * kernel.Lanes
	adam := kernel.Adam{Shrink: 0.9, Rate: 0.3, FirstPace: 0.25, SecondPace: 0.5, Epsilon: 2, Trickle: 1}
	momentum := kernel.Momentum{Decay: 0.5, Rate: 0.25, Carry: 0.75}
	kerneltest.EachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 7))
		w, g := smallIntegers(n, rng), smallIntegers(n, rng)
		m, v := smallIntegers(n, rng), slices.Repeat([]float32{4}, n)
		var squares kernel.Row
		check := func(name string, weights, mean []float32, formula func(w, g, m float64) (weight, mean float64)) {
			miss := 0.0
			for _, square := range squares {
				miss += float64(square)
			}
			for i := range n {
				wantWeight, wantMean := formula(float64(w[i]), float64(g[i]), float64(m[i]))
				miss -= wantWeight * wantWeight
				if !(math.Abs(float64(weights[i])-wantWeight) < 1e-5) || float64(mean[i]) != wantMean {
					t.Errorf("%s, entry %d: %g and %g, want %g and %g",
						name, i, weights[i], mean[i], wantWeight, wantMean)
				}
			}
			if !(math.Abs(miss) < 1e-2) {
				t.Errorf("%s: the squares are off by %g", name, miss)
			}
		}
		weights, mean := slices.Clone(w), slices.Clone(m)
		adam.Apply(weights, g, mean, v, &squares)
		check("Adam", weights, mean, func(w, g, m float64) (float64, float64) {
			m = 0.75*m + 0.25*(g+1)
			return 0.9*w - 0.3*m/(math.Sqrt((4+g*g+1)/2)+2), m
		})
		weights, mean = slices.Clone(w), slices.Clone(m)
		momentum.Apply(weights, g, mean, &squares)
		check("Momentum", weights, mean, func(w, g, m float64) (float64, float64) {
			m = g + 0.5*w + 0.75*m
			return w - 0.25*m, m
		})
	})
}
