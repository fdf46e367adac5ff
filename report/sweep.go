package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
	"github.com/eigenpair/eigenpair/internal/words"
)

// sweepPage gives the templates a sweep's fields, and its parts as methods.
type sweepPage struct{ *eigenpair.SweepResult }

// ByAccuracy reports whether the scores come from labels, and not from held-out pairs.
func (p sweepPage) ByAccuracy() bool { return p.Measure == eigenpair.Accuracy }

// ScoreName names the measure.
func (p sweepPage) ScoreName() string {
	if p.ByAccuracy() {
		return "Accuracy"
	}
	return "Pair AUC"
}

// KeyFigures returns the recommended setting's score, and what to compare it with.
func (p sweepPage) KeyFigures() []figure {
	best := p.Recommended.Score
	tested := "held-out pairs"
	baseline := "of ranking at random"
	for _, s := range p.Settings {
		if s.Score > best {
			best = s.Score
		}
	}
	if p.ByAccuracy() {
		tested = "labels"
		baseline = "of guessing the largest class"
	}
	return known(
		figure{p.ScoreName(), score(p.Recommended.Score), "as recommended, on " + words.Counted(p.TestSize, tested)},
		figure{"Highest score", score(best), "among " + words.Counted(len(p.Settings), "settings")},
		figure{"Baseline", score(p.Baseline), baseline},
	)
}

// panel holds the scores for one number of neighbours, as a plot and as a table with a
// row for each k and a column for each teleport, or for each level of noise.
type panel struct {
	Neighbors int
	Plot      chart.Plot
	Option    string
	Values    []float64
	Rows      []scoreRow
}

type scoreRow struct {
	K     int
	Cells []scoreCell
}

type scoreCell struct {
	Text        string
	Recommended bool
}

// Panels returns a panel for each number of neighbours. They fraction their axes and pens.
func (p sweepPage) Panels() []panel {
	var ks, scores []float64
	for _, s := range p.Settings {
		ks = append(ks, float64(s.K))
		scores = append(scores, s.Score)
	}
	frame := chart.Plot{
		Description: p.ScoreName() + " against the number of dimensions",
		X:           chart.Log(dimensionTitle, plain, ks...),
		Y:           chart.Linear(p.ScoreName(), plainPercent, 0.001, scores...),
	}
	// A baseline far below every score would squeeze the lines together.
	if slices.ContainsFunc(scores, func(score float64) bool { return score <= p.Baseline }) {
		frame.Y = chart.Linear(p.ScoreName(), plainPercent, 0.001, append(scores, p.Baseline)...)
		frame.Level = chart.Level{Name: "Baseline", Y: p.Baseline}
	}
	var panels []panel
	for _, neighbors := range distinct(p.Settings, func(s eigenpair.Setting) int { return s.Neighbors }) {
		panels = append(panels, p.panel(neighbors, frame))
	}
	return panels
}

func (p sweepPage) panel(neighbors int, plot chart.Plot) panel {
	option := "Teleport"
	valueOf := func(s eigenpair.Setting) float64 { return s.Teleport }
	if p.NoiseLevels != nil {
		option = "Noise"
		valueOf = func(s eigenpair.Setting) float64 { return s.Noise }
	}
	values := distinct(p.Settings, valueOf)
	for i, value := range values {
		plot.Series = append(plot.Series, chart.Series{Name: option + " " + plain(value), Pen: chart.NthPen(i)})
	}
	ring := chart.Series{Name: "Recommended", Pen: chart.Ring}
	var rows []scoreRow
	for _, k := range distinct(p.Settings, func(s eigenpair.Setting) int { return s.K }) {
		row := scoreRow{K: k, Cells: slices.Repeat([]scoreCell{{Text: unknown}}, len(values))}
		for _, s := range p.Settings {
			if s.Neighbors != neighbors || s.K != k {
				continue
			}
			column := slices.Index(values, valueOf(s))
			point := chart.Point{X: float64(k), Y: s.Score, Title: fmt.Sprintf("k = %d: %s", k, score(s.Score))}
			plot.Series[column].Points = append(plot.Series[column].Points, point)
			row.Cells[column] = scoreCell{score(s.Score), s == p.Recommended}
			if s == p.Recommended {
				ring.Points = append(ring.Points, point)
			}
		}
		rows = append(rows, row)
	}
	plot.Series = append(plot.Series, ring)
	return panel{neighbors, plot, option, values, rows}
}

// distinct returns the values that an option takes, in increasing order.
func distinct[T cmp.Ordered](settings []eigenpair.Setting, option func(eigenpair.Setting) T) []T {
	values := make([]T, len(settings))
	for i, s := range settings {
		values[i] = option(s)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func score(x float64) string { return nearest.percent(eigenpair.Figure(x)) }
