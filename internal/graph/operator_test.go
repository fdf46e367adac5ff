package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// withHubs returns entries whose first row and first column are summed in pieces.
func withHubs(rng *rand.Rand, rows, cols int32, weighted bool) (e graph.Entries) {
	for x := range max(rows, cols) {
		e.Row = append(e.Row, 0, x%rows, x%rows)
		e.Col = append(e.Col, x%cols, 0, rng.Int32N(cols))
		if weighted {
			e.Weights = append(e.Weights, 0.1+rng.Float32(), 1, 5*rng.Float32())
		}
	}
	return e
}

func TestPackedFilterAgreesWithTheFloat64Operator(t *testing.T) {
	const items, groups = 4501, 1302 // enough to be reordered, and no whole number of slices
	rng := rand.New(rand.NewPCG(5, 5))
	for _, weighted := range []bool{false, true} {
		baskets := graph.Groups(groups, items, withHubs(rng, groups, items, weighted), 0.2)
		pairs := graph.Pairs(items, withHubs(rng, items, items, weighted), 0.2)
		for i, g := range []*graph.Graph{pairs, baskets, baskets.Dual()} {
			name := fmt.Sprintf("%s, weighted %v", []string{"pairs", "items", "groups"}[i], weighted)
			t.Run(name, func(t *testing.T) { checkFilter(t, rng, g) })
		}
	}
}

func checkFilter(t *testing.T, rng *rand.Rand, g *graph.Graph) {
	steps := []subspace.Step{{Gain: 1.2, Own: 0.3}, {Gain: 2, Own: -0.4, Old: -0.7}, {Gain: 1.5, Own: 0.1, Old: -1}}
	n, roots := g.Size(), dense.Wrap(g.Size(), 1, g.Roots())
	start := dense.New64(n, kernel.Lanes)
	for i := range start.Data {
		start.Data[i] = rng.NormFloat64() + 1
	}
	exact := g.Exact()
	want, previous := start.Clone(), dense.New64(n, kernel.Lanes)
	for _, s := range steps {
		next := dense.New64(n, kernel.Lanes)
		exact.Apply(next, want)
		for i, image := range next.Data {
			next.Data[i] = s.Gain*image + s.Own*want.Data[i] + s.Old*previous.Data[i]
		}
		want, previous = next, want
	}
	kernel.AddScaled(want.Data, -1, dense.Product(roots, dense.Gram(roots, want)).Data) // the filter removes √w

	operator := g.Operator(1 << 10)
	kerneltest.EachPath(t, func(t *testing.T) {
		block := dense.New(n, kernel.Lanes)
		for x, row := range operator.Rows() {
			for lane, value := range start.Row(x) {
				block.Set(int(row), lane, float32(value))
			}
		}
		operator.NewWorker(kernel.Lanes).Filter(dense.Panel(block, 0), steps)
		for x, row := range operator.Rows() {
			for lane, value := range want.Row(x) {
				if got := float64(block.At(int(row), lane)); !(math.Abs(got-value) < 1e-3) {
					t.Fatalf("vertex %d, column %d is %g, want %g", x, lane, got, value)
				}
			}
		}
	})
}
