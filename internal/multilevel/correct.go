package multilevel

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// roundingEnergy bounds the energy of the errors that storing a function in float32 brings.
const roundingEnergy = 1e-14

// precondition sets the level's residual to (μ·D − L)·f for the functions of a panel, and its correction to
// a cycle on that. It returns their energies.
func (s *solver) precondition(panel int) sums {
	l := s.level
	var values kernel.Row
	for lane := range s.lanes {
		values[lane] = float32(s.values[panel*s.lanes+lane])
	}
	l.copy(s.direction, s.panel(panel))
	l.product(l.residual, s.direction, 1, values)
	return l.cycle()
}

// correct adds to each function of a preconditioned panel the t, orthogonal to the block, that solves
// (L − σ·D)·t = residual, where σ is the function's eigenvalue. It takes steps of conjugate gradients until
// the energies are expected to reach their targets, and returns how many.
func (s *solver) correct(panel int, energies, targets sums, maxSteps int) int {
	const usualGain = 0.1 // in energy, of a step after the first
	l := s.level
	shifts := s.shifts(panel, energies)
	var carry kernel.Row
	var reach sums // pᵀB⁻¹p, for the direction p
	var stopped [kernel.Lanes]bool
	for step := 1; ; step++ {
		s.project()
		l.combine(s.direction, l.correction, kernel.Fill(1), carry)
		var forward, backward kernel.Row
		for lane, curvature := range l.product(l.scratch, s.direction, -1, shifts) {
			if stopped[lane] || !(energies[lane] > 0) {
				continue
			}
			reach[lane] = energies[lane] + float64(carry[lane]*carry[lane])*reach[lane]
			length, last := s.stepLength(energies[lane], curvature, reach[lane])
			forward[lane], backward[lane], stopped[lane] = float32(length), float32(-length), last
		}
		l.combine(s.panel(panel), s.direction, forward, kernel.Fill(1))
		if step == maxSteps {
			return step
		}
		l.combine(l.residual, l.scratch, backward, kernel.Fill(1))
		s.projectResidual()
		next, reached := l.cycle(), true
		for lane, energy := range next[:s.lanes] {
			carry[lane] = 0
			if !stopped[lane] && energies[lane] > 0 {
				carry[lane] = float32(energy / energies[lane])
				reached = reached && energy*max(usualGain, float64(carry[lane])) <= targets[lane]
			}
		}
		energies = next
		if reached {
			maxSteps = step + 1
		}
	}
}

// stepLength returns how far to go along a direction, and whether to stop there. A direction of little curvature leads
// to an eigenvector that the block lacks. A step of bounded length takes that in, and keeps the block independent.
func (s *solver) stepLength(energy, curvature, reach float64) (length float64, last bool) {
	const leastCurvature = 0.05
	unit := math.Sqrt(s.edge() / reach) // a step of about a function's own length
	if curvature < leastCurvature*reach {
		return min(energy/(leastCurvature*reach), unit/4), true
	}
	return min(energy/curvature, unit), energy/curvature > unit
}

// shifts returns the σ of a panel. The equation is positive definite only for a σ below the eigenvalues that the
// block lacks. A Rayleigh quotient is too high by about twice its energy, and the edge is taken to be as far off.
func (s *solver) shifts(panel int, energies sums) (shifts kernel.Row) {
	const margin = 0.15
	highest := s.edge() - margin*(s.edge()-s.values[0])
	for lane := range s.lanes {
		value := s.values[panel*s.lanes+lane]
		if value > 0 {
			shifts[lane] = float32(min(value, highest) * max(0, 1-2*energies[lane]/value))
		}
	}
	return shifts
}

// project makes the level's correction orthogonal to the block and to the constant.
func (s *solver) project() {
	l, lanes := s.level, s.lanes
	// The last row of the overlaps is the constant's.
	overlaps := parallel.Sum(l.size, chunkRows, (s.width+1)*lanes, func(lo, hi int, sums []float64) {
		var totals kernel.Totals
		kernel.Rescale(l.scratch.From(lo), l.correction.From(lo), l.mass[lo:hi], ones[:], &totals)
		part := dense.New(s.width, lanes)
		dense.MulT(part, s.block.RowRange(lo, hi), dense.OfPanel(l.scratch.From(lo), hi-lo))
		for i, value := range append(part.Data, totals.Plain[:lanes]...) {
			sums[i] = float64(value)
		}
	})
	along := dense.Convert[float32](dense.Wrap(s.width+1, lanes, overlaps))
	means := kernel.Panel{Data: along.Row(s.width)} // its one row stands for all
	factors := &[3]kernel.Row{kernel.Fill(-1), kernel.Fill(-1), kernel.Fill(1)}
	parallel.ForNear(l.size, chunkRows, func(lo, hi int) {
		dense.Mul(dense.OfPanel(l.scratch.From(lo), hi-lo), s.block.RowRange(lo, hi), along.RowRange(0, s.width))
		kernel.Combine(l.correction.From(lo), l.scratch.From(lo), means, hi-lo, factors, new(kernel.Row))
	})
}

