package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// minimax checks Theorem 4.1 of Johnson, El Hanchi and Maddison (2022), at ε = 1. Among targets
// with E[(g(x) − g(x⁺))²] ≤ ε, the top k have the worst squared error ε/(2μ_{k+1}), and no other
// k features have less.
func minimax(l *lab) {
	n := size(l, 600, 100)
	l.Setup = fmt.Sprintf("%d random points of a rectangle, paired when near. Each figure is the largest squared "+
		"error of a least-squares fit, over all targets with E[(g(x) − g(x⁺))²] ≤ 1, by a dense solver. "+
		"The target column is for eigenvector k + 1 alone, from the pairs.", n)
	points, near := nearPoints(n)
	g := graph.Pairs(n, near.Entries, 0)
	targets, theory := invariantTargets(g), &curve{name: "1/(2μ)"}
	l.Columns = []string{"k", "1/(2 mu)", "target"}
	var curves []*curve
	var attained, exact, rivals []float64
	for _, k := range size(l, []int{2, 4, 8, 16}, []int{3, 6}) {
		model := l.embed(near.pairs(n), eigenpair.EmbedOptions{K: k + 1, Tolerance: 1e-5})
		f, predicted := matrixOf(vectorsOf(model)), 1/(2*(1-model.Info().Eigenvalues[k]))
		target := errorOnTarget(g, near, f.ColRange(1, k), f.ColRange(k, k+1))
		row := []any{k, predicted, target}
		for i, r := range l.representations(g, model, points, k) {
			if i == len(curves) {
				curves, l.Columns = append(curves, &curve{name: r.name}), append(l.Columns, r.name)
			}
			rest := outside(certify.Orthonormalize(nil, r.features, g.Roots()), targets)
			worst := dense.SymmetricValues(dense.SymmetricGram(rest, rest))[0]
			curves[i].add(float64(k), worst)
			row = append(row, worst)
			if i == 0 {
				exact = append(exact, worst/predicted)
			} else {
				rivals = append(rivals, worst/predicted)
			}
		}
		l.row(row...)
		theory.add(float64(k), predicted)
		attained = append(attained, target/predicted)
	}
	l.plot("k", "Worst squared error", linear, append(curves, theory)...)

	l.claim("error on eigenvector k + 1, over 1/(2μ)", limits{0.999, 1.001}, attained...)
	l.claim("worst error of the top k, over 1/(2μ)", limits{0.999, 1.001}, exact...)
	l.claim("worst error of other features, over 1/(2μ)", atLeast(0.999), rivals...)
}

// A representation has k − 1 features, to which the constant is added.
type representation struct {
	name     string
	features dense.Matrix
}

// representations returns the top k, and then its rivals.
func (l *lab) representations(g *graph.Graph, model *eigenpair.Model, points dense.Matrix, k int) []representation {
	f, rng := matrixOf(vectorsOf(model)), stream("rivals")
	build := func(value func(x, j int) float64) dense.Matrix {
		features := dense.New(f.Rows, k-1)
		for i := range features.Data {
			features.Data[i] = float32(value(i/(k-1), i%(k-1)))
		}
		return features
	}
	smoothed := build(func(int, int) float64 { return rng.NormFloat64() })
	for range 5 {
		g.Walk(smoothed, smoothed)
	}
	cluster := must(model.Cluster(l.ctx, k, eigenpair.ClusterOptions{})).Of
	return []representation{
		{"top k", f.ColRange(1, k)},
		{"top k, perturbed", build(func(x, j int) float64 { return float64(f.At(x, j+1)) + 0.2*rng.NormFloat64() })},
		{"clusters", build(func(x, j int) float64 { return 1 - min(1, math.Abs(float64(cluster[x]-j))) })},
		{"smoothed noise", smoothed},
		{"polynomials", build(func(x, j int) float64 { // x, y, x², xy, y² and so on
			degree, power := 1, j
			for ; power > degree; degree++ {
				power -= degree + 1
			}
			across, up := float64(points.At(x, 0)), float64(points.At(x, 1))
			return math.Pow(across, float64(degree-power)) * math.Pow(up, float64(power))
		})},
	}
}

// invariantTargets returns (2L)^-½ beside the constant, which maps the unit ball onto the
// targets, times √w. The graph is connected.
func invariantTargets(g *graph.Graph) dense.Matrix64 {
	adjacency := dense.Identity(g.Size())
	g.Exact().Apply(adjacency, adjacency)
	values, vectors := dense.SymmetricEigen(adjacency)
	for x := range vectors.Rows {
		for j := 1; j < vectors.Cols; j++ {
			vectors.Row(x)[j] /= math.Sqrt(2 * (1 - values[j]))
		}
	}
	return vectors.ColRange(1, vectors.Cols).Clone()
}

// outside returns what a least-squares fit on an orthonormal basis leaves of some columns.
func outside(basis, columns dense.Matrix64) dense.Matrix64 {
	rest := dense.Product(basis, dense.Gram(basis, columns))
	floats.SubTo(rest.Data, columns.Data, rest.Data)
	return rest
}

// errorOnTarget returns the squared error on one target, scaled so that its mean squared
// difference over the pairs, which weigh the same, is 1.
func errorOnTarget(g *graph.Graph, pairs *entries, features, target dense.Matrix) float64 {
	variation := 0.0
	for i, a := range pairs.Row {
		difference := float64(target.At(int(a), 0) - target.At(int(pairs.Col[i]), 0))
		variation += difference * difference / float64(len(pairs.Row))
	}
	rest := outside(certify.Orthonormalize(nil, features, g.Roots()), rooted(g, target))
	return floats.Dot(rest.Data, rest.Data) / variation
}
