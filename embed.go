package eigenpair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pbnjay/memory"

	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/subspace"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

const (
	defaultK         = 64
	defaultTeleport  = 0.1
	defaultTolerance = 1e-4
	defaultNeighbors = 10

	maxK         = 2048
	maxNeighbors = 1000
	// leastShare is the smallest weight w_x for which f(x), about 1/√w_x, stays well
	// within float32 through the solver's filters.
	leastShare = 1e-30
	// rowChunk is one task's share of a pass over vectors.
	rowChunk = 2048
)

// EmbedOptions are the settings of [Embed]. The zero value is the defaults.
type EmbedOptions struct {
	// K is the number of columns, the constant one included. The default is 64, or the
	// aligned model's. It is lowered to the number of items, with a note.
	K int
	// Teleport is the probability, below 1, that a pair is drawn at random, which keeps
	// small components from using up columns. Nil means 0.1; new(0.0) is the paper's graph.
	Teleport *float64
	// Tolerance bounds each eigenvector's residual. The default is 1e-4.
	Tolerance float64
	// Neighbors is the number of nearest rows that a table's row is paired with. The default is 10.
	Neighbors int
	// Noise, if not 0, pairs two noisy views of one row or image, in place of nearest rows. It
	// is the deviation σ of Gaussian noise on each number; pixels run from 0 to 1.
	Noise float64
	// Views is the number of views that are drawn of each row. The default is 8.
	Views int
	// Standardize scales a table's columns of numbers to variance 1.
	Standardize bool
	// Align is an earlier model. Exported vectors are turned to lie near its own.
	Align    *Model
	Seed     uint64
	Progress Progress
	// Job is set by the command line under MPI. It is nil for one process.
	Job *ranks.Job
}

// settings returns the options as a model records them, with their defaults filled in.
func (o EmbedOptions) settings() (Info, error) {
	info := Info{
		K: cmp.Or(o.K, defaultK), Teleport: *cmp.Or(o.Teleport, new(defaultTeleport)),
		Tolerance: cmp.Or(o.Tolerance, defaultTolerance), Seed: o.Seed, Recall: noFigure, Notes: []string{},
	}
	if o.K == 0 && o.Align != nil {
		info.K = o.Align.info.K
	}
	switch {
	case o.Align != nil && o.Align.encoder != nil:
		return info, badInput("--align takes a model from embed, not one from train")
	case info.K < 1:
		return info, badInput("k is %d; it must be at least 1", info.K)
	case !(info.Teleport >= 0 && info.Teleport < 1):
		return info, badInput("teleport is %g; it must be at least 0 and below 1", info.Teleport)
	case !(info.Tolerance > 0 && info.Tolerance < 1):
		return info, badInput("the tolerance is %g; it must be between 0 and 1", info.Tolerance)
	case o.Neighbors < 0 || o.Neighbors > maxNeighbors:
		return info, badInput("the number of neighbors is %d; it must be from 1 to %d", o.Neighbors, maxNeighbors)
	}
	return info, nil
}

