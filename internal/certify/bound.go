package certify

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// slack moves each measured quantity to the safe side, against rounding.
	slack = 1e-9
	// clearance is how far the gap must exceed a floor for the formula to be used.
	clearance = 1e-6
)

// Task is what a bound needs to know of a labelling. G is the matrix with a column
// √w·1[class c] for each class.
type Task struct {
	Leakage float64 // φ = tr(GᵀLG), the fraction of pairs that cross classes
	Spread  float64 // s = 1 − Σp², the same for independent pairs
	// Variances are σ, the eigenvalues of diag(p) − ppᵀ from the largest down: how s
	// divides among orthogonal directions. They are nil if only φ is known.
	Variances []float64
	// Roughness is ‖LG‖², which is large where the crossing pairs crowd on a few vertices.
	// It is 0 if it is not known, since any lower bound will do.
	Roughness float64
}

// AnyTask stands for every labelling whose leakage is at most this.
func AnyTask(leakage float64) Task { return Task{Leakage: leakage, Spread: 1} }

// NewTask returns the task with this leakage and these class weights.
func NewTask(leakage float64, weights []float64) Task {
	task := Task{Leakage: leakage, Variances: classVariances(weights)}
	for a, p := range weights {
		for b, q := range weights {
			if a != b { // a sum of positive terms, which do not cancel
				task.Spread += p * q
			}
		}
	}
	return task
}

// Leakage returns the sum of a mixing matrix off its diagonal.
func Leakage(mixing dense.Matrix64) (leakage float64) {
	for a := range mixing.Rows {
		leakage += Leaving(mixing, a)
	}
	return leakage
}

// Leaving returns the weight of the pairs from one class to the others.
func Leaving(mixing dense.Matrix64, class int) (weight float64) {
	for other, pairs := range mixing.Row(class) {
		if other != class {
			weight += pairs
		}
	}
	return weight
}

// Measure returns the task of a tally's labels. Row x of LG, times √w_x, has the weight of
// x's pairs that leave its class, and minus the weight of those to each other class.
func Measure(g *graph.Graph, tally *graph.Tally) Task {
	sums := parallel.Sum(g.Size(), 8*rowChunk, 2, func(lo, hi int, sums []float64) {
		toClass := make([]float64, tally.Count)
		var leakage, roughness float64
		for x := lo; x < hi; x++ {
			tally.Affinity(x, toClass)
			toClass[tally.Class[x]] = 0
			leaving := 0.0
			for _, weight := range toClass {
				leaving += weight
			}
			leakage += leaving
			roughness += (leaving*leaving + kernel.Dot(toClass, toClass)) / g.Weights()[x]
		}
		sums[0], sums[1] = leakage, roughness
	})
	ranks.Sum(g.World(), sums)
	task := NewTask(sums[0], g.ClassWeights(tally.Labels))
	task.Roughness = sums[1]
	return task
}

// PlainBound returns 2R̄, which bounds the witness's weighted error: R̄ bounds the
// squared norm R of QG, and a wrong argmax costs at least ½ in squared error.
func (s Spectrum) PlainBound(task Task) float64 {
	bound, _ := s.bestBound(task, 1)
	return bound
}

// Bound is PlainBound, sharpened by the class weights and the roughness.
func (s Spectrum) Bound(task Task) float64 {
	bound, _ := s.bestBound(task, len(task.Variances))
	if task.Roughness > 0 && s.Gap > clearance && s.Gap <= s.Top {
		bend := 1 / (s.Gap + s.Top)
		task.Leakage -= bend * task.Roughness
		bent, _ := s.bent(bend).bestBound(task, len(task.Variances))
		bound = min(bound, bent)
	}
	return bound
}

// bent returns lower bounds for L − c·L², to which the whole argument applies as it does
// to L. Dividing φ by ν overcharges what lies far above the gap; with c = 1/(ν + Top), the
// parabola is the lowest that stays as high from ν to Top as it is at ν. On either side of
// the span, L² is at most η² more than the square of L there, and the coupling does not grow.
func (s Spectrum) bent(c float64) Spectrum {
	parabola := func(mu float64) float64 { return mu - c*(mu*mu+s.Coupling*s.Coupling) }
	ritz := make([]float64, len(s.Ritz))
	for i, theta := range s.Ritz[1:] {
		ritz[i+1] = parabola(theta)
	}
	slices.Sort(ritz[1:])
	return Spectrum{Ritz: ritz, Gap: parabola(s.Gap), Coupling: s.Coupling}
}

// bestBound tries the floor 0 and the first few Ritz values after it. G's part within the
// span cannot all lie on θ₂: by von Neumann's trace inequality, at most σ_i of it lies along
// θ_{i+1}. So any t serves as the floor, at the price of Σ σ_i·(t − θ_{i+1})⁺ more leakage.
func (s Spectrum) bestBound(task Task, floors int) (bound, floor float64) {
	if math.IsInf(s.Gap, 1) {
		return 0, 0
	}
	outside := min(task.Spread, s.outsideBound(task.Leakage, task.Spread, 0))
	if task.Variances == nil {
		return 2 * outside, 0 // another floor needs the true spread
	}
	for i, t := range s.Ritz[1:min(len(s.Ritz), floors+1)] {
		leakage := task.Leakage
		for j, variance := range task.Variances[:i] {
			leakage += (variance + slack) * (t - s.Ritz[j+1])
		}
		if candidate := s.outsideBound(leakage, task.Spread, t); candidate < outside {
			outside, floor = candidate, t
		}
	}
	return 2 * outside, floor
}

// outsideBound solves φ ≥ t·(s − R) − 2η·√s·√R + ν·R for the largest R.
func (s Spectrum) outsideBound(leakage, spread, floor float64) float64 {
	phi := leakage + slack
	eta := s.Coupling + slack
	nu := s.Gap - slack
	t := floor - slack
	if !(nu-t > clearance) {
		return math.Inf(1)
	}
	discriminant := eta*eta*spread + (nu-t)*(phi-t*spread) // of a quadratic in √R
	root := (eta*math.Sqrt(spread) + math.Sqrt(max(0, discriminant))) / (nu - t)
	return root * root
}

// TextbookBound returns 8·(φ/ν + 2α), the paper's argument with explicit constants. It
// holds for exact eigenvectors, and is NaN without a positive, finite gap.
func (s Spectrum) TextbookBound(leakage, alpha float64) float64 {
	if !(s.Gap > clearance) || math.IsInf(s.Gap, 1) {
		return math.NaN()
	}
	return 8 * (leakage/s.Gap + 2*alpha)
}
