package certify

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
)

// A chebyshev is the polynomial p = Σ c_j·T_j on [−1, 1]. A point x is given by its angle: x = cos θ,
// so that p = Σ c_j·cos jθ.
type chebyshev []float64

// checkSpacing is the most that d times the angle between two checked points may be.
const checkSpacing = 0.05

// angles returns evenly spaced angles from lo to hi, both included, at most spacing apart.
func angles(lo, hi, spacing float64) []float64 {
	list := make([]float64, 2+int((hi-lo)/spacing))
	for i := range list {
		list[i] = lo + (hi-lo)*float64(i)/float64(len(list)-1)
	}
	return list
}

// clenshaw returns p(x), and raises peaks[i] to |b_i(x)|, where b_i = c_i + 2x·b_{i+1} − b_{i+2}.
func (p chebyshev) clenshaw(x float64, peaks []float64) float64 {
	var b, before float64
	for i := len(p) - 1; i > 0; i-- {
		b, before = p[i]+2*x*b-before, b
		if peaks != nil && math.Abs(b) > peaks[i] {
			peaks[i] = math.Abs(b)
		}
	}
	return p[0] + x*b - before
}

// curvature returns Σ j²·|c_j|, which bounds the second derivative of p by the angle.
func (p chebyshev) curvature() (sum float64) {
	for j, c := range p {
		sum += float64(j*j) * math.Abs(c)
	}
	return sum
}

// least returns a lower bound on p between two angles. Between two points h apart, a function
// sinks below the lesser of its values there by at most h²/8 times its second derivative.
func (p chebyshev) least(lo, hi float64) float64 {
	h := checkSpacing / float64(len(p))
	least := math.Inf(1)
	for _, angle := range angles(lo, hi, h) {
		least = min(least, p.clenshaw(math.Cos(angle), nil))
	}
	return least - h*h/8*p.curvature()
}

// sensitivity returns a K for which ‖p(A) − p(B)‖ ≤ K·‖A − B‖, for all symmetric A and B of norm at most 1.
// With Clenshaw's b_i and E = A − B, that difference is b_1(A)·E + 2·Σ_{i≥2} b_i(A)·E·T_{i−1}(B).
func (p chebyshev) sensitivity() float64 {
	peaks := make([]float64, len(p))
	for _, angle := range angles(0, math.Pi, checkSpacing/float64(len(p))) {
		p.clenshaw(math.Cos(angle), peaks)
	}
	sum := peaks[1]
	for _, peak := range peaks[2:] {
		sum += 2 * peak
	}
	// By Bernstein's inequality, the second derivative of b_i is at most d² times its true peak.
	return sum / (1 - checkSpacing*checkSpacing/8)
}

// majorant looks for the p of least Σ c_j·m_j that is about 1 or more at angles beyond the edge, and
// about 0 or more before it. The caller checks the result, so nothing here needs a proof.
func majorant(moments []float64, edge, coupling float64) chebyshev {
	terms := len(moments)
	h := 5 * checkSpacing / float64(terms)
	before := angles(0, edge, h)
	grid := slices.Concat(before, angles(edge, math.Pi, h))
	q := programme{
		rows:   dense.New64(len(grid), terms),
		floors: make([]float64, len(grid)),
		linear: make([]float64, terms),
		ridge:  make([]float64, terms),
	}
	for i, angle := range grid {
		row := q.rows.Row(i)
		row[0], row[1] = 1, math.Cos(angle)
		for j := 2; j < terms; j++ {
			row[j] = 2*row[1]*row[j-1] - row[j-2]
		}
		if i >= len(before) {
			q.floors[i] = 1
		}
	}
	// The check charges about price·Σ j²·|c_j|: for the coupling, and for dips between these points.
	// A step's coefficients are near 0.4/j, where this ridge has the same slope.
	price := (coupling + h*h/8) / 10
	for j, moment := range moments {
		q.linear[j] = moment / moments[0]
		q.ridge[j] = price * float64(j*j*j) / 0.4
	}
	start := make([]float64, terms)
	start[0] = 2
	return q.solve(start)
}

// A programme is to minimise linear·c + ½·Σ ridge_j·c_j², subject to rows·c ≥ floors.
type programme struct {
	rows                  dense.Matrix64
	floors, linear, ridge []float64
}

// solve improves a strictly feasible c in place, by a primal-dual interior-point method.
func (q programme) solve(c []float64) []float64 {
	const (
		iterations = 60
		dualityGap = 1e-5 // at which to stop
		centring   = 0.15 // the fraction of that gap at which a step aims
	)
	n := q.rows.Rows
	margins, margin := make([]float64, n), make([]float64, n) // rows·c − floors, and its change in a step
	duals, dual := make([]float64, n), make([]float64, n)     // the multipliers, and their change
	for i := range n {
		margins[i] = kernel.Dot(q.rows.Row(i), c) - q.floors[i]
		duals[i] = 1 / float64(n)
	}
	weighted := dense.New64(n, len(c))
	for range iterations {
		gap := kernel.Dot(margins, duals)
		if !(gap > dualityGap) {
			break
		}
		aim := centring * gap / float64(n)
		step := q.newtonStep(c, margins, duals, aim, weighted)
		for i := range n {
			margin[i] = kernel.Dot(q.rows.Row(i), step)
			dual[i] = (aim-duals[i]*margin[i])/margins[i] - duals[i]
		}
		length := min(longestStep(margins, margin), longestStep(duals, dual))
		kernel.AddScaled(c, length, step)
		kernel.AddScaled(margins, length, margin)
		kernel.AddScaled(duals, length, dual)
	}
	return c
}

// newtonStep returns the change in c towards the point at which each margin times its dual equals aim.
func (q programme) newtonStep(c, margins, duals []float64, aim float64, weighted dense.Matrix64) []float64 {
	descent := dense.New64(1, len(c))
	clear(weighted.Data)
	for i, margin := range margins {
		kernel.AddScaled(weighted.Row(i), duals[i]/margin, q.rows.Row(i))
		kernel.AddScaled(descent.Data, aim/margin, q.rows.Row(i))
	}
	hessian := dense.SymmetricGram(q.rows, weighted)
	for j, ridge := range q.ridge {
		hessian.Row(j)[j] += ridge
		descent.Data[j] -= q.linear[j] + ridge*c[j]
	}
	factor := dense.Whiten(hessian, 0, 1e7).Factor // factor·factorᵀ inverts the Hessian
	return dense.Product(dense.Product(descent, factor), factor.Transposed()).Data
}

// longestStep returns the multiple of changes, at most 1, that keeps all values just above 0.
func longestStep(values, changes []float64) float64 {
	length := 1.0
	for i, change := range changes {
		if change < 0 {
			length = min(length, -0.98*values[i]/change)
		}
	}
	return length
}
