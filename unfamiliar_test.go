package eigenpair_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// randomEncoder is enough for these tests, since random features keep distances.
var randomEncoder = eigenpair.TrainOptions{Encoder: eigenpair.MLP, K: 4, MaxSteps: new(0)}

// wantUnfamiliar takes a model from no labels to a guarantee, and applies it to input that ends with some broken
// things. Those must be named and not accepted, and nine in ten of the others accepted.
func wantUnfamiliar(t *testing.T, model *eigenpair.Model, labels []eigenpair.Label, input eigenpair.Input, broken int) {
	t.Helper()
	a := newAnalyst(t, model, labels)
	given := a.label(nil, eigenpair.SuggestOptions{})
	given = append(given, a.label(given, eigenpair.SuggestOptions{})...)
	_, probed := saveAndLoad(t, a.probe(given, eigenpair.ProbeOptions{MaxError: 0.2, Test: a.check(given, 80)}).Model)
	models := []*eigenpair.Model{probed}
	if reduced, err := probed.ForApply(); err == nil {
		_, reduced = saveAndLoad(t, reduced)
		models = append(models, reduced)
		_, err = reduced.Suggest(t.Context(), nil, eigenpair.SuggestOptions{})
		wantRefusal(t, err, "ForApply")
	}
	for _, model := range models {
		applied := must(model.Apply(t.Context(), input, eigenpair.ApplyOptions{}))(t)
		v := applied.Vectors
		ordinary, accepted := len(v.IDs)-broken, 0
		for i, id := range v.IDs {
			accepted += oneIf(v.Accepted[i])
			isNamed := slices.Contains(applied.Unfamiliar, id)
			if i >= ordinary && (!isNamed || v.Accepted[i] || !(v.Confidences[i] <= 0.5)) {
				t.Errorf("%s has the confidence %g, and is accepted: %t", id, v.Confidences[i], v.Accepted[i])
			}
		}
		if 10*accepted < 9*ordinary || len(applied.Unplaced) > 0 {
			t.Errorf("%d of %d ordinary things are accepted; %v are unfamiliar", accepted, ordinary, applied.Unfamiliar)
		}
	}
}

func TestBrokenRowsAreUnfamiliar(t *testing.T) {
	table, labels := threeClouds(300, 1)
	fresh, _ := threeClouds(100, 2)
	fresh.IDs = append(fresh.IDs, "far", "huge", "one wrong cell")
	fresh.Values = append(fresh.Values, 5000, 5000, math.MaxFloat32/1e6, 0, 0, -40)
	for name, makeModel := range map[string]func(t *testing.T) *eigenpair.Model{
		"table": func(t *testing.T) *eigenpair.Model { return modelToProbe(t, table, eigenpair.EmbedOptions{K: 6}) },
		"noise": func(t *testing.T) *eigenpair.Model {
			return modelToProbe(t, table, eigenpair.EmbedOptions{K: 4, Noise: 1, Views: 2})
		},
		"encoder": func(t *testing.T) *eigenpair.Model {
			return trained(t, table, randomEncoder)
		},
	} {
		t.Run(name, func(t *testing.T) { wantUnfamiliar(t, makeModel(t), labels, fresh, 3) })
	}
	t.Run("features", func(t *testing.T) {
		pairs := &eigenpair.Pairs{IDs: table.IDs}
		for i := range int32(297) {
			pairs.First, pairs.Second = append(pairs.First, i), append(pairs.Second, i+3)
		}
		input := &eigenpair.PairsWithFeatures{Pairs: pairs, Features: table}
		model := modelToProbe(t, input, eigenpair.EmbedOptions{K: 6})
		wantUnfamiliar(t, model, labels, &eigenpair.PairsWithFeatures{Features: fresh}, 3)
	})
}

func TestAStoredRowThatIsBrokenIsNeverAcceptedThoughItRepeats(t *testing.T) {
	table, labels := threeClouds(300, 1)
	for i := range 6 {
		table.Values[200+i] = -999
	}
	a := newAnalyst(t, modelToProbe(t, table, eigenpair.EmbedOptions{K: 6, NoStandardize: true}), labels)
	result := a.probe(labels[:30], eigenpair.ProbeOptions{MaxError: 0.2, Test: a.check(labels[:30], 80)})
	for _, p := range result.Predictions[100:103] {
		if p.Accepted || !slices.Contains(result.Guarantee.Unfamiliar, p.ID) || result.Guarantee.Coverage < 0.9 {
			t.Errorf("got %+v, under %+v", p, result.Guarantee)
		}
	}
}

func TestABrokenImageIsUnfamiliar(t *testing.T) {
	images, labels := stripes(300)
	fresh, _ := stripes(60)
	fresh.IDs = append(fresh.IDs, "chequered")
	for pixel := range 36 {
		fresh.Pixels = append(fresh.Pixels, byte(255*((pixel+pixel/6)%2)))
	}
	wantUnfamiliar(t, trained(t, images, randomEncoder), labels, fresh, 1)
}

func TestAForeignMessageIsUnfamiliar(t *testing.T) {
	const foreign = "der schnelle braune fuchs springt the"
	messages, labels := twoTopics(340)
	model := modelToProbe(t, textOf(messages[:300]), eigenpair.EmbedOptions{K: 4})
	wantUnfamiliar(t, model, labels, textOf(append(messages[300:], "ham1 ham2 the novelty", foreign)), 1)

	path := filepath.Join(t.TempDir(), "model")
	must(path, model.Save(path))(t)
	closed := must(eigenpair.Load(path))(t)
	must(path, closed.Close())(t)
	for _, model := range []*eigenpair.Model{model, closed} {
		for message, want := range map[string]bool{foreign: true, "ham1 ham2 the novelty novelty novelty": false} {
			if got := must(model.ApplyText(message))(t).Unfamiliar; got != want {
				t.Errorf("%q is unfamiliar: %t", message, got)
			}
		}
	}
}

func TestWhatNoLabelReachesIsNeverAccepted(t *testing.T) {
	pairs, labels := communities(600)
	pairs.IDs = append(pairs.IDs, "isle", "islet")
	pairs.First, pairs.Second = append(pairs.First, 600), append(pairs.Second, 601)
	pairs.Weights = append(pairs.Weights, 1)
	a := newAnalyst(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8}), labels, parseLabels("isle=far islet=far"))
	result := a.probe(labels[:60], eigenpair.ProbeOptions{MaxError: 0.2, Test: a.check(labels[:60], 100)})
	if g := result.Guarantee; !slices.Equal(g.Unfamiliar, []string{"isle", "islet"}) || g.Accepted != 540 {
		t.Errorf("got %+v", g)
	}
	_, loaded := saveAndLoad(t, result.Model)
	onIsland := must(loaded.ApplyItem([]eigenpair.Link{{ID: "isle"}}))(t)
	bridge := must(loaded.ApplyItem([]eigenpair.Link{{ID: "isle"}, {ID: "0"}}))(t)
	if !onIsland.Unfamiliar || onIsland.Accepted || !(onIsland.Confidence < 0.17) || bridge.Unfamiliar {
		t.Errorf("got %+v on the island, and %+v between", onIsland, bridge)
	}
}
