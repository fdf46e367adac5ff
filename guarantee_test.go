package eigenpair_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// An analyst has a model, and can tell the class of any id.
type analyst struct {
	*testing.T
	model *eigenpair.Model
	truth map[string]string
}

func newAnalyst(t *testing.T, model *eigenpair.Model, all ...[]eigenpair.Label) *analyst {
	a := &analyst{t, model, map[string]string{}}
	for _, label := range slices.Concat(all...) {
		a.truth[label.ID] = label.Class
	}
	return a
}

// label returns the true labels of what the model suggests.
func (a *analyst) label(given []eigenpair.Label, options eigenpair.SuggestOptions) (answers []eigenpair.Label) {
	a.Helper()
	for _, id := range must(a.model.Suggest(a.Context(), given, options))(a).IDs {
		answers = append(answers, eigenpair.Label{ID: id, Class: a.truth[id]})
	}
	return answers
}

func (a *analyst) check(given []eigenpair.Label, size int) []eigenpair.Label {
	a.Helper()
	return a.label(given, eigenpair.SuggestOptions{Random: true, N: size})
}

func (a *analyst) probe(given []eigenpair.Label, options eigenpair.ProbeOptions) *eigenpair.ProbeResult {
	a.Helper()
	return must(a.model.Probe(a.Context(), given, options))(a)
}

// overlapping returns rows of two classes that overlap. The second is a quarter of them.
func overlapping(n int, seed uint64) (*eigenpair.Table, []eigenpair.Label) {
	stream := rand.New(rand.NewPCG(seed, 7))
	table := &eigenpair.Table{IDs: numberedIDs(fmt.Sprint(seed, "-"), n)}
	table.Columns = []eigenpair.Column{{Name: "x"}, {Name: "y"}, {Name: "z"}}
	var labels []eigenpair.Label
	for _, id := range table.IDs {
		class, shift := "stays", 0.0
		if stream.IntN(4) == 0 {
			class, shift = "leaves", 1.6
		}
		for range table.Columns {
			table.Values = append(table.Values, float32(shift+stream.NormFloat64()))
		}
		labels = append(labels, eigenpair.Label{ID: id, Class: class})
	}
	return table, labels
}

func overlappingAnalyst(t *testing.T) (a *analyst, given, check []eigenpair.Label) {
	table, labels := overlapping(2500, 1)
	a = newAnalyst(t, modelToProbe(t, table, eigenpair.EmbedOptions{K: 8}), labels)
	return a, labels[:100], a.check(labels[:100], 700)
}

func hasID(labels []eigenpair.Label, id string) bool {
	return slices.ContainsFunc(labels, func(label eigenpair.Label) bool { return label.ID == id })
}

func TestAGuaranteeHoldsAndCountsWhatThePredictionsAccept(t *testing.T) {
	a, given, check := overlappingAnalyst(t)
	for _, options := range []eigenpair.ProbeOptions{
		{MaxError: 0.05}, {MaxError: 0.2, Positive: "leaves"}, {MinRecall: 0.85, Positive: "leaves", Confidence: 0.99},
	} {
		options.Test = check
		result := a.probe(given, options)
		g := result.Guarantee
		var accepted, wrong, positives, checked, checkedWrong int
		for _, p := range result.Predictions {
			answer, score := p.Label, float64(p.Confidence)
			if options.Positive != "" {
				answer, score = options.Positive, float64(p.Score)
			}
			if hasID(given, p.ID) {
				if p.Accepted != (answer == a.truth[p.ID]) {
					t.Errorf("%+v: the given label %+v", g.Promise, p)
				}
				continue
			}
			written := must(strconv.ParseFloat(strconv.FormatFloat(score, 'g', -1, 32), 64))(t)
			if p.Accepted != (written >= float64(g.Threshold) && !slices.Contains(g.Unfamiliar, p.ID)) {
				t.Errorf("%+v: %+v does not follow the threshold", g.Promise, p)
			}
			positives += oneIf(a.truth[p.ID] == options.Positive)
			accepted += oneIf(p.Accepted)
			wrong += oneIf(p.Accepted && answer != a.truth[p.ID])
			checked += oneIf(p.Accepted && p.Labelled)
			checkedWrong += oneIf(p.Accepted && p.Labelled && answer != a.truth[p.ID])
		}
		holds := float64(wrong) <= options.MaxError*float64(accepted)
		if options.MinRecall != 0 {
			holds = float64(accepted-wrong) >= options.MinRecall*float64(positives) && g.Coverage < 0.5
		}
		if !holds || accepted < 300 || g.Accepted != accepted || g.Total != 2400 || g.CheckSize != 700 {
			t.Errorf("%d are accepted, and %d of them wrong, under %+v", accepted, wrong, g)
		}
		leaves, stays := g.Classes[0], g.Classes[1]
		if leaves.Accepted+stays.Accepted != checked || leaves.Wrong+stays.Wrong != checkedWrong {
			t.Errorf("got the classes %+v, want %d accepted and %d wrong", g.Classes, checked, checkedWrong)
		}
	}
}

