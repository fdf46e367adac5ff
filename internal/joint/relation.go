package joint

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/lanczos"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// A relation says why the points of a pair are no more alike than they are: the features may be noisy, or the pairs.
//
// Let a point be a signal plus noise of its own, and let a step along a pair keep a part of the signal. Points one
// step apart then have the correlation signal·kept, and those two steps apart signal·kept². That gives both.
type relation struct {
	signal float64 // its part of the points' variance, less what chance explains; NaN if the pairs cannot tell
	kept   float64 // negative if pairs join unlike items; NaN unless the ends of a pair are related beyond chance
	degree float64 // an item's mean number of partners that have a point
}

// A verdict says how far the pairs lead the features.
type verdict struct {
	weak bool // whether the pairs are the noisier of the two
	// Each multiplies the pairs' usual weight, in one form of the graph.
	grouped, nearest float64
}

// judge takes the share of the items that are in no pair.
func (r relation) judge(ctx context.Context, p *Problem, lone float64) (verdict, error) {
	const leastSignal, fullSignal, mostKept = 0.025, 0.3, 0.5
	const mostGrouped, mostNearest = 3, 300
	v := verdict{weak: r.signal > leastSignal && r.kept < mostKept, grouped: 1, nearest: 1}
	if v.weak { // many pairs make up for that: degree·kept² is their ratio of signal to noise
		v.grouped = min(max(r.degree*r.kept*r.kept, 1), mostGrouped)
	}
	if !(r.signal < fullSignal) {
		return v, nil
	}
	if isRandom, err := p.pairsLookRandom(ctx); isRandom || err != nil {
		return verdict{weak: true, grouped: 1, nearest: 1}, err
	}
	// Nearest items that are mostly noise would blur the pairs, so they fade with the signal. But they stay as
	// far as there are items that have nothing else.
	lacking := fullSignal / r.signal
	v.nearest = max(1, min(lacking*lacking, 3*(1-lone)/lone, mostNearest))
	return v, nil
}

// The sums from which a relation is found. A step counts by its weight.
const (
	oneStep = iota
	oneStepWeight
	oneStepVariance
	twoSteps
	twoStepsWeight
	relationSums
)

// relate measures the relation of the points to the pairs.
func (j *Joint) relate(p *Problem, rowOf []int32) relation {
	const deviations, leastKept = 3, 0.1
	partners := partnersOf(p, rowOf)
	points, variance, hubs := center(j.points, partners)
	sums := parallel.Sum(p.Items, 1024, relationSums, func(lo, hi int, sums []float64) {
		for item := lo; item < hi; item++ {
			addSteps(sums, points, int(rowOf[item]), partners.Row(item))
		}
	})
	one := sums[oneStep]/sums[oneStepWeight]/variance + hubs
	two := sums[twoSteps]/sums[twoStepsWeight]/variance + hubs
	beyondChance := math.Abs(one) - deviations*math.Sqrt(sums[oneStepVariance])/sums[oneStepWeight]/variance
	r := relation{signal: max(two, 0), kept: math.NaN(), degree: float64(partners.Entries()) / float64(p.Items)}
	switch {
	case variance == 0:
		r.signal = 0
	case beyondChance > 0 && math.IsNaN(two): // no item has two partners
		r.signal = beyondChance
	case beyondChance > 0:
		r.signal = max(two, beyondChance/min(max(two/math.Abs(one), leastKept), 1))
		r.kept = two / one
	}
	return r
}

// partnersOf lists the rows of the points that each item is paired with, each once. A pair weighs at most 1.
func partnersOf(p *Problem, rowOf []int32) *features.Rows {
	heaviest := 1.0
	if p.Pairs.Weights != nil {
		heaviest = float64(slices.Max(p.Pairs.Weights))
	}
	var steps graph.Entries
	for _, pairs := range []graph.Entries{p.Pairs, p.Pairs.Transposed()} {
		for i, from := range pairs.Row {
			if to := pairs.Col[i]; to != from && rowOf[to] >= 0 {
				steps.Row = append(steps.Row, from)
				steps.Col = append(steps.Col, rowOf[to])
				steps.Weights = append(steps.Weights, float32(pairs.Weight(i)/heaviest))
			}
		}
	}
	return features.FromEntries(steps, p.Items, len(p.Holders))
}

