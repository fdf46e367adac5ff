package probe

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	Disputes []Dispute // one for each of those
	// Right counts the examples whose likeliest class is one of theirs, and
	// RightUnsmoothed those for which that holds without votes. RightByFeatures is for the features alone.
	Right, RightUnsmoothed, RightByFeatures int
	// AUC is the probability that an example of the second of two classes is ranked above one of the
	// first, and FeaturesAUC that of the features alone. They mean something only for two classes, and are
	// NaN unless examples of both were answered.
	AUC, FeaturesAUC float64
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
	ctx context.Context, p *Problem, examples []Example, classes, positive int,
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
	err := c.ClassifyKnown(ctx, p, items, func(i int, answer *Answer) {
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
	truth       []int
	predicted   []int // nil for an example without a vector
	unlearnable bool  // it has a vector, but is the only example of its class
	dispute     Dispute
	unsmoothed  int
	byFeatures  int
	// second and secondByFeatures rank the example as one of the second of two classes.
	second, secondByFeatures float64
	rightGivenCount          int
	positive                 float64 // the probability of the positive class
}

func judge(answer *Answer, truth []int, positive int) outcome {
	o := outcome{truth: truth, predicted: slices.Clone(answer.Classes), unsmoothed: answer.unsmoothed}
	o.dispute = answer.dispute(truth)
	o.byFeatures = slices.Index(answer.byFeatures, slices.Max(answer.byFeatures))
	if len(answer.Probabilities) == 2 {
		o.second = math.Log(answer.Probabilities[1]) - math.Log(answer.Probabilities[0])
		o.secondByFeatures = float64(answer.byFeatures[1] - answer.byFeatures[0])
	}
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
	var queue, ranked, rankedByFeatures []candidate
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
		f.RightByFeatures += has(o.byFeatures)
		f.RightGivenCount += o.rightGivenCount
		for _, class := range o.predicted {
			f.Classes[class].Predicted++
			f.Classes[class].Right += has(class)
		}
		queue = append(queue, candidate{o.positive, has(positive)})
		if has(0) != has(1) {
			ranked = append(ranked, candidate{o.second, has(1)})
			rankedByFeatures = append(rankedByFeatures, candidate{o.secondByFeatures, has(1)})
		}
	}
	f.AUC, f.FeaturesAUC = areaUnderCurve(ranked), areaUnderCurve(rankedByFeatures)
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

// areaUnderCurve returns the fraction of the pairs of a positive and a negative candidate in which the
// positive has the higher score. A tie counts half. It sorts the queue.
func areaUnderCurve(queue []candidate) float64 {
	slices.SortFunc(queue, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
	var wins, positives, negatives float64
	for len(queue) > 0 {
		var tied [2]float64 // the negatives and the positives that have the lowest score
		for lowest := queue[0].score; len(queue) > 0 && cmp.Compare(queue[0].score, lowest) == 0; queue = queue[1:] {
			tied[queue[0].positives]++
		}
		wins += tied[1] * (negatives + tied[0]/2)
		negatives += tied[0]
		positives += tied[1]
	}
	return wins / (positives * negatives)
}
