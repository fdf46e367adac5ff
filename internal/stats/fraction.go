package stats

import "gonum.org/v1/gonum/mathext"

// IntervalOf is Interval for a fraction of successes in trials that are worth so many independent
// ones. Neither count need be whole (Korn and Graubard).
func IntervalOf(fraction, trials, confidence float64) (lo, hi float64) {
	upper := func(fraction float64) float64 {
		if fraction >= 1 {
			return 1
		}
		return mathext.InvRegIncBeta(fraction*trials+1, (1-fraction)*trials, (1+confidence)/2)
	}
	return 1 - upper(1-fraction), upper(fraction)
}
