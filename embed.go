package eigenpair

import (
	"cmp"
	"context"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const (
	defaultK         = 64
	defaultTeleport  = 0.1
	defaultTolerance = 1e-4
	defaultNeighbors = 10
	maxNeighbors     = 1000
)

// EmbedOptions are the settings of [Embed]. The zero value is the defaults.
type EmbedOptions struct {
	// K is the number of columns, the constant one included. The default is 64, or the
	// aligned model's. It is lowered to the number of items, with a note.
	K int
	// Teleport is the probability, below 1, that a pair is drawn at random, which keeps
	// small components from using up columns. Nil means 0.1, or less for a long graph,
	// such as a chain or a sheet, which 0.1 would fold. new(0.0) is the paper's graph.
	Teleport *float64
	// Tolerance bounds each eigenvector's residual. The default is 1e-4. The solver also aims
	// for a sine of 100 times this between the span of its vectors and the true one.
	Tolerance float64
	// Neighbors is the number of nearest rows that a table's row is paired with. The default is 10,
	// and less than half of the distinct rows.
	Neighbors int
	// Noise, if not 0, pairs two noisy views of one row or image, in place of nearest rows. It
	// is the deviation σ of Gaussian noise on each number; pixels run from 0 to 1.
	Noise float64
	// Views is the number of views that are drawn of each row. The default is 8.
	Views int
	// Standardize scales a table's columns of numbers to variance 1, and NoStandardize keeps their units.
	// By default they are scaled if their units seem to differ, unless Noise is set, which is in those units.
	Standardize   bool
	NoStandardize bool
	// Align is an earlier model. Exported vectors are turned to lie near its own.
	Align *Model
	// From is a model of the same data before that changed. Its vectors are the solver's start, its settings
	// are the defaults of the other options, and it is the default of Align.
	From     *Model
	Seed     uint64
	Progress Progress
	// Job is set by the command line under MPI. It is nil for one process.
	Job *ranks.Job
}

// settings returns the options as a model records them, with their defaults filled in.
func (o EmbedOptions) settings() (Info, error) {
	info := Info{
		K:         cmp.Or(o.K, defaultK),
		Teleport:  *cmp.Or(o.Teleport, new(defaultTeleport)),
		Tolerance: cmp.Or(o.Tolerance, defaultTolerance),
		Seed:      o.Seed,
		Recall:    noFigure,
		Notes:     []string{},
	}
	if o.Align != nil {
		if _, ok := o.Align.kind.(solver); !ok {
			return info, fault.Errorf("`Align` takes a model from embed, not one from train")
		}
		info.K = cmp.Or(o.K, o.Align.info.K)
	}
	switch {
	case info.K < 1:
		return info, fault.Errorf("k is %d; it must be at least 1", info.K)
	case !(info.Teleport >= 0 && info.Teleport < 1):
		return info, fault.Errorf("teleport is %g; it must be at least 0 and below 1", info.Teleport)
	case !(info.Tolerance > 0 && info.Tolerance < 1):
		return info, fault.Errorf("the tolerance is %g; it must be between 0 and 1", info.Tolerance)
	case o.Neighbors < 0 || o.Neighbors > maxNeighbors:
		return info, fault.Errorf("the number of neighbors is %d; it must be from 1 to %d", o.Neighbors, maxNeighbors)
	case o.Standardize && o.NoStandardize:
		return info, fault.Errorf("`Standardize` and `NoStandardize` contradict each other")
	case o.Noise == 0 && o.Views != 0:
		return info, fault.Errorf("`Views` needs `Noise`")
	}
	return info, nil
}

// Embed returns the exact minimiser of the spectral contrastive loss on the input's
// graph: f(x)_i = √λ_i · v_i(x)/√w_x, for the top K eigenpairs of its normalised
// adjacency. The same input, options and seed give the same model at any thread count.
//
// If the tolerance cannot be met, the error is an [*eigen.ConvergenceError].
func Embed(ctx context.Context, input Input, options EmbedOptions) (_ *Model, err error) {
	defer publish(&err)
	if options, err = options.inherit(input); err != nil {
		return nil, err
	}
	m, err := newUnsolved(ctx, input, options)
	if err == nil && options.From != nil {
		err = m.startFrom(options.From)
	}
	if err != nil {
		return nil, err
	}
	if options.Teleport == nil && options.Noise == 0 {
		if err := m.chooseTeleport(); err != nil {
			return nil, err
		}
	}
	if err := m.solve(ctx, options.Progress); err != nil {
		return nil, err
	}
	if options.Align != nil {
		return m.alignedWith(options.Align)
	}
	return m, nil
}

// newBlank checks the options and the input, and returns a model that has only its settings.
func newBlank(input Input, options EmbedOptions) (*Model, error) {
	info, err := options.settings()
	if err != nil {
		return nil, err
	}
	m := &Model{info: info, job: options.Job}
	if input != nil {
		m.dialect = input.dialect()
	}
	if m.world() == nil {
		return m, validateInput(input)
	}
	// A rank's part of the input comes from a reader, and may be empty.
	switch input.(type) {
	case *Pairs, *Groups:
		return m, nil
	}
	return nil, fault.Errorf("`Job` takes pairs, groups, baskets or text, not a table or features")
}

// newUnsolved chooses the kind. It returns a model that has its ids and its graph, but no vectors yet.
func newUnsolved(ctx context.Context, input Input, options EmbedOptions) (*Model, error) {
	m, err := newBlank(input, options)
	if err != nil {
		return nil, err
	}
	if options.Noise != 0 {
		k, err := m.startNoise(input, options)
		if err != nil {
			return nil, err
		}
		return k.draw(ctx, m, options.Noise, options.Seed, options.Progress)
	}
	switch input := input.(type) {
	case *Pairs:
		err = cmp.Or(m.startPairs(input), options.refuseTableOptions())
	case *Groups:
		err = cmp.Or(m.startGroups(input), options.refuseTableOptions())
	case *PairsWithFeatures:
		err = m.startFeatures(ctx, input, options)
	case *Table:
		err = m.startTable(ctx, input.plain(), options)
	default:
		err = fault.Errorf("images need `Noise`, or an encoder from train")
	}
	if err != nil {
		return nil, err
	}
	m.lowerK(m.items.Vertices(), "items")
	return m, nil
}

func (o EmbedOptions) refuseTableOptions() error {
	if o.Neighbors != 0 || o.Standardize || o.NoStandardize {
		return fault.Errorf("`Neighbors`, `Standardize` and `NoStandardize` apply only to a table (`ReadTable`)")
	}
	return nil
}

// startGraph records a list of entries, once it is known to fit. Under MPI it returns this rank's shard.
func (m *Model) startGraph(input spectral.Input) (spectral.Input, error) {
	if w := m.world(); w != nil {
		var err error
		input, err = input.Distribute(w)
		if err != nil {
			return input, err
		}
	}
	m.info.Items = input.Items.Count()
	if input.Groups != nil {
		m.info.Groups = input.Groups.Count()
	}
	m.setInput(source{entries: input.Entries})
	return input, m.size(input.Entries).Check(m.world(), 0)
}

func (m *Model) size(entries graph.Entries) spectral.Size {
	return spectral.Size{
		Items:    m.info.Items,
		Groups:   m.info.Groups,
		Entries:  m.info.Pairs,
		K:        m.info.K,
		Weighted: entries.Weights != nil,
	}
}

// lowerK keeps k within the number of distinct things.
func (m *Model) lowerK(distinct int, things string) {
	if m.info.K > distinct {
		m.notes().Addf("k is lowered from %d to %d, the number of distinct %s", m.info.K, distinct, things)
		m.info.K = distinct
	}
}

// chooseTeleport lowers an unsolved model's teleport if its graph is long, and says so.
func (m *Model) chooseTeleport() error {
	usual, err := m.graph()
	if err != nil {
		return err
	}
	chosen := usual.Shape().Teleport(m.info.Teleport)
	if chosen == m.info.Teleport {
		return nil
	}
	m.notes().Addf("the graph is long, like a chain or a sheet, so `Teleport` is %g; the usual %g would fold it",
		chosen, m.info.Teleport)
	m.info.Teleport = chosen
	g := usual.WithTeleport(chosen)
	m.graph = func() (*graph.Graph, error) { return g, nil }
	return nil
}

// A solver is a kind whose vectors are the eigenvectors of its graph.
type solver interface {
	// solve gives an unsolved model its vectors.
	solve(ctx context.Context, m *Model, progress Progress) error
}

func (m *Model) solve(ctx context.Context, progress Progress) error {
	return m.kind.(solver).solve(ctx, m, progress)
}

func (embedded) solve(ctx context.Context, m *Model, progress Progress) error {
	solution, err := m.solveOn(ctx, m.items, progress)
	if err != nil {
		return err
	}
	var groups *spectral.Nodes
	if m.groups != nil {
		groups = solution.GroupMeans(m.groups.Nodes)
	}
	m.setVectors(solution.Nodes, groups)
	m.noteHeaviest()
	solution.NoteSmallComponents(m.notes())
	solution.NoteLastColumns(m.notes())
	solution.NoteInexact(m.notes(), "items")
	return nil
}

// solveOn finds the minimiser on the graph of one side, and records its spectrum.
func (m *Model) solveOn(ctx context.Context, on *collection, progress Progress) (*spectral.Solution, error) {
	arranging := progress.of("arranging the graph")
	arranging(0, 0)
	g, err := m.graphOn(on)
	if err != nil {
		return nil, err
	}
	arranging(0, 0)        // a caller that waits before it shows a task learns here that this one is long
	input, _ := m.source() // the graph was made from it
	solution, err := spectral.Solve(ctx, spectral.Problem{
		Size:      m.size(input.entries),
		Graph:     g,
		Nodes:     on.Nodes,
		Earlier:   m.earlier,
		Tolerance: m.info.Tolerance,
		Seed:      m.info.Seed,
		Progress:  progress.of("solving"),
		Job:       m.job,
		Fingerprint: func() uint32 {
			return spectral.Fingerprint(m.world(), input.entries, string(on.side), m.info.Teleport)
		},
	})
	if err != nil {
		return nil, err
	}
	m.earlier = nil
	if solution.Spares != nil {
		m.attach((*spares)(solution.Spares))
	}
	m.info.Components = solution.Components
	m.info.Eigenvalues = solution.Values
	m.info.MaxResidual = solution.MaxResidual
	m.info.Loss = solution.Loss()
	return solution, nil
}

func (m *Model) noteHeaviest() {
	m.items.NoteHeaviest(m.notes(), "item")
	if m.groups != nil {
		m.groups.NoteHeaviest(m.notes(), "group")
	}
}
