package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
)

// shownClasses is the most rows that a table of classes has in a terminal.
const shownClasses = 20

type probeCommand struct {
	Model       string `arg:"" predictor:"file" file:"in"`
	Labels      string `arg:"" predictor:"file" file:"in"`
	Test        string `placeholder:"LABELS" predictor:"file" file:"in"`
	TestData    string `placeholder:"DATA" predictor:"file" file:"in"`
	Ensemble    *int   `placeholder:"N"`
	Data        string `placeholder:"DATA" predictor:"file" file:"in"`
	Predictions string `placeholder:"FILE" predictor:"file" file:"table"`
	Positive    string `placeholder:"CLASS"`
	Suspects    string `placeholder:"FILE" predictor:"file" file:"table"`
	MultiLabel  bool
	NoSmoothing bool
	TrustLabels bool
	NoFeatures  bool
	Output      string `short:"o" placeholder:"MODEL" predictor:"file" file:"model" updates:"model"`
	featuresFlag
	guaranteeFlags
	sideFlag
	layerFlag
	dataFlags
	labelFlags
}

func (probeCommand) flagHelp() flagHelp {
	return flagHelp{
		"model": "A model file.",
		"labels": "Rows of an id and its class, to learn from; or a folder of images with a sub-folder for " +
			"each class.",
		"test":      "Other labels to score on (default: nested cross-validation).",
		"test-data": "New data, as apply takes it, whose ids the test names. A folder of classes is its own test.",
		"features":  "The features of the new items that the test names, as apply takes them.",
		"ensemble": "For a trained model, average over N views or, with pairs, over N items of a walk (default: " +
			"1, or 4).",
		"data":         "The images that the model was trained on, for --ensemble.",
		"predictions":  "Write every item's label and confidence as CSV.",
		"positive":     "Sort the predictions by this class's score, as a review queue.",
		"suspects":     "Write the given labels that look wrong, worst first, as CSV.",
		"max-error":    "Accept as many predictions as can be, with at most this share wrong. Needs --test.",
		"min-recall":   "Accept as few things as can be, with at least this share of the --positive class.",
		"confidence":   "The confidence of that guarantee (default: 0.95).",
		"multi-label":  "Let an id have several classes.",
		"trust-labels": "Accept labels that a column or a word all but equals, or that look like a quantity.",
		"no-smoothing": "Keep the classifier linear, even where the labels of nearby items would help.",
		"no-features":  "Learn from the vectors alone, without a thing's own columns, words or features.",
		"output":       "Save a model that includes the classifier.",
	}
}

func (probeCommand) Help() string {
	return examples(
		"eigenpair probe papers.model topics.csv --predictions all.csv",
		"eigenpair probe sms.model few.csv --positive spam --predictions queue.csv",
		"eigenpair probe sms.model labels.csv --test check.csv --max-error 0.02 --predictions all.csv",
		"eigenpair probe photos.model photos --test-data new-photos",
	)
}

func (p *probeCommand) Run(c *console) error {
	result, err := p.probe(c)
	if err != nil {
		return err
	}
	return c.show(result, func(page *page) {
		describeProbe(page, result, p.Positive)
		describeProbeClasses(page, result)
		describeSuspects(page, result, p.Suspects != "")
		if result.Guarantee != nil {
			page.line("")
			describeGuarantee(page, result.Guarantee, result.On)
		}
		for _, path := range []string{p.Predictions, p.Suspects, p.Output} {
			if path != "" {
				page.line("Wrote %s.", path)
			}
		}
	})
}

// readInputs returns the labels, and puts the test and any data in the options.
func (p *probeCommand) readInputs(
	c *console, model *eigenpair.Model, options *eigenpair.ProbeOptions,
) (labels []eigenpair.Label, err error) {
	kind := model.Info().Kind
	status, err := os.Stat(p.TestData)
	isFolderOfClasses := err == nil && status.IsDir() && (kind == eigenpair.KindImages || kind == eigenpair.KindText)
	if isFolderOfClasses {
		p.Test = cmp.Or(p.Test, p.TestData)
	}
	forLabels, forData := p.dataFlags, p.forOtherFiles()
	if p.TestData+p.Data+p.Features != "" && kind != eigenpair.KindImages {
		forLabels, forData = forData, forLabels
	}
	p.multiple = p.MultiLabel
	p.model = model
	if labels, err = p.labels(c, p.Labels, forLabels); err != nil {
		return nil, err
	}
	if p.TestData+p.Features != "" {
		p.model = nil // the test names new things
	}
	p.isCheck = options.MaxError != 0 || options.MinRecall != 0
	if p.Test != "" {
		if options.Test, err = p.labels(c, p.Test, forLabels); err != nil {
			return nil, err
		}
	}
	if options.TestData, err = p.readNew(c, forData, p.TestData, model); err != nil {
		return nil, err
	}
	options.Data, err = forData.readFor(c, p.Data, model)
	return labels, err
}

