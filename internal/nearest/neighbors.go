// Package nearest finds the nearest rows of a matrix by Euclidean distance, without
// ever holding all the distances.
//
// Fast float32 products only screen pairs, by a proven lower bound on their distance.
// Each pair that passes is measured directly in float64, and that alone decides the
// order. So whatever cancels in the products costs time and never accuracy, and no
// result depends on the order of the work or on the number of threads.
//
// Rows must be finite and fewer than 2³¹.
package nearest

import (
	"cmp"
	"slices"
)

// Neighbors holds Count neighbours for each query: those of query i are at
// [i·Count, (i+1)·Count), nearest first, ties by lower index.
type Neighbors struct {
	Count int
	Index []int32
	// Distance is squared. Beyond float32's range it is 0 or +Inf, and the order is still right.
	Distance []float32
}

func newNeighbors(queries, count int) Neighbors {
	return Neighbors{count, make([]int32, queries*count), make([]float32, queries*count)}
}

// set stores a finished search as that of query i.
func (n Neighbors) set(i int, s *search) {
	if len(s.heap) > maxSorted {
		slices.SortFunc(s.heap, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.distance, a.distance), cmp.Compare(b.index, a.index))
		})
	}
	for worse, c := range s.heap {
		at := i*n.Count + len(s.heap) - 1 - worse
		n.Index[at], n.Distance[at] = c.index, float32(c.distance)
	}
}
