package subspace

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// A Start holds the Ritz pairs of an operator that differs little from the one to be solved.
type Start struct {
	Values []float64 // largest first; those beyond the wanted ones may be rough
	// Fill writes the first of their vectors, each of about length 1, over the noise in some columns.
	Fill func(columns dense.Matrix)
}

// isWarm reports whether the start fills the whole block.
func (s *solver) isWarm() bool { return s.Start != nil && len(s.Start.Values) >= s.space.width }

// fill writes the start into the block. Unless it is whole, all the spare columns stay noise.
func (s *solver) fill() {
	columns := s.space.width
	if !s.isWarm() {
		columns = min(s.Wanted, len(s.Start.Values))
	}
	s.Start.Fill(s.space.block.ColRange(0, columns))
}

// spareGoal returns the residual that the first spare column must reach. A start may lack an eigenvector altogether,
// such as that of a new component, and still have small residuals. Only the spare columns can find it.
// Once the first of them is near an eigenvector, the filters have lifted any higher one further still.
func (s *solver) spareGoal() float64 {
	const sine = 0.25
	if s.Content {
		return math.Inf(1)
	}
	return max(s.Tolerance, sine*(s.Values[s.Wanted-1]-s.Values[len(s.Values)-1]))
}

// warmPlan is the first plan for a start that fills the block, whose values it takes for the operator's.
// Most of a start's error lies in the bulk of the spectrum, which a short filter with a low cut removes.
// A second filter, with its cut at the block's edge, is for the little that lies just beyond that.
func (s *solver) warmPlan(bulk interval) plan {
	const (
		inBulk, nearBy = 0.05, 0.002 // the usual residuals when one pair in a hundred has changed
		maxDegree      = 24          // of each filter
		maxGrowth      = 3e3         // of the top eigenvector, over a panel's own
	)
	values := s.Start.Values
	wanted, room := values[s.Wanted-1], (s.hi-s.Lo)/200
	// A change mostly lowers the eigenvalues, so the cut goes a little below the earlier edge.
	edge := interval{s.Lo - room, max(s.Lo, wanted-max(1.3*(wanted-values[s.space.width-1]), 1.5*room))}
	bulk.cut = min(bulk.cut, edge.cut)
	bulk.lo = edge.lo
	p := plan{target: s.Tolerance}
	for panel := range s.space.panels() {
		first, end := s.space.columns(panel)
		lowest, growth, overall := values[min(end, s.Wanted)-1], math.Log(maxGrowth), math.Log(safeGrowth)
		filter := func(damped interval, degree float64) []Step {
			faster := damped.rate(values[0]) - damped.rate(values[end-1])
			degree = max(1, math.Ceil(min(degree, maxDegree, growth/max(faster, rounding), overall/damped.rate(s.hi))))
			growth, overall = growth-degree*faster, overall-degree*damped.rate(s.hi)
			return damped.steps(int(degree), values[first])
		}
		steps := filter(bulk, math.Log(2*inBulk/nearBy)/max(bulk.rate(lowest), rounding))
		steps = append(steps, filter(edge, math.Log(2*nearBy/s.Tolerance)/max(edge.rate(lowest), rounding))...)
		p.recurrences = append(p.recurrences, recurrence{inner: steps})
		p.workLeft += int64(2 * (len(steps) + roundCost))
	}
	return p
}
