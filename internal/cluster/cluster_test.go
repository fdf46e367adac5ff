package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// planted returns a problem in which vertex x is of class x modulo classes, and a tenth of the pairs are random.
// Its vectors are noisy indicators of the classes.
func planted(n, classes int, noise float64) (Problem, Partition) {
	stream := rand.New(rand.NewPCG(1, 2))
	var pairs graph.Entries
	vectors, truth := dense.New(n, classes+1), make([]int32, n)
	for x := range n {
		truth[x] = int32(x % classes)
		for range 6 {
			other := x%classes + classes*stream.IntN(n/classes)
			if stream.IntN(10) == 0 {
				other = stream.IntN(n)
			}
			pairs.Row, pairs.Col = append(pairs.Row, int32(x)), append(pairs.Col, int32(other))
		}
		for j := range classes {
			vectors.Set(x, j+1, float32(noise*stream.NormFloat64()))
		}
		vectors.Row(x)[0] = 1
		vectors.Row(x)[1+truth[x]]++
	}
	links := NewLinks(graph.Pairs(n, pairs, 0))
	p := Problem{Graph: links, Vectors: vectors, Eigenvalues: slices.Repeat([]float64{0.9}, classes+1)}
	return p, measure(links, links.Labels(truth, classes))
}

func TestRefiningMendsWhatTheVectorsGetWrong(t *testing.T) {
	p, truth := planted(600, 4, 0.45)
	rounded := p.round(recipe{p.fading(1), 4}, 4, 3, 0)
	before, after := adjustedRand(rounded, truth), adjustedRand(refine(p.Graph, rounded, maxSweeps), truth)
	if !(before < 0.8 && after > 0.99) {
		t.Errorf("refining takes the adjusted Rand index from %.3f to %.3f", before, after)
	}
}

func TestMergingJoinsThePiecesOfAClass(t *testing.T) {
	p, truth := planted(600, 4, 0)
	pieces := p.Graph.Labels(make([]int32, 600), 12)
	for x := range pieces.Class {
		pieces.Class[x] = int32(x % 12)
	}
	if index := adjustedRand(measure(p.Graph, merge(measure(p.Graph, pieces), 4)), truth); index != 1 {
		t.Errorf("the adjusted Rand index is %g", index)
	}
}

// Two triangles that one edge joins have the mixing matrix [6 1; 1 6]/14.
func TestFiguresOfTwoTriangles(t *testing.T) {
	pairs := graph.Entries{Row: []int32{0, 1, 2, 3, 4, 5, 0}, Col: []int32{1, 2, 0, 4, 5, 3, 3}}
	links := NewLinks(graph.Pairs(6, pairs, 0))
	p := measure(links, links.Labels([]int32{0, 0, 0, 1, 1, 1}, 2))
	other := measure(links, links.Labels([]int32{0, 0, 1, 1, 2, 2}, 3))
	information := 6.0/7*math.Log(12.0/7) + 1.0/7*math.Log(2.0/7)
	for name, figure := range map[string][2]float64{
		"modularity": {p.Modularity(), 5.0 / 14},
		"leakage":    {p.leakage(), 2.0 / 7},
		"score":      {p.score(), information * 5 / 7},
		"Rand index": {adjustedRand(p, other), 8.0 / 33},
	} {
		if !(math.Abs(figure[0]-figure[1]) < 1e-12) {
			t.Errorf("the %s is %g, and should be %g", name, figure[0], figure[1])
		}
	}
}

// The number 17 is not among those that are tried first.
func TestALargeGraphsNumberIsChosenOnASample(t *testing.T) {
	p, _ := planted(17*(sampledPairs/8), 17, 0.05)
	tried, err := p.compareCounts(t.Context())
	if err != nil || tried[0].Parts != 17 {
		t.Errorf("got the merits %v, and the error %v", tried, err)
	}
}
