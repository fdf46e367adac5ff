package cli

import (
	"fmt"
	"math"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/report"
)

type certifyCommand struct {
	Model  string `arg:"" predictor:"file" file:"in" help:"A model file."`
	Labels string `arg:"" optional:"" predictor:"file" file:"in" help:"Labels for all items give a proof, and for some an estimate."`
	reportFlags
	Ask     *int   `placeholder:"N" and:"ask" help:"Draw N pairs for you to mark same or different, in place of labels."`
	Output  string `short:"o" placeholder:"FILE" and:"ask" predictor:"file" file:"table" help:"The CSV file for those questions."`
	Answers string `placeholder:"FILE" predictor:"file" file:"in" help:"That file, filled in."`
	Data    string `placeholder:"DATA" predictor:"file" file:"in" help:"The images that the model was trained on, for more views of the labelled ones."`
	mpiFlag
	sideFlag
	layerFlag
	encodingFlag
}

func (certifyCommand) Help() string {
	return "Examples:\n\n\teigenpair certify papers.model topics.csv --report report.html\n" +
		"\teigenpair certify papers.model --ask 300 -o questions.csv\n\teigenpair certify papers.model --answers questions.csv"
}

func (k *certifyCommand) Run(c *console) error {
	if err := k.checkReport(); err != nil {
		return err
	}
	if k.Ask != nil {
		return k.ask(c)
	}
	certificate, err := k.certify(c)
	if err != nil {
		return err
	}
	return c.show(certificate, func(p *page) {
		describeCertificate(p, certificate)
		describeDraws(p, certificate)
		describeLeakageByClass(p, certificate)
		p.line("")
		p.paragraph(certificate.Advice)
		if k.Report != "" {
			p.line("Wrote %s.", k.Report)
		}
	})
}

// loadShare loads the model or, under --mpi, this rank's share of it.
func (k *certifyCommand) loadShare(c *console) (*eigenpair.Model, error) {
	switch {
	case c.world == nil:
		return k.load(k.Model)
	case k.Layer != "" || k.Data != "" || k.Answers == "-":
		return nil, usage("--mpi does not go with --layer, --data or answers from a pipe")
	}
	return eigenpair.LoadShard(c.job, k.Model)
}

func (k *certifyCommand) ask(c *console) error {
	if k.Labels != "" || k.Answers != "" || k.Report != "" {
		return usage("--ask only writes questions: leave out the labels, --answers and --report")
	}
	model, err := k.loadShare(c)
	if err != nil {
		return err
	}
	questions, err := model.Ask(*k.Ask, eigenpair.AskOptions{On: k.On, Seed: c.Seed})
	if err != nil {
		return err
	}
	if err := c.world.Lead(func() error { return dataset.WriteQuestions(k.Output, questions) }); err != nil {
		return err
	}
	return c.show(map[string]any{"questions": len(questions), "output": k.Output}, func(p *page) {
		p.line("Wrote %s to %s. In the answer column put same if the two ids are of one class,", counted(len(questions), "questions"), k.Output)
		p.line("and otherwise different. Then run: eigenpair certify %s --answers %s", k.Model, k.Output)
	})
}

func (k *certifyCommand) certify(c *console) (*eigenpair.Certificate, error) {
	model, err := k.loadShare(c)
	if err != nil {
		return nil, err
	}
	labels, err := k.labels(c, k.Labels)
	if err != nil {
		return nil, err
	}
	options := eigenpair.CertifyOptions{On: k.On, Seed: c.Seed, Progress: c.progress}
	if k.Answers != "" {
		options.Answers, err = dataset.ReadQuestions(c.ctx, k.Answers, k.options(c))
		if err := c.world.Agree(err); err != nil {
			return nil, err
		}
	}
	if options.Data, err = (dataFlags{}).readFor(c, k.Data, model); err != nil {
		return nil, err
	}
	certificate, err := model.Certify(c.ctx, labels, options)
	if err != nil {
		return nil, err
	}
	c.notes(certificate.Notes...)
	if c.world.Leads() {
		err = writeReport(k.reportFlags, report.Options.Certificate, certificate)
	}
	return certificate, err
}

