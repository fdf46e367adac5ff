// Package multilevel finds the lowest eigenpairs of a long graph's Laplacian, such as that of a chain or a mesh.
// Their eigenvalues are so close together that a polynomial filter would need thousands of products.
//
// It gathers neighbours into aggregates, again and again (smoothed aggregation; Vaněk, Mandel and Brezina).
// A coarse level is solved outright, and its vectors are carried to each finer level and corrected there. The
// corrections are those of Jacobi and Davidson, by conjugate gradients with a multigrid cycle as the
// preconditioner. The cost is about proportional to the size of the graph, however small its gaps are.
package multilevel

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

const (
	// verticesPerColumn is how much larger than the block a level must be, to hold its eigenvectors.
	verticesPerColumn = 6
	// LeastMass is the least mass of a vertex, for which its residual still stays within float32.
	LeastMass = 1e-20
	// maxSweeps bounds the passes over the block on the finest level.
	maxSweeps = 20
)

// ErrUnsuited means that the graph does not coarsen well. Another method must solve it.
var ErrUnsuited = errors.New("the multilevel method does not suit this graph")

// Graph is the problem L·f = μ·D·f, where L is a Laplacian and D holds the masses. Neighbours should be
// numbered near each other.
type Graph struct {
	Mass []float32 // they sum to 1
	// Links adds the positive weights of a vertex's links to the others. It is called from many goroutines.
	Links func(x int, links *Sum)
	// Teleport, if not nil, gives a vertex's link to a ground. A ground has no mass, and its value is a mean over
	// the vertices, whose weights are a column of Landing.
	Teleport func(x int) (ground int, weight float64)
	Landing  dense.Matrix
	// Zeros is the number of eigenvalues that are 0, after the constant's.
	Zeros int
	// Gap is the order of magnitude of the first other one.
	Gap float64
}

// Options say what to solve for.
type Options struct {
	Wanted    int
	Tolerance float64 // as in package subspace
	Seed      uint64
	Progress  func(done, total int64) // may be nil
}

// Suits reports whether a graph of this size is worth trying.
func Suits(size, wanted int) bool { return size >= 3*verticesPerColumn*blockWidth(wanted) }

// blockWidth returns the number of columns that the solver keeps.
func blockWidth(wanted int) int {
	if wanted <= kernel.NarrowLanes/2 {
		return kernel.NarrowLanes
	}
	return kernel.Lanes * parallel.Chunks(wanted+max(5, wanted/5), kernel.Lanes)
}

// A solver is one call of Solve.
type solver struct {
	Options
	ctx          context.Context
	zeros        int
	gap          float64
	width, lanes int

	level     *level
	block     dense.Matrix // functions on the level, orthonormal by mass, and orthogonal to the constant
	values    []float64    // their Rayleigh quotients μ, ascending
	direction kernel.Panel // of the conjugate gradients

	// These are set by measure, for each column.
	energies  []float64 // rᵀBr for the residual r and the cycle B: about the error's own value of fᵀLf
	residuals []float64 // ‖D^-½ r‖
	light     []float64 // the largest relative residual of a light vertex
	inexact   []int
}

// Solve returns the eigenpairs that follow the constant. The result's values are 1 − μ, and its vectors
// are the functions f, with fᵀDf = 1.
func Solve(ctx context.Context, g Graph, options Options) (*subspace.Result, error) {
	s := &solver{Options: options, ctx: ctx, zeros: g.Zeros, gap: g.Gap, width: blockWidth(options.Wanted)}
	s.lanes = min(s.width, kernel.Lanes)
	levels := s.coarsen(g.finest())
	if len(levels) < 2 {
		return nil, ErrUnsuited
	}
	if err := s.start(levels[len(levels)-1]); err != nil {
		return nil, err
	}
	levels[0].prepare(s.lanes, (s.edge()-max(0, s.values[0]))/4+s.edge()/100)
	for i := len(levels) - 2; i > 0; i-- {
		if err := s.moveTo(levels[i]); err != nil {
			return nil, err
		}
		for panel := range s.panels() {
			s.correct(panel, s.precondition(panel), sums{}, 2)
		}
	}
	if err := s.moveTo(levels[0]); err != nil {
		return nil, err
	}
	return s.finish()
}

func (g Graph) finest() *level {
	size := len(g.Mass)
	l := &level{size: size, mass: append(g.Mass, make([]float32, padded(size)-size)...), landing: g.Landing}
	l.links = newMatrix(size, func() func(int) []term {
		row := newSum(l.ground() + stride)
		return func(x int) []term {
			row.reset()
			if g.Teleport != nil {
				ground, weight := g.Teleport(x)
				row.Add(int32(l.ground()+ground), weight)
			}
			g.Links(x, row)
			return row.terms
		}
	})
	return l
}

// coarsen chains ever coarser levels to the finest. It returns those that are large enough to hold the block.
func (s *solver) coarsen(l *level) (levels []*level) {
	for linked := l.linked(); s.ctx.Err() == nil; l = l.coarser {
		if linked >= verticesPerColumn*s.width {
			levels = append(levels, l)
		}
		if linked <= s.width/2 { // the shift is now so large that smoothing alone will do
			break
		}
		coarser, before := l.coarsen(), linked
		linked = coarser.linked()
		if 10*linked > 9*before || coarser.links.entries() > 2*l.links.entries() {
			break
		}
		l.coarser = coarser
	}
	return levels
}

