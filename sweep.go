package eigenpair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/graph"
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
	On          Side // what the labels name; by default the side that their ids fit
	Standardize bool // as in [EmbedOptions]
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
	// Baseline is the measure's value without an embedding: the majority class's share, or ½.
	Baseline    float64      `json:"baseline"`
	TestSize    int          `json:"test_size"` // the labels, or held-out pairs, behind each score
	Settings    []Setting    `json:"settings"`  // by neighbours, then teleport, then k
	Recommended Setting      `json:"recommended"`
	NoiseLevels []NoiseLevel `json:"noise_levels,omitempty"` // from the least
	Notes       []string     `json:"notes"`

	trials float64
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

// A judge scores embeddings of the pairs that it leaves to them.
type judge struct {
	keeps func(entry int) bool
	score func(*Model) (float64, error)
}

// Sweep tries dimensions, teleports and, for a table, numbers of neighbours, and recommends
// the best. It solves once for each graph, since fewer columns are a prefix of more. With
// labels it scores a linear probe, and with nil labels how well held-out pairs are told
// from random ones. The loss would not do: it is best with no augmentation at all.
func Sweep(ctx context.Context, input Input, labels []Label, options SweepOptions) (*SweepResult, error) {
	if _, isImages := input.(*Images); isImages || options.Noise != nil || options.Views != 0 {
		return sweepNoise(ctx, input, labels, options)
	}
	widest, neighborCounts := EmbedOptions{K: slices.Max(sweptK), Standardize: options.Standardize, Seed: options.Seed, Progress: options.Progress}, []int{0}
	if _, isTable := input.(*Table); isTable {
		widest.Neighbors, neighborCounts = slices.Max(sweptNeighbors), sweptNeighbors
	}
	base, err := newModel(ctx, input, widest)
	if err != nil {
		return nil, err
	}
	from, err := base.source()
	if err != nil {
		return nil, err
	}
	// within reports whether an entry is among its row's nearest so many.
	within := func(entry, neighbors int) bool {
		return neighbors == 0 || entry%(base.info.Pairs/base.vertices()) < neighbors
	}
	result := &SweepResult{Notes: []string{}}
	j := result.judgeByLabels(ctx, labels, options)
	if labels == nil {
		if j, err = result.judgeByPairs(base, from.entries, func(entry int) bool { return within(entry, neighborCounts[0]) }); err != nil {
			return nil, err
		}
	}
	report, done := options.Progress.of("sweeping"), 0
	for _, neighbors := range neighborCounts {
		kept := selectEntries(from.entries, func(entry int) bool { return within(entry, neighbors) && j.keeps(entry) })
		for _, teleport := range sweptTeleport {
			report(int64(done), int64(len(neighborCounts)*len(sweptTeleport)))
			m := *base
			m.info.Teleport, m.info.Neighbors, m.info.Notes = teleport, neighbors, nil
			m.setEntries(&source{entries: kept, cells: from.cells})
			if err := result.try(ctx, &m, j); err != nil {
				return nil, err
			}
			done++
		}
	}
	return result, result.recommend()
}

func selectEntries(all graph.Entries, keep func(entry int) bool) (kept graph.Entries) {
	for i, row := range all.Row {
		if keep(i) {
			kept.Row, kept.Col = append(kept.Row, row), append(kept.Col, all.Col[i])
			if all.Weights != nil {
				kept.Weights = append(kept.Weights, all.Weights[i])
			}
		}
	}
	return kept
}

// try solves one graph and scores each number of columns, up to the first that holds
// all its positive eigenvalues.
func (r *SweepResult) try(ctx context.Context, m *Model, j judge) error {
	err := m.solve(ctx, nil)
	if _, stalled := errors.AsType[*eigen.ConvergenceError](err); stalled {
		option, value := "teleport", m.info.Teleport
		if m.info.Noise != nil {
			option, value = "noise", m.info.Noise.Sigma
		}
		r.Notes = append(r.Notes, fmt.Sprintf("%s %g is left out: %v", option, value, err))
		return nil
	}
	for i := 0; err == nil && (i == 0 || i < len(sweptK) && sweptK[i-1] < m.rank()); i++ {
		setting := Setting{K: min(sweptK[i], m.info.K), Teleport: m.info.Teleport, Neighbors: m.info.Neighbors}
		leading := m.withVectors(m.items.vectors.ColRange(0, setting.K).Clone(), m.info.Eigenvalues[:setting.K])
		if m.groups != nil {
			leading.groups = newCollection(SideGroups, m.groups.ids, m.groups.vectors.ColRange(0, setting.K).Clone(), m.groups.weights)
		}
		setting.Score, err = j.score(leading)
		r.Settings = append(r.Settings, setting)
	}
	return err
}

// recommend picks the best score and, among equals, the smallest k and then the defaults.
func (r *SweepResult) recommend() error {
	if len(r.Settings) == 0 {
		return errors.New("the eigensolver converged for none of the settings")
	}
	usual := func(s Setting) (count int) {
		if s.Teleport == defaultTeleport {
			count++
		}
		if s.Neighbors == defaultNeighbors {
			count++
		}
		return count
	}
	r.Recommended = slices.MaxFunc(r.Settings, func(a, b Setting) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(b.K, a.K), cmp.Compare(usual(a), usual(b)))
	})
	// The best of many scores beats the baseline by luck alone.
	if r.Measure == Accuracy && r.isLuck() {
		r.Notes = append(r.Notes, fmt.Sprintf("among %d settings, luck alone could lift the best this far above the baseline: label more before you trust its score", len(r.Settings)))
		return nil
	}
	r.Notes = append(r.Notes, fmt.Sprintf("the best of %d scores on the same held-out data is a little optimistic", len(r.Settings)))
	return nil
}

func (r *SweepResult) isLuck() bool {
	least, _ := stats.IntervalOf(r.Recommended.Score, r.trials, 1-0.1/float64(len(r.Settings)))
	return least <= r.Baseline
}

func (r *SweepResult) judgeByLabels(ctx context.Context, labels []Label, options SweepOptions) judge {
	r.Measure = Accuracy
	return judge{keeps: func(int) bool { return true }, score: func(m *Model) (float64, error) {
		probe, err := m.Probe(ctx, labels, ProbeOptions{On: options.On, NoSmoothing: true, Seed: options.Seed})
		if err != nil {
			return 0, err
		}
		if !probe.Accuracy.Known() {
			return 0, badInput("no class has the two labels that cross-validation needs; without labels, sweep scores held-out pairs")
		}
		if r.TestSize == 0 {
			r.trials = probe.trials
			r.Baseline, r.TestSize, r.Notes = float64(probe.BaselineAccuracy), probe.TestSize, append(r.Notes, probe.Notes...)
		}
		return float64(probe.Accuracy), nil
	}}
}
