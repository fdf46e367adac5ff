package eigenpair_test

import (
	"encoding/json"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

// labelsBy gives each id a class by its position.
func labelsBy(ids []string, class func(i int) int) []eigenpair.Label {
	labels := make([]eigenpair.Label, len(ids))
	for i, id := range ids {
		labels[i] = eigenpair.Label{ID: id, Class: strconv.Itoa(class(i))}
	}
	return labels
}

// plantedClusters returns pairs that join item i to others of its cluster, i modulo
// clusters, but for a share that are random.
func plantedClusters(seed uint64, n, clusters int, stray float64) *eigenpair.Pairs {
	rng := rand.New(rand.NewPCG(seed, 0))
	return joined(n, func(join func(a, b int)) {
		for i := range 6 * n {
			if rng.Float64() < stray {
				join(i%n, rng.IntN(n))
			} else {
				join(i%n, (i+clusters*(1+rng.IntN(n/clusters-1)))%n)
			}
		}
	})
}

func certifyOrFail(t *testing.T, model *eigenpair.Model, labels []eigenpair.Label) *eigenpair.Certificate {
	t.Helper()
	c := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
	must(json.Marshal(c))(t)
	if c.Certified && !(c.Error <= c.Bound+1e-12 && c.Bound <= c.BaselineError && c.PlainError <= c.PlainBound) {
		t.Errorf("the errors %g and %g, or the baseline %g, contradict the bounds %g and %g", c.Error, c.PlainError,
			c.BaselineError, c.Bound, c.PlainBound)
	}
	return c
}

func diagnosisOf(c *eigenpair.Certificate) eigenpair.Diagnosis {
	if c.Diagnosis == nil {
		return "none"
	}
	return *c.Diagnosis
}

// crossing returns the weight of W's pairs whose ends differ in class.
func crossing(w mat.Matrix, class func(i int) int) (leakage float64) {
	n, _ := w.Dims()
	for a := range n {
		for b := range n {
			if class(a) != class(b) {
				leakage += w.At(a, b)
			}
		}
	}
	return leakage
}

// graphOfGroups returns J·D⁻¹·Jᵀ.
func graphOfGroups(joint *mat.Dense) *mat.Dense {
	var conditional, w mat.Dense
	weights := rowSums(mat.DenseCopyOf(joint.T()))
	conditional.Apply(func(_, item int, value float64) float64 { return value / weights[item] }, joint)
	w.Mul(&conditional, joint.T())
	return &w
}

func floatsOf(figures ...eigenpair.Figure) (values []float64) {
	for _, figure := range figures {
		values = append(values, float64(figure))
	}
	return values
}

func TestCertificateOfPairsHasTheClosedForm(t *testing.T) {
	const k = 8
	pairs, class := plantedClusters(1, 120, 4, 0.1), func(i int) int { return i % 4 }
	w := denseGraph(pairs, 0.1)
	lambda, phi := denseSpectrum(t, denseAdjacency(w)), crossing(w, class)
	weights := mat.NewVecDense(120, rowSums(w))
	var independent mat.Dense
	independent.Outer(1, weights, weights)
	s := crossing(&independent, class)
	gap := 1 - lambda[k]
	floor := 1 - lambda[1]

	c := certifyOrFail(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: k, Tolerance: 1e-5}),
		labelsBy(pairs.IDs, class))
	wantClose(t, "φ, s, ν and both bounds", floatsOf(c.Leakage, c.ChanceLeakage, c.Gap, c.TextbookBound, c.PlainBound),
		[]float64{phi, s, gap, 8 * phi / gap, 2 * (phi - floor*s) / (gap - floor)}, 1e-4)
	if !c.Certified || *c.Vacuous || c.Confidence != 1 || c.Alpha.Known() || c.Clusters[0].M != 4 || c.Rho.Parts != 4 ||
		c.Rho.Upper > 1.5*c.Rho.Lower {
		t.Errorf("got %+v with ρ %+v", c, c.Rho)
	}
}

