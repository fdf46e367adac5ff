package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
)

// manifolds checks the trends of Theorem 3.11: ρ ≳ σ/(κ√d), and α falls faster than a power
// of d. Noise outside the span of the data changes no posterior, so d only rescales σ. The
// error is 0 while the classes are well separated, so its rate is not tested.
func manifolds(l *lab) {
	each, views := size(l, 500, 40), size(l, 16, 8)
	l.Setup = fmt.Sprintf("Two helices in d dimensions, each the image of %d quantiles of N(0, 1) under a map that "+
		"stretches by κ within one deviation, and by 1/κ beyond. %d views with noise N(0, σ²I/d), k = 6. "+
		"One setting at a time moves from d = 16, κ = 2, σ = 1.6 and 3 apart. Here d only rescales σ, so their "+
		"two slopes test one exponent. Nothing is claimed of the error, or of nearer helices.", each, views)
	l.Columns = []string{
		"d", "kappa", "sigma", "apart", "alpha", "gap", "rho from", "rho to",
		"rho*kappa*sqrt(d)/sigma", "error", "bound",
	}
	var constants []float64
	vary := func(name string, which int, values []float64) (rho, alpha *curve) {
		rho, alpha = &curve{name: "ρ₃, upper end"}, &curve{name: "α"}
		gap, wrong := &curve{name: "Gap"}, &curve{name: "Error"}
		for _, value := range values[:size(l, 4, 3)] {
			setting := []float64{16, 2, 1.6, 3}
			setting[which] = value
			d, kappa := setting[0], setting[1]
			sigma, apart := setting[2], setting[3]
			options := eigenpair.EmbedOptions{K: 6, Noise: sigma / math.Sqrt(d), Views: views}
			model := l.embed(tableOf(helices(each, int(d), kappa, apart)), options)
			c := l.certify(model, labelled(2*each, func(i int) int { return i / each }))
			constant := c.Rho.Upper * kappa * math.Sqrt(d) / sigma
			constants = append(constants, constant)
			l.row(d, kappa, sigma, apart, c.Alpha, c.Gap, c.Rho.Lower, c.Rho.Upper,
				constant, c.PlainError, c.PlainBound)
			rho.add(value, c.Rho.Upper)
			alpha.add(value, float64(c.Alpha))
			gap.add(value, float64(c.Gap))
			wrong.add(value, float64(c.PlainError))
		}
		l.plot(name, "Connection within a class", logarithmic, rho, gap)
		l.plot(name, "Confusion of the classes", linear, alpha, wrong)
		return rho, alpha
	}
	byD, alpha := vary("d", 0, []float64{8, 16, 32, 64})
	byKappa, _ := vary("κ", 1, []float64{1.4, 2, 2.8, 4})
	bySigma, _ := vary("σ", 2, []float64{2.3, 1.6, 1.1, 0.8})

	l.claim("largest ρ·κ√d/σ over the least", atMost(2), slices.Max(constants)/slices.Min(constants))
	l.claimSlope("slope of ρ in d", limits{-0.65, -0.35}, byD)
	l.claimSlope("slope of ρ in κ", limits{-1.3, -0.7}, byKappa)
	l.claimSlope("slope of ρ in σ", limits{0.7, 1.3}, bySigma)
	l.claim("α at d = 32 over α at d = 8", atMost(1.0/16), alpha.ys[2]/alpha.ys[0])

	vary("Distance apart", 3, []float64{0.25, 0.5, 1, 2}) // outside the theorem, to show where errors begin
}

// helices returns the points of two classes, in a random subspace of 4 of the d dimensions.
func helices(each, d int, kappa, apart float64) dense.Matrix {
	const pitch, radius = 0.8, 0.6 // pitch² + radius² = 1, so s is the length along the helix
	points := dense.New64(2*each, 4)
	directions := dense.New(d, 3)
	rng := stream("subspace")
	for i := range points.Rows {
		z := normalQuantile(i%each, each)
		inner := max(-1, min(z, 1))
		s := kappa*inner + (z-inner)/kappa
		copy(points.Row(i), []float64{apart * float64(i/each), pitch * s, radius * math.Cos(s), radius * math.Sin(s)})
	}
	for i := range directions.Data {
		directions.Data[i] = float32(rng.NormFloat64())
	}
	basis := certify.Orthonormalize(nil, directions, slices.Repeat([]float64{1}, d))
	return dense.Convert[float32](dense.Product(points, basis.Transposed()))
}
