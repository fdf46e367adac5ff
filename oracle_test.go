package eigenpair_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
)

// The functions here build the graph densely, straight from its definition.

func weightAt(weights []float32, i int) float64 {
	if weights == nil {
		return 1
	}
	return float64(weights[i])
}

func rowSums(m *mat.Dense) []float64 {
	sums := make([]float64, m.RawMatrix().Rows)
	for i := range sums {
		sums[i] = floats.Sum(m.RawRowView(i))
	}
	return sums
}

// denseJoint returns J, with a row for each group.
func denseJoint(groups *eigenpair.Groups, teleport float64) *mat.Dense {
	joint := mat.NewDense(len(groups.GroupIDs), len(groups.ItemIDs), nil)
	for i, group := range groups.Group {
		joint.RawRowView(int(group))[groups.Item[i]] += weightAt(groups.Weights, i)
	}
	joint.Scale(1/mat.Sum(joint), joint)
	p, n := rowSums(joint), float64(len(groups.ItemIDs))
	joint.Apply(func(group, _ int, value float64) float64 { return (1-teleport)*value + teleport*p[group]/n }, joint)
	return joint
}

// denseGraph returns W, for pairs or groups.
func denseGraph(input eigenpair.Input, teleport float64) *mat.Dense {
	var w mat.Dense
	switch input := input.(type) {
	case *eigenpair.Groups:
		var conditional mat.Dense
		joint := denseJoint(input, teleport)
		p := rowSums(joint)
		conditional.Apply(func(group, _ int, value float64) float64 { return value / p[group] }, joint)
		w.Mul(joint.T(), &conditional)
	case *eigenpair.Pairs:
		n := len(input.IDs)
		w.ReuseAs(n, n)
		for i, a := range input.First {
			w.RawRowView(int(a))[input.Second[i]] += weightAt(input.Weights, i) / 2
			w.RawRowView(int(input.Second[i]))[a] += weightAt(input.Weights, i) / 2
		}
		total := mat.Sum(&w)
		w.Apply(func(_, _ int, value float64) float64 { return (1-teleport)*value/total + teleport/float64(n*n) }, &w)
	}
	return &w
}

// denseAdjacency returns D^-½ W D^-½.
func denseAdjacency(w *mat.Dense) *mat.SymDense {
	var a mat.Dense
	weights := rowSums(w)
	a.Apply(func(x, y int, value float64) float64 { return value / math.Sqrt(weights[x]*weights[y]) }, w)
	return mat.NewSymDense(len(weights), a.RawMatrix().Data)
}

// denseSpectrum returns the eigenvalues, the largest first.
func denseSpectrum(t *testing.T, a *mat.SymDense) []float64 {
	t.Helper()
	var decomposition mat.EigenSym
	if !decomposition.Factorize(a, false) {
		t.Fatal("gonum did not converge")
	}
	values := decomposition.Values(nil)
	slices.Reverse(values)
	return values
}

// exportedMatrix returns a model's vectors in float64.
func exportedMatrix(t *testing.T, model *eigenpair.Model, options eigenpair.ExportOptions) *mat.Dense {
	t.Helper()
	vectors := must(model.Export(options))(t)
	values := make([]float64, len(vectors.Values))
	for i, value := range vectors.Values {
		values[i] = float64(value)
	}
	return mat.NewDense(len(vectors.IDs), vectors.K, values)
}
