package cluster

import (
	"math"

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

func measure(g *graph.Graph, labels graph.Labels) Partition {
	p := Partition{labels, sizes(labels.Class, labels.Count), g.ClassWeights(labels), g.Mixing(labels), 0}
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
