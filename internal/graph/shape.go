package graph

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// A graph is long from this Length on. Networks have 1 to 4, and the nearest rows of clustered tables up to 13.
	longLength = 16
	// A small chain or sheet is long too: one of at least leastLength, with at most sheetArea·Length² vertices.
	leastLength, sheetArea = 5, 5
	// A graph is plainly short if nearSteps from its heaviest vertex reach half of it, and at least nearCount vertices.
	nearSteps, nearCount = 8, 400
	// maxSteps ends a search. Each step of a shared graph is an exchange between the ranks.
	maxSteps = 4096
	// A component is small if it is not the largest, and has under one in smallShare of the vertices.
	smallShare = 20
	// A vertex whose pairs weigh under this share of the average is an outlier.
	outlierShare = 0.01
	// islandGaps is the teleport of a long graph with islands, as a multiple of its gap.
	islandGaps = 25
)

// A Shape tells chains, sheets and other long graphs from the usual ones, in which all is near to all.
// It goes by the numbers of steps between vertices, whatever their weights.
type Shape struct {
	// Length is the number of steps from the nearest quarter of the largest component to its farthest
	// quarter, as seen from one end. It is 0 if the graph is plainly short.
	Length int
	Long   bool
	// Without teleport, two sorts of light parts would take the leading columns.
	islands  bool // small components, whose vertices are lighter than the average
	outliers bool // vertices that hardly weigh anything
}

// Gap returns the order of magnitude of a long graph's 1 − λ₂, without teleport.
func (s Shape) Gap() float64 { return 0.5 / float64(s.Length*s.Length) }

// Teleport returns the usual teleport, or less for a long graph. Teleport draws the leading eigenvectors
// towards vertices of high degree, and so folds a graph whose gap is much smaller than it. Where there are
// light parts, enough is kept to rank them behind the first several eigenvectors.
func (s Shape) Teleport(usual float64) float64 {
	enough := s.Gap()
	switch {
	case !s.Long:
		return usual
	case s.islands:
		enough *= islandGaps
	case !s.outliers:
		return 0
	}
	unit := math.Pow10(-int(math.Floor(math.Log10(enough))))
	return min(usual, math.Round(enough*unit)/unit) // to one digit
}

// Shape measures the graph on first use. Ranks that share it get what one process would.
func (g *Graph) Shape() Shape { return g.shape() }

// Inherit gives a new graph what was found out about one of the same entries and another teleport.
func (g *Graph) Inherit(from *Graph) {
	shape := from.Shape()
	count, sizes := from.Components()
	g.shape = func() Shape { return shape }
	g.components = func() (int, []int32) { return count, sizes }
	if g.World() == nil {
		for i, h := range g.hops {
			rows := from.hops[i].rows()
			h.rows = func() *csr { return rows }
		}
	}
}

func (g *Graph) measure() Shape {
	w, n, weights := g.World(), g.Owners().Total(), g.Weights()
	heaviest := slices.Max(ranks.All(w, slices.Max(weights)))
	s := g.newSearch(slices.Index(weights, heaviest))
	s.hasty = true
	if enough := max(n/2, nearCount); s.reach(enough, nearSteps) >= enough {
		return Shape{}
	}
	_, sizes := g.Components()
	largest := slices.Max(ranks.All(w, slices.Max(sizes)))
	smallCount, smallWeight := 0, 0.0
	for x, size := range sizes {
		if size < min(largest, int32(n/smallShare)) {
			smallCount++
			smallWeight += weights[x]
		}
	}
	smallCount, smallWeight = ranks.Total(w, smallCount), ranks.Total(w, smallWeight)
	if 2*smallCount > n {
		return Shape{}
	}
	size := int(largest)
	s = g.newSearch(slices.Index(sizes, largest))
	length := s.betweenQuartiles(size)
	lightest := slices.Min(ranks.All(w, slices.Min(weights)))*float64(n) - g.hops[0].teleport
	shape := Shape{islands: smallWeight < 0.9*float64(smallCount)/float64(n), outliers: lightest < outlierShare}
	if length < 2*longLength || shape.islands || shape.outliers { // from its middle, a component seems half as long
		s.reach(size, maxSteps)
		length = g.newSearch(s.lowestOfFront()).betweenQuartiles(size)
	}
	shape.Length = length
	shape.Long = length >= longLength || length >= leastLength && size <= sheetArea*length*length
	return shape
}

// A search is breadth first, and goes a step at a time on all ranks.
type search struct {
	graph        *Graph
	seen         map[*side][]uint8 // for the vertices, and then the ghosts
	front        []int32           // the own vertices that the last step has met
	steps, count int               // so far; the count is of all ranks' vertices
	hasty        bool              // whether to leave the last step unfinished, so that the search cannot go on
}

// The states of a vertex in a search.
const (
	unseen = iota
	seenElsewhere
	seenHere
)

// newSearch starts from the vertex that the lowest rank names. The others name any vertex, or −1.
func (g *Graph) newSearch(start int) *search {
	s := &search{graph: g, seen: map[*side][]uint8{}, count: 1}
	for _, h := range g.hops {
		s.seen[h.to] = make([]uint8, len(h.to.weight)+h.to.halo.Ghosts())
	}
	if slices.Index(ranks.All(g.World(), start >= 0), true) == g.World().Rank() {
		s.seen[g.vertices()][start] = seenHere
		s.front = []int32{int32(start)}
	}
	return s
}

// betweenQuartiles returns the steps from a quarter of the component's vertices to three quarters.
func (s *search) betweenQuartiles(size int) int {
	s.reach(size/4+1, maxSteps)
	near := s.steps
	if s.reach(size-size/4, maxSteps) < size-size/4 {
		return maxSteps / 2
	}
	return s.steps - near
}

// reach steps on until it has met enough vertices, or has taken so many steps in all. It returns how many it has met.
func (s *search) reach(enough, steps int) int {
	for ; s.count < enough && s.steps < steps; s.steps++ {
		for i, h := range slices.Backward(s.graph.hops) {
			limit := math.MaxInt
			if i == 0 && s.hasty {
				limit = enough - s.count
			}
			s.cross(h, limit)
		}
		s.count += ranks.Total(s.graph.World(), len(s.front))
	}
	return s.count
}

// cross replaces the front by the new vertices in its rows of a hop, until those are as many as the limit.
func (s *search) cross(h *hop, limit int) {
	m, seen, own := h.rows(), s.seen[h.from], int32(len(h.from.weight))
	next := make([]int32, 0, 2*len(s.front))
	for _, x := range s.front {
		if len(next) >= limit {
			break
		}
		for _, y := range m.columns(int(x)) {
			if seen[y] != unseen {
				continue
			}
			seen[y] = seenHere
			if y < own {
				next = append(next, y)
			}
		}
	}
	if h.from.halo != nil {
		merge := func(own, ghost uint8) uint8 { return max(own, min(ghost, seenElsewhere)) }
		ranks.ReduceGhosts(h.from.halo, seen, merge)
		for y, state := range seen[:own] {
			if state == seenElsewhere {
				seen[y] = seenHere
				next = append(next, int32(y))
			}
		}
	}
	s.front = next
}

// lowestOfFront returns the first own vertex of the front, or −1.
func (s *search) lowestOfFront() int {
	if len(s.front) == 0 {
		return -1
	}
	return int(slices.Min(s.front))
}
