package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
)

// triedCounts are the numbers of parts that Choose compares first.
var triedCounts = []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 18, 21, 24, 28, 32, 37, 43, 50, 57, 64}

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
	tried, err := p.compareCounts(ctx)
	if err != nil {
		return Partition{}, nil, err
	}
	rivals := tried[1:]
	for i := range rivals {
		rivals[i].Merit /= tried[0].Merit
	}
	best, err := p.Split(ctx, tried[0].Parts)
	return best, rivals, err
}

// MayHaveMore reports whether a chosen number of parts is near the most that Choose can see.
func (p Problem) MayHaveMore(parts int) bool {
	isTruncated := len(p.Eigenvalues) == p.Vectors.Cols && p.Vectors.Cols < p.Graph.Size()
	return isTruncated && parts >= len(p.Eigenvalues) || parts >= triedCounts[len(triedCounts)-2]
}

// compareCounts returns numbers of parts with their merits, the best first. It takes wide steps among the larger
// numbers, and then fills in those around the best. A large graph is judged by a sample of its pairs.
func (p Problem) compareCounts(ctx context.Context) ([]Rival, error) {
	most := max(2, min(p.Graph.Size()/3, 2*len(p.Eigenvalues)))
	counts := slices.DeleteFunc(slices.Clone(triedCounts), func(parts int) bool { return parts > most })
	l := &ladder{problem: p, even: isEven(p.Graph), sweeps: 3}
	if p.Graph.Size() > 2*sampledPairs || p.Graph.Entries() > 40*sampledPairs {
		l.problem, l.sweeps = p.sampled(), 0
	}
	if err := l.add(ctx, counts); err != nil {
		return nil, err
	}
	at := slices.Index(counts, l.merits()[0].Parts)
	var between []int
	for parts := counts[max(0, at-1)] + 1; parts < counts[min(at+1, len(counts)-1)]; parts++ {
		if parts != counts[at] {
			between = append(between, parts)
		}
	}
	if err := l.add(ctx, between); err != nil {
		return nil, err
	}
	return l.merits(), nil
}

// A ladder holds rough partitions into ever more parts.
type ladder struct {
	problem Problem
	even    bool // whether the whole graph is
	sweeps  int  // for refining
	rungs   []Partition
}

// add gives the ladder a rung for each of some new counts.
func (l *ladder) add(ctx context.Context, counts []int) error {
	p, added := l.problem, make([]Partition, len(counts))
	err := p.each(ctx, len(counts), func(i int) {
		var found []Partition
		for number, r := range p.recipes(counts[i])[:3] {
			found = append(found, p.round(r, counts[i], 1+10/counts[i], uint64(number)))
		}
		added[i] = refine(p.Graph, judge(found, l.even), l.sweeps)
	})
	if err != nil {
		return err
	}
	l.rungs = append(l.rungs, added...)
	slices.SortFunc(l.rungs, func(a, b Partition) int { return a.Count - b.Count })
	// Merging the next finer partition mends a count at which k-means was unlucky.
	for i := len(l.rungs) - 2; i >= 0 && ctx.Err() == nil; i-- {
		rung := &l.rungs[i]
		if !slices.Contains(counts, rung.Count) && !slices.Contains(counts, l.rungs[i+1].Count) {
			continue
		}
		merged := refine(p.Graph, measure(p.Graph, merge(l.rungs[i+1], rung.Count)), l.sweeps/2)
		if merged.Modularity() > rung.Modularity() && merged.leakage() < rung.leakage() {
			*rung = merged
		}
	}
	return ctx.Err()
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

// merits returns those of the rungs, the best first. Modularity alone would cut any large cluster into pieces, so
// it is multiplied by a power of the rung's jump. Fewer parts are slightly preferred, and a mere knot is no cluster.
func (l *ladder) merits() []Rival {
	const (
		jumpPower, countPower = 1.5, -0.1
		manyChosen            = 16   // beyond this, the rough rungs have jumps by chance
		knot                  = 0.03 // of the mean part's weight
	)
	tried := make([]Rival, len(l.rungs))
	for i, p := range l.rungs {
		merit := max(1e-9, p.Modularity()) * math.Pow(l.jump(i), jumpPower) * math.Pow(float64(p.Count), countPower)
		merit *= math.Pow(max(1, float64(p.Count)/manyChosen), 2*countPower)
		if slices.Min(p.weights)*float64(p.Count) < knot {
			merit /= 2
		}
		tried[i] = Rival{p.Count, merit}
	}
	slices.SortStableFunc(tried, func(a, b Rival) int { return cmp.Compare(b.Merit, a.Merit) })
	return tried
}

// jump returns the factor by which the mean cut of every finer rung exceeds that of rung i. One bad part among many
// hardly moves the mean, so a rung with at most a tenth more parts counts only if its modularity is higher.
func (l *ladder) jump(i int) float64 {
	const floor = 0.002 // a cut below this is as good as none
	p := l.rungs[i]
	var jumps []float64
	for _, finer := range l.rungs[i+1:] {
		if finer.Count > p.Count+p.Count/10 || finer.Modularity() > p.Modularity() {
			jumps = append(jumps, (finer.meanCut()+floor)/(p.meanCut()+floor))
		}
	}
	if jumps == nil {
		return 1
	}
	return slices.Min(jumps)
}
