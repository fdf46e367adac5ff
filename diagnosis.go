package eigenpair

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const adviceWithoutLabels = "Without labels, the bound depends on how often pairs would cross your classes. " +
	"To measure that, give labels, or answer the questions of --ask."

// describeClasses fills in the leakage, in all and by class, and returns the heaviest class.
func (c *certifier) describeClasses(known *labelling, task certify.Task, mixing dense.Matrix64) (heaviest int32) {
	r, total := len(known.Classes), 0.0
	classes, counts, weights := make([]ClassLeakage, r), make([]int, r), make([]float64, r)
	for _, entry := range known.Members {
		counts[entry.Class]++
		weights[entry.Class] += c.side.weights[entry.Position]
		total += c.side.weights[entry.Position]
	}
	counts, weights, total = ranks.Sum(c.world, counts), ranks.Sum(c.world, weights), ranks.Total(c.world, total)
	order := make([]int, len(classes))
	for a := range classes {
		class, leaving, most := &classes[a], certify.Leaving(mixing, a), 0.0
		class.Class, class.Count, class.Weight, order[a] = known.Classes[a], counts[a], weights[a]/total, a
		class.Leakage, class.ChanceLeakage = Figure(leaving/(leaving+mixing.At(a, a))), 1-class.Weight
		for b, pairs := range mixing.Row(a) {
			if b != a && pairs > most {
				class.MostlyTo, most = known.Classes[b], pairs
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(classes[b].Weight, classes[a].Weight) })
	for _, a := range order {
		row := make([]float64, len(order))
		for i, b := range order {
			row[i] = mixing.At(a, b)
		}
		c.Classes, c.Mixing = append(c.Classes, classes[a]), append(c.Mixing, row)
	}
	c.Labelled, c.Leakage, c.ChanceLeakage = ranks.Total(c.world, len(known.Members)), Figure(task.Leakage), Figure(task.Spread)
	c.BaselineError = Figure(c.Classes[0].ChanceLeakage)
	if c.K < 2*len(classes) {
		c.note("k is %d, less than twice the %d classes, so the paper's theorem and its rate do not apply; nothing else here needs them", c.K, len(classes))
	}
	return int32(order[0])
}

// complete adds the symptoms that do not depend on how many labels there are.
func (c *certifier) complete(s certify.Symptoms) certify.Symptoms {
	s.Baseline, s.Exhausted = float64(c.BaselineError), c.rank() < c.info.K || c.K >= min(c.span.Graph.Owners().Total(), maxK)
	return s
}

// advise gives the verdict on the symptoms, and says it in words.
func (c *certifier) advise(s certify.Symptoms) {
	if len(c.Classes) < 2 {
		c.Advice = "The labels have one class, so there is nothing to tell apart."
		return
	}
	switch s.Verdict() {
	case certify.Leaky:
		a, b := c.mostMixed()
		c.Diagnosis = new(Leaky)
		c.Advice = fmt.Sprintf("Pairs cross classes too often: %s do, against %s by chance, most of all between %.60q and %.60q. "+
			"More columns or labels will help little; look for pairs that follow these classes better.", percent(s.Leakage), percent(s.Spread), a, b)
	case certify.RaiseK:
		c.Diagnosis = new(RaiseK)
		c.Advice = fmt.Sprintf("k is too small: the neighbours' labels tell a class with about %s error, but these %d columns only with about %s. Try -k %d.",
			percent(s.Pairs), c.K, percent(s.Embedding), min(max(4*c.K, 2*len(c.Classes)), c.span.Graph.Owners().Total(), maxK))
	case certify.Fine:
		c.Diagnosis = new(Fine)
		c.Advice = fmt.Sprintf("The embedding is fine: a probe on these labels errs on about %s of held-out %s by weight, against %s for the baseline. "+
			"If your probe does worse, more labels would help.", percent(s.Embedding), c.On, percent(s.Baseline))
		if s.Embedding > s.Baseline/2 {
			c.Advice = fmt.Sprintf("The pairs are fine: %s cross classes, against %s by chance. These labels are too few to use the columns; more would help.",
				percent(s.Leakage), percent(s.Spread))
		}
	}
}

// mostMixed returns the two classes with the most weight between them.
func (c *certifier) mostMixed() (a, b string) {
	most := -1.0
	for i, row := range c.Mixing {
		for j, pairs := range row[:i] {
			if pairs > most {
				a, b, most = c.Classes[j].Class, c.Classes[i].Class, pairs
			}
		}
	}
	return a, b
}

func percent(share float64) string {
	if share < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
