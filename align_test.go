package eigenpair_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

// A cube's second eigenvalue repeats, so each seed gives the vectors another rotation.
func TestAlignUndoesARotation(t *testing.T) {
	cube := cubeOf(7)
	previous := modelToProbe(t, cube, precise(0.1))
	want := exportedMatrix(t, previous, eigenpair.ExportOptions{})
	for seed := range uint64(2) { // the second aligns with a model that is itself aligned
		mirrored := *cube
		mirrored.IDs = slices.Clone(cube.IDs)
		slices.Reverse(mirrored.IDs) // flipping every bit keeps the graph
		options := precise(0.1)
		options.K = 0
		options.Seed = 1 + seed
		options.Align = previous
		_, previous = saveAndLoad(t, modelToProbe(t, &mirrored, options))
		got := exportedMatrix(t, previous, eigenpair.ExportOptions{})
		for i := range cube.IDs {
			wantClose(t, "a row", got.RawRowView(len(cube.IDs)-1-i), want.RawRowView(i), 1e-3)
		}
	}
	if shared := previous.Info().AlignedOn; shared != len(cube.IDs) {
		t.Errorf("aligned on %d ids", shared)
	}
}

func TestAlignKeepsInnerProductsAtAnyWidth(t *testing.T) {
	innerProducts := func(f *mat.Dense) []float64 {
		var products mat.Dense
		products.Mul(f, f.T())
		return products.RawMatrix().Data
	}
	earlier := modelToProbe(t, cycleOf(10), plain(5))
	for _, k := range []int{3, 5, 9} {
		options := plain(k)
		want := exportedMatrix(t, modelToProbe(t, separatePaths(40), options), eigenpair.ExportOptions{})
		options.Align = earlier
		model := modelToProbe(t, separatePaths(40), options)
		got := exportedMatrix(t, model, eigenpair.ExportOptions{})
		wantClose(t, "inner products", innerProducts(got), innerProducts(want), 1e-4)
		if _, width := got.Dims(); width != max(k, 5) {
			t.Errorf("k = %d: exported %d columns", k, width)
		}
		wantNote(t, model.Info().Notes, "the earlier model's", k != 5)
		wantNote(t, model.Info().Notes, "too few", k == 9)
	}
	_, err := eigenpair.Embed(t.Context(), mixedTable(20), eigenpair.EmbedOptions{Align: earlier})
	wantRefusal(t, err, "needs shared ids")
}
