package stats

import (
	"math"
	"testing"
)

// atMost sums P[Binomial(trials, p) ≤ count] term by term.
func atMost(count, trials int, p float64) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	sum := 0.0
	for i := 0; i <= count; i++ {
		sum += math.Exp(logFactorial(trials) - logFactorial(i) - logFactorial(trials-i) +
			float64(i)*math.Log(p) + float64(trials-i)*math.Log1p(-p))
	}
	return sum
}

func TestLimitsLeaveTheStatedTails(t *testing.T) {
	for _, c := range []struct{ successes, trials int }{
		{1, 2}, {1, 10}, {9, 10}, {37, 100}, {712, 1000}, {3, 100_000}, {45_000, 50_000}, {500_000, 1_000_000},
	} {
		lo, hi := Interval(c.successes, c.trials, 0.95)
		for name, tail := range map[string]float64{
			"lower":     (1 - atMost(c.successes-1, c.trials, lo)) / 0.025,
			"upper":     atMost(c.successes, c.trials, hi) / 0.025,
			"one-sided": atMost(c.successes, c.trials, UpperLimit(c.successes, c.trials, 0.999)) / 0.001,
		} {
			if !(math.Abs(tail-1) < 1e-5) {
				t.Errorf("%d of %d: the %s tail is %v times what it should be", c.successes, c.trials, name, tail)
			}
		}
	}
}

func TestExtremeCountsHaveClosedForms(t *testing.T) {
	edge := math.Pow(0.025, 1.0/20)
	for _, c := range []struct {
		successes, trials int
		lo, hi            float64
	}{{0, 20, 0, 1 - edge}, {20, 20, edge, 1}, {0, 0, 0, 1}} {
		lo, hi := Interval(c.successes, c.trials, 0.95)
		if !(math.Abs(lo-c.lo) < 1e-12 && math.Abs(hi-c.hi) < 1e-12) {
			t.Errorf("%d of %d: got [%v, %v], want [%v, %v]", c.successes, c.trials, lo, hi, c.lo, c.hi)
		}
	}
}
