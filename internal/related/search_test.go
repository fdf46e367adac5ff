package related

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

func randomUnits(n, k int, stream *rand.Rand) dense.Matrix {
	units := dense.New(n, k)
	for i := range n {
		row := units.Row(i)
		for j := range row {
			row[j] = float32(stream.NormFloat64())
		}
		length := float32(math.Sqrt(float64(kernel.Dot32(row, row))))
		for j := range row {
			row[j] /= length
		}
	}
	return units
}

func TestListsAreTheBestOfAllScores(t *testing.T) {
	const groups, items, count = 120, 90, 12
	stream := rand.New(rand.NewPCG(3, 4))
	units := randomUnits(items, 5, stream)
	var entries graph.Entries
	var holds [groups][items]float64
	var sizes [groups]float64
	for i := range 500 { // some items are in many groups and some in one, so both steps are needed
		group, item := i%groups, i
		if i >= items {
			item = stream.IntN(1 + stream.IntN(items))
		}
		entries.Row, entries.Col = append(entries.Row, int32(group)), append(entries.Col, int32(item))
		sizes[group] += 1 - holds[group][item]
		holds[group][item] = 1
	}
	shared := func(a, b int) (sum float64) {
		for group, size := range sizes {
			sum += holds[group][a] * holds[group][b] / math.Sqrt(size)
		}
		return sum
	}
	mean := 0.0
	for item := range items {
		mean += shared(item, item) / items
	}
	spectrum := spectral.Spectrum{Values: []float64{1, 0.8, 0.7, 0.6, 0.5}}
	score := func(a, b int) float64 {
		overlap := shared(a, b) / math.Sqrt((shared(a, a)+mean)*(shared(b, b)+mean))
		cosine := float64(kernel.Dot32(units.Row(a), units.Row(b)))
		return (overlap + 0.1) / 1.1 * math.Exp(-9*0.8*4/20*(1-cosine)/2)
	}

	search := NewSearch(units, OfItems(groups, items, entries, spectrum))
	quick := *search
	quick.mostHolders = 4 // what it finds without the larger groups still has its whole score
	hasty, _ := quick.Exact(t.Context(), []int32{0, 1, 2, 3}, count, silent)
	for self, list := range hasty {
		for _, neighbor := range list {
			if want := score(self, int(neighbor.Item)); !(math.Abs(float64(neighbor.Score)-want) < 1e-5) {
				t.Fatalf("item %d, in haste: got %v, want %g", self, neighbor, want)
			}
		}
	}

	lists, recall, err := search.All(t.Context(), count, 0, silent)
	if err != nil || !math.IsNaN(recall) {
		t.Fatal(recall, err)
	}
	for self, list := range lists {
		var want []float64
		for other := range items {
			if other != self {
				want = append(want, -score(self, other))
			}
		}
		slices.Sort(want)
		for rank := range count {
			got := float64(list[rank].Score)
			if !(math.Abs(got+want[rank]) < 1e-5 && math.Abs(got-score(self, int(list[rank].Item))) < 1e-5) {
				t.Fatalf("item %d, rank %d: got %v, want %g", self, rank, list[rank], -want[rank])
			}
		}
	}
}

func TestAnApproximateSearchReportsItsTrueRecall(t *testing.T) {
	const n, count = 15_000, 5
	s := NewSearch(randomUnits(n, 6, rand.New(rand.NewPCG(5, 6))), nil)
	lists, reported, err := s.All(t.Context(), count, 0, silent)
	if err != nil {
		t.Fatal(err)
	}
	var things []int32
	for thing := int32(0); thing < n; thing += 10 {
		things = append(things, thing)
	}
	exact, _ := s.Exact(t.Context(), things, count, silent)
	recall := 0.0
	for i, thing := range things {
		for _, neighbor := range exact[i] {
			if slices.Contains(lists[thing], neighbor) {
				recall += 1 / float64(count*len(things))
			}
		}
	}
	if !(recall > 0.94 && recall < 0.999 && math.Abs(reported-recall) < 0.015) {
		t.Errorf("the recall is %g, and %g was reported", recall, reported)
	}
}