// projectResidual is the transpose of project, for the level's residual. The cycle would magnify any part
// of that along the block.
func (s *solver) projectResidual() {
	l := s.level
	along := dense.Convert[float32](dense.Gram(s.block, dense.OfPanel(l.residual, l.size)))
	factors := &[3]kernel.Row{0: kernel.Fill(-1), 2: kernel.Fill(1)}
	parallel.ForNear(l.size, chunkRows, func(lo, hi int) {
		part := l.scratch.From(lo)
		dense.Mul(dense.OfPanel(part, hi-lo), s.block.RowRange(lo, hi), along)
		kernel.Rescale(part, part, l.mass[lo:hi], ones[:], new(kernel.Totals))
		kernel.Combine(l.residual.From(lo), part, part, hi-lo, factors, new(kernel.Row))
	})
}

// measure takes the residuals and energies of all columns. It leaves the first panel preconditioned,
// and returns its energies.
func (s *solver) measure() (energies sums) {
	s.energies, s.residuals = make([]float64, s.width), make([]float64, s.width)
	s.light, s.inexact = make([]float64, s.width), nil
	for panel := s.panels() - 1; panel >= 0; panel-- {
		energies = s.precondition(panel)
		copy(s.energies[panel*s.lanes:], energies[:s.lanes])
		if first := panel * s.lanes; first < s.Wanted {
			s.measureResiduals(first, min(s.lanes, s.Wanted-first))
		}
	}
	slices.Sort(s.inexact)
	s.inexact = slices.Compact(s.inexact)
	return energies
}

// measureResiduals is for some columns whose residuals the level holds. A light vertex adds next to nothing
// to a residual's length, so it is judged by itself, as in package subspace.
func (s *solver) measureResiduals(first, count int) {
	l := s.level
	squares := parallel.Sum(l.size, chunkRows, count, func(lo, hi int, sums []float64) {
		for x := lo; x < hi; x++ {
			inverse := 1 / float64(l.mass[x])
			for lane, value := range l.residual.Entries(x)[:count] {
				sums[lane] += inverse * float64(value) * float64(value)
			}
		}
	})
	for lane, square := range squares {
		s.residuals[first+lane] = math.Sqrt(square)
	}
	limit := float32(subspace.LightShare / float64(l.size))
	for x, mass := range l.mass[:l.size] {
		if mass >= limit {
			continue
		}
		square := 1.0
		for _, value := range s.block.Row(x)[:s.Wanted] {
			square += float64(value) * float64(value)
		}
		for lane, value := range l.residual.Entries(x)[:count] {
			relative := math.Abs(float64(value)) / (float64(mass) * subspace.LightSlack * math.Sqrt(square))
			s.light[first+lane] = max(s.light[first+lane], relative)
			if relative > subspace.FarOff*s.Tolerance {
				s.inexact = append(s.inexact, x)
			}
		}
	}
}

// ritz describes the block for an estimate of its angles. A residual's own length overstates the error, since
// it is nearly all of high frequency. What counts is the length that its energy would give it at the block's edge.
func (s *solver) ritz() subspace.Ritz {
	const resolution = 10 // of the eigenvalues, over what float32 would give them
	r := subspace.Ritz{Wanted: s.Wanted, Edge: -s.edge(), Scale: resolution * s.edge()}
	for j, energy := range s.energies {
		r.Values = append(r.Values, -s.values[j])
		r.Residuals = append(r.Residuals, math.Sqrt(max(0, energy)*(s.edge()+s.level.shift)))
	}
	return r
}

// slopeGoal returns the relative error that column j may have in its differences between neighbours. At the end of
// a chain those are only √μ of the usual, and must still have their sign.
func (s *solver) slopeGoal(j int, angle float64) float64 {
	const chainWidth = 100 // roughly, in vertices
	if root := math.Sqrt(math.Abs(s.values[j])); root*float64(s.level.size) < chainWidth {
		return min(angle, root/4)
	}
	return angle
}

// excess returns the factor by which each wanted column must still improve. Beside the tolerance and the angle,
// it asks for accurate differences between neighbours, which is what orders the vertices along a chain.
func (s *solver) excess() []float64 {
	angle, ritz := subspace.AnglePerTolerance*s.Tolerance, s.ritz()
	excess := make([]float64, s.Wanted)
	for j := range excess {
		if energy := s.energies[j]; energy > roundingEnergy {
			excess[j] = ritz.Residuals[j] / ritz.Goal(j, angle)
			if j >= s.zeros {
				excess[j] = max(excess[j], math.Sqrt(energy/math.Abs(s.values[j]))/s.slopeGoal(j, angle))
			}
			excess[j] = min(excess[j], math.Sqrt(energy/roundingEnergy))
		}
		excess[j] = max(excess[j], s.residuals[j]/s.Tolerance, s.light[j]/s.Tolerance)
	}
	return excess
}
