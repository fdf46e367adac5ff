package loss

import (
	"math"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// byDefinition is the loss, term by term.
func byDefinition(outputs dense.Matrix64, clip float64) (loss float64) {
	z, n := outputs.Clone(), outputs.Rows/2
	for i := range z.Rows {
		if square := kernel.Dot(z.Row(i), z.Row(i)); clip > 0 && square > clip {
			for j := range z.Row(i) {
				z.Row(i)[j] *= math.Sqrt(clip / square)
			}
		}
	}
	for i := range n {
		for j := range n {
			if inner := kernel.Dot(z.Row(i), z.Row(n+j)); i == j {
				loss -= 2 * inner / float64(n)
			} else {
				loss += inner * inner / float64(n*(n-1))
			}
		}
	}
	if clip > 0 {
		return loss / clip
	}
	return loss
}

func gaussian(rows, cols int) dense.Matrix {
	m, stream := dense.New(rows, cols), random.NewKey(1, "outputs").Stream()
	for i := range m.Data {
		m.Data[i] = float32(stream.NormFloat64())
	}
	return m
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, c := range []struct {
		pairs, k int
		clip     float64 // about the median squared length, so that both sides of it occur
	}{{2, 1, 0}, {35, 3, 0}, {35, 3, 2.5}, {5, 19, 18}} {
		outputs, gradient := gaussian(2*c.pairs, c.k), dense.New(2*c.pairs, c.k)
		clear(outputs.Row(1))
		got, z := New(outputs, gradient, c.clip).Evaluate(), dense.Convert[float64](outputs)
		if want := byDefinition(z, c.clip); !(math.Abs(got/want-1) < 1e-5) {
			t.Errorf("%+v: loss %g, want %g", c, got, want)
		}
		for i, value := range z.Data {
			const h = 1e-6
			at := func(x float64) float64 {
				z.Data[i] = x
				return byDefinition(z, c.clip)
			}
			want := (at(value+h) - at(value-h)) / (2 * h)
			z.Data[i] = value
			if !(math.Abs(float64(gradient.Data[i])-want) < 1e-7+1e-5*math.Abs(want)) {
				t.Errorf("%+v: entry %d has slope %g, and %g by differences", c, i, gradient.Data[i], want)
			}
		}
	}
}

// The mean over every possible batch from a small graph is ‖Ā − FFᵀ‖² − ‖Ā‖², at any batch size.
func TestBatchLossIsUnbiased(t *testing.T) {
	const items, k = 3, 2
	w := [items][items]float64{{0.2, 0.1, 0}, {0.1, 0.05, 0.25}, {0, 0.25, 0.05}}
	f, want := gaussian(items, k), 0.0
	weight := func(x int) float64 { return w[x][0] + w[x][1] + w[x][2] }
	for x := range items {
		for y := range items {
			root := math.Sqrt(weight(x) * weight(y))
			adjacency, fitted := w[x][y]/root, root*dot(f.Row(x), f.Row(y))
			want += (adjacency-fitted)*(adjacency-fitted) - adjacency*adjacency
		}
	}
	for pairs := 2; pairs <= 4; pairs++ {
		outputs := dense.New(2*pairs, k)
		loss := New(outputs, dense.New(2*pairs, k), 0)
		var meanFrom func(pair int) float64
		meanFrom = func(pair int) (mean float64) {
			if pair == pairs {
				return loss.Evaluate()
			}
			for x := range items {
				for y := range items {
					copy(outputs.Row(pair), f.Row(x))
					copy(outputs.Row(pairs+pair), f.Row(y))
					mean += w[x][y] * meanFrom(pair+1)
				}
			}
			return mean
		}
		if got := meanFrom(0); !(math.Abs(got/want-1) < 1e-6) {
			t.Errorf("%d pairs: the mean loss is %g, want %g", pairs, got, want)
		}
	}
}
