package spectral

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/multilevel"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/subspace"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

var errTooLongForRanks = fault.Limitf("the graph is so long, like a chain or a large mesh, " +
	"that ranks cannot tell its leading eigenvectors apart: embed it without `Job`")

// eigenpairs are the K − 1 that follow the known first one, as a method leaves them.
type eigenpairs struct {
	*subspace.Result         // its Inexact lists vertices
	rows             []int32 // the row of Vectors that holds each vertex
	// A row times toVector is one of the eigenvectors v, and times toFunction one of v/√w. Nil is 1.
	toVector, toFunction []float32
}

// findEigenpairs chooses a method. It also sets the components, and the graph that the vertices are those of.
func (s *Solution) findEigenpairs(ctx context.Context) (*eigenpairs, error) {
	p := s.problem
	if p.K > 1 && p.Graph.TooLongForRanks() {
		return nil, errTooLongForRanks
	}
	if p.K > 1 && p.Graph.SuitsMultilevel(p.K-1) {
		if found, err := s.byLevels(ctx); !errors.Is(err, multilevel.ErrUnsuited) {
			return found, err
		}
	}
	return s.byFilters(ctx)
}

func (s *Solution) byLevels(ctx context.Context) (*eigenpairs, error) {
	p := s.problem
	s.regrouped = p.Graph
	s.Components, s.componentSizes = p.Graph.Components()
	options := multilevel.Options{Wanted: p.K - 1, Tolerance: p.Tolerance, Seed: p.Seed, Progress: p.Progress}
	bipartite := p.Graph.Dual() != nil
	if bipartite { // one side's residual, after two hops, is at most twice that of both sides after one
		options.Tolerance /= 2
	}
	laplacian, rows := p.Graph.Laplacian()
	result, err := multilevel.Solve(ctx, laplacian, options)
	if err != nil {
		return nil, err
	}
	found := &eigenpairs{Result: result, rows: rows, toVector: make([]float32, len(rows))}
	inexactRows := result.Inexact
	found.Inexact = nil
	for x, row := range rows {
		if _, is := slices.BinarySearch(inexactRows, int(row)); is {
			found.Inexact = append(found.Inexact, x)
		}
	}
	if bipartite {
		if err := found.keepOneSide(); err != nil {
			return nil, err
		}
	}
	for x, weight := range p.Graph.Weights() {
		found.toVector[found.rows[x]] = float32(math.Sqrt(weight))
	}
	return found, nil
}

// keepOneSide turns the eigenpairs of a bipartite graph into those of two hops from the side that has rows.
func (e *eigenpairs) keepOneSide() error {
	k := len(e.Values)
	if e.Values[k-1] < 0.5 { // the two sides share a function's length equally only if its eigenvalue is clear of 0
		return multilevel.ErrUnsuited
	}
	for j := range k {
		e.Values[j] *= e.Values[j]
		e.Residuals[j] *= 2
	}
	e.Vectors = e.Vectors.ColRange(0, k+1).SelectRows(e.rows).ColRange(0, k)
	for x := range e.rows {
		e.rows[x] = int32(x)
	}
	return nil
}

func (s *Solution) byFilters(ctx context.Context) (*eigenpairs, error) {
	p, w := s.problem, s.problem.Job.World()
	var operator *graph.Operator
	w.Each(2, func(_, task int) {
		if task == 0 {
			s.Components, s.componentSizes = p.Graph.Components()
			return
		}
		p.freeMemory()
		s.regrouped = p.Graph.Regrouped()
		p.freeMemory()
		operator = s.regrouped.Operator(subspace.Width(s.regrouped.Owners().Total(), p.K-1))
	})
	p.freeMemory()
	if w != nil {
		if err := p.Check(w, operator.Ghosts()); err != nil {
			return nil, err
		}
	}
	result, err := p.filter(ctx, operator)
	if err != nil {
		return nil, err
	}
	const leastGap = 1e-6     // between 1 and an eigenvalue, that float32 resolves
	first := s.Components - 1 // the first column that is more than a choice of components
	s.unresolved = s.isLong && first < len(result.Values) && 1-result.Values[first] < leastGap
	if s.unresolved && w != nil {
		return nil, errTooLongForRanks
	}
	result.Inexact = s.regrouped.HomeVertices(operator.Vertices(result.Inexact))
	return &eigenpairs{Result: result, rows: operator.Rows(), toFunction: operator.InverseRoots()}, nil
}

// filter runs the subspace iteration.
func (p Problem) filter(ctx context.Context, operator *graph.Operator) (*subspace.Result, error) {
	if p.K == 1 {
		return &subspace.Result{Vectors: dense.New(operator.Size(), 1)}, nil
	}
	found, err := subspace.Solve(ctx, operator, subspace.Options{
		Wanted:     p.K - 1,
		Tolerance:  p.Tolerance,
		Walk:       true,
		Seed:       p.Seed,
		Progress:   p.Progress,
		World:      p.Job.World(),
		Checkpoint: p.checkpoint(operator),
		Start:      p.start(operator),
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
