package eigenpair_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// wantSameApplied checks that a reduced model, saved and loaded, places an input as the whole one does.
// It returns the reduced model's file.
func wantSameApplied(t *testing.T, whole *eigenpair.Model, input eigenpair.Input) []byte {
	t.Helper()
	file, reduced := saveAndLoad(t, must(whole.ForApply())(t))
	want := must(whole.Apply(t.Context(), input, eigenpair.ApplyOptions{}))(t).Vectors
	got := must(reduced.Apply(t.Context(), input, eigenpair.ApplyOptions{}))(t).Vectors
	if want.Labels == nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, tensor := range []string{"graph.", "groups.", "table.cells", "views."} {
		if bytes.Contains(file, []byte(`"`+tensor)) {
			t.Errorf("the file has %s", tensor)
		}
	}
	_, err := reduced.Certify(t.Context(), nil, eigenpair.CertifyOptions{})
	wantRefusal(t, err, "only what apply needs")
	_, err = reduced.Probe(t.Context(), parseLabels("1=a 2=b"), eigenpair.ProbeOptions{})
	wantRefusal(t, err, "only what apply needs")
	return file
}

func withProbe(t *testing.T, model *eigenpair.Model, labels []eigenpair.Label) *eigenpair.Model {
	t.Helper()
	return must(model.Probe(t.Context(), labels, eigenpair.ProbeOptions{}))(t).Model
}

func TestAModelOfTextForApplyHasNoRareWords(t *testing.T) {
	messages, labels := twoTopics(60)
	const rare = "the biopsy was malignant"
	whole := modelToProbe(t, textOf(slices.Concat(messages, []string{rare, rare})), eigenpair.EmbedOptions{K: 4})
	file := wantSameApplied(t, withProbe(t, whole, labels), textOf(messages[:9]))
	if bytes.Contains(file, []byte("biopsy")) || !bytes.Contains(file, []byte("spam3")) {
		t.Error("the file has a rare word, or lacks a common one")
	}
}

func TestAModelOfPairsForApplyHasNoGraph(t *testing.T) {
	pairs, labels := communities(120)
	whole := withProbe(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 3}), labels[:60])
	wantSameApplied(t, whole, &eigenpair.Pairs{IDs: []string{"new", "7"}, First: []int32{0}, Second: []int32{1}})
}

func TestAnEncoderForApplyHasNoSamplesButATableNeedsItsRows(t *testing.T) {
	stream := rand.New(rand.NewPCG(1, 1))
	table := noiseTable(stream, 40, 1, 3)
	table.IDs = numberedIDs("patient", 40)
	trained := must(eigenpair.Train(t.Context(), table, eigenpair.TrainOptions{MaxSteps: new(0)}))(t).Model
	file := wantSameApplied(t, withProbe(t, trained, coinFlips(stream, table.IDs, 40)), noiseTable(stream, 5, 1, 3))
	if bytes.Contains(file, []byte("patient")) {
		t.Error("the file has ids")
	}
	head := must(must(trained.ForApply())(t).WithLayer(eigenpair.LayerHead))(t)
	if placed := must(head.ApplyRow(map[string]float64{"x0": 1}, nil))(t); len(placed.Vector) != head.Info().K {
		t.Errorf("the head gives %d numbers", len(placed.Vector))
	}
	_, err := modelToProbe(t, table, eigenpair.EmbedOptions{K: 3}).ForApply()
	wantRefusal(t, err, "cannot do without them")
}

func TestThaiMessagesShareFeaturesThoughTheyHaveNoSpaces(t *testing.T) {
	topics := [2][]string{
		strings.Fields("ข้าว แกง อร่อย หิว ปลา ร้าน"),
		strings.Fields("ประตู ชนะ แพ้ ทีม วิ่ง แข่ง"),
	}
	stream := rand.New(rand.NewPCG(2, 2))
	var messages []string
	var labels []eigenpair.Label
	for i := range 60 {
		message := "วันนี้"
		for range 5 {
			message += topics[i%2][stream.IntN(6)]
		}
		messages = append(messages, message)
		labels = append(labels, eigenpair.Label{Class: [2]string{"food", "sport"}[i%2]})
	}
	model := modelToProbe(t, textOf(messages), eigenpair.EmbedOptions{K: 8})
	result := must(model.Probe(t.Context(), labels, eigenpair.ProbeOptions{}))(t)
	if model.Info().Components != 1 || !(result.Accuracy >= 0.9) {
		t.Errorf("%d components, and an accuracy of %g", model.Info().Components, result.Accuracy)
	}
	_, loaded := saveAndLoad(t, result.Model)
	if got := must(loaded.ApplyText("ทีมชนะ"))(t).Label; got != "sport" {
		t.Errorf("a new message is labelled %q", got)
	}
}

func TestAModelForApplyTellsUnfamiliarThingsWithoutAGuarantee(t *testing.T) {
	table, labels := threeClouds(300, 1)
	whole := withProbe(t, trained(t, table, randomEncoder), labels[:60])
	_, reduced := saveAndLoad(t, must(whole.ForApply())(t))
	names := whole.Columns()
	for cell, want := range map[float64]bool{float64(table.Values[1]): false, -40: true} {
		row := map[string]float64{names[0].Name: float64(table.Values[0]), names[1].Name: cell}
		if got := must(reduced.ApplyRow(row, nil))(t).Unfamiliar; got != want {
			t.Errorf("%v is unfamiliar: %t", row, got)
		}
	}
}

func TestASparseTableIsAsGuardedAsADenseOne(t *testing.T) {
	messages, labels := twoTopics(60)
	embed := func(extra func(row int) string) *eigenpair.Model {
		var rows []string
		for i, message := range messages {
			rows = append(rows, message+" "+extra(i))
		}
		counts := textOf(rows)
		counts.Kind = eigenpair.KindCounts
		return modelToProbe(t, counts, eigenpair.EmbedOptions{K: 4})
	}
	// Each row has a feature of its own, which bears the row's id.
	numbered := withProbe(t, embed(func(row int) string { return labels[row].ID + " biopsy" + labels[row].ID }), labels)
	if side := numbered.Info().Probe.On; side != eigenpair.SideGroups {
		t.Errorf("the labels are taken for the %s", side)
	}
	if file, _ := saveAndLoad(t, must(numbered.ForApply())(t)); bytes.Contains(file, []byte("biopsy")) {
		t.Error("the file for apply has a feature of one row")
	}
	leaking := embed(func(row int) string { return strings.Repeat("flag", oneIf(labels[row].Class == "spam")) })
	_, err := leaking.Probe(t.Context(), labels, eigenpair.ProbeOptions{})
	wantRefusal(t, err, `column "flag"`)
}
