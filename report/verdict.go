package report

import (
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/layout"
	"github.com/eigenpair/eigenpair/internal/words"
)

// certificatePage gives the templates a certificate's fields, and its parts as methods.
// A part that the certificate has nothing for is nil or empty.
type certificatePage struct {
	*eigenpair.Certificate
	ShowsIDs bool
	places   []layout.Point // of the sample; nil if it is yet to be laid out
}

// Things is what the certificate is about, in the plural.
func (p certificatePage) Things() string {
	if p.On == eigenpair.SideGroups {
		return "groups"
	}
	return "items"
}

// Estimated reports whether the figures that rest on labels are only estimates. The page
// then calls nothing a bound.
func (p certificatePage) Estimated() bool { return !p.Certified && !p.Unlabelled() }

// Unlabelled reports whether the certificate knows nothing of the task.
func (p certificatePage) Unlabelled() bool { return p.Evidence == eigenpair.NoLabels }

// IsVacuous reports whether the result is known to be no better than the baseline.
func (p certificatePage) IsVacuous() bool { return p.Vacuous != nil && *p.Vacuous }

// Basis says what was known of the labels.
func (p certificatePage) Basis() string {
	switch p.Evidence {
	case eigenpair.AllLabels:
		return "all labelled"
	case eigenpair.SomeLabels:
		return words.Count(p.Labelled) + " labelled"
	case eigenpair.Answers:
		return words.Counted(p.Labelled, "pairs") + " drawn for marking"
	}
	return "no labels"
}

// Headline is the verdict in a few words.
func (p certificatePage) Headline() string {
	if p.Diagnosis != nil {
		switch *p.Diagnosis {
		case eigenpair.Fine:
			return "The embedding holds the classes"
		case eigenpair.RaiseK:
			return "The embedding needs more dimensions"
		case eigenpair.Leaky:
			return "Pairs cross classes too often"
		}
	}
	switch {
	case p.IsVacuous():
		return "The result is vacuous"
	case p.Bound.Known():
		return p.pick("The error is at most ", "The error may be up to ") + up.percent(p.Bound)
	case p.Unlabelled():
		return "What holds for any task"
	}
	return "More labels are needed"
}

// badge names the standing of the result. Its tone is a class of the style sheet.
type badge struct{ Text, Tone string }

// Badge says how far the result may be trusted.
func (p certificatePage) Badge() badge {
	switch {
	case p.Unlabelled():
		return badge{"No labels", "neutral"}
	case p.IsVacuous() && p.Estimated():
		return badge{"Vacuous estimate", "warning"}
	case p.IsVacuous():
		return badge{"Vacuous bound", "warning"}
	case p.Estimated():
		return badge{"Estimate", "neutral"}
	case p.Evidence == eigenpair.Answers:
		return badge{"Proved at " + p.confidence() + " confidence", "good"}
	}
	return badge{"Bound proved", "good"}
}

// Claim states the result in a sentence or two.
func (p certificatePage) Claim() string {
	probe := fmt.Sprintf("some linear probe on these vectors errs on at most %s of the %s, by weight.",
		up.percent(p.Bound), p.Things())
	switch {
	case p.Unlabelled():
		return "Without labels the guarantee is conditional: the fewer pairs cross a task’s classes, " +
			"the better a linear probe on these vectors is sure to do."
	case p.IsVacuous():
		return fmt.Sprintf("The %s is vacuous: it is no better than always answering the heaviest class. "+
			"That alone does not mean that a probe does badly.", p.pick("bound", "estimate")) +
			p.pick("", " With every label, longer walks may do better.")
	case !p.Bound.Known():
		return "These figures are estimates, not a proof. " +
			"Too few pairs have a label at both ends to estimate a limit on the error."
	case p.Estimated():
		return "An estimate from the labelled part, not a proof: " + probe
	case p.Evidence == eigenpair.Answers:
		return "With " + p.confidence() + " confidence, " + probe
	}
	return "It is proved that " + probe
}

// confidence writes the confidence without rounding it up to certainty.
func (p certificatePage) confidence() string {
	const nearlySure = 0.999999
	if p.Confidence > nearlySure && p.Confidence < 1 {
		return "over " + plainPercent(nearlySure)
	}
	return plainPercent(float64(p.Confidence))
}

// pick returns the wording for a proof, or the one for an estimate.
func (p certificatePage) pick(proved, estimated string) string {
	if p.Estimated() {
		return estimated
	}
	return proved
}

// figure is a printed number with its name and a few words on it.
type figure struct{ Name, Value, Note string }

// known drops the figures that do not apply.
func known(figures ...figure) []figure {
	return slices.DeleteFunc(figures, func(f figure) bool { return f.Value == unknown })
}

