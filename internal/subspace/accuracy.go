package subspace

import (
	"math"
	"slices"
)

const (
	// anglePerTolerance is the sine that the solver aims for, as a multiple of the tolerance.
	anglePerTolerance = 100
	// leastResidual is the least that the gaps may ask of float32.
	leastResidual = 2e-6
	// tie is the distance within which float32 cannot order two eigenvalues.
	tie = 5e-7
	// Unsettled is the sine from which a vector, or a span, says too little about the true one.
	Unsettled = 0.1
)

// A small residual r does not make a vector right. Its error along an eigenvector at the distance d is up to r/d
// (Davis and Kahan). But the residual is orthogonal to the block, so only the part of that eigenvector which
// the block lacks counts. That part is about the eigenvector's own residual over its distance from the block's end.
// The true eigenvalues beyond the block are not known, so these are estimates.

// mixing estimates the sine of the angle by which column j is turned towards the i-th eigenvector.
func (s *solver) mixing(j, i int) float64 {
	missing := 1.0
	if fromEnd := s.Values[i] - s.Values[len(s.Values)-1]; fromEnd > s.Residuals[i] {
		missing = s.Residuals[i] / fromEnd
	}
	if s.space.isWhole() {
		missing = 0
	}
	return s.Residuals[j] * missing / math.Abs(s.Values[j]-s.Values[i])
}

// goal returns the residual that wanted column j must reach, to be within the tolerance and near enough to
// the span of the wanted eigenvectors.
func (s *solver) goal(j int) float64 {
	if s.Content || s.PositiveOnly && s.Values[j] <= s.Tolerance {
		return s.Tolerance
	}
	angle := anglePerTolerance * s.Tolerance
	goal := angle * (s.Values[j] - s.Values[len(s.Values)-1])
	for i := s.Wanted; i < len(s.Values); i++ {
		if excess := s.mixing(j, i) / angle; excess > 1 && s.Values[j]-s.Values[i] > tie {
			goal = min(goal, s.Residuals[j]/math.Sqrt(excess)) // both residuals fall
		}
	}
	return min(s.Tolerance, max(goal, leastResidual))
}

// setGoals follows each measurement of the residuals.
func (s *solver) setGoals() {
	s.goals = s.goals[:0]
	for j := range s.Wanted {
		s.goals = append(s.goals, s.goal(j))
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

// excess returns the factor by which column j must still improve. A spare column has the strictest goal.
func (s *solver) excess(j int) float64 {
	if j >= s.Wanted {
		return s.Residuals[j] / slices.Min(s.goals)
	}
	if j < len(s.lightErrors) {
		return max(s.Residuals[j]/s.goals[j], s.lightErrors[j]/s.Tolerance)
	}
	return s.Residuals[j] / s.goals[j]
}

// accurate reports whether every wanted column has reached its goal.
func (s *solver) accurate() bool {
	for j, goal := range s.goals {
		if s.Residuals[j] > goal {
			return false
		}
	}
	return true
}

// angles estimates, for the wanted columns, the sine of the largest angle from their span to the true one.
// It also lists those that may be far from their own eigenvectors.
func (s *solver) angles() (span float64, ambiguous []int) {
	for j := range s.Wanted {
		own := 0.0
		for i, value := range s.Values {
			if i == j {
				continue
			}
			sine := 1.0
			if distance := math.Abs(s.Values[j] - value); distance > tie {
				sine = min(1, s.mixing(j, i)+rounding/4/distance)
			}
			own = max(own, sine)
			if i >= s.Wanted {
				span = max(span, sine)
			}
		}
		if own > Unsettled {
			ambiguous = append(ambiguous, j)
		}
	}
	return span, ambiguous
}
