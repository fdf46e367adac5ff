package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

// shownClasses is the most rows that a table of classes has in a terminal.
const shownClasses = 20

type probeCommand struct {
	Model       string `arg:"" predictor:"file" help:"A model file."`
	Labels      string `arg:"" predictor:"file" help:"Rows of an id and its class, to learn from; or a folder of images with a sub-folder for each class."`
	Test        string `placeholder:"LABELS" predictor:"file" help:"Other labels to score on (default: nested cross-validation)."`
	TestData    string `placeholder:"DATA" predictor:"file" help:"New data, as apply takes it, whose ids the test names. A folder of classes is its own test."`
	Ensemble    *int   `placeholder:"N" help:"For a trained model, average over N views or, with pairs, over N items of a walk (default: 1, or 4)."`
	Data        string `placeholder:"DATA" predictor:"file" help:"The images that the model was trained on, for --ensemble."`
	Predictions string `placeholder:"FILE" predictor:"file" help:"Write every item's label and confidence as CSV."`
	Positive    string `placeholder:"CLASS" help:"Sort the predictions by this class's score, as a review queue."`
	MultiLabel  bool   `help:"Let an id have several classes."`
	NoSmoothing bool   `help:"Keep the classifier linear, even where the labels of nearby items would help."`
	Output      string `short:"o" placeholder:"MODEL" predictor:"file" help:"Save a model that includes the classifier."`
	sideFlag
	layerFlag
	dataFlags
}

func (probeCommand) Help() string {
	return "Examples:\n\n\teigenpair probe papers.model topics.csv --predictions all.csv\n\teigenpair probe sms.model few.csv --positive spam --predictions queue.csv" +
		"\n\teigenpair probe photos.model photos --test-data new-photos"
}

func (p *probeCommand) Run(c *console) error {
	result, err := p.probe(c)
	if err != nil {
		return err
	}
	return c.show(result, func(page *page) {
		describeProbe(page, result, p.Positive)
		describeProbeClasses(page, result)
		for _, path := range []string{p.Predictions, p.Output} {
			if path != "" {
				page.line("Wrote %s.", path)
			}
		}
	})
}

func (p *probeCommand) probe(c *console) (*eigenpair.ProbeResult, error) {
	if p.Output != "" && filepath.Clean(p.Output) == filepath.Clean(p.Predictions) {
		return nil, usage("--predictions and -o name the same file")
	}
	inputs := []string{p.Model, p.Labels, p.Test, p.TestData, p.Data}
	options := eigenpair.ProbeOptions{On: p.On, Positive: p.Positive, MultiLabel: p.MultiLabel, NoSmoothing: p.NoSmoothing, Seed: c.Seed, Progress: c.progress}
	if err := cmp.Or(positive("--ensemble", p.Ensemble, &options.Ensemble), c.checkTable(p.Predictions, inputs...), checkOutput(p.Output, inputs[1:]...)); err != nil {
		return nil, err
	}
	model, err := p.load(p.Model)
	if err != nil {
		return nil, err
	}
	labels, err := p.labels(c, p.Labels)
	if err != nil {
		return nil, err
	}
	if status, err := os.Stat(p.TestData); err == nil && status.IsDir() && model.Info().Kind == eigenpair.KindImages {
		p.Test = cmp.Or(p.Test, p.TestData)
	}
	if options.Test, err = p.labels(c, p.Test); err != nil {
		return nil, err
	}
	if options.TestData, err = p.readFor(c, p.TestData, model); err != nil {
		return nil, err
	}
	if options.Data, err = p.readFor(c, p.Data, model); err != nil {
		return nil, err
	}
	result, err := model.Probe(c.ctx, labels, options)
	if err != nil {
		return nil, err
	}
	c.notes(result.Notes...)
	if p.Predictions != "" {
		err = c.writeTable(p.Predictions, func(w *sheet.Writer) { writePredictions(w, result.Predictions, p.Positive != "") })
	}
	if err == nil && p.Output != "" {
		err = result.Model.Save(p.Output)
	}
	return result, err
}

func writePredictions(w *sheet.Writer, predictions []eigenpair.Prediction, ranked bool) {
	header := []string{"id", "label", "confidence"}
	if ranked {
		header = append(header, "score", "labelled")
	}
	w.Row(header...)
	for _, p := range predictions {
		if ranked {
			w.Row(p.ID, p.Label, cell(p.Confidence), cell(p.Score), strconv.FormatBool(p.Labelled))
		} else {
			w.Row(p.ID, p.Label, cell(p.Confidence))
		}
	}
}

func describeProbe(p *page, r *eigenpair.ProbeResult, positive string) {
	learned := fmt.Sprintf("Learned %d classes from %s", r.Classes, counted(r.TrainSize, "labelled "+r.On))
	if r.TestSize == 0 {
		p.line("%s; none is left to score.", learned)
		return
	}
	how, interval := "on "+counted(r.TestSize, "others"), "95% interval"
	if r.Approximate {
		how, interval = counted(r.TestSize, "labels")+" by nested cross-validation", "approximate 95% interval"
	}
	p.line("%s; scored %s.", learned, how)
	p.row("accuracy", percent(r.Accuracy), fmt.Sprintf("%s %s to %s, if labels were sampled at random", interval, percent(r.Interval[0]), percent(r.Interval[1])))
	p.row("baseline", percent(r.BaselineAccuracy), "always answering the commonest class")
	if r.UnknownTest > 0 {
		p.row("on known ids", percent(r.KnownAccuracy), fmt.Sprintf("without the %d that the model lacks", r.UnknownTest))
	}
	if r.Smoothed && r.UnsmoothedAccuracy.Known() {
		p.row("unsmoothed", percent(r.UnsmoothedAccuracy), "the linear classifier alone, without the labels of nearby items")
	}
	if r.AveragePrecision.Known() {
		p.row("average precision", percent(r.AveragePrecision), fmt.Sprintf("of ranking by %q", positive))
	}
	if r.MicroF1.Known() {
		p.row("micro-F1", percent(r.MicroF1), percent(r.MicroF1KnownCounts)+" if each item's number of labels is given")
	}
}

func describeProbeClasses(p *page, r *eigenpair.ProbeResult) {
	p.line("")
	p.row("class", "learned", "scored", "precision", "recall")
	for _, class := range r.PerClass[:min(len(r.PerClass), 2*shownClasses)] {
		p.row(class.Class, class.TrainSize, class.TestSize, percent(class.Precision), percent(class.Recall))
	}
	p.rest(len(r.PerClass) - 2*shownClasses)
}
