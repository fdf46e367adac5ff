package graph

import (
	"math/bits"
	"slices"

	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	rowsPerSeed, maxCommunities = 256, 2048
	polled                      = 32 // the most neighbours that vote for a row
	crowding                    = 2  // the multiple of chance by which votes are docked
	// turns is the number of parts of a pass. Each sees the choices of those before it,
	// but its own rows choose at once, so the result does not depend on the threads.
	turns = 8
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

// findCommunities grows communities from random seeds by label propagation: in each
// pass, a row joins the community that most of its neighbours are in.
func (g *Graph) findCommunities() communities {
	c, rows := g.oneCommunity(), 0
	for _, h := range g.hops {
		rows = max(rows, h.to.owners.Total())
	}
	c.count = min(maxCommunities, rows/rowsPerSeed+1)
	seeded, key := c.of[g.vertices()], random.NewKey(0, "communities")
	lo, hi := g.Owners().Own(g.World())
	for community := 1; community < c.count; community++ {
		if x := int(uint64(key.At(uint64(community))) % uint64(g.Owners().Total())); lo <= x && x < hi {
			seeded[x-lo] = uint16(community)
		}
	}
	c.refresh(g.vertices())
	// A pass costs about six products, and the larger the graph, the more it saves.
	for range min(8, bits.Len(uint(rows)>>12)) {
		for _, h := range g.hops {
			c.propagate(h)
		}
	}
	return c
}

// propagate lets each row of a hop choose. A community's votes are docked by a multiple of
// what it would get by chance, or the largest would swallow the rest.
func (c communities) propagate(h *hop) {
	m, voters, current := h.rows(), c.of[h.from], c.of[h.to][:len(h.to.weight)]
	ownChance, turn := make([]float32, c.count), parallel.Chunks(len(current), turns)
	for x, community := range current {
		ownChance[community] += crowding * float32(h.to.weight[x])
	}
	chosen := make([]uint16, turn)
	for t := range turns {
		first := min(len(current), t*turn)
		rows, chance := current[first:min(len(current), first+turn)], ranks.Sum(h.to.world, slices.Clone(ownChance))
		parallel.For(len(rows), chunkRows, func(lo, hi int) {
			var votes [maxCommunities]uint8
			var ballots [polled]uint16
			for i := lo; i < hi; i++ {
				neighbors := m.columns(first + i)
				cast := ballots[:min(len(neighbors), polled)]
				for j := range cast {
					cast[j] = voters[neighbors[j]]
				}
				for _, community := range cast {
					votes[community%maxCommunities]++
				}
				votes[0] = 0
				best, top, total := rows[i], float32(-1e9), float32(len(cast))
				for _, community := range cast {
					community %= maxCommunities
					if score := float32(votes[community]) - total*chance[community]; score > top && votes[community] > 0 {
						best, top = community, score
					}
					votes[community] = 0
				}
				chosen[i] = best
			}
		})
		for i, community := range chosen[:len(rows)] {
			share := crowding * float32(h.to.weight[first+i])
			ownChance[rows[i]] -= share
			ownChance[community] += share
			rows[i] = community
		}
		c.refresh(h.to)
	}
}

// chain links the communities, so that each follows those it has most pairs with, and
// returns each one's place in the chain. It counts pairs on a sample of a hop's rows.
func (c communities) chain(h *hop) []int {
	const sampledPerCommunity, memory = 64, 0.9
	m, voters, current := h.rows(), c.of[h.from], c.of[h.to][:len(h.to.weight)]
	between, volume := make([]float32, c.count*c.count), make([]float32, c.count)
	for x, step := 0, max(1, h.to.owners.Total()/(sampledPerCommunity*c.count)); x < len(current); x += step {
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
	places, pull := slices.Repeat([]int{-1}, c.count), make([]float32, c.count)
	for place, last := 0, 0; place < c.count; place++ {
		places[last] = place
		from, top := between[last*c.count:][:c.count], float32(-1)
		scale := 1 / (volume[last] + 1)
		for next, pairs := range from {
			if places[next] < 0 {
				if pull[next] = memory*pull[next] + scale*pairs/(volume[next]+1) + 1e-20; pull[next] > top {
					last, top = next, pull[next]
				}
			}
		}
	}
	return places
}
