package graph

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// A graph is long from this Length on. Networks have 1 to 4, and the nearest rows of clustered tables up to 13.
	longLength = 16
	// From leastLength on, so is a thick chain, and a small sheet: one with at most sheetArea·Length² vertices.
	leastLength, sheetArea = 5, 5
	// A graph is plainly short if nearSteps from its heaviest vertex reach half of it, and at least nearCount vertices.
	nearSteps, nearCount = 8, 2500
	// maxSteps ends a search. Each step of a sharded graph is an exchange between the ranks.
	maxSteps = 4096
	// A component is small if it is not the largest, and has under one in smallShare of the vertices.
	smallShare = 20
	// A vertex whose pairs weigh under this share of the average is an outlier.
	outlierShare = 0.01
	// islandGaps is the teleport of a long graph with islands, as a multiple of its gap.
	islandGaps = 25
)

// A Shape tells chains, sheets and other long graphs from the usual ones, in which all is near to all.
// It goes by the numbers of steps between vertices, over all links but faint ones.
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

func (g *Graph) measure() Shape {
	w, n, weights := g.World(), g.Owners().Total(), g.Weights()
	enough := max(n/2, nearCount)
	if s := g.newSearch(g.heaviest(func(int) bool { return true })); s.reach(enough, nearSteps) >= enough {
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
	lightest := slices.Min(ranks.All(w, slices.Min(weights)))*float64(n) - g.hops[0].teleport
	shape := Shape{islands: smallWeight < 0.9*float64(smallCount)/float64(n), outliers: lightest < outlierShare}

	s := g.newSearch(g.heaviest(func(x int) bool { return sizes[x] == largest }))
	size := s.reach(math.MaxInt, maxSteps)
	if 2*size < int(largest) && len(s.counts) <= maxSteps { // only faint links hold the component together
		return Shape{}
	}
	near, far := s.quartiles()
	if far-near < 2*longLength || shape.islands || shape.outliers { // from its middle, a component seems half as long
		s = g.newSearch(s.lowestOfFront())
		s.reach(math.MaxInt, maxSteps)
		near, far = s.quartiles()
	}
	shape.Length = far - near
	isSheet := size <= sheetArea*shape.Length*shape.Length
	isChain := 2*(len(s.counts)-2) <= 5*shape.Length // half of the vertices take about half of the steps
	shape.Long = shape.Length >= longLength || shape.Length >= leastLength && (isSheet || isChain)
	return shape
}

// heaviest returns the first own vertex that is as heavy as any eligible one of all ranks, or −1.
func (g *Graph) heaviest(eligible func(x int) bool) int {
	found, most := -1, 0.0
	for x, weight := range g.Weights() {
		if weight > most && eligible(x) {
			found, most = x, weight
		}
	}
	if most < slices.Max(ranks.All(g.World(), most)) {
		return -1
	}
	return found
}
