package report

import (
	"fmt"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
	"github.com/eigenpair/eigenpair/internal/words"
)

const dimensionTitle = "Dimensions k"

// ErrorByK plots the bound, the measured error and the baseline against k.
func (p certificatePage) ErrorByK() *chart.Plot {
	bound := chart.Series{Name: p.pick("Bound", "Estimated limit"), Pen: chart.NthPen(0)}
	measured := chart.Series{Name: p.pick("Measured error", "Estimated error"), Pen: chart.NthPen(1)}
	for _, t := range p.ByK {
		bound.Points = append(bound.Points, errorAtK(t.K, t.Bound, up)...)
		measured.Points = append(measured.Points, errorAtK(t.K, t.Error, nearest)...)
	}
	if p.Estimated() && len(measured.Points) == 0 {
		measured.Name = "Estimated error, at the best k"
		measured.Points = errorAtK(p.K, p.PlainError, nearest)
	}
	best := chart.Series{Name: "Best bound", Pen: chart.NthPen(2)}
	if p.tighteningPaid() {
		bound.Name = "Bound from one step"
		best.Points = errorAtK(p.K, p.Bound, up)
	}
	plot := errorPlot("Error against the number of dimensions", p.baseline(), bound, measured, best)
	if plot != nil {
		plot.X = dimensionAxis(plot.Series...)
	}
	return plot
}

// tighteningPaid reports whether relabelling or longer walks lowered the bound.
func (p certificatePage) tighteningPaid() bool {
	return p.Evidence == eigenpair.AllLabels && !p.IsVacuous() && len(p.ByK) > 0 && p.Bound < p.ByK[len(p.ByK)-1].Bound
}

// LeakageBySteps plots how often a walk ends outside its class, beside chance.
func (p certificatePage) LeakageBySteps() *chart.Plot {
	if len(p.WalkLeakage) == 0 {
		return nil
	}
	walks := chart.Series{Name: "Walks that have left their class", Pen: chart.NthPen(0)}
	for i, leakage := range p.WalkLeakage {
		where := "After " + words.Counted(i+1, "steps")
		walks.Points = append(walks.Points, errorAt(float64(i+1), where, eigenpair.Figure(leakage), nearest)...)
	}
	chance := chart.Level{Name: "Chance", Y: float64(p.ChanceLeakage)}
	steps, leakages := chart.Coordinates(walks)
	return &chart.Plot{
		Description: "Leakage against the length of a walk",
		X:           chart.Linear("Steps t", plain, 1, append(steps, 0)...),
		Y:           chart.Linear("Leakage", plainPercent, 0.001, append(leakages, 0, chance.Y)...),
		Series:      []chart.Series{walks},
		Level:       chance,
	}
}

// GuaranteeByK plots against k the bound for any task that 1% of the input's pairs cross.
func (p certificatePage) GuaranteeByK() *chart.Plot {
	bound := chart.Series{Name: "Bound if 1% of the input’s pairs cross classes", Pen: chart.NthPen(0)}
	for _, t := range p.ByK {
		bound.Points = append(bound.Points, errorAtK(t.K, eigenpair.Figure(t.BoundAtOnePercent), up)...)
	}
	plot := errorPlot("The bound against the number of dimensions", chart.Level{}, bound)
	if plot != nil {
		plot.X = dimensionAxis(bound)
	}
	return plot
}

// GuaranteeByLeakage plots the bound for any task against its leakage.
func (p certificatePage) GuaranteeByLeakage() *chart.Plot {
	bound := chart.Series{Name: "Bound for any task", Pen: chart.NthPen(0)}
	for _, g := range p.ByLeakage {
		where := "Leakage " + plainPercent(g.Leakage)
		bound.Points = append(bound.Points, errorAt(g.Leakage, where, eigenpair.Figure(g.Bound), up)...)
	}
	answered := chart.Series{Name: "From the answers", Pen: chart.NthPen(1)}
	if p.LeakageLimit.Known() {
		answered.Points = errorAt(float64(p.LeakageLimit), "Leakage "+up.percent(p.LeakageLimit), p.Bound, up)
	}
	plot := errorPlot("The bound against leakage", chart.Level{}, bound, answered)
	if plot != nil {
		leakages, _ := chart.Coordinates(bound, answered)
		plot.X = chart.Log("Leakage: pairs that cross classes", roundPercent, leakages...)
	}
	return plot
}

// SpectrumPlot plots the Laplacian's eigenvalues and the gap that follows them.
func (p certificatePage) SpectrumPlot() *chart.Plot {
	if len(p.Spectrum) == 0 {
		return nil
	}
	values := chart.Series{Name: "Eigenvalues in the embedding", Pen: chart.NthPen(0)}
	for i, mu := range p.Spectrum {
		title := fmt.Sprintf("Eigenvalue %d: %s", i+1, nearest.number(eigenpair.Figure(mu)))
		values.Points = append(values.Points, chart.Point{X: float64(i + 1), Y: max(mu, 0), Title: title})
	}
	gap := chart.Level{Name: "Gap " + down.number(p.Gap), Y: float64(p.Gap)}
	ranks, heights := chart.Coordinates(values)
	return &chart.Plot{
		Description: "The spectrum and its gap",
		X:           chart.Linear("Rank", plain, 1, append(ranks, 0)...),
		Y:           chart.Linear("Eigenvalue μ of the Laplacian", plain, 0.001, append(heights, 0, gap.Y)...),
		Series:      []chart.Series{values},
		Level:       gap,
	}
}

func (p certificatePage) baseline() chart.Level {
	return chart.Level{Name: "Baseline", Y: float64(p.BaselineError)}
}

// errorPlot returns a plot that lacks only its horizontal axis, or nil if it has no points.
func errorPlot(description string, level chart.Level, series ...chart.Series) *chart.Plot {
	_, fractions := chart.Coordinates(series...)
	if len(fractions) == 0 {
		return nil
	}
	return &chart.Plot{
		Description: description,
		Y:           chart.Linear("Error", plainPercent, 0.001, append(fractions, 0, level.Y)...),
		Series:      series,
		Level:       level,
	}
}

// errorAt returns the point for an error or its bound, if that is known. No error exceeds
// 100%, so a greater bound is drawn there.
func errorAt(x float64, where string, fraction eigenpair.Figure, r rounding) []chart.Point {
	if !fraction.Known() {
		return nil
	}
	return []chart.Point{{X: x, Y: min(float64(fraction), 1), Title: where + ": " + r.percent(fraction)}}
}

func errorAtK(k int, fraction eigenpair.Figure, r rounding) []chart.Point {
	return errorAt(float64(k), fmt.Sprintf("k = %d", k), fraction, r)
}

func dimensionAxis(series ...chart.Series) chart.Axis {
	ks, _ := chart.Coordinates(series...)
	return chart.Log(dimensionTitle, plain, ks...)
}

// roundPercent writes a fraction in few enough digits for a tick.
func roundPercent(fraction float64) string {
	return nearest.number(eigenpair.Figure(100*fraction)) + "%"
}
