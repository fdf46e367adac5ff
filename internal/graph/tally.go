package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// maxTallyCells bounds the table that a Tally of groups keeps, at 2 GiB.
const maxTallyCells = 1 << 28

// Labels gives each vertex one of Count classes.
type Labels struct {
	Class []int32
	Count int
	World *ranks.World // if ranks share the vertices
}

// Clone returns a copy.
func (l Labels) Clone() Labels { return Labels{slices.Clone(l.Class), l.Count, l.World} }

// Sum adds up a number of each vertex, by class.
func (l Labels) Sum(value func(x int) float64) []float64 {
	sums := make([]float64, l.Count)
	for x, class := range l.Class {
		sums[class] += value(x)
	}
	return ranks.Sum(l.World, sums)
}

// ClassWeights returns the weight of each class.
func (g *Graph) ClassWeights(labels Labels) []float64 {
	return labels.Sum(func(x int) float64 { return g.Weights()[x] })
}

// reach returns the t for which teleport's part of W is a·tᵀ + t·aᵀ, a being where it
// lands. For pairs that part is ε·aaᵀ. For groups it is what (S + ε·abᵀ)·P⁻¹·(S + ε·abᵀ)ᵀ
// has beyond S·P⁻¹·Sᵀ, with S the sparse part of a hop and b the other side's landing.
func (g *Graph) reach() []float64 {
	h := g.hops[len(g.hops)-1]
	from := h.from
	reach := make([]float64, g.Size())
	own := h.teleport / 2 // the multiple of a in t
	if g.dual != nil {
		own = 0
		for middle, weight := range h.from.weight {
			own += h.teleport * h.teleport / 2 * h.from.landing(middle) * h.from.landing(middle) / weight
		}
		own = ranks.Total(g.World(), own)
		from = from.withGhosts()
	}
	for x := range reach {
		reach[x] = own * h.to.landing(x)
		if g.dual != nil {
			h.rows.each(x, func(middle int, value float64) {
				reach[x] += h.teleport * h.unit * value * from.landing(middle) / from.weight[middle]
			})
		}
	}
	return reach
}

// TeleportFraction returns the fraction of the pairs that involve a teleport.
func (g *Graph) TeleportFraction() (fraction float64) {
	for _, reach := range g.reach() {
		fraction += 2 * reach
	}
	return ranks.Total(g.World(), fraction)
}

// Mixing returns the weight of the pairs from each class to each class.
func (g *Graph) Mixing(labels Labels) dense.Matrix64 {
	h := g.hops[0]
	classes := ranks.Extend(h.from.halo, labels.Class)
	mixing := dense.New64(labels.Count, labels.Count)
	mass := make([]float64, labels.Count) // of one row's entries, in the classes that are present
	var present []int32
	for r, weight := range h.to.weight {
		h.rows.each(r, func(x int, value float64) {
			class := classes[x]
			if mass[class] == 0 {
				present = append(present, class)
			}
			mass[class] += value
		})
		for _, b := range present {
			if g.dual == nil {
				mixing.Row(int(labels.Class[r]))[b] += h.unit * mass[b]
				continue
			}
			for _, a := range present {
				mixing.Row(int(b))[a] += h.unit * mass[a] * h.unit * mass[b] / weight
			}
		}
		for _, class := range present {
			mass[class] = 0
		}
		present = present[:0]
	}
	ranks.Sum(g.World(), mixing.Data)
	reach := g.reach()
	landed := labels.Sum(g.vertices().landing)
	reached := labels.Sum(func(x int) float64 { return reach[x] })
	for a := range labels.Count {
		kernel.AddScaled(mixing.Row(a), landed[a], reached)
		kernel.AddScaled(mixing.Row(a), reached[a], landed)
	}
	return mixing
}

// SelfWeights returns the diagonal of W.
func (g *Graph) SelfWeights() []float64 {
	h, self := g.hops[len(g.hops)-1], g.reach()
	from := h.from.withGhosts()
	merged := make([]float64, len(from.weight)) // one row, its repeats added up
	for x := range self {
		self[x] *= 2 * h.to.landing(x)
		if g.dual == nil {
			h.rows.each(x, func(other int, value float64) {
				if other == x {
					self[x] += h.unit * value
				}
			})
			continue
		}
		h.rows.each(x, func(middle int, value float64) { merged[middle] += h.unit * value })
		for _, middle := range h.rows.columns(x) {
			self[x] += merged[middle] * merged[middle] / from.weight[middle]
			merged[middle] = 0
		}
	}
	return self
}

// BestGuess returns, for each vertex of the dual graph, the class with which it most
// often occurs, and the fraction of all occurrences in which that guess is wrong.
func (g *Graph) BestGuess(labels Labels) (guess Labels, wrong float64) {
	h := g.hops[0]
	guess = Labels{make([]int32, len(h.to.weight)), labels.Count, g.World()}
	classes := ranks.Extend(h.from.halo, labels.Class)
	if g.World().Leads() {
		wrong = 1
	}
	landed, joint := labels.Sum(h.from.landing), make([]float64, labels.Count)
	for r := range guess.Class {
		clear(joint)
		kernel.AddScaled(joint, h.teleport*h.to.landing(r), landed)
		h.rows.each(r, func(x int, value float64) { joint[classes[x]] += h.unit * value })
		most := slices.Max(joint)
		guess.Class[r] = int32(slices.Index(joint, most))
		wrong -= most
	}
	return guess, max(0, ranks.Total(g.World(), wrong))
}

