package eigenpair_test

// The files in testdata were written by the program, as the README of each format says.
// They are never written again, so that every later release is shown to read them.

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func loadStored(t *testing.T, format, name string) *eigenpair.Model {
	t.Helper()
	return must(eigenpair.Load(filepath.Join("testdata", format, name+".model")))(t)
}

func linksTo(ids ...string) (links []eigenpair.Link) {
	for _, id := range ids {
		links = append(links, eigenpair.Link{ID: id})
	}
	return links
}

func TestModelsOfEveryFormatStillOpen(t *testing.T) {
	for _, format := range []string{"format1", "format2"} {
		t.Run(format, func(t *testing.T) {
			checkStoredKinds(t, format)
			checkStoredNoise(t, format)
			checkStoredEncoder(t, format)
		})
	}
}

func TestWhatFormat2AddsStillOpens(t *testing.T) {
	features := loadStored(t, "format2", "features")
	placed := must(features.ApplyItem(linksTo("y", "z")))(t)
	if features.Info().Features.Count != 6 || placed.Label != "right" {
		t.Errorf("with features, got %+v and %+v", features.Info().Features, placed)
	}

	if placed := must(loadStored(t, "format2", "forapply").ApplyText("open now"))(t); placed.Label != "left" {
		t.Errorf("for apply, got %+v", placed)
	}

	recommender := loadStored(t, "format2", "recommender")
	best := must(recommender.Recommend(t.Context(), []string{"g"}, eigenpair.RecommendOptions{N: 1}))(t).Lists[0].Items
	if info := recommender.Info(); !info.Timed || info.Recommender == nil || best[0].ID != "c" {
		t.Errorf("got the recommendations %+v from %+v", best, info)
	}

	guarantee := loadStored(t, "format2", "guarantee")
	usual := must(guarantee.ApplyRow(map[string]float64{"size": 104.1}, nil))(t)
	broken := must(guarantee.ApplyRow(map[string]float64{"size": 1e6}, nil))(t)
	if usual.Label != "right" || !usual.Accepted || !broken.Unfamiliar || broken.Accepted {
		t.Errorf("with a guarantee, got %+v and %+v", usual, broken)
	}
}

func checkStoredKinds(t *testing.T, format string) {
	type placer func(*eigenpair.Model) (eigenpair.Placement, error)
	for _, c := range []struct {
		kind       eigenpair.Kind
		on         eigenpair.Side
		ids        string
		placeFirst placer
	}{
		{eigenpair.KindPairs, eigenpair.SideItems, "a b c x y z",
			func(m *eigenpair.Model) (eigenpair.Placement, error) {
				return m.ApplyItem([]eigenpair.Link{{ID: "b", Weight: 2}, {ID: "c"}})
			}},
		{eigenpair.KindGroups, eigenpair.SideItems, "a b x y",
			func(m *eigenpair.Model) (eigenpair.Placement, error) { return m.ApplyItem(linksTo("g")) }},
		{eigenpair.KindBaskets, eigenpair.SideGroups, "1 2 3 4",
			func(m *eigenpair.Model) (eigenpair.Placement, error) { return m.ApplyGroup(linksTo("a", "b")) }},
		{eigenpair.KindText, eigenpair.SideGroups, "1 2 3 4",
			func(m *eigenpair.Model) (eigenpair.Placement, error) { return m.ApplyText("Café, now!") }},
		{eigenpair.KindTable, eigenpair.SideItems, "a b c x y z",
			func(m *eigenpair.Model) (eigenpair.Placement, error) {
				return m.ApplyRow(map[string]float64{"size": 1}, map[string]string{"shade": "dark"})
			}},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			model := loadStored(t, format, string(c.kind))
			vectors, placed := must(model.Export(eigenpair.ExportOptions{On: c.on}))(t), must(c.placeFirst(model))(t)
			if ids := strings.Join(vectors.IDs, " "); model.Info().Kind != c.kind || ids != c.ids ||
				placed.Label != "left" {
				t.Errorf("got a model of %s with the ids %s, and the label %q", model.Info().Kind, ids, placed.Label)
			}
			wantClose(t, "the first vector, from its input", placed.Vector, vectors.Row(0), 1e-4)
			// Clustering reads the stored graph, in which the two halves are apart.
			of := must(model.Cluster(t.Context(), 2, eigenpair.ClusterOptions{On: c.on}))(t).Of
			want := slices.Concat(slices.Repeat(of[:1], len(of)/2), slices.Repeat([]int{1 - of[0]}, len(of)/2))
			if !slices.Equal(of, want) {
				t.Errorf("got the clusters %v", of)
			}
		})
	}
	// With the constant column alone, only the stored votes can tell the classes apart.
	smoothed := loadStored(t, format, "smoothed")
	for id, want := range map[string]string{"a": "left", "z": "right"} {
		if got := must(smoothed.ApplyItem(linksTo(id)))(t).Label; got != want {
			t.Errorf("a neighbour of %s is labelled %q", id, got)
		}
	}
}

