package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// MostChosen is the largest number of parts that Choose tries.
const MostChosen = 50

// Count is a number of parts that Choose tried, with its merit as a fraction of the best.
type Count struct {
	Parts int
	Merit float64
}

// Choose returns the partition of Split for the best number of parts, and the numbers tried, the best first.
func (p Problem) Choose(ctx context.Context) (Partition, []Count, error) {
	counts := []Count{{Parts: min(2, p.Graph.Size())}}
	for parts := 3; parts <= min(MostChosen, p.Graph.Size()/3, len(p.Eigenvalues)); parts += 1 + parts/12*2 {
		counts = append(counts, Count{Parts: parts})
	}
	for i := range counts {
		parts := counts[i].Parts
		rough, err := p.best(ctx, parts, p.recipes(parts)[:2])
		if err != nil {
			return Partition{}, nil, err
		}
		counts[i].Merit = rough.merit()
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return cmp.Compare(b.Merit, a.Merit) })
	top := counts[0].Merit
	for i := range counts {
		counts[i].Merit /= top
	}
	best, err := p.Split(ctx, counts[0].Parts)
	return best, counts[1:], err
}

// merit judges partitions with any numbers of parts. It is positive.
func (p Partition) merit() float64 {
	const least = 1e-9
	if p.Modularity() <= least {
		return least
	}
	share, byChance := p.crossing()
	return p.Modularity() / math.Pow(share/byChance+0.003, 0.35)
}
