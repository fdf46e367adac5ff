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

// NearChance is the fraction of the chance leakage from which pairs tell next to nothing.
const NearChance = 0.9

// Symptoms are the figures behind a verdict. None of them is a bound.
type Symptoms struct {
	Task
	Baseline float64
	// Embedding is the least held-out error of a witness on leading columns, and Pairs the
	// error of telling a vertex's class from its neighbours'.
	Embedding, Pairs float64
	Exhausted        bool // the graph has no more columns to give
	FewLabels        bool // the labels are too few to use the columns that there are
}

// Verdict compares what the embedding holds with what the pairs could tell. Either is
// good if it halves the baseline error.
func (s Symptoms) Verdict() Verdict {
	const good, worthwhile = 0.5, 0.1
	pairsTell := s.Pairs <= good*s.Baseline
	embeddingHolds := s.Embedding <= good*s.Baseline
	embeddingLags := !embeddingHolds || s.Embedding > s.Pairs+worthwhile*s.Baseline
	switch {
	case s.Leakage >= NearChance*s.Spread && !embeddingHolds:
		return Leaky
	case pairsTell && embeddingLags && !s.Exhausted && !s.FewLabels:
		return RaiseK
	case embeddingHolds || pairsTell && s.FewLabels:
		return Fine
	}
	return Leaky
}

// maxFittedClasses is the most classes for which NeighborError fits a probe, whose cost grows with their square.
const maxFittedClasses = 256

// NeighborError returns the error of telling a vertex's class from its neighbours', on up to 20,000 vertices.
// That is the held-out error of a least-squares probe whose features are the fractions of a vertex's pairs that
// reach each class. Unlike a plain vote, it learns to discount the large classes.
func NeighborError(g *graph.Graph, tally *graph.Tally) float64 {
	sample := evenlySpaced(g, 20_000)
	if tally.Count > maxFittedClasses {
		return voteError(g, tally, sample)
	}
	fractions := dense.New(len(sample), tally.Count)
	labels := g.Labels(make([]int32, len(sample)), tally.Count)
	root := make([]float64, len(sample))
	toClass := make([]float64, tally.Count)
	for i, x := range sample {
		tally.Affinity(x, toClass)
		others := max(g.Weights()[x]-tally.Self[x], slack*g.Weights()[x])
		for class, weight := range toClass {
			fractions.Set(i, class, float32(weight/others))
		}
		labels.Class[i] = tally.Class[x]
		root[i] = math.Sqrt(g.Weights()[x])
	}
	basis := Orthonormalize(g.World(), fractions, root)
	return Witnesses(basis, labels, []int{basis.Cols})[0].HeldOutError
}

// voteError returns the least error among three votes of a vertex's neighbours, in which a class's
// votes are divided by its weight to the power 0, ½ or 1. A tie counts as an error.
func voteError(g *graph.Graph, tally *graph.Tally, sample []int) float64 {
	powers := []float64{0, 0.5, 1}
	discounts := dense.New64(len(powers), tally.Count)
	for i, power := range powers {
		for class, weight := range tally.Weights {
			if weight > 0 {
				discounts.Set(i, class, math.Pow(weight, -power))
			}
		}
	}
	wrong := make([]float64, len(powers))
	total := 0.0
	toClass := make([]float64, tally.Count)
	votes := make([]float64, tally.Count)
	for _, x := range sample {
		tally.Affinity(x, toClass)
		total += g.Weights()[x]
		for i := range powers {
			for class, discount := range discounts.Row(i) {
				votes[class] = discount * toClass[class]
			}
			own := tally.Class[x]
			if _, rival := argmaxBeside(votes, own); votes[own] <= rival*(1+slack) {
				wrong[i] += g.Weights()[x]
			}
		}
	}
	return slices.Min(ranks.Sum(g.World(), wrong)) / ranks.Total(g.World(), total)
}

// evenlySpaced picks up to count evenly spaced vertices of the whole graph, and returns those that this rank has.
func evenlySpaced(g *graph.Graph, count int) (vertices []int) {
	stride := parallel.Chunks(g.Owners().Total(), count)
	lo, hi := g.Owners().Own(g.World())
	for x := parallel.Chunks(lo, stride) * stride; x < hi; x += stride {
		vertices = append(vertices, x-lo)
	}
	return vertices
}

// Suspect is a vertex whose pairs with others lead mostly to one other class.
type Suspect struct {
	Vertex                         int // among all ranks'
	Own, Suggested                 int
	OwnFraction, SuggestedFraction float64
}

// Suspects returns up to count of them, by the difference of the shares. Teleport is a
// larger part of a light vertex's pairs, so a vertex with much evidence ranks higher.
func Suspects(g *graph.Graph, tally *graph.Tally, count int) []Suspect {
	var suspects []Suspect
	toClass := make([]float64, tally.Count)
	first, _ := g.Owners().Own(g.World())
	for x, w := range g.Weights() {
		tally.Affinity(x, toClass)
		own := tally.Class[x]
		others := w - tally.Self[x]
		best, weight := argmaxBeside(toClass, own)
		if best != own && weight > others/2 && others > clearance*w {
			suspects = append(suspects, Suspect{
				Vertex: first + x, Own: int(own), Suggested: int(best),
				OwnFraction: toClass[own] / others, SuggestedFraction: weight / others,
			})
		}
	}
	worst := func(suspects []Suspect) []Suspect {
		slices.SortStableFunc(suspects, func(a, b Suspect) int {
			return cmp.Compare(b.SuggestedFraction-b.OwnFraction, a.SuggestedFraction-a.OwnFraction)
		})
		return suspects[:min(count, len(suspects))]
	}
	return worst(ranks.AllGather(g.World(), worst(suspects)))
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
