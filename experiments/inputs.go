package main

import (
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
)

func stream(purpose string) *rand.Rand { return random.NewKey(0, purpose).Stream() }

// numbered returns n ids: the prefix, and a number from 0.
func numbered(prefix string, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = prefix + strconv.Itoa(i)
	}
	return ids
}

// labelled gives the ids from 0 to n − 1 their classes.
func labelled(n int, class func(i int) int) []eigenpair.Label {
	labels := make([]eigenpair.Label, n)
	for i := range labels {
		labels[i] = eigenpair.Label{ID: strconv.Itoa(i), Class: strconv.Itoa(class(i))}
	}
	return labels
}

// entries gathers the weighted entries of pairs or groups.
type entries struct{ graph.Entries }

func (e *entries) add(a, b int, weight float64) {
	e.Row = append(e.Row, int32(a))
	e.Col = append(e.Col, int32(b))
	e.Weights = append(e.Weights, float32(weight))
}

func (e *entries) pairs(n int) *eigenpair.Pairs {
	return &eigenpair.Pairs{IDs: numbered("", n), First: e.Row, Second: e.Col, Weights: e.Weights}
}

func (e *entries) groups(groupIDs, itemIDs []string) *eigenpair.Groups {
	return &eigenpair.Groups{GroupIDs: groupIDs, ItemIDs: itemIDs, Group: e.Row, Item: e.Col, Weights: e.Weights}
}

func tableOf(points dense.Matrix) *eigenpair.Table {
	table := &eigenpair.Table{IDs: numbered("", points.Rows), Values: points.Data}
	for _, name := range numbered("x", points.Cols) {
		table.Columns = append(table.Columns, eigenpair.Column{Name: name})
	}
	return table
}

func matrixOf(v *eigenpair.Vectors) dense.Matrix { return dense.Wrap(len(v.IDs), v.K, v.Values) }

// vectorsOf returns a model's minimiser.
func vectorsOf(model *eigenpair.Model) *eigenpair.Vectors {
	return must(model.Export(eigenpair.ExportOptions{}))
}

// normalQuantile returns the i-th of n evenly spread values of N(0, 1).
func normalQuantile(i, n int) float64 {
	return distuv.UnitNormal.Quantile((float64(i) + 0.5) / float64(n))
}

// nearPoints returns random points of a rectangle about the origin, and the pairs within 0.4 of each other.
func nearPoints(n int) (points dense.Matrix, near *entries) {
	points, near = dense.New(n, 2), &entries{}
	for i, rng := 0, stream("points"); i < n; i++ {
		copy(points.Row(i), []float32{2*rng.Float32() - 1, 1.4*rng.Float32() - 0.7})
		for j := range i {
			if math.Hypot(float64(points.At(i, 0)-points.At(j, 0)), float64(points.At(i, 1)-points.At(j, 1))) < 0.4 {
				near.add(i, j, 1)
			}
		}
	}
	return points, near
}

// rooted returns F, whose row x is √w_x·f(x).
func rooted(g *graph.Graph, f dense.Matrix) dense.Matrix64 {
	scaled := dense.Convert[float64](f)
	for x, root := range g.Roots() {
		for j := range scaled.Row(x) {
			scaled.Row(x)[j] *= root
		}
	}
	return scaled
}

// populationLoss is −2·E[f(x)ᵀf(x⁺)] + E[(f(x)ᵀf(x⁻))²], for f just as it is.
func populationLoss(g *graph.Graph, f dense.Matrix) (loss float64) {
	scaled, partners := rooted(g, f), dense.New64(f.Rows, f.Cols)
	g.Exact().Apply(partners, scaled)
	for i, value := range scaled.Data {
		loss -= 2 * value * partners.Data[i]
	}
	for _, moment := range dense.SymmetricGram(scaled, scaled).Data {
		loss += moment * moment
	}
	return loss
}
