package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/dense"
)

// gaussian checks the continuous case where it has a closed form. For data N(0, 1) and noise
// N(0, 1) the eigenvalues are 2⁻ʲ, and the eigenfunctions are Hermite polynomials of x/√2.
func gaussian(l *lab) {
	const k = 5
	draws := size(l, 6, 4)
	l.Setup = fmt.Sprintf("n quantiles of N(0, 1), each with m views under noise N(0, 1). The eigenvalues are those "+
		"of the first of %d draws, and an error is a root mean square over λ₂ to λ₅ and all draws: "+
		"from the closed form 2⁻ʲ, and from the limit of these n rows, by quadrature.", draws)
	l.Columns = []string{
		"n", "m", "lambda 2", "lambda 3", "lambda 4", "lambda 5", "error", "error from the limit", "density ratio",
	}
	var model *eigenpair.Model
	var misses []float64
	measure := func(n, m int) (fromClosedForm, fromLimit float64) {
		var sampling []float64
		misses = nil
		table := normalTable(n, 1)
		limit := limitOfViews(table.Values)
		for draw := draws - 1; draw >= 0; draw-- {
			model = l.embed(table, eigenpair.EmbedOptions{K: k, Noise: 1, Views: m, Seed: uint64(draw)})
			for j, value := range model.Info().Eigenvalues {
				misses = append(misses, math.Abs(value-math.Pow(0.5, float64(j))))
				sampling = append(sampling, value-limit[j])
			}
		}
		root := math.Sqrt(float64(draws * (k - 1)))
		fromClosedForm = floats.Norm(misses, 2) / root
		fromLimit = floats.Norm(sampling, 2) / root
		info := model.Info()
		lambda := info.Eigenvalues
		l.row(n, m, lambda[1], lambda[2], lambda[3], lambda[4], fromClosedForm, fromLimit, info.Noise.DensityRatio)
		return fromClosedForm, fromLimit
	}
	fixedN, fixedM := size(l, 500, 16), 8
	byM := &curve{name: fmt.Sprintf("m grows at n = %d, from their limit", fixedN)}
	byN := &curve{name: fmt.Sprintf("n grows at m = %d, from the closed form", fixedM)}
	for _, m := range size(l, []int{1, 2, 4, 8, 16, 32}, []int{1, 4, 16, 64}) {
		_, fromLimit := measure(fixedN, m)
		byM.add(float64(fixedN*m), fromLimit)
	}
	for _, n := range size(l, []int{31, 62, 125, 250, 500, 1000, 2000}, []int{8, 32, 160}) {
		fromClosedForm, _ := measure(n, fixedM)
		byN.add(float64(n*fixedM), fromClosedForm)
	}
	l.plot("Views in all, n·m", "Error of the eigenvalues", logarithmic, byN, byM)

	if !l.quick {
		l.claim("each eigenvalue's error at n = 2000, m = 8, in every draw", atMost(0.02), misses...)
	}
	l.claimSlope("slope of the error in n", atMost(-0.3), byN)
	l.claimSlope("slope of the error from the limit, in m", atMost(-0.3), byM)
	l.claim("correlation of f₂ and f₃ with Hermite polynomials, on new views",
		atLeast(0.98), l.likenessToHermite(model)...)
}

// limitOfViews returns the eigenvalues for these rows with infinitely many views, which no
// number of views brings nearer to the closed form. It puts a view at every half deviation,
// and on Gaussians the trapezoid rule errs by far less than any draw.
func limitOfViews(rows []float32) []float64 {
	const nodes, step = 41, 0.5
	b := dense.New64(nodes, len(rows)) // J, up to a factor, and then D^-½·J·P^-½
	for x := range nodes {
		for i, row := range rows {
			offset := step*float64(x-nodes/2) - float64(row)
			b.Set(x, i, step*math.Exp(-offset*offset/2)/math.Sqrt(2*math.Pi))
		}
		floats.Scale(1/math.Sqrt(floats.Sum(b.Row(x))), b.Row(x))
	}
	return dense.SymmetricValues(dense.Product(b, b.Transposed()))
}

func normalTable(n int, deviation float64) *eigenpair.Table {
	points := dense.New(n, 1)
	for i := range n {
		points.Data[i] = float32(deviation * normalQuantile(i, n))
	}
	return tableOf(points)
}

func (l *lab) likenessToHermite(model *eigenpair.Model) (correlations []float64) {
	views := normalTable(200, math.Sqrt2)
	f := must(model.Apply(l.ctx, views, eigenpair.ApplyOptions{On: eigenpair.SideItems})).Vectors
	for degree := 1; degree <= 2; degree++ {
		var got, want []float64
		for i, x := range views.Values { // up to degree 2, a polynomial is a power and a constant
			got, want = append(got, float64(f.Row(i)[degree])), append(want, math.Pow(float64(x), float64(degree)))
		}
		correlations = append(correlations, math.Abs(stat.Correlation(got, want, nil)))
	}
	return correlations
}