func checkStoredNoise(t *testing.T, format string) {
	model := loadStored(t, format, "noise")
	rows, noise := must(model.Export(eigenpair.ExportOptions{}))(t), model.Info().Noise
	stored := must(model.ApplyRow(map[string]float64{"size": 1}, map[string]string{"shade": "dark"}))(t)
	fresh := must(model.ApplyRow(map[string]float64{"size": 8.5}, map[string]string{"shade": "pale"}))(t)
	c := must(model.Certify(t.Context(), parseLabels("a=l b=l c=l x=r y=r z=r"), eigenpair.CertifyOptions{}))(t)
	if noise.Sigma != 0.5 || noise.Views != 3 || !slices.Equal(stored.Vector, rows.Row(0)) || stored.Label != "left" ||
		fresh.Label != "right" ||
		!c.Certified ||
		!(c.Alpha < 0.2) {
		t.Errorf("got %+v, %+v, %+v and %+v", noise, stored, fresh, c)
	}
}

func checkStoredEncoder(t *testing.T, format string) {
	unpack := func(format, name string) string {
		path := filepath.Join(t.TempDir(), name)
		packed := must(os.ReadFile(filepath.Join("testdata", format, name+".gz")))(t)
		if err := os.WriteFile(path, must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))(t)))(t),
			0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	model := must(eigenpair.Load(unpack(format, "encoder.model")))(t)
	table := &eigenpair.Table{IDs: strings.Fields("a b x y"), Columns: model.Columns(), Values: []float32{
		1, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 4, 0, 0,
	}}
	applied := must(model.Apply(t.Context(), table, eigenpair.ApplyOptions{}))(t).Vectors
	wantClose(t, "the features, from the rows", applied.Values, must(model.Export(eigenpair.ExportOptions{}))(t).Values,
		1e-4)
	if !slices.Equal(applied.Labels, []string{"left", "left", "right", "right"}) {
		t.Errorf("got the labels %v", applied.Labels)
	}
	// Had the checkpoint of the same run, halfway, been misread, the result would be far off.
	var epochs []int
	resumed := trained(t, table, eigenpair.TrainOptions{
		K:          2,
		Epochs:     8,
		Augment:    "noise",
		Precision:  eigenpair.Float32,
		Checkpoint: unpack("format1", "encoder.checkpoint"),
		Resume:     true,
		OnEpoch:    func(e eigenpair.Epoch, _ int) { epochs = append(epochs, e.Number) },
	})
	wantClose(t, "the features, after resuming", must(resumed.Export(eigenpair.ExportOptions{}))(t).Values,
		applied.Values, 1e-3)
	if !slices.Equal(epochs, []int{5, 6, 7, 8}) {
		t.Errorf("resuming ran the epochs %v", epochs)
	}
}
