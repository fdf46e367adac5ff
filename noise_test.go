package eigenpair_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/eigenpair/eigenpair"
)

func onALine(values ...float32) *eigenpair.Table {
	return &eigenpair.Table{IDs: numberedIDs("", len(values)), Columns: []eigenpair.Column{{Name: "x"}}, Values: values}
}

func normalQuantiles(n int) *eigenpair.Table {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(distuv.UnitNormal.Quantile((float64(i) + 0.5) / float64(n)))
	}
	return onALine(values...)
}

// threeClouds returns rows of three classes in a plane, of which the last repeats the first.
func threeClouds(n int, seed uint64) (*eigenpair.Table, []eigenpair.Label) {
	table, rng := &eigenpair.Table{
		IDs:     numberedIDs(fmt.Sprint(seed, "-"), n),
		Columns: []eigenpair.Column{{Name: "x"}, {Name: "y"}},
	}, rand.New(rand.NewPCG(seed, 1))
	var labels []eigenpair.Label
	for i, id := range table.IDs {
		class := i % (n - 1) % 3
		table.Values = append(table.Values, float32(8*float64(class%2)+rng.NormFloat64()),
			float32(8*float64(class/2)+rng.NormFloat64()))
		labels = append(labels, eigenpair.Label{ID: id, Class: fmt.Sprint(class)})
	}
	copy(table.Values[2*n-2:], table.Values)
	return table, labels
}

// For rows at ±1 with priors p and q, and σ = 1, all figures are integrals over a view x.
func TestNoiseOnTwoPointsMatchesQuadrature(t *testing.T) {
	const p = 0.75
	const q = 0.25
	const step = 0.001
	var alpha, beta float64
	for x := -10.0; x < 10; x += step {
		left, right := p*math.Exp(-(x+1)*(x+1)/2)/math.Sqrt(2*math.Pi), q*math.Exp(-(x-1)*(x-1)/2)/math.Sqrt(2*math.Pi)
		alpha, beta = alpha+step*min(left, right), beta+step*2*left*right/(left+right)
	}
	model := modelToProbe(t, onALine(-1, -1, 1, -1), eigenpair.EmbedOptions{Noise: 1, Views: 4000, Teleport: new(0.0)})
	c := must(model.Certify(t.Context(), parseLabels("0=a 1=a 2=b 3=a"), eigenpair.CertifyOptions{}))(t)
	second := c.SecondDraw
	wantClose(
		t,
		"α and β of both draws, and λ₂",
		[]float64{
			float64(c.Alpha),
			float64(second.Alpha),
			float64(c.Leakage),
			float64(second.Leakage),
			model.Info().Eigenvalues[1],
		},
		[]float64{alpha, alpha, beta, beta, 1 - beta/(2*p*q)},
		0.008,
	)
	wantClose(t, "the density ratio, 1/q", []float64{c.Noise.DensityRatio, second.DensityRatio},
		[]float64{1 / q, 1 / q}, 0.1)
	if c.On != eigenpair.SideGroups || c.Size != 4 || c.Alpha == second.Alpha {
		t.Errorf("got %+v and %+v", c, second)
	}
}

// For data and noise N(0, 1), the eigenvalues are 2⁻ʲ.
func TestNoiseMatchesTheGaussianClosedForm(t *testing.T) {
	info := modelToProbe(t, normalQuantiles(2000),
		eigenpair.EmbedOptions{K: 5, Noise: 1, Views: 8, Teleport: new(0.0)}).Info()
	wantClose(t, "eigenvalues", info.Eigenvalues, []float64{1, 0.5, 0.25, 0.125, 0.0625}, 0.02)
	wantNote(t, info.Notes, "false eigenvalues", false)
}

// Under this noise λ₂ is 1e-4 and the density ratio 1, so all else comes from thinning.
func TestTheBiasOfThinningIsNoted(t *testing.T) {
	model := modelToProbe(t, normalQuantiles(800),
		eigenpair.EmbedOptions{K: 3, Noise: 100, Views: 1, Teleport: new(0.0)})
	info := model.Info()
	wantClose(t, "the density ratio", []float64{info.Noise.DensityRatio}, []float64{1}, 0.01)
	wantNote(t, info.Notes, "lower `Noise`", true)
	wantNote(t, info.Notes, "after the first 1 are below", true)
	wantNote(t, must(model.Certify(t.Context(), nil, eigenpair.CertifyOptions{}))(t).Notes, "both draws share", true)
}

