package report

import (
	"fmt"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
)

// Trade plots the gap, α and the score against the noise, at the recommended k.
func (p sweepPage) Trade() chart.Plot {
	series := []chart.Series{
		{Name: "Gap", Pen: chart.NthPen(0)},
		{Name: "α", Pen: chart.NthPen(1)},
		{Name: p.ScoreName(), Pen: chart.NthPen(2)},
	}
	add := func(to *chart.Series, sigma, y float64) {
		to.Points = append(to.Points, chart.Point{
			X:     sigma,
			Y:     y,
			Title: fmt.Sprintf("noise %s: %s", plain(sigma), score(y)),
		})
	}
	for _, level := range p.NoiseLevels {
		add(&series[0], level.Sigma, float64(level.Gap))
		add(&series[1], level.Sigma, float64(level.Alpha))
	}
	for _, s := range p.Settings {
		if s.K == p.Recommended.K {
			add(&series[2], s.Noise, s.Score)
		}
	}
	sigmas, _ := chart.Coordinates(series...)
	return chart.Plot{
		Description: "The gap, alpha and the score against the noise",
		X:           chart.Log("Noise σ", plain, sigmas...),
		Y:           chart.Linear("Share", plainPercent, 0.1, 0, 1),
		Series:      series,
	}
}

// LevelRows returns each level's noise, gap, α, leakage and density ratio.
func (p sweepPage) LevelRows() (rows [][]string) {
	for _, l := range p.NoiseLevels {
		rows = append(rows, []string{
			plain(l.Sigma), nearest.number(l.Gap), nearest.percent(l.Alpha), nearest.percent(l.Leakage),
			nearest.number(eigenpair.Figure(l.DensityRatio)),
		})
	}
	return rows
}

// DrawRows returns the name of each figure that a second draw has, and its value in both.
func (p certificatePage) DrawRows() (rows [][]string) {
	second := p.SecondDraw
	if second == nil {
		return nil
	}
	add := func(name string, spell func(eigenpair.Figure) string, ours, theirs eigenpair.Figure) {
		if theirs.Known() {
			rows = append(rows, []string{name, spell(ours), spell(theirs)})
		}
	}
	add("α", nearest.percent, p.Alpha, second.Alpha)
	add("Leakage", nearest.percent, p.Leakage, second.Leakage)
	add("Gap", down.number, p.Gap, second.Gap)
	add("Plain bound", up.percent, p.PlainBound, second.PlainBound)
	add("Its probe’s error", nearest.percent, p.PlainError, second.PlainError)
	add("Density ratio", nearest.number, eigenpair.Figure(p.Noise.DensityRatio), eigenpair.Figure(second.DensityRatio))
	return rows
}