// center returns the points less their mean, and their variance. Each counts as often as it is a partner. Centring
// makes unrelated points a little opposed: their correlation is about −hubs.
func center(points dense.Matrix, partners *features.Rows) (centered dense.Matrix, variance, hubs float64) {
	weights, total := make([]float64, points.Rows), 0.0
	for item := range partners.Count() {
		row := partners.Row(item)
		for at, partner := range row.Index {
			weights[partner] += float64(row.Values[at])
			total += float64(row.Values[at])
		}
	}
	mean := make([]float64, points.Cols)
	for i, weight := range weights {
		addScaled(mean, weight/total, points.Row(i))
	}
	centered = points.Clone()
	for i, weight := range weights {
		point := centered.Row(i)
		for c := range point {
			point[c] -= float32(mean[c])
		}
		variance += weight / total * float64(kernel.Dot32(point, point))
		hubs += weight / total * weight / total
	}
	return centered, variance, hubs
}

// addSteps adds the steps from an item to its partners, and those through it from each partner to another.
// Own is the row of its point, or −1.
func addSteps(sums []float64, points dense.Matrix, own int, partners features.Row) {
	sum := make([]float64, points.Cols)
	var degree, squaredWeights, returns float64
	for at, partner := range partners.Index {
		weight, point := float64(partners.Values[at]), points.Row(int(partner))
		if own >= 0 {
			product := weight * float64(kernel.Dot32(points.Row(own), point))
			sums[oneStep] += product
			sums[oneStepWeight] += weight
			sums[oneStepVariance] += 2 * product * product // each pair is met from both ends
		}
		addScaled(sum, weight, point)
		degree += weight
		squaredWeights += weight * weight
		returns += weight * weight * float64(kernel.Dot32(point, point))
	}
	if len(partners.Index) > 1 && degree > 0 {
		sums[twoSteps] += (kernel.Dot(sum, sum) - returns) / degree
		sums[twoStepsWeight] += degree - squaredWeights/degree
	}
}

// pairsLookRandom reports whether the pairs' leading eigenvalue is no higher than it is with their ends shuffled.
// Their own vectors would then be noise. Where an item has very few pairs it is high either way, and tells nothing.
func (p *Problem) pairsLookRandom(ctx context.Context) (bool, error) {
	const teleport, steps, margin, tellsNothing = 0.1, 40, 0.02, 0.8
	key := random.NewKey(p.Seed, "random pairs")
	shuffled := graph.Entries{Row: p.Pairs.Row, Col: slices.Clone(p.Pairs.Col), Weights: p.Pairs.Weights}
	key.Stream().Shuffle(len(shuffled.Col), reflect.Swapper(shuffled.Col))
	var leading [2]float64
	for i, pairs := range []graph.Entries{p.Pairs, shuffled} {
		g := graph.Pairs(p.Items, pairs, teleport)
		exact, constant := g.Exact(), g.Roots()
		values, err := lanczos.RitzValues(ctx, lanczos.Operator{
			Size:    p.Items,
			Apply:   func(dst, src []float64) { exact.Apply(dense.Wrap(p.Items, 1, dst), dense.Wrap(p.Items, 1, src)) },
			Confine: func(v []float64) { kernel.AddScaled(v, -kernel.Dot(v, constant), constant) },
		}, steps, key)
		if err != nil || len(values) == 0 || values[0] > tellsNothing {
			return false, err
		}
		leading[i] = values[0]
	}
	return leading[0] < leading[1]+margin, nil
}
