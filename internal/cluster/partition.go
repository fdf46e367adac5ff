package cluster

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// Partition gives each vertex a part. No part is empty.
type Partition struct {
	graph.Labels
	sizes   []int // of the parts
	weights []float64
	mixing  dense.Matrix64 // the weight of the pairs from each part to each part
	// information is the mutual information between the parts of a pair's two ends, in nats.
	information float64
}

// Links is a graph without the pairs of a vertex with itself. Those say nothing about what belongs together, and
// in a graph of groups they are so many that a single item would pass for a cluster.
type Links struct {
	*graph.Graph
	self    []float64 // the weight that is left out, for each vertex
	weights []float64 // of the vertices, summing to 1
	scale   float64   // turns a weight of the graph into one of the links
}

// NewLinks takes a graph without teleport.
func NewLinks(g *graph.Graph) *Links {
	const kept = 1e-6 // of a self-pair, so that no vertex is without weight
	l := &Links{Graph: g, self: g.SelfWeights(), weights: slices.Clone(g.Weights())}
	for x, w := range l.weights {
		l.self[x] = (1 - kept) * min(w, l.self[x])
		l.weights[x] -= l.self[x]
	}
	l.scale = 1 / floats.Sum(l.weights)
	floats.Scale(l.scale, l.weights)
	return l
}

// Islands returns the number of connected components, if none has over a quarter of the vertices, and otherwise 0.
// The components are then the graph's plainest structure, and may be more than the vectors can tell apart.
func (l *Links) Islands() int {
	count, sizes := l.Components()
	if 4*int(slices.Max(sizes)) > l.Size() {
		return 0
	}
	return count
}

func measure(l *Links, labels graph.Labels) Partition {
	p := Partition{Labels: labels, sizes: sizes(labels.Class, labels.Count), mixing: l.Mixing(labels)}
	p.weights = labels.Sum(func(x int) float64 { return l.weights[x] })
	for part, self := range labels.Sum(func(x int) float64 { return l.self[x] }) {
		p.mixing.Set(part, part, max(0, p.mixing.At(part, part)-self))
		floats.Scale(l.scale, p.mixing.Row(part))
	}
	for a, weight := range p.weights {
		for b, joint := range p.mixing.Row(a) {
			if joint > 0 {
				p.information += joint * math.Log(joint/(weight*p.weights[b]))
			}
		}
	}
	p.information = max(0, p.information)
	return p
}

// entropy returns that of some positive amounts, once they are scaled to sum to 1.
func entropy[T int | float64](amounts []T) float64 {
	var total, sum float64
	for _, amount := range amounts {
		total += float64(amount)
		sum += float64(amount) * math.Log(float64(amount))
	}
	return math.Log(total) - sum/total
}

// crossing returns the share of the pairs that join two parts, and what it would be by chance.
func (p Partition) crossing() (share, byChance float64) {
	share, byChance = 1, 1
	for a, weight := range p.weights {
		share -= p.mixing.At(a, a)
		byChance -= weight * weight
	}
	return max(0, share), max(0, byChance)
}

// Modularity returns the share of the pairs that stay within a part, less what it would be by chance.
func (p Partition) Modularity() float64 {
	share, byChance := p.crossing()
	return byChance - share
}

// Cohesion returns the share of a part's pairs that stay within it.
func (p Partition) Cohesion(part int) float64 { return min(1, p.mixing.At(part, part)/p.weights[part]) }

// leakage returns the share of the pairs that join two parts, as a fraction of what it would be by chance.
// It is one minus the assortativity, and at most 1.
func (p Partition) leakage() float64 {
	share, byChance := p.crossing()
	if share >= byChance {
		return 1
	}
	return share / byChance
}

// meanCut returns the normalised cut, which is the sum of the parts' conductances, as a fraction of what it would
// be by chance. Unlike the leakage, it rises much for a light part that is ill cut. A light part that is well cut
// is a mere knot, and counts as an ordinary one.
func (p Partition) meanCut() float64 {
	const light = 0.25 // of the mean part's weight
	sum, leakage := 0.0, p.leakage()
	for part, weight := range p.weights {
		conductance := 1 - p.Cohesion(part)
		if weight*float64(p.Count) < light {
			conductance = max(conductance, leakage)
		}
		sum += conductance
	}
	return sum / float64(p.Count-1)
}