// A Tally follows a labelling while vertices change class, for local search.
type Tally struct {
	Labels
	Weights []float64 // of the classes
	Self    []float64 // the diagonal of W

	graph           *Graph
	hop             *hop    // into the vertices
	from            *side   // that hop's, with its ghosts
	classes         []int32 // Class, and then the ghosts'
	moved           bool    // since the ranks last agreed
	reach           []float64
	landed, reached []float64      // teleport's two vectors, summed by class
	fractions       dense.Matrix64 // for groups: the part of each dual vertex's weight that each class has
}

// NewTally starts from a copy of labels. It returns nil for groups that have too many
// classes and dual vertices for a table of them.
func (g *Graph) NewTally(labels Labels) *Tally {
	t := &Tally{Labels: labels.Clone(), graph: g, hop: g.hops[len(g.hops)-1]}
	t.from = t.hop.from.withGhosts()
	t.classes = ranks.Extend(g.vertices().halo, t.Class)
	t.Class = t.classes[:g.Size()]
	if g.dual != nil {
		if ranks.Any(g.World(), len(t.from.weight)*labels.Count > maxTallyCells) {
			return nil
		}
		t.fractions = dense.New64(len(t.from.weight), labels.Count)
	}
	t.Self = g.SelfWeights()
	t.reach = g.reach()
	t.Weights = make([]float64, t.Count)
	t.landed = make([]float64, t.Count)
	t.reached = make([]float64, t.Count)
	for x := range t.Class {
		t.count(x, 1)
	}
	if w := g.World(); w != nil {
		for _, sums := range [][]float64{t.Weights, t.landed, t.reached} {
			ranks.Sum(w, sums)
		}
		t.catchUp()
	}
	return t
}

// InTurn runs a sweep that moves vertices, and reports whether it has moved any. Ranks take
// turns, so that they make the very moves of one process, and hand on the caller's figures.
func (t *Tally) InTurn(sweep func(), figures ...[]float64) (moved bool) {
	w := t.graph.World()
	t.moved = false
	ranks.InTurn(w, sweep, func() {
		if ranks.Any(w, t.moved) {
			t.catchUp()
			moved, t.moved = true, false
		}
	}, append(figures, t.Weights, t.landed, t.reached)...)
	return moved || t.moved
}

// catchUp learns of the other ranks' classes.
func (t *Tally) catchUp() {
	up := t.graph.hops[0]
	ranks.Fill(up.from.halo, t.classes[len(t.Class):], t.Class, 1)
	if t.graph.dual == nil {
		return
	}
	for middle, weight := range up.to.weight {
		fractions := t.fractions.Row(middle)
		clear(fractions)
		up.rows.each(middle, func(x int, value float64) { fractions[t.classes[x]] += up.unit * value / weight })
	}
	ranks.Fill(up.to.halo, t.fractions.Data[len(up.to.weight)*t.Count:], t.fractions.Data, t.Count)
}

// count adds x to the sums of its class, or with sign −1 takes it out.
func (t *Tally) count(x int, sign float64) {
	h, class := t.hop, t.Class[x]
	t.Weights[class] += sign * h.to.weight[x]
	t.landed[class] += sign * h.to.landing(x)
	t.reached[class] += sign * t.reach[x]
	if t.graph.dual != nil {
		h.rows.each(x, func(middle int, value float64) {
			t.fractions.Row(middle)[class] += sign * h.unit * value / t.from.weight[middle]
		})
	}
}

// Move puts x in another class.
func (t *Tally) Move(x, class int) {
	t.count(x, -1)
	t.Class[x], t.moved = int32(class), true
	t.count(x, 1)
}

// Affinity sets toClass[c] to the weight of the pairs from x to the others of class c.
func (t *Tally) Affinity(x int, toClass []float64) {
	h := t.hop
	clear(toClass)
	kernel.AddScaled(toClass, h.to.landing(x), t.reached)
	kernel.AddScaled(toClass, t.reach[x], t.landed)
	if t.graph.dual == nil {
		h.rows.each(x, func(other int, value float64) { toClass[t.classes[other]] += h.unit * value })
	} else {
		h.rows.each(x, func(middle int, value float64) {
			kernel.AddScaled(toClass, h.unit*value, t.fractions.Row(middle))
		})
	}
	toClass[t.Class[x]] = max(0, toClass[t.Class[x]]-t.Self[x])
}

// Entries returns the number of stored entries that one product reads.
func (g *Graph) Entries() int {
	return len(g.hops) * ranks.Total(g.World(), len(g.hops[0].rows.column))
}
