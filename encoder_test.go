package eigenpair_test

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// headOf trains a few outputs, on which a probe is quick.
func headOf(t *testing.T, data eigenpair.Input, options eigenpair.TrainOptions) *eigenpair.Model {
	t.Helper()
	options.K, options.Encoder = 6, eigenpair.MLP
	_, loaded := saveAndLoad(t, trained(t, data, options))
	return must(loaded.WithLayer(eigenpair.LayerHead))(t)
}

func TestAnEncoderOfImages(t *testing.T) {
	images, labels := stripes(64)
	model := headOf(t, images, eigenpair.TrainOptions{Epochs: 30, Augment: "crop=0.8,jitter"})

	t.Run("apply gives the stored vectors of each layer", func(t *testing.T) {
		for _, layer := range []eigenpair.Layer{
			eigenpair.LayerBackbone, eigenpair.LayerHead, eigenpair.LayerEigenfunctions,
		} {
			m := must(model.WithLayer(layer))(t)
			wantClose(t, string(layer), must(m.Apply(t.Context(), images, eigenpair.ApplyOptions{}))(t).Vectors.Values,
				must(m.Export(eigenpair.ExportOptions{}))(t).Values, 0)
		}
	})
	t.Run("a probe labels new images, also over views and once saved", func(t *testing.T) {
		unseen, test := stripes(20)
		for _, options := range []eigenpair.ProbeOptions{{}, {Ensemble: 3, Data: images}} {
			options.TestData, options.Test = unseen, test
			result := must(model.Probe(t.Context(), labels, options))(t)
			_, loaded := saveAndLoad(t, result.Model)
			if got := must(loaded.Apply(t.Context(), unseen, eigenpair.ApplyOptions{}))(
				t,
			).Vectors.Labels; result.Accuracy != 1 ||
				!slices.Equal(got, slices.Repeat([]string{"across", "down"}, 10)) {
				t.Errorf("--ensemble %d: got the accuracy %g, and the labels %v", options.Ensemble, result.Accuracy,
					got)
			}
		}
		_, err := model.Probe(t.Context(), labels, eigenpair.ProbeOptions{Ensemble: 3})
		wantRefusal(t, err, "`Data`")
		_, err = model.Probe(t.Context(), labels, eigenpair.ProbeOptions{Ensemble: 3, Data: unseen})
		wantRefusal(t, err, "these 20 differ")
	})
	t.Run("similar and cluster follow the classes", func(t *testing.T) {
		lists := must(model.Similar(t.Context(), []string{"s0"}, eigenpair.SimilarOptions{}))(t)
		for _, neighbor := range lists[0].Neighbors {
			if labels[slices.Index(images.IDs, neighbor.ID)].Class != "across" {
				t.Errorf("%s is among the nearest to s0", neighbor.ID)
			}
		}
		if of := must(model.Cluster(t.Context(), 2, eigenpair.ClusterOptions{}))(
			t,
		).Of; !slices.Equal(of, slices.Repeat(of[:2], 32)) {
			t.Errorf("got the clusters %v", of)
		}
	})
	t.Run("an audit of its views agrees with its own Ritz step", func(t *testing.T) {
		first, second, err := model.Views()
		audit := must(eigenpair.AuditViews(t.Context(), must(first, err)(t), second, nil, eigenpair.AuditOptions{}))(t)
		wantClose(t, "the leading Ritz values", audit.RitzValues[:2], model.Info().Eigenvalues[:2], 0.02)
	})
	t.Run("certify holds labels out", func(t *testing.T) {
		c := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
		if c.Certified || c.Bound.Known() || c.Gap.Known() || c.Error != 0 || !(c.Alpha < 0.1) ||
			*c.Diagnosis != eigenpair.Fine ||
			len(c.Training.Curve) != 30 {
			t.Errorf("got %s", must(json.Marshal(c))(t))
		}
		meaningless := slices.Clone(labels)
		for i := range meaningless {
			meaningless[i].Class = fmt.Sprint(i / 2 % 2)
		}
		c = must(model.Certify(t.Context(), meaningless, eigenpair.CertifyOptions{}))(
			t,
		)
		if !(c.Error > 0.35 && c.Alpha > 0.35) ||
			c.Diagnosis != nil {
			t.Errorf("meaningless labels give the error %g, α = %g and the advice %q", c.Error, c.Alpha, c.Advice)
		}
		_, err := model.Ask(10, eigenpair.AskOptions{})
		wantRefusal(t, err, "give labels")
	})
}

