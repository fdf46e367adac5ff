package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/words"
)

// Views has two views each of some samples of a trained encoder.
type Views struct {
	Items   []int32
	Vectors dense.Matrix // rows 2i and 2i+1 are of Items[i]
	Random  int          // this many items come first, and are a random sample
}

// EncoderErrors are measured on held-out labels.
type EncoderErrors struct {
	ByWeight, ByCount float64
	// OnViews is the error on single views. It is NaN if too few labelled samples have views.
	OnViews float64
	Viewed  int // the labelled samples that have views
	// Mixing says how the guesses for the two views of a random sample fall, either way round.
	Mixing dense.Matrix64
}

// CrossValidate measures a probe's error on the labelled samples and on their views. It guesses the
// class of every view, always with a probe that has not seen the sample's label.
func (l Labelled) CrossValidate(ctx context.Context, problem probe.Problem, views Views) (EncoderErrors, error) {
	trainer, err := probe.NewTrainer(ctx, problem)
	if err != nil {
		return EncoderErrors{}, err
	}
	var scored, wrong, weight, wrongWeight float64
	judges := make([]*probe.Classifier, len(l.IDs)) // of each sample that is in a fold
	var spare *probe.Classifier                     // for the other samples
	err = trainer.EachFold(ctx, func(classifier *probe.Classifier, examples []int) error {
		spare = cmp.Or(spare, classifier)
		items := make([]int, len(examples))
		for i, example := range examples {
			items[i] = problem.Examples[example].Item
		}
		guesses := make([]int, len(examples))
		keep := func(i int, answer *probe.Answer) { guesses[i] = answer.Classes[0] }
		err := classifier.ClassifyKnown(ctx, &problem, items, keep)
		for i, item := range items {
			judges[item] = classifier
			scored++
			weight += l.Weights[item]
			if guesses[i] != problem.Examples[examples[i]].Classes[0] {
				wrong++
				wrongWeight += l.Weights[item]
			}
		}
		return err
	})
	if err != nil {
		return EncoderErrors{}, err
	}
	guesses := make([]int, 2*len(views.Items))
	for i := range guesses {
		judge := cmp.Or(judges[views.Items[i/2]], spare)
		guesses[i] = judge.Classify(probe.Thing{Vector: views.Vectors.Row(i)}).Classes[0]
	}
	errors := EncoderErrors{ByWeight: wrongWeight / weight, ByCount: wrong / scored}
	errors.OnViews, errors.Viewed = l.errorOnViews(views, guesses, func(item int32) bool { return judges[item] != nil })
	const leastViewed = 30
	if float64(errors.Viewed) < min(leastViewed, scored) {
		errors.OnViews = math.NaN()
	}
	errors.Mixing = dense.New64(len(l.Classes), len(l.Classes))
	for i, guess := range guesses[:2*views.Random] {
		errors.Mixing.Row(guess)[guesses[i^1]] += 1 / float64(2*views.Random)
	}
	return errors, nil
}

// errorOnViews scores the guesses for the views of held-out samples, and counts those samples.
func (l Labelled) errorOnViews(views Views, guesses []int, heldOut func(item int32) bool) (err float64, samples int) {
	classOf := make([]int, len(l.IDs))
	for _, member := range l.Members {
		classOf[member.Position] = int(member.Class)
	}
	viewed, wrong := 0, 0
	for i, guess := range guesses {
		if item := views.Items[i/2]; heldOut(item) {
			viewed++
			if guess != classOf[item] {
				wrong++
			}
		}
	}
	return float64(wrong) / float64(viewed), viewed / 2
}

// TaskOf returns the leakage of a mixing matrix, and its chance level.
func TaskOf(mixing dense.Matrix64) certify.Task {
	spread := 1.0
	for a := range mixing.Rows {
		weight := mixing.At(a, a) + certify.Leaving(mixing, a)
		spread -= weight * weight
	}
	return certify.Task{Leakage: certify.Leakage(mixing), Spread: max(0, spread)}
}

// EncoderCase is what the advice on a trained encoder rests on.
type EncoderCase struct {
	certify.Task
	EncoderErrors
	Labelled Labelled
	Classes  Classes
	Baseline float64
	Paired   bool // whether it was trained with pairs
}

// Advise gives the verdict on the figures.
func (c EncoderCase) Advise() Advice {
	const good = 0.5
	errs := fmt.Sprintf("a probe errs on about %s of held-out samples, against %s for the baseline",
		words.Roughly(c.ByWeight), words.Roughly(c.Baseline))
	switch gain := c.Baseline - c.ByWeight; {
	case math.IsNaN(c.ByWeight):
		return Advice{Text: "No class has two labels, so none can be held out. Label more."}
	case c.ByWeight <= good*c.Baseline:
		if advice, fail := c.Labelled.lightThingsFail("items", c.ByWeight); fail && c.Paired {
			return advice
		}
		return verdictf(certify.Fine, "The encoder is fine: %s. If your probe does worse, more labels would help.",
			errs)
	case c.Paired && c.Classes.Mixing != nil && c.Leakage >= certify.NearChance*c.Spread:
		return verdictf(certify.Leaky, "Pairs cross classes too often: %s do, against %s by chance. More training "+
			"will help little; look for pairs that follow these classes better.",
			words.Roughly(c.Leakage), words.Roughly(c.Spread))
	case gain > (1-certify.NearChance)*c.Baseline && c.OnViews-c.ByWeight > good*gain:
		return verdictf(certify.Leaky, "Views lose their class too often: %s, and on %s of their views. "+
			"Weaken `Augment`.", errs, words.Roughly(c.OnViews))
	}
	return Advice{Text: "These figures do not settle a diagnosis: " + errs +
		". Try more labels first, then more `Epochs`, then other augmentations or pairs."}
}
