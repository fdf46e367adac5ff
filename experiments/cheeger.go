package main

import (
	"fmt"
	"math"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/dense"
)

// A component is a density on an interval from 0.
type component struct {
	quantile func(u float64) float64
	cheeger  float64 // the least density at a cut, over the mass on its lighter side
}

func uniform(length float64) component {
	return component{func(u float64) float64 { return u * length }, 2 / length}
}

// triangle has length 1.
var triangle = component{func(u float64) float64 {
	return 0.5 + math.Copysign(0.5-math.Sqrt(min(u, 1-u)/2), u-0.5)
}, 4}

// cheeger checks Proposition 3.9, and on a line its constant too. Two views of a datum differ
// by N(0, 2σ²), so pairs of weight p·σ/√π leave across a cut where the density is p. Hence
// ρ_{m+1}/σ tends to h/√π, for the least Cheeger constant h among the m components.
func cheeger(l *lab) {
	each, views := size(l, 200, 40), size(l, 64, 24)
	sigmas := size(l, []float64{0.08, 0.04, 0.02, 0.01}, []float64{0.08, 0.056, 0.04})
	l.Setup = fmt.Sprintf("m components far apart on a line, each of %d quantiles with %d views. "+
		"h is their least Cheeger constant.", each, views)
	l.Columns = []string{"components", "h", "sigma", "rho/sigma from", "rho/sigma to", "h/sqrt(pi)"}
	mixtures := []struct {
		name       string
		components []component
	}{
		{"two intervals", []component{uniform(1), uniform(1)}},
		{"two triangles", []component{triangle, triangle}},
		{"interval, long interval, triangle", []component{uniform(1), uniform(2), triangle}},
	}
	var uppers, lowers []*curve
	var always, finally []float64
	for _, mixture := range mixtures[:size(l, 3, 1)] {
		m, h := len(mixture.components), math.Inf(1)
		points := dense.New(m*each, 1)
		for c, component := range mixture.components {
			h = min(h, component.cheeger)
			for i := range each {
				points.Set(c*each+i, 0, float32(4*float64(c)+component.quantile((float64(i)+0.5)/float64(each))))
			}
		}
		limit := h / math.SqrtPi
		upper := &curve{name: fmt.Sprintf("%s: h/√π = %.2f", mixture.name, limit)}
		lower := &curve{name: mixture.name}
		for _, sigma := range sigmas {
			options := eigenpair.EmbedOptions{K: 2*m + 2, Noise: sigma, Views: views, Tolerance: 1e-5}
			rho := l.certify(l.embed(tableOf(points), options), nil).Rho
			l.row(mixture.name, h, sigma, rho.Lower/sigma, rho.Upper/sigma, limit)
			upper.add(sigma, rho.Upper/sigma)
			lower.add(sigma, rho.Lower)
			always = append(always, rho.Upper/sigma/limit)
		}
		uppers = append(uppers, upper)
		lowers = append(lowers, lower)
		finally = append(finally, always[len(always)-1])
	}
	l.plot("σ", "ρ/σ, upper end", linear, uppers...)
	l.plot("σ", "ρ, lower end", logarithmic, lowers...)

	l.claim("ρ/σ over h/√π, at every σ", atLeast(0.5), always...)
	l.claim("ρ/σ over h/√π, at the least σ", limits{0.8, 1.2}, finally...)
	for _, lower := range lowers {
		l.claimSlope("slope of the lower end in σ: "+lower.name, limits{1.7, 2.3}, lower)
	}
}
