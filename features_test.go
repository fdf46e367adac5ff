package eigenpair_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

// wordsOf gives each id 8 distinct words of 120, most of them those of its class, which is its index mod 6.
func wordsOf(ids []string, seed uint64) *eigenpair.Groups {
	stream := rand.New(rand.NewPCG(seed, 7))
	words := &eigenpair.Groups{GroupIDs: ids}
	for i := range ids {
		for n, rank := range stream.Perm(20)[:8] {
			class := i % 6
			if n >= 5 {
				class = stream.IntN(6)
			}
			word := fmt.Sprint("word", 6*rank+class)
			if !slices.Contains(words.ItemIDs, word) {
				words.ItemIDs = append(words.ItemIDs, word)
			}
			words.Group = append(words.Group, int32(i))
			words.Item = append(words.Item, int32(slices.Index(words.ItemIDs, word)))
		}
	}
	return words
}

// cellsOf gives each id noisy numbers, of which that of its class is high.
func cellsOf(ids []string, seed uint64) *eigenpair.Table {
	stream := rand.New(rand.NewPCG(seed, 8))
	table := &eigenpair.Table{IDs: ids, Columns: numberColumns("a", "b", "c", "d", "e", "f")}
	for i := range 6 * len(ids) {
		table.Values = append(table.Values, float32(stream.NormFloat64()))
		if i%6 == i/6%6 {
			table.Values[i] += 3.5
		}
	}
	return table
}

func randomPairs(ids []string) *eigenpair.Pairs {
	stream := rand.New(rand.NewPCG(9, 9))
	pairs := joined(len(ids), func(join func(a, b int)) {
		for a := range 2 * len(ids) {
			join(a/2, (a/2+1+stream.IntN(len(ids)-1))%len(ids))
		}
	})
	pairs.IDs = ids
	return pairs
}

// A featuredGraph is an input of one form, with the features of new items.
type featuredGraph struct {
	input *eigenpair.PairsWithFeatures
	fresh eigenpair.Input
}

func featuredGraphs() (graphs map[string]featuredGraph, labels, test []eigenpair.Label) {
	pairs, labels := communities(180)
	fresh := numberedIDs("new", 60)
	for i, id := range fresh {
		test = append(test, eigenpair.Label{ID: id, Class: fmt.Sprint("class", i%6)})
	}
	with := func(pairs *eigenpair.Pairs, features eigenpair.Input) *eigenpair.PairsWithFeatures {
		return &eigenpair.PairsWithFeatures{Pairs: pairs, Features: features}
	}
	return map[string]featuredGraph{
		"topics": {with(pairs, wordsOf(pairs.IDs, 1)), wordsOf(fresh, 2)},
		"table":  {with(pairs, cellsOf(pairs.IDs, 1)), cellsOf(fresh, 2)},
		"groups": {with(randomPairs(pairs.IDs), wordsOf(pairs.IDs, 1)), wordsOf(fresh, 2)},
	}, labels, test
}

