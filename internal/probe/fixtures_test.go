package probe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// listGraph is the plainest Graph.
type listGraph []Links

func (g listGraph) Links(item int) ([]int32, []float32) { return g[item].Items, g[item].Weights }

func (g listGraph) Spreader(terms int) func(dense.Matrix) {
	return func(sum dense.Matrix) {
		power := sum.Clone()
		for range terms - 1 {
			next := dense.New(sum.Rows, sum.Cols)
			for item, links := range g {
				links.addRows(next.Row(item), power)
				scale(next.Row(item), float32(1/links.degree()))
			}
			power = next
			addScaled(sum.Data, 1, power.Data)
		}
	}
}

func (g listGraph) join(a, b int, weight float32) {
	for _, ends := range [][2]int{{a, b}, {b, a}} {
		links := &g[ends[0]]
		links.Items, links.Weights = append(links.Items, int32(ends[1])), append(links.Weights, weight)
	}
}

// world describes synthetic items. Item i is of class i mod classes.
type world struct {
	items, classes int
	signal         float64 // the length of a class's mean, in noise of unit variance
	homophily      float64 // the fraction of pairs that are drawn within a class
}

const worldColumns = 10

// problem labels the first items of the world, and returns the rest as a test.
func (w world) problem(labelled int, seed uint64) (Problem, []Example) {
	stream := rand.New(rand.NewPCG(seed, 1))
	vectors, graph := dense.New(w.items, worldColumns), make(listGraph, w.items)
	examples := make([]Example, w.items)
	for item := range w.items {
		class, row := item%w.classes, vectors.Row(item)
		examples[item] = Example{item, []int{class}}
		for column := range row {
			row[column] = float32(stream.NormFloat64())
		}
		row[0] = 1
		row[1+class] += float32(w.signal)
		for range 3 {
			other := stream.IntN(w.items)
			if stream.Float64() < w.homophily {
				other = stream.IntN(w.items/w.classes)*w.classes + class
			}
			graph.join(item, other, 0.5+stream.Float32())
		}
	}
	eigenvalues := make([]float64, worldColumns)
	for i := range eigenvalues {
		eigenvalues[i] = 1 - 0.05*float64(i)
	}
	return Problem{
		Vectors: vectors, Eigenvalues: eigenvalues, Graph: graph,
		Examples: slices.Clone(examples[:labelled]), Classes: w.classes, Seed: seed,
	}, examples[labelled:]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func train(t *testing.T, problem Problem) (*Trainer, *Classifier) {
	trainer := must(NewTrainer(t.Context(), problem))
	return trainer, must(trainer.Fit(t.Context()))
}

func test(t *testing.T, problem Problem, classifier *Classifier, examples []Example) Figures {
	return must(classifier.Test(t.Context(), &problem, examples, problem.Classes, NoClass))
}

func accuracy(f Figures) float64 { return float64(f.Right) / float64(f.Scored) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func sameMatrix(t *testing.T, what string, got dense.Matrix, want mat.Matrix, tolerance float64) {
	t.Helper()
	if !mat.EqualApprox(toGonum(got), want, tolerance) {
		t.Errorf("%s is\n%.4f\nwant\n%.4f",
			what, mat.Formatted(toGonum(got), mat.Excerpt(3)), mat.Formatted(want, mat.Excerpt(3)))
	}
}

func toGonum(m dense.Matrix) *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, dense.Convert[float64](m).Data)
}

func product(factors ...mat.Matrix) *mat.Dense {
	var result mat.Dense
	result.Product(factors...)
	return &result
}

// labelMatrix returns items × classes, with the labels of the examples in some folds.
func labelMatrix(trainer *Trainer, folds foldSet) *mat.Dense {
	labels := mat.NewDense(trainer.Vectors.Rows, trainer.Classes, nil)
	for fold, members := range trainer.folds {
		for _, member := range members {
			if example := trainer.Examples[member]; folds.has(fold) {
				labels.Set(example.Item, example.Classes[0], 1)
			}
		}
	}
	return labels
}
