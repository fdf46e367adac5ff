package cluster

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// Partition gives each vertex a part. No part is empty.
type Partition struct {
	graph.Labels
	weights []float64      // of the parts
	mixing  dense.Matrix64 // the weight of the pairs from each part to each part
}

func measure(g *graph.Graph, labels graph.Labels) Partition {
	return Partition{labels, g.ClassWeights(labels), g.Mixing(labels)}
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

// information returns the mutual information between the parts of a pair's two ends, in nats.
func (p Partition) information() (nats float64) {
	for a, weight := range p.weights {
		for b, joint := range p.mixing.Row(a) {
			if joint > 0 {
				nats += joint * math.Log(joint/(weight*p.weights[b]))
			}
		}
	}
	return nats
}

// leakage returns the share of the pairs that join two parts, as a fraction of what it would be by chance.
// It is one minus the assortativity, and at most 1.
func (p Partition) leakage() float64 {
	share, byChance := p.crossing()
	if share >= byChance {
		return 1
	}
	return share / byChance
}

// normalisedCut returns the sum of the parts' conductances.
func (p Partition) normalisedCut() (sum float64) {
	for part := range p.weights {
		sum += 1 - p.Cohesion(part)
	}
	return sum
}
