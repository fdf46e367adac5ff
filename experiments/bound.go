package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
)

const plantedClasses = 4

// bound checks Theorem 3.8, whose rate α/ρ² has no constant, and the bounds that have one.
func bound(l *lab) {
	n := size(l, 8000, 600)
	l.Setup = fmt.Sprintf("%d data in %d classes, k = 10. A datum shows its own view, or with probability q that of "+
		"one of 8 others. Those are of its class, but for a few strays, whose number sets α.", n, plantedClasses)
	l.Columns = []string{
		"q", "alpha", "beta", "gap", "rho from", "rho to",
		"error", "our bound", "textbook bound", "squared error of data", "of views",
	}
	var slack, textbookSlack, leakage, cheeger, dataSlack, viewSlack []float64
	measure := func(alpha, q float64) *eigenpair.Certificate {
		data := planted(n, alpha, q)
		model := l.embed(data, eigenpair.EmbedOptions{K: 2*plantedClasses + 2})
		c := l.certify(model, labelled(n, func(i int) int { return i % plantedClasses }))
		ofData := squaredError(model, data, eigenpair.SideGroups)
		ofViews := squaredError(model, data, eigenpair.SideItems)
		l.row(q, c.Alpha, c.Leakage, c.Gap, c.Rho.Lower, c.Rho.Upper,
			c.PlainError, c.PlainBound, c.TextbookBound, ofData, ofViews)
		slack = append(slack, float64(c.PlainBound/c.PlainError))
		textbookSlack = append(textbookSlack, float64(c.TextbookBound/c.PlainBound))
		leakage = append(leakage, float64(c.Leakage/c.Alpha))
		cheeger = append(cheeger, float64(c.Gap)*math.Log(float64(c.K))/(c.Rho.Upper*c.Rho.Upper))
		dataSlack = append(dataSlack, float64(c.Leakage/c.Gap)/ofData)
		viewSlack = append(viewSlack, float64(c.TextbookBound)/4/ofViews) // that bound is 8·(φ/gap + 2α)
		return c
	}
	series := func(axis string, alphas, qs []float64, x func(*eigenpair.Certificate) float64) *curve {
		wrong := &curve{name: "Error"}
		ours := &curve{name: "Our bound"}
		textbook := &curve{name: "Textbook bound"}
		for _, alpha := range alphas {
			for _, q := range qs {
				c := measure(alpha, q)
				wrong.add(x(c), float64(c.PlainError))
				ours.add(x(c), float64(c.PlainBound))
				textbook.add(x(c), float64(c.TextbookBound))
			}
		}
		l.plot(axis, "Error", logarithmic, wrong, ours, textbook)
		return wrong
	}
	alphas := size(l, []float64{0.001, 0.002, 0.004, 0.008, 0.016, 0.032}, []float64{0.016, 0.032, 0.064})
	byAlpha := series("α, at q = 0.4", alphas, []float64{0.4},
		func(c *eigenpair.Certificate) float64 { return float64(c.Alpha) })
	alpha := size(l, 0.002, 0.016)
	qs := size(l, []float64{0.025, 0.05, 0.1, 0.2, 0.4}, []float64{0.1, 0.2, 0.4})
	byRho := series("ρ₅ (upper end), at α = "+digits(alpha), []float64{alpha}, qs,
		func(c *eigenpair.Certificate) float64 { return c.Rho.Upper })

	l.claim("our bound over the error", atLeast(1), slack...)
	l.claim("the textbook bound over ours", atLeast(1), textbookSlack...)
	l.claim("Lemma B.6: β/gap over the squared error of data", atLeast(1), dataSlack...)
	l.claim("Theorem B.3: 2φ/gap + 4α over that of views", atLeast(1), viewSlack...)
	l.claim("β/α", atMost(2), leakage...)
	l.claim("gap·log k/ρ², for Lemma B.4", atLeast(0.5), cheeger...)
	l.claimSlope("slope of the error in α", limits{0.8, 1.2}, byAlpha)
	l.claimSlope("slope of the error in ρ", limits{-2.2, 0}, byRho)
}

// squaredError is the least mean squared error with which a linear map of one side's vectors
// gives the one-hot class of the datum.
func squaredError(model *eigenpair.Model, data *eigenpair.Groups, side eigenpair.Side) float64 {
	f, vertices := matrixOf(must(model.Export(eigenpair.ExportOptions{On: side}))), data.Item
	if side == eigenpair.SideGroups {
		vertices = data.Group
	}
	targets, roots := dense.New64(f.Rows, plantedClasses), make([]float64, f.Rows)
	for i, x := range vertices {
		targets.Row(int(x))[data.Group[i]%plantedClasses] += float64(data.Weights[i]) / float64(len(data.GroupIDs))
	}
	for x := range roots {
		roots[x] = math.Sqrt(floats.Sum(targets.Row(x)))
		floats.Scale(1/roots[x], targets.Row(x))
	}
	explained := dense.Product(targets.Transposed(), certify.Orthonormalize(nil, f, roots))
	return 1 - floats.Dot(explained.Data, explained.Data)
}

// planted returns data with views. Spread evenly, a small α would cause no error at all, so
// all of it falls on the first data, which stray to the next class.
func planted(n int, alpha, q float64) *eigenpair.Groups {
	const others = 8
	strays := int(math.Round(alpha / q * float64(n)))
	rng := stream("planted")
	views := &entries{}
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
