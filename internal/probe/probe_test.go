package probe

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
)

func TestAccuracyNearsBayesAndConfidenceIsCalibrated(t *testing.T) {
	problem, rest := world{items: 6000, classes: 2, signal: 1.5}.problem(1000, 1)
	problem.Graph = nil
	trainer, classifier := train(t, problem)
	bayes := (1 + math.Erf(1.5/2)) / 2 // the means are 1.5·√2 apart
	near(t, "test accuracy", accuracy(test(t, problem, classifier, rest)), bayes, 0.02)
	near(t, "cross-validated accuracy", accuracy(must(trainer.CrossValidate(t.Context(), NoClass))), bayes, 0.03)

	var bins [3]struct{ count, confidence, right float64 }
	for _, example := range rest {
		answer := classifier.Classify(Thing{Vector: problem.Vectors.Row(example.Item)})
		confidence := answer.Probabilities[answer.Classes[0]]
		bin := &bins[int((confidence-0.5)*5.99)]
		bin.count++
		bin.confidence += confidence
		if answer.Classes[0] == example.Classes[0] {
			bin.right++
		}
	}
	for _, bin := range bins {
		near(t, "a bin's accuracy", bin.right/bin.count, bin.confidence/bin.count, 0.05)
	}
}

func TestSmoothingIsUsedWhereItHelps(t *testing.T) {
	problem, rest := world{items: 1500, classes: 3, signal: 1, homophily: 0.9}.problem(300, 2)
	_, classifier := train(t, problem)
	if f := test(t, problem, classifier, rest); !(accuracy(f) >= 0.9) || f.RightUnsmoothed > f.Scored*7/10 {
		t.Errorf("of %d, %d are right with smoothing and %d without", f.Scored, f.Right, f.RightUnsmoothed)
	}

	// Here each pair joins two classes.
	crossing := make(listGraph, 1500)
	for item := range crossing {
		crossing.join(item, (item+1)%len(crossing), 1)
	}
	problem.Graph = crossing
	_, classifier = train(t, problem)
	if classifier.Smooths() || classifier.Traffic.Data != nil {
		t.Errorf("harmful votes are counted: %+v", classifier.Rule)
	}
}

func TestRandomLabelsScoreAtChance(t *testing.T) {
	right, scored := 0, 0
	for seed := range uint64(8) {
		problem, _ := world{items: 200, classes: 2, signal: 1, homophily: 0.9}.problem(150, seed)
		stream := rand.New(rand.NewPCG(seed, 2))
		for i := range problem.Examples {
			problem.Examples[i].Classes = []int{stream.IntN(2)}
			problem.Graph.(listGraph).join(i, i, 5) // a leaked walk would come straight back
		}
		trainer := must(NewTrainer(t.Context(), problem))
		figures := must(trainer.CrossValidate(t.Context(), NoClass))
		right, scored = right+figures.Right, scored+figures.Scored
	}
	near(t, "accuracy", float64(right)/float64(scored), 0.5, 0.05)
}

func TestAFitReadsNothingOfAHeldOutFold(t *testing.T) {
	problem, _ := world{items: 400, classes: 4, signal: 1, homophily: 0.8}.problem(200, 3)
	trainer := must(NewTrainer(t.Context(), problem))
	const fold = 1
	before := must(trainer.fit(t.Context(), allFolds.without(fold)))

	for _, member := range trainer.folds[fold] {
		trainer.Examples[member].Classes = []int{0}
	}
	for i, weighting := range trainer.weightings {
		trainer.weightings[i] = trainer.newWeighting(weighting.columns)
	}
	trainer.walks = must(trainer.walk(t.Context()))
	after := must(trainer.fit(t.Context(), allFolds.without(fold)))
	if !before.Smooths() || !reflect.DeepEqual(before, after) {
		t.Errorf("changing the held-out labels changed %+v to %+v", before.Rule, after.Rule)
	}
}

func TestOneLabelOfAClassIsLearnedAndNotScored(t *testing.T) {
	problem, rest := world{items: 300, classes: 3, signal: 12, homophily: 1}.problem(3, 4)
	trainer, classifier := train(t, problem)
	near(t, "accuracy", accuracy(test(t, problem, classifier, rest)), 1, 0)
	if figures := must(trainer.CrossValidate(t.Context(), 0)); figures.Scored != 0 {
		t.Errorf("%d examples were scored", figures.Scored)
	}
}