func (s *solver) panels() int { return s.width / s.lanes }

func (s *solver) panel(i int) kernel.Panel { return dense.Panel(s.block, i*s.lanes) }

// edge estimates the lowest eigenvalue that the block lacks, and that is not 0.
func (s *solver) edge() float64 {
	if s.zeros >= s.width {
		return s.gap
	}
	return s.values[s.width-1]
}

// moveTo interpolates the block to the next finer level, and takes the best vectors in its span.
func (s *solver) moveTo(l *level) error {
	coarse, block := l.coarser, dense.New(l.size, s.width)
	for i := range s.panels() {
		coarse.copy(coarse.correction, s.panel(i))
		coarse.up.multiply(l.correction, coarse.correction, 0)
		l.copy(dense.Panel(block, i*s.lanes), l.correction)
	}
	s.level, s.block, s.direction = l, block, l.newPanel(s.lanes)
	return s.rayleighRitz()
}

// rayleighRitz solves XᵀLX·C = XᵀDX·C·Θ and sets X ← X·C.
func (s *solver) rayleighRitz() error {
	const maxGrowth = 100
	if err := s.ctx.Err(); err != nil {
		return err
	}
	l := s.level
	gram, h := dense.New64(s.width, s.width), dense.New64(s.width, s.width)
	for i := range s.panels() {
		lo, hi := i*s.lanes, (i+1)*s.lanes
		fill := func(m dense.Matrix64) {
			rows := dense.Gram(dense.OfPanel(l.scratch, l.size), s.block.ColRange(0, hi))
			m.RowRange(lo, hi).ColRange(0, hi).CopyFrom(rows)
		}
		l.copy(s.direction, s.panel(i))
		l.product(l.scratch, s.direction, 1, kernel.Row{})
		fill(h)
		l.rescale(l.scratch, s.direction, l.mass)
		fill(gram)
	}
	gram.MirrorLower()
	h.MirrorLower()
	whitening := dense.Whiten(gram, 0, maxGrowth)
	whitened := dense.Product(whitening.Factor.Transposed(), dense.Product(h, whitening.Factor))
	isFinite := func(value float64) bool { return !math.IsNaN(value - value) }
	if !isFinite(slices.Max(whitening.Growth)) || !isFinite(slices.Max(whitened.Data)) {
		return ErrUnsuited
	}
	negated, rotation := dense.SymmetricEigen(whitened)
	for j, value := range negated {
		s.values[j] = -value
	}
	dense.Transform(s.block, dense.Convert[float32](dense.Product(whitening.Factor, rotation)))
	return nil
}

// finish corrects the block on the finest level until it is accurate.
func (s *solver) finish() (*subspace.Result, error) {
	const patience, gain = 3, 0.8
	var history []float64
	for {
		first := s.measure()
		excess := s.excess()
		worst := slices.Max(excess)
		history = append(history, worst)
		recent := len(history) - patience
		stalled := recent > 0 && slices.Min(history[recent:]) > gain*slices.Min(history[:recent])
		if worst <= 1 || stalled || len(history) > maxSweeps {
			return s.result()
		}
		s.sweep(first, excess, len(history))
		if err := s.rayleighRitz(); err != nil {
			return nil, err
		}
	}
}

// sweep corrects each panel that needs it. The first one is preconditioned already, and has these energies.
func (s *solver) sweep(energies sums, excess []float64, number int) {
	const overshoot, maxReduction, maxSteps = 1.5, 100, 8
	steps := 0
	for panel := range s.panels() {
		if s.Progress != nil { // two sweeps are usual
			s.Progress(int64((number-1)*s.panels()+panel), int64(max(2, number)*s.panels()))
		}
		own := excess[min(s.Wanted, panel*s.lanes):min(s.Wanted, (panel+1)*s.lanes)]
		if len(own) > 0 {
			steps = 0
			if slices.Max(own) > 1 {
				steps = maxSteps
			}
		}
		if steps == 0 || s.ctx.Err() != nil {
			continue
		}
		if panel > 0 {
			energies = s.precondition(panel)
		}
		var targets sums // spare panels take as many steps as the last wanted one
		if len(own) > 0 {
			for lane := range targets {
				targets[lane] = math.Inf(1)
			}
			for lane, factor := range own {
				targets[lane] = energies[lane] / math.Pow(min(overshoot*factor, maxReduction), 2)
			}
		}
		steps = s.correct(panel, energies, targets, steps)
	}
}

func (s *solver) result() (*subspace.Result, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	k := s.Wanted
	if !(slices.Max(s.residuals[:k]) <= s.Tolerance) {
		return nil, ErrUnsuited
	}
	found := &subspace.Result{
		Vectors:   s.block.ColRange(0, k),
		Residuals: s.residuals[:k],
		Converged: true,
		Inexact:   s.inexact,
	}
	found.Angle, found.Ambiguous = s.ritz().Angles()
	for _, value := range s.values[:k] {
		found.Values = append(found.Values, 1-value)
	}
	return found, nil
}
