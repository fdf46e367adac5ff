package eigenpair_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

// changed returns the pairs with one in a hundred joined to another item, and with a new component.
func changed(pairs *eigenpair.Pairs) *eigenpair.Pairs {
	const clique = 12
	stream, n := rand.New(rand.NewPCG(5, 6)), int32(len(pairs.IDs))
	other := &eigenpair.Pairs{
		IDs:     slices.Concat(pairs.IDs, numberedIDs("new", clique)),
		First:   slices.Clone(pairs.First),
		Second:  slices.Clone(pairs.Second),
		Weights: slices.Clone(pairs.Weights),
	}
	for range len(other.Second) / 100 {
		other.Second[stream.IntN(len(other.Second))] = stream.Int32N(n)
	}
	for a := range int32(clique) {
		for b := range a {
			other.First, other.Second = append(other.First, n+a), append(other.Second, n+b)
			other.Weights = append(other.Weights, 1)
		}
	}
	return other
}

// withWork also returns the solver's count of its products.
func withWork(t *testing.T, input eigenpair.Input, options eigenpair.EmbedOptions) (*eigenpair.Model, int64) {
	var work int64
	options.Progress = func(task string, done, _ int64) {
		if task == "solving" {
			work = done
		}
	}
	model := modelToProbe(t, input, options)
	return model, work
}

// The new component has the top eigenvalue, and the earlier vectors know nothing of it.
func TestARefreshFindsWhatAFreshSolveDoes(t *testing.T) {
	for _, c := range []struct{ items, oldK, k int }{{600, 6, 7}, {600, 8, 0}, {10_200, 7, 0}, {10_200, 7, 2}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			pairs, _ := communities(c.items)
			settings := eigenpair.EmbedOptions{K: c.oldK, Teleport: new(0.05), Tolerance: 5e-5, Seed: 3}
			_, old := saveAndLoad(t, modelToProbe(t, pairs, settings))
			refreshed := modelToProbe(t, changed(pairs), eigenpair.EmbedOptions{From: old, K: c.k})
			info := refreshed.Info()
			if info.Teleport != 0.05 || info.Tolerance != 5e-5 || info.Seed != 3 || info.AlignedOn != c.items {
				t.Errorf("the settings were not kept: %+v", info)
			}
			settings.K, settings.Align = info.K, old
			fresh := modelToProbe(t, changed(pairs), settings)
			wantClose(t, "eigenvalues", info.Eigenvalues, fresh.Info().Eigenvalues, 1e-5)
			products := func(model *eigenpair.Model) []float64 {
				f := exportedMatrix(t, model, eigenpair.ExportOptions{})
				var products mat.VecDense
				products.MulVec(f, f.RowView(0))
				return products.RawVector().Data
			}
			wantClose(t, "inner products", products(refreshed), products(fresh), 0.1)
		})
	}
}

func TestARefreshTakesLessWorkAndKeepsTheVectors(t *testing.T) {
	pairs, _ := communities(10_200)
	_, old := saveAndLoad(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 12}))
	pairs.Weights[0] *= 2
	_, fresh := withWork(t, pairs, eigenpair.EmbedOptions{K: 12})
	refreshed, work := withWork(t, pairs, eigenpair.EmbedOptions{From: old})
	if work == 0 || work > fresh/2 {
		t.Errorf("a refresh took %d products, and a fresh solve %d", work, fresh)
	}
	vectors := func(model *eigenpair.Model) []float32 {
		return must(model.Export(eigenpair.ExportOptions{}))(t).Row(5000)
	}
	wantClose(t, "a vector", vectors(refreshed), vectors(old), 0.05)
}

func TestARefreshKeepsEachKindsSettings(t *testing.T) {
	for name, c := range map[string]struct {
		input   eigenpair.Input
		options eigenpair.EmbedOptions
	}{
		"groups": {topicalGroups(100, 160), eigenpair.EmbedOptions{K: 4}},
		"table":  {mixedTable(150), eigenpair.EmbedOptions{K: 5, Neighbors: 7, Standardize: true}},
		"noise":  {mixedTable(150), eigenpair.EmbedOptions{K: 3, Noise: 2, Views: 3, Seed: 5}},
		"chain":  {separatePaths(600), eigenpair.EmbedOptions{K: 3}},
	} {
		old := modelToProbe(t, c.input, c.options)
		got, want := modelToProbe(t, c.input, eigenpair.EmbedOptions{From: old}).Info(), old.Info()
		if got.Neighbors != want.Neighbors || got.Standardize != want.Standardize || got.Items != want.Items {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		wantClose(t, name, got.Eigenvalues, want.Eigenvalues, 1e-5)
	}
}

func TestARefreshRefusesAnotherSortOfModel(t *testing.T) {
	old := modelToProbe(t, topicalGroups(40, 120), eigenpair.EmbedOptions{K: 4})
	_, err := eigenpair.Embed(t.Context(), cycleOf(30), eigenpair.EmbedOptions{From: old})
	wantRefusal(t, err, "was made from groups, and the input is read as pairs")
	_, err = eigenpair.Embed(t.Context(), topicalGroups(40, 120), eigenpair.EmbedOptions{From: must(old.ForApply())(t)})
	wantRefusal(t, err, "holds only what apply needs")
}
