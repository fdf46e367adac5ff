package cluster

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
)

// refine moves single vertices to the part that best explains their pairs, for at most some sweeps.
//
// It takes the graph for a degree-corrected planted partition. Pairs within part c occur at r_c times their
// chance rate, and pairs between parts at r times. A vertex of weight w, whose pairs with part c weigh a_c, has
// there the log-likelihood a_c·ln(r_c/r) − w·W_c·(r_c − r), where W_c is the weight of the part.
func refine(g *graph.Graph, p Partition, sweeps int) Partition {
	if sweeps == 0 {
		return p
	}
	tally := g.NewTally(p.Labels)
	if tally == nil { // which would not fit in memory
		return p
	}
	r := &refiner{graph: g, tally: tally, size: slices.Clone(p.sizes)}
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
	graph  *graph.Graph
	tally  *graph.Tally
	size   []int
	inside []float64 // the weight of the pairs within the part
}

// rates returns ln(r_c/r) and r_c − r for each part.
func (r *refiner) rates() (reward, cost []float64) {
	const rarest = 1e-4 // keeps the logarithm finite where no pair crosses
	crossing, byChance := 1.0, 1.0
	for c, weight := range r.tally.Weights {
		crossing -= r.inside[c]
		byChance -= weight * weight
	}
	between := max(crossing/byChance, rarest)
	for c, weight := range r.tally.Weights {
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
	for x, w := range r.graph.Weights() {
		from := int(t.Class[x])
		if r.size[from] == 1 {
			continue
		}
		t.Affinity(x, affinity)
		best := from
		most := affinity[from]*reward[from] - w*(t.Weights[from]-w)*cost[from] + slack*w
		for to, a := range affinity {
			// Where the pairs leave a tie, a vertex stays where its vector put it.
			if a == 0 || math.Abs(a-affinity[from]) < slack*w {
				continue
			}
			if gain := a*reward[to] - w*t.Weights[to]*cost[to]; gain > most {
				best, most = to, gain
			}
		}
		if best == from {
			continue
		}
		r.inside[from] -= 2*affinity[from] + t.Self[x]
		r.inside[best] += 2*affinity[best] + t.Self[x]
		r.size[from]--
		r.size[best]++
		t.Move(x, best)
		moved++
	}
	return moved
}
