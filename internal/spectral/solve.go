package spectral

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// leastWeight is the smallest weight w_x for which f(x), about 1/√w_x, stays well within float32
// through the solver's filters.
const leastWeight = 1e-30

// maxCopied is the most entries of the vectors that are copied, which is faster than rearranging them in place.
const maxCopied = 1 << 22

// ErrTooLight is the cause of the error for a vertex that weighs less than that.
var ErrTooLight = fmt.Errorf("an item's weight is %w", fault.ErrLimit)

// Size is what the memory of an embedding depends on. The counts are those of all ranks.
type Size struct {
	Items, Groups, Entries, K int
	Weighted                  bool
}

// Check refuses a job that is past the limit on k or cannot fit in memory. Ghosts are the rows of
// other ranks that this one keeps a copy of. docs/performance.md explains the formula.
func (s Size) Check(w *ranks.World, ghosts int) error {
	const perNode, perGhost = 270, 136
	const leastWidth = 32 // the multilevel method takes what a narrow block saves
	k := min(s.K, s.Items)
	if k > MaxK {
		return fault.Limitf("k is %d; the limit is %d", s.K, MaxK)
	}
	perEntry := 28.0
	if s.Weighted {
		perEntry = 52
	}
	bytes := perEntry * float64(s.Entries)
	bytes += float64(s.Items) * float64(4*max(leastWidth, subspace.Width(s.Items, k))+perNode)
	bytes += float64(s.Groups) * float64(4*k+perNode)
	return CheckMemory(w, "embedding this", bytes, perGhost*float64(ghosts))
}

// Problem is a graph to be solved.
type Problem struct {
	Size
	Graph     *graph.Graph
	Nodes     *Nodes   // the graph's vertices
	Earlier   *Earlier // nil, or where to start; the multilevel method has a start of its own
	Tolerance float64
	Seed      uint64
	Progress  func(done, total int64)
	Job       *ranks.Job
	// Fingerprint names the graph in the job's checkpoint.
	Fingerprint func() uint32
}

// Solution is the minimiser on one graph.
type Solution struct {
	Spectrum
	Nodes       *Nodes // those of the problem, with their vectors and weights
	MaxResidual float64
	Components  int
	Spares      *Spares // nil for none

	problem        Problem
	regrouped      *graph.Graph // the graph with its vertices in the solver's order
	f              dense.Matrix // a row for each of those
	componentSizes []int32      // for each vertex
	angle          float64      // the solver's estimate of the sine from its span to the true one
	isLong         bool         // whether the graph is
	unresolved     bool         // whether the leading eigenvalues are closer than the method can tell apart
	inexact        []int        // the vertices whose vectors the solver could not make accurate
}

// Solve finds f(x)_i = √λ_i · v_i(x)/√w_x for the top K eigenpairs of the normalised adjacency.
// If the tolerance cannot be met, the error is an *eigen.ConvergenceError.
func Solve(ctx context.Context, p Problem) (*Solution, error) {
	if err := p.Job.World().Agree(p.checkLightest()); err != nil {
		return nil, err
	}
	s := &Solution{problem: p, isLong: p.Graph.Shape().Long}
	found, err := s.findEigenpairs(ctx)
	if err != nil {
		return nil, err
	}
	s.Spectrum = Spectrum{Values: []float64{1}, Tolerance: p.Tolerance}
	for i, value := range found.Values {
		s.Values = append(s.Values, min(1, value))
		s.MaxResidual = max(s.MaxResidual, found.Residuals[i])
	}
	s.angle = found.Angle
	s.inexact = found.Inexact
	s.Spares = s.spares(found)
	p.freeMemory()
	s.f = s.minimiser(found)
	repeats := p.Nodes.Repeats
	s.Nodes = p.Nodes.With(repeats.Expand(s.regrouped.Home(s.f)), repeats.Divide(p.Graph.Weights()))
	return s, nil
}

