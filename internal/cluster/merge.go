package cluster

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
)

// merge joins the two parts whose pairs most exceed their chance rate, until so many are left.
func merge(p Partition, parts int) graph.Labels {
	mixing, weights := p.mixing.Clone(), slices.Clone(p.weights)
	members := make([][]int, p.Count) // the cells of each part
	var left []int
	for c := range members {
		members[c] = []int{c}
		left = append(left, c)
	}
	for len(left) > parts {
		keptAt, goneAt, most := 0, 1, math.Inf(-1)
		for i, a := range left {
			for j, b := range left[:i] {
				// Of parts that no pair joins, the lightest come first.
				if rate := (mixing.At(a, b) + 1e-12) / (weights[a] * weights[b]); rate > most {
					keptAt, goneAt, most = j, i, rate
				}
			}
		}
		kept, gone := left[keptAt], left[goneAt]
		left = slices.Delete(left, goneAt, goneAt+1)
		for _, c := range left {
			mixing.Row(kept)[c] += mixing.At(gone, c)
			mixing.Set(c, kept, mixing.At(kept, c))
		}
		weights[kept] += weights[gone]
		members[kept] = append(members[kept], members[gone]...)
	}
	partOf := make([]int32, p.Count)
	for part, c := range left {
		for _, cell := range members[c] {
			partOf[cell] = int32(part)
		}
	}
	merged := graph.Labels{Class: make([]int32, len(p.Class)), Count: parts}
	for x, cell := range p.Class {
		merged.Class[x] = partOf[cell]
	}
	return merged
}
