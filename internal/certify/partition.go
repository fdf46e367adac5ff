package certify

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Partition divides the vertices into non-empty parts.
type Partition struct {
	graph.Labels
	Weights     []float64
	Conductance []float64 // the weight of the pairs that leave a part, over its weight
}

// Worst returns the largest conductance, which bounds ρ from above.
func (p Partition) Worst() float64 { return slices.Max(p.Conductance) }

func measurePartition(g *graph.Graph, labels graph.Labels) Partition {
	p := Partition{Labels: labels, Weights: g.ClassWeights(labels)}
	mixing := g.Mixing(labels)
	for part, weight := range p.Weights {
		p.Conductance = append(p.Conductance, min(1, Leaving(mixing, part)/weight))
	}
	return p
}

// Split returns a partition into at most as many parts as there are vertices, with a
// small worst conductance. It clusters the leading columns of vectors by k-means on the
// sphere and then moves single vertices, from a few starts if the graph is small.
func Split(g *graph.Graph, vectors dense.Matrix, parts int, seed uint64) Partition {
	points := vectors.ColRange(0, min(parts, vectors.Cols)).Clone()
	for x := range points.Rows {
		normalize(points.Row(x))
	}
	const maxStarts, affordableWork = 4, 5_000_000
	workPerStart := g.Entries() + g.Owners().Total()*parts
	var best Partition
	for start := range max(1, min(maxStarts, affordableWork/workPerStart)) {
		rng := random.NewKey(seed, "partition").At(uint64(start)).Stream()
		candidate := refine(g, measurePartition(g, sphericalKMeans(g, points, parts, rng)))
		if start == 0 || candidate.Worst() < best.Worst() {
			best = candidate
		}
	}
	return best
}

func normalize(row []float32) {
	if length := math.Sqrt(float64(dot(row, row))); length > 0 {
		for j := range row {
			row[j] = float32(float64(row[j]) / length)
		}
	}
}

func dot(a, b []float32) (sum float32) {
	for j, value := range a {
		sum += value * b[j]
	}
	return sum
}

// sphericalKMeans clusters unit points by direction. It finds the centres on a sample.
func sphericalKMeans(g *graph.Graph, points dense.Matrix, parts int, rng *rand.Rand) graph.Labels {
	const (
		iterations     = 12
		sampledPerPart = 200
		leastSample    = 20_000
	)
	var rows, weights []float32
	for _, x := range evenlySpaced(g, max(leastSample, sampledPerPart*parts)) {
		rows = append(rows, points.Row(x)...)
		weights = append(weights, float32(g.Weights()[x]))
	}
	weights = ranks.AllGather(g.World(), weights)
	sample := dense.Wrap(len(weights), points.Cols, ranks.AllGather(g.World(), rows))
	centers := spreadCenters(sample, parts, rng)
	for range iterations {
		sums := dense.New(parts, points.Cols)
		for i, part := range assign(sample, centers) {
			sum, weight := sums.Row(int(part)), weights[i]
			for j, value := range sample.Row(i) {
				sum[j] += weight * value
			}
		}
		for part := range parts {
			normalize(sums.Row(part))
		}
		centers = sums
	}
	labels := g.Labels(assign(points, centers), parts)
	fillEmptyParts(labels)
	return labels
}

// spreadCenters starts from a random point, and keeps adding the one least like any so
// far. On eigenvectors, whose clusters lie on nearly orthogonal rays, that finds each ray.
func spreadCenters(points dense.Matrix, parts int, rng *rand.Rand) dense.Matrix {
	centers := dense.New(parts, points.Cols)
	likeness := slices.Repeat([]float32{-1}, points.Rows) // the largest cosine with a centre so far
	next := rng.IntN(points.Rows)
	for part := range parts {
		copy(centers.Row(part), points.Row(next))
		parallel.For(points.Rows, 4*rowChunk, func(lo, hi int) {
			for x := lo; x < hi; x++ {
				likeness[x] = max(likeness[x], dot(points.Row(x), centers.Row(part)))
			}
		})
		next = slices.Index(likeness, slices.Min(likeness))
	}
	return centers
}

