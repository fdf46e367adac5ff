package guarantee

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
)

const risk = 0.05

// The proof rests on this: the tail is at least the exact one of sampling without replacement.
func TestTheTailBoundsTheHypergeometricOne(t *testing.T) {
	const things = 120
	choose := func(n, k int) float64 {
		if k < 0 || k > n {
			return 0
		}
		return combin.GeneralizedBinomial(float64(n), float64(k))
	}
	for _, marked := range []int{3, 12, 30, 90} {
		for n := 1; n <= things; n++ {
			exact := 0.0
			for k := range n + 1 {
				exact += choose(marked, k) * choose(things-marked, n-k) / choose(things, n)
				if bound := tail(k, n, float64(marked)/things); !(bound >= exact*(1-1e-9)) {
					t.Fatalf("%d of %d with %d marked: the tail %g is below %g", k, n, marked, bound, exact)
				}
			}
		}
	}
	if got, want := tail(1, 100, 0.05), math.Pow(0.95, 100)+5*math.Pow(0.95, 99); !(math.Abs(got-want) < 1e-12) {
		t.Errorf("got the tail %g, want %g", got, want)
	}
	if got := Fewest(0.05, risk); got != 59 || tail(0, 59, 0.05) > risk || tail(0, 58, 0.05) <= risk {
		t.Errorf("the fewest check labels are %d, want 59", got)
	}
}

var right, wrong = []string{"given"}, []string{"other"}

// madeUp returns a pool, the highest score first, whose errors are spread evenly at the given rate for each place
// from 0 to 1. It also returns the scores, and the errors among each number of leading things.
func madeUp(rate func(place float64) float64, levels float64) (pool []Trial, scores []float32, errors []int) {
	const things = 20000
	due := 0.999
	errors = []int{0}
	for i := range things {
		place := float64(i) / things
		due += rate(place)
		trial := Trial{Score: float32(math.Round(levels*(1-place)) / levels), Given: "given", Truth: right}
		if int(due) > errors[i] {
			trial.Truth = wrong
		}
		pool, scores, errors = append(pool, trial), append(scores, trial.Score), append(errors, int(due))
	}
	return pool, scores, errors
}

// draw shuffles the start of a pool, and returns it.
func draw(pool []Trial, count int, stream *rand.Rand) []Trial {
	for i := range count {
		j := i + stream.IntN(len(pool)-i)
		pool[i], pool[j] = pool[j], pool[i]
	}
	return pool[:count]
}

// lowestPassing is the obvious rule, which tests every threshold at the whole risk.
func lowestPassing(l *Ladder, check []Trial, maxError, risk float64) (threshold float32, found bool) {
	counts, _ := l.counts(check)
	for j, c := range counts {
		if tail(c.wrong, c.things, maxError) <= risk {
			threshold, found = l.thresholds[j], true
		}
	}
	return threshold, found
}

func TestTheLimitOnTheErrorIsBrokenNoMoreOftenThanItsRisk(t *testing.T) {
	const maxError, samples, size = 0.05, 600, 1000
	flat := func(float64) float64 { return 0.0505 }
	rising := func(x float64) float64 { return 0.4 * x * x * x }
	stepAt := func(at, before, after float64) func(float64) float64 {
		return func(x float64) float64 {
			if x < at {
				return before
			}
			return after
		}
	}
	type rule = func(*Ladder, []Trial, float64, float64) (float32, bool)
	simulate := func(rule rule, rate func(float64) float64, levels float64) (broken, ofBest float64) {
		pool, scores, errors := madeUp(rate, levels)
		holds := func(count int) bool { return float64(errors[count]) <= maxError*float64(count) }
		best := len(pool)
		for !holds(best) {
			best--
		}
		ladder, stream := NewLadder(scores), rand.New(rand.NewPCG(1, 2))
		for range samples {
			if threshold, found := rule(ladder, draw(pool, size, stream), maxError, risk); found {
				count := sort.Search(len(scores), func(i int) bool { return scores[i] < threshold })
				ofBest += float64(count) / float64(best) / samples
				if !holds(count) {
					broken += 1.0 / samples
				}
			}
		}
		return broken, ofBest
	}
	for name, c := range map[string]struct {
		rate        func(float64) float64
		levels      float64
		leastOfBest float64
	}{
		"flat, just above the limit": {flat, 1e6, 0},
		"rising":                     {rising, 1e6, 0.8},
		"rising, with ties":          {rising, 10, 0.8},
		"the surest are wrong":       {stepAt(0.015, 0.9, 0.002), 1e6, 0.8},
		"rarely sure":                {stepAt(0.2, 0, 0.5), 1e6, 0.8},
	} {
		broken, ofBest := simulate((*Ladder).ForError, c.rate, c.levels)
		if !(broken <= risk && ofBest >= c.leastOfBest) {
			t.Errorf("%s: broken in %.3f of the samples, and accepts %.2f of the best", name, broken, ofBest)
		}
	}
	if broken, _ := simulate(lowestPassing, flat, 1e6); !(broken > 2*risk) {
		t.Errorf("the obvious rule is broken in only %.3f of the samples, so the flat case tests nothing", broken)
	}
}

