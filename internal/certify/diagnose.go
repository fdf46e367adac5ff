package certify

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Verdict names what most limits a classifier.
type Verdict int

// The verdicts.
const (
	Leaky Verdict = iota
	RaiseK
	Fine
)

// NearChance is the share of the chance leakage from which pairs tell next to nothing.
const NearChance = 0.9

// Symptoms are the figures behind a verdict. None of them is a bound.
type Symptoms struct {
	Task
	Baseline float64
	// Embedding is the least held-out error of a witness on leading columns, and Pairs the
	// error of telling a vertex's class from its neighbours'.
	Embedding, Pairs float64
	Exhausted        bool // more columns are not to be had
	FewLabels        bool // the labels are too few to use the columns that there are
}

// Verdict compares what the embedding holds with what the pairs could tell. Either is
// good if it halves the baseline error.
func (s Symptoms) Verdict() Verdict {
	const good, worthwhile = 0.5, 0.1
	pairsTell, embeddingHolds := s.Pairs <= good*s.Baseline, s.Embedding <= good*s.Baseline
	switch {
	case s.Leakage >= NearChance*s.Spread && !embeddingHolds:
		return Leaky
	case pairsTell && !s.Exhausted && !s.FewLabels && (!embeddingHolds || s.Embedding > s.Pairs+worthwhile*s.Baseline):
		return RaiseK
	case embeddingHolds || pairsTell && s.FewLabels:
		return Fine
	}
	return Leaky
}

// NeighborError returns the held-out error of a least-squares probe whose features are
// the shares of a vertex's pairs that reach each class, on up to 20,000 vertices. Unlike
// a plain vote, it learns to discount the large classes.
func NeighborError(g *graph.Graph, tally *graph.Tally) float64 {
	sample := spaced(g, 20_000)
	shares, toClass := dense.New(len(sample), tally.Count), make([]float64, tally.Count)
	labels, root := g.Labels(nil, tally.Count), make([]float64, shares.Rows)
	for i, x := range sample {
		tally.Affinity(x, toClass)
		others := max(g.Weights()[x]-tally.Self[x], slack*g.Weights()[x])
		for class, weight := range toClass {
			shares.Set(i, class, float32(weight/others))
		}
		labels.Class, root[i] = append(labels.Class, tally.Class[x]), math.Sqrt(g.Weights()[x])
	}
	basis := Orthonormalize(g.World(), shares, root)
	return Witnesses(basis, labels, []int{basis.Cols})[0].HeldOutError
}

// spaced returns the own ones of up to count evenly spaced vertices.
func spaced(g *graph.Graph, count int) (vertices []int) {
	stride := parallel.Chunks(g.Owners().Total(), count)
	lo, hi := g.Owners().Own(g.World())
	for x := parallel.Chunks(lo, stride) * stride; x < hi; x += stride {
		vertices = append(vertices, x-lo)
	}
	return vertices
}

// Suspect is a vertex whose pairs with others lead mostly to one other class.
type Suspect struct {
	Vertex                   int // among all ranks'
	Own, Suggested           int
	OwnShare, SuggestedShare float64
}

// Suspects returns up to count of them, by the difference of the shares. Teleport is a
// larger part of a light vertex's pairs, so a vertex with much evidence ranks higher.
func Suspects(g *graph.Graph, tally *graph.Tally, count int) []Suspect {
	var suspects []Suspect
	toClass, first := make([]float64, tally.Count), g.Owners()[g.World().Rank()]
	for x, w := range g.Weights() {
		tally.Affinity(x, toClass)
		own, others := tally.Class[x], w-tally.Self[x]
		if best, weight := argmaxBeside(toClass, own); best != own && weight > others/2 && others > clearance*w {
			suspects = append(suspects, Suspect{first + x, int(own), int(best), toClass[own] / others, weight / others})
		}
	}
	worst := func(suspects []Suspect) []Suspect {
		slices.SortStableFunc(suspects, func(a, b Suspect) int {
			return cmp.Compare(b.SuggestedShare-b.OwnShare, a.SuggestedShare-a.OwnShare)
		})
		return suspects[:min(count, len(suspects))]
	}
	return worst(ranks.Join(g.World(), worst(suspects)))
}

// ClusterCounts returns up to count numbers m ≥ 2 after which the Ritz values take their
// largest steps.
func (s Spectrum) ClusterCounts(count int) []int {
	var ms []int
	for m := 2; m < len(s.Ritz); m++ {
		if s.Step(m) > 2*s.Coupling+clearance {
			ms = append(ms, m)
		}
	}
	slices.SortStableFunc(ms, func(a, b int) int { return cmp.Compare(s.Step(b), s.Step(a)) })
	return ms[:min(count, len(ms))]
}

// Step returns θ_{m+1} − θ_m.
func (s Spectrum) Step(m int) float64 { return s.Ritz[m] - s.Ritz[m-1] }