// A row's one cell is its class, and a view swaps in a random row's with probability p. So a
// view has the wrong class with probability α = p/2, and two views differ with 2α(1 − α).
func TestCertifyMeasuresAlphaAndLeakageOfViews(t *testing.T) {
	const rows, alpha = 1500, 0.3
	table := tableOf(numberColumns("x"), make([]float32, rows)...)
	var labels []eigenpair.Label
	for i, id := range table.IDs {
		table.Values[i], labels = float32(10*(i%2))+float32(
			i,
		)/rows, append(labels, eigenpair.Label{ID: id, Class: fmt.Sprint(i % 2)})
	}
	model := headOf(t, table, eigenpair.TrainOptions{Augment: fmt.Sprint("swap=", 2*alpha), MaxSteps: new(0)})
	c := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
	got := []float64{
		float64(c.Error),
		float64(c.Alpha),
		float64(c.Leakage),
		float64(c.ChanceLeakage),
		1 - c.Spectrum[1],
	}
	wantClose(t, "error, α, leakage, its chance, and γ₂", got,
		[]float64{0, alpha, 2 * alpha * (1 - alpha), 0.5, (1 - 2*alpha) * (1 - 2*alpha)}, 0.035)
}

func TestAnEncoderOfPairs(t *testing.T) {
	pairs, labels := communities(120)
	table := tableOf(numberColumns("a", "b", "c", "d", "e", "f"), make([]float32, 6*120)...)
	table.IDs = pairs.IDs
	for i := range table.IDs { // the class, but for every fifth item
		table.Values[6*i+(i+min(1, (i+1)%5)+5)%6] = 1
	}
	model := headOf(t, table, eigenpair.TrainOptions{Pairs: pairs, Augment: "none", Batch: 64, Epochs: 5})
	accuracy := func(ensemble int) eigenpair.Figure {
		return must(model.Probe(t.Context(), labels, eigenpair.ProbeOptions{Ensemble: ensemble, NoSmoothing: true}))(
			t,
		).Accuracy
	}
	if alone, walked := accuracy(1), accuracy(4); !(alone <= 0.8 && walked > 0.95) {
		t.Errorf("got the accuracy %g alone, and %g with neighbours", alone, walked)
	}

	leakage, w := 0.0, denseGraph(pairs, 0.1)
	for x := range labels {
		for y := range labels {
			if labels[x].Class != labels[y].Class {
				leakage += w.At(x, y)
			}
		}
	}
	c := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
	wantClose(t, "leakage", []float64{float64(c.Leakage)}, []float64{leakage}, 1e-6)
	if c.Certified ||
		c.Alpha.Known() {
		t.Errorf("certified is %t, and α is %g", c.Certified, c.Alpha)
	}
	c = must(model.Certify(t.Context(), labels[:12], eigenpair.CertifyOptions{}))(
		t,
	)
	if c.Mixing != nil ||
		c.Evidence != eigenpair.SomeLabels {
		t.Errorf("12 labels give a matrix of leakage, or the evidence %s", c.Evidence)
	}
}

func TestOnlyATrainedModelHasLayersOrONNX(t *testing.T) {
	model := modelToProbe(t, cycleOf(4), plain(2))
	_, err := model.WithLayer(eigenpair.LayerHead)
	wantRefusal(t, err, "train")
	wantRefusal(t, model.WriteONNX(io.Discard), "train")
}
