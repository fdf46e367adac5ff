package certify

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/graph"
)

func TestSecularVariancesAreThoseOfDenseAlgebra(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 10))
	for _, draw := range []func() float64{
		func() float64 { return 1 },
		func() float64 { return float64(rng.IntN(4)) }, // repeats and empty classes
		func() float64 { return math.Exp(8 * rng.NormFloat64()) },
		rng.Float64,
	} {
		p := make([]float64, 40)
		for i := range p {
			p[i] = draw()
		}
		floats.Scale(1/floats.Sum(p), p)
		var covariance mat.Dense
		covariance.RankOne(mat.NewDiagDense(len(p), p), -1, mat.NewVecDense(len(p), p), mat.NewVecDense(len(p), p))
		want, _ := eigenOf(t, &covariance)
		slices.Reverse(want)
		for i, got := range secularVariances(p) {
			wantNear(t, "a variance", got, want[i], 1e-11)
		}
	}
}

// plantedClasses returns a graph in which x has the class x mod classes, and 5 pairs, most of them within it.
func plantedClasses(n, classes int) (*graph.Graph, graph.Labels) {
	rng := rand.New(rand.NewPCG(1, 11))
	var pairs graph.Entries
	labels := graph.Labels{Count: classes}
	for x := range n {
		labels.Class = append(labels.Class, int32(x%classes))
		for range 5 {
			other := rng.IntN(n/classes)*classes + x%classes
			if rng.Float64() < 0.1 {
				other = rng.IntN(n)
			}
			pairs.Row = append(pairs.Row, int32(x))
			pairs.Col = append(pairs.Col, int32(other))
		}
	}
	return graph.Pairs(n, pairs, 0.1), labels
}

func TestAVoteErrsAboutAsOftenAsTheFittedProbe(t *testing.T) {
	g, labels := plantedClasses(1000, 20)
	rng := rand.New(rand.NewPCG(1, 12))
	mislabelled := 0.0
	for x := 0; x < g.Size(); x += 7 {
		labels.Class[x] = (labels.Class[x] + 1 + rng.Int32N(19)) % 20
		mislabelled += g.Weights()[x]
	}
	tally := g.NewTally(labels)
	vote := voteError(g, tally, evenlySpaced(g, g.Size()))
	wantNear(t, "the vote's error, beside the mislabelled weight,", vote, mislabelled, 0.01)
	wantNear(t, "the vote's error, beside the probe's,", vote, NeighborError(g, tally), 0.01)
}

// BenchmarkClasses times the steps that see every class. Ten times the classes should take ten times as long at most.
func BenchmarkClasses(b *testing.B) {
	for _, classes := range []int{200, 2000} {
		b.Run(fmt.Sprint(classes), func(b *testing.B) {
			g, labels := plantedClasses(20_000, classes)
			for b.Loop() {
				tally := g.NewTally(labels)
				Measure(g, tally)
				NeighborError(g, tally)
			}
		})
	}
}
