package eigenpair_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

// onShards saves a model, and runs a call on each rank's shard of it.
func onShards(t *testing.T, size int, model *eigenpair.Model,
	call func(w *ranks.World, shard *eigenpair.Model) error) error {
	path := filepath.Join(t.TempDir(), "model")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	return onShardsOf(t, size, path, call)
}

func onShardsOf(t *testing.T, size int, path string, call func(w *ranks.World, shard *eigenpair.Model) error) error {
	return rankstest.Run(t, size, func(w *ranks.World) error {
		shard, err := eigenpair.LoadShard(&ranks.Job{Ranks: w}, path)
		if err != nil {
			return err
		}
		return call(w, shard)
	})
}

// portionOf returns the labels that a rank would read.
func portionOf(w *ranks.World, labels []eigenpair.Label) []eigenpair.Label {
	lo, hi := ranks.Even(w, len(labels)).Own(w)
	return labels[lo:hi]
}

// difference names the first field in which two values differ by more than rounding.
func difference(path string, a, b reflect.Value) string {
	var parts int
	var part func(v reflect.Value, i int) reflect.Value
	switch {
	case a.CanFloat():
		if x, y := a.Float(), b.Float(); x == y || math.Abs(x-y) < 1e-7*(1+math.Abs(y)) ||
			math.IsNaN(x) && math.IsNaN(y) {
			return ""
		}
	case a.Kind() == reflect.Pointer && !a.IsNil() && !b.IsNil():
		return difference(path, a.Elem(), b.Elem())
	case a.Kind() == reflect.Struct:
		parts, part = a.NumField(), reflect.Value.Field
	case a.Kind() == reflect.Slice && a.Len() == b.Len():
		parts, part = a.Len(), reflect.Value.Index
	case reflect.DeepEqual(a.Interface(), b.Interface()):
		return ""
	}
	if part == nil {
		return fmt.Sprintf("%s is %.200v, want %.200v", path, a, b)
	}
	for i := range parts {
		name := fmt.Sprint(i)
		if a.Kind() == reflect.Struct {
			name = a.Type().Field(i).Name
		}
		if found := difference(path+"."+name, part(a, i), part(b, i)); found != "" {
			return found
		}
	}
	return ""
}

func TestRanksCertifyAsOneProcessDoes(t *testing.T) {
	small, fewLabels := communities(120) // for the dense gap
	pairs, labels := communities(600)
	for i := 0; i < len(labels); i += 41 { // for suspects, and relabelling
		labels[i].Class = labels[i+1].Class
	}
	groups := &eigenpair.Groups{
		GroupIDs: pairs.IDs, ItemIDs: pairs.IDs, Weights: slices.Concat(pairs.Weights, pairs.Weights),
		Group: slices.Concat(pairs.First, pairs.Second), Item: slices.Concat(pairs.Second, pairs.First),
	}
	embedded := func(input eigenpair.Input) *eigenpair.Model {
		return modelToProbe(t, input, eigenpair.EmbedOptions{K: 12, Teleport: new(0.02)})
	}
	ofPairs, ofGroups := embedded(pairs), embedded(groups)
	some := slices.Concat(labels[:250], parseLabels("a=x b=x c=x d=x e=x f=x g=x h=x"), labels[:3])
	for name, c := range map[string]struct {
		model  *eigenpair.Model
		labels []eigenpair.Label
		on     eigenpair.Side
		ask    bool
	}{
		"small":             {model: embedded(small), labels: fewLabels},
		"all labels":        {model: ofPairs, labels: labels},
		"some labels":       {model: ofPairs, labels: some},
		"answers":           {model: ofPairs, ask: true},
		"items":             {model: ofGroups, labels: labels, on: eigenpair.SideItems},
		"groups":            {model: ofGroups, labels: labels, on: eigenpair.SideGroups},
		"some groups":       {model: ofGroups, labels: some, on: eigenpair.SideGroups},
		"answers on groups": {model: ofGroups, ask: true, on: eigenpair.SideGroups},
	} {
		type outcome struct {
			Questions   []eigenpair.Question
			Certificate *eigenpair.Certificate
		}
		certify := func(w *ranks.World, model *eigenpair.Model) (o outcome, err error) {
			if c.ask {
				o.Questions, err = model.Ask(50, eigenpair.AskOptions{On: c.on})
				if err != nil {
					return o, err
				}
			}
			o.Certificate, err = model.Certify(t.Context(), portionOf(w, c.labels),
				eigenpair.CertifyOptions{On: c.on, Answers: o.Questions})
			return o, err
		}
		want, size := must(certify(nil, c.model))(t), 2+len(name)%3
		err := onShards(t, size, c.model, func(w *ranks.World, shard *eigenpair.Model) error {
			got, err := certify(w, shard)
			if found := difference(name, reflect.ValueOf(got), reflect.ValueOf(want)); err == nil && found != "" &&
				w.Leads() {
				t.Errorf("%d ranks: %s", size, found)
			}
			return err
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRanksRefuseBadLabelsAndModelsTogether(t *testing.T) {
	pairs, labels := communities(60)
	model, path := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 4}), filepath.Join(t.TempDir(), "model")
	for words, labels := range map[string][]eigenpair.Label{
		`"59" has two labels`: append(parseLabels("59=other"), labels...),
		`the labels have "x"`: parseLabels("x=a"),
		"there are no labels": {},
	} {
		wantRefusal(t, onShards(t, 3, model, func(w *ranks.World, shard *eigenpair.Model) error {
			_, err := shard.Certify(t.Context(), portionOf(w, labels), eigenpair.CertifyOptions{})
			return err
		}), words)
	}
	wantRefusal(t, onShardsOf(t, 3, path, nil), "no such file")
	file, _ := saveAndLoad(t, model)
	file[len(file)/2]++
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, onShardsOf(t, 3, path, nil), "damaged")
	wantRefusal(t, onShardsOf(t, 2, "testdata/format1/table.model", nil), "`Job` takes")
}
