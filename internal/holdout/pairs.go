// Package holdout judges an embedding without labels, by pairs that it has not seen.
package holdout

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
)

// Test is true pairs, and the same ends paired at random, so that popularity alone earns nothing.
type Test struct {
	Pairs    [][2]int32
	shuffled [][2]int32
}

// NewTest takes at least one pair.
func NewTest(pairs [][2]int32, stream *rand.Rand) Test {
	const shuffles = 4
	t := Test{Pairs: pairs, shuffled: make([][2]int32, shuffles*len(pairs))}
	for i := range t.shuffled {
		t.shuffled[i] = [2]int32{pairs[stream.IntN(len(pairs))][0], pairs[stream.IntN(len(pairs))][1]}
	}
	return t
}

// AUC returns the probability that a true pair has a larger dot product than a random one. A tie
// counts as ½. A pair's first end is a row of first, and its other a row of second.
func (t Test) AUC(first, second dense.Matrix) float64 {
	negatives := dotProducts(first, second, t.shuffled)
	slices.Sort(negatives)
	halves := 0
	for _, score := range dotProducts(first, second, t.Pairs) {
		below, _ := slices.BinarySearch(negatives, score)
		notAbove := sort.Search(len(negatives), func(i int) bool { return negatives[i] > score })
		halves += below + notAbove
	}
	return float64(halves) / float64(2*len(t.Pairs)*len(negatives))
}

func dotProducts(first, second dense.Matrix, pairs [][2]int32) []float32 {
	products := make([]float32, len(pairs))
	for i, pair := range pairs {
		for j, value := range first.Row(int(pair[0])) {
			products[i] += value * second.At(int(pair[1]), j)
		}
	}
	return products
}

// Choose holds out a tenth of the eligible entries, and about 50,000 at most. It returns the distinct
// pairs that are held out, and a test for the entries that stay. Groups is 0 for a graph of pairs.
//
// A pair goes with all its repeats, in both directions, or the embedding would have seen it. A pair
// that is a vertex's last stays, so that the vertex keeps a vector.
func Choose(entries graph.Entries, groups, items int, eligible func(entry int) bool,
	key random.Key) (held [][2]int32, stays func(entry int) bool) {
	const most = 50_000
	// ends numbers the items after the groups.
	ends := func(i int) (a, b int32) { return entries.Row[i], entries.Col[i] + int32(groups) }
	code := func(i int) uint64 {
		a, b := ends(i)
		return uint64(min(a, b))<<32 | uint64(max(a, b))
	}
	oneIn := random.Key(max(10, len(entries.Row)/most))
	chosen := func(i int) bool { return eligible(i) && key.At(code(i))%oneIn == 0 }

	linked := make([]bool, groups+items)
	for i := range entries.Row {
		if a, b := ends(i); eligible(i) && !chosen(i) {
			linked[a], linked[b] = true, true
		}
	}
	needed := map[uint64]bool{}
	for i := range entries.Row {
		if a, b := ends(i); chosen(i) && (a == b || !linked[a] || !linked[b]) {
			linked[a], linked[b] = true, true
			needed[code(i)] = true
		}
	}
	isHeld := map[uint64]bool{}
	for i, row := range entries.Row {
		if chosen(i) && !needed[code(i)] && !isHeld[code(i)] {
			held = append(held, [2]int32{row, entries.Col[i]})
			isHeld[code(i)] = true
		}
	}
	return held, func(i int) bool { return !isHeld[code(i)] }
}
