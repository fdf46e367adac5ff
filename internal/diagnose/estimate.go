package diagnose

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/stats"
)

// PairSample estimates the mixing of classes from the input's pairs that have two distinct, labelled ends.
type PairSample struct {
	Mixing       dense.Matrix64 // of the whole graph; NaN if the sample is empty
	ClassWeights []float64      // the fraction of the labelled weight that each class has
	Seen         float64        // the sample's fraction of the input's weight

	crossing float64 // the fraction of the sample that crosses classes
	scope    float64 // the fraction of the graph that it stands for: neither teleport nor a self-pair
}

// SamplePairs takes the labelled things' graph twice: as it was embedded, and without teleport.
//
// Self-pairs and teleport are added by their known weights. Counted with the rest, they would swamp a
// few labelled pairs.
func (l Labelled) SamplePairs(g, plain *graph.Graph, teleport float64) PairSample {
	y, _ := l.OnVertices(g)
	r := y.Count
	y.Count++ // the last class is the vertices without a label
	s := PairSample{ClassWeights: y.Sum(func(x int) float64 { return g.Weights()[x] })[:r]}
	total := 0.0
	for _, weight := range s.ClassWeights {
		total += weight
	}
	for a := range s.ClassWeights {
		s.ClassWeights[a] /= total
	}

	s.Mixing = plain.Mixing(y).RowRange(0, r).ColRange(0, r).Clone()
	self := plain.SelfWeights()
	allSelf := 0.0
	for a, weight := range y.Sum(func(x int) float64 { return self[x] }) {
		allSelf += weight
		if a == r {
			break
		}
		between := s.Mixing.At(a, a) - weight
		if between < 1e-9*weight { // rounding
			between = 0
		}
		s.Mixing.Set(a, a, between)
		s.Seen += between + certify.Leaving(s.Mixing, a)
	}

	notTeleport := 1 - teleport
	if g.Dual() != nil {
		notTeleport *= notTeleport // a pair is two hops
	}
	s.crossing = certify.Leakage(s.Mixing) / s.Seen
	s.scope = notTeleport * (1 - allSelf)
	for a, p := range s.ClassWeights {
		row := s.Mixing.Row(a)
		for b, q := range s.ClassWeights {
			row[b] = s.scope*row[b]/s.Seen + (1-notTeleport)*p*q
		}
		row[a] += notTeleport * allSelf * p
	}
	return s
}

// Size returns roughly how many pairs the sample has, of so many in the input.
func (s PairSample) Size(pairs int) int { return int(math.Ceil(s.Seen * float64(pairs))) }

// LikelyLeakage returns an 80% range of the leakage, if the sample is worth so many independent pairs.
// Teleport's part of the leakage does not depend on them.
func (s PairSample) LikelyLeakage(pairs int) (low, high float64) {
	leakage := certify.Leakage(s.Mixing)
	low, high = stats.Interval(int(math.Round(s.crossing*float64(pairs))), pairs, 0.8)
	return leakage + s.scope*(low-s.crossing), leakage + s.scope*(high-s.crossing)
}

// BoundIsStable reports whether leakages from low to high give much the same bound: they move it by at
// most half the baseline, and do not far more than double it. The bound is steep in the leakage, so a
// little luck would otherwise promise 0.
func BoundIsStable(spectrum certify.Spectrum, task certify.Task, low, high, baseline float64) bool {
	at := func(leakage float64) float64 {
		moved := task
		moved.Leakage = leakage
		return min(spectrum.Bound(moved), baseline)
	}
	return !(at(high)-at(low) > baseline/2 || at(high) > 2*at(task.Leakage)+0.05)
}
