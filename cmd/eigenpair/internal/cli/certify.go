package cli

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
	"github.com/eigenpair/eigenpair/report"
)

type certifyCommand struct {
	Model  string `arg:"" predictor:"file" file:"in"`
	Labels string `arg:"" optional:"" predictor:"file" file:"in"`
	reportFlags
	Ask     *int   `placeholder:"N" and:"ask"`
	Output  string `short:"o" placeholder:"FILE" and:"ask" predictor:"file" file:"table"`
	Answers string `placeholder:"FILE" predictor:"file" file:"in"`
	Data    string `placeholder:"DATA" predictor:"file" file:"in"`
	mpiFlag
	sideFlag
	layerFlag
	dataFlags
	labelFlags
}

func (certifyCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":   "A model file.",
		"labels":  "Labels for all items give a proof, and for some an estimate.",
		"ask":     "Draw N pairs for you to mark same or different, and say what that could prove.",
		"output":  "The CSV file for those questions.",
		"answers": "That file, filled in.",
		"data":    "The images that the model was trained on, for more views of the labelled ones.",
	}
}

func (certifyCommand) Help() string {
	return examples(
		"eigenpair certify papers.model topics.csv --report report.html",
		"eigenpair certify papers.model --ask 300 -o questions.csv",
		"eigenpair certify papers.model --answers questions.csv",
	)
}

func (k *certifyCommand) Run(c *console) error {
	if err := k.checkReport(); err != nil {
		return err
	}
	if k.Labels+k.Answers == "" {
		if err := k.refuseUnread(); err != nil {
			return err
		}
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
		p.paragraph(pointToGuarantee(certificate))
		if k.Report != "" {
			p.line("Wrote %s.", k.Report)
		}
	})
}

// loadShard loads the model or, under --mpi, this rank's shard of it.
func (k *certifyCommand) loadShard(c *console) (*eigenpair.Model, error) {
	switch {
	case c.world == nil:
		return k.load(k.Model)
	case k.Layer != "" || k.Data != "" || k.Answers == "-":
		return nil, usage("--mpi does not go with --layer, --data or answers from a pipe")
	}
	return eigenpair.LoadShard(c.job, k.Model)
}

// labelsFor reads the labels of a model's own things, if any are given.
func (k *certifyCommand) labelsFor(c *console, model *eigenpair.Model) ([]eigenpair.Label, error) {
	k.model = model
	return k.labels(c, k.Labels, k.dataFlags)
}

func (k *certifyCommand) ask(c *console) error {
	if k.Answers != "" || k.Report != "" || k.Data != "" {
		return usage("--ask only writes questions: leave out --answers, --report and --data")
	}
	model, err := k.loadShard(c)
	if err != nil {
		return err
	}
	labels, err := k.labelsFor(c, model)
	if err != nil {
		return err
	}
	options := eigenpair.AskOptions{On: k.On, Seed: c.Seed, Progress: c.progress}
	forecast, err := model.ForecastAnswers(c.ctx, *k.Ask, labels, options)
	if err != nil {
		return err
	}
	options.On = forecast.On
	questions, err := model.Ask(*k.Ask, options)
	if err != nil {
		return err
	}
	if err := c.world.Lead(func() error { return c.writeQuestions(k.Output, questions) }); err != nil {
		return err
	}
	return c.show(&reply.Ask{Questions: len(questions), Output: k.Output, Forecast: forecast}, func(p *page) {
		describeForecast(p, forecast, len(questions), labels != nil)
		p.line("Wrote %s to %s. In the answer column put same if the two ids are of one class,",
			words.Counted(len(questions), "questions"), k.Output)
		p.line("and otherwise different. Then run: eigenpair certify %s --answers %s", k.Model, k.Output)
	})
}

func (c *console) writeQuestions(path string, questions []eigenpair.Question) error {
	return c.writeTable(path, questionColumns, func(w *sheet.Writer) {
		for _, q := range questions {
			w.Row(q.Tag, q.First, q.Second, onlyIf(q.Answer == eigenpair.Same, "same"))
		}
	})
}

func (k *certifyCommand) certify(c *console) (*eigenpair.Certificate, error) {
	model, err := k.loadShard(c)
	if err != nil {
		return nil, err
	}
	labels, err := k.labelsFor(c, model)
	if err != nil {
		return nil, err
	}
	options := eigenpair.CertifyOptions{On: k.On, Seed: c.Seed, Progress: c.progress}
	if k.Answers != "" {
		reading := k.dataFlags
		if k.Labels != "" {
			reading = k.forOtherFiles()
		}
		options.Answers, err = dataset.ReadQuestions(c.ctx, k.Answers, reading.options(c))
		if err := c.world.Agree(err); err != nil {
			return nil, err
		}
	}
	if options.Data, err = k.forOtherFiles().readFor(c, k.Data, model); err != nil {
		return nil, err
	}
	certificate, err := model.Certify(c.ctx, labels, options)
	if err != nil {
		return nil, err
	}
	c.notes(certificate.Notes...)
	if err := k.drawMap(c, model, certificate); err != nil {
		return nil, err
	}
	if c.world.Leads() {
		err = writeReport(c, k.reportFlags, report.Options.Certificate, certificate)
	}
	return certificate, err
}
