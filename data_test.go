package eigenpair_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

// Single-vector Lanczos misses repeated eigenvalues here, and ends at 0.912.
func TestEmbedFindsEveryEigenvalueOfDBLP(t *testing.T) {
	pairs := must(dataset.ReadPairs(t.Context(), dataPath(t, "dblp", "pairs.tsv"), dataset.Options{}))(t)
	info := modelToProbe(t, pairs, eigenpair.EmbedOptions{}).Info()
	wantClose(t, "λ_64 and components", []float64{info.Eigenvalues[63], float64(info.Components)},
		[]float64{0.9154, 3638}, 1e-4)
}

// pairsAmong returns the pairs of which both ends are kept.
func pairsAmong(pairs *eigenpair.Pairs, kept []bool) *eigenpair.Pairs {
	among, numbers := &eigenpair.Pairs{}, map[int32]int32{}
	number := func(item int32) int32 {
		if _, seen := numbers[item]; !seen {
			numbers[item], among.IDs = int32(len(among.IDs)), append(among.IDs, pairs.IDs[item])
		}
		return numbers[item]
	}
	for i, a := range pairs.First {
		if b := pairs.Second[i]; kept[a] && kept[b] {
			among.First, among.Second = append(among.First, number(a)), append(among.Second, number(b))
		}
	}
	return among
}

func TestItemsAddedByApplyAreLabelledAsWellAsEmbeddedOnes(t *testing.T) {
	pairs := must(dataset.ReadPairs(t.Context(), dataPath(t, "lastfm-asia", "pairs.tsv"), dataset.Options{}))(t)
	set := loadLabelledSet(t, "lastfm-asia", "pairs.tsv", 0)
	stream, kept := rand.New(rand.NewPCG(1, 1)), make([]bool, len(pairs.IDs))
	for i := range kept {
		kept[i] = stream.IntN(10) > 0
	}
	rest := pairsAmong(pairs, kept)
	train := slices.DeleteFunc(slices.Clone(set.train),
		func(l eigenpair.Label) bool { return !slices.Contains(rest.IDs, l.ID) })
	partial := probeOrFail(t, modelToProbe(t, rest, eigenpair.EmbedOptions{}), train, eigenpair.ProbeOptions{}).Model
	added := must(partial.Apply(t.Context(), pairs, eigenpair.ApplyOptions{}))(t).Vectors

	truth, right := map[string]string{}, 0.0
	for _, label := range slices.Concat(set.train, set.test) {
		truth[label.ID] = label.Class
	}
	var test []eigenpair.Label
	for i, id := range added.IDs {
		test = append(test, eigenpair.Label{ID: id, Class: truth[id]})
		if added.Labels[i] == truth[id] {
			right++
		}
	}
	applied, embedded := right/float64(len(test)), float64(
		probeOrFail(t, set.model, train, eigenpair.ProbeOptions{Test: test}).Accuracy,
	)
	t.Logf("of %d items, %.4f are right when applied and %.4f when embedded", len(test), applied, embedded)
	if len(test) < 600 || !(math.Abs(applied-embedded) <= 0.02) {
		t.Error("want at least 600 items, and accuracies within 0.02")
	}
}

func TestSimilarWordsMakeSense(t *testing.T) {
	model := loadLabelledSet(t, "sms-spam", "groups.tsv", 0).model
	for id, want := range map[string]string{"prize": "guaranteed", "happy": "birthday", "sorry": "later"} {
		got := must(model.Similar(t.Context(), []string{id}, eigenpair.SimilarOptions{N: 5}))(t)[0].Neighbors
		if !slices.ContainsFunc(got, func(n eigenpair.Neighbor) bool { return n.ID == want }) {
			t.Errorf("%s is near %v, but not %s", id, got, want)
		}
	}
}

func TestSimilarGroceriesMakeSense(t *testing.T) {
	baskets := must(dataset.ReadBaskets(t.Context(), dataPath(t, "groceries", "baskets.csv"), dataset.Options{}))(t)
	model := modelToProbe(t, baskets, eigenpair.EmbedOptions{})
	for id, want := range map[string]string{
		"flour": "baking powder", "detergent": "softener", "whole milk": "butter", "red/blush wine": "prosecco",
	} {
		got := must(model.Similar(t.Context(), []string{id}, eigenpair.SimilarOptions{N: 4}))(t)[0].Neighbors
		if !slices.ContainsFunc(got, func(n eigenpair.Neighbor) bool { return n.ID == want }) {
			t.Errorf("%s is near %v, but not %s", id, got, want)
		}
	}
}
