package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/words"
)

// figure adds a row for a figure, if it is known.
func (p *page) figure(name string, value eigenpair.Figure, spell func(eigenpair.Figure) string, meaning string) {
	if value.Known() {
		p.row(name, spell(value), meaning)
	}
}

func describeCertificate(p *page, c *eigenpair.Certificate) {
	if c.Training != nil {
		describeEncoderCertificate(p, c)
		return
	}
	p.paragraph(verdict(c))
	chance := onlyIf(c.ChanceLeakage.Known(), ", against "+percent(c.ChanceLeakage)+" by chance")
	p.figure("leakage", c.Leakage, percent, "of pairs cross classes"+chance)
	p.figure("leakage limit", c.LeakageLimit, atMost, "at most, at "+percent(c.Confidence)+" confidence")
	p.figure("alpha", c.Alpha, percent, "least error in telling a group's class from one of its items")
	p.figure("gap", c.Gap, atLeast, "at least: how poorly anything outside these columns agrees across a pair")
	if len(c.Clusters) > 0 {
		var counts []string
		for _, count := range c.Clusters {
			counts = append(counts, strconv.Itoa(count.M))
		}
		p.row("clusters", strings.Join(counts, ", "), "numbers that the spectrum suggests, the clearest first")
	}
	if c.Evidence == eigenpair.NoLabels {
		describeGuarantees(p, c)
	}
}

// verdict says in one sentence what is proved, beside the measured error and the baseline.
func verdict(c *eigenpair.Certificate) string {
	claim := fmt.Sprintf("some linear probe on these %d columns errs on at most %s of the %s, by weight", c.K,
		atMost(c.Bound), c.On)
	baseline := "against " + percent(c.BaselineError) + " for always answering the heaviest class"
	vacuous := c.Vacuous != nil && *c.Vacuous
	switch {
	case c.Evidence == eigenpair.NoLabels:
		return "Nothing is proved of a task without its labels, but these figures hold for any labelling."
	case c.Evidence == eigenpair.SomeLabels:
		return fmt.Sprintf("Nothing is proved, since only %s of %s have a label: an estimate of the error is %s, %s.",
			words.Count(c.Labelled), words.Counted(c.Size, string(c.On)), percent(c.Error), baseline)
	case c.Evidence == eigenpair.Answers && vacuous:
		return fmt.Sprintf("Nothing is proved: the bound from %s is vacuous, at 100%%.",
			words.Counted(c.Labelled, "questions"))
	case c.Evidence == eigenpair.Answers:
		return fmt.Sprintf("Proved at %s confidence, from %s: %s.", percent(c.Confidence),
			words.Counted(c.Labelled, "questions"), claim)
	case vacuous:
		return fmt.Sprintf("Nothing is proved, since the bound is vacuous: the least-squares probe is measured "+
			"to err on %s of the %s, by weight, %s.", percent(c.PlainError), c.On, baseline)
	}
	return fmt.Sprintf("Proved: %s; it is measured to err on %s, %s.", claim, percent(c.Error), baseline)
}

// pointToGuarantee names the command for a promise about the user's own classifier.
func pointToGuarantee(c *eigenpair.Certificate) string {
	proved := c.Certified && (c.Vacuous == nil || !*c.Vacuous)
	return onlyIf(proved, "The bound is for a probe that knows every label. ") +
		"For a promise about your own classifier, use probe --max-error."
}

// describeForecast says what some answers could prove, before the user spends time on them.
func describeForecast(p *page, f *eigenpair.Forecast, answers int, fromLabels bool) {
	best := "could at best prove an error of about " + percent(f.BestBound)
	if f.BestBound == 1 {
		best = "can prove nothing here"
	}
	classes := "two equal classes"
	if fromLabels {
		classes = "the classes that your labels suggest"
	}
	baseline := "the baseline of " + percent(f.BaselineError)
	needed := "No number of answers would beat " + baseline + ": a larger -k or a smaller --teleport may help."
	if f.AnswersNeeded != nil {
		needed = fmt.Sprintf("About %s would beat %s.", words.Count(*f.AnswersNeeded), baseline)
	}
	p.paragraph(fmt.Sprintf("With %s, %s %s. %s", classes, words.Counted(answers, "answers"), best, needed))
	p.paragraph(fmt.Sprintf("That is if only teleport's pairs cross classes. Each 1%% of your own pairs that "+
		"cross adds about %s points.", tenths(100*f.PerPercent)) +
		onlyIf(!fromLabels, " More classes give a higher bound: add a few labels for a closer forecast.") +
		" For a promise about your own classifier, label a check sample instead, for probe --max-error.")
	p.line("")
}

func describeGuarantees(p *page, c *eigenpair.Certificate) {
	bound := func(fraction float64) string {
		if fraction >= 1 {
			return "vacuous"
		}
		return atMost(fraction)
	}
	p.line("")
	p.row("leakage, teleport included", "some probe errs on at most")
	for _, g := range c.ByLeakage {
		p.row(percent(g.Leakage), bound(g.Bound))
	}
	p.line("")
	p.row("k", "gap", "bound if 1% of the input's pairs cross")
	for _, t := range c.ByK {
		p.row(t.K, atLeast(t.Gap), bound(t.BoundAtOnePercent))
	}
}

func describeLeakageByClass(p *page, c *eigenpair.Certificate) {
	if c.Mixing == nil {
		return
	}
	p.line("")
	p.row("class", c.On, "leakage", "by chance", "mostly to")
	for _, class := range c.Classes[:min(len(c.Classes), shownClasses)] {
		p.row(class.Class, class.Count, percent(class.Leakage), percent(class.ChanceLeakage), class.MostlyTo)
	}
	p.rest(len(c.Classes) - shownClasses)
}

// describeEncoderCertificate is describeCertificate for a trained model.
func describeEncoderCertificate(p *page, c *eigenpair.Certificate) {
	p.paragraph("Measurements, not a proof: the theory's bound is for the minimiser of the loss, " +
		"which training may not reach.")
	pairs := "pairs cross classes"
	if !c.Training.Paired {
		pairs = "pairs of views get two classes from the probe"
	}
	p.figure("error", c.Error, percent, fmt.Sprintf("of a linear probe on the %s, by nested cross-validation", c.Layer))
	p.figure("baseline", c.BaselineError, percent, "error of always answering the heaviest class")
	p.figure("alpha", c.Alpha, percent, "that probe's error on single views; the least possible may be lower")
	p.figure("leakage", c.Leakage, percent, fmt.Sprintf("of %s, against %s by chance", pairs, percent(c.ChanceLeakage)))
	if c.K > 1 {
		p.row("Ritz values", number(1-c.Spectrum[1])+" to "+number(1-c.Spectrum[c.K-1]),
			fmt.Sprintf("agreement across a pair, from the best to the worst of %d directions", c.K-1))
	}
	p.row("effective rank", tenths(c.Training.EffectiveRank), "of the head's outputs; 1 is a collapse")
}
