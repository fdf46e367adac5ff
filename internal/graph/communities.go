package graph

import (
	"math/bits"
	"slices"

	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	rowsPerSeed    = 256
	maxCommunities = 2048
	polled         = 32 // the most neighbours that vote for a row
	crowding       = 2  // a community loses this many times the votes that chance would give it
	// batches is the number of parts of a pass. Each sees the choices of those before it,
	// but its own rows choose at once, so the result does not depend on the threads.
	batches = 8
)

// communities is a rough clustering, whose only use is to store rows that are read
// together near each other. Community 0 holds the rows that none has reached.
type communities struct {
	count int
	of    map[*side][]uint16 // for the vertices, and then the ghosts
}

func (g *Graph) oneCommunity() communities {
	c := communities{count: 1, of: map[*side][]uint16{}}
	for _, h := range g.hops {
		c.of[h.to] = make([]uint16, len(h.to.weight)+h.to.halo.Ghosts())
	}
	return c
}

// refresh brings the ghosts of a side up to date.
func (c communities) refresh(s *side) { ranks.Fill(s.halo, c.of[s][len(s.weight):], c.of[s], 1) }

// mostRows returns the size of the larger side.
func (g *Graph) mostRows() int {
	return max(g.hops[0].from.owners.Total(), g.hops[0].to.owners.Total())
}

// usualPasses returns how many passes findCommunities should take. One costs about six products, and the larger the
// graph, the more it saves.
func (g *Graph) usualPasses() int { return min(8, bits.Len(uint(g.mostRows())>>12)) }

// findCommunities grows communities from random seeds by label propagation: in each
// pass, a row joins the community that most of its neighbours are in.
func (g *Graph) findCommunities(passes int) communities {
	c := g.oneCommunity()
	c.count = min(maxCommunities, g.mostRows()/rowsPerSeed+1)
	seeded, key := c.of[g.vertices()], random.NewKey(0, "communities")
	lo, hi := g.Owners().Own(g.World())
	for community := 1; community < c.count; community++ {
		if x := int(uint64(key.At(uint64(community))) % uint64(g.Owners().Total())); lo <= x && x < hi {
			seeded[x-lo] = uint16(community)
		}
	}
	c.refresh(g.vertices())
	for range passes {
		for _, h := range g.hops {
			c.propagate(h)
		}
	}
	return c
}

// propagate is one pass over the rows of a hop. From a community's votes it subtracts a multiple of
// what it would get by chance, or the largest would swallow the rest.
func (c communities) propagate(h *hop) {
	m := h.rows
	voters := c.of[h.from]
	current := c.of[h.to][:len(h.to.weight)]
	ownPenalty := make([]float32, c.count) // for each vote cast, from this rank's rows
	for x, community := range current {
		ownPenalty[community] += crowding * float32(h.to.weight[x])
	}
	batchRows := parallel.Chunks(len(current), batches)
	chosen := make([]uint16, batchRows)
	for batch := range batches {
		first := min(len(current), batch*batchRows)
		rows := current[first:min(len(current), first+batchRows)]
		penalty := ranks.Sum(h.to.world, slices.Clone(ownPenalty))
		parallel.For(len(rows), chunkRows, func(lo, hi int) {
			var votes [maxCommunities]uint8
			var ballots [polled]uint16
			for i := lo; i < hi; i++ {
				neighbors := m.columns(first + i)
				cast := ballots[:min(len(neighbors), polled)]
				for j := range cast {
					cast[j] = voters[neighbors[j]]
				}
				chosen[i] = elect(rows[i], cast, penalty, &votes)
			}
		})
		for i, community := range chosen[:len(rows)] {
			weight := crowding * float32(h.to.weight[first+i])
			ownPenalty[rows[i]] -= weight
			ownPenalty[community] += weight
			rows[i] = community
		}
		c.refresh(h.to)
	}
}

// elect returns the community with the most ballots after its penalty, or the present one if no
// neighbour has any. The votes are scratch memory, which it finds and leaves at zero.
func elect(present uint16, ballots []uint16, penalty []float32, votes *[maxCommunities]uint8) uint16 {
	for _, community := range ballots {
		votes[community%maxCommunities]++ // the remainder spares a bounds check
	}
	votes[0] = 0
	best, top := present, float32(-1e9)
	total := float32(len(ballots))
	for _, community := range ballots {
		community %= maxCommunities
		score := float32(votes[community]) - total*penalty[community]
		if score > top && votes[community] > 0 {
			best, top = community, score
		}
		votes[community] = 0
	}
	return best
}

// chain links the communities, so that each follows those it has most pairs with, and
// returns each one's place in the chain. It counts pairs on a sample of a hop's rows.
func (c communities) chain(h *hop) []int {
	const sampledPerCommunity, memory = 64, 0.9
	m := h.rows
	voters := c.of[h.from]
	current := c.of[h.to][:len(h.to.weight)]
	between := make([]float32, c.count*c.count)
	volume := make([]float32, c.count)
	step := max(1, h.to.owners.Total()/(sampledPerCommunity*c.count))
	for x := 0; x < len(current); x += step {
		for _, neighbor := range m.columns(x)[:min(m.length(x), polled)] {
			a, b := int(current[x]), int(voters[neighbor])
			between[a*c.count+b]++
			between[b*c.count+a]++
			volume[a]++
			volume[b]++
		}
	}
	ranks.Sum(h.to.world, between)
	ranks.Sum(h.to.world, volume)
	places := slices.Repeat([]int{-1}, c.count)
	pull := make([]float32, c.count) // towards the last few in the chain, which fade by memory at each step
	for place, last := 0, 0; place < c.count; place++ {
		places[last] = place
		from, top := between[last*c.count:][:c.count], float32(-1)
		scale := 1 / (volume[last] + 1)
		for next, pairs := range from {
			if places[next] >= 0 {
				continue
			}
			pull[next] = memory*pull[next] + scale*pairs/(volume[next]+1) + 1e-20
			if pull[next] > top {
				last, top = next, pull[next]
			}
		}
	}
	return places
}