func TestCertificateOfGroupsMeasuresAlphaAndBeta(t *testing.T) {
	groups, class := topicalGroups(120, 40), func(i int) int { return i % 4 }
	joint, alpha := denseJoint(groups, 0.1), 1.0
	guess := make([]int, 40)
	for item := range guess {
		byClass := make([]float64, 4)
		for group := range 120 {
			byClass[class(group)] += joint.At(group, item)
		}
		guess[item], alpha = floats.MaxIdx(byClass), alpha-floats.Max(byClass)
	}
	w := denseGraph(groups, 0.1)
	gap := 1 - denseSpectrum(t, denseAdjacency(w))[8]
	model := modelToProbe(t, groups, eigenpair.EmbedOptions{K: 8})
	c, onItems := certifyOrFail(t, model, labelsBy(groups.GroupIDs, class)), certifyOrFail(
		t,
		model,
		labelsBy(groups.ItemIDs, class),
	)
	wantClose(
		t,
		"α, β, ν, the textbook bound and the items' φ",
		floatsOf(c.Alpha, c.Leakage, c.Gap, c.TextbookBound, onItems.Leakage),
		[]float64{
			alpha,
			crossing(graphOfGroups(joint), class),
			gap,
			8 * (crossing(w, func(i int) int { return guess[i] })/gap + 2*alpha),
			crossing(w, class),
		},
		1e-4,
	)
	wantClose(t, "ρ, which is the items' on either side", []float64{c.Rho.Lower, c.Rho.Upper},
		[]float64{onItems.Rho.Lower, onItems.Rho.Upper}, 1e-3)
	if c.On != eigenpair.SideGroups || *c.Vacuous || c.PlainBound > 4*c.Alpha/c.Gap {
		t.Errorf("got %+v", c)
	}
}

func TestEqualRowsWithDifferentLabelsCountAsErrors(t *testing.T) {
	var values []float32
	for i := range 60 {
		values = append(values, float32(i%2*1000+i%30))
	}
	table := tableOf(numberColumns("x"), values...)
	labels := labelsBy(table.IDs, func(i int) int { return i % 2 })
	model := modelToProbe(t, table, eigenpair.EmbedOptions{K: 30, Neighbors: 3})
	clean := certifyOrFail(t, model, labels)
	labels[30].Class = "1"
	c := certifyOrFail(t, model, labels)
	wantNote(t, c.Notes, "equal rows with different labels", true)
	wantClose(t, "the unweighted error and the bound", floatsOf(c.UnweightedError, c.PlainBound),
		floatsOf(1.0/60, clean.PlainBound+c.Error), 1e-9)
}

// Each row comes three times, once in the other class, so no probe errs on less than a third.
func TestNoFigureHidesEqualRowsThatDisagree(t *testing.T) {
	var values []float32
	for i := range 180 {
		values = append(values, float32(i%2*100)+float32(i%60)/60)
	}
	table := tableOf(numberColumns("x"), values...)
	labels := labelsBy(table.IDs, func(i int) int { return (i + i/120) % 2 })
	for _, options := range []eigenpair.EmbedOptions{{Noise: 1}, {Neighbors: 20}} {
		options.K, options.Teleport = 2, new(0.0)
		model := modelToProbe(t, table, options)
		all, some := certifyOrFail(t, model, labels), certifyOrFail(t, model, labels[2:])
		for name, figure := range map[string]eigenpair.Figure{
			"textbook bound":  all.TextbookBound,
			"plain bound":     all.PlainBound,
			"bound":           all.Bound,
			"error":           all.Error,
			"estimated error": some.Error,
		} {
			if !(figure > 0.32) {
				t.Errorf("noise %g: the %s is %g", options.Noise, name, figure)
			}
		}
		if diagnosisOf(all) == eigenpair.Fine || all.Alpha < 0.32 {
			t.Errorf("noise %g: α is %g, and the advice: %s", options.Noise, all.Alpha, all.Advice)
		}
	}
}

