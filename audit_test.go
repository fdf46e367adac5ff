package eigenpair_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
)

func vectorsBy(ids []string, k int, value func(i, j int) float64) *eigenpair.Vectors {
	v := &eigenpair.Vectors{IDs: ids, K: k}
	for i := range len(ids) * k {
		v.Values = append(v.Values, float32(value(i/k, i%k)))
	}
	return v
}

func TestAuditRanksOurVectorsAboveNoisyAndRandomOnes(t *testing.T) {
	const k = 6
	pairs, rng := plantedClusters(1, 180, k, 0.1), rand.New(rand.NewPCG(1, 1))
	labels, lambda := labelsBy(pairs.IDs,
		func(i int) int { return i % k }), denseSpectrum(t, denseAdjacency(denseGraph(pairs, 0.1)))[:k]
	ours := must(modelToProbe(t, pairs, eigenpair.EmbedOptions{K: k}).Export(eigenpair.ExportOptions{}))(t)
	audit := func(signal, noise float64) *eigenpair.AuditResult {
		mixed := vectorsBy(pairs.IDs, k, func(i, j int) float64 { // no linear map may matter
			return signal*float64(3*ours.Row(i)[j]+ours.Row(i)[(j+1)%k]) + noise*rng.NormFloat64()
		})
		result := must(eigenpair.Audit(t.Context(), mixed, pairs, labels, eigenpair.AuditOptions{}))(t)
		for i, value := range result.RitzValues {
			if !(value <= lambda[i]+1e-9) {
				t.Errorf("Ritz value %d is %g, above the eigenvalue %g", i, value, lambda[i])
			}
		}
		if c := result.Certificate; !(c.Error <= c.Bound+1e-12) {
			t.Errorf("the error %g is above the bound %g", c.Error, c.Bound)
		}
		return result
	}
	exact := audit(1, 0)
	noisy := audit(1, 1)
	random := audit(0, 1)
	wantClose(t, "Ritz values", exact.RitzValues, lambda, 1e-6)
	wantClose(t, "excess loss and probe error", floatsOf(exact.ExcessLoss, exact.ProbeError), []float64{0, 0}, 4e-6)
	wantClose(t, "angles", exact.Angles, make([]float64, k), 0.05)
	if !(0.1 < noisy.ExcessLoss && noisy.ExcessLoss < random.ExcessLoss &&
		random.Loss > -1.05 && random.Angles[1] > 60 && *random.Certificate.Vacuous) {
		t.Errorf("noisy vectors give %+v\nand random ones %+v", noisy, random)
	}
	if c := random.Certificate; c.Diagnosis != nil || c.TextbookBound.Known() ||
		diagnosisOf(exact.Certificate) != eigenpair.Fine {
		t.Errorf("random vectors have the textbook bound %g and the advice %q, and exact ones %q", c.TextbookBound,
			c.Advice, exact.Certificate.Advice)
	}
}

func TestAuditOfCollapsedOrMisfitVectors(t *testing.T) {
	pairs := plantedClusters(1, 40, 4, 0.1)
	audit := func(v *eigenpair.Vectors) (*eigenpair.AuditResult, error) {
		return eigenpair.Audit(t.Context(), v, pairs, labelsBy(pairs.IDs, func(i int) int { return i % 4 }),
			eigenpair.AuditOptions{})
	}
	for _, value := range []float64{0, 7} {
		collapsed := must(audit(vectorsBy(pairs.IDs, 4, func(_, _ int) float64 { return value })))(t)
		wantClose(t, "loss and effective rank", []float64{collapsed.Loss, collapsed.EffectiveRank},
			[]float64{-1, min(1, value)}, 1e-4)
		wantNote(t, collapsed.Notes, "span only 1", true)
	}
	wantNote(t, must(audit(vectorsBy(pairs.IDs[3:], 2, func(i, j int) float64 { return float64(i * j) })))(t).Notes,
		"3 items have no vector", true)
	_, err := audit(vectorsBy([]string{"x"}, 2, func(_, _ int) float64 { return 1 }))
	wantRefusal(t, err, "no item has a vector")
	_, err = audit(vectorsBy(pairs.IDs, 2, func(i, _ int) float64 { return math.Log(float64(i)) }))
	wantRefusal(t, err, `"0" is not finite`)
}

// A feature that is a datum N(0,1) under noise N(0,σ²) has the Ritz value 1/(1 + σ²).
func TestAuditOfViewsRecoversTheirCorrelations(t *testing.T) {
	ids := numberedIDs("", 4000)
	rng := rand.New(rand.NewPCG(1, 2))
	sigma := []float64{1, 0.2, 100, 0.5}
	data := vectorsBy(ids, 4, func(_, _ int) float64 { return rng.NormFloat64() })
	view := func() *eigenpair.Vectors {
		return vectorsBy(ids, 4, func(i, j int) float64 {
			return (float64(data.Row(i)[j]) + sigma[j]*rng.NormFloat64()) / math.Hypot(1, sigma[j])
		})
	}
	labels := labelsBy(ids[:300], func(i int) int { return int(math.Copysign(1, float64(data.Row(i)[1]))) })
	got := must(eigenpair.AuditViews(t.Context(), view(), view(), labels, eigenpair.AuditOptions{}))(t)
	wantClose(t, "Ritz values", got.RitzValues, []float64{1, 1 / 1.04, 1 / 1.25, 0.5}, 0.03)
	wantClose(t, "loss, effective rank and probe error",
		[]float64{got.Loss, got.EffectiveRank, float64(got.ProbeError)}, []float64{-2.815, 4, math.Atan(0.2) / math.Pi},
		0.05)
	if got.OptimalLoss.Known() || got.Certificate != nil {
		t.Error("views give an optimum or a certificate")
	}

	turned := view()
	turned.IDs = slices.Concat(ids[1:], ids[:1])
	_, err := eigenpair.AuditViews(t.Context(), data, turned, nil, eigenpair.AuditOptions{})
	wantRefusal(t, err, "different orders")
}
