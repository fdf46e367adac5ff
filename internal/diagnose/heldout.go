// Package diagnose estimates what a certificate cannot prove, and says what to do next.
package diagnose

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// Labelled is the labelled things of a model, as one rank holds them.
type Labelled struct {
	*labels.Set
	*spectral.Nodes // labelled or not; the first column of their vectors is constant
}

// HeldOut has the leave-one-out errors of least squares on leading columns. A thing is left out
// together with its equals.
type HeldOut struct {
	Ks       []int // the numbers of columns
	Errors   []float64
	Baseline float64 // the error of always answering the heaviest class
}

// Least returns the error at the best number of columns.
func (h HeldOut) Least() float64 { return slices.Min(h.Errors) }

// A thing is one labelled thing, or a set of equal ones.
type thing struct {
	position, class int32
	weight          float64
}

// ByWeight returns the errors as fractions of the labelled things' weight, on up to so many columns.
func (l Labelled) ByWeight(columns int) HeldOut {
	return l.heldOut(l.inOrder(func(position int32) float64 { return l.Weights[position] }), columns)
}

// ByCount returns the errors when each thing counts once, on a sample of up to 20,000.
func (l Labelled) ByCount() HeldOut {
	const most = 20_000
	things := l.inOrder(func(int32) float64 { return 1 })
	held := ranks.Held(l.World, len(things))
	stride := (held.Total() + most - 1) / most
	var sample []thing
	for i, t := range things {
		if (held[l.World.Rank()]+i)%stride == 0 {
			sample = append(sample, t)
		}
	}
	return l.heldOut(sample, l.Vectors.Cols)
}

func (l Labelled) inOrder(weight func(position int32) float64) []thing {
	things := make([]thing, len(l.Members))
	for i, member := range l.Members {
		things[i] = thing{member.Position, member.Class, weight(member.Position)}
	}
	slices.SortFunc(things, func(a, b thing) int { return int(a.position - b.position) })
	return things
}

func (l Labelled) heldOut(things []thing, columns int) HeldOut {
	byClass := make([]float64, len(l.Classes))
	for _, t := range things {
		byClass[t.class] += t.weight
	}
	total := 0.0
	for _, weight := range ranks.Sum(l.World, byClass) {
		total += weight
	}
	things, dissent := l.mergeEqual(things)
	rows := dense.New(len(things), columns-1)
	roots := make([]float64, len(things))
	classes := graph.Labels{World: l.World, Count: len(l.Classes)}
	for i, t := range things {
		copy(rows.Row(i), l.Vectors.Row(int(t.position))[1:])
		roots[i] = math.Sqrt(t.weight)
		classes.Class = append(classes.Class, t.class)
	}
	basis := certify.Orthonormalize(l.World, rows, roots)
	result := HeldOut{Ks: certify.Ladder(basis.Cols), Baseline: 1 - slices.Max(byClass)/total}
	for _, err := range certify.HeldOutErrors(certify.Witnesses(basis, classes, result.Ks)) {
		result.Errors = append(result.Errors, min(1, err+dissent/total))
	}
	return result
}

// HasRepeats reports whether two labelled things are equal.
func (l Labelled) HasRepeats() bool {
	merged, _ := l.mergeEqual(l.inOrder(func(int32) float64 { return 1 }))
	return ranks.Any(l.World, len(merged) < len(l.Members))
}

// mergeEqual replaces equal things, on all ranks, by the first of them, with their whole weight and the
// class of their majority. It also returns the weight of those that have another class.
func (l Labelled) mergeEqual(own []thing) (merged []thing, dissent float64) {
	if l.Keys == nil {
		return own, 0
	}
	keys := make([]uint64, len(own))
	for i, t := range own {
		keys[i] = l.Keys[t.position]
	}
	all := ranks.AllGather(l.World, own)
	numbers, distinct := equal.Number(ranks.AllGather(l.World, keys))
	classes := majority(distinct, -1, len(all), func(i int) (set, class int32) { return numbers[i], all[i].class })
	weights := make([]float64, distinct)
	for i, t := range all {
		weights[numbers[i]] += t.weight
		if t.class != classes[numbers[i]] {
			dissent += t.weight
		}
	}
	lo, hi := ranks.Held(l.World, len(own)).Own(l.World)
	next := int32(0) // the number of the next set to appear
	for i, number := range numbers {
		if number < next {
			continue
		}
		next++
		if lo <= i && i < hi {
			merged = append(merged, thing{all[i].position, classes[number], weights[number]})
		}
	}
	return merged, dissent
}

// majority returns a class for each of some sets: that of most of its votes, if one has most, and
// otherwise that of one of them. A set without votes gets none. It is Boyer and Moore's algorithm.
func majority(sets int, none int32, votes int, vote func(i int) (set, class int32)) []int32 {
	classes := slices.Repeat([]int32{none}, sets)
	lead := make([]int32, sets)
	for i := range votes {
		set, class := vote(i)
		if lead[set] == 0 {
			classes[set] = class
		}
		if classes[set] == class {
			lead[set]++
		} else {
			lead[set]--
		}
	}
	return classes
}
