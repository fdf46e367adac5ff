package graph

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// faintShare is the share of its lighter end's weight under which a link is too faint for a search to follow.
const faintShare = 1e-4

// A search is breadth first, and goes a step at a time on all ranks.
type search struct {
	graph   *Graph
	seen    map[*side][]uint8   // for the vertices, and then the ghosts
	weights map[*side][]float64 // likewise, if the links have weights
	front   []int32             // the own vertices that the last step has met
	counts  []int               // of all ranks' vertices within 0, 1, 2 and more steps
}

// The states of a vertex in a search.
const (
	unseen = iota
	seenElsewhere
	seenHere
)

// newSearch starts from the vertex that the lowest rank names. A rank that has none names −1.
func (g *Graph) newSearch(start int) *search {
	s := &search{graph: g, seen: map[*side][]uint8{}, weights: map[*side][]float64{}, counts: []int{1}}
	for _, h := range g.hops {
		s.seen[h.to] = make([]uint8, len(h.to.weight)+h.to.halo.Ghosts())
		if ranks.Any(g.World(), h.rows.value != nil) {
			s.weights[h.to] = ranks.Extend(h.to.halo, h.to.weight)
		}
	}
	if slices.Index(ranks.All(g.World(), start >= 0), true) == g.World().Rank() {
		s.seen[g.vertices()][start] = seenHere
		s.front = []int32{int32(start)}
	}
	return s
}

// reach runs the search until it has met enough vertices or all that it can, or has taken so many steps.
// It returns how many it has met.
func (s *search) reach(enough, steps int) int {
	count := 1
	for count < enough && len(s.counts) <= steps {
		front := s.front
		for i, h := range slices.Backward(s.graph.hops) {
			limit := math.MaxInt
			if i == 0 {
				limit = enough - count
			}
			front = s.cross(h, front, limit)
		}
		met := ranks.Total(s.graph.World(), len(front))
		if met == 0 {
			break
		}
		count += met
		s.front, s.counts = front, append(s.counts, count)
	}
	return count
}

// quartiles returns the steps within which a quarter, and three quarters, of the vertices were met.
func (s *search) quartiles() (near, far int) {
	size := s.counts[len(s.counts)-1]
	near, _ = slices.BinarySearch(s.counts, size/4+1)
	far, _ = slices.BinarySearch(s.counts, size-size/4)
	return near, far
}

// cross returns the new vertices in some rows of a hop. It may stop when those are as many as the limit.
func (s *search) cross(h *hop, rows []int32, limit int) []int32 {
	m, seen, own := h.rows, s.seen[h.from], int32(len(h.from.weight))
	weights, next := s.weights[h.from], make([]int32, 0, 2*len(rows))
	for _, x := range rows {
		if len(next) >= limit {
			break
		}
		for i, y := range m.columns(int(x)) {
			if seen[y] != unseen {
				continue
			}
			if m.value != nil && h.unit*float64(m.value[m.start[x]+i]) < faintShare*min(h.to.weight[x], weights[y]) {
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
	return next
}

// lowestOfFront returns the first own vertex of the front, or −1.
func (s *search) lowestOfFront() int {
	if len(s.front) == 0 {
		return -1
	}
	return int(slices.Min(s.front))
}
