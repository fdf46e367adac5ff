package certify

import (
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// sweeps returns how many passes a local search may make over a graph.
func sweeps(g *graph.Graph) int {
	const least, most = 3, 40
	const affordableEntries = 60_000_000 // to read in all passes
	return max(least, min(most, affordableEntries/g.Entries()))
}

// Relabel looks for a labelling z near y that leaks less, and returns the best with its
// bound: the witness for z errs on y by at most Δ(y,z) + 2R̄(z), Δ being the weight where
// they differ. Every z gives a true bound, so the search needs no proof of its own.
func (s *Span) Relabel(y graph.Labels, task Task) (z graph.Labels, bound float64) {
	_, floor := s.bestBound(task, len(task.Variances))
	bound = s.Bound(task)
	tally := s.Graph.NewTally(y)
	if tally == nil || bound == 0 || s.Gap <= clearance {
		return y, bound
	}
	z = y
	// 2R̄ is about price·(φ − floor·s). The search starts below that price and ends above
	// it, which leaves the local minima that moving one vertex at a time falls into.
	for _, factor := range []float64{0.5, 1, 2, 1} {
		if !descend(s.Graph, tally, y, factor*2/(s.Gap-floor), floor) {
			continue
		}
		candidate := s.Bound(Measure(s.Graph, tally)) + distance(s.Graph, y, tally.Labels)
		if candidate < bound {
			z, bound = tally.Clone(), candidate
		}
	}
	return z, bound
}

// descend moves one vertex at a time while that lowers Δ + price·(φ − floor·s), and
// reports whether any moved.
func descend(g *graph.Graph, tally *graph.Tally, y graph.Labels, price, floor float64) (changed bool) {
	gain := make([]float64, tally.Count)
	sweep := func() {
		for x, w := range g.Weights() {
			tally.Affinity(x, gain)
			now := tally.Class[x]
			for class, others := range tally.Weights {
				gain[class] = 2 * price * (gain[class] - floor*w*others)
			}
			gain[now] += 2 * price * floor * w * w // its own weight is not among the others
			gain[y.Class[x]] += w
			best, top := int(now), gain[now]+slack*w
			for class, value := range gain {
				if value > top {
					best, top = class, value
				}
			}
			if best != int(now) {
				tally.Move(x, best)
			}
		}
	}
	for left := sweeps(g); left > 0 && tally.InTurn(sweep); left-- {
		changed = true
	}
	return changed
}

// RelabelForWalks returns a labelling z of low Δ(y,z) + 2R(z), which is what longer walks can prove at best,
// with its Δ. In turn it fits the witness to z, and gives each vertex the class that costs least beside
// the witness's scores. Neither step raises the sum.
func (s *Span) RelabelForWalks(y graph.Labels) (z graph.Labels, changed float64) {
	const rounds = 4
	z = y.Clone()
	for range rounds {
		coefficients := fitWitness(s.Basis, z)
		parallel.For(s.Basis.Rows, rowChunk, func(lo, hi int) {
			scores := dense.Product(s.Basis.RowRange(lo, hi), coefficients)
			for x := lo; x < hi; x++ {
				// Class c costs w·(1[c ≠ y] − 4·score_c), and these scores are times √w.
				row := scores.Row(x - lo)
				row[y.Class[x]] += s.Basis.At(x, 0) / 4
				z.Class[x], _ = argmaxBeside(row, y.Class[x])
			}
		})
	}
	return z, distance(s.Graph, y, z)
}

// distance returns Δ, the weight on which two labellings differ.
func distance(g *graph.Graph, y, z graph.Labels) float64 {
	changed := 0.0
	for x, class := range z.Class {
		if class != y.Class[x] {
			changed += g.Weights()[x]
		}
	}
	return ranks.Total(g.World(), changed)
}
