package main

import (
	"cmp"
	"flag"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/guarantee"
)

var (
	maxError = flag.Float64("max-error", 0.05, "the limit that is promised")
	learned  = flag.Int("labels", 500, "random labels that the probe learns from")
	samples  = flag.Int("samples", 1000, "check samples of each size")
)

var checkSizes = []int{300, 1000}

const risk, minRecall = 0.05, 0.9

// pool fits a probe, and returns a trial for each thing that it was not given, the highest score first.
func (s *set) pool(options eigenpair.ProbeOptions) (trials []guarantee.Trial, scores []float32) {
	drawn := s.answer(draw(s.ids, *learned+1, newStream(0)))
	options.Test = drawn[*learned:]
	result := s.probe(drawn[:*learned], options)
	for _, p := range result.Predictions {
		trial := guarantee.Trial{Score: p.Confidence, Given: p.Label, Truth: []string{s.truth[p.ID]}}
		if options.Positive != "" {
			trial.Score, trial.Given = float32(p.Score), options.Positive
		}
		if slices.Contains(result.Guarantee.Unfamiliar, p.ID) {
			trial.Score = guarantee.Never
		}
		if !p.Labelled || p.ID == options.Test[0].ID {
			trials = append(trials, trial)
		}
	}
	slices.SortStableFunc(trials, func(a, b guarantee.Trial) int { return cmp.Compare(b.Score, a.Score) })
	for _, trial := range trials {
		scores = append(scores, trial.Score)
	}
	return trials, scores
}

// rightAmong returns, for each number of leading trials, how many of those are right.
func rightAmong(trials []guarantee.Trial) []int {
	right := make([]int, len(trials)+1)
	for i, trial := range trials {
		right[i+1] = right[i]
		if trial.Given == trial.Truth[0] {
			right[i+1]++
		}
	}
	return right
}

// simulate returns, for each size of check sample: the mean share that is accepted where something is promised or,
// if zeros count, everywhere; the share of broken promises; and that of samples without a promise.
func simulate(trials []guarantee.Trial, zerosCount bool, holds func(accepted int) bool,
	accept func(check []guarantee.Trial) (accepted int)) (cells []any) {
	trials = slices.Clone(trials)
	for _, size := range checkSizes {
		var accepted, broken, none float64
		for sample := range *samples {
			count := accept(shuffleStart(trials, min(size, len(trials)), newStream(1+sample)))
			accepted += float64(count) / float64(len(trials))
			if count == 0 {
				none++
			} else if !holds(count) {
				broken++
			}
		}
		all := float64(*samples)
		if zerosCount {
			accepted /= all
		} else {
			accepted /= all - none
		}
		cells = append(cells, accepted, broken/all, none/all)
	}
	return cells
}

// measureError prints the share that the best threshold accepts, and what simulate returns.
func measureError(s *set) {
	trials, scores := s.pool(eigenpair.ProbeOptions{MaxError: *maxError})
	right := rightAmong(trials)
	holds := func(accepted int) bool { return float64(accepted-right[accepted]) <= *maxError*float64(accepted) }
	best := len(trials)
	for !holds(best) {
		best--
	}
	ladder := guarantee.NewLadder(scores)
	cells := simulate(trials, true, holds, func(check []guarantee.Trial) int {
		if threshold, found := ladder.ForError(check, *maxError, risk); found {
			return guarantee.Reaching(scores, threshold)
		}
		return 0
	})
	row(append([]any{s.name, fmt.Sprint(*maxError), float64(best) / float64(len(trials))}, cells...)...)
}

// measureRecall is measureError for nine tenths of the second commonest class.
func measureRecall(s *set) {
	counts := map[string]int{}
	var classes []string
	for _, id := range s.ids {
		if counts[s.truth[id]]++; counts[s.truth[id]] == 1 {
			classes = append(classes, s.truth[id])
		}
	}
	slices.SortStableFunc(classes, func(a, b string) int { return counts[b] - counts[a] })
	trials, scores := s.pool(eigenpair.ProbeOptions{MinRecall: minRecall, Positive: classes[1]})
	right := rightAmong(trials)
	holds := func(accepted int) bool { return float64(right[accepted]) >= minRecall*float64(right[len(trials)]) }
	best := 0
	for !holds(best) {
		best++
	}
	cells := simulate(trials, false, holds, func(check []guarantee.Trial) int {
		var positives []float32
		for _, trial := range check {
			if trial.Given == trial.Truth[0] {
				positives = append(positives, trial.Score)
			}
		}
		if threshold, found := guarantee.ForRecall(positives, minRecall, risk); found {
			return guarantee.Reaching(scores, threshold)
		}
		return 0
	})
	row(append([]any{s.name, classes[1], float64(best) / float64(len(trials))}, cells...)...)
}
