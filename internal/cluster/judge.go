package cluster

import (
	"cmp"
	"math"
	"slices"
)

// score compares partitions into equally many parts. It is the product of three figures: the entropy of the parts'
// sizes, the fraction of the uncertainty about one end's part that a pair's other end removes, and the
// assortativity. So a part that is a small knot adds little, however tight it is.
func (p Partition) score() float64 {
	if p.information == 0 {
		return 0
	}
	return entropy(p.sizes) * p.information / entropy(p.weights) * (1 - p.leakage())
}

// judge picks one of several partitions into equally many parts. The first aims at a small normalised cut.
// That is worth seeking only in an even graph.
func judge(found []Partition, even bool) Partition {
	chosen := consensus(found)
	if even && isFarCleaner(found[0], chosen) {
		return found[0]
	}
	return chosen
}

// isEven reports whether every vertex has several pairs, and none far fewer than the median, as in a graph of
// nearest rows. In other graphs the cleanest cuts only trim off the fringe.
func isEven(g *Links) bool {
	weights := slices.Sorted(slices.Values(g.weights))
	return weights[0]*float64(g.Entries()) >= 4 && 3*weights[0] >= weights[len(weights)/2]
}

// consensus returns the partition that agrees most with those of high score. Small differences of score say
// little where many pairs cross, so there more partitions have a say.
func consensus(found []Partition) Partition {
	const tolerance, negligible = 0.2, 1e-3
	best := slices.MaxFunc(found, func(a, b Partition) int { return cmp.Compare(a.score(), b.score()) })
	top := best.score()
	if top == 0 {
		return best
	}
	var voters []Partition
	var votes []float64
	for _, p := range found {
		if vote := math.Pow(p.score()/top, 1/(tolerance*best.leakage()+1e-4)); vote > negligible {
			voters, votes = append(voters, p), append(votes, vote)
		}
	}
	support := slices.Clone(votes)
	for i, a := range voters {
		for j, b := range voters[:i] {
			agreement := adjustedRand(a, b)
			support[i] += votes[j] * agreement
			support[j] += votes[i] * agreement
		}
	}
	return voters[slices.Index(support, slices.Max(support))]
}

// isFarCleaner reports whether a partition cuts so much less than another that it is better in spite of its
// uneven parts. Information alone would halve a large blob sooner than part two small ones. The less of the
// other's information it keeps, the cleaner it must be, and it must keep a tenth.
func isFarCleaner(p, other Partition) bool {
	const tiny = 1e-6
	cleaner := (other.leakage() + tiny) / (p.leakage() + tiny)
	kept := p.information / other.information
	return cleaner >= 1.5 && kept*math.Sqrt(min(cleaner, 50)) >= 0.7
}

// adjustedRand returns the adjusted Rand index of two partitions: 1 if they are the same, and 0 by chance.
func adjustedRand(a, b Partition) float64 {
	both := make([]int, a.Count*b.Count)
	for x, part := range a.Class {
		both[int(part)*b.Count+int(b.Class[x])]++
	}
	pairsWithin := func(sizes ...int) (pairs float64) {
		for _, size := range sizes {
			pairs += float64(size) * float64(size-1) / 2
		}
		return pairs
	}
	inA, inB := pairsWithin(a.sizes...), pairsWithin(b.sizes...)
	byChance := inA * inB / pairsWithin(len(a.Class))
	if most := (inA + inB) / 2; most > byChance {
		return (pairsWithin(both...) - byChance) / (most - byChance)
	}
	return 1
}
