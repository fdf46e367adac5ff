package graph

import (
	"math/bits"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A graph may be shared among ranks. Each owns a range of every side's vertices, and has
// those rows of the hop that leads there. A row's columns are own vertices or ghosts, so
// whatever a hop reads is first extended through its halo. Methods take and return the own
// vertices' rows, and sums over all ranks.

// vertexCost is the work and memory of a vertex's dense rows, in sparse entries.
const vertexCost = 32

// Balance divides n vertices among the ranks, at least one to each, so that their costs are about equal.
// A vertex costs vertexCost, and 1 more for each time that the ranks' lists name it.
func Balance(w *ranks.World, n int, lists ...[]int32) ranks.Split {
	return balance(w, n, func(costs []int, shift int) {
		for _, list := range lists {
			for _, x := range list {
				costs[x>>shift]++
			}
		}
	})
}

// balance is Balance for any costs. It cuts between bins of 2^shift vertices;
// count adds each bin's entries to costs.
func balance(w *ranks.World, n int, count func(costs []int, shift int)) ranks.Split {
	shift := bits.Len(uint(n / (256 * w.Size())))
	costs, total := make([]int, (n-1)>>shift+1), 0
	count(costs, shift)
	for bin, entries := range ranks.Sum(w, costs) {
		total += entries + vertexCost*min(1<<shift, n-bin<<shift)
		costs[bin] = total
	}
	owners := ranks.Even(w, n)
	for r := 1; r < w.Size(); r++ {
		bin, _ := slices.BinarySearch(costs, r*total/w.Size())
		owners[r] = min(max((bin+1)<<shift, owners[r-1]+1), n-(w.Size()-r))
	}
	return owners
}

// ShardedPairs is Pairs for ranks that each have some of the entries, whichever they are.
func ShardedPairs(w *ranks.World, owners ranks.Split, pairs Entries, teleport float64) *Graph {
	rows := ownRows(w, owners, pairs, pairs.Transposed())
	items, total := sharedSide(w, owners, rows, teleport, true)
	return newGraph(sharedHop(items, items, (1-teleport)/total, teleport, rows))
}

// ShardedGroups is Groups in the same way.
func ShardedGroups(w *ranks.World, groupOwners, itemOwners ranks.Split, members Entries, teleport float64) *Graph {
	ofGroups, ofItems := ownRows(w, groupOwners, members), ownRows(w, itemOwners, members.Transposed())
	groups, total := sharedSide(w, groupOwners, ofGroups, 0, false)
	items, _ := sharedSide(w, itemOwners, ofItems, teleport, true)
	unit := (1 - teleport) / total
	up := sharedHop(groups, items, unit, teleport, ofGroups)
	down := sharedHop(items, groups, unit, teleport, ofItems)
	return newDuals(up, down)
}

// ownRows sends each entry to the owner of its row.
func ownRows(w *ranks.World, owners ranks.Split, lists ...Entries) *csr {
	if w == nil {
		return sortByRow(owners.Total(), lists...)
	}
	lo, hi := owners.Own(w)
	own := make([]Entries, len(lists))
	for i, list := range lists {
		route := ranks.NewRoute(w, len(list.Row), func(i int) int { return owners.Owner(int(list.Row[i])) })
		own[i] = Entries{Row: ranks.Send(route, list.Row), Col: ranks.Send(route, list.Col)}
		if list.Weights != nil {
			own[i].Weights = ranks.Send(route, list.Weights)
		}
		for j := range own[i].Row {
			own[i].Row[j] -= int32(lo)
		}
	}
	return sortByRow(hi-lo, own...)
}

// sharedSide returns the side that these rows lead to, and the sum of all ranks' entries.
func sharedSide(w *ranks.World, owners ranks.Split, rows *csr, teleport float64, uniform bool) (*side, float64) {
	s := &side{uniform: uniform, world: w, owners: owners}
	return s, s.weigh(rows, teleport)
}

// sharedHop takes rows whose columns are numbered among all vertices.
func sharedHop(to, from *side, unit, teleport float64, rows *csr) *hop {
	from.halo = ranks.NewHalo(from.world, from.owners, rows.column)
	return &hop{to: to, from: from, unit: unit, teleport: teleport, rows: rows}
}

// withGhosts returns the side with the ghosts' weights after its own.
func (s *side) withGhosts() *side {
	extended := *s
	extended.weight = ranks.Extend(s.halo, s.weight)
	return &extended
}

// numbers returns those of the own vertices and the ghosts among all vertices.
func (s *side) numbers() []int32 {
	own := make([]int32, len(s.weight))
	for x := range own {
		own[x] = int32(s.owners[s.world.Rank()] + x)
	}
	return ranks.Extend(s.halo, own)
}

// withGhostPlaces extends the places of the own vertices by the ghosts', which count from first.
func withGhostPlaces(own, ghosts []int32, first int) []int32 {
	all := slices.Grow(slices.Clip(own), len(ghosts))
	for _, place := range ghosts {
		all = append(all, int32(first)+place)
	}
	return all
}

// Labels gives the own vertices these classes, of count.
func (g *Graph) Labels(classes []int32, count int) Labels { return Labels{classes, count, g.World()} }

// World returns the ranks that share the graph, or nil.
func (g *Graph) World() *ranks.World { return g.vertices().world }

// Owners says which vertices each of them has.
func (g *Graph) Owners() ranks.Split { return g.vertices().owners }

// Regrouped returns the graph with its vertices numbered community by community and divided
// anew, so that most of a row's neighbours are on its own rank. It takes g's rows, so that only g's weights
// can still be used. A graph that is not shared is returned as it is.
func (g *Graph) Regrouped() *Graph {
	w := g.World()
	if w == nil {
		return g
	}
	c := g.findCommunities(g.usualPasses())
	chain, sides := c.chain(g.hops[0]), map[*side]*side{}
	for _, h := range g.hops {
		numbers := c.places(w, h.to, chain)
		owners := balance(w, h.to.owners.Total(), func(costs []int, shift int) {
			for x, number := range numbers {
				costs[number>>shift] += h.rows.length(x)
			}
		})
		sides[h.to] = &side{uniform: h.to.uniform, world: w, owners: owners, moved: numbers}
	}
	var hops []*hop
	for _, h := range g.hops {
		to, from := sides[h.to], sides[h.from]
		rows := to.receive(h, ranks.Extend(h.from.halo, from.moved))
		h.rows, h.from.halo = nil, nil
		hops = append(hops, sharedHop(to, from, h.unit, h.teleport, rows))
	}
	if g.dual != nil {
		return newDuals(hops[0], hops[1])
	}
	return newGraph(hops...)
}

// receive moves a hop's rows to their new owners, with the columns renumbered, and takes their weights.
func (s *side) receive(h *hop, columns []int32) *csr {
	w, m := s.world, h.rows
	lengths, sizes := make([]int, m.size()), make([]int, w.Size())
	route := ranks.NewRoute(w, m.size(), func(x int) int {
		owner := s.owners.Owner(int(s.moved[x]))
		lengths[x] = m.length(x)
		sizes[owner] += lengths[x]
		return owner
	})
	for i, column := range m.column {
		m.column[i] = columns[column]
	}

	lo, hi := s.owners.Own(w)
	rows := &csr{start: make([]int, hi-lo+1)}
	arrived := ranks.Send(route, s.moved)
	lengths = ranks.Send(route, lengths)
	s.weight = make([]float64, hi-lo)
	for i, weight := range ranks.Send(route, h.to.weight) {
		arrived[i] -= int32(lo)
		s.weight[arrived[i]] = weight
		rows.start[arrived[i]+1] = lengths[i]
	}
	for r := range rows.size() {
		rows.start[r+1] += rows.start[r]
	}
	rows.column = moveEntries(s, m, m.column, sizes, rows, arrived)
	if m.value != nil {
		rows.value = moveEntries(s, m, m.value, sizes, rows, arrived)
	}
	return rows
}

// moveEntries sends the columns or values of the old rows, so many to each rank, and returns
// those of the new rows, which arrive in the given order.
func moveEntries[T int32 | float32](s *side, old *csr, entries []T, sizes []int, rows *csr, order []int32) []T {
	send := make([][]T, len(sizes))
	for r, size := range sizes {
		send[r] = make([]T, 0, size)
	}
	for x, number := range s.moved {
		r := s.owners.Owner(int(number))
		send[r] = append(send[r], entries[old.start[x]:old.start[x+1]]...)
	}
	arrived, _ := ranks.AllToAll(s.world, send)
	placed := dense.Allocate[T](len(arrived))
	for _, r := range order {
		arrived = arrived[copy(placed[rows.start[r]:rows.start[r+1]], arrived):]
	}
	return placed
}

// Home takes a row for each own vertex of a graph from Regrouped, and returns one for each
// that this rank had before.
func (g *Graph) Home(m dense.Matrix) dense.Matrix {
	s := g.vertices()
	if s.moved == nil {
		return m
	}
	at := slices.Clone(s.moved)
	halo, home := ranks.NewHalo(s.world, s.owners, at), dense.New(len(at), m.Cols)
	strip := dense.New(m.Rows+halo.Ghosts(), kernel.Lanes)
	for lo := 0; lo < m.Cols; lo += kernel.Lanes {
		hi := min(m.Cols, lo+kernel.Lanes)
		strip.RowRange(0, m.Rows).CopyFrom(m.ColRange(lo, hi))
		ranks.Fill(halo, strip.Data[m.Rows*kernel.Lanes:], strip.Data, kernel.Lanes)
		for x, row := range at {
			copy(home.Row(x)[lo:hi], strip.Row(int(row)))
		}
	}
	return home
}

// HomeVertices is Home for a list of vertices, and returns it in ascending order.
func (g *Graph) HomeVertices(vertices []int) (home []int) {
	if !ranks.Any(g.World(), len(vertices) > 0) {
		return nil
	}
	marks := dense.New(g.Size(), 1)
	for _, x := range vertices {
		marks.Data[x] = 1
	}
	for x, mark := range g.Home(marks).Data {
		if mark != 0 {
			home = append(home, x)
		}
	}
	return home
}
