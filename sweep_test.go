package eigenpair_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func sweepOrFail(t *testing.T, input eigenpair.Input, labels []eigenpair.Label) *eigenpair.SweepResult {
	t.Helper()
	result := must(eigenpair.Sweep(t.Context(), input, labels, eigenpair.SweepOptions{}))(t)
	if slices.ContainsFunc(result.Settings,
		func(s eigenpair.Setting) bool { return !(s.Score <= result.Recommended.Score) }) {
		t.Errorf("%+v is not the best of %+v", result.Recommended, result.Settings)
	}
	return result
}

func TestSweepWithLabelsPicksTheLeastKThatHoldsTheClasses(t *testing.T) {
	pairs := plantedClusters(1, 64, 8, 0.02)
	got := sweepOrFail(t, pairs, labelsBy(pairs.IDs, func(i int) int { return i % 8 }))
	if best := got.Recommended; got.Measure != eigenpair.Accuracy || best.K != 8 || best.Teleport != 0.1 ||
		best.Score != 1 ||
		got.Settings[0].Score > 0.8 {
		t.Errorf("got %+v", got)
	}
}

func TestSweepWithoutLabelsScoresPairsThatItHasNotSeen(t *testing.T) {
	if got := sweepOrFail(t, plantedClusters(1, 128, 8, 0.02),
		nil); got.Measure != eigenpair.PairAUC || got.Recommended.Score < 0.88 ||
		got.Recommended.K < 8 {
		t.Errorf("planted clusters give %+v", got)
	}
	if got := sweepOrFail(t, topicalGroups(150, 60), nil); got.Recommended.Score < 0.75 {
		t.Errorf("topical groups give %+v", got)
	}
	// Random pairs, each listed in both directions, can only be told by having seen them.
	rng := rand.New(rand.NewPCG(1, 1))
	noise := joined(120, func(join func(a, b int)) {
		for i := range 1200 {
			other := rng.IntN(120)
			join(i%120, other)
			join(other, i%120)
		}
	})
	if got := sweepOrFail(t, noise, nil); got.Recommended.Score > 0.6 {
		t.Errorf("random pairs give %+v", got.Recommended)
	}
}

func TestSweepScoresATableAsEmbedWouldBuildIt(t *testing.T) {
	rng, values := rand.New(rand.NewPCG(1, 2)), make([]float32, 80)
	for i := range values {
		values[i] = float32(i/2%2) + float32(rng.NormFloat64())
	}
	table := tableOf(numberColumns("x", "y"), values...)
	labels, compared := labelsBy(table.IDs, func(i int) int { return i % 2 }), 0
	for _, s := range sweepOrFail(t, table, labels).Settings {
		if s.K == 4 && s.Teleport == 0.1 {
			model := modelToProbe(t, table, eigenpair.EmbedOptions{K: s.K, Neighbors: s.Neighbors})
			alone := probeOrFail(t, model, labels, eigenpair.ProbeOptions{NoSmoothing: true, NoFeatures: true})
			wantClose(t, "accuracy", []float64{s.Score}, floatsOf(alone.Accuracy), 1e-9)
			compared++
		}
	}
	if compared != 3 {
		t.Errorf("%d numbers of neighbours were tried, want 3", compared)
	}
}

func TestSweepTakesCodesOfClassesThatTwoColumnsPutInOrder(t *testing.T) {
	const classes, size = 24, 5
	stream := rand.New(rand.NewPCG(2, 2))
	pairs := joined(classes*size, func(join func(a, b int)) { // a chain of cliques
		for a := range classes * size {
			for b := a / size * size; b < a; b++ {
				join(a, b)
			}
			join(a, min(max(a+stream.IntN(8*size)-4*size, 0), classes*size-1))
		}
	})
	var labels []eigenpair.Label
	for i, id := range pairs.IDs {
		labels = append(labels, eigenpair.Label{ID: id, Class: fmt.Sprint(i / size)})
	}
	best := must(eigenpair.Sweep(t.Context(), pairs, labels, eigenpair.SweepOptions{}))(t).Recommended
	if !(best.Score >= 0.9) {
		t.Errorf("got %+v", best)
	}
}