// KeyFigures returns up to four figures that the verdict rests on.
func (p certificatePage) KeyFigures() []figure {
	bound := figure{p.pick("Error bound", "Estimated limit"), up.percent(p.Bound), "on the error of a linear probe"}
	measured := figure{"Measured error", nearest.percent(p.Error), "of that probe"}
	if p.IsVacuous() {
		bound.Value = "vacuous"
		bound.Note = "no better than the baseline"
	}
	if p.IsVacuous() || p.Estimated() {
		name := p.pick("Measured error", "Estimated error")
		measured = figure{name, nearest.percent(p.PlainError), "of the least-squares probe"}
	}
	leakage := figure{"Leakage", nearest.percent(p.Leakage), "of pairs cross classes"}
	if p.ChanceLeakage.Known() {
		leakage.Note += "; " + nearest.percent(p.ChanceLeakage) + " by chance"
	}
	figures := known(
		bound,
		measured,
		figure{"Baseline error", nearest.percent(p.BaselineError), "of guessing the heaviest class"},
		leakage,
		figure{"Leakage limit", up.percent(p.LeakageLimit), "at " + p.confidence() + " confidence"},
		figure{"Gap", down.number(p.Gap), "in the spectrum; larger is better"},
	)
	if p.Unlabelled() && len(p.ByK) > 0 {
		atOnePercent := eigenpair.Figure(min(p.ByK[len(p.ByK)-1].BoundAtOnePercent, 1))
		conditional := figure{"Error bound", up.percent(atOnePercent), "if 1% of the input’s pairs cross classes"}
		figures = append(known(conditional), figures...)
	}
	return first(figures, 4)
}

// Figures returns every figure that is known, with its meaning.
func (p certificatePage) Figures() []figure {
	bound := p.pick("bound", "estimate")
	measured := p.pick("Measured", "Estimated")
	best := figure{"Best " + bound, up.percent(p.Bound), "The least limit found, never above the baseline."}
	if p.IsVacuous() {
		best.Value = "vacuous"
	}
	confidence := figure{"Confidence", p.confidence(), "The probability that the proof’s random steps did not mislead."}
	if !p.Certified {
		confidence.Value = unknown
	}
	leakage := "Leakage φ"
	if p.On == eigenpair.SideGroups {
		leakage = "Leakage β"
	}
	return known(
		best,
		figure{measured + " error", nearest.percent(p.Error), "Of the probe that the best " + bound + " is about."},
		figure{"Unweighted error", nearest.percent(p.UnweightedError),
			"The same, with all " + p.Things() + " counting equally."},
		figure{"Walk bound", up.percent(p.WalkBound),
			"From walks of up to " + words.Counted(p.WalkSteps, "steps") + ", after relabelling."},
		figure{"Plain " + bound, up.percent(p.PlainBound), "2R̄, from one step, for the labels as given."},
		figure{"Plain error", nearest.percent(p.PlainError),
			measured + " for the least-squares probe on the labels as given."},
		figure{"Textbook " + bound, up.percent(p.TextbookBound),
			"The paper’s argument, which assumes exact eigenvectors."},
		figure{"Baseline error", nearest.percent(p.BaselineError), "Of always answering the heaviest class."},
		figure{leakage, nearest.percent(p.Leakage), "The share of pairs that cross classes, teleport included."},
		figure{"Chance leakage", nearest.percent(p.ChanceLeakage), "The same for pairs drawn independently."},
		figure{"Leakage limit", up.percent(p.LeakageLimit), "The upper confidence limit that the answers give."},
		figure{"α", nearest.percent(p.Alpha), "The least error in telling a group’s class from one of its items."},
		figure{"Gap ν", down.number(p.Gap),
			"Every eigenvalue of the Laplacian outside the vectors’ span is at least this."},
		figure{"Coupling η", up.number(p.Coupling), "How far the vectors are from exact eigenvectors, which have 0."},
		confidence,
	)
}

// Bracket returns the range of ρ and of the paper's rate.
func (p certificatePage) Bracket() []figure {
	if p.Rho == nil {
		return nil
	}
	rate := "Rate φ/ρ²"
	if p.On == eigenpair.SideGroups {
		rate = "Rate α/ρ²"
	}
	return known(
		figure{
			"ρ for " + words.Counted(p.Rho.Parts, "parts"),
			between(eigenpair.Figure(p.Rho.Lower), eigenpair.Figure(p.Rho.Upper)),
			"In any split into this many parts, some part has at least the share ρ of its pairs leaving it.",
		},
		figure{
			rate, between(p.Rho.RateLower, p.Rho.RateUpper),
			"The paper’s error scales like this. Its constant is not known, so it is a rate, not a bound.",
		},
	)
}

// between writes a range, rounded outwards.
func between(low, high eigenpair.Figure) string {
	switch {
	case !low.Known():
		return unknown
	case !high.Known():
		return down.number(low) + " or more"
	}
	return down.number(low) + " to " + up.number(high)
}
