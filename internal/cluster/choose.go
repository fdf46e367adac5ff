package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	mostChosen = 50
	// sampledPairs is the number of pairs on which the numbers of parts are compared, in a larger graph.
	sampledPairs = 25_000
)

// Rival is a number of parts that Choose tried, with its merit as a fraction of the chosen number's.
type Rival struct {
	Parts int
	Merit float64
}

// Choose returns the partition of Split for the best number of parts, and the other numbers, the best first.
func (p Problem) Choose(ctx context.Context) (Partition, []Rival, error) {
	tried := []Rival{{Parts: min(2, p.Graph.Size())}}
	for parts := 3; parts <= min(mostChosen, p.Graph.Size()/3, len(p.Eigenvalues)); parts += 1 + parts/12*2 {
		tried = append(tried, Rival{Parts: parts})
	}
	rough := p.roughSplitter()
	if err := p.each(ctx, len(tried), func(i int) { tried[i].Merit = rough(tried[i].Parts).merit() }); err != nil {
		return Partition{}, nil, err
	}
	slices.SortStableFunc(tried, func(a, b Rival) int { return cmp.Compare(b.Merit, a.Merit) })
	rivals := tried[1:]
	for i := range rivals {
		rivals[i].Merit /= tried[0].Merit
	}
	best, err := p.Split(ctx, tried[0].Parts)
	return best, rivals, err
}

// roughSplitter returns a quick stand-in for Split. Its cost does not grow beyond that for a sample of the pairs.
func (p Problem) roughSplitter() func(parts int) Partition {
	isLarge := p.Graph.Size() > 2*sampledPairs || p.Graph.Entries() > 40*sampledPairs
	small := p
	if isLarge {
		small = p.sampled()
	}
	return func(parts int) Partition {
		var found []Partition
		for i, r := range p.recipes(parts)[:3] {
			found = append(found, small.round(r, parts, 2, uint64(i)))
		}
		if isLarge {
			return judge(found)
		}
		return refine(p.Graph, judge(found), 3)
	}
}

// sampled returns the problem of some random pairs, each with two vertices of its own.
func (p Problem) sampled() Problem {
	var pairs graph.Entries
	var ends []int32
	for i, pair := range p.Graph.Draw(random.NewKey(p.Seed, "cluster counts").Stream(), sampledPairs) {
		pairs.Row, pairs.Col = append(pairs.Row, int32(2*i)), append(pairs.Col, int32(2*i+1))
		ends = append(ends, pair[:]...)
	}
	p.Graph, p.Vectors = graph.Pairs(len(ends), pairs, 0), p.Vectors.SelectRows(ends)
	return p
}

// merit judges partitions with any numbers of parts. It is positive.
func (p Partition) merit() float64 {
	return max(1e-9, p.Modularity()) / math.Pow(p.leakage()+0.003, 0.35)
}