// assign returns, for each point, the centre with the largest cosine.
func assign(points, centers dense.Matrix) []int32 {
	nearest := make([]int32, points.Rows)
	byColumn := centers.Transposed()
	parallel.For(points.Rows, rowChunk, func(lo, hi int) {
		cosines := dense.New(hi-lo, centers.Rows)
		dense.Mul(cosines, points.RowRange(lo, hi), byColumn)
		for x := lo; x < hi; x++ {
			row, best := cosines.Row(x-lo), 0
			for part, cosine := range row {
				if cosine > row[best] {
					best = part
				}
			}
			nearest[x] = int32(best)
		}
	})
	return nearest
}

// sizes returns the number of vertices in each class.
func sizes(labels graph.Labels) []float64 { return labels.Sum(func(int) float64 { return 1 }) }

// fillEmptyParts gives each empty part the next vertex that is not alone in its own.
func fillEmptyParts(labels graph.Labels) {
	size := sizes(labels)
	x := 0
	ranks.InTurn(labels.World, func() {
		for part := range size {
			for ; size[part] == 0 && x < len(labels.Class); x++ {
				if size[labels.Class[x]] > 1 {
					size[labels.Class[x]]--
					labels.Class[x], size[part] = int32(part), 1
				}
			}
		}
	}, nil, size)
}

// refine moves one vertex at a time while that lowers Σ conductance^p. It runs first with p = 4,
// which improves all parts, and then with p = 32, which mostly improves the worst.
func refine(g *graph.Graph, p Partition) Partition {
	tally := g.NewTally(p.Labels)
	if tally == nil {
		return p
	}
	r := &refiner{
		graph: g,
		tally: tally,
		size:  sizes(p.Labels),
		cut:   make([]float64, p.Count),
		costs: make([]float64, p.Count),
	}
	for part := range r.cut {
		r.cut[part] = p.Conductance[part] * p.Weights[part]
	}
	for _, squarings := range []int{2, 5} {
		r.squarings = squarings
		r.scale = 1 / (p.Worst() + slack)
		for part := range r.costs {
			r.updateCost(part)
		}
		for range sweeps(g)/2 + 1 {
			if !tally.InTurn(r.sweep, r.size, r.cut, r.costs) {
				break
			}
		}
		if candidate := measurePartition(g, tally.Clone()); candidate.Worst() <= p.Worst() {
			p = candidate
		}
	}
	return p
}

// A refiner is the state of refine's search. Its slices have an entry for each part.
type refiner struct {
	graph     *graph.Graph
	tally     *graph.Tally
	size      []float64 // in vertices
	cut       []float64 // the weight of the pairs that leave the part
	costs     []float64
	squarings int     // p is 2 to this power
	scale     float64 // of the conductances, which keeps their powers in range
}

// cost returns a part's term of the sum.
func (r *refiner) cost(cut, weight float64) float64 {
	power := cut / weight * r.scale
	for range r.squarings {
		power *= power
	}
	return power
}

func (r *refiner) updateCost(part int) { r.costs[part] = r.cost(r.cut[part], r.tally.Weights[part]) }

// sweep gives each vertex one chance to move, to the part whose cost rises least.
func (r *refiner) sweep() {
	tally := r.tally
	affinity := make([]float64, tally.Count)
	for x, w := range r.graph.Weights() {
		from := int(tally.Class[x])
		if r.size[from] == 1 {
			continue
		}
		tally.Affinity(x, affinity)
		withOthers := w - tally.Self[x]
		cutWithout := r.cut[from] - withOthers + 2*affinity[from]
		best := from
		leastRise := r.costs[from]*(1-slack) - r.cost(cutWithout, tally.Weights[from]-w) // what leaving saves
		for to, weight := range tally.Weights {
			rise := r.cost(r.cut[to]+withOthers-2*affinity[to], weight+w) - r.costs[to]
			if rise < leastRise && to != from {
				best, leastRise = to, rise
			}
		}
		if best == from {
			continue
		}
		r.cut[from] = cutWithout
		r.cut[best] = r.cut[best] + withOthers - 2*affinity[best]
		r.size[from]--
		r.size[best]++
		tally.Move(x, best)
		r.updateCost(from)
		r.updateCost(best)
	}
}
