package eigenpair

import (
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/stats"
)

const (
	adviceForFewLabels = "Label more, or answer the questions of --ask."
	// pairsPerClass is how many labelled pairs it takes to tell leakage class by class.
	pairsPerClass = 10
	// leastMinority is how many labels outside the commonest class it takes before a probe
	// that gets half of their weight right is more than luck.
	leastMinority = 8
)

// estimate fills in the certificate from labels for some members. Nothing in it is proved.
func (c *certifier) estimate(known *labelling) error {
	y, _ := c.vertexLabels(known)
	var root []float64
	labelled := c.span.Graph.Labels(nil, y.Count)
	for x, class := range y.Class {
		if int(class) < y.Count {
			labelled.Class = append(labelled.Class, class)
			root = append(root, math.Sqrt(c.span.Graph.Weights()[x]))
		}
	}
	total := ranks.Total(c.world, kernel.Dot(root, root))
	weights := labelled.Sum(func(i int) float64 { return root[i] * root[i] / total })
	mixing, sample, err := c.estimateMixing(y, weights)
	if err != nil {
		return err
	}
	task := certify.NewTask(certify.Leakage(mixing), weights)
	c.Evidence = SomeLabels
	c.describeClasses(known, task, mixing)
	c.note("only %d of %d %s have a label, so these figures are estimates, from pairs that hold %.2g%% of the weight; --ask gives a proof from a sample of pairs",
		c.Labelled, c.Size, c.On, 100*sample.seen)

	if c.world == nil && known.differsFromRest(nil) {
		c.note(notUniform, "labelled", c.On, "")
	}

	heldOut := c.labelled(known).ByWeight(c.info.K)
	least, last := heldOut.Least(), len(heldOut.Ks)-1
	c.PlainError, c.Error = Figure(least), Figure(least)
	// The pairs with two labelled ends are no independent sample, so this count is rough.
	pairs := min(c.Labelled, int(math.Ceil(sample.seen*float64(c.info.Pairs))))
	if pairs == 0 {
		c.Advice = "No pair has a label at both ends, so leakage cannot be estimated. " + adviceForFewLabels
	} else {
		low, high := sample.interval(task.Leakage, pairs)
		c.estimateBound(task, low, high)
		fewLabels := heldOut.Errors[last] > least || heldOut.Ks[last] < c.K
		c.adviseIfClear(c.complete(certify.Symptoms{Task: task, Embedding: least, Pairs: task.Leakage, FewLabels: fewLabels}), low, high)
		c.adviseOnLightItems(known, least)
	}
	if pairs < pairsPerClass*len(c.Classes) {
		c.Mixing = nil
		for i := range c.Classes {
			c.Classes[i].Leakage, c.Classes[i].MostlyTo = noFigure, ""
		}
	}
	return nil
}

// estimateBound says what all labels would prove, unless leakages from low to high would
// move that by half the baseline, or far more than double it. The bound is steep in the
// leakage, and a little luck would otherwise promise 0.
func (c *certifier) estimateBound(task certify.Task, low, high float64) {
	at := func(leakage float64) float64 {
		moved := task
		moved.Leakage = leakage
		return min(c.span.Bound(moved), float64(c.BaselineError))
	}
	if at(high)-at(low) > float64(c.BaselineError)/2 || at(high) > 2*at(task.Leakage)+0.05 {
		return
	}
	c.PlainBound = max(Figure(c.span.PlainBound(task)), c.Error)
	if c.side != c.groups { // there it needs α, and α needs every label
		c.TextbookBound = Figure(c.span.TextbookBound(task.Leakage, 0))
	}
	c.setBound(max(c.span.Bound(task), float64(c.Error)))
	for i, spectrum := range c.leading {
		c.ByK[i].Bound = max(Figure(spectrum.Bound(task)), c.Error)
	}
}

// adviseIfClear gives a verdict only if leakages of low and of high agree on whether it is
// Leaky. A few pairs that happen to stay within the largest class would otherwise pass for
// a sign that pairs follow the classes. Nor can few labels show that pairs which
// beat chance are too leaky: a vertex's many neighbours may tell what one does not.
func (c *certifier) adviseIfClear(s certify.Symptoms, low, high float64) {
	isLeaky := func(leakage float64) bool {
		moved := s
		moved.Leakage, moved.Pairs = leakage, leakage
		return moved.Verdict() == certify.Leaky
	}
	if len(c.Classes) > 1 && (isLeaky(low) != isLeaky(high) || isLeaky(high) && s.FewLabels && s.Leakage < certify.NearChance*s.Spread) {
		c.Advice = fmt.Sprintf("These labels do not settle a diagnosis: the leakage could be anywhere from %s to %s, against %s by chance. %s",
			percent(low), percent(high), percent(s.Spread), adviceForFewLabels)
		return
	}
	commonest := slices.MaxFunc(c.Classes, func(a, b ClassLeakage) int { return a.Count - b.Count })
	if others := c.Labelled - commonest.Count; others > 0 && others < leastMinority && s.Verdict() != certify.Leaky {
		c.Advice = fmt.Sprintf("These labels do not settle a diagnosis: all but %d are %.60q. Label more of the other classes.", others, commonest.Class)
		return
	}
	c.advise(s)
}

// pairSample describes the input's pairs that have two distinct, labelled ends.
type pairSample struct {
	seen     float64 // their share of the input's weight
	crossing float64 // the share of them that cross classes
	standFor float64 // the share of the graph that is neither teleport nor a self-pair
}

// interval returns a likely range of the leakage, if the sample is worth so many
// independent pairs. Teleport's part of the leakage does not depend on them.
func (s pairSample) interval(leakage float64, pairs int) (low, high float64) {
	low, high = stats.Interval(int(math.Round(s.crossing*float64(pairs))), pairs, 0.8)
	return leakage + s.standFor*(low-s.crossing), leakage + s.standFor*(high-s.crossing)
}

// estimateMixing scales the sample up to all of the input's pairs. Self-pairs and teleport
// are added by their known weights: counted with the rest, they would swamp a few labelled
// pairs. If the sample is empty, the matrix is NaN.
func (c *certifier) estimateMixing(y graph.Labels, weights []float64) (mixing dense.Matrix64, sample pairSample, err error) {
	source, err := c.source()
	if err != nil {
		return mixing, sample, err
	}
	g, stays := c.newGraph(source.entries, 0), 1-c.info.Teleport
	if c.groups != nil {
		stays *= stays // a pair is two hops
	}
	if c.side == c.groups {
		g = g.Dual()
	}
	r, self := y.Count, g.SelfWeights()
	y.Count++ // the unlabelled
	mixing = g.Mixing(y).RowRange(0, r).ColRange(0, r).Clone()
	selfByClass, allSelf := y.Sum(func(x int) float64 { return self[x] }), 0.0
	for a, weight := range selfByClass {
		if allSelf += weight; a < r {
			between := mixing.At(a, a) - weight
			if between < 1e-9*weight {
				between = 0
			}
			mixing.Set(a, a, between)
			sample.seen += between + certify.Leaving(mixing, a)
		}
	}
	sample.crossing, sample.standFor = certify.Leakage(mixing)/sample.seen, stays*(1-allSelf)
	for a, p := range weights {
		row := mixing.Row(a)
		for b, q := range weights {
			row[b] = sample.standFor*row[b]/sample.seen + (1-stays)*p*q
		}
		row[a] += stays * allSelf * p
	}
	return mixing, sample, nil
}
