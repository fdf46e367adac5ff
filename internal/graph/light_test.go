package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// randomGroups returns groups of 5, which hold each item at least once.
func randomGroups(rng *rand.Rand, groups, items int, weight func(group, item int) float64) (e graph.Entries) {
	for i := range 5 * groups {
		item := i
		if i >= items {
			item = rng.IntN(items)
		}
		e.Row = append(e.Row, int32(i/5))
		e.Col = append(e.Col, int32(item))
		e.Weights = append(e.Weights, float32(weight(i/5, item)))
	}
	return e
}

// worstRow solves g, and returns the largest relative error of a row in the float64 operator's equation.
// It leaves out the rows that the solver reports as inexact, which must be few.
func worstRow(t *testing.T, g *graph.Graph, wanted int) float64 {
	t.Helper()
	operator := g.Operator(wanted)
	found, err := subspace.Solve(t.Context(), operator, subspace.Options{Wanted: wanted, Tolerance: 1e-4})
	if err != nil {
		t.Fatal(err)
	}
	if !found.Converged || len(found.Inexact) > g.Size()/100 {
		t.Fatalf("the residuals are %.1g, and the inexact rows %v", found.Residuals, found.Inexact)
	}
	vectors := dense.New64(g.Size(), wanted)
	for x, row := range operator.Rows() {
		for j, value := range found.Vectors.Row(int(row)) {
			vectors.Set(x, j, float64(value))
		}
	}
	image := dense.New64(g.Size(), wanted)
	g.Exact().Apply(image, vectors)
	worst := 0.0
	for x, length := range g.Roots() {
		if slices.Contains(found.Inexact, int(operator.Rows()[x])) {
			continue
		}
		residual := 0.0
		for j, value := range vectors.Row(x) {
			residual = math.Hypot(residual, image.At(x, j)-found.Values[j]*value)
			length = math.Hypot(length, value)
		}
		worst = max(worst, residual/length)
	}
	return worst
}

func TestLightItemsAreAccurate(t *testing.T) {
	for _, items := range []int{40, 400} { // the first is solved densely
		for _, decades := range []float64{12, 24} {
			rng := rand.New(rand.NewPCG(uint64(items), uint64(decades)))
			draw := func() float64 { return math.Pow(10, decades*(rng.Float64()-0.5)) }
			scales := make([]float64, items)
			for i := range scales {
				scales[i] = draw()
			}
			for name, weight := range map[string]func(group, item int) float64{
				"entry": func(_, _ int) float64 { return draw() },
				"group": func(group, _ int) float64 { return scales[group] },
				"item":  func(_, item int) float64 { return scales[item] },
			} {
				t.Run(fmt.Sprintf("%d items, %g decades by %s", items, decades, name), func(t *testing.T) {
					members := randomGroups(rand.New(rand.NewPCG(1, 1)), items/2, items, weight)
					if worst := worstRow(t, graph.Groups(items/2, items, members, 0), 15); !(worst < 0.03) {
						t.Errorf("a row is off by %g of its length", worst)
					}
				})
			}
		}
	}
}

func TestAGroupOfTinyWeightIsTheMeanOfItsItems(t *testing.T) {
	const groups, items = 100, 200
	for _, tiny := range []float64{1e-37, 1e-44} {
		members := randomGroups(rand.New(rand.NewPCG(2, 2)), groups, items, func(group, _ int) float64 {
			if group == 0 {
				return tiny
			}
			return 1000
		})
		g := graph.Groups(groups, items, members, 0.1)
		if worst := worstRow(t, g, 7); !(worst < 4e-3) {
			t.Errorf("weight %g: a row is off by %g of its length", tiny, worst)
		}
		numbers := dense.New(items, 1)
		for x := range items {
			numbers.Set(x, 0, float32(x))
		}
		const want = 0.9*2 + 0.1*(items-1)/2 // it holds items 0 to 4
		if got := g.Across(numbers).At(0, 0); !(math.Abs(float64(got)-want) < 1e-4) {
			t.Errorf("weight %g: the group's mean is %g, want %g", tiny, got, want)
		}
	}
}

// Rounding along the deflated √w can give a Ritz value far below 0. Damping down to it would take many more products.
func TestDenseGroupsAreNotFilteredBelowZero(t *testing.T) {
	const groups, items, wanted = 240, 200, 80
	rng := rand.New(rand.NewPCG(3, 3))
	var members graph.Entries
	for i := range 60 * groups {
		members.Row = append(members.Row, int32(i/60))
		members.Col = append(members.Col, int32(i/60%2*items/2+rng.IntN(items/2)))
	}
	var work int64
	options := subspace.Options{Wanted: wanted, Tolerance: 1e-4, Progress: func(done, _ int64) { work = done }}
	found, err := subspace.Solve(t.Context(), graph.Groups(groups, items, members, 0.1).Operator(wanted), options)
	if err != nil || !found.Converged || work > 400 {
		t.Errorf("got %v after %d products with a panel", err, work)
	}
}
