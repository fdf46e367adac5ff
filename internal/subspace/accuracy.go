package subspace

import (
	"math"
	"slices"
)

func (s *solver) ritz() Ritz {
	r := Ritz{Values: s.Values, Residuals: s.Residuals, Wanted: s.Wanted, Edge: s.Values[len(s.Values)-1], Scale: 1}
	if s.space.isWhole() {
		r.Edge = math.Inf(-1)
	}
	return r
}

// goal returns the residual that wanted column j must reach, to be within the tolerance and near enough to
// the span of the wanted eigenvectors.
func (s *solver) goal(j int) float64 {
	if s.Content {
		return s.Tolerance
	}
	sine := AnglePerTolerance * s.Tolerance
	goal := min(s.Tolerance, s.ritz().Goal(j, sine))
	if s.Walk && !s.space.isWhole() {
		goal = min(goal, max(leastResidual, sine*(1-s.Values[j])))
	}
	return goal
}

// setGoals follows each measurement of the residuals.
func (s *solver) setGoals() {
	s.goals = s.goals[:0]
	for j := range s.Wanted {
		s.goals = append(s.goals, s.goal(j))
	}
	if s.Start != nil && !s.space.isWhole() {
		s.goals = append(s.goals, s.spareGoal())
	}
}

// giveUpOnGapsIfStuck settles for the tolerance once the rounds beyond it stall, or have used half of the budget.
func (s *solver) giveUpOnGapsIfStuck() {
	const patience = 3
	if slices.Min(s.History) <= s.Tolerance && (s.stalled(patience) || s.Degree > maxDegree/2) {
		s.Content = true
		s.setGoals()
	}
}

// excess returns the factor by which column j must still improve. One without a goal has the strictest goal.
func (s *solver) excess(j int) float64 {
	if j >= len(s.goals) {
		return s.Residuals[j] / slices.Min(s.goals)
	}
	if j < len(s.lightErrors) {
		return max(s.Residuals[j]/s.goals[j], s.lightErrors[j]/s.Tolerance)
	}
	return s.Residuals[j] / s.goals[j]
}

// accurate reports whether every column that has a goal has reached it.
func (s *solver) accurate() bool {
	for j, goal := range s.goals {
		if s.Residuals[j] > goal {
			return false
		}
	}
	return true
}
