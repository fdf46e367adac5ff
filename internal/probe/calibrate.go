package probe

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Rule turns an item's parts into probabilities, and those into classes.
type Rule struct {
	// A class's logit is Score·score + Vote·vote + Feature·(the features' logit) + Offset.
	Score   float64 `json:"score"`
	Vote    float64 `json:"vote"`
	Feature float64 `json:"feature,omitempty"`
	Offset  float64 `json:"offset"`
	// With MultiLabel each logit has its own sigmoid, and an item gets its likeliest
	// class and every other that reaches Threshold. Otherwise the logits share a softmax.
	MultiLabel bool    `json:"multi_label"`
	Threshold  float64 `json:"threshold"`
}

// Smooths reports whether the rule counts votes.
func (r Rule) Smooths() bool { return r.Vote > 0 }

// parts are what a rule weighs, with a number for each class. Those that a problem lacks are 0.
type parts struct {
	scores, votes, features []float32
}

// probabilities fills p. It returns the log of the partition function Z, by which
// the log-likelihood of a set of labels is the sum of their logits less log Z.
func (r Rule) probabilities(p []float64, x parts) (logZ float64) {
	for class := range p {
		p[class] = r.logit(x, class)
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

func (r Rule) logit(x parts, class int) float64 {
	return r.Score*float64(x.scores[class]) + r.Vote*float64(x.votes[class]) +
		r.Feature*float64(x.features[class]) + r.Offset
}

// evidence is the parts of held-out examples, with their labels.
type evidence struct {
	scores, votes, features dense.Matrix // examples × classes
	labels                  [][]int
	multiLabel              bool
	prior                   prior
}

func (e *evidence) parts(i int) parts {
	return parts{e.scores.Row(i), e.votes.Row(i), e.features.Row(i)}
}

// coefficients are those of a rule, by term.
type coefficients [terms]float64

const (
	scoreTerm = iota
	voteTerm
	featureTerm
	offsetTerm
	terms
)

// A termSet has one bit for each term.
type termSet uint

// A prior is a Gaussian on the coefficients. It keeps them finite when no held-out example is wrong,
// and sets them when there is none.
type prior struct {
	mean, deviation coefficients
}

// Fifty labels cannot tell which part is the better, so the input says where to start. Nearest rows mean
// little where features are in mixed units, and there the features lead.
var (
	vectorsFirst  = prior{coefficients{5, 0, 0, 0}, coefficients{5, 3, 0.5, 5}}
	featuresFirst = prior{coefficients{1, 0, 1, 0}, coefficients{1.5, 2, 0.2, 5}}
)

const (
	// leastScore keeps the order of the scores when they predict nothing.
	leastScore = 0.01
	// leastGain is the rise in log-likelihood for which votes are worth counting.
	leastGain = 0.5
)

// calibrate returns the likeliest rule, with votes only if they help, and the likeliest without votes.
func (e *evidence) calibrate() (rule, unsmoothed Rule) {
	plain, plainLoss := e.minimizeAboveZero(e.prior.mean, 1<<voteTerm)
	theta := plain
	if slices.ContainsFunc(e.votes.Data, func(vote float32) bool { return vote != 0 }) {
		smoothed, loss := e.minimizeAboveZero(plain, 0)
		if smoothed[voteTerm] > 0 && loss < plainLoss-leastGain {
			theta = smoothed
		}
	}
	rule = e.rule(theta)
	if e.multiLabel {
		rule.Threshold = e.bestThreshold(rule)
	}
	return rule, e.rule(plain)
}

func (e *evidence) rule(theta coefficients) Rule {
	return Rule{
		Score:      theta[scoreTerm],
		Vote:       theta[voteTerm],
		Feature:    theta[featureTerm],
		Offset:     theta[offsetTerm],
		MultiLabel: e.multiLabel,
	}
}

// minimizeAboveZero is minimize, but the scores and the features are held where they would count against a class.
func (e *evidence) minimizeAboveZero(theta coefficients, held termSet) (_ coefficients, loss float64) {
	for {
		switch theta, loss = e.minimize(theta, held); {
		case theta[featureTerm] < 0:
			theta[featureTerm] = 0
			held |= 1 << featureTerm
		case theta[scoreTerm] < leastScore:
			theta[scoreTerm] = leastScore
			held |= 1 << scoreTerm
		default:
			return theta, loss
		}
	}
}

// minimize finds the least loss by Newton's method with backtracking, and leaves the held terms as
// they are. The loss is strictly convex, and about six evaluations are usual.
func (e *evidence) minimize(theta coefficients, held termSet) (coefficients, float64) {
	const maxEvaluations, tolerance = 100, 1e-3
	at, length := e.expand(theta), 1.0
	for range maxEvaluations {
		at.hold(held)
		var step mat.VecDense
		if step.SolveVec(at.hessian, at.gradient) != nil || length*mat.Dot(&step, at.gradient) < tolerance {
			break
		}
		trial := theta
		floats.AddScaled(trial[:], -length, step.RawVector().Data)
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

// hold makes Newton's step 0 in some terms.
func (x expansion) hold(held termSet) {
	for i := range terms {
		if held>>i&1 == 0 {
			continue
		}
		x.gradient.SetVec(i, 0)
		for j := range terms {
			x.hessian.SetSym(i, j, 0)
		}
		x.hessian.SetSym(i, i, 1)
	}
}

// expand evaluates the loss: minus the log of the labels' likelihood times the prior.
// With x_c = (score_c, vote_c, feature_c, 1), an example adds Σ (p_c − label_c) x_c to the
// gradient, and the covariance of x under p to the Hessian.
func (e *evidence) expand(theta coefficients) expansion {
	rule := e.rule(theta)
	split := func(sums []float64) (loss *float64, gradient *coefficients, hessian *square) {
		return &sums[0], (*coefficients)(sums[1:]), (*square)(sums[1+terms:])
	}
	totals := parallel.Sum(len(e.labels), 256, 1+terms+terms*terms, func(lo, hi int, sums []float64) {
		loss, gradient, hessian := split(sums)
		p := make([]float64, e.scores.Cols)
		for i := lo; i < hi; i++ {
			x := e.parts(i)
			*loss += rule.probabilities(p, x)
			var mean coefficients
			for class, probability := range p {
				score, vote, feature := float64(x.scores[class]), float64(x.votes[class]), float64(x.features[class])
				mean.add(probability, score, vote, feature, 1)
				if e.multiLabel {
					probability *= 1 - probability
				}
				hessian.addOuter(probability, score, vote, feature, 1)
			}
			if !e.multiLabel {
				hessian.addOuter(-1, mean[0], mean[1], mean[2], mean[3])
			}
			for _, class := range e.labels[i] {
				*loss -= rule.logit(x, class)
				mean.add(-1, float64(x.scores[class]), float64(x.votes[class]), float64(x.features[class]), 1)
			}
			gradient.add(1, mean[0], mean[1], mean[2], mean[3])
		}
	})
	loss, gradient, hessian := split(totals)
	for i, deviation := range e.prior.deviation {
		offset, precision := theta[i]-e.prior.mean[i], 1/(deviation*deviation)
		*loss += precision * offset * offset / 2
		gradient[i] += precision * offset
		hessian[i*terms+i] += precision
	}
	return expansion{*loss, mat.NewVecDense(terms, gradient[:]), mat.NewSymDense(terms, hessian[:])}
}

// add adds factor·(a, b, c, d). The terms come one by one, which keeps them in registers.
func (x *coefficients) add(factor, a, b, c, d float64) {
	x[0] += factor * a
	x[1] += factor * b
	x[2] += factor * c
	x[3] += factor * d
}

// A square is a row-major matrix with a row and a column for each term.
type square [terms * terms]float64

// addOuter adds factor·xxᵀ to the upper triangle, for x = (a, b, c, d).
func (s *square) addOuter(factor, a, b, c, d float64) {
	(*coefficients)(s[:]).add(factor*a, a, b, c, d)
	s[terms+1] += factor * b * b
	s[terms+2] += factor * b * c
	s[terms+3] += factor * b * d
	s[2*terms+2] += factor * c * c
	s[2*terms+3] += factor * c * d
	s[3*terms+3] += factor * d * d
}

// bestThreshold returns the threshold, in hundredths, of the highest micro-F1, given
// that an item always gets its likeliest class. Of equals it takes the nearest to ½.
func (e *evidence) bestThreshold(rule Rule) float64 {
	const levels = 100
	var chosen, right [levels + 1]int // by the highest level that a class reaches
	labels := 0
	p := make([]float64, e.scores.Cols)
	for i, truth := range e.labels {
		rule.probabilities(p, e.parts(i))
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