func TestEveryVerbTakesAGraphWithFeatures(t *testing.T) {
	graphs, labels, test := featuredGraphs()
	for form, g := range graphs {
		t.Run(form, func(t *testing.T) {
			ctx, options := t.Context(), eigenpair.EmbedOptions{K: 12}
			file, model := saveAndLoad(t, modelToProbe(t, g.input, options))
			if info := model.Info().Features; info.Grouped != (form == "groups") || info.Items != 180 {
				t.Errorf("got %+v", info)
			}
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
			if again := bytesOfModel(t, modelToProbe(t, g.input, options)); !bytes.Equal(again, file) {
				t.Error("another thread count gives another model")
			}

			fresh := &eigenpair.PairsWithFeatures{Features: g.fresh}
			result := probeOrFail(t, model, labels[:36], eigenpair.ProbeOptions{Test: test, TestData: fresh})
			if !(result.Accuracy >= max(0.9, result.FeaturesAccuracy-0.02) && result.FeaturesAccuracy > 0.7) {
				t.Errorf("new items: %v, and %v from the features alone", result.Accuracy, result.FeaturesAccuracy)
			}
			_, loaded := saveAndLoad(t, result.Model)
			want := must(result.Model.Apply(ctx, fresh, eigenpair.ApplyOptions{}))(t)
			if got := must(loaded.Apply(ctx, fresh, eigenpair.ApplyOptions{}))(t); !reflect.DeepEqual(got, want) {
				t.Error("the loaded model places new items differently")
			}

			c := must(model.Certify(ctx, labels, eigenpair.CertifyOptions{}))(t)
			if !(c.Certified && c.Error <= c.Bound && c.Error < 0.05) {
				t.Errorf("the error is %v, and its bound %v", c.Error, c.Bound)
			}
			if parts := must(model.Cluster(ctx, 6, eigenpair.ClusterOptions{}))(t); parts.Clusters[0].Size > 36 {
				t.Errorf("got the clusters %+v", parts.Clusters)
			}
			_, err := model.ForApply()
			wantRefusal(t, err, "cannot be handed on")
		})
	}
}

func TestSweepWithFeaturesScoresRandomPairsAtChance(t *testing.T) {
	ids := numberedIDs("", 300)
	pairs := joined(300, func(join func(a, b int)) { // within classes, so that features are smoothed along them
		stream := rand.New(rand.NewPCG(1, 1))
		for a := range 600 {
			join(a/2, (a/2+6*(1+stream.IntN(49)))%300)
		}
	})
	pairs.IDs = ids
	input := &eigenpair.PairsWithFeatures{Pairs: pairs, Features: cellsOf(ids, 1)}
	result := must(eigenpair.Sweep(t.Context(), input, nil, eigenpair.SweepOptions{}))(t)
	const classAlone = 1 - 1.0/12 // a random pair is within a class one time in six, and then ties
	if score := result.Recommended.Score; !(score > 0.85 && score < classAlone+0.03) {
		t.Errorf("held-out pairs score %v, where only their class can be known", score)
	}
}

func TestFeaturesAreHalfOfTheGraphBesideRandomPairs(t *testing.T) {
	ids := numberedIDs("", 90)
	pairs, table := randomPairs(ids), cellsOf(ids, 3)
	points := mat.NewDense(90, 6, nil)
	points.Apply(func(i, j int, _ float64) float64 { return float64(table.Values[6*i+j]) }, points)
	var w mat.Dense
	w.Add(denseGraph(pairs, 0.1), denseGraph(nearestByHand(points, 10), 0.1))
	w.Scale(0.5, &w)
	options := eigenpair.EmbedOptions{K: 8, Teleport: new(0.1)}
	model := modelToProbe(t, &eigenpair.PairsWithFeatures{Pairs: pairs, Features: table}, options)
	wantMinimiser(t, model, &w, denseSpectrum(t, denseAdjacency(&w))[:8])
	wantNote(t, model.Info().Notes, "say little", false)
}

func TestAKnownItemsPairsAndGroupedFeaturesGiveItsVector(t *testing.T) {
	graphs, _, _ := featuredGraphs()
	pairs, words := graphs["groups"].input.Pairs, graphs["groups"].input.Features.(*eigenpair.Groups)
	model := modelToProbe(t, graphs["groups"].input, eigenpair.EmbedOptions{K: 6, Tolerance: 1e-6})
	stored := must(model.Export(eigenpair.ExportOptions{}))(t)
	for item := range 5 {
		renamed := slices.Clone(pairs.IDs)
		renamed[item] = "copy"
		ownPairs, ownWords := *pairs, *words
		ownPairs.IDs, ownWords.GroupIDs = renamed, renamed
		input := &eigenpair.PairsWithFeatures{Pairs: &ownPairs, Features: &ownWords}
		placed := must(model.Apply(t.Context(), input, eigenpair.ApplyOptions{}))(t)
		wantClose(t, "the vector", placed.Vectors.Values, stored.Row(item), 1e-4)
	}
}

