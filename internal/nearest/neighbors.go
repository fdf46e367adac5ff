// Package nearest finds the nearest rows of a matrix by Euclidean distance, without
// ever holding all the distances.
//
// Fast float32 products only screen pairs, by a proven lower bound on their distance.
// Each pair that passes is measured directly in float64, and that alone decides the
// order. So whatever cancels in the products costs time and never accuracy, and no
// result depends on the order of the work or on the number of threads.
//
// Rows must be finite and fewer than 2³¹. A progress function may be nil, and is called
// from one goroutine at a time.
package nearest

import "math"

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
	copy(n.Index[i*n.Count:], s.index)
	for rank, distance := range s.distance {
		n.Distance[i*n.Count+rank] = float32(distance)
	}
}

// noRow is the index of no row.
const noRow = -1

// A search holds the nearest rows that one query has met so far, in order.
type search struct {
	query    []float32
	self     int32 // the query's own row, which is no neighbour, or noRow
	index    []int32
	distance []float64 // +Inf in the places not yet filled
}

// newSearches starts n searches for count ≥ 1 neighbours each.
func newSearches(n, count int, query func(i int) (row []float32, self int32)) []*search {
	index, distance := make([]int32, n*count), make([]float64, n*count)
	for i := range distance {
		distance[i] = math.Inf(1)
	}
	slab, searches := make([]search, n), make([]*search, n)
	for i := range slab {
		row, self := query(i)
		slab[i] = search{row, self, index[i*count:][:count], distance[i*count:][:count]}
		searches[i] = &slab[i]
	}
	return searches
}

// radius returns the squared distance beyond which no row can enter.
func (s *search) radius() float64 {
	return s.distance[len(s.distance)-1]
}

// offer measures a row that the search has not met, and keeps it if it is among the nearest.
func (s *search) offer(index int32, row []float32) {
	if index == s.self {
		return
	}
	distance := squaredDistance(s.query, row)
	last := len(s.index) - 1
	for rank := last; rank >= 0; rank-- {
		if distance > s.distance[rank] || distance == s.distance[rank] && index > s.index[rank] {
			return
		}
		if rank < last {
			s.index[rank+1], s.distance[rank+1] = s.index[rank], s.distance[rank]
		}
		s.index[rank], s.distance[rank] = index, distance
	}
}

// squaredDistance returns Σ (aᵢ − bᵢ)² in float64, where no square of a float32
// overflows or vanishes.
func squaredDistance(a, b []float32) float64 {
	var even, odd float64
	for len(a) >= 4 && len(b) >= 4 {
		d0, d1 := float64(a[0])-float64(b[0]), float64(a[1])-float64(b[1])
		d2, d3 := float64(a[2])-float64(b[2]), float64(a[3])-float64(b[3])
		even += d0*d0 + d2*d2
		odd += d1*d1 + d3*d3
		a, b = a[4:], b[4:]
	}
	for i, value := range a {
		d := float64(value) - float64(b[i])
		even += d * d
	}
	return even + odd
}
