// Package stats gives exact confidence limits for a binomial proportion.
//
// The limits are Clopper and Pearson's: each is the proportion at which the
// observed count would just be too surprising, so coverage is never below the
// stated confidence. They assume independent trials, and 0 ≤ successes ≤ trials.
package stats

import "gonum.org/v1/gonum/mathext"

// Interval returns the two-sided interval for the probability of success, which
// misses on each side with probability at most (1 − confidence)/2. With no trials
// it is [0, 1].
func Interval(successes, trials int, confidence float64) (lo, hi float64) {
	oneSided := (1 + confidence) / 2
	return 1 - UpperLimit(trials-successes, trials, oneSided), UpperLimit(successes, trials, oneSided)
}

// UpperLimit returns the one-sided upper limit for the probability of success: the
// p at which P[Binomial(trials, p) ≤ successes] = 1 − confidence. That is a quantile
// of Beta(successes + 1, trials − successes).
func UpperLimit(successes, trials int, confidence float64) float64 {
	if successes >= trials {
		return 1
	}
	return mathext.InvRegIncBeta(float64(successes+1), float64(trials-successes), confidence)
}

// AtLeast returns P[Binomial(trials, p) ≥ successes].
func AtLeast(successes, trials int, p float64) float64 {
	if successes == 0 {
		return 1
	}
	return mathext.RegIncBeta(float64(successes), float64(trials-successes+1), p)
}
