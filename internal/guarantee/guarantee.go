// Package guarantee chooses which predictions to accept, so that a promise about them holds with a
// stated confidence. docs/guarantee.md has the proofs.
//
// Each thing of a pool has a score, and those whose score reaches a threshold are accepted. The
// scores must not depend on the check sample, which is drawn uniformly from the pool. A promise is
// about all the accepted things of the pool, the checked ones among them.
package guarantee

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/stats"
)

// Never is the score of a thing that no threshold accepts.
const Never float32 = -1

// Trial is a thing of the check sample.
type Trial struct {
	Score float32
	Given string   // the class that accepting it would give it
	Truth []string // its true classes
}

func (t Trial) wrong() bool { return !slices.Contains(t.Truth, t.Given) }

// tail bounds the chance of at most k marked things among n that are drawn uniformly, with or without
// replacement, if a share of at least p is marked. For k ≤ np − 1 the binomial's tail does so.
func tail(k, n int, p float64) float64 {
	if float64(k) > float64(n)*p-1 {
		return 1
	}
	return stats.AtLeast(n-k, n, 1-p)
}

// Fewest returns the size of the smallest sample that can show a share to be at most p. The risk is
// the chance that the promise may be broken: 1 less the confidence.
func Fewest(p, risk float64) int {
	return int(min(math.Ceil(max(math.Log(risk)/math.Log1p(-p), 1/p)), math.MaxInt32))
}

// ForRecall returns a threshold that accepts at least a share of the pool's positives, given the
// scores of the check sample's positives. It is the highest order statistic that the risk allows.
func ForRecall(positives []float32, minRecall, risk float64) (threshold float32, found bool) {
	return recallAt(positives, 1, minRecall, risk)
}

// recallAt is ForRecall for a sample that has each score so many times.
func recallAt(positives []float32, times int, minRecall, risk float64) (threshold float32, found bool) {
	missed := -1 // the most that may lie below the threshold
	for tail(missed+1, times*len(positives), 1-minRecall) <= risk {
		missed++
	}
	if missed < 0 {
		return 0, false
	}
	threshold = slices.Sorted(slices.Values(positives))[missed/times]
	return threshold, threshold != Never
}

// Reaching counts the scores that reach a threshold.
func Reaching(scores []float32, threshold float32) (count int) {
	for _, score := range scores {
		if score >= threshold {
			count++
		}
	}
	return count
}

// Skewed reports whether some scores are plainly no uniform sample of the pool's. It is the test of
// Kolmogorov and Smirnov, and says so of about 1 uniform sample in 10,000.
func Skewed(pool, sample []float32) bool {
	const level = 1e-4
	pool = slices.Sorted(slices.Values(pool))
	sample = slices.Sorted(slices.Values(sample))
	gap, reached := 0.0, 0
	for i, score := range pool {
		if i+1 < len(pool) && pool[i+1] == score {
			continue
		}
		for reached < len(sample) && sample[reached] <= score {
			reached++
		}
		gap = max(gap, math.Abs(float64(i+1)/float64(len(pool))-float64(reached)/float64(len(sample))))
	}
	return 2*math.Exp(-2*float64(len(sample))*gap*gap) < level
}
