package eigenpair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/holdout"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/stats"
)

// The settings that a sweep tries.
var (
	sweptK         = []int{2, 4, 8, 16, 32, 64, 128, 256}
	sweptTeleport  = []float64{0, 0.03, 0.1, 0.3}
	sweptNeighbors = []int{5, 10, 20}
)

// SweepOptions are the settings of [Sweep].
type SweepOptions struct {
	On            Side // what the labels name; by default the side that their ids fit
	Standardize   bool // as in [EmbedOptions]
	NoStandardize bool // likewise
	// Noise, if not nil, has levels of [EmbedOptions.Noise] to compare, in place of neighbours and
	// teleports. If it is empty, or nil with Views or with images, they are chosen from the data.
	Noise    []float64
	Views    int
	Seed     uint64
	Progress Progress
}

// SweepResult compares settings of [Embed].
type SweepResult struct {
	Measure Measure `json:"measure"`
	// Baseline is the measure's value without an embedding: the majority class's fraction, or ½.
	Baseline    float64      `json:"baseline"`
	TestSize    int          `json:"test_size"` // the labels, or held-out pairs, behind each score
	Settings    []Setting    `json:"settings"`  // by neighbours, then teleport, then k
	Recommended Setting      `json:"recommended"`
	NoiseLevels []NoiseLevel `json:"noise_levels,omitempty"` // from the least
	Notes       []string     `json:"notes"`
}

// Measure names what a sweep scores.
type Measure string

// The measures. Higher is better.
const (
	// Accuracy is the probe's, by nested cross-validation.
	Accuracy Measure = "accuracy"
	// PairAUC is the probability that a held-out pair is more similar than a random one.
	PairAUC Measure = "pair_auc"
)

// Setting is one choice of options, with its score.
type Setting struct {
	K         int     `json:"k"`
	Teleport  float64 `json:"teleport"`
	Neighbors int     `json:"neighbors"` // 0 unless the input is a table
	Noise     float64 `json:"noise,omitempty"`
	Score     float64 `json:"score"`
}

// Sweep tries dimensions, teleports and, for a table, numbers of neighbours, and recommends
// the best. It solves once for each graph, since fewer columns are a prefix of more. With
// labels it scores a linear probe, and with nil labels how well held-out pairs are told
// from random ones. The loss would not do: it is best with no augmentation at all.
func Sweep(ctx context.Context, input Input, labels []Label, options SweepOptions) (_ *SweepResult, err error) {
	defer publish(&err)
	s := &sweeper{SweepResult: &SweepResult{Notes: []string{}}, labels: labels, options: options}
	if _, isImages := input.(*Images); isImages || options.Noise != nil || options.Views != 0 {
		err = s.sweepNoise(ctx, input)
	} else {
		err = s.sweepGraphs(ctx, input)
	}
	if err != nil {
		return nil, err
	}
	return s.SweepResult, nil
}

// A sweeper fills in the result of a sweep.
type sweeper struct {
	*SweepResult
	options SweepOptions
	labels  []Label
	pairs   holdout.Test // what is scored if there are no labels
	trials  float64      // the independent trials that the labels are worth
}

func (s *sweeper) notes() *fault.Notes { return (*fault.Notes)(&s.Notes) }

// sweepGraphs tries each teleport with, for a table, each number of neighbours.
func (s *sweeper) sweepGraphs(ctx context.Context, input Input) error {
	widest := EmbedOptions{
		K:             slices.Max(sweptK),
		Standardize:   s.options.Standardize,
		NoStandardize: s.options.NoStandardize,
		Seed:          s.options.Seed,
		Progress:      s.options.Progress,
	}
	neighborCounts := []int{0}
	if _, isTable := input.(*Table); isTable {
		widest.Neighbors = slices.Max(sweptNeighbors)
		neighborCounts = sweptNeighbors
	}
	base, err := newUnsolved(ctx, input, widest)
	if err != nil {
		return err
	}
	if base.info.Standardize && !s.options.Standardize {
		s.notes().Addf("columns of numbers are scaled to variance 1, as embed would; `NoStandardize` keeps their units")
	}
	whole, _ := base.source() // it is in memory
	// isAmong reports whether an entry is among its row's nearest so many. A row's entries are consecutive.
	isAmong := func(entry, neighbors int) bool {
		return neighbors == 0 || entry%(base.info.Pairs/base.items.Vertices()) < neighbors
	}
	stays, err := s.holdOut(base, whole.entries, func(entry int) bool { return isAmong(entry, neighborCounts[0]) })
	if err != nil {
		return err
	}
	if given, ok := input.(*PairsWithFeatures); ok && s.labels == nil { // held-out pairs must not shape the graph
		kept := spectral.SelectEntries(whole.entries, stays)
		pairs := &Pairs{IDs: given.Pairs.IDs, First: kept.Row, Second: kept.Col, Weights: kept.Weights}
		if err := base.startFeatures(ctx, &PairsWithFeatures{pairs, given.Features}, widest); err != nil {
			return err
		}
		rest, _ := base.source()
		whole.features = rest.features
	}
	report := s.options.Progress.of("sweeping")
	for i, neighbors := range neighborCounts {
		kept := spectral.SelectEntries(whole.entries, func(entry int) bool {
			return isAmong(entry, neighbors) && stays(entry)
		})
		for j, teleport := range sweptTeleport {
			report(int64(i*len(sweptTeleport)+j), int64(len(neighborCounts)*len(sweptTeleport)))
			m := *base
			m.info.Teleport = teleport
			m.info.Neighbors = neighbors
			m.info.Notes = nil
			m.setInput(source{entries: kept, cells: whole.cells, features: whole.features})
			if err := s.try(ctx, &m, Setting{Teleport: teleport, Neighbors: neighbors}); err != nil {
				return err
			}
		}
	}
	return s.recommend()
}

