package cli

import (
	"fmt"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
)

// guaranteeFlags ask probe for a guarantee.
type guaranteeFlags struct {
	MaxError   *float64 `placeholder:"SHARE"`
	MinRecall  *float64 `placeholder:"SHARE"`
	Confidence *float64 `placeholder:"SHARE"`
}

// setGuarantee refuses a 0, which the library would take for a flag that was left out.
func (f guaranteeFlags) setGuarantee(options *eigenpair.ProbeOptions) error {
	names := []string{"--max-error", "--min-recall", "--confidence"}
	targets := []*float64{&options.MaxError, &options.MinRecall, &options.Confidence}
	for i, given := range []*float64{f.MaxError, f.MinRecall, f.Confidence} {
		switch {
		case given == nil:
		case *given == 0:
			return usage("%s is 0; it must be a fraction above 0 and below 1", names[i])
		default:
			*targets[i] = *given
		}
	}
	return nil
}

// guaranteeFlagsOf returns the flags that asked for a promise, and what it accepts.
func guaranteeFlagsOf(p *eigenpair.Promise) string {
	flags := fmt.Sprintf("--max-error %g", p.MaxError)
	if p.MinRecall != 0 {
		flags = fmt.Sprintf("--min-recall %g", p.MinRecall)
	}
	flags += onlyIf(p.Positive != "", fmt.Sprintf(" --positive %q", p.Positive))
	flags += fmt.Sprintf(" --confidence %g", p.Confidence)
	if !p.Threshold.Known() {
		return flags + ", which accepts nothing"
	}
	return fmt.Sprintf("%s, with a threshold of %g", flags, p.Threshold)
}

// exactPercent writes a fraction that the user gave, with all its digits.
func exactPercent(fraction float64) string {
	return strconv.FormatFloat(100*fraction, 'g', 12, 64) + "%"
}

// claim says what a promise holds of some accepted things.
func claim(p *eigenpair.Promise, them string) string {
	confidence := "with " + exactPercent(p.Confidence) + " confidence, "
	switch {
	case p.MinRecall != 0:
		share := exactPercent(p.MinRecall)
		return confidence + fmt.Sprintf("at least %s of all %q are among %s", share, p.Positive, them)
	case p.Positive != "":
		return confidence + fmt.Sprintf("at most %s of %s are not %q", exactPercent(p.MaxError), them, p.Positive)
	}
	return confidence + fmt.Sprintf("at most %s of %s are wrong", exactPercent(p.MaxError), them)
}

func describeGuarantee(p *page, g *eigenpair.Acceptance, on eigenpair.Side) {
	things := words.Counted(g.Total, "predictions")
	if g.Positive != "" || g.NewData {
		things = words.Counted(g.Total, onlyIf(g.NewData, "new ")+onlyIf(!g.NewData, "unlabelled ")+string(on))
	}
	accept := fmt.Sprintf("Accept %s of %s (%s)", words.Count(g.Accepted), things, words.Roughly(g.Coverage))
	rest := g.Total - g.Accepted
	switch {
	case !g.Threshold.Known():
		p.line("No guarantee: accept none of %s.", things)
	case g.NewData:
		p.line("%s. For all that come from the same source:", accept)
		p.line("%s.", claim(&g.Promise, "the accepted"))
	default:
		p.line("%s: %s.", accept, claim(&g.Promise, "them"))
	}
	var sentences []string
	if g.Threshold.Known() && g.Positive == "" && rest > 0 {
		sentences = append(sentences, fmt.Sprintf("The other %s need a person.", words.Count(rest)))
	}
	if g.Threshold.Known() && len(g.Unfamiliar) > 0 {
		sentences = append(sentences, fmt.Sprintf("Never accepted, being unfamiliar (%s): %s.",
			words.Count(len(g.Unfamiliar)), fault.Examples(g.Unfamiliar)))
	}
	for _, sentence := range append(append(sentences, g.Notes...), g.Advice) {
		if sentence != "" {
			p.paragraph(sentence)
		}
	}
}

// describeAccepted says what apply has accepted, and how far the model's promise covers that.
func describeAccepted(p *page, r *reply.Apply, promise *eigenpair.Promise) {
	accepted := fmt.Sprintf("Accept %s of them", words.Count(*r.Accepted))
	switch {
	case !promise.Threshold.Known():
		p.line("None is accepted, since the model's check sample allowed no guarantee.")
	case promise.NewData:
		p.paragraph(fmt.Sprintf("%s. For things from the source of the check sample, in the long run and %s.",
			accepted, claim(promise, "the accepted")))
	default:
		p.paragraph(accepted + ", by the threshold of the model's guarantee. That was proved for other things; " +
			"to prove one for new things like these, check a random sample of them with probe --test-data.")
	}
}

// describeSuspects names the first few labels that look wrong.
func describeSuspects(p *page, r *eigenpair.ProbeResult, complete bool) {
	const shown = 5
	if len(r.Suspects) == 0 {
		if complete {
			p.line("")
			p.line("No label looks wrong.")
		}
		return
	}
	p.line("")
	p.row("likeliest wrong", "given", "suggested", "score")
	for _, s := range r.Suspects[:min(len(r.Suspects), shown)] {
		p.row(s.ID, s.Label, s.Suggested, fmt.Sprintf("%.3f", s.Score))
	}
	if len(r.Suspects) > shown && !complete {
		p.line("  and more; --suspects FILE lists all")
	}
}

func (c *console) writeSuspects(path string, suspects []eigenpair.LabelSuspect) error {
	return c.writeTable(path, suspectColumns, func(w *sheet.Writer) {
		for _, s := range suspects {
			w.Row(s.ID, s.Label, s.Suggested, cell(s.Score))
		}
	})
}