func TestDiagnosisOfPlantedGraphs(t *testing.T) {
	const n = 480
	for _, c := range []struct {
		name        string
		clusters, k int
		stray       float64
		want        eigenpair.Diagnosis
	}{
		{"a cluster for each class", 4, 8, 0.15, eigenpair.Fine},
		{"many clusters and enough columns", 24, 32, 0.1, eigenpair.Fine},
		{"many clusters and few columns", 24, 4, 0.1, eigenpair.RaiseK},
		{"mostly random pairs", 4, 8, 0.85, eigenpair.Leaky},
		{"clusters that cut across classes", 5, 8, 0.1, eigenpair.Leaky},
	} {
		for seed := range uint64(2) {
			pairs := plantedClusters(seed, n, c.clusters, c.stray)
			certificate := certifyOrFail(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: c.k}),
				labelsBy(pairs.IDs, func(i int) int { return i % 4 }))
			if got := diagnosisOf(certificate); got != c.want {
				t.Errorf("%s, seed %d: got %s, want %s: %s", c.name, seed, got, c.want, certificate.Advice)
			}
		}
	}
}

func TestRandomLabelsWithARareClassAreNeverFine(t *testing.T) {
	const n = 500
	pairs, groups := plantedClusters(1, n, 4, 0.1), topicalGroups(n, 200)
	for _, c := range []struct {
		input eigenpair.Input
		ids   []string
	}{{pairs, pairs.IDs}, {groups, groups.GroupIDs}} {
		model := modelToProbe(t, c.input, eigenpair.EmbedOptions{K: 6})
		for seed := range uint64(4) {
			order := rand.New(rand.NewPCG(seed, 1)).Perm(n)
			labels := labelsBy(c.ids, func(i int) int { return min(1, order[i]%50) })
			for _, labelled := range []int{n, 200, 60} {
				if got := certifyOrFail(t, model, labels[:labelled]); diagnosisOf(got) == eigenpair.Fine ||
					got.Certified && !*got.Vacuous {
					t.Errorf("seed %d, %d labels: the bound is %g, and %s", seed, labelled, got.Bound, got.Advice)
				}
			}
		}
	}
}

func TestSomeLabelsGiveAnEstimate(t *testing.T) {
	pairs := plantedClusters(2, 600, 4, 0.1)
	model, labels := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 6}), labelsBy(
		pairs.IDs,
		func(i int) int { return i % 4 },
	)
	all, some := certifyOrFail(t, model, labels), certifyOrFail(t, model, labels[:300])
	wantClose(t, "leakage and error", floatsOf(some.Leakage, some.Error), floatsOf(all.Leakage, all.Error), 0.02)
	if some.Certified || some.Confidence.Known() || some.Evidence != eigenpair.SomeLabels ||
		diagnosisOf(some) != eigenpair.Fine {
		t.Errorf("got %+v", some)
	}
	wantNote(t, all.Notes, "less than twice the 4 classes", true)
	wantNote(t, some.Notes, "less than twice the 4 classes", true)
	wantNote(t, some.Notes, "bound", false)
	if two := certifyOrFail(t, model, labels[:2]); two.Leakage.Known() || two.Diagnosis != nil {
		t.Errorf("two labels that no pair joins give %+v", two)
	}
	if few := certifyOrFail(t, model, labels[:30]); !few.Leakage.Known() || few.Bound.Known() ||
		few.Classes[0].Leakage.Known() {
		t.Errorf("30 labels, which about 9 pairs join, give %+v", few)
	}
	lopsided := slices.DeleteFunc(slices.Clone(labels[8:]), func(l eigenpair.Label) bool { return l.Class != "0" })
	if c := certifyOrFail(t, model, append(lopsided, labels[:8]...)); c.Diagnosis != nil ||
		!strings.Contains(c.Advice, "all but 6") {
		t.Errorf("six labels outside one class give %q", c.Advice)
	}
	if !(some.Bound >= all.Bound/2 && some.Bound < all.Bound+0.1) {
		t.Errorf("half the labels estimate a bound of %g, and all prove %g", some.Bound, all.Bound)
	}
}

