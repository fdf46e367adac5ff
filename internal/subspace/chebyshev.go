package subspace

import "math"

// An interval is the part of the spectrum that a filter damps. Mapped onto [−1, 1],
// it is where the Chebyshev polynomial T_m stays within ±1; above, T_m grows faster
// than any other polynomial of its degree that does.
type interval struct {
	lo, cut float64
}

func (v interval) mapped(value float64) float64 {
	return (2*value - v.lo - v.cut) / (v.cut - v.lo)
}

// rate returns the a for which T_m is cosh(m·a) at value; 0 within the interval.
func (v interval) rate(value float64) float64 {
	return math.Acosh(max(1, v.mapped(value)))
}

// steps returns the recurrence for T_degree, scaled so that every term is 1 at peak,
// which keeps float32 in range.
func (v interval) steps(degree int, peak float64) []Step {
	slope, offset := 2/(v.cut-v.lo), v.mapped(0)
	top := max(1, v.mapped(peak))
	steps := make([]Step, degree)
	ratio := 1 / top // T_j(peak) / T_{j+1}(peak)
	for j := range steps {
		if j == 0 {
			steps[j] = Step{Gain: ratio * slope, Own: ratio * offset}
			continue
		}
		next := 1 / (2*top - ratio)
		steps[j] = Step{Gain: 2 * next * slope, Own: 2 * next * offset, Old: -ratio * next}
		ratio = next
	}
	return steps
}

// nested returns T_q∘T_p for a p of at most inner and a p·q of about degree.
func (v interval) nested(degree, inner int, peak float64) recurrence {
	q := (degree + inner - 1) / inner
	p := (degree + q - 1) / q
	innerAtPeak := math.Cosh(float64(p) * v.rate(peak))
	return recurrence{inner: v.steps(p, v.cut), outer: interval{-1, 1}.steps(q, innerAtPeak)}
}
