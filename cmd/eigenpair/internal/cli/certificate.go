package cli

import (
	"fmt"
	"math"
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
	switch c.Evidence {
	case eigenpair.AllLabels:
		describeBounds(p, c)
	case eigenpair.SomeLabels:
		p.figure("error", c.Error, percent, "of a least-squares probe, leaving out each label in turn")
	}
	p.figure("baseline", c.BaselineError, percent, "error of always answering the heaviest class")
	if c.Rho != nil {
		describeRho(p, c.Rho)
	}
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

func describeBounds(p *page, c *eigenpair.Certificate) {
	p.figure("textbook bound", c.TextbookBound, atMost, "the paper's argument, for exact eigenvectors")
	plain := "ours, for these very vectors; its probe errs on " + percent(c.PlainError)
	p.figure("plain bound", c.PlainBound, atMost, plain)
	if !*c.Vacuous {
		best := fmt.Sprintf("sharpened; its probe errs on %s (%s unweighted)",
			percent(c.Error), percent(c.UnweightedError))
		p.figure("best bound", c.Bound, atMost, best)
	}
}

func describeRho(p *page, rho *eigenpair.Rho) {
	bracket := atLeast(rho.Lower) + " to " + number(math.Ceil(1e4*rho.Upper)/1e4)
	p.row("rho", bracket, fmt.Sprintf("worst conductance of the best split into %d parts", rho.Parts))
	if !rho.RateLower.Known() {
		return
	}
	rate := fmt.Sprintf("%.2g or more", rho.RateLower)
	if rho.RateUpper.Known() {
		rate = fmt.Sprintf("%.2g to %.2g", rho.RateLower, rho.RateUpper)
	}
	p.row("paper's rate", rate, "not a bound, since its constant is unknown")
}

func verdict(c *eigenpair.Certificate) string {
	claim := fmt.Sprintf("some linear probe on these %d columns errs on at most %s of the %s, by weight.", c.K,
		atMost(c.Bound), c.On)
	vacuous := c.Vacuous != nil && *c.Vacuous
	switch {
	case c.Evidence == eigenpair.NoLabels:
		return "No labels, so these figures hold for any labelling."
	case c.Evidence == eigenpair.SomeLabels && !c.Bound.Known():
		return "An estimate, not a proof. The labels are too few to tell what bound all of them would give."
	case c.Evidence == eigenpair.SomeLabels && vacuous:
		return "An estimate, not a proof: with all labels, the bound may well be vacuous."
	case c.Evidence == eigenpair.SomeLabels:
		return "An estimate, not a proof: with all labels, the bound would be about " +
			percent(c.Bound) + " before tightening."
	case vacuous:
		return "The bound is vacuous: it proves no more than always answering the heaviest class. " +
			"That alone does not mean that a probe does badly."
	case c.Evidence == eigenpair.Answers:
		return fmt.Sprintf("At %s confidence, from %s: %s", percent(c.Confidence),
			words.Counted(c.Labelled, "questions"), claim)
	}
	return "Proved: " + claim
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
