package guarantee

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// rungs is the most thresholds that are tried.
const rungs = 100

// A Ladder is the thresholds that are tried for a limit on the error, from the highest down. It is made
// without the check sample.
type Ladder struct {
	thresholds []float32
	shares     []float64 // of the things that can be accepted, those that reach each threshold
}

// NewLadder spaces thresholds evenly among the scores of a pool.
func NewLadder(pool []float32) *Ladder {
	scores := slices.DeleteFunc(slices.Clone(pool), func(score float32) bool { return score == Never })
	slices.SortFunc(scores, func(a, b float32) int { return cmp.Compare(b, a) })
	l := &Ladder{}
	reached := 0
	for rung := 1; reached < len(scores); rung++ {
		place := (rung*len(scores) + rungs - 1) / rungs
		if place <= reached {
			continue
		}
		threshold := scores[place-1]
		for reached < len(scores) && scores[reached] >= threshold {
			reached++
		}
		l.thresholds = append(l.thresholds, threshold)
		l.shares = append(l.shares, float64(reached)/float64(len(scores)))
	}
	return l
}

// A count is the check things that reach a threshold, and the wrong ones among them.
type count struct{ things, wrong int }

// counts returns one for each threshold, and the number of check things that can be accepted.
func (l *Ladder) counts(check []Trial) (counts []count, size int) {
	counts = make([]count, len(l.thresholds))
	for _, trial := range check {
		if trial.Score != Never {
			size++
		}
		first := sort.Search(len(counts), func(j int) bool { return trial.Score >= l.thresholds[j] })
		if first == len(counts) {
			continue
		}
		counts[first].things++
		if trial.wrong() {
			counts[first].wrong++
		}
	}
	for j := 1; j < len(counts); j++ {
		counts[j].things += counts[j-1].things
		counts[j].wrong += counts[j-1].wrong
	}
	return counts, size
}

// ForError returns the lowest threshold that is shown to accept things of which at most a share are
// wrong. The risk is the chance that it returns one for which that is false.
func (l *Ladder) ForError(check []Trial, maxError, risk float64) (threshold float32, found bool) {
	counts, size := l.counts(check)
	return l.descend(counts, size, maxError, risk)
}

// Forecast estimates the threshold that a check sample so many times as large would give.
func (l *Ladder) Forecast(check []Trial, times int, maxError, risk float64) (threshold float32, found bool) {
	counts, size := l.counts(check)
	for j, c := range counts {
		// A sample without errors does not show that there are none.
		counts[j] = count{times * c.things, int(math.Round(float64(times) * (float64(c.wrong) + 0.5)))}
	}
	return l.descend(counts, times*size, maxError, risk)
}

// descend is the fallback procedure. A threshold is tested at its own stake, plus the level of the one
// before it if that passed. So the first false threshold of each unbroken run is tested at no more than the
// stakes since the false one before it, and those levels sum to at most the risk.
func (l *Ladder) descend(counts []count, size int, maxError, risk float64) (threshold float32, found bool) {
	level := 0.0
	for j, stake := range l.stakes(size, maxError, risk) {
		level += stake
		if level > 0 && tail(counts[j].wrong, counts[j].things, maxError) <= level {
			threshold, found = l.thresholds[j], true
		} else {
			level = 0
		}
	}
	return threshold, found
}

// stakes divides the risk among the thresholds. It knows the check sample's size, and nothing else of it.
//
// Any division is valid. Most goes where predictions are sure, and yet many enough are checked for a test to
// pass. Some goes higher, for a probe that is rarely sure, and some lower, for one whose surest answers are wrong.
func (l *Ladder) stakes(size int, maxError, risk float64) []float64 {
	if len(l.thresholds) == 0 {
		return nil
	}
	stakes := make([]float64, len(l.thresholds))
	stake := func(part, share float64) {
		rung, _ := slices.BinarySearch(l.shares, min(share, 1))
		stakes[rung] += part * risk
	}
	fewest := float64(Fewest(maxError, risk)) / float64(size) // the share that is expected to hold that many
	main := max(0.3, 1.2*fewest)
	stake(0.8, main)
	stake(0.15, min(max(main/3, 2*fewest), main))
	stake(0.05, max(0.8, 2*main))
	return stakes
}
