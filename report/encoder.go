package report

import (
	"fmt"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
	"github.com/eigenpair/eigenpair/internal/words"
)

// curveLimit is the most epochs that a training curve shows.
const curveLimit = 500

// encoderPage is the page of a trained model, which has measurements and no bound.
type encoderPage struct{ certificatePage }

// Headline is the verdict in a few words.
func (p encoderPage) Headline() string {
	switch {
	case p.Unlabelled():
		return "What the encoder learned"
	case p.Diagnosis == nil:
		return "The labels do not settle a diagnosis"
	case *p.Diagnosis == eigenpair.Fine:
		return "The encoder holds the classes"
	case !p.Training.Paired:
		return "Views lose their class too often"
	}
	return p.certificatePage.Headline()
}

// KeyFigures returns up to four figures that the verdict rests on.
func (p encoderPage) KeyFigures() []figure { return first(p.Figures(), 4) }

// Figures returns every figure that is known, with its meaning.
func (p encoderPage) Figures() []figure {
	pairs := "of pairs of views get two classes"
	t := p.Training
	if t.Paired {
		pairs = "of pairs cross classes"
	}
	loss := "unclipped, over the last epoch"
	if t.Clip > 0 {
		loss = "over the last epoch, clipped to a squared radius of " + plain(t.Clip) + " and divided by that"
	}
	rank := eigenpair.Figure(t.EffectiveRank)
	return known(
		figure{"Held-out error", nearest.percent(p.Error), fmt.Sprintf("of a linear probe on the %s", p.Layer)},
		figure{"Baseline error", nearest.percent(p.BaselineError), "of guessing the heaviest class"},
		figure{"Measured α", nearest.percent(p.Alpha), "the probe’s error on single views"},
		figure{"Leakage", nearest.percent(p.Leakage), pairs + "; " + nearest.percent(p.ChanceLeakage) + " by chance"},
		figure{"Effective rank", nearest.number(rank), "of the head’s outputs; 1 is a collapse"},
		figure{"Loss", nearest.number(t.Loss), loss},
		figure{"Steps", words.Count(t.Steps), fmt.Sprintf("of %s pairs, in %s", words.Count(t.Batch), t.Precision)},
		figure{"Parameters", words.Count(t.Parameters), "with the head’s"},
	)
}

// LossCurve plots each epoch's mean loss.
func (p encoderPage) LossCurve() *chart.Plot {
	return p.curve("Loss", func(e eigenpair.Epoch) float64 { return e.Loss })
}

// RankCurve plots the effective rank of each epoch's last batch.
func (p encoderPage) RankCurve() *chart.Plot {
	return p.curve("Effective rank", func(e eigenpair.Epoch) float64 { return e.EffectiveRank }, 0)
}

// curve's vertical axis also holds the given heights.
func (p encoderPage) curve(name string, height func(eigenpair.Epoch) float64, held ...float64) *chart.Plot {
	epochs := p.Training.Curve
	series := chart.Series{Name: name, Pen: chart.NthPen(0)}
	for i, e := range epochs {
		if (len(epochs)-1-i)%(1+len(epochs)/curveLimit) == 0 {
			title := fmt.Sprintf("Epoch %d: %s", e.Number, nearest.number(eigenpair.Figure(height(e))))
			series.Points = append(series.Points, chart.Point{X: float64(e.Number), Y: height(e), Title: title})
		}
	}
	if series.Points == nil {
		return nil
	}
	xs, ys := chart.Coordinates(series)
	return &chart.Plot{
		Description: name + " against the epoch",
		Series:      []chart.Series{series},
		X:           chart.Linear("Epoch", plain, 1, append(xs, 0)...),
		Y:           chart.Linear(name, plain, 0.001, append(ys, held...)...),
	}
}

// SpectrumPlot plots the Ritz values.
func (p encoderPage) SpectrumPlot() *chart.Plot {
	values := chart.Series{Name: "Ritz values", Pen: chart.NthPen(0)}
	for i, mu := range p.Spectrum {
		title := fmt.Sprintf("Ritz value %d: %s", i+1, nearest.number(eigenpair.Figure(1-mu)))
		values.Points = append(values.Points, chart.Point{X: float64(i + 1), Y: 1 - mu, Title: title})
	}
	return &chart.Plot{
		Description: "The Ritz values",
		Series:      []chart.Series{values},
		X:           chart.Linear("Rank", plain, 1, 0, float64(len(p.Spectrum))),
		Y:           chart.Linear("Agreement across a pair", plain, 0.1, 0, 1),
	}
}
