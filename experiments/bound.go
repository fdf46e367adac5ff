package main

import (
	"fmt"
	"math"

	"github.com/eigenpair/eigenpair"
)

const plantedClasses = 4

// bound checks Theorem 3.8, whose rate α/ρ² has no constant, and the two bounds that have one.
func bound(l *lab) {
	n := size(l, 8000, 600)
	l.Setup = fmt.Sprintf("%d data in %d classes, k = 10. A datum shows its own view, or with probability q that of one of 8 others. "+
		"Those are of its class, but for a few strays, whose number sets α.", n, plantedClasses)
	l.Columns = []string{"q", "alpha", "beta", "gap", "rho from", "rho to", "error", "our bound", "textbook bound"}
	var slack, textbookSlack, leakage, cheeger []float64
	series := func(axis string, alphas, shares []float64, x func(*eigenpair.Certificate) float64) *curve {
		wrong, ours, textbook := &curve{name: "Error"}, &curve{name: "Our bound"}, &curve{name: "Textbook bound"}
		for _, alpha := range alphas {
			for _, q := range shares {
				model := l.embed(planted(n, alpha, q), eigenpair.EmbedOptions{K: 2*plantedClasses + 2})
				c := l.certify(model, labelled(n, func(i int) int { return i % plantedClasses }))
				l.row(q, c.Alpha, c.Leakage, c.Gap, c.Rho.Lower, c.Rho.Upper, c.PlainError, c.PlainBound, c.TextbookBound)
				wrong.add(x(c), float64(c.PlainError))
				ours.add(x(c), float64(c.PlainBound))
				textbook.add(x(c), float64(c.TextbookBound))
				slack, textbookSlack = append(slack, float64(c.PlainBound/c.PlainError)), append(textbookSlack, float64(c.TextbookBound/c.PlainBound))
				leakage, cheeger = append(leakage, float64(c.Leakage/c.Alpha)), append(cheeger, float64(c.Gap)*math.Log(float64(c.K))/(c.Rho.Upper*c.Rho.Upper))
			}
		}
		l.plot(axis, "Error", logarithmic, wrong, ours, textbook)
		return wrong
	}
	byAlpha := series("α, at q = 0.4", size(l, []float64{0.001, 0.002, 0.004, 0.008, 0.016, 0.032}, []float64{0.016, 0.032, 0.064}), []float64{0.4},
		func(c *eigenpair.Certificate) float64 { return float64(c.Alpha) })
	alpha := size(l, 0.002, 0.016)
	byRho := series("ρ₅ (upper end), at α = "+digits(alpha), []float64{alpha}, size(l, []float64{0.025, 0.05, 0.1, 0.2, 0.4}, []float64{0.1, 0.2, 0.4}),
		func(c *eigenpair.Certificate) float64 { return c.Rho.Upper })

	l.claim("our bound over the error", atLeast(1), slack...)
	l.claim("the textbook bound over ours", atLeast(1), textbookSlack...)
	l.claim("β/α", atMost(2), leakage...)
	l.claim("gap·log k/ρ², for Lemma B.4", atLeast(0.5), cheeger...)
	l.claimSlope("slope of the error in α", limits{0.8, 1.2}, byAlpha)
	l.claimSlope("slope of the error in ρ", limits{-2.2, 0}, byRho)
}

// planted returns data with views. Spread evenly, a small α would cause no error at all, so
// all of it falls on the first data, which stray to the next class.
func planted(n int, alpha, q float64) *eigenpair.Groups {
	const others = 8
	strays, rng, views := int(math.Round(alpha/q*float64(n))), stream("planted"), &entries{}
	for datum := range n {
		class := datum % plantedClasses
		if datum < strays {
			class = (class + 1) % plantedClasses
		}
		views.add(datum, datum, 1-q)
		for drawn := 0; drawn < others; {
			if other := rng.IntN(n); other >= strays && other%plantedClasses == class {
				views.add(datum, other, q/others)
				drawn++
			}
		}
	}
	return views.groups(numbered("", n), numbered("view", n))
}