func TestAnItemMayLackPairsOrFeatures(t *testing.T) {
	pairs, labels := communities(120)
	ids := slices.Concat(pairs.IDs[12:], numberedIDs("lone", 12))
	var test []eigenpair.Label
	for i, id := range slices.Concat(pairs.IDs[:12], ids[108:]) {
		test = append(test, eigenpair.Label{ID: id, Class: fmt.Sprint("class", i%6)})
	}
	for _, features := range []eigenpair.Input{wordsOf(ids, 1), cellsOf(ids, 1)} {
		input := &eigenpair.PairsWithFeatures{Pairs: pairs, Features: features}
		model := modelToProbe(t, input, eigenpair.EmbedOptions{K: 12, Teleport: new(0.0)})
		wantNote(t, model.Info().Notes, "but no features (12)", true)
		wantNote(t, model.Info().Notes, "only their features (12)", true)
		result := probeOrFail(t, model, labels[12:72], eigenpair.ProbeOptions{Test: test})
		if !(result.Accuracy > 0.85) {
			t.Errorf("the accuracy is %v", result.Accuracy)
		}
	}
}

func TestFeaturesThatCannotServeAreRefused(t *testing.T) {
	pairs, labels := communities(120)
	embed := func(features eigenpair.Input, options eigenpair.EmbedOptions) (*eigenpair.Model, error) {
		return eigenpair.Embed(t.Context(), &eigenpair.PairsWithFeatures{Pairs: pairs, Features: features}, options)
	}
	_, err := embed(wordsOf(numberedIDs("other", 12), 1), eigenpair.EmbedOptions{})
	wantRefusal(t, err, "no id has both")
	_, err = embed(nil, eigenpair.EmbedOptions{})
	wantRefusal(t, err, "a table, or groups")
	_, err = embed(wordsOf(pairs.IDs, 1), eigenpair.EmbedOptions{Standardize: true})
	wantRefusal(t, err, "these features are counts")

	table, tags := cellsOf(pairs.IDs, 1), wordsOf(pairs.IDs, 1)
	first := len(tags.ItemIDs)
	tags.ItemIDs = append(tags.ItemIDs, numberedIDs("answer", 6)...)
	for i := range pairs.IDs {
		table.Values[6*i] = float32(i % 6)
		tags.Group, tags.Item = append(tags.Group, int32(i)), append(tags.Item, int32(first+i%6))
	}
	for _, features := range []eigenpair.Input{table, tags} {
		model := must(embed(features, eigenpair.EmbedOptions{K: 4}))(t)
		_, err = model.Probe(t.Context(), labels, eigenpair.ProbeOptions{})
		wantRefusal(t, err, "leaked")
	}
}

// customers has a class that one column of many decides, and the others in all kinds of unit.
func customers(rows int, seed uint64) (*eigenpair.Table, []eigenpair.Label) {
	stream := rand.New(rand.NewPCG(seed, 5))
	table := &eigenpair.Table{IDs: numberedIDs(fmt.Sprint("c", seed, "-"), rows)}
	table.Columns = numberColumns(slices.Concat([]string{"tenure"}, numberedIDs("x", 11))...)
	var labels []eigenpair.Label
	for _, id := range table.IDs {
		tenure, class := stream.NormFloat64(), "stays"
		if tenure+0.3*stream.NormFloat64() < 0 {
			class = "leaves"
		}
		labels = append(labels, eigenpair.Label{ID: id, Class: class})
		table.Values = append(table.Values, float32(0.01*tenure))
		for j := range 11 {
			table.Values = append(table.Values, float32(stream.NormFloat64())*float32(int(1)<<j))
		}
	}
	return table, labels
}