// Embed returns the exact minimiser of the spectral contrastive loss on the input's
// graph: f(x)_i = √λ_i · v_i(x)/√w_x, for the top K eigenpairs of its normalised
// adjacency. The same input, options and seed give the same model at any thread count.
//
// If the tolerance cannot be met, the error is an [*eigen.ConvergenceError].
func Embed(ctx context.Context, input Input, options EmbedOptions) (*Model, error) {
	m, err := newModel(ctx, input, options)
	if err != nil {
		return nil, err
	}
	if err := m.solve(ctx, options.Progress); err != nil {
		return nil, err
	}
	if options.Align != nil {
		if err := m.alignWith(options.Align); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// newModel returns a model that has its ids and its graph, but no vectors yet.
func newModel(ctx context.Context, input Input, options EmbedOptions) (*Model, error) {
	info, err := options.settings()
	if err != nil {
		return nil, err
	}
	if input == nil {
		return nil, badInput("there is no input")
	}
	m, from := &Model{info: info, share: share{world: options.Job.World(), job: options.Job}}, &source{}
	if m.world == nil { // a rank's share comes from a reader, and may be empty
		if err := input.validate(); err != nil {
			return nil, err
		}
	}
	if options.Noise != 0 || options.Views != 0 {
		return newNoiseModel(ctx, input, info, options)
	}
	switch input := input.(type) {
	case *Pairs:
		m.info.Kind, m.items, from.entries = KindPairs, &collection{ids: input.IDs}, input.entries()
	case *Groups:
		if input.Kind == KindText {
			input = withSortedWords(m.world, input)
		}
		m.info.Kind, m.items, from.entries = cmp.Or(input.Kind, KindGroups), &collection{ids: input.ItemIDs}, input.entries()
		m.info.Groups, m.groups = len(input.GroupIDs), &collection{ids: input.GroupIDs}
	case *Table:
		m.info.Kind, m.items, from.cells = KindTable, &collection{ids: input.IDs}, input.Values
		m.info.Neighbors, m.info.Standardize = cmp.Or(options.Neighbors, defaultNeighbors), options.Standardize
	default:
		return nil, badInput("images need --noise, or an encoder from train")
	}
	m.info.Items = len(m.items.ids)
	if m.world != nil {
		if from.entries, err = m.numberAcrossRanks(from.entries); err != nil {
			return nil, err
		}
	}
	if err := m.checkSize(ranks.Total(m.world, len(from.entries.Row))+m.info.Items*m.info.Neighbors, from.entries.Weights != nil, 0); err != nil {
		return nil, err
	}
	if table, ok := input.(*Table); ok {
		if from.entries, err = m.pairNearestRows(ctx, table, options.Progress); err != nil {
			return nil, err
		}
	} else if options.Neighbors != 0 || options.Standardize {
		return nil, badInput("--neighbors and --standardize apply only to a table (--as table)")
	}
	m.setEntries(from)
	if n := m.vertices(); m.info.K > n {
		m.note("k is lowered from %d to %d, the number of distinct items", m.info.K, n)
		m.info.K = n
	}
	return m, nil
}

func (m *Model) note(format string, args ...any) {
	m.info.Notes = append(m.info.Notes, fmt.Sprintf(format, args...))
}

// setEntries records the input, without its weights if they are all 1.
func (m *Model) setEntries(from *source) {
	total := 0.0
	for _, weight := range from.entries.Weights {
		total += float64(weight)
	}
	m.info.Pairs, m.info.TotalWeight = ranks.Total(m.world, len(from.entries.Row)), ranks.Total(m.world, total)
	if !ranks.Any(m.world, slices.ContainsFunc(from.entries.Weights, func(weight float32) bool { return weight != 1 })) {
		from.entries.Weights, m.info.TotalWeight = nil, float64(m.info.Pairs)
	}
	m.setSource(func() (*source, error) { return from, nil })
}

// checkSize refuses a job that is past the limit on k or cannot fit in memory.
// docs/performance.md explains the formula.
func (m *Model) checkSize(pairs int, weighted bool, ghosts int) error {
	n, groups := float64(m.info.Items), float64(m.info.Groups)
	k := min(m.info.K, m.info.Items)
	if k > maxK {
		return badInput("k is %d; the limit is %d", m.info.K, maxK)
	}
	perPair := 28.0
	if weighted {
		perPair = 52
	}
	width := subspace.Width(m.info.Items, k)
	return m.checkShareOfMemory("embedding this", perPair*float64(pairs)+n*float64(4*width+270)+groups*float64(4*k+270), ghostBytes*float64(ghosts))
}

func checkMemory(job string, bytes float64) error {
	if total := float64(memory.TotalMemory()); total > 0 && bytes > total {
		return badInput("%s needs about %.1f GB of memory, and this machine has %.1f GB", job, bytes/1e9, total/1e9)
	}
	return nil
}

// solve gives the model its vectors.
func (m *Model) solve(ctx context.Context, progress Progress) error {
	if m.info.Noise != nil {
		return m.solveUnderNoise(ctx, progress)
	}
	arranging := progress.of("arranging the graph")
	arranging(0, 0)
	g, err := m.graph()
	if err != nil {
		return err
	}
	arranging(0, 0) // a caller that waits before it shows a task learns here that this one is long
	s, err := m.solveGraph(ctx, g, m.items.ids, progress)
	if err != nil {
		return err
	}
	m.items = newCollection(SideItems, m.items.ids, s.regrouped.Home(s.f), m.itemWeights(g))
	if m.groups != nil {
		m.tidy()
		means := s.regrouped.Dual().Home(s.regrouped.Across(s.f))
		for i := range means.Rows {
			means.Set(i, 0, 1) // a mean of ones, but for rounding
		}
		m.groups = newCollection(SideGroups, m.groups.ids, means, g.Dual().Weights())
	}
	m.warn(s.componentSizes, s.next)
	return nil
}

// A solution is the minimiser on one graph.
type solution struct {
	f              dense.Matrix // a row for each member
	regrouped      *graph.Graph // the graph as f follows it
	componentSizes []int32
	next           float64 // the solver's estimate of the next eigenvalue, or NaN
}

// solveGraph finds the minimiser on g, whose members have these ids, and records its spectrum.
func (m *Model) solveGraph(ctx context.Context, g *graph.Graph, ids []string, progress Progress) (*solution, error) {
	if err := m.world.Agree(m.checkLightest(g.Weights(), ids)); err != nil {
		return nil, err
	}
	var regrouped *graph.Graph
	var operator *graph.Operator
	var componentSizes []int32
	m.world.Each(2, func(_, task int) {
		if task == 0 {
			m.info.Components, componentSizes = g.Components()
			return
		}
		m.tidy()
		regrouped = g.Regrouped()
		m.tidy()
		operator = regrouped.Operator()
	})
	if m.tidy(); m.world != nil {
		source, _ := m.source() // it is in memory
		if err := m.checkSize(m.info.Pairs, source.entries.Weights != nil, operator.Ghosts()); err != nil {
			return nil, err
		}
	}

	found := &subspace.Result{Vectors: dense.New(operator.Size(), 1), Converged: true, Next: math.NaN()}
	if m.info.K > 1 {
		var err error
		checkpoint := m.checkpoint(operator)
		found, err = subspace.Solve(ctx, operator, subspace.Options{
			Wanted: m.info.K - 1, Tolerance: m.info.Tolerance, Seed: m.info.Seed, Progress: progress.of("solving"),
			World: m.world, Checkpoint: checkpoint,
		})
		if unusable, ok := errors.AsType[*tensorfile.FormatError](err); ok {
			return nil, &InputError{File: checkpoint.Path, Reason: unusable.Message + "; repeat the earlier command, or remove this file to start from the beginning"}
		}
		if err != nil {
			return nil, err
		}
		if m.job != nil {
			m.job.SentPerProduct = operator.Sent()
		}
	}
	if !found.Converged {
		return nil, &eigen.ConvergenceError{Tolerance: m.info.Tolerance, Best: &eigen.Result{Values: found.Values, Residuals: found.Residuals}}
	}
	m.info.Eigenvalues = []float64{1}
	for i, value := range found.Values {
		m.info.Eigenvalues = append(m.info.Eigenvalues, min(1, value))
		m.info.MaxResidual = max(m.info.MaxResidual, found.Residuals[i])
	}
	for _, value := range m.info.Eigenvalues[:m.rank()] {
		m.info.Loss -= value * value
	}

	m.tidy()
	return &solution{m.minimiser(operator, found.Vectors), regrouped, componentSizes, found.Next}, nil
}

func (m *Model) checkLightest(weights []float64, ids []string) error {
	if lightest := slices.Min(weights); lightest < leastShare {
		id := ids[m.memberAt(slices.Index(weights, lightest))]
		return badInput("%q holds %.1g of the weight, less than the limit of %g: use a --teleport above 0", id, lightest, leastShare)
	}
	return nil
}

// minimiser turns the eigenvectors after √w into f, with a row for each item, in the
// solver's own memory. Each column gets the sign that makes its eigenvector's cubes sum
// to a positive number.
func (m *Model) minimiser(operator *graph.Operator, eigenvectors dense.Matrix) dense.Matrix {
	columns := m.rank() - 1
	cubes := parallel.Sum(eigenvectors.Rows, rowChunk, columns, func(lo, hi int, sums []float64) {
		for i := lo; i < hi; i++ {
			for j, v := range eigenvectors.Row(i)[:len(sums)] {
				sums[j] += float64(v * v * v)
			}
		}
	})
	ranks.Sum(m.world, cubes)
	factors := make([]float32, columns)
	for j := range factors {
		factors[j] = float32(math.Copysign(math.Sqrt(m.info.Eigenvalues[j+1]), cubes[j]))
	}
	f := eigenvectors.ColRange(0, m.info.K)
	parallel.For(f.Rows, rowChunk, func(lo, hi int) {
		for i, scale := range operator.InverseRoots()[lo:hi] {
			row, carried := f.Row(lo+i), float32(1)
			for j, factor := range factors {
				row[j], carried = carried, row[j]*scale*factor
			}
			row[columns] = carried
			clear(row[columns+1:])
		}
	})
	if f = f.Rearranged(operator.Rows()); m.table != nil {
		return selectRows(f, m.table.vertex)
	}
	return f
}

func (m *Model) itemWeights(g *graph.Graph) []float64 {
	if m.table == nil {
		return g.Weights()
	}
	weights, copies := make([]float64, len(m.table.vertex)), m.table.copies()
	for i, x := range m.table.vertex {
		weights[i] = g.Weights()[x] / float64(copies[x])
	}
	return weights
}