func (p *probeCommand) probe(c *console) (*eigenpair.ProbeResult, error) {
	options := eigenpair.ProbeOptions{
		On:          p.On,
		Positive:    p.Positive,
		MultiLabel:  p.MultiLabel,
		NoSmoothing: p.NoSmoothing,
		TrustLabels: p.TrustLabels,
		NoFeatures:  p.NoFeatures,
		Suspects:    p.Suspects != "",
		Seed:        c.Seed,
		Progress:    c.progress,
	}
	if err := positive("--ensemble", p.Ensemble, &options.Ensemble); err != nil {
		return nil, err
	}
	if err := p.setGuarantee(&options); err != nil {
		return nil, err
	}
	model, err := p.load(p.Model)
	if err != nil {
		return nil, err
	}
	labels, err := p.readInputs(c, model, &options)
	if err != nil {
		return nil, err
	}
	result, err := model.Probe(c.ctx, labels, options)
	if err != nil {
		return nil, err
	}
	c.notes(result.Notes...)
	if p.Predictions != "" {
		err = p.writePredictions(c, result)
	}
	if err == nil && p.Suspects != "" {
		err = c.writeSuspects(p.Suspects, result.Suspects)
	}
	if err == nil && p.Output != "" {
		err = result.Model.Save(p.Output)
	}
	return result, err
}

func (p *probeCommand) writePredictions(c *console, result *eigenpair.ProbeResult) error {
	columns, cells := reply.PredictionTable(result, p.Positive != "")
	return c.writeTable(p.Predictions, columns, func(w *sheet.Writer) {
		for _, row := range result.Predictions {
			w.Row(cells(row)...)
		}
	})
}

// describeInterval says how far the accuracy may be trusted.
func describeInterval(r *eigenpair.ProbeResult) string {
	low := r.Interval[0]
	high := r.Interval[1]
	if !low.Known() || !high.Known() {
		return fmt.Sprintf("of %s like the labelled ones; no interval is claimed for the rest", r.On)
	}
	interval := fmt.Sprintf("95%% interval %s to %s, if labels were sampled at random", percent(low), percent(high))
	return onlyIf(r.Approximate, "approximate ") + interval
}

func describeProbe(p *page, r *eigenpair.ProbeResult, positive string) {
	learned := fmt.Sprintf("Learned %d classes from %s", r.Classes, words.Counted(r.TrainSize, "labelled "+r.On))
	if r.TestSize == 0 {
		p.line("%s; none is left to score.", learned)
		return
	}
	how := "on " + words.Counted(r.TestSize, "others")
	if r.Approximate {
		how = words.Counted(r.TestSize, "labels") + " by nested cross-validation"
	}
	p.line("%s; scored %s.", learned, how)
	p.row("accuracy", percent(r.Accuracy), describeInterval(r))
	if r.FeaturesAccuracy.Known() {
		p.row("features alone", percent(r.FeaturesAccuracy), "logistic regression, without the embedding")
	}
	p.row("baseline", percent(r.BaselineAccuracy), "always answering the commonest class")
	if r.UnknownTest > 0 {
		p.row("on known ids", percent(r.KnownAccuracy),
			fmt.Sprintf("without the %d that the model lacks", r.UnknownTest))
	}
	if r.Smoothed && r.UnsmoothedAccuracy.Known() {
		p.row("unsmoothed", percent(r.UnsmoothedAccuracy),
			"the linear classifier alone, without the labels of nearby items")
	}
	if r.AUC.Known() {
		alone := onlyIf(r.FeaturesAUC.Known(), fmt.Sprintf("%.3f from the features alone; ", r.FeaturesAUC))
		p.row("AUC", fmt.Sprintf("%.3f", r.AUC), alone+"0.5 is chance")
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
	describeReasons(p, r.Reasons)
}

func describeReasons(p *page, reasons []eigenpair.Reason) {
	const shownMarks = 5
	reasons = slices.DeleteFunc(slices.Clone(reasons), func(r eigenpair.Reason) bool { return len(r.Marks) == 0 })
	if len(reasons) == 0 {
		return
	}
	p.line("")
	p.row("class", "marked by")
	for _, reason := range reasons[:min(len(reasons), shownClasses)] {
		p.row(reason.Class, strings.Join(reason.Marks[:min(len(reason.Marks), shownMarks)], ", "))
	}
	p.rest(len(reasons) - shownClasses)
}