func TestUnknownItemsAndClassesAreErrors(t *testing.T) {
	problem, _ := world{items: 100, classes: 2, signal: 12}.problem(20, 5)
	_, classifier := train(t, problem)
	examples := []Example{{50, []int{0}}, {51, []int{1}}, {NoItem, []int{0}}, {53, []int{2}}}
	got := must(classifier.Test(t.Context(), &problem, examples, 3, 0))
	want := Figures{
		Scored: 4, Known: 3, Right: 2, RightUnsmoothed: 2,
		RightByFeatures: 1, AUC: 1, FeaturesAUC: 0.5, // without features, all tie
		RightGivenCount: 2,
		Classes:         []Tally{{2, 1, 1}, {1, 2, 1}, {1, 0, 0}}, AveragePrecision: 0.5,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMultiLabel(t *testing.T) {
	problem, rest := world{items: 900, classes: 3, signal: 8}.problem(300, 6)
	problem.MultiLabel, problem.Classes = true, 4
	for _, examples := range [][]Example{problem.Examples, rest} {
		for i := 0; i < len(examples); i += 2 {
			examples[i].Classes = []int{examples[i].Classes[0], 3}
			problem.Vectors.Row(examples[i].Item)[4] += 8
		}
	}
	_, classifier := train(t, problem)
	figures := test(t, problem, classifier, rest)
	total := figures.Total()
	if total.Actual != 900 || total.Right < 880 || total.Predicted > 920 || figures.RightGivenCount < 890 {
		t.Errorf("got %+v, and %d right given the counts", total, figures.RightGivenCount)
	}
}

// Lemma 3.1 of HaoChen et al.: if rows are scaled by positive numbers and columns mixed
// by an invertible M, the probe M⁻¹W predicts what W did.
func TestScalingRowsAndMixingColumnsChangesNothingThatAProbeCanDo(t *testing.T) {
	const items = 300
	problem, _ := world{items: items, classes: 4, signal: 2}.problem(100, 7)
	problem.Graph, problem.Eigenvalues = nil, nil
	_, original := train(t, problem)

	stream := rand.New(rand.NewPCG(7, 7))
	scales, mixing := mat.NewDiagDense(items, nil), mat.NewDense(worldColumns, worldColumns, nil)
	for item := range items {
		scales.SetDiag(item, math.Exp(3*stream.NormFloat64()))
	}
	mixing.Apply(func(int, int, float64) float64 { return stream.NormFloat64() }, mixing)
	var unmixed mat.Dense
	if err := unmixed.Solve(mixing, toGonum(original.Weights)); err != nil {
		t.Fatal(err)
	}
	fromGonum := func(m *mat.Dense) dense.Matrix {
		raw := m.RawMatrix()
		return dense.Convert[float32](dense.Wrap(raw.Rows, raw.Cols, raw.Data))
	}
	moved := fromGonum(product(scales, toGonum(problem.Vectors), mixing))
	carried := &Classifier{Rule: original.Rule, Columns: original.Columns, Weights: fromGonum(&unmixed)}
	for item := range items {
		want := original.Classify(Thing{Vector: problem.Vectors.Row(item)}).Classes
		if got := carried.Classify(Thing{Vector: moved.Row(item)}).Classes; !slices.Equal(got, want) {
			t.Errorf("item %d moved from class %v to %v", item, want, got)
		}
	}

	// Scaling alone does not even change what is learned.
	problem.Vectors = fromGonum(product(scales, toGonum(problem.Vectors)))
	_, relearned := train(t, problem)
	sameMatrix(t, "the probe on scaled rows", relearned.Weights, toGonum(original.Weights), 1e-4)
}

func TestOneItemGetsTheAnswerThatItGetsAmongAll(t *testing.T) {
	problem, _ := world{items: 500, classes: 5, signal: 1, homophily: 0.9}.problem(100, 8)
	_, classifier := train(t, problem)
	items := rand.New(rand.NewPCG(8, 8)).Perm(500)
	err := classifier.ClassifyKnown(t.Context(), &problem, items, func(i int, want *Answer) {
		links := linksOf(problem.Graph, items[i])
		got := classifier.Classify(Thing{Vector: problem.Vectors.Row(items[i]), Links: links})
		if !floats.EqualApprox(got.Probabilities, want.Probabilities, 1e-5) {
			t.Errorf("item %d: got %v, want %v", items[i], got.Probabilities, want.Probabilities)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnusableVectorsGiveFiniteAnswers(t *testing.T) {
	problem, _ := world{items: 60, classes: 2, signal: 3}.problem(60, 9)
	problem.MultiLabel = true
	clear(problem.Vectors.Row(0))
	problem.Vectors.Row(1)[3], problem.Vectors.Row(2)[3] = float32(math.NaN()), float32(math.Inf(1))
	_, classifier := train(t, problem)
	for item := range 4 {
		if p := classifier.Classify(Thing{Vector: problem.Vectors.Row(item)}).Probabilities; floats.HasNaN(p) {
			t.Errorf("item %d has probabilities %v", item, p)
		}
	}
}

func TestSameBitsAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	problem, _ := world{items: 5000, classes: 4, signal: 1, homophily: 0.8}.problem(1500, 10)
	var results [][]any
	for _, threads := range []int{1, 7} {
		runtime.GOMAXPROCS(threads)
		trainer, classifier := train(t, problem)
		results = append(results, []any{classifier, must(trainer.CrossValidate(t.Context(), 1))})
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Error("1 and 7 threads differ")
	}
}

func TestCancellation(t *testing.T) {
	for _, task := range []string{"smoothing", "cross-validating"} {
		problem, _ := world{items: 100, classes: 5}.problem(50, 11)
		ctx, cancel := context.WithCancel(t.Context())
		problem.Progress = func(current string, _, _ int64) {
			if current == task {
				cancel()
			}
		}
		trainer, err := NewTrainer(ctx, problem)
		if err == nil {
			_, err = trainer.CrossValidate(ctx, NoClass)
		}
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while %s: got %v", task, err)
		}
	}
}
