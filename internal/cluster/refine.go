package cluster

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/graph"
)

// refine moves single vertices to the part that best explains their pairs, for at most some sweeps.
//
// It takes the graph for a degree-corrected planted partition. Pairs within part c occur at r_c times their
// chance rate, and pairs between parts at r times. A vertex of weight w, whose pairs with part c weigh a_c, has
// there the log-likelihood a_c·ln(r_c/r) − w·W_c·(r_c − r), where W_c is the weight of the part.
func refine(g *Links, p Partition, sweeps int) Partition {
	if sweeps == 0 {
		return p
	}
	tally := g.NewTally(p.Labels)
	if tally == nil { // which would not fit in memory
		return p
	}
	r := &refiner{graph: g, tally: tally, size: slices.Clone(p.sizes), weights: slices.Clone(p.weights)}
	for c := range p.Count {
		r.inside = append(r.inside, p.mixing.At(c, c))
	}
	for range sweeps {
		if moved := r.sweep(); moved <= g.Size()/1000 {
			break
		}
	}
	return measure(g, tally.Labels)
}

// A refiner is the state of refine's search. Its slices have an entry for each part.
type refiner struct {
	graph   *Links
	tally   *graph.Tally
	size    []int
	weights []float64
	inside  []float64 // the weight of the pairs within the part
}

// rates returns ln(r_c/r) and r_c − r for each part.
func (r *refiner) rates() (reward, cost []float64) {
	const rarest = 1e-4 // keeps the logarithm finite where no pair crosses
	crossing, byChance := 1.0, 1.0
	for c, weight := range r.weights {
		crossing -= r.inside[c]
		byChance -= weight * weight
	}
	between := max(crossing/byChance, rarest)
	for c, weight := range r.weights {
		within := max(r.inside[c]/(weight*weight), between)
		reward = append(reward, math.Log(within/between))
		cost = append(cost, within-between)
	}
	return reward, cost
}

// sweep gives each vertex one chance to move, and returns the number that did.
func (r *refiner) sweep() (moved int) {
	const slack = 1e-6
	t := r.tally
	reward, cost := r.rates()
	affinity := make([]float64, t.Count)
	for x, w := range r.graph.weights {
		from := int(t.Class[x])
		if r.size[from] == 1 {
			continue
		}
		t.Affinity(x, affinity)
		floats.Scale(r.graph.scale, affinity)
		best := from
		most := affinity[from]*reward[from] - w*(r.weights[from]-w)*cost[from] + slack*w
		for to, a := range affinity {
			// Where the pairs leave a tie, a vertex stays where its vector put it.
			if a == 0 || math.Abs(a-affinity[from]) < slack*w {
				continue
			}
			if gain := a*reward[to] - w*r.weights[to]*cost[to]; gain > most {
				best, most = to, gain
			}
		}
		if best == from {
			continue
		}
		r.inside[from] -= 2 * affinity[from]
		r.inside[best] += 2 * affinity[best]
		r.weights[from] -= w
		r.weights[best] += w
		r.size[from]--
		r.size[best]++
		t.Move(x, best)
		moved++
	}
	return moved
}
