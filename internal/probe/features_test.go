package probe

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/features"
)

// shapes has the width and the features of a row.
var shapes = map[string]struct{ width, filled int }{"dense": {6, 6}, "sparse": {40, 3}, "wide": {3000, 12}}

// withFeatures gives a problem counts, of which the first tells the class half of the time.
func withFeatures(p Problem, shape string) Problem {
	width, filled := shapes[shape].width, shapes[shape].filled
	stream, rows := rand.New(rand.NewPCG(4, 4)), &features.Rows{}
	for item := range p.Vectors.Rows {
		var row features.Row
		if stream.IntN(2) == 0 {
			row.Add(item%p.Classes, 3)
		}
		for len(row.Index) < filled {
			row.Add(stream.IntN(width), 1+stream.Float32())
		}
		rows.Append(row.Merged())
	}
	names := make([]string, width)
	for feature := range names {
		names[feature] = fmt.Sprint("word", feature)
	}
	p.Features = features.Counts(rows, names)
	return p
}

// featureLoss returns the penalised loss of some weights, and its gradient, straight from the definition.
func featureLoss(p Problem, l *Linear, weights *mat.Dense) (loss float64, gradient *mat.Dense) {
	rows, _ := weights.Dims()
	gradient = mat.NewDense(rows, p.Classes, nil)
	for _, example := range p.Examples {
		x, scaled := mat.NewVecDense(rows, nil), features.Row{}
		l.Apply(&scaled, p.Features.Raw(example.Item, nil))
		for i, feature := range scaled.Index {
			x.SetVec(int(l.RowOf[feature]), float64(scaled.Values[i]))
		}
		x.SetVec(rows-1, 1)
		var errors mat.VecDense
		errors.MulVec(weights.T(), x)
		loss -= errors.AtVec(example.Classes[0])
		for c := range p.Classes {
			errors.SetVec(c, math.Exp(errors.AtVec(c)))
		}
		loss += math.Log(mat.Sum(&errors))
		errors.ScaleVec(1/mat.Sum(&errors), &errors)
		errors.SetVec(example.Classes[0], errors.AtVec(example.Classes[0])-1)
		gradient.RankOne(gradient, 1, x, &errors)
	}
	gradient.Apply(func(j, c int, slope float64) float64 {
		if j == rows-1 {
			return slope
		}
		loss += weights.At(j, c) * weights.At(j, c) / countVariance / 2
		return slope + weights.At(j, c)/countVariance
	}, gradient)
	return loss, gradient
}

func TestAFitToFeaturesNearsTheOptimum(t *testing.T) {
	for shape := range shapes {
		problem, _ := world{items: 240, classes: 3}.problem(180, 1)
		problem = withFeatures(problem, shape)
		_, classifier := train(t, problem)
		weights := toGonum(classifier.Features.Weights)
		fitted, gradient := featureLoss(problem, classifier.Features, weights)
		descended := fitted
		for range 40 { // plain gradient descent, at a safe rate
			gradient.Scale(-1.0/180, gradient)
			weights.Add(weights, gradient)
			descended, gradient = featureLoss(problem, classifier.Features, weights)
		}
		if !(fitted < 0.9*180*math.Log(3) && descended > 0.998*fitted) {
			t.Errorf("%s: the loss is %g, and descent brings it to %g", shape, fitted, descended)
		}
	}
}

// The columns are mixtures of a few factors, some strong and some faint. The label is the sign of the factors' sum.
func TestAFitToFeaturesFindsFaintFactorsAmongManyLikeColumns(t *testing.T) {
	const width, factors = 200, 12
	problem, rest := world{items: 4500, classes: 2}.problem(4000, 7)
	stream, rows := rand.New(rand.NewPCG(7, 7)), &features.Rows{}
	for item := range problem.Vectors.Rows {
		var row features.Row
		var z [factors]float64
		for i := range z {
			z[i] = stream.NormFloat64()
		}
		sign := math.Copysign(1, floats.Sum(z[:])) * float64(item%2*2-1)
		for column := range width {
			value := 3.0
			for i, factor := range z {
				value += sign * factor * math.Cos(float64(i*column)) * 10 / math.Pow(1.6, float64(i))
			}
			row.Add(column, float32(value))
		}
		rows.Append(row)
	}
	problem.Features = &features.Set{
		Scaling: features.Scaling{Center: make([]float32, width), Scale: slices.Repeat([]float32{1}, width)},
		Raw:     func(item int, _ *features.Row) features.Row { return rows.Row(item) },
	}
	_, classifier := train(t, problem)
	figures := test(t, problem, classifier, rest)
	near(t, "the features' accuracy", float64(figures.RightByFeatures)/float64(figures.Scored), 1, 0.03)
}