func oneIf(holds bool) int { return map[bool]int{true: 1}[holds] }

func TestAGuaranteeIsRefusedOrWithheldWithoutAFairCheckSample(t *testing.T) {
	a, given, check := overlappingAnalyst(t)
	with := func(label eigenpair.Label) []eigenpair.Label { return append(slices.Clone(check), label) }
	for words, options := range map[string]eigenpair.ProbeOptions{
		"needs a check sample":   {MaxError: 0.1},
		"taught nothing":         {MaxError: 0.1, Test: with(given[0])},
		"no answer for 1":        {MaxError: 0.1, Test: with(eigenpair.Label{ID: check[0].ID})[1:]},
		"must be drawn from":     {MaxError: 0.1, Test: with(eigenpair.Label{ID: "ghost", Class: "stays"})},
		"`MaxError` is 5":        {MaxError: 5, Test: check},
		"choose one":             {MaxError: 0.1, MinRecall: 0.9, Positive: "leaves", Test: check},
		"`MinRecall` is about":   {MinRecall: 0.9, Test: check},
		"with `MultiLabel`":      {MaxError: 0.1, MultiLabel: true, Test: check},
		"is that of a guarantee": {Confidence: 0.9, Test: check},
		"could fail more often":  {MaxError: 0.1, Confidence: 0.05, Test: check},
	} {
		_, err := a.model.Probe(t.Context(), given, options)
		wantRefusal(t, err, words)
	}
	leaves := func(l eigenpair.Label) bool { return l.Class == "leaves" }
	for name, sample := range map[string][]eigenpair.Label{
		"one class": slices.DeleteFunc(slices.Clone(check), leaves),
		"suggested": a.label(given, eigenpair.SuggestOptions{}),
	} {
		result := a.probe(given, eigenpair.ProbeOptions{MaxError: 0.4, Test: sample})
		wantNote(t, []string{result.Guarantee.Advice}, "differs", true)
		isAccepted := func(p eigenpair.Prediction) bool { return p.Accepted }
		if result.Guarantee.Threshold.Known() || slices.ContainsFunc(result.Predictions, isAccepted) {
			t.Errorf("%s: got %+v", name, result.Guarantee)
		}
	}
}

// A second sample that repeated the first, less its mistakes, would show a probe without errors.
func TestANewCheckSampleIsIndependentOfTheLast(t *testing.T) {
	a, given, first := overlappingAnalyst(t)
	more := append(slices.Clone(given), first[0])
	for name, second := range map[string][]eigenpair.Label{"labels": a.check(more, 700), "size": a.check(given, 701)} {
		shared := len(slices.DeleteFunc(second, func(label eigenpair.Label) bool { return !hasID(first, label.ID) }))
		if expected := 700 * 700 / 2400; shared < expected-50 || shared > expected+50 {
			t.Errorf("with other %s, the samples share %d ids, and independent ones about %d", name, shared, expected)
		}
	}
	slices.Reverse(given)
	if !slices.Equal(a.check(given, 700), first) {
		t.Error("the sample depends on the order of the labels")
	}
}

func TestAGuaranteeNamesTheClassesThatItHides(t *testing.T) {
	pairs, labels := communities(1800)
	for i := range labels {
		if hidden := i % 60; hidden < 2 { // they look like their communities
			labels[i].Class = [2]string{"rare", "unseen"}[hidden]
		}
	}
	given := slices.DeleteFunc(slices.Clone(labels[:100]), func(l eigenpair.Label) bool { return l.Class == "unseen" })
	a := newAnalyst(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8}), labels)
	g := a.probe(given, eigenpair.ProbeOptions{MaxError: 0.1, Test: a.check(given, 600)}).Guarantee
	if g.Coverage < 0.9 || len(g.Notes) != 2 {
		t.Fatalf("got %+v", g)
	}
	wantNote(t, g.Notes[:1], `Only the check sample has "unseen",`, true)
	wantNote(t, g.Notes[1:], `"rare" (`, true)
	wantNote(t, g.Notes, `"class`, false)
}

