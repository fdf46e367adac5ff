package cli

import (
	"fmt"

	"github.com/eigenpair/eigenpair"
)

// describeEncoderCertificate is describeCertificate for a trained model.
func describeEncoderCertificate(p *page, c *eigenpair.Certificate) {
	p.paragraph("Measurements, not a proof: the theory's bound is for the minimiser of the loss, which training may not reach.")
	figure := func(name string, value eigenpair.Figure, meaning string) {
		if value.Known() {
			p.row(name, percent(value), meaning)
		}
	}
	pairs := "pairs cross classes"
	if !c.Training.Paired {
		pairs = "pairs of views get two classes from the probe"
	}
	figure("error", c.Error, fmt.Sprintf("of a linear probe on the %s, by nested cross-validation", c.Layer))
	figure("baseline", c.BaselineError, "error of always answering the heaviest class")
	figure("alpha", c.Alpha, "that probe's error on single views; the least possible may be lower")
	figure("leakage", c.Leakage, fmt.Sprintf("of %s, against %s by chance", pairs, percent(c.ChanceLeakage)))
	if c.K > 1 {
		p.row("Ritz values", number(1-c.Spectrum[1])+" to "+number(1-c.Spectrum[c.K-1]), fmt.Sprintf("agreement across a pair, from the best to the worst of %d directions", c.K-1))
	}
	p.row("effective rank", fmt.Sprintf("%.1f", c.Training.EffectiveRank), "of the head's outputs; 1 is a collapse")
}