func TestAFitToFeaturesReadsNoHeldOutLabel(t *testing.T) {
	for shape := range shapes {
		for _, fold := range []int{0, 3} {
			problem, _ := world{items: 150, classes: 3, signal: 1}.problem(120, 2)
			trainer := must(NewTrainer(t.Context(), withFeatures(problem, shape)))
			must(trainer.Fit(t.Context())) // which leaves fits that have seen the fold
			before := must(trainer.fit(t.Context(), allFolds.without(fold)))
			for _, member := range trainer.folds[fold] {
				trainer.Examples[member].Classes = []int{0}
			}
			trainer.featureFits = trainer.newFeatureFits()
			after := must(trainer.fit(t.Context(), allFolds.without(fold)))
			if !reflect.DeepEqual(before.Features, after.Features) || before.Rule != after.Rule {
				t.Errorf("%s: the labels of fold %d changed %+v to %+v", shape, fold, before.Rule, after.Rule)
			}
		}
	}
}

func TestFeaturesCountWhereVectorsSayNothing(t *testing.T) {
	for _, multiLabel := range []bool{false, true} {
		problem, rest := world{items: 1500, classes: 3}.problem(450, 3)
		problem = withFeatures(problem, "sparse")
		problem.MultiLabel = multiLabel
		_, classifier := train(t, problem)
		figures := test(t, problem, classifier, rest)
		near(t, "the accuracy", accuracy(figures), 2.0/3, 0.06) // a half, and a third of the rest
		near(t, "that of the features", float64(figures.RightByFeatures)/float64(figures.Scored), 2.0/3, 0.06)
		for class, marks := range problem.Marks(classifier.Features, 3) {
			if !slices.Equal(marks, []string{fmt.Sprint("word", class)}) {
				t.Errorf("class %d is marked by %q", class, marks)
			}
		}
	}
}

func TestFeaturesGiveTheSameBitsAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for shape, labelled := range map[string]int{"dense": 2500, "wide": 200} {
		problem, _ := world{items: 2500, classes: 3, signal: 1}.problem(labelled, 4)
		problem = withFeatures(problem, shape)
		var fits [2]*Classifier
		for i := range fits {
			runtime.GOMAXPROCS(1 + 3*i)
			_, fits[i] = train(t, problem)
		}
		if !reflect.DeepEqual(fits[0], fits[1]) {
			t.Errorf("%s: got %+v and %+v", shape, fits[0].Rule, fits[1].Rule)
		}
	}
}

func TestAShareableRegressionHasNoWeightOfOneExample(t *testing.T) {
	problem, _ := world{items: 90, classes: 3}.problem(60, 5)
	problem = withFeatures(problem, "wide")
	_, classifier := train(t, problem)
	whole, shared := classifier.Features, classifier.Features.Shareable(nil)
	holders := make([]int, whole.Width())
	for _, example := range problem.Examples {
		for _, feature := range problem.Features.Raw(example.Item, nil).Index {
			holders[feature]++
		}
	}
	for feature, count := range holders {
		row := int(shared.RowOf[feature])
		if (row >= 0) != (count > 1) ||
			row >= 0 && !slices.Equal(shared.Weights.Row(row), whole.Weights.Row(int(whole.RowOf[feature]))) {
			t.Fatalf("feature %d, which %d examples have, has row %d", feature, count, row)
		}
	}
}

func TestAreaUnderCurveCountsAllPairs(t *testing.T) {
	stream := rand.New(rand.NewPCG(6, 6))
	queue := make([]candidate, 60)
	for i := range queue {
		queue[i] = candidate{float64(stream.IntN(7) + i%2), i % 2}
	}
	wins := 0.0
	for _, a := range queue {
		for _, b := range queue {
			if a.positives > b.positives && a.score >= b.score {
				wins += min(1, 0.5+a.score-b.score)
			}
		}
	}
	near(t, "the AUC", areaUnderCurve(queue), wins/900, 1e-15)
}

func TestExpOfNegativeHasSixDigits(t *testing.T) {
	for x := float32(0); x > -39; x -= 0.0137 {
		near(t, "the ratio to math.Exp", float64(expOfNegative(x))/math.Exp(float64(x)), 1, 4e-6)
	}
}