func TestAGuaranteeFromNewDataIsWhatApplyAccepts(t *testing.T) {
	a, given, _ := overlappingAnalyst(t)
	fresh, answers := overlapping(900, 2)
	result := a.probe(given, eigenpair.ProbeOptions{MaxError: 0.05, Test: answers, TestData: fresh})
	_, loaded := saveAndLoad(t, result.Model)
	applied := must(loaded.Apply(t.Context(), fresh, eigenpair.ApplyOptions{}))(t)
	accepted := 0
	for _, is := range applied.Vectors.Accepted {
		accepted += oneIf(is)
	}
	g := result.Guarantee
	isKept := *loaded.Info().Probe.Guarantee == g.Promise
	if !g.NewData || g.Total != 900 || accepted != g.Accepted || accepted < 450 || !isKept {
		t.Errorf("apply accepts %d, under %+v", accepted, g)
	}
	a.model = loaded
	if a.probe(given, eigenpair.ProbeOptions{}).Model.Info().Probe.Guarantee != nil {
		t.Error("a new probe keeps the promise of the last")
	}
}

func TestSuggestFindsSmallClassesAndItsLabelsGetNoInterval(t *testing.T) {
	table := &eigenpair.Table{IDs: numberedIDs("r", 900), Columns: []eigenpair.Column{{Name: "x"}, {Name: "y"}}}
	stream := rand.New(rand.NewPCG(8, 9))
	var labels []eigenpair.Label
	for i, id := range table.IDs {
		class := min(i/20, 8) // eight of 20 rows, and one of 740
		table.Values = append(table.Values, float32(20*float64(class%3)+stream.NormFloat64()),
			float32(20*float64(class/3)+stream.NormFloat64()))
		labels = append(labels, eigenpair.Label{ID: id, Class: fmt.Sprint("class", class)})
	}
	a := newAnalyst(t, modelToProbe(t, table, eigenpair.EmbedOptions{K: 16}), labels)
	given := a.label(nil, eigenpair.SuggestOptions{N: 15})
	second := a.label(given, eigenpair.SuggestOptions{N: 15})
	result := a.probe(slices.Concat(given, second), eigenpair.ProbeOptions{})
	if result.Classes != 9 || result.TrainSize != 30 || result.Interval[0].Known() {
		t.Errorf("%d labels have %d of the 9 classes, and the interval %v",
			result.TrainSize, result.Classes, result.Interval)
	}
	wantNote(t, result.Notes, "that suggest chose", true)
	byID := func(a, b eigenpair.Label) int { return strings.Compare(a.ID, b.ID) }
	sorted := slices.SortedFunc(slices.Values(slices.Concat(given, second)), byID)
	wantNote(t, a.probe(sorted, eigenpair.ProbeOptions{}).Notes, "that suggest chose", true)
	wantNote(t, a.probe(a.check(nil, 100), eigenpair.ProbeOptions{}).Notes, "that suggest chose", false)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	blank := append(slices.Clone(given), eigenpair.Label{ID: second[0].ID})
	if again := a.label(blank, eigenpair.SuggestOptions{N: 15}); !slices.Equal(again, second) {
		t.Errorf("with a blank label and other threads, got %v, want %v", again, second)
	}
	if others := a.label(given, eigenpair.SuggestOptions{Skip: []string{second[0].ID}}); hasID(others, second[0].ID) {
		t.Error("a skipped id is suggested")
	}
	_, err := a.model.Suggest(t.Context(), labels, eigenpair.SuggestOptions{})
	wantRefusal(t, err, "have a label already")
}

func TestSuggestAsksOnceAboutEqualThings(t *testing.T) {
	model := modelToProbe(t, noiseTable(rand.New(rand.NewPCG(1, 1)), 30, 4, 3), eigenpair.EmbedOptions{K: 4})
	teaching := must(model.Suggest(t.Context(), nil, eigenpair.SuggestOptions{N: 50}))(t)
	check := must(model.Suggest(t.Context(), nil, eigenpair.SuggestOptions{Random: true}))(t)
	if len(teaching.IDs) != 30 || len(check.IDs) != 120 {
		t.Errorf("of 30 rows, four times each, %d are suggested and %d checked", len(teaching.IDs), len(check.IDs))
	}
	wantNote(t, teaching.Notes, "only 30", true)
}

func TestFlippedLabelsLeadTheSuspects(t *testing.T) {
	pairs, labels := communities(600)
	a := newAnalyst(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8}), labels)
	given := slices.Clone(labels[:300])
	for i := 3; i < len(given); i += 10 {
		given[i].Class = labels[i+1].Class
	}
	suspects := a.probe(given, eigenpair.ProbeOptions{Suspects: true, Test: labels[300:]}).Suspects
	mended := 0
	for _, s := range suspects[:min(30, len(suspects))] {
		mended += oneIf(s.Label != a.truth[s.ID] && s.Suggested == a.truth[s.ID])
	}
	if mended < 27 {
		t.Fatalf("%d of the 30 leading suspects are flipped, with the right class suggested", mended)
	}
	if byDefault := a.probe(given, eigenpair.ProbeOptions{}).Suspects; !slices.Equal(byDefault, suspects[:10]) {
		t.Errorf("by default, got %v, want %v", byDefault, suspects[:10])
	}
}
