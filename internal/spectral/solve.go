package spectral

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"

	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/subspace"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// leastWeight is the smallest weight w_x for which f(x), about 1/√w_x, stays well within float32
// through the solver's filters.
const leastWeight = 1e-30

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
	k := min(s.K, s.Items)
	if k > MaxK {
		return fault.Limitf("k is %d; the limit is %d", s.K, MaxK)
	}
	perEntry := 28.0
	if s.Weighted {
		perEntry = 52
	}
	bytes := perEntry * float64(s.Entries)
	bytes += float64(s.Items) * float64(4*subspace.Width(s.Items, k)+perNode)
	bytes += float64(s.Groups) * float64(4*k+perNode)
	return CheckMemory(w, "embedding this", bytes, perGhost*float64(ghosts))
}

// Problem is a graph to be solved.
type Problem struct {
	Size
	Graph     *graph.Graph
	Nodes     *Nodes // the graph's vertices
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

	problem        Problem
	regrouped      *graph.Graph // the graph with its vertices in the solver's order
	f              dense.Matrix // a row for each of those
	componentSizes []int32      // for each vertex
	angle          float64      // the solver's estimate of the sine from its span to the true one
	inexact        []int        // the vertices whose vectors the solver could not make accurate
}

// Solve finds f(x)_i = √λ_i · v_i(x)/√w_x for the top K eigenpairs of the normalised adjacency.
// If the tolerance cannot be met, the error is an *eigen.ConvergenceError.
func Solve(ctx context.Context, p Problem) (*Solution, error) {
	w := p.Job.World()
	if err := w.Agree(p.checkLightest()); err != nil {
		return nil, err
	}
	s := &Solution{problem: p}
	var operator *graph.Operator
	w.Each(2, func(_, task int) {
		if task == 0 {
			s.Components, s.componentSizes = p.Graph.Components()
			return
		}
		p.freeMemory()
		s.regrouped = p.Graph.Regrouped()
		p.freeMemory()
		operator = s.regrouped.Operator()
	})
	p.freeMemory()
	if w != nil {
		if err := p.Check(w, operator.Ghosts()); err != nil {
			return nil, err
		}
	}
	found, err := p.eigenpairs(ctx, operator)
	if err != nil {
		return nil, err
	}
	s.Spectrum = Spectrum{Values: []float64{1}, Tolerance: p.Tolerance}
	for i, value := range found.Values {
		s.Values = append(s.Values, min(1, value))
		s.MaxResidual = max(s.MaxResidual, found.Residuals[i])
	}
	s.angle = found.Angle
	s.inexact = s.regrouped.HomeVertices(operator.Vertices(found.Inexact))
	p.freeMemory()
	s.f = s.minimiser(operator, found.Vectors)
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

// eigenpairs finds the K − 1 eigenpairs that follow the known first one, √w.
func (p Problem) eigenpairs(ctx context.Context, operator *graph.Operator) (*subspace.Result, error) {
	if p.K == 1 {
		return &subspace.Result{Vectors: dense.New(operator.Size(), 1)}, nil
	}
	found, err := subspace.Solve(ctx, operator, subspace.Options{
		Wanted:       p.K - 1,
		Tolerance:    p.Tolerance,
		PositiveOnly: true,
		Seed:         p.Seed,
		Progress:     p.Progress,
		World:        p.Job.World(),
		Checkpoint:   p.checkpoint(operator),
	})
	if unusable, ok := errors.AsType[*tensorfile.FormatError](err); ok {
		const remedy = "; repeat the earlier command, or remove this file to start from the beginning"
		return nil, &fault.Error{File: p.Job.Checkpoint, Reason: unusable.Message + remedy, Err: err}
	}
	if err != nil {
		return nil, err
	}
	if p.Job != nil {
		p.Job.SentPerProduct = operator.Sent()
	}
	if !found.Converged {
		best := &eigen.Result{Values: found.Values, Residuals: found.Residuals}
		return nil, &eigen.ConvergenceError{Tolerance: p.Tolerance, Best: best}
	}
	return found, nil
}

// checkpoint returns the one that the job asks for, if any, for this very graph.
func (p Problem) checkpoint(operator *graph.Operator) *subspace.Checkpoint {
	if p.Job == nil || p.Job.Checkpoint == "" {
		return nil
	}
	return &subspace.Checkpoint{
		Path:    p.Job.Checkpoint,
		Every:   p.Job.CheckpointEvery,
		Note:    p.Job.Note,
		Problem: fmt.Sprint(p.Fingerprint(), p.Groups, ranks.All(p.Job.World(), Checksum(operator.Rows()))),
	}
}

// minimiser turns the eigenvectors after √w into f, in the solver's own memory. Each column gets the
// sign that makes its eigenvector's cubes sum to a positive number.
func (s *Solution) minimiser(operator *graph.Operator, eigenvectors dense.Matrix) dense.Matrix {
	columns := s.Rank() - 1
	cubes := parallel.Sum(eigenvectors.Rows, rowChunk, columns, func(lo, hi int, sums []float64) {
		for i := lo; i < hi; i++ {
			for j, v := range eigenvectors.Row(i)[:len(sums)] {
				sums[j] += float64(v * v * v)
			}
		}
	})
	ranks.Sum(s.problem.Job.World(), cubes)
	factors := make([]float32, columns)
	for j := range factors {
		factors[j] = float32(math.Copysign(math.Sqrt(s.Values[j+1]), cubes[j]))
	}
	f := eigenvectors.ColRange(0, len(s.Values))
	parallel.For(f.Rows, rowChunk, func(lo, hi int) {
		for i, inverseRoot := range operator.InverseRoots()[lo:hi] {
			// Each column moves one to the right, to make room for the constant.
			row := f.Row(lo + i)
			for j := columns - 1; j >= 0; j-- {
				row[j+1] = row[j] * inverseRoot * factors[j]
			}
			row[0] = 1
			clear(row[columns+1:])
		}
	})
	return f.Rearranged(operator.Rows())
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
