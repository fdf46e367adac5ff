package nearest

import "math"

// noRow is the index of no row.
const noRow = -1

// A candidate is a row, with its squared distance from a query.
type candidate struct {
	distance float64
	index    int32
}

// before reports whether c is the better neighbour: nearer, or as near with a lower index.
func (c candidate) before(other candidate) bool {
	return c.distance < other.distance || c.distance == other.distance && c.index < other.index
}

// A search holds the nearest rows that one query has met so far.
type search struct {
	query []float32
	self  int32       // the query's own row, which is no neighbour, or noRow
	heap  []candidate // a binary heap with the worst first; places not yet filled are at +Inf
}

// A querySource returns query i, and the index of its own row or noRow.
type querySource func(i int) (row []float32, self int32)

// newSearches starts n searches for count ≥ 1 neighbours each.
func newSearches(n, count int, query querySource) []*search {
	heaps := make([]candidate, n*count)
	for i := range heaps {
		heaps[i].distance = math.Inf(1)
	}
	slab := make([]search, n)
	searches := make([]*search, n)
	for i := range slab {
		row, self := query(i)
		slab[i] = search{row, self, heaps[i*count:][:count]}
		searches[i] = &slab[i]
	}
	return searches
}

// radius returns the squared distance beyond which no row can enter.
func (s *search) radius() float64 { return s.heap[0].distance }

// offer measures a row that the search has not met, and keeps it if it is among the nearest.
func (s *search) offer(index int32, row []float32) {
	if index == s.self {
		return
	}
	if c := (candidate{squaredDistance(s.query, row), index}); c.before(s.heap[0]) {
		replaceWorst(s.heap, c)
	}
}

// offerCopies is offer for equal rows, whose indices ascend.
func (s *search) offerCopies(indices []int32, row []float32) {
	distance := squaredDistance(s.query, row)
	for _, index := range indices {
		c := candidate{distance, index}
		if !c.before(s.heap[0]) {
			return
		}
		if index != s.self {
			replaceWorst(s.heap, c)
		}
	}
}

// maxSorted is the size up to which a heap is kept in descending order, since shifting mispredicts less than sifting.
const maxSorted = 32

// replaceWorst drops the top of a heap, and adds c.
func replaceWorst(heap []candidate, c candidate) {
	at := 0
	if len(heap) <= maxSorted {
		for ; at+1 < len(heap) && c.before(heap[at+1]); at++ {
			heap[at] = heap[at+1]
		}
		heap[at] = c
		return
	}
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child].before(heap[child+1]) {
			child++
		}
		if !c.before(heap[child]) {
			break
		}
		heap[at] = heap[child]
		at = child
	}
	heap[at] = c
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
