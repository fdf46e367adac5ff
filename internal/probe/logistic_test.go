package probe

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// inARow has five classes side by side along one axis. Least squares masks the inner ones.
func inARow(n int) Problem {
	p, stream := Problem{Vectors: dense.New(n, 3), Classes: 5}, rand.New(rand.NewPCG(1, 2))
	for i := range n {
		along := float32(i%5-2) + 0.15*float32(stream.NormFloat64())
		copy(p.Vectors.Row(i), []float32{1, 0.05 * along, 0.05 * stream.Float32()})
		p.Examples = append(p.Examples, Example{Item: i, Classes: []int{i % 5}})
	}
	return p
}

func TestRegressionGradientMatchesFiniteDifferences(t *testing.T) {
	p := inARow(600)
	var labels [][]int
	for _, example := range p.Examples {
		labels = append(labels, example.Classes)
	}
	for multiLabel, uniform := range map[bool]float64{false: math.Log(5), true: 5 * math.Ln2} {
		r := regression{likelihood{p.Classes, multiLabel}, denseBlocks(p.Vectors, labels), []float64{0.3, 0.1, 2}}
		weights := make([]float64, 15)
		near(t, "the loss of a uniform guess", r.evaluate(weights)[15], 600*uniform, 1e-9)
		floats.Span(weights, -2, 3)
		loss := func(w []float64) float64 { return r.evaluate(w)[15] }
		want := fd.Gradient(nil, loss, weights, &fd.Settings{Formula: fd.Central, Step: 1.0 / 64})
		if got := r.evaluate(weights)[:15]; !floats.EqualApprox(got, want, 5e-3) {
			t.Errorf("got the gradient %.3f, want %.3f", got, want)
		}
	}
}

func TestLogisticRegressionFindsWhatLeastSquaresMasks(t *testing.T) {
	accuracy := func(logistic bool) float64 {
		p := inARow(500)
		p.Logistic = logistic
		trainer, err := NewTrainer(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		figures, err := trainer.CrossValidate(t.Context(), NoClass)
		if err != nil {
			t.Fatal(err)
		}
		return float64(figures.Right) / float64(figures.Scored)
	}
	if without, with := accuracy(false), accuracy(true); !(without <= 0.8 && with >= 0.98) {
		t.Errorf("got the accuracy %g, and %g without logistic regression", with, without)
	}
}