// holdOut sets eligible pairs aside to be scored, unless there are labels. It returns a test for the entries that stay.
func (s *sweeper) holdOut(m *Model, entries graph.Entries, eligible func(int) bool) (stays func(int) bool, err error) {
	if s.labels != nil {
		return func(int) bool { return true }, nil
	}
	key := random.NewKey(s.options.Seed, "held-out pairs")
	held, stays := holdout.Choose(entries, m.info.Groups, m.items.Vertices(), eligible, key)
	if len(held) < 2 {
		return nil, fault.Errorf("%d pairs are too few to hold some out; give labels", len(entries.Row))
	}
	s.setPairs(held, key)
	return stays, nil
}

func (s *sweeper) setPairs(pairs [][2]int32, key random.Key) {
	s.pairs = holdout.NewTest(pairs, key.Stream())
	s.Measure = PairAUC
	s.Baseline = 0.5
	s.TestSize = len(pairs)
}

// try solves one graph and scores each number of columns, up to the first that holds all its
// positive eigenvalues. The setting describes the graph.
func (s *sweeper) try(ctx context.Context, m *Model, setting Setting) error {
	err := m.solve(ctx, nil)
	if errors.Is(err, spectral.ErrTooLight) {
		err = spectral.ErrTooLight // without the advice, which is for Embed
	}
	if _, stalled := errors.AsType[*eigen.ConvergenceError](err); stalled || errors.Is(err, spectral.ErrTooLight) {
		option := fmt.Sprintf("teleport %g", setting.Teleport)
		if setting.Noise != 0 {
			option = fmt.Sprintf("noise %g", setting.Noise)
		}
		s.notes().Addf("%s is left out: %v", option, err)
		return nil
	}
	if err != nil {
		return err
	}
	if s.labels != nil && len(s.Settings) == 0 { // as Probe would: on very few columns, any codes may look ordered
		if _, err := m.leading(min(defaultK, m.info.K)).match(s.labels, s.options.On, false); err != nil {
			return err
		}
	}
	for _, k := range sweptK {
		setting.K = min(k, m.info.K)
		setting.Score, err = s.score(ctx, m.leading(setting.K))
		if err != nil {
			return err
		}
		s.Settings = append(s.Settings, setting)
		if k >= m.spectrum().Rank() {
			break
		}
	}
	return nil
}

// leading returns the model with only its first k columns.
func (m *Model) leading(k int) *Model {
	narrow := func(c *collection) *spectral.Nodes {
		if c == nil {
			return nil
		}
		return c.With(c.Vectors.ColRange(0, k).Clone(), c.Weights)
	}
	return m.withVectors(m.info.Eigenvalues[:k], narrow(m.items), narrow(m.groups))
}

func (s *sweeper) score(ctx context.Context, m *Model) (float64, error) {
	if s.labels != nil {
		return s.scoreLabels(ctx, m)
	}
	// A pair joins the last side with the first: a group with an item, or two of the only side.
	sides := m.sides()
	units := func(c *collection) dense.Matrix { return m.spectrum().Units(c.VertexVectors()) }
	return s.pairs.AUC(units(sides[len(sides)-1]), units(sides[0])), nil
}

// scoreLabels returns the cross-validated accuracy of a linear probe.
func (s *sweeper) scoreLabels(ctx context.Context, m *Model) (float64, error) {
	plain := ProbeOptions{On: s.options.On, NoSmoothing: true, NoFeatures: true, Seed: s.options.Seed}
	plain.TrustLabels = true // they have been checked
	job, err := m.newProbeJob(ctx, s.labels, plain)
	if err != nil {
		return 0, err
	}
	job.problem.Uncalibrated = true
	trainer, err := probe.NewTrainer(ctx, job.problem)
	if err != nil {
		return 0, err
	}
	figures, err := trainer.CrossValidate(ctx, probe.NoClass)
	if err != nil {
		return 0, err
	}
	if figures.Scored == 0 {
		return 0, fault.Errorf("no class has the two labels that cross-validation needs; " +
			"without labels, sweep scores held-out pairs")
	}
	if s.TestSize == 0 {
		result := job.result(figures)
		s.Measure = Accuracy
		s.Baseline = float64(result.BaselineAccuracy)
		s.TestSize = result.TestSize
		s.Notes = append(s.Notes, result.Notes...)
		s.trials = job.trials(figures)
	}
	return float64(figures.Right) / float64(figures.Scored), nil
}

// recommend picks the best score and, among equals, the smallest k and then the defaults.
func (s *sweeper) recommend() error {
	if len(s.Settings) == 0 {
		return errors.New("the eigensolver converged for none of the settings")
	}
	s.Recommended = slices.MaxFunc(s.Settings, func(a, b Setting) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(b.K, a.K), cmp.Compare(a.defaults(), b.defaults()))
	})
	if s.Measure == Accuracy && s.mayBeLuck() {
		s.notes().Addf("among %d settings, luck alone could lift the best this far above the baseline: "+
			"label more before you trust its score", len(s.Settings))
	} else {
		s.notes().Addf("the best of %d scores on the same held-out data is a little optimistic", len(s.Settings))
	}
	return nil
}

// mayBeLuck reports whether the best accuracy fails to beat the baseline, allowing for how many were tried.
func (s *sweeper) mayBeLuck() bool {
	least, _ := stats.IntervalOf(s.Recommended.Score, s.trials, 1-0.1/float64(len(s.Settings)))
	return least <= s.Baseline
}

// defaults counts the options that have their default value.
func (s Setting) defaults() (count int) {
	if s.Teleport == defaultTeleport {
		count++
	}
	if s.Neighbors == defaultNeighbors {
		count++
	}
	return count
}
