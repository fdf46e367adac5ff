package eigenpair_test

import (
	"math"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

func certifySet(t *testing.T, name string, k int) *eigenpair.Certificate {
	t.Helper()
	pairs := must(dataset.ReadPairs(t.Context(), dataPath(t, name, "pairs.tsv"), dataset.Options{}))(t)
	labels := must(dataset.ReadLabels(t.Context(), dataPath(t, name, "labels.tsv"), dataset.Options{}))(t)
	return certifyOrFail(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: k}), labels)
}

// The reference values come from another implementation, with exact eigenvectors.
func TestCertificatesOfPublicDataMatchTheReference(t *testing.T) {
	for _, c := range []struct {
		name string
		k    int
		want []float64 // φ, μ, textbook bound, 2R̄, the witness's error, baseline
		best float64
	}{
		{"karate", 8, []float64{0.1652, 0.7973, 1.658, 0.1715, 0, 0.486}, 0.171},
		{"dolphins", 8, []float64{0.0777, 0.5497, 1.130, 0.0995, 0.007, 0.293}, 0.100},
		{"polblogs", 64, []float64{0.1295, 0.7808, 1.327, 0.1436, 0.020, 0.485}, 0.085},
		{"lastfm-asia", 256, []float64{0.2016, 0.4226, 3.816, 0.7554, 0.061, 0.809}, 0.517},
		{"amazon-photo", 256, []float64{0.2391, 0.7002, 2.731, 0.5668, 0.059, 0.646}, 0.435},
		{"cora", 64, []float64{0.2531, 0.2006, 10.09, 1.659, 0.163, 0.728}, 0.593},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := certifySet(t, c.name, c.k)
			figures := floatsOf(got.Leakage, got.Gap, got.TextbookBound, got.PlainBound, got.PlainError,
				got.BaselineError)
			t.Logf("%.4f, best bound %.4f", figures, got.Bound)
			for i, want := range c.want {
				tolerance := 0.01
				if want > 1 {
					tolerance = 0.02 * want
				}
				if !(math.Abs(figures[i]-want) <= tolerance) {
					t.Errorf("got %.4f, want %v", figures, c.want)
				}
			}
			if float64(got.Bound) > c.best+0.01 || *got.Vacuous {
				t.Errorf("the bound is %.4f, want at most %v", got.Bound, c.best)
			}
		})
	}
}

// The reference values come from another implementation, whose polynomials were not checked.
func TestLongerWalksProveABoundOnSparseGraphs(t *testing.T) {
	for name, want := range map[string]float64{"pubmed": 0.507, "lastfm-asia": 0.280, "amazon-photo": 0.285} {
		got := certifySet(t, name, 64)
		if !(got.Error < got.WalkBound && float64(got.WalkBound) <= want) || got.Bound != got.WalkBound {
			t.Errorf("%s: the error is %.3f, the bound %.3f and that from walks %.3f, want at most %v", name,
				got.Error, got.Bound, got.WalkBound, want)
		}
	}
}

func TestDiagnosisOfPublicData(t *testing.T) {
	for _, c := range []struct {
		name string
		k    int
		want eigenpair.Diagnosis
	}{{"chameleon", 64, eigenpair.Leaky}, {"facebook-pages", 16, eigenpair.RaiseK}, {"polblogs", 64, eigenpair.Fine}} {
		if got := certifySet(t, c.name, c.k); diagnosisOf(got) != c.want {
			t.Errorf("%s: want %s, got: %s", c.name, c.want, got.Advice)
		}
	}
}