func (p Problem) checkLightest() error {
	weights := p.Graph.Weights()
	lightest := slices.Min(weights)
	if lightest >= leastWeight {
		return nil
	}
	id := p.Nodes.IDs[p.Nodes.FirstAt(slices.Index(weights, lightest))]
	reason := fmt.Sprintf("%q holds %.1g of the weight, less than the limit of %g: use a `Teleport` above 0",
		id, lightest, leastWeight)
	return &fault.Error{Reason: reason, Err: ErrTooLight}
}

// freeMemory gives back what a rank's last stage has left, since memory is what ranks are short of.
func (p Problem) freeMemory() {
	if w := p.Job.World(); w != nil && p.Entries/w.Size() > 1<<18 {
		debug.FreeOSMemory()
	}
}

// minimiser turns the eigenvectors after √w into f, in the solver's own memory if that is large.
// Each column gets the sign that makes its eigenvector's cubes sum to a positive number.
func (s *Solution) minimiser(found *eigenpairs) dense.Matrix {
	eigenvectors, columns := found.Vectors, s.Rank()-1
	scaleOf := func(scales []float32, row int) float32 {
		if scales == nil {
			return 1
		}
		return scales[row]
	}
	cubes := parallel.Sum(eigenvectors.Rows, rowChunk, columns, func(lo, hi int, sums []float64) {
		for i := lo; i < hi; i++ {
			scale := scaleOf(found.toVector, i)
			for j, v := range eigenvectors.Row(i)[:len(sums)] {
				v *= scale
				sums[j] += float64(v * v * v)
			}
		}
	})
	ranks.Sum(s.problem.Job.World(), cubes)
	factors := make([]float32, columns)
	for j := range factors {
		factors[j] = float32(math.Copysign(math.Sqrt(s.Values[j+1]), cubes[j]))
	}
	inPlace := eigenvectors.ColRange(0, len(s.Values))
	f, isCopied := inPlace, inPlace.Cols <= kernel.Lanes || inPlace.Rows*inPlace.Cols <= maxCopied
	if isCopied {
		f = dense.New(f.Rows, f.Cols)
	}
	parallel.For(f.Rows, rowChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			from := i
			if isCopied {
				from = int(found.rows[i])
			}
			// Each column moves one to the right, to make room for the constant.
			row, scale := f.Row(i), scaleOf(found.toFunction, from)
			vector, moved := inPlace.Row(from)[:len(factors)], row[1:][:len(factors)]
			for j := len(factors) - 1; j >= 0; j-- {
				moved[j] = vector[j] * scale * factors[j]
			}
			row[0] = 1
			clear(row[columns+1:])
		}
	})
	if isCopied {
		return f
	}
	return f.Rearranged(found.rows)
}

// GroupMeans takes the groups of a graph that was solved on its items. It gives each the mean of its
// items' vectors, teleport included.
func (s *Solution) GroupMeans(groups *Nodes) *Nodes {
	s.problem.freeMemory()
	means := s.regrouped.Dual().Home(s.regrouped.Across(s.f))
	for i := range means.Rows {
		means.Set(i, 0, 1) // a mean of ones, but for rounding
	}
	return groups.With(means, s.problem.Graph.Dual().Weights())
}

// ItemsFromGroups takes the items of a graph that was solved on its groups, and returns both sides
// as if it had been solved on the items. A group's h is √λ times its solved vector. An item's f is the
// mean of that vector over its groups, divided by √λ. The solution's own vectors are overwritten.
func (s *Solution) ItemsFromGroups(unsolved *Nodes) (items, groups *Nodes) {
	f := s.problem.Graph.Across(s.Nodes.VertexVectors())
	s.ScaleColumns(f, func(value float64) float64 { return 1 / math.Sqrt(value) })
	s.ScaleColumns(s.Nodes.Vectors, math.Sqrt)
	return unsolved.With(f, s.problem.Graph.Dual().Weights()), s.Nodes
}
