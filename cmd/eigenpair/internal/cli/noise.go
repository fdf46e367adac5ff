package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/words"
)

// readOrSamples is read, but under noise a table may also be images.
func (f dataFlags) readOrSamples(c *console, path string, kind eigenpair.Kind, noise bool) (eigenpair.Input, error) {
	switch {
	case !noise:
		return f.read(c, path, kind, nil)
	case kind != eigenpair.KindTable:
		return nil, usage("--noise and --views apply only to a table or to images: add --as table")
	}
	return f.samples(c, path, dataset.SampleOptions{})
}

// parseLevels reads a sweep's --noise. It returns an empty list for "auto", and nil for no flag.
func parseLevels(words []string) ([]float64, error) {
	if words == nil {
		return nil, nil
	}
	levels := []float64{}
	if slices.Equal(words, []string{"auto"}) {
		return levels, nil
	}
	for _, word := range words {
		level, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil, usage("--noise takes numbers, such as 0.3,0.6, or auto; not %.40q", word)
		}
		levels = append(levels, level)
	}
	return levels, nil
}

func describeNoise(p *page, n *eigenpair.Noise) {
	if n == nil {
		return
	}
	p.row("dropped", fmt.Sprintf("%.1e", n.DroppedMass),
		"of a view's posterior, on average; a random few rows carry another "+percent(n.ThinnedMass))
	p.row("density ratio", tenths(n.DensityRatio), "at most this many times likelier is a pair of views than by chance")
}

func describeDraws(p *page, c *eigenpair.Certificate) {
	second := c.SecondDraw
	if second == nil {
		return
	}
	p.line("")
	p.line("The groups are rows or images, and all this is about %s of each, with noise %g.",
		words.Counted(c.Noise.Views, "views"), c.Noise.Sigma)
	p.row("", "these views", "a second draw")
	compare := func(name string, spell func(eigenpair.Figure) string, ours, theirs eigenpair.Figure) {
		if theirs.Known() {
			p.row(name, spell(ours), spell(theirs))
		}
	}
	compare("alpha", percent, c.Alpha, second.Alpha)
	compare("leakage", percent, c.Leakage, second.Leakage)
	compare("gap", atLeast, c.Gap, second.Gap)
	compare("plain bound", atMost, c.PlainBound, second.PlainBound)
	compare("its probe's error", percent, c.PlainError, second.PlainError)
	p.row("density ratio", tenths(c.Noise.DensityRatio), tenths(second.DensityRatio))
	p.line("No eigenvalue moves by more than %s. More --views bring the draws nearer.", number(second.EigenvalueShift))
}

func describeNoiseLevels(p *page, r *eigenpair.SweepResult) {
	if r.NoiseLevels == nil {
		return
	}
	p.line("")
	p.line("Too little noise leaves no gap, and too much hides a row's class from its view (alpha):")
	p.row("--noise", fmt.Sprintf("gap at -k %d", r.Recommended.K), "alpha", "leakage", "density ratio")
	for _, level := range r.NoiseLevels {
		p.row(level.Sigma, number(level.Gap), percent(level.Alpha), percent(level.Leakage), tenths(level.DensityRatio))
	}
	p.line("")
}
