package subspace

import (
	"math"
	"testing"
)

// evaluate runs a recurrence on an eigenvector of this value.
func evaluate(steps []Step, value float64) float64 {
	current, previous := 1.0, 0.0
	for _, s := range steps {
		current, previous = (s.Gain*value+s.Own)*current+s.Old*previous, current
	}
	return current
}

func chebyshev(degree int, x float64) float64 {
	if x > 1 {
		return math.Cosh(float64(degree) * math.Acosh(x))
	}
	return math.Cos(float64(degree) * math.Acos(x))
}

func TestFiltersAreChebyshevPolynomialsScaledToOneAtThePeak(t *testing.T) {
	const peak = 0.8
	damped := interval{-0.9, 0.5}
	for _, degree := range []int{1, 2, 7, 30} {
		nested := damped.nested(degree, 4, peak)
		for _, value := range []float64{-0.85, 0, 0.49, 0.6, peak, 0.95} {
			for _, filter := range []struct {
				degree int
				got    float64
			}{
				{degree, evaluate(damped.steps(degree, peak), value)},
				{nested.degree(), evaluate(nested.outer, evaluate(nested.inner, value))},
			} {
				want := chebyshev(filter.degree, (value+0.2)/0.7) / chebyshev(filter.degree, (peak+0.2)/0.7)
				if !(math.Abs(filter.got/want-1) < 1e-8) {
					t.Errorf("degree %d at %g gives %g, want %g", filter.degree, value, filter.got, want)
				}
			}
		}
	}
}
