package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
	"github.com/eigenpair/eigenpair/internal/multilevel"
)

// A drawing is a graph of pairs that is being made.
type drawing struct {
	graph.Entries
	size int
}

func (d *drawing) join(a, b int, weight float64) {
	d.Row, d.Col, d.Weights = append(d.Row, int32(a)), append(d.Col, int32(b)), append(d.Weights, float32(weight))
}

// strip adds a grid, and returns its first vertex.
func (d *drawing) strip(length, width int, weight func() float64) int {
	first := d.size
	for x := range length * width {
		if x%width > 0 {
			d.join(first+x-1, first+x, weight())
		}
		if x >= width {
			d.join(first+x-width, first+x, weight())
		}
	}
	d.size += length * width
	return first
}

func unweighted() float64 { return 1 }

func TestMultilevelMatchesADenseSolver(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		teleport float64
		add      func(d *drawing)
	}{
		"a strip":        {0, func(*drawing) {}},
		"two components": {0, func(d *drawing) { d.strip(20, 2, unweighted) }},
		"uneven weights": {0, func(d *drawing) {
			d.join(0, d.strip(30, 3, func() float64 { return math.Exp(2 * rng.NormFloat64()) }), 1)
		}},
		// Any aggregate that took this pair in would hide the lowest eigenvalue but one.
		"a loose pair": {0, func(d *drawing) { d.join(100, d.strip(2, 1, unweighted), 1e-3) }},
		"a hub and loops": {0, func(d *drawing) {
			for range 50 {
				d.join(60, d.strip(1, 1, nil), 1)
				d.join(200, 200, 1)
			}
		}},
		"islands": {1e-2, func(d *drawing) {
			for length := range 12 {
				d.strip(2+length%3, 1, unweighted)
			}
		}},
	} {
		d := &drawing{}
		d.strip(110, 3, unweighted)
		c.add(d)
		g := graph.Pairs(d.size, d.Entries, c.teleport)
		a := dense.Identity(d.size)
		g.Exact().Apply(a, a)
		values, vectors := dense.SymmetricEigen(a)
		for _, wanted := range []int{1, 4} {
			t.Run(fmt.Sprint(name, ", ", wanted), func(t *testing.T) {
				kerneltest.EachPath(t, func(t *testing.T) { checkMultilevel(t, g, wanted, values, vectors) })
			})
		}
	}
}

func checkMultilevel(t *testing.T, g *graph.Graph, wanted int, values []float64, vectors dense.Matrix64) {
	laplacian, rows := g.Laplacian()
	found, err := multilevel.Solve(t.Context(), laplacian, multilevel.Options{Wanted: wanted, Tolerance: 1e-4})
	if err != nil || !g.SuitsMultilevel(wanted) {
		t.Fatalf("the graph does not suit the method (%v)", err)
	}
	ours := dense.Convert[float64](found.Vectors.SelectRows(rows))
	for x, root := range g.Roots() {
		for j, value := range ours.Row(x) {
			ours.Set(x, j, root*value)
		}
	}
	beyond := dense.Gram(ours, vectors.ColRange(wanted+1, g.Size()))
	for j, value := range found.Values {
		sine := 0.0
		for _, overlap := range beyond.Row(j) {
			sine = math.Hypot(sine, overlap)
		}
		if !(sine < 0.02 && math.Abs(value-values[j+1]) < 1e-3*(1-values[wanted+1])) {
			t.Errorf("column %d is off by a sine of %g, and has the value %g for %g", j, sine, value, values[j+1])
		}
	}
	if !(found.Angle < 0.1 && slices.Max(found.Residuals) <= 1e-4) {
		t.Errorf("the angle is estimated as %g, and the residuals are %g", found.Angle, found.Residuals)
	}
}
