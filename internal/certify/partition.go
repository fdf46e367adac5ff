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
	p, mixing := Partition{Labels: labels, Weights: g.ClassWeights(labels)}, g.Mixing(labels)
	for part, weight := range p.Weights {
		p.Conductance = append(p.Conductance, min(1, Leaving(mixing, part)/weight))
	}
	return p
}

// Split returns a partition into at most as many parts as there are vertices, with a
// small worst conductance. It rounds the leading columns of vectors by k-means on the
// sphere and then moves single vertices, from a few starts if the graph is small.
func Split(g *graph.Graph, vectors dense.Matrix, parts int, seed uint64) Partition {
	points := vectors.ColRange(0, min(parts, vectors.Cols)).Clone()
	for x := range points.Rows {
		normalize(points.Row(x))
	}
	var best Partition
	for start := range max(1, min(4, 20_000_000/(g.Entries()+g.Owners().Total()*parts)/4)) {
		rng := random.NewKey(seed, "partition").At(uint64(start)).Stream()
		candidate := refine(g, measurePartition(g, round(g, points, parts, rng)))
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

// round clusters unit points by direction. It finds the centres on a sample.
func round(g *graph.Graph, points dense.Matrix, parts int, rng *rand.Rand) graph.Labels {
	const rounds, perPart, leastSample = 12, 200, 20_000
	var rows, weights []float32
	for _, x := range spaced(g, max(leastSample, perPart*parts)) {
		rows, weights = append(rows, points.Row(x)...), append(weights, float32(g.Weights()[x]))
	}
	weights = ranks.Join(g.World(), weights)
	sample := dense.Wrap(len(weights), points.Cols, ranks.Join(g.World(), rows))
	centers := spreadCenters(sample, parts, rng)
	for range rounds {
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
	centers, likeness := dense.New(parts, points.Cols), slices.Repeat([]float32{-1}, points.Rows)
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

func assign(points, centers dense.Matrix) []int32 {
	nearest, byColumn := make([]int32, points.Rows), centers.Transposed()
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

func fillEmptyParts(labels graph.Labels) {
	size, x := sizes(labels), 0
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

// refine moves one vertex at a time while that lowers Σ conductance^p. A low power
// first tidies all parts; a high one then serves the worst.
func refine(g *graph.Graph, p Partition) Partition {
	tally := g.NewTally(p.Labels)
	if tally == nil {
		return p
	}
	size, affinity, cut := sizes(p.Labels), make([]float64, p.Count), make([]float64, p.Count)
	for part := range cut {
		cut[part] = p.Conductance[part] * p.Weights[part]
	}
	for _, squarings := range []int{2, 5} {
		scale := 1 / (p.Worst() + slack) // keeps the powers in range
		cost := func(cut, weight float64) float64 {
			power := cut / weight * scale
			for range squarings {
				power *= power
			}
			return power
		}
		costs := make([]float64, p.Count)
		for part := range costs {
			costs[part] = cost(cut[part], tally.Weights[part])
		}
		sweep := func() {
			for x, w := range g.Weights() {
				from := int(tally.Class[x])
				if size[from] == 1 {
					continue
				}
				tally.Affinity(x, affinity)
				shared := w - tally.Self[x]
				left := cut[from] - shared + 2*affinity[from]
				best, top := from, costs[from]*(1-slack)-cost(left, tally.Weights[from]-w)
				for to, weight := range tally.Weights {
					if rise := cost(cut[to]+shared-2*affinity[to], weight+w) - costs[to]; rise < top && to != from {
						best, top = to, rise
					}
				}
				if best != from {
					cut[from], cut[best] = left, cut[best]+shared-2*affinity[best]
					size[from], size[best] = size[from]-1, size[best]+1
					tally.Move(x, best)
					costs[from], costs[best] = cost(cut[from], tally.Weights[from]), cost(cut[best], tally.Weights[best])
				}
			}
		}
		for range sweeps(g)/2 + 1 {
			if !tally.InTurn(sweep, size, cut, costs) {
				break
			}
		}
		if candidate := measurePartition(g, tally.Clone()); candidate.Worst() <= p.Worst() {
			p = candidate
		}
	}
	return p
}
