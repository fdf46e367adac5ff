package graph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
)

func TestSpreaderSumsPowersOfTheMeanOverLinks(t *testing.T) {
	const n, terms = 3001, 4
	stream := rand.New(rand.NewPCG(1, 1))
	var pairs graph.Entries
	for x := range int32(n) {
		pairs.Row, pairs.Col = append(pairs.Row, x, x), append(pairs.Col, 0, stream.Int32N(n)) // 0 is a hub
		pairs.Weights = append(pairs.Weights, 1, 0.5+stream.Float32())
	}
	g := graph.Pairs(n, pairs, 0)
	spread := g.Spreader(terms)
	for range 2 { // the second block must not feel the first
		block := dense.New(n, kernel.Lanes)
		for i := range block.Data {
			block.Data[i] = stream.Float32()
		}
		want := dense.Convert[float64](block)
		for range terms - 1 {
			next := dense.Convert[float64](block)
			for x := range n {
				vertices, weights := g.Links(x)
				degree := 0.0
				for _, weight := range weights {
					degree += float64(weight)
				}
				for i, y := range vertices {
					kernel.AddScaled(next.Row(x), float64(weights[i])/degree, want.Row(int(y)))
				}
			}
			want = next
		}
		spread(block)
		for i, got := range block.Data {
			if !(math.Abs(float64(got)-want.Data[i]) < 1e-4) {
				t.Fatalf("entry %d is %v, want %v", i, got, want.Data[i])
			}
		}
	}
}
