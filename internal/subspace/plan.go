package subspace

import (
	"math"
	"slices"
)

const (
	// rounding is the relative error of a float32 vector, or of a product of two.
	rounding = 1e-7
	// roundCost is what a round costs for each panel beyond its filter, in products.
	roundCost = 6
	// safeGrowth is the most that a column may grow, for its square to stay well within float32.
	safeGrowth = 1e15
)

// A plan is one round's filter.
type plan struct {
	recurrences []recurrence // for each panel
	target      float64      // the residual that the round may reach
	workLeft    int64        // an estimate, this round included
}

// A recurrence multiplies a panel by T_q(T_p(A)), which is T_pq(A). Between applications of
// the inner T_p it projects out the first locked columns of the block, which have
// converged and would otherwise swamp the rest. Without outer steps it is just T_p(A).
type recurrence struct {
	inner, outer []Step
	locked       int
}

func (r recurrence) degree() int { return len(r.inner) * max(1, len(r.outer)) }

// settledPanels returns the number of leading panels that the plan leaves alone.
func (p plan) settledPanels() int {
	return max(0, slices.IndexFunc(p.recurrences, func(r recurrence) bool { return r.degree() > 0 }))
}

func (s *solver) plan() (plan, error) {
	if len(s.History) == 0 {
		return s.firstPlan()
	}
	return s.nextPlan(), nil
}

// firstPlan damps the bulk of the spectrum, which for a large graph ends about two
// standard deviations above its mean. It errs low: a cut above the wanted eigenvalues
// would waste the round.
func (s *solver) firstPlan() (plan, error) {
	const (
		deviations = 1.9
		maxDegree  = 11
		maxGrowth  = 1e9
	)
	mean, deviation := s.space.bulk()
	if !finite([]float64{mean, deviation}) {
		return plan{}, ErrNotFinite
	}
	tail := 0.7 * math.Sqrt(2*math.Log(float64(s.space.rows.Total())/float64(s.space.width)))
	endOfBulk := mean + min(deviations, tail)*deviation
	room := (s.hi - s.Lo) / 100
	damped := interval{s.Lo, min(max(endOfBulk, s.Lo+room), s.hi-room)}
	if s.isWarm() {
		return s.warmPlan(damped), nil
	}
	degree := int(max(1, min(maxDegree, math.Log(maxGrowth)/damped.rate(s.hi))))
	panels := s.space.panels()
	return plan{
		recurrences: slices.Repeat([]recurrence{{inner: damped.steps(degree, s.hi)}}, panels),
		target:      max(s.Tolerance, 0.03),
		workLeft:    int64(4 * panels * (degree + roundCost)), // four such rounds are usual
	}, nil
}

// nextPlan gives each panel the degree that its slowest column needs, as far as that is
// safe and the Ritz values can be trusted.
func (s *solver) nextPlan() plan {
	// The cut improves with each round, so the degree may grow only step by step.
	limit := min(15*math.Pow(1.7, float64(len(s.History)-1)), 500)
	if s.Start != nil { // the wanted values are known well from the first
		limit *= 1.6
	}
	damped := s.dampedInterval(limit)
	if len(s.History) == 1 { // the first filter may have all but hidden the top eigenvector, which must not overflow
		limit = max(1, min(limit, math.Log(safeGrowth)/damped.rate(s.hi)))
	}
	needs := s.neededDegrees(damped)
	most := min(limit, slices.Max(needs))
	p := plan{target: max(slices.Min(s.goals), s.worst()/math.Cosh(most*damped.rate(s.Values[s.Wanted-1])))}

	// safe is the degree that a panel can take if the columns before first are no danger.
	safe := func(panel, first int) float64 {
		_, end := s.space.columns(panel)
		return s.safeDegree(damped, first, end-1, p.target)
	}
	locked, last := 0, len(needs)-1
	if safe(last, 0) < most/2 {
		for safe(last, locked) < most && s.excess(locked) <= 1 {
			locked++
		}
	}
	for panel, need := range needs {
		start, _ := s.space.columns(panel)
		degree := int(math.Ceil(min(need, limit, safe(panel, locked))))
		peak := s.Values[max(start, locked)]
		r := recurrence{inner: damped.steps(degree, peak)}
		if locked > 0 && degree > 0 {
			r = damped.nested(degree, s.innerDegree(damped, locked), peak)
			r.locked = locked
		}
		p.recurrences = append(p.recurrences, r)
		p.workLeft += int64(min(need, maxDegree) + roundCost*math.Ceil(need/max(1, float64(degree))))
	}
	if most < slices.Max(needs) {
		p.workLeft += p.workLeft / 2 // later rounds gain about that much less than the Ritz values promise
	}
	return p
}