func describeCertificate(p *page, c *eigenpair.Certificate) {
	if c.Training != nil {
		describeEncoderCertificate(p, c)
		return
	}
	p.paragraph(verdict(c))
	figure := func(name string, value eigenpair.Figure, spell func(eigenpair.Figure) string, meaning string) {
		if value.Known() {
			p.row(name, spell(value), meaning)
		}
	}
	chance := ""
	if c.ChanceLeakage.Known() {
		chance = ", against " + percent(c.ChanceLeakage) + " by chance"
	}
	figure("leakage", c.Leakage, percent, "of pairs cross classes"+chance)
	figure("leakage limit", c.LeakageLimit, atMost, "at most, at "+percent(c.Confidence)+" confidence")
	figure("alpha", c.Alpha, percent, "least error in telling a group's class from one of its items")
	figure("gap", c.Gap, atLeast, "at least: how poorly anything outside these columns agrees across a pair")
	switch c.Evidence {
	case eigenpair.AllLabels:
		figure("textbook bound", c.TextbookBound, atMost, "the paper's argument, for exact eigenvectors")
		figure("plain bound", c.PlainBound, atMost, "ours, for these very vectors; its probe errs on "+percent(c.PlainError))
		if !*c.Vacuous {
			figure("best bound", c.Bound, atMost, fmt.Sprintf("sharpened; its probe errs on %s (%s unweighted)", percent(c.Error), percent(c.UnweightedError)))
		}
	case eigenpair.SomeLabels:
		figure("error", c.Error, percent, "of a least-squares probe, leaving out each label in turn")
	}
	figure("baseline", c.BaselineError, percent, "error of always answering the heaviest class")
	if rho := c.Rho; rho != nil {
		p.row("rho", atLeast(rho.Lower)+" to "+number(math.Ceil(1e4*rho.Upper)/1e4), fmt.Sprintf("worst conductance of the best split into %d parts", rho.Parts))
		if rho.RateLower.Known() {
			rate := fmt.Sprintf("%.2g or more", rho.RateLower)
			if rho.RateUpper.Known() {
				rate = fmt.Sprintf("%.2g to %.2g", rho.RateLower, rho.RateUpper)
			}
			p.row("paper's rate", rate, "not a bound, since its constant is unknown")
		}
	}
	if len(c.Clusters) > 0 {
		var counts []string
		for _, count := range c.Clusters {
			counts = append(counts, fmt.Sprint(count.M))
		}
		p.row("clusters", strings.Join(counts, ", "), "numbers that the spectrum suggests, the clearest first")
	}
	if c.Evidence == eigenpair.NoLabels {
		describeGuarantees(p, c)
	}
}

func verdict(c *eigenpair.Certificate) string {
	claim := fmt.Sprintf("some linear probe on these %d columns errs on at most %s of the %s, by weight.", c.K, atMost(c.Bound), c.On)
	vacuous := c.Vacuous != nil && *c.Vacuous
	switch {
	case c.Evidence == eigenpair.NoLabels:
		return "No labels, so these figures hold for any labelling."
	case c.Evidence == eigenpair.SomeLabels && !c.Bound.Known():
		return "An estimate, not a proof. The labels are too few to tell what bound all of them would give."
	case c.Evidence == eigenpair.SomeLabels && vacuous:
		return "An estimate, not a proof: with all labels, the bound may well be vacuous."
	case c.Evidence == eigenpair.SomeLabels:
		return "An estimate, not a proof: with all labels, the bound would be about " + percent(c.Bound) + " before tightening."
	case vacuous:
		return "The bound is vacuous: it proves no more than always answering the heaviest class. That alone does not mean that a probe does badly."
	case c.Evidence == eigenpair.Answers:
		return fmt.Sprintf("At %s confidence, from %s: %s", percent(c.Confidence), counted(c.Labelled, "questions"), claim)
	}
	return "Proved: " + claim
}

func describeGuarantees(p *page, c *eigenpair.Certificate) {
	bound := func(share float64) string {
		if share >= 1 {
			return "vacuous"
		}
		return atMost(share)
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