func TestRowsUnderNoiseAreGroupsOfTheirViews(t *testing.T) {
	const n = 61
	const views = 5
	const teleport = 0.2
	table, _ := threeClouds(n, 1)
	model := modelToProbe(t, table,
		eigenpair.EmbedOptions{K: 6, Noise: 1.5, Views: views, Teleport: new(teleport), Tolerance: 1e-5})
	info, h := model.Info(), must(model.Export(eigenpair.ExportOptions{}))(t)
	f := must(model.Export(eigenpair.ExportOptions{On: eigenpair.SideItems}))(t)
	if !slices.Equal(h.IDs, table.IDs) || len(f.IDs) != n*views || f.IDs[views+1] != "1-1#2" ||
		!slices.Equal(h.Row(0), h.Row(n-1)) {
		t.Fatalf("got the rows %v and the views %v", h.IDs, f.IDs)
	}
	squares := make([]float64, f.K) // all views weigh the same
	for i, value := range f.Values {
		squares[i%f.K] += float64(value*value) / (n * views)
	}
	wantClose(t, "E[f²]", squares, info.Eigenvalues, 1e-4)

	without := modelToProbe(t, table,
		eigenpair.EmbedOptions{K: 6, Noise: 1.5, Views: views, Teleport: new(0.0), Tolerance: 1e-5}).Info()
	for j := range without.Eigenvalues[1:] {
		without.Eigenvalues[j+1] *= (1 - teleport) * (1 - teleport)
	}
	wantClose(t, "eigenvalues under teleport", info.Eigenvalues, without.Eigenvalues, 1e-4)
	wantClose(t, "the density ratio under teleport", []float64{info.Noise.DensityRatio - 1},
		[]float64{0.64 * (without.Noise.DensityRatio - 1)}, 1e-9)
	wantClose(t, "stored rows", must(model.Apply(t.Context(), table, eigenpair.ApplyOptions{}))(t).Vectors.Values,
		h.Values, 0)
}

func TestNewRowsAndViewsUnderNoise(t *testing.T) {
	model := modelToProbe(t, onALine(-1, 0, 2), eigenpair.EmbedOptions{Noise: 1, Views: 4096, Teleport: new(0.3)})
	h, values := must(model.Export(eigenpair.ExportOptions{}))(t), model.Info().Eigenvalues
	// A row that differs from a stored one by next to nothing gets views of its own.
	near := must(model.Apply(t.Context(), onALine(-1.00001, 1e-5, 2.00001), eigenpair.ApplyOptions{}))(t).Vectors
	wantClose(t, "nearly stored rows", near.Values, h.Values, 0.015)
	wantClose(t, "one row alone", must(model.ApplyRow(map[string]float64{"x": 1e-5}, nil))(t).Vector, near.Row(1), 0)
	// A view far to the right came from the last row, unless it teleported.
	view := must(model.Apply(t.Context(), onALine(30), eigenpair.ApplyOptions{On: eigenpair.SideItems}))(t).Vectors
	wantClose(t, "a view", view.Values,
		[]float32{1, 0.7 * h.Row(2)[1] / float32(values[1]), 0.7 * h.Row(2)[2] / float32(values[2])}, 1e-5)
}

