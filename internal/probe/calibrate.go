package probe

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Rule turns an item's scores and votes into probabilities, and those into classes.
type Rule struct {
	// A class's logit is Score·score + Vote·vote + Offset.
	Score  float64 `json:"score"`
	Vote   float64 `json:"vote"`
	Offset float64 `json:"offset"`
	// With MultiLabel each logit has its own sigmoid, and an item gets its likeliest
	// class and every other that reaches Threshold. Otherwise the logits share a softmax.
	MultiLabel bool    `json:"multi_label"`
	Threshold  float64 `json:"threshold"`
}

// Smooths reports whether the rule counts votes.
func (r Rule) Smooths() bool { return r.Vote > 0 }

// probabilities fills p. It returns the log of the partition function Z, by which
// the log-likelihood of a set of labels is the sum of their logits less log Z.
func (r Rule) probabilities(p []float64, scores, votes []float32) (logZ float64) {
	for class := range p {
		p[class] = r.logit(scores[class], votes[class])
	}
	if r.MultiLabel {
		for class, logit := range p {
			softplus := max(logit, 0) + math.Log1p(math.Exp(-math.Abs(logit)))
			p[class] = math.Exp(logit - softplus)
			logZ += softplus
		}
		return logZ
	}
	largest, sum := floats.Max(p), 0.0
	for class, logit := range p {
		p[class] = math.Exp(logit - largest)
		sum += p[class]
	}
	floats.Scale(1/sum, p)
	return largest + math.Log(sum)
}

func (r Rule) logit(score, vote float32) float64 {
	return r.Score*float64(score) + r.Vote*float64(vote) + r.Offset
}

// evidence is the scores and votes of held-out examples, with their labels.
type evidence struct {
	scores, votes dense.Matrix // examples × classes; the votes are zero without a graph
	labels        [][]int
	multiLabel    bool
}

// coefficients are a rule's Score, Vote and Offset.
type coefficients [terms]float64

const terms = 3

// A Gaussian prior keeps the coefficients finite when no held-out example is wrong,
// and sets them when there is none.
var (
	priorMean      = coefficients{5, 0, 0}
	priorPrecision = coefficients{1.0 / 25, 1.0 / 9, 1.0 / 25}
)

const (
	// leastScore keeps the order of the scores when they predict nothing.
	leastScore = 0.01
	// leastGain is the rise in log-likelihood for which votes are worth counting.
	leastGain = 0.5
)

// calibrate returns the likeliest rule, with votes only if they help.
func (e *evidence) calibrate() Rule {
	withoutVotes := *e
	withoutVotes.votes = dense.New(e.votes.Rows, e.votes.Cols)
	theta, plainLoss := withoutVotes.minimize(priorMean)
	smoothed, loss := e.minimize(theta)
	if e.rule(smoothed).Smooths() && loss < plainLoss-leastGain {
		theta = smoothed
	}
	rule := e.rule(theta)
	rule.Score = max(rule.Score, leastScore)
	if e.multiLabel {
		rule.Threshold = e.bestThreshold(rule)
	}
	return rule
}

func (e *evidence) rule(theta coefficients) Rule {
	return Rule{Score: theta[0], Vote: theta[1], Offset: theta[2], MultiLabel: e.multiLabel}
}

// minimize finds the least loss by Newton's method with backtracking. The loss is
// strictly convex, and about six evaluations are usual.
func (e *evidence) minimize(theta coefficients) (coefficients, float64) {
	const maxEvaluations, tolerance = 100, 1e-3
	at, length := e.expand(theta), 1.0
	for range maxEvaluations {
		var step mat.VecDense
		if step.SolveVec(at.hessian, at.gradient) != nil || length*mat.Dot(&step, at.gradient) < tolerance {
			break
		}
		trial := theta
		trial.add(-length, coefficients(step.RawVector().Data))
		if next := e.expand(trial); next.loss < at.loss {
			theta, at = trial, next
			length = 1
		} else {
			length /= 2
		}
	}
	return theta, at.loss
}

// expansion is the loss near one point, to second order.
type expansion struct {
	loss     float64
	gradient *mat.VecDense
	hessian  *mat.SymDense
}

// expand evaluates the loss: minus the log of the labels' likelihood times the prior.
// With x_c = (score_c, vote_c, 1), an example adds Σ (p_c − label_c) x_c to the
// gradient, and the covariance of x under p to the Hessian.
func (e *evidence) expand(theta coefficients) expansion {
	rule := e.rule(theta)
	split := func(sums []float64) (loss *float64, gradient, hessian []float64) {
		return &sums[0], sums[1 : 1+terms], sums[1+terms:]
	}
	totals := parallel.Sum(len(e.labels), 256, 1+terms+terms*terms, func(lo, hi int, sums []float64) {
		loss, gradient, hessian := split(sums)
		p := make([]float64, e.scores.Cols)
		for i := lo; i < hi; i++ {
			scores, votes := e.scores.Row(i), e.votes.Row(i)
			x := func(class int) coefficients { return coefficients{float64(scores[class]), float64(votes[class]), 1} }
			*loss += rule.probabilities(p, scores, votes)
			var mean coefficients
			for class, probability := range p {
				mean.add(probability, x(class))
				if e.multiLabel {
					probability *= 1 - probability
				}
				addOuter(hessian, probability, x(class))
			}
			if !e.multiLabel {
				addOuter(hessian, -1, mean)
			}
			for _, class := range e.labels[i] {
				*loss -= rule.logit(scores[class], votes[class])
				mean.add(-1, x(class))
			}
			floats.Add(gradient, mean[:])
		}
	})
	loss, gradient, hessian := split(totals)
	for i, precision := range priorPrecision {
		offset := theta[i] - priorMean[i]
		*loss += precision * offset * offset / 2
		gradient[i] += precision * offset
		hessian[i*terms+i] += precision
	}
	return expansion{*loss, mat.NewVecDense(terms, gradient), mat.NewSymDense(terms, hessian)}
}

// add adds factor·x.
func (c *coefficients) add(factor float64, x coefficients) {
	for i, value := range x {
		c[i] += factor * value
	}
}

// addOuter adds factor·xxᵀ to the upper triangle of a row-major matrix.
func addOuter(matrix []float64, factor float64, x coefficients) {
	for i := range terms {
		for j := i; j < terms; j++ {
			matrix[i*terms+j] += factor * x[i] * x[j]
		}
	}
}

// bestThreshold returns the threshold, in hundredths, of the highest micro-F1, given
// that an item always gets its likeliest class. Of equals it takes the nearest to ½.
func (e *evidence) bestThreshold(rule Rule) float64 {
	const levels = 100
	var chosen, right [levels + 1]int // by the highest level that a class reaches
	labels := 0
	p := make([]float64, e.scores.Cols)
	for i, truth := range e.labels {
		rule.probabilities(p, e.scores.Row(i), e.votes.Row(i))
		p[floats.MaxIdx(p)] = 1
		for _, probability := range p {
			chosen[int(probability*levels)]++
		}
		for _, class := range truth {
			right[int(p[class]*levels)]++
		}
		labels += len(truth)
	}
	var f1 [levels]float64
	for level := levels - 1; level > 0; level-- {
		chosen[level] += chosen[level+1]
		right[level] += right[level+1]
		tieBreak := 1e-12 * math.Abs(float64(level-levels/2))
		f1[level] = 2*float64(right[level])/float64(max(chosen[level]+labels, 1)) - tieBreak
	}
	return float64(1+slices.Index(f1[1:], slices.Max(f1[1:]))) / levels
}