// dampedInterval ends about where the block's eigenvalues do. The last Ritz value lags
// behind that, so the cut goes a little above it. But the cut stays far enough below the
// wanted values for a filter of this degree to lift them, or a cluster of equal
// eigenvalues that fills the block would never converge.
func (s *solver) dampedInterval(degree float64) interval {
	last := len(s.Values) - 1
	wanted, spare := s.Values[s.Wanted-1], s.Values[last]
	s.Edge = max(s.Edge, spare)
	cut := max(s.Edge, spare+min(0.7*s.Residuals[last]+0.1*(wanted-spare), 0.45*(wanted-spare)))
	cut = min(cut, wanted-max(wanted-s.Lo, s.Tolerance)/(degree*degree))
	if s.lightErrors != nil { // eigenvectors nearer than this add too little to a residual to matter
		cut = min(cut, wanted-LightSlack*s.Tolerance/2)
	}
	// Rounding errors grow with the square of the degree at the interval's very end, where groups and
	// bipartite graphs have eigenvalues.
	return interval{min(s.Lo-(cut-s.Lo)/500, cut-s.Tolerance), cut}
}

// neededDegrees returns, for each panel, the degree that should bring its wanted columns
// to their goals. Spare columns must keep up with the wanted ones before them.
func (s *solver) neededDegrees(damped interval) []float64 {
	const overshoot = 1.5 // a few more products cost less than another round
	needs := make([]float64, s.space.panels())
	for j := range s.goals {
		if s.excess(j) > 1 {
			panel := j / s.space.lanes
			reduction := overshoot * s.excess(j)
			needs[panel] = max(needs[panel], math.Acosh(reduction)/damped.rate(s.Values[min(j, s.Wanted-1)]))
		}
	}
	for panel := max(1, s.Wanted/s.space.lanes); panel < len(needs); panel++ {
		needs[panel] = max(needs[panel], needs[panel-1])
	}
	return needs
}

// safeDegree returns the degree at which column j would lose the precision that the target
// needs. The column holds a trace of each higher eigenvector i, from first on, and the
// filter lifts that trace faster than the column itself.
func (s *solver) safeDegree(damped interval, first, j int, target float64) float64 {
	tolerable := min(3000, max(10, target/rounding/10))
	degree := math.Inf(1)
	for i := first; i < j; i++ {
		if faster := damped.rate(s.Values[i]) - damped.rate(s.Values[j]); faster > 0 {
			distance := s.Values[i] - s.Values[j]
			trace := min(1, rounding*s.Growth+s.Residuals[i]*s.Residuals[j]/(distance*distance))
			degree = min(degree, math.Log(tolerable/trace)/faster)
		}
	}
	return degree
}

// innerDegree returns how many products may pass between projections. A locked column
// with error e leaves e·eᵀ of its eigenvector in the operator, lifted by the inner filter.
func (s *solver) innerDegree(damped interval, locked int) int {
	degree := math.Inf(1)
	for i, value := range s.Values[:locked] {
		e := s.Residuals[i] / (value - damped.cut)
		degree = min(degree, math.Log(min(0.1/rounding, 1e-3/(e*e)))/damped.rate(value))
	}
	return int(max(1, min(degree, maxDegree)))
}
