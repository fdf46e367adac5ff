package eigenpair

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/recommend"
)

const (
	tuningName  = "recommender"
	timesTensor = "graph.times"
)

// PrepareOptions are the settings of [Model.PrepareRecommendations].
type PrepareOptions struct {
	Seed     uint64 // chooses the entries that tuning hides
	Progress Progress
}

// RecommenderInfo holds the settings that tuning chose. docs/recommending.md explains them.
type RecommenderInfo struct {
	Rank        int     `json:"rank"` // the number of eigenvectors
	Ridge       float64 `json:"ridge"`
	LowPass     float64 `json:"low_pass"`
	Popularity  float64 `json:"popularity"`
	SmallGroups float64 `json:"small_groups"`
	Trend       float64 `json:"trend"`
	HalfLife    float64 `json:"half_life"` // in later entries of the group; 0 if all entries count alike
}

// PrepareRecommendations returns a model that answers [Model.Recommend] at once. For groups it tunes the
// filter, which takes seconds, and [Model.Save] keeps the result. A model that has been tuned is not tuned again.
// Without this call, the first that needs the filter prepares it with seed 0.
func (m *Model) PrepareRecommendations(ctx context.Context, options PrepareOptions) (_ *Model, err error) {
	defer publish(&err)
	k, err := m.recommendingKind()
	if err != nil {
		return nil, err
	}
	t, err := k.tune(ctx, m, options)
	if err != nil {
		return nil, err
	}
	if t != nil {
		m = m.with(t)
	}
	_, err = m.recommender(ctx, nil)
	return m, err
}

// A recommending kind has groups or pairs whose missing entries it can rank.
type recommending interface {
	// tune returns nil if there is nothing to tune.
	tune(ctx context.Context, m *Model, options PrepareOptions) (*tuning, error)
	filter(ctx context.Context, m *Model, progress Progress) (*recommend.Filter, error)
	// asGroups returns the items that an input gives each owner of a list, or nil if it is of another kind.
	asGroups(input Input) *Groups
}

func (m *Model) recommendingKind() (recommending, error) {
	k, ok := m.kind.(recommending)
	if !ok {
		return nil, fault.Errorf("recommendations need a model that embed made from groups, baskets or pairs; " +
			"for this one, similar lists the nearest rows or images")
	}
	return k, m.items.refusal
}

// A lazyFilter is built on first use. A failure, such as a cancelled context, is not kept.
type lazyFilter struct {
	building sync.Mutex
	filter   *recommend.Filter
}

// recommender returns the model's filter.
func (m *Model) recommender(ctx context.Context, progress Progress) (_ *recommend.Filter, err error) {
	k, err := m.recommendingKind()
	if err != nil {
		return nil, err
	}
	lazy := &m.items.lazy.filter
	if t := attached[*tuning](m); t != nil {
		lazy = &t.lazy
	}
	lazy.building.Lock()
	defer lazy.building.Unlock()
	if lazy.filter == nil {
		lazy.filter, err = k.filter(ctx, m, progress)
	}
	return lazy.filter, err
}

func (pairsKind) tune(context.Context, *Model, PrepareOptions) (*tuning, error) { return nil, nil }

func (pairsKind) filter(_ context.Context, m *Model, _ Progress) (*recommend.Filter, error) {
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	n := m.info.Items
	history := recommend.NewHistory(n, n, input.entries, input.entries.Transposed())
	if err := budget.Check("recommending", history.FilterBytes()); err != nil {
		return nil, err
	}
	return recommend.ForPairs(history), nil
}

func (groupsKind) history(m *Model) (*recommend.History, error) {
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	history := recommend.NewTimedHistory(m.info.Groups, m.info.Items, input.entries, input.times)
	return history, budget.Check("recommending", history.FilterBytes())
}

func (k groupsKind) tune(ctx context.Context, m *Model, options PrepareOptions) (*tuning, error) {
	if t := attached[*tuning](m); t != nil {
		return t, nil
	}
	history, err := k.history(m)
	if err != nil {
		return nil, err
	}
	if err := budget.Check("tuning recommendations", history.TuningBytes()); err != nil {
		return nil, err
	}
	t := &tuning{}
	t.Tuning, t.lazy.filter, err = recommend.Tune(ctx, history, options.Seed, options.Progress.of("tuning"))
	return t, err
}

func (k groupsKind) filter(ctx context.Context, m *Model, progress Progress) (*recommend.Filter, error) {
	if t := attached[*tuning](m); t != nil {
		history, err := k.history(m)
		if err != nil {
			return nil, err
		}
		return recommend.ForGroups(history, t.Tuning), nil
	}
	t, err := k.tune(ctx, m, PrepareOptions{Progress: progress})
	if err != nil {
		return nil, err
	}
	return t.lazy.filter, nil
}

// A tuning keeps the settings and the eigenvectors of a model's filter.
type tuning struct {
	recommend.Tuning
	lazy lazyFilter
}

// storedTuning is a tuning without its eigenvectors.
type storedTuning struct {
	recommend.Settings
	Values []float64 `json:"eigenvalues"`
}

func (*tuning) name() string { return tuningName }

func (t *tuning) describe(info *Info) {
	info.Recommender = &RecommenderInfo{
		Rank:        len(t.Basis.Values),
		Ridge:       t.Ridge,
		LowPass:     t.LowPass,
		Popularity:  t.Popularity,
		SmallGroups: t.SmallGroups,
		Trend:       t.Trend,
		HalfLife:    t.HalfLife,
	}
}

func (t *tuning) save(_ *Model, w *modelfile.Writer) {
	w.JSON(tuningName, storedTuning{t.Settings, t.Basis.Values})
	w.Matrix(tuningName, t.Basis.Vectors)
}

func loadTuning(m *Model, r *modelfile.Reader) attachment {
	var stored storedTuning
	r.JSON(tuningName, &stored)
	rank := len(stored.Values)
	r.Require(m.info.Groups > 0 && stored.Valid() && rank > 0 && slices.Min(stored.Values) > 0, tuningName)
	basis := recommend.Basis{Values: stored.Values, Vectors: r.Matrix(tuningName, m.info.Items, rank)}
	return &tuning{Tuning: recommend.Tuning{Settings: stored.Settings, Basis: basis}}
}

func notFinite(time float64) bool { return math.IsNaN(time) || math.IsInf(time, 0) }

// validateTimes checks the times of groups whose entries are valid.
func (g *Groups) validateTimes() error {
	switch at := slices.IndexFunc(g.Times, notFinite); {
	case g.Times == nil:
	case g.Kind == KindText:
		return fault.Errorf("the words of text cannot have times")
	case len(g.Times) != len(g.Group):
		return fault.Errorf("there are %d times for %d entries", len(g.Times), len(g.Group))
	case at >= 0:
		return fault.Errorf("entry %d has time %g; a time must be finite", at, g.Times[at])
	}
	return nil
}

// keepTimes adds the times of its entries to a new model's input.
func (m *Model) keepTimes(times []float64) error {
	if times == nil {
		return nil
	}
	if m.world() != nil {
		return fault.Errorf("`Time` does not go with `Job`")
	}
	input, err := m.source()
	if err != nil {
		return err
	}
	input.times, m.info.Timed = times, true
	return nil
}

func (k groupsKind) loadSource(m *Model, r *modelfile.Reader) *source {
	input := k.embedded.loadSource(m, r)
	if m.info.Timed {
		input.times = modelfile.Tensor[float64](r, timesTensor, m.info.Pairs)
		r.Require(!slices.ContainsFunc(input.times, notFinite), timesTensor)
	}
	return input
}
