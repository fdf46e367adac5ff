package eigenpair

import (
	"slices"
	"sort"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
)

// judgeByPairs holds out a tenth of the eligible pairs, and scores how well their cosines
// rank above those of the same ends paired at random, so that popularity alone earns
// nothing. For groups, a pair is a group and one of its items.
func (r *SweepResult) judgeByPairs(m *Model, entries graph.Entries, eligible func(entry int) bool) (judge, error) {
	const shuffles = 4
	key := random.NewKey(m.info.Seed, "held-out pairs")
	held, keeps := holdOut(m, entries, eligible, key)
	if len(held) < 2 {
		return judge{}, badInput("%d pairs are too few to hold some out; give labels", len(entries.Row))
	}
	var shuffled [][2]int32
	for rng := key.Stream(); len(shuffled) < shuffles*len(held); {
		shuffled = append(shuffled, [2]int32{held[rng.IntN(len(held))][0], held[rng.IntN(len(held))][1]})
	}
	r.Measure, r.Baseline, r.TestSize = PairAUC, 0.5, len(held)
	return judge{keeps: keeps, score: func(m *Model) (float64, error) {
		units := func(c *collection) dense.Matrix {
			vectors := m.vertexVectors(c).Clone()
			m.makeUnit(vectors)
			return vectors
		}
		rows, cols := units(m.items), units(m.items)
		if m.groups != nil {
			rows = units(m.groups)
		}
		return auc(cosines(rows, cols, held), cosines(rows, cols, shuffled)), nil
	}}, nil
}

// holdOut chooses distinct pairs, and returns them with a test for the entries that stay.
// A pair goes with all its repeats, in both directions, or the embedding would have seen
// it. A pair that is a vertex's last stays, so that the vertex keeps a vector.
func holdOut(m *Model, entries graph.Entries, eligible func(entry int) bool, key random.Key) (held [][2]int32, keeps func(entry int) bool) {
	const most = 50_000
	offset := int32(m.info.Groups) // numbers the items after the groups
	code := func(i int) uint64 {
		a, b := entries.Row[i], entries.Col[i]+offset
		return uint64(min(a, b))<<32 | uint64(max(a, b))
	}
	oneIn := random.Key(max(10, len(entries.Row)/most))
	chosen := func(i int) bool { return eligible(i) && key.At(code(i))%oneIn == 0 }

	linked, needed := make([]bool, int(offset)+m.vertices()), map[uint64]bool{}
	for i, a := range entries.Row {
		if eligible(i) && !chosen(i) {
			linked[a], linked[entries.Col[i]+offset] = true, true
		}
	}
	for i, a := range entries.Row {
		if b := entries.Col[i] + offset; chosen(i) && (a == b || !linked[a] || !linked[b]) {
			linked[a], linked[b], needed[code(i)] = true, true, true
		}
	}
	out := map[uint64]bool{}
	for i, a := range entries.Row {
		if chosen(i) && !needed[code(i)] && !out[code(i)] {
			held, out[code(i)] = append(held, [2]int32{a, entries.Col[i]}), true
		}
	}
	return held, func(i int) bool { return !out[code(i)] }
}

func cosines(rows, cols dense.Matrix, pairs [][2]int32) []float32 {
	products := make([]float32, len(pairs))
	for i, pair := range pairs {
		for j, value := range rows.Row(int(pair[0])) {
			products[i] += value * cols.At(int(pair[1]), j)
		}
	}
	return products
}

// auc returns the probability that a positive scores above a negative; a tie counts as ½.
func auc(positives, negatives []float32) float64 {
	slices.Sort(negatives)
	halves := 0
	for _, score := range positives {
		below, _ := slices.BinarySearch(negatives, score)
		halves += below + sort.Search(len(negatives), func(i int) bool { return negatives[i] > score })
	}
	return float64(halves) / float64(2*len(positives)*len(negatives))
}