func TestATablesProbeLearnsFromItsColumns(t *testing.T) {
	table, labels := customers(600, 1)
	model := modelToProbe(t, table, eigenpair.EmbedOptions{K: 8})
	fresh, test := customers(400, 2)
	options := eigenpair.ProbeOptions{Test: test, TestData: fresh}
	result := probeOrFail(t, model, labels[:150], options)
	options.NoFeatures = true
	plain := probeOrFail(t, model, labels[:150], options)
	if !(result.AUC > max(0.95, plain.AUC+0.03, result.FeaturesAUC-0.01)) || plain.FeaturesAccuracy.Known() {
		t.Errorf("the AUC is %v: %v without features, %v from them alone", result.AUC, plain.AUC, result.FeaturesAUC)
	}
	want := []eigenpair.Reason{
		{Class: "leaves", Marks: []string{"low tenure"}}, {Class: "stays", Marks: []string{"high tenure"}},
	}
	if !reflect.DeepEqual(result.Reasons, want) || len(plain.Reasons) > 0 {
		t.Errorf("got the reasons %v, and %v without features", result.Reasons, plain.Reasons)
	}

	_, loaded := saveAndLoad(t, result.Model)
	applied := must(loaded.Apply(t.Context(), fresh, eigenpair.ApplyOptions{}))(t).Vectors
	right := 0.0
	for i, label := range applied.Labels {
		if label == test[i].Class {
			right++
		}
	}
	wantClose(t, "the saved probe's accuracy", []float64{right / 400}, []float64{float64(result.Accuracy)}, 1e-12)
}

func TestAModelOfTextForApplyKeepsItsWeightsOnWords(t *testing.T) {
	// One word gives the class. The embedding is about the others.
	messages := wordsOf(numberedIDs("m", 240), 1)
	messages.Kind = eigenpair.KindText
	first := len(messages.ItemIDs)
	messages.ItemIDs = append(messages.ItemIDs, "good", "fine", "poor", "dull", "secret")
	var labels []eigenpair.Label
	for i, id := range messages.GroupIDs {
		word := i / 6 % 4
		labels = append(labels, eigenpair.Label{ID: id, Class: []string{"liked", "not"}[word/2]})
		messages.Group, messages.Item = append(messages.Group, int32(i)), append(messages.Item, int32(first+word))
	}
	messages.Group, messages.Item = append(messages.Group, 0), append(messages.Item, int32(first+4))
	whole := withProbe(t, modelToProbe(t, messages, eigenpair.EmbedOptions{K: 2}), labels)
	file, reduced := saveAndLoad(t, must(whole.ForApply())(t))
	if bytes.Contains(file, []byte("secret")) {
		t.Error("the model holds a word of one message")
	}
	for message, want := range map[string]string{"good word0 word6": "liked", "dull word0 word6": "not"} {
		for _, model := range []*eigenpair.Model{whole, reduced} {
			if got := must(model.ApplyText(strings.ToUpper(message)))(t); got.Label != want || got.Confidence < 0.8 {
				t.Errorf("%q is %q at %v", message, got.Label, got.Confidence)
			}
		}
	}
}

func TestUnrelatedFeaturesLeaveThePairsVectorsAsTheyAre(t *testing.T) {
	pairs, _ := communities(360)
	ids := slices.Clone(pairs.IDs)
	rand.New(rand.NewPCG(3, 3)).Shuffle(len(ids), reflect.Swapper(ids))
	options := eigenpair.EmbedOptions{K: 12, Teleport: new(0.1)}
	want := modelToProbe(t, pairs, options).Info().Eigenvalues
	for _, features := range []eigenpair.Input{wordsOf(ids, 1), cellsOf(ids, 1)} {
		info := modelToProbe(t, &eigenpair.PairsWithFeatures{Pairs: pairs, Features: features}, options).Info()
		wantClose(t, "the eigenvalues", info.Eigenvalues, want, 0.01)
		wantNote(t, info.Notes, "say little about the pairs", true)
	}
}
