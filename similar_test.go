package eigenpair_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

func TestUnitVectorsWeighColumnsByTheirEigenvalues(t *testing.T) {
	pairs, _ := communities(120)
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 12})
	units, values := exportedMatrix(t, model, eigenpair.ExportOptions{}), model.Info().Eigenvalues
	units.Apply(func(_, j int, f float64) float64 { return float64(min(j, 1)) * values[j] * values[j] * f }, units)
	for i := range pairs.IDs {
		floats.Scale(1/floats.Norm(units.RawRowView(i), 2), units.RawRowView(i))
	}
	wantClose(t, "unit vectors", exportedMatrix(t, model, eigenpair.ExportOptions{Unit: true}).RawMatrix().Data,
		units.RawMatrix().Data, 1e-6)
}

// With one column beside the constant a cosine is only a sign, so the graph must decide.
func TestSimilarFindsTheNeighboursOnAChainWithTwoColumns(t *testing.T) {
	model := modelToProbe(t, separatePaths(10), eigenpair.EmbedOptions{K: 2})
	all := must(model.SimilarAll(t.Context(), eigenpair.SimilarOptions{N: 2}))(t)
	for i := 1; i < 9; i++ {
		got := []string{all.Lists[i].Neighbors[0].ID, all.Lists[i].Neighbors[1].ID}
		if !slices.Contains(got, all.Lists[i-1].ID) || !slices.Contains(got, all.Lists[i+1].ID) || all.Recall.Known() {
			t.Errorf("got %v, with recall %g", all.Lists[i], all.Recall)
		}
	}
}

// Both words lie exactly where "rain" does, but one was seen only once.
func TestSimilarDoubtsRareItemsOfGroups(t *testing.T) {
	messages := &eigenpair.Groups{
		GroupIDs: numberedIDs("m", 4), ItemIDs: []string{"rain", "brolly", "cloud", "sun"},
		Group: []int32{0, 0, 0, 1, 1, 2, 2, 3}, Item: []int32{0, 1, 2, 0, 2, 0, 2, 3},
	}
	model := modelToProbe(t, messages, plain(2))
	got := must(model.Similar(t.Context(), []string{"rain"}, eigenpair.SimilarOptions{}))(t)[0].Neighbors
	if got[0].ID != "cloud" || got[1].ID != "brolly" {
		t.Errorf("got %v", got)
	}
	units := exportedMatrix(t, model, eigenpair.ExportOptions{Unit: true})
	cosine := func(item int) float64 { return mat.Dot(units.RowView(0), units.RowView(item)) }
	cos := func(degrees float64) float64 { return math.Cos(degrees * math.Pi / 180) }
	wantClose(t, "cosines", []float64{cosine(2), cosine(1), cosine(3)}, []float64{1, cos(45 - 30), cos(45 + 60)}, 1e-5)
}

func TestSimilarListsEveryOtherAmongEquals(t *testing.T) {
	lists := must(
		modelToProbe(t, starOf(3), plain(4)).Similar(
			t.Context(),
			[]string{" 3 "},
			eigenpair.SimilarOptions{N: math.MaxInt},
		),
	)(t)
	var ids []string
	for _, neighbor := range lists[0].Neighbors {
		ids = append(ids, neighbor.ID)
	}
	if !slices.Equal(ids, []string{"0", "1", "2"}) {
		t.Errorf("got %v", lists[0].Neighbors)
	}
}

// The middle of a path lies at 0 in the second column, whatever sign rounding gives it.
func TestUnitVectorsDoNotMagnifyRounding(t *testing.T) {
	units := must(modelToProbe(t, separatePaths(5), plain(2)).Export(eigenpair.ExportOptions{Unit: true}))(t)
	wantClose(t, "the middle", units.Row(2), []float32{1, 0}, 0)
}

func TestSimilarRefusals(t *testing.T) {
	model := modelToProbe(t, topicalGroups(8, 12), plain(3))
	for id, words := range map[string]string{
		"g1": "add `On: groups`", "ghost": `which are "i0"`, "I1": `did you mean "i1", "i10"`,
	} {
		_, err := model.Similar(t.Context(), []string{id}, eigenpair.SimilarOptions{})
		wantRefusal(t, err, words)
	}
	_, err := model.Similar(t.Context(), nil, eigenpair.SimilarOptions{N: -1})
	wantRefusal(t, err, "at least 1")
}