func TestNoiseModelsAreSavedProbedAndDrawnAgain(t *testing.T) {
	table, labels := threeClouds(61, 1)
	options := eigenpair.EmbedOptions{K: 4, Noise: 1}
	fresh, test := threeClouds(31, 2)
	probed := must(
		modelToProbe(t, table, options).Probe(
			t.Context(),
			labels[:12],
			eigenpair.ProbeOptions{TestData: fresh, Test: test},
		),
	)(t)
	file, model := saveAndLoad(t, probed.Model)
	if placed := must(model.ApplyRow(map[string]float64{"x": 8, "y": 0}, nil))(
		t,
	); probed.Accuracy != 1 ||
		placed.Label != "1" {
		t.Errorf("got the accuracy %g and the label %q", probed.Accuracy, placed.Label)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	again, _ := saveAndLoad(t,
		must(modelToProbe(t, table, options).Probe(t.Context(), labels[:12], eigenpair.ProbeOptions{}))(t).Model)
	if !bytes.Equal(file, again) {
		t.Error("the model depends on the threads")
	}

	first := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
	options.Seed, options.Align = first.SecondDraw.Seed, model
	other := modelToProbe(t, table, options)
	second := must(other.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
	if d := first.SecondDraw; d.Alpha != second.Alpha || d.Gap != second.Gap || d.Bound != second.Bound ||
		d.Gap == first.Gap ||
		other.Info().AlignedOn != 61 {
		t.Errorf("the second draw is %+v, and its seed gives %+v", d, second)
	}
	if some := must(model.Certify(t.Context(), labels[:30], eigenpair.CertifyOptions{}))(
		t,
	); some.Certified || some.SecondDraw.Alpha.Known() ||
		!some.SecondDraw.Gap.Known() {
		t.Errorf("with some labels, got %+v", some.SecondDraw)
	}
	if of := must(model.Cluster(t.Context(), 3, eigenpair.ClusterOptions{}))(t).Of; !slices.Equal(of[:57], of[3:60]) {
		t.Errorf("got the clusters %v", of)
	}
}

func TestImagesUnderNoiseAreRowsFromZeroToOne(t *testing.T) {
	images := &eigenpair.Images{
		IDs:    numberedIDs("", 4),
		Shape:  eigenpair.Shape{Height: 1, Width: 1, Channels: 1},
		Pixels: []byte{0, 51, 204, 255},
	}
	options := eigenpair.EmbedOptions{Noise: 0.2}
	_, model := saveAndLoad(t, modelToProbe(t, images, options))
	table := modelToProbe(t, onALine(0, 0.2, 0.8, 1), options)
	images.Pixels = []byte{102, 153, 0, 255}
	wantClose(t, "new images", must(model.Apply(t.Context(), images, eigenpair.ApplyOptions{}))(t).Vectors.Values,
		must(table.Apply(t.Context(), onALine(0.4, 0.6, 0, 1), eigenpair.ApplyOptions{}))(t).Vectors.Values, 0)

	_, err := model.Apply(t.Context(), onALine(1), eigenpair.ApplyOptions{})
	wantRefusal(t, err, "made from images")
	images.IDs, images.Width = images.IDs[:2], 2
	_, err = model.Apply(t.Context(), images, eigenpair.ApplyOptions{})
	wantRefusal(t, err, "these are of 2 × 1")
}

func TestSweepOfNoiseShowsTheTrade(t *testing.T) {
	table, labels := threeClouds(31, 1)
	result := must(eigenpair.Sweep(t.Context(), table, labels, eigenpair.SweepOptions{Noise: []float64{20, 0.01, 1}}))(
		t,
	)
	least, most := result.NoiseLevels[0], result.NoiseLevels[2]
	if !(least.Gap < 0.01 && least.Alpha < 0.01 && most.Gap > 0.9 && most.Alpha > 0.4) ||
		result.Recommended.Score != 1 ||
		result.Recommended.Noise == 0.01 {
		t.Errorf("got %+v, and %+v", result.NoiseLevels, result.Recommended)
	}
	model := modelToProbe(t, table, eigenpair.EmbedOptions{K: result.Recommended.K, Noise: 20, Teleport: new(0.0)})
	c := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
	wantClose(t, "the certificate's figures", []float64{float64(most.Gap), float64(most.Alpha), float64(most.Leakage)},
		[]float64{float64(c.Gap), float64(c.Alpha), float64(c.Leakage)}, 1e-4)

	chosen := must(eigenpair.Sweep(t.Context(), table, nil, eigenpair.SweepOptions{Noise: []float64{}}))(t)
	if levels := chosen.NoiseLevels; len(levels) != 6 || levels[0].Sigma > 0.5 || levels[5].Sigma < 1 ||
		levels[0].Alpha.Known() ||
		chosen.Recommended.Score < 0.8 {
		t.Errorf("without labels, got %+v", chosen)
	}
}

func TestSweepOfNoiseCountsEqualRowsThatDisagree(t *testing.T) {
	result := must(
		eigenpair.Sweep(t.Context(), onALine(0, 0, 0, 1, 2, 10, 11, 12, 13, 14),
			parseLabels("0=a 1=a 2=b 3=a 4=a 5=b 6=b 7=b 8=b 9=b"), eigenpair.SweepOptions{Noise: []float64{0.01}}),
	)(t)
	wantClose(t, "α", []float64{float64(result.NoiseLevels[0].Alpha)}, []float64{0.1}, 1e-6)
}

func TestNoiseRefusalsAndNotes(t *testing.T) {
	pairs, _ := communities(24)
	for _, c := range []struct {
		input   eigenpair.Input
		options eigenpair.EmbedOptions
		words   string
	}{
		{pairs, eigenpair.EmbedOptions{Noise: 1}, "only to a table"},
		{onALine(1, 2), eigenpair.EmbedOptions{Views: 2}, "needs `Noise`"},
		{onALine(1, 2), eigenpair.EmbedOptions{Noise: math.NaN()}, "positive and finite"},
		{onALine(1, 2), eigenpair.EmbedOptions{Noise: 1, Views: 5000}, "from 1 to 4096"},
		{onALine(1, 2), eigenpair.EmbedOptions{Noise: 1, Neighbors: 1}, "choose one"},
		{onALine(1, 2, 1e12), eigenpair.EmbedOptions{Noise: 1}, `the row "2" lies`},
		{onALine(make([]float32, 100_000)...), eigenpair.EmbedOptions{Noise: 1, Views: 4096}, "GB of memory"},
	} {
		_, err := eigenpair.Embed(t.Context(), c.input, c.options)
		wantRefusal(t, err, c.words)
	}
	for sigma, words := range map[float64]string{0.01: "hardly overlap", 100: "almost nothing"} {
		model := modelToProbe(t, onALine(1, 2, 3), eigenpair.EmbedOptions{Noise: sigma})
		wantNote(t, model.Info().Notes, words, true)
		_, err := model.Certify(t.Context(), nil, eigenpair.CertifyOptions{On: eigenpair.SideItems})
		wantRefusal(t, err, "the items are views")
	}
	table, labels := threeClouds(31, 1)
	for i := range labels {
		labels[i].Class = fmt.Sprint(i / 16) // across the clouds
	}
	for sigma, words := range map[float64]string{0.01: "first raise `Noise`", 5: "Less `Noise`"} {
		c := must(
			modelToProbe(t, table, eigenpair.EmbedOptions{K: 2, Noise: sigma}).Certify(
				t.Context(),
				labels,
				eigenpair.CertifyOptions{},
			),
		)(t)
		wantNote(t, []string{c.Advice}, words, true)
	}
}
