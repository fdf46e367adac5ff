package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
)

// triedCounts are the numbers of parts that Choose compares.
var triedCounts = []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 24, 28, 32, 37, 43, 50}

// sampledPairs is the number of pairs on which they are compared, in a large graph.
const sampledPairs = 25_000

// Rival is a number of parts that Choose tried, with its merit as a fraction of the chosen number's.
type Rival struct {
	Parts int
	Merit float64
}

// Choose returns the partition of Split for the best number of parts, and the other numbers, the best first.
func (p Problem) Choose(ctx context.Context) (Partition, []Rival, error) {
	if p.Graph.Size() == 1 {
		whole, err := p.Split(ctx, 1)
		return whole, nil, err
	}
	ladder, err := p.ladder(ctx)
	if err != nil {
		return Partition{}, nil, err
	}
	tried := merits(ladder)
	slices.SortStableFunc(tried, func(a, b Rival) int { return cmp.Compare(b.Merit, a.Merit) })
	rivals := tried[1:]
	for i := range rivals {
		rivals[i].Merit /= tried[0].Merit
	}
	best, err := p.Split(ctx, tried[0].Parts)
	return best, rivals, err
}

// ladder returns rough partitions into 2, 3, 4 and more parts. Those of a large graph are of a sample of its pairs.
func (p Problem) ladder(ctx context.Context) ([]Partition, error) {
	most := max(2, min(p.Graph.Size()/3, 2*len(p.Eigenvalues)))
	counts := slices.DeleteFunc(slices.Clone(triedCounts), func(parts int) bool { return parts > most })
	even, sweeps := isEven(p.Graph), 3
	if p.Graph.Size() > 2*sampledPairs || p.Graph.Entries() > 40*sampledPairs {
		p, sweeps = p.sampled(), 0
	}
	ladder := make([]Partition, len(counts))
	err := p.each(ctx, len(counts), func(i int) {
		var found []Partition
		for number, r := range p.recipes(counts[i])[:3] {
			found = append(found, p.round(r, counts[i], 1+10/counts[i], uint64(number)))
		}
		ladder[i] = refine(p.Graph, judge(found, even), sweeps)
	})
	if err != nil {
		return nil, err
	}
	// Merging the next finer partition mends a count at which k-means was unlucky.
	for i := len(ladder) - 2; i >= 0 && ctx.Err() == nil; i-- {
		merged := refine(p.Graph, measure(p.Graph, merge(ladder[i+1], counts[i])), sweeps/2)
		if merged.Modularity() > ladder[i].Modularity() && merged.leakage() < ladder[i].leakage() {
			ladder[i] = merged
		}
	}
	return ladder, ctx.Err()
}

// sampled returns the problem of some random pairs, each with two vertices of its own.
func (p Problem) sampled() Problem {
	var pairs graph.Entries
	var ends []int32
	for i, pair := range p.Graph.Draw(random.NewKey(p.Seed, "cluster counts").Stream(), sampledPairs) {
		if pair[0] != pair[1] || i < triedCounts[len(triedCounts)-1] { // which leaves enough ends for any count
			pairs.Row, pairs.Col = append(pairs.Row, int32(len(ends))), append(pairs.Col, int32(len(ends)+1))
			ends = append(ends, pair[:]...)
		}
	}
	p.Graph, p.Vectors = NewLinks(graph.Pairs(len(ends), pairs, 0)), p.Vectors.SelectRows(ends)
	return p
}

// merits compares partitions into ever more parts. Modularity alone would cut any large cluster into pieces. So
// it is multiplied by a power of the jump: the factor by which the mean cut of every finer partition, with over
// a tenth more parts, exceeds this one's. Fewer parts are slightly preferred.
func merits(ladder []Partition) []Rival {
	const floor, jumpPower, countPower = 0.002, 1.5, -0.1
	tried := make([]Rival, len(ladder))
	for i, p := range ladder {
		var jumps []float64
		for _, finer := range ladder[i+1:] {
			if finer.Count > p.Count+p.Count/10 {
				jumps = append(jumps, (finer.meanCut()+floor)/(p.meanCut()+floor))
			}
		}
		merit := max(1e-9, p.Modularity()) * math.Pow(float64(p.Count), countPower)
		if jumps != nil {
			merit *= math.Pow(slices.Min(jumps), jumpPower)
		}
		tried[i] = Rival{p.Count, merit}
	}
	return tried
}