func TestTheStakesSumToTheRisk(t *testing.T) {
	_, scores, _ := madeUp(func(float64) float64 { return 0 }, 1e6)
	for _, pool := range [][]float32{scores, {0.5}, {0.9, 0.9, Never, 0.1}} {
		for _, size := range []int{0, 1, 70, 400, 100000} {
			sum := 0.0
			for _, stake := range NewLadder(pool).stakes(size, 0.05, risk) {
				sum += stake
			}
			if !(math.Abs(sum-risk) < 1e-15) {
				t.Errorf("%d scores, %d checked: the stakes sum to %g", len(pool), size, sum)
			}
		}
	}
}

// Scores are ranks here, so the recall of a threshold is known. The floor must be met, and not by much.
func TestTheFloorOnRecallIsBrokenNoMoreOftenThanItsRisk(t *testing.T) {
	const positives, samples = 1000, 1500
	stream := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int{29, 100, 400} {
		broken, mean := 0.0, 0.0
		for range samples {
			var scores []float32
			for _, rank := range stream.Perm(positives)[:size] {
				scores = append(scores, float32(rank))
			}
			threshold, found := ForRecall(scores, 0.9, risk)
			recall := 1 - float64(threshold)/positives
			mean += recall / samples
			if !found || recall < 0.9 {
				broken += 1.0 / samples
			}
		}
		if most := 0.9 + 0.75/math.Sqrt(float64(size)); !(broken <= risk && mean < min(most, 0.975)) {
			t.Errorf("%d positives: broken in %.3f of the samples, with a mean recall of %.3f", size, broken, mean)
		}
	}
	if _, found := ForRecall(make([]float32, 28), 0.9, risk); found {
		t.Error("28 positives cannot show a recall of 0.9")
	}
	if _, found := ForRecall(append(make([]float32, 30), Never), 0.9, risk); found {
		t.Error("a positive that is never accepted must count as missed")
	}
}

func TestASampleFromTheTopOfAQueueGetsNoGuarantee(t *testing.T) {
	pool, scores, _ := madeUp(func(x float64) float64 { return 0.01 * x }, 1e6)
	job := Job{Goal: Goal{MaxError: 0.05, Risk: risk}, Stored: scores, Pool: scores}
	stream := rand.New(rand.NewPCG(5, 6))
	job.Check = draw(slices.Clone(pool[:len(pool)*3/4]), 400, stream)
	if o := job.Run(); o.Found || !strings.Contains(o.Advice, "differs") {
		t.Errorf("got %+v", o)
	}
	job.Check = draw(pool, 400, stream)
	if o := job.Run(); o.Accepted != len(pool) {
		t.Errorf("a uniform sample got %+v", o)
	}
	job.Check = job.Check[:40]
	o := job.Run()
	if o.Found || !strings.Contains(o.Advice, "at least 59") || !strings.Contains(o.Advice, "would accept") {
		t.Errorf("a small sample got %+v", o)
	}
}
