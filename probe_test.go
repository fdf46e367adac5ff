package eigenpair_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func probeOrFail(t *testing.T, model *eigenpair.Model, labels []eigenpair.Label,
	options eigenpair.ProbeOptions) *eigenpair.ProbeResult {
	t.Helper()
	result, err := model.Probe(t.Context(), labels, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var trianglesToProbe = &eigenpair.Pairs{
	IDs: []string{"a", "b", "c", "x", "y", "z"}, First: []int32{0, 1, 2, 3, 4, 5}, Second: []int32{1, 2, 0, 4, 5, 3},
}

func TestProbeLabelsTwoTrianglesFromOneLabelEach(t *testing.T) {
	for _, options := range []eigenpair.EmbedOptions{
		{K: 2}, {K: 6}, {K: 2, Teleport: new(0.0)}, {K: 6, Teleport: new(0.0)},
	} {
		result := probeOrFail(t, modelToProbe(t, trianglesToProbe, options), parseLabels("a=left x=right ghost=left"),
			eigenpair.ProbeOptions{})
		for i, prediction := range result.Predictions {
			if prediction.Label != []string{"left", "right"}[i/3] || prediction.Labelled != (i%3 == 0) ||
				prediction.Score.Known() {
				t.Errorf("k = %d: got %+v", options.K, prediction)
			}
		}
		text, err := json.Marshal(result)
		for _, want := range []string{
			`"accuracy":null`, `"test_size":0`, `"classes":2`, `"unknown_labels":1`, "ghost",
			`not scored: \"left\", \"right\"`,
		} {
			if !strings.Contains(string(text), want) {
				t.Errorf("%s lacks %s (%v)", text, want, err)
			}
		}
	}
}

func TestProbeFiguresOnATestThatCanBeCountedByHand(t *testing.T) {
	model := modelToProbe(t, trianglesToProbe, eigenpair.EmbedOptions{})
	result := probeOrFail(t, model, parseLabels("a=left x=right"), eigenpair.ProbeOptions{
		Test: parseLabels("b=left c=left y=right z=other ghost=left ghost=left"), Positive: "left",
	})
	left := result.PerClass[0]
	other := result.PerClass[1]
	right := result.PerClass[2]
	for name, c := range map[string][2]eigenpair.Figure{
		"accuracy":       {result.Accuracy, 0.6},
		"known accuracy": {result.KnownAccuracy, 0.75},
		"baseline":       {result.BaselineAccuracy, 0.6},
		"lower limit":    {result.Interval[0], 0.14663}, "upper limit": {result.Interval[1], 0.94726},
		"average precision": {result.AveragePrecision, 2.0 / 3},
		"left's precision":  {left.Precision, 1}, "left's recall": {left.Recall, 2.0 / 3},
		"right's precision": {right.Precision, 0.5}, "other's recall": {other.Recall, 0},
	} {
		if !(math.Abs(float64(c[0]-c[1])) < 1e-5) {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
	if result.TestSize != 5 || result.UnknownTest != 1 || result.Classes != 2 || result.Approximate ||
		other.Precision.Known() ||
		result.MicroF1.Known() {
		t.Errorf("got %+v", result)
	}
}

func TestProbeRefusals(t *testing.T) {
	model := modelToProbe(t, trianglesToProbe, eigenpair.EmbedOptions{})
	type options = eigenpair.ProbeOptions
	for _, c := range []struct {
		labels  string
		options options
		want    string
	}{
		{"", options{}, "no labels"},
		{"p=1 q=2", options{}, `"p", "q", and the model's items are "a"`},
		{"a=1 x=1 ghost=2", options{}, "at least two classes"},
		{"a=1 a=2", options{}, "`MultiLabel`"},
		{"a=1|2 x=3", options{MultiLabel: true}, "a row of its own"},
		{"a=1 x=2", options{Positive: "3"}, `positive class "3"`},
		{"a=1 x=2", options{On: eigenpair.SideGroups}, "no groups"},
		{"a=1 x=2", options{Test: parseLabels("b=1 x=2")}, `share 1 of their ids, "x"`},
		{"a=1 x=2", options{Test: parseLabels("")}, "in the test, there are no labels"},
		{"a=1 x=2", options{Test: parseLabels("p=1")}, "in the test, no labelled id"},
		{"a=1 x=2", options{Test: parseLabels("b=1 p=1 p=2")}, `in the test, "p" has two labels`},
	} {
		_, err := model.Probe(t.Context(), parseLabels(c.labels), c.options)
		if _, ok := errors.AsType[*eigenpair.InputError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want bad input with %q", c.labels, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := model.Probe(ctx, parseLabels("a=1 x=2"), options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled probe gave %v", err)
	}
}

func TestProbeLearnsNothingFromTheTest(t *testing.T) {
	pairs, labels := communities(600)
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 3})
	options := eigenpair.ProbeOptions{Positive: "class1"}
	alone := probeOrFail(t, model, labels[:200], options)
	options.Test = labels[200:]
	tested := probeOrFail(t, model, labels[:200], options)
	if !slices.EqualFunc(alone.Predictions, tested.Predictions,
		func(a, b eigenpair.Prediction) bool { return a.ID == b.ID && a.Score == b.Score }) {
		t.Error("the test changed the predictions")
	}
	if !slices.IsSortedFunc(alone.Predictions,
		func(a, b eigenpair.Prediction) int { return cmp.Compare(b.Score, a.Score) }) {
		t.Error("the predictions are not sorted by score")
	}
	if !alone.Approximate || !(math.Abs(float64(alone.Accuracy-tested.Accuracy)) < 0.06) {
		t.Errorf("cross-validation finds %v and the test %v", alone.Accuracy, tested.Accuracy)
	}
	options.NoSmoothing = true
	plain := probeOrFail(t, model, labels[:200], options)
	if !tested.Smoothed || plain.Smoothed || plain.Accuracy != tested.UnsmoothedAccuracy ||
		!(tested.Accuracy > plain.Accuracy+0.1) {
		t.Errorf("accuracy is %v with smoothing, %v without, and said to be %v without", tested.Accuracy,
			plain.Accuracy, tested.UnsmoothedAccuracy)
	}
}

func TestASavedProbeGivesAKnownItemsLinksItsOwnPrediction(t *testing.T) {
	pairs, labels := communities(600)
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 3})
	links := make([][]eigenpair.Link, len(pairs.IDs))
	for i, a := range pairs.First {
		b, weight := pairs.Second[i], float64(pairs.Weights[i])
		links[a], links[b] = append(links[a], eigenpair.Link{ID: pairs.IDs[b], Weight: weight}), append(
			links[b],
			eigenpair.Link{ID: pairs.IDs[a], Weight: weight},
		)
	}
	result := probeOrFail(t, model, labels[:200], eigenpair.ProbeOptions{})
	_, loaded := saveAndLoad(t, result.Model)
	var callers sync.WaitGroup
	for i := 200; i < len(links); i++ { // the first keep their given labels
		want := result.Predictions[i]
		callers.Go(func() {
			got, err := loaded.ApplyItem(links[i])
			if err != nil || got.Label != want.Label || !(math.Abs(float64(got.Confidence-want.Confidence)) < 0.01) {
				t.Errorf("got %+v (%v), want %+v", got, err, want)
			}
		})
	}
	callers.Wait()
	if got, _ := model.ApplyItem(links[0]); got.Label != "" {
		t.Error("probing changed the original model")
	}
}

func TestAProbedModelHasTheSameBytesAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	pairs, labels := communities(3000)
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 4})
	var files [][]byte
	for _, threads := range []int{1, 7} {
		runtime.GOMAXPROCS(threads)
		file, _ := saveAndLoad(t, probeOrFail(t, model, labels[:600], eigenpair.ProbeOptions{Test: labels[600:]}).Model)
		files = append(files, file)
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("1 and 7 threads differ")
	}
}

func TestProbeGivesGroupsSeveralLabels(t *testing.T) {
	// Each basket holds the two products of one aisle, or of two.
	aisles := []string{"bakery", "dairy", "garden"}
	baskets := &eigenpair.Groups{ItemIDs: []string{"bread", "bun", "milk", "cheese", "hose", "rake"}}
	var labels []eigenpair.Label
	for basket := range int32(90) {
		baskets.GroupIDs = append(baskets.GroupIDs, fmt.Sprint(basket))
		for _, aisle := range slices.Compact([]int32{basket % 3, basket / 3 % 3}) {
			baskets.Group, baskets.Item = append(baskets.Group, basket, basket), append(
				baskets.Item,
				2*aisle,
				2*aisle+1,
			)
			labels = append(labels, eigenpair.Label{ID: fmt.Sprint(basket), Class: aisles[aisle]})
		}
	}
	result := probeOrFail(t, modelToProbe(t, baskets, eigenpair.EmbedOptions{}), labels,
		eigenpair.ProbeOptions{MultiLabel: true})
	if result.On != eigenpair.SideGroups || result.TestSize != 90 || result.MicroF1 != 1 ||
		result.MicroF1KnownCounts != 1 {
		t.Errorf("got %+v", result)
	}
	_, loaded := saveAndLoad(t, result.Model)
	if got, err := loaded.ApplyGroup([]eigenpair.Link{{ID: "rake", Weight: 1.1}, {ID: "bun"}}); err != nil ||
		got.Label != "garden|bakery" {
		t.Errorf("got %+v (%v)", got, err)
	}
}

func TestProbeOnATableWithEqualRows(t *testing.T) {
	table := &eigenpair.Table{Columns: []eigenpair.Column{{Name: "x"}}}
	var labels []eigenpair.Label
	for row := range 120 {
		id, side := fmt.Sprint(row), row/2%2 // each row comes twice
		table.IDs, table.Values = append(table.IDs, id), append(table.Values, float32(row/2+1000*side))
		labels = append(labels, eigenpair.Label{ID: id, Class: []string{"near", "far"}[side]})
	}
	model := modelToProbe(t, table, eigenpair.EmbedOptions{K: 4})
	result := probeOrFail(t, model, labels[:90], eigenpair.ProbeOptions{Test: labels[90:]})
	if result.Accuracy != 1 || len(result.Predictions) != 120 {
		t.Errorf("accuracy is %v, with %d predictions", result.Accuracy, len(result.Predictions))
	}
	_, loaded := saveAndLoad(t, result.Model)
	if got, err := loaded.ApplyRow(map[string]float64{"x": 1050.5}, nil); err != nil || got.Label != "far" {
		t.Errorf("got %+v (%v)", got, err)
	}
}
