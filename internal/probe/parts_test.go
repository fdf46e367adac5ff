package probe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

func TestFoldsAreStratifiedAndAnchorSingleLabels(t *testing.T) {
	sizes := []int{23, 1, 2, 5, 1, 9}
	var examples []Example
	for class, size := range sizes {
		examples = append(examples, slices.Repeat([]Example{{Classes: []int{class}}}, size)...)
	}
	folds := stratifiedFolds(examples, nil, len(sizes), random.NewKey(1, "test"))
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(folds[:]...)))); len(all) != len(examples) {
		t.Fatalf("the folds hold %d of %d examples", len(all), len(examples))
	}
	for fold, members := range folds[:foldCount] {
		counts := make([]int, len(sizes))
		for _, member := range members {
			counts[examples[member].Classes[0]]++
		}
		for class, size := range sizes {
			if size == 1 && counts[class] > 0 || math.Abs(float64(counts[class])-float64(size)/foldCount) >= 1 {
				t.Errorf("fold %d has %d of the %d examples of class %d", fold, counts[class], size, class)
			}
		}
	}
}

func TestColumnWeights(t *testing.T) {
	// Two halvings need t = 2, since (0.4/0.8)^1 = ½.
	got := columnWeights([]float64{1, 0.8, 0.6, 0.4, -0.1}, 5)[2]
	if want := []float32{1, 1, 0.5625, 0.25, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, eigenvalues := range [][]float64{nil, {1, 0, 0}, {1, -0.5, -0.5}} {
		if got := columnWeights(eigenvalues, 3); len(got) != 1 || !slices.Equal(got[0], []float32{1, 1, 1}) {
			t.Errorf("eigenvalues %v: got %v, want only equal weights", eigenvalues, got)
		}
	}
}

func TestRidgeMatchesLeastSquaresOnTheTrainingRows(t *testing.T) {
	const penalty, labelled = 0.5, 90
	problem, _ := world{items: labelled, classes: 3, signal: 2}.problem(labelled, 1)
	trainer, training := must(NewTrainer(t.Context(), problem)), allFolds.without(2)
	weighting := trainer.weightings[2]

	// Ridge is least squares with √penalty·I below the rows; held-out rows stay zero.
	rows := mat.NewDense(labelled+worldColumns, worldColumns, nil)
	labels := labelMatrix(trainer, training).Grow(worldColumns, 0).(*mat.Dense)
	for item := range labelled {
		if row := rows.RawRowView(item); !slices.Contains(trainer.folds[2], item) {
			for column, weight := range weighting.columns {
				row[column] = float64(weight) * float64(problem.Vectors.At(item, column))
			}
			floats.Scale(1/floats.Norm(row, 2), row)
		}
	}
	for column := range worldColumns {
		rows.Set(labelled+column, column, math.Sqrt(penalty))
	}
	var want mat.Dense
	if err := want.Solve(rows, labels); err != nil {
		t.Fatal(err)
	}
	fitted := product(rows, &want).RawMatrix().Data[:labelled*3]
	want.Scale(floats.Dot(fitted, labels.RawMatrix().Data[:labelled*3])/floats.Dot(fitted, fitted), &want)
	sameMatrix(t, "the solution", weighting.over(training).solve(penalty), &want, 1e-4)
}

func TestVisitsAreThoseOfRandomWalks(t *testing.T) {
	const items, classes = 70, 7 // several panels, the last not full
	problem, _ := world{items: items, classes: classes, homophily: 0.5}.problem(40, 2)
	trainer := must(NewTrainer(t.Context(), problem))
	step := mat.NewDense(items, items, nil) // column x is where a walker at x goes
	for item, links := range problem.Graph.(listGraph) {
		for i, other := range links.Items {
			step.Set(int(other), item, step.At(int(other), item)+float64(links.Weights[i])/links.degree())
		}
	}
	visitsFrom := func(folds foldSet) *mat.Dense {
		walkers, visits := labelMatrix(trainer, folds), mat.NewDense(items, classes, nil)
		for range walkSteps {
			walkers = product(step, walkers)
			visits.Add(visits, walkers)
		}
		return visits
	}

	some := allFolds.without(0).without(3)
	ofExamples, ofItems := dense.New(40, classes), dense.New(items, classes)
	for example := range ofExamples.Rows {
		trainer.walks.addVisits(ofExamples.Row(example), example, some)
	}
	for item := range items {
		linksOf(problem.Graph, item).addRows(ofItems.Row(item), trainer.walks.outflow)
	}
	sameMatrix(t, "the examples' visits", ofExamples, visitsFrom(some).Slice(0, 40, 0, classes), 1e-5)
	sameMatrix(t, "the items' visits", ofItems, visitsFrom(allFolds), 1e-5)
}

// drawEvidence draws labels from the probabilities that a rule gives to random scores and votes.
func drawEvidence(rule Rule, examples int) *evidence {
	const classes = 4
	stream := rand.New(rand.NewPCG(3, 3))
	e := &evidence{
		scores:     dense.New(examples, classes),
		votes:      dense.New(examples, classes),
		features:   dense.New(examples, classes),
		multiLabel: rule.MultiLabel,
		prior:      vectorsFirst,
	}
	for i := range e.scores.Data {
		e.scores.Data[i], e.votes.Data[i] = stream.Float32(), stream.Float32()
		e.features.Data[i] = 4 * stream.Float32()
	}
	for i := range examples {
		// The largest logit under Gumbel noise follows the softmax; a difference of two is logistic.
		gumbel := func() float64 { return -math.Log(stream.ExpFloat64()) }
		var noisy [classes]float64
		var labels []int
		for class := range noisy {
			noisy[class] = rule.logit(e.parts(i), class) + gumbel()
			if noisy[class] > gumbel() {
				labels = append(labels, class)
			}
		}
		if !rule.MultiLabel {
			labels = []int{floats.MaxIdx(noisy[:])}
		}
		e.labels = append(e.labels, labels)
	}
	return e
}

func TestCalibrationRecoversTheRuleBehindTheLabels(t *testing.T) {
	for _, want := range []Rule{
		{Score: 3, Vote: 2}, {Score: 8, Feature: 0.7}, {Score: 4, Vote: 1, Offset: -3, MultiLabel: true},
	} {
		got, _ := drawEvidence(want, 5000).calibrate()
		near(t, "the score's coefficient", got.Score, want.Score, 0.3)
		near(t, "the vote's coefficient", got.Vote, want.Vote, 0.2)
		near(t, "the features' coefficient", got.Feature, want.Feature, 0.06)
		near(t, "the offset", got.Offset, want.Offset, 0.2)
	}
	rule, _ := drawEvidence(Rule{Score: -3, Vote: -2, Feature: -1}, 500).calibrate()
	if !(rule.Vote == 0 && rule.Feature == 0 && rule.Score > 0) {
		t.Errorf("misleading evidence gave %+v", rule)
	}
}

func TestExpansionMatchesFiniteDifferences(t *testing.T) {
	const h = 1e-5
	for _, multiLabel := range []bool{false, true} {
		e, theta := drawEvidence(Rule{Score: 2, MultiLabel: multiLabel}, 300), coefficients{1.5, 0.7, 0.3, -0.4}
		at := e.expand(theta)
		for i := range terms {
			up, down := theta, theta
			up[i], down[i] = theta[i]+h, theta[i]-h
			above, below := e.expand(up), e.expand(down)
			near(t, "the gradient", at.gradient.AtVec(i), (above.loss-below.loss)/(2*h), 1e-5)
			for j := range terms {
				slope := (above.gradient.AtVec(j) - below.gradient.AtVec(j)) / (2 * h)
				near(t, "the Hessian", at.hessian.At(i, j), slope, 1e-5)
			}
		}
	}
}

func TestNoThresholdBeatsTheChosenOne(t *testing.T) {
	rule := Rule{Score: 4, Offset: -3.5, MultiLabel: true}
	e := drawEvidence(rule, 300)
	microF1 := func(threshold float64) float64 {
		rule.Threshold = threshold
		answer, outcomes := &Answer{Probabilities: make([]float64, e.scores.Cols)}, []outcome{}
		for i, truth := range e.labels {
			answer.decide(rule, rule, e.parts(i))
			outcomes = append(outcomes, judge(answer, truth, NoClass))
		}
		figures := summarize(outcomes, e.scores.Cols, NoClass)
		total := figures.Total()
		return 2 * float64(total.Right) / float64(total.Actual+total.Predicted)
	}
	chosen := microF1(e.bestThreshold(rule))
	for level := 1.0; level < 100; level++ {
		if other := microF1(level / 100); !(other <= chosen+1e-9) {
			t.Errorf("threshold %v gives micro-F1 %v, above %v", level/100, other, chosen)
		}
	}
}

func TestAveragePrecision(t *testing.T) {
	for name, c := range map[string]struct {
		queue     []candidate
		positives int
		want      float64
	}{
		"distinct":     {[]candidate{{0.1, 0}, {0.4, 0}, {0.35, 1}, {0.8, 1}}, 2, (1 + 2.0/3) / 2},
		"all tied":     {[]candidate{{0.5, 1}, {0.5, 0}, {0.5, 0}, {0.5, 0}}, 1, 0.25},
		"some tied":    {[]candidate{{0.9, 1}, {0.5, 1}, {0.5, 1}, {0.5, 0}, {0.1, 0}}, 3, (1 + 2*0.75) / 3},
		"one unranked": {[]candidate{{0.9, 1}, {0.1, 0}}, 2, 0.5},
	} {
		near(t, name, averagePrecision(c.queue, c.positives), c.want, 1e-15)
	}
}
