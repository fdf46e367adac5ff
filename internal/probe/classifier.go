package probe

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Classifier is a fitted probe. Its methods only read it, so goroutines may share it.
//
// The scores of a vector f are [u_1 … u_m]·Weights, where u_j is f ⊙ (row j of Columns),
// scaled to length 1.
type Classifier struct {
	Rule
	Columns    dense.Matrix // m × k
	Weights    dense.Matrix // m·k × classes
	Traffic    dense.Matrix // items × classes if the rule smooths, else empty: the outflow of [walks]
	Features   *Linear      // nil unless it was fitted to things' own features
	unsmoothed Rule         // what the rule would be without votes; zero once the classifier has been stored
}

// Thing is what a classifier reads of one item, known or new.
type Thing struct {
	Vector   []float32
	Links    Links        // they count only if the rule smooths
	Features features.Row // before scaling; they count only if the classifier has Features
}

// Answer is what a classifier makes of one item.
type Answer struct {
	Probabilities []float64 // of each class
	// Classes is the prediction, likeliest first: one class, unless the rule is multi-label.
	Classes    []int
	unsmoothed int       // the likeliest class without votes
	byFeatures []float32 // the logits of the features alone
}

// likelier orders classes by descending probability, and equals by index.
func (a *Answer) likelier(i, j int) int {
	return cmp.Or(cmp.Compare(a.Probabilities[j], a.Probabilities[i]), i-j)
}

// decide overwrites the answer.
func (a *Answer) decide(rule, unsmoothed Rule, x parts) {
	rule.probabilities(a.Probabilities, x)
	likeliest := floats.MaxIdx(a.Probabilities)
	a.Classes = a.Classes[:0]
	a.byFeatures = x.features
	best := math.Inf(-1)
	for class, probability := range a.Probabilities {
		if class == likeliest || rule.MultiLabel && probability >= rule.Threshold {
			a.Classes = append(a.Classes, class)
		}
		if logit := unsmoothed.logit(x, class); logit > best {
			a.unsmoothed, best = class, logit
		}
	}
	slices.SortFunc(a.Classes, a.likelier)
}

// Classify answers for one item, known or new.
func (c *Classifier) Classify(thing Thing) (answer *Answer) {
	one := batch{
		vector:   func(int) []float32 { return thing.Vector },
		visits:   func(_ int, sum []float32) { thing.Links.addRows(sum, c.Traffic) },
		features: func(int, *features.Row) features.Row { return thing.Features },
	}
	c.answerRange(one, 0, 1, func(_ int, only *Answer) { answer = only })
	return answer
}

// ClassifyKnown calls use with the answer for each of some of a problem's items. The calls
// overlap, and an answer is valid only during its call.
func (c *Classifier) ClassifyKnown(
	ctx context.Context, p *Problem, items []int, use func(i int, answer *Answer),
) error {
	return c.answerAll(ctx, batch{
		size:     len(items),
		vector:   func(i int) []float32 { return p.Vectors.Row(items[i]) },
		visits:   func(i int, sum []float32) { linksOf(p.Graph, items[i]).addRows(sum, c.Traffic) },
		features: func(i int, scratch *features.Row) features.Row { return p.Features.Raw(items[i], scratch) },
	}, use)
}

// batch describes items to be classified.
type batch struct {
	size     int
	vector   func(i int) []float32
	visits   func(i int, sum []float32)                      // adds them; called only if the rule smooths
	features func(i int, scratch *features.Row) features.Row // called only if the classifier has any
}

func (c *Classifier) answerAll(ctx context.Context, items batch, use func(i int, answer *Answer)) error {
	parallel.For(items.size, 2048, func(lo, hi int) {
		if ctx.Err() == nil {
			c.answerRange(items, lo, hi, use)
		}
	})
	return ctx.Err()
}

// answerRange costs 2·m·k·classes operations an item, and 2·classes a link or a feature.
func (c *Classifier) answerRange(items batch, lo, hi int, use func(i int, answer *Answer)) {
	k, classes := c.Columns.Cols, c.Weights.Cols
	tile := min(hi-lo, 96) // items in one product
	rows, scores := dense.New(tile, c.Weights.Rows), dense.New(tile, classes)
	votes, byFeatures := make([]float32, classes), make([]float32, classes)
	var raw, scaled features.Row
	answer := &Answer{Probabilities: make([]float64, classes)}
	for ; lo < hi; lo += tile {
		count := min(tile, hi-lo)
		for i := range count {
			for j := range c.Columns.Rows {
				unitRow(rows.Row(i)[j*k:(j+1)*k], items.vector(lo+i), c.Columns.Row(j))
			}
		}
		dense.Mul(scores.RowRange(0, count), rows.RowRange(0, count), c.Weights)
		for i := range count {
			if c.Smooths() {
				clear(votes)
				items.visits(lo+i, votes)
				visitsToVotes(votes)
			}
			if c.Features != nil {
				c.Features.logits(byFeatures, items.features(lo+i, &raw), &scaled)
			}
			answer.decide(c.Rule, c.unsmoothed, parts{scores.Row(i), votes, byFeatures})
			use(lo+i, answer)
		}
	}
}
