package subspace

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	maxRefinements = 30
	// LightShare is the share of the mean weight under which a row is light.
	LightShare = 1e-3
	// LightSlack is the multiple of the tolerance that a light row's residual may reach, relative to its length.
	LightSlack = 10
	// FarOff is the multiple of that from which a row is reported as inexact.
	FarOff = 10
)

// refineLightRows goes on filtering a converged block until each light row of a Weighted operator satisfies
// its own equation, relative to its own length. Rounding errors are relative to each row, so the filter
// keeps improving those rows after the length of the residual has stopped falling.
func (s *solver) refineLightRows() error {
	operator, ok := s.space.operator.(Weighted)
	if !ok {
		return nil
	}
	rows, weights := operator.LightRows()
	if !ranks.Any(s.World, len(rows) > 0) {
		return nil
	}
	s.Checkpoint = nil // a rerun repeats these rounds
	previous := math.Inf(1)
	for refinements := 0; s.converged(); refinements++ {
		s.measureLightRows(rows, weights)
		worst := slices.Max(s.lightErrors)
		// A row that is all error stays so for some rounds, so only a small error can be said to have stalled.
		stalled := worst >= previous && worst <= FarOff*s.Tolerance
		if worst <= s.Tolerance || stalled || refinements == maxRefinements || s.budgetSpent() {
			break
		}
		previous = worst
		if err := s.refine(); err != nil {
			return err
		}
	}
	return s.space.ctx.Err()
}

// refine is a round without Rayleigh–Ritz, whose rotation would mix a trace of each lower column into the wanted ones.
// In a light row that trace can be far larger than the row. Gram–Schmidt mixes in only higher columns.
func (s *solver) refine() error {
	s.watchedFrom = len(s.History)
	s.filter(s.nextPlan())
	_, whitening, err := s.wellConditionedGram(tolerableGrowth(s.Tolerance))
	if err != nil {
		return err
	}
	s.space.rotate(whitening)
	if err := s.measure(); err != nil || s.converged() {
		return err
	}
	return s.iterate()
}

// measureLightRows sets lightErrors to each column's largest residual in a light row, over LightSlack times
// that row's length, in which the root of its weight counts as one more entry.
// It lists in inexact the rows that are far off.
func (s *solver) measureLightRows(rows []int, weights []float64) {
	scales := make([]float64, len(rows))
	for i, row := range rows {
		square := weights[i]
		for _, value := range s.space.block.Row(row)[:s.Wanted] {
			square += float64(value) * float64(value)
		}
		scales[i] = 1 / (LightSlack * math.Sqrt(square))
	}
	byColumn := make([]float64, s.Wanted)
	off := make([][]int, s.space.panels())
	s.space.eachPanel(0, func(w Worker, panel int, x kernel.Panel) {
		lo, hi := s.space.columns(panel)
		image := w.Apply(x)
		for j := lo; j < min(hi, s.Wanted) && s.Values[j] > s.Tolerance; j++ { // the others are no use to a caller
			for i, row := range rows {
				residual := float64(image.Row(row)[j-lo]) - s.Values[j]*float64(x.Row(row)[j-lo])
				relative := math.Abs(residual) * scales[i]
				byColumn[j] = max(byColumn[j], relative)
				if relative > FarOff*s.Tolerance {
					off[panel] = append(off[panel], row)
				}
			}
		}
	})
	for i, other := range ranks.AllGather(s.World, slices.Clone(byColumn)) {
		byColumn[i%s.Wanted] = max(byColumn[i%s.Wanted], other)
	}
	s.lightErrors = byColumn
	s.inexact = slices.Concat(off...)
	slices.Sort(s.inexact)
	s.inexact = slices.Compact(s.inexact)
}