// Two thirds of the pairs cross, yet 20 of them name an item's class.
func TestFewLabelsDoNotBlamePairsThatBeatChance(t *testing.T) {
	const n, classes = 400, 20
	rng := rand.New(rand.NewPCG(1, 1))
	pairs := joined(n, func(join func(a, b int)) {
		for i := range 10 * n {
			if other := rng.IntN(n); i/n < 7 {
				join(i%n, other)
			} else {
				join(i%n, other-other%classes+i%classes)
			}
		}
	})
	model, labels := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 48}), labelsBy(
		pairs.IDs,
		func(i int) int { return i % classes },
	)
	all, few := certifyOrFail(t, model, labels), certifyOrFail(t, model, labels[:40])
	if diagnosisOf(all) == eigenpair.Leaky || few.Diagnosis != nil {
		t.Errorf("all labels say %q\nand few say %q", all.Advice, few.Advice)
	}
}

func TestGuaranteesWithoutLabelsCoverRealLabellings(t *testing.T) {
	pairs := plantedClusters(3, 120, 4, 0)
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8})
	none, all := certifyOrFail(t, model, nil), certifyOrFail(
		t,
		model,
		labelsBy(pairs.IDs, func(i int) int { return i % 4 }),
	)
	last := none.ByK[len(none.ByK)-1]
	wantClose(t, "the bound at 1%, with teleport", []float64{last.BoundAtOnePercent},
		[]float64{2 * 0.109 / float64(none.Gap)}, 1e-3)
	if none.Bound.Known() || none.Diagnosis != nil || last.BoundAtOnePercent < float64(all.PlainBound) ||
		none.ByLeakage[0].Leakage != 0.05 {
		t.Errorf("got %+v", none)
	}
}

func TestAWrongLabelIsTheFirstSuspect(t *testing.T) {
	pairs := plantedClusters(4, 120, 4, 0.05)
	labels := labelsBy(pairs.IDs, func(i int) int { return i % 4 })
	labels[17].Class = "3"
	c := certifyOrFail(t, modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8}), labels)
	if len(c.Suspects) != 1 || c.Suspects[0].ID != "17" || c.Suspects[0].Suggested != "1" {
		t.Errorf("got the suspects %+v", c.Suspects)
	}
}

func TestCertifyAnswersForEveryKAndOneClass(t *testing.T) {
	pairs := pairsWhere(8, func(a, b int) bool { return a/4 == b/4 || b-a == 1 })
	for k := 1; k <= 8; k++ {
		model := modelToProbe(t, pairs, plain(k))
		for _, size := range []int{1, 4, 8} {
			if c := certifyOrFail(t, model,
				labelsBy(pairs.IDs, func(i int) int { return i / size })); *c.Vacuous == (size == 4 && k > 1) &&
				size > 1 {
				t.Errorf("k = %d, classes of %d: the bound is %g", k, size, c.Bound)
			}
		}
	}
}

func TestAWitnessBreaksTiesWithoutTheLabels(t *testing.T) {
	pairs := pairsWhere(4, func(a, b int) bool { return (b-a)%2 == 1 })
	c := certifyOrFail(t, modelToProbe(t, pairs, plain(1)), labelsBy(pairs.IDs, func(i int) int { return i / 2 }))
	wantClose(t, "the error of a constant probe", floatsOf(c.PlainError), []float64{0.5}, 1e-12)
}

func TestCertificateIsTheSameAtAnyThreadCount(t *testing.T) {
	pairs, labels := communities(4200)
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 6})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := must(json.Marshal(certifyOrFail(t, model, labels)))(t)
	runtime.GOMAXPROCS(3)
	if three := must(json.Marshal(certifyOrFail(t, model, labels)))(t); !slices.Equal(one, three) {
		t.Errorf("one thread gives %s\nand three %s", one, three)
	}
}
