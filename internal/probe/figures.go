package probe

import (
	"cmp"
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// NoClass stands for no positive class.
	NoClass = -1
	// NoItem is the Item of a test example that has no vector. It counts as an error.
	NoItem = -1
)

// Figures counts how a classifier did on examples that it had not seen.
type Figures struct {
	Scored int // examples, with or without a vector
	Known  int // those with a vector
	// Examples lists those that cross-validation has scored.
	Examples []int
	// Right counts the examples whose likeliest class is one of theirs, and
	// RightUnsmoothed those for which that holds without votes.
	Right, RightUnsmoothed int
	// RightGivenCount counts the labels found when each example gets as many classes as it has.
	RightGivenCount int
	Classes         []Tally
	// AveragePrecision is that of the positive class, or 0 if no example has it.
	AveragePrecision float64
}

// Tally counts the examples that have a class, that were given it, and both.
type Tally struct {
	Actual, Predicted, Right int
}

// Total adds up the tallies of all classes.
func (f *Figures) Total() (total Tally) {
	for _, tally := range f.Classes {
		total.Actual += tally.Actual
		total.Predicted += tally.Predicted
		total.Right += tally.Right
	}
	return total
}

// Test scores the classifier on examples whose classes are below classes, which may
// include some that it never learned. The class positive may be NoClass.
func (c *Classifier) Test(
	ctx context.Context, vectors dense.Matrix, graph Graph, examples []Example, classes, positive int,
) (Figures, error) {
	var items []int
	var known, unknown []outcome
	for _, example := range examples {
		if example.Item == NoItem {
			unknown = append(unknown, outcome{truth: example.Classes})
			continue
		}
		items = append(items, example.Item)
		known = append(known, outcome{truth: example.Classes})
	}
	err := c.ClassifyKnown(ctx, vectors, graph, items, func(i int, answer *Answer) {
		known[i] = judge(answer, known[i].truth, positive)
	})
	return summarize(append(known, unknown...), classes, positive), err
}

// Judge is Test for answers that are found another way. The calls of answer overlap.
func Judge(examples []Example, classes, positive int, answer func(item int) *Answer) Figures {
	outcomes := make([]outcome, len(examples))
	parallel.Each(len(examples), func(_, i int) {
		if examples[i].Item == NoItem {
			outcomes[i] = outcome{truth: examples[i].Classes}
		} else {
			outcomes[i] = judge(answer(examples[i].Item), examples[i].Classes, positive)
		}
	})
	return summarize(outcomes, classes, positive)
}

// outcome is what the figures need of one answer.
type outcome struct {
	truth           []int
	predicted       []int // nil for an example without a vector
	unlearnable     bool  // it has a vector, but is the only example of its class
	unsmoothed      int
	rightGivenCount int
	positive        float64 // the probability of the positive class
}

func judge(answer *Answer, truth []int, positive int) outcome {
	o := outcome{truth: truth, predicted: slices.Clone(answer.Classes), unsmoothed: answer.unsmoothed}
	if positive != NoClass {
		o.positive = answer.Probabilities[positive]
	}
	for _, class := range truth {
		if class < len(answer.Probabilities) && answer.rank(class) < len(truth) {
			o.rightGivenCount++
		}
	}
	return o
}

// rank returns the number of classes that come before one.
func (a *Answer) rank(class int) (before int) {
	for other := range a.Probabilities {
		if a.likelier(other, class) < 0 {
			before++
		}
	}
	return before
}

func summarize(outcomes []outcome, classes, positive int) Figures {
	f := Figures{Scored: len(outcomes), Classes: make([]Tally, classes)}
	var queue []candidate
	for _, o := range outcomes {
		for _, class := range o.truth {
			f.Classes[class].Actual++
		}
		if o.unlearnable {
			f.Known++
		}
		if o.predicted == nil {
			continue
		}
		has := func(class int) int {
			if slices.Contains(o.truth, class) {
				return 1
			}
			return 0
		}
		f.Known++
		f.Right += has(o.predicted[0])
		f.RightUnsmoothed += has(o.unsmoothed)
		f.RightGivenCount += o.rightGivenCount
		for _, class := range o.predicted {
			f.Classes[class].Predicted++
			f.Classes[class].Right += has(class)
		}
		queue = append(queue, candidate{o.positive, has(positive)})
	}
	if positive != NoClass && f.Classes[positive].Actual > 0 {
		f.AveragePrecision = averagePrecision(queue, f.Classes[positive].Actual)
	}
	return f
}

// candidate is one place in a review queue.
type candidate struct {
	score     float64
	positives int // 0 or 1
}

// averagePrecision returns Σ precision·(rise in recall) over the distinct scores, from
// the highest down, so that tied candidates enter together and their order cannot
// matter. Positives that are not in the queue are never recalled. It sorts the queue.
func averagePrecision(queue []candidate, positives int) float64 {
	slices.SortFunc(queue, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	sum := 0.0
	var found, credited int // positives so far, and those of them that are in the sum
	for i, candidate := range queue {
		found += candidate.positives
		if i+1 == len(queue) || queue[i+1].score != candidate.score {
			sum += float64(found-credited) * float64(found) / float64(i+1)
			credited = found
		}
	}
	return sum / float64(positives)
}
