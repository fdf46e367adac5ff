package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/stats"
	"github.com/eigenpair/eigenpair/internal/suggest"
	"github.com/eigenpair/eigenpair/internal/words"
)

const (
	defaultRound, maxRound = 20, 2000
	defaultCheckSize       = 400
	// shownSuspects is the most that a probe lists unless it is asked for all.
	shownSuspects = 10
)

// SuggestOptions are the settings of [Model.Suggest]. The zero value is the defaults.
type SuggestOptions struct {
	N int // how many things; the default is 20, or 400 with Random
	// Random draws a check sample, for [ProbeOptions.Test]: uniformly from the unlabelled things.
	Random bool
	// On is by default the side that the labels fit or, without any, the one that the model is about.
	On         Side
	MultiLabel bool     // lets an id have several classes
	Skip       []string // ids not to suggest; a check sample can have none
	Seed       uint64
	Progress   Progress
}

// Suggestions is the result of [Model.Suggest].
type Suggestions struct {
	On Side `json:"on"`
	// IDs are the things to label. Keep them in this order among the labels: [Model.Probe] knows by it
	// that they are hard cases and no random sample.
	IDs        []string `json:"ids"`
	Random     bool     `json:"random"`
	Labelled   int      `json:"labelled"`   // the things that have a label already
	Unlabelled int      `json:"unlabelled"` // and the others
	Notes      []string `json:"notes"`
}

// Suggest returns the unlabelled things whose labels would teach a probe most, or a check sample.
// There may be no labels yet, and a label with an empty Class is none. docs/guarantee.md describes the method.
func (m *Model) Suggest(ctx context.Context, labels []Label, options SuggestOptions) (_ *Suggestions, err error) {
	defer publish(&err)
	count, err := options.count()
	if err != nil {
		return nil, err
	}
	labels = slices.DeleteFunc(slices.Clone(labels), func(l Label) bool { return l.ID != "" && l.Class == "" })
	given, err := m.matchAny(labels, options)
	if err != nil {
		return nil, err
	}
	on := given.on
	open := given.Others(len(on.IDs))
	if len(open) == 0 {
		return nil, fault.Errorf("all of the model's %s have a label already", on.side)
	}
	s := &Suggestions{On: on.side, Random: options.Random, Labelled: len(on.IDs) - len(open), Unlabelled: len(open)}
	var chosen []int32
	if options.Random {
		// Other labels, or another size, give an independent sample. One that repeated an earlier sample, less the
		// mistakes that were since learned, would flatter the probe.
		key := given.Stir(random.NewKey(options.Seed, "check sample")).At(uint64(count))
		chosen = suggest.Draw(open, count, key)
	} else if chosen, err = m.teachMost(ctx, labels, given, open, count, options); err != nil {
		return nil, err
	}
	s.IDs = make([]string, len(chosen))
	for i, position := range chosen {
		s.IDs[i] = on.IDs[position]
	}
	if !options.Random {
		suggest.Arrange(s.IDs)
	}
	s.Notes = append([]string{}, given.UnknownNote()...)
	if len(chosen) < count {
		s.Notes = append(s.Notes, "that leaves only "+words.Counted(len(chosen), on.side)+" to ask about")
	}
	return s, nil
}

// count checks the options, and returns the number of things to suggest.
func (o SuggestOptions) count() (int, error) {
	switch {
	case o.N < 0:
		return 0, fault.Errorf("`N` is %d; it must be at least 1", o.N)
	case o.Random && len(o.Skip) > 0:
		return 0, fault.Errorf("a check sample is drawn from all the unlabelled things, so none may be skipped")
	case o.Random:
		return cmp.Or(o.N, defaultCheckSize), nil
	case o.N > maxRound:
		return 0, fault.Limitf("`N` is %d, and the limit for one round is %d; `Random` draws any number", o.N, maxRound)
	}
	return cmp.Or(o.N, defaultRound), nil
}

// matchAny is matchIDs for a list that may be empty.
func (m *Model) matchAny(list []Label, options SuggestOptions) (*labelling, error) {
	if len(list) > 0 {
		return m.matchIDs(list, options.On, options.MultiLabel)
	}
	on, err := m.on(options.On)
	if err != nil {
		return nil, err
	}
	keys, err := m.kind.keys(m, on)
	return &labelling{&labels.Set{Keys: keys}, on}, err
}

// teachMost picks among the open positions.
func (m *Model) teachMost(ctx context.Context, list []Label, given *labelling, open []int32, count int,
	options SuggestOptions) ([]int32, error) {
	on := given.on
	skipped, _ := on.Positions(options.Skip)
	pool := given.candidates(open, skipped, count, options.Seed)
	if len(pool) <= count {
		return pool, nil
	}
	var labelled []int
	for _, member := range given.Members {
		labelled = append(labelled, on.VertexOf(int(member.Position)))
	}
	probing := ProbeOptions{
		On:          on.side,
		MultiLabel:  options.MultiLabel,
		TrustLabels: true, // no figure comes of them
		Seed:        options.Seed,
		Progress:    options.Progress,
	}
	input, err := m.kind.learnFrom(ctx, m, on, probing)
	if err != nil {
		return nil, err
	}
	if err := budget.Check("suggesting this many", 36*float64(len(pool))*float64(input.vectors.Cols)); err != nil {
		return nil, err
	}
	things, candidates := newSuggestPool(on, pool, input.vectors, input.variances)
	if len(given.Classes) > 1 {
		if err := m.findDoubts(ctx, list, probing, candidates, things.Doubts); err != nil {
			return nil, err
		}
	}
	picks, err := things.Pick(ctx, probe.Units(input.vectors, input.variances, labelled), count)
	chosen := make([]int32, len(picks))
	for i, pick := range picks {
		chosen[i] = pool[pick]
	}
	return chosen, err
}

// findDoubts fits a probe, and says how unsure it is of some vertices.
func (m *Model) findDoubts(ctx context.Context, list []Label, o ProbeOptions, vertices []int, doubts []float64) error {
	job, err := m.newProbeJob(ctx, list, o)
	if err != nil {
		return err
	}
	trainer, err := probe.NewTrainer(ctx, job.problem)
	if err != nil {
		return err
	}
	classifier, err := trainer.Fit(ctx)
	if err != nil {
		return err
	}
	keep := func(i int, answer *probe.Answer) { doubts[i] = suggest.Doubt(answer.Probabilities, o.MultiLabel) }
	return classifier.ClassifyKnown(ctx, &job.problem, vertices, keep)
}

// candidates returns the open positions among which count are picked.
func (l *labelling) candidates(open []int32, skipped []int, count int, seed uint64) []int32 {
	open = suggest.Draw(open, len(open), l.Stir(random.NewKey(seed, "suggest")))
	return l.Novel(open, skipped, suggest.PoolSize(count))
}

// newSuggestPool returns some things, all in full doubt, with their vertices.
func newSuggestPool(
	on *collection, positions []int32, vectors dense.Matrix, variances []float64,
) (pool *suggest.Pool, vertices []int) {
	pool = &suggest.Pool{Doubts: slices.Repeat([]float64{1}, len(positions))}
	for _, position := range positions {
		vertices = append(vertices, on.VertexOf(int(position)))
		pool.Weights = append(pool.Weights, on.Weights[position])
	}
	pool.Units = probe.Units(vectors, variances, vertices)
	return pool, vertices
}

// findSuggested says whether the scored labels plainly came from Suggest, without Random. They keep its
// order, or else they hold far more of its first round than chance would give.
func (j *probeJob) findSuggested(ctx context.Context) error {
	const firstPicks, level = 12, 1e-4
	l := cmp.Or(j.test, j.train)
	positions := l.Positions()
	j.suggested = suggest.Arranged(l.on.IDsAt(positions))
	share := float64(len(positions)) / float64(len(l.on.IDs))
	if j.suggested || l.on != j.train.on || stats.AtLeast(firstPicks, firstPicks, share) > level {
		return nil
	}
	none := &labelling{&labels.Set{Keys: l.Keys}, l.on}
	candidates := none.candidates(none.Others(len(l.on.IDs)), nil, firstPicks, j.options.Seed)
	pool, _ := newSuggestPool(l.on, candidates, j.problem.Vectors, j.problem.Eigenvalues)
	picks, err := pool.Pick(ctx, pool.Units.RowRange(0, 0), firstPicks)
	isOpen := func(pick int) bool { return !slices.Contains(positions, int(candidates[pick])) }
	j.suggested = stats.AtLeast(len(slices.DeleteFunc(picks, isOpen)), len(picks), share) <= level
	return err
}

// LabelSuspect is a given label that a probe which has not seen it would not give.
type LabelSuspect struct {
	ID        string  `json:"id"`
	Label     string  `json:"label"`
	Suggested string  `json:"suggested"` // that probe's likeliest class
	Score     float64 `json:"score"`     // 1 less that probe's probability of Label
}

// suspects returns the disputed labels, the worst first. It cross-validates unless the figures come from that.
func (j *probeJob) suspects(ctx context.Context, t *probe.Trainer, f probe.Figures) (_ []LabelSuspect, err error) {
	if j.test != nil && !j.options.Suspects {
		return nil, nil
	}
	if j.test != nil {
		if f, err = t.CrossValidate(ctx, probe.NoClass); err != nil {
			return nil, err
		}
	}
	positions := j.train.Positions() // one for each example
	suspects := []LabelSuspect{}
	for i, d := range f.Disputes {
		if d.Score > 0 {
			id := j.train.on.IDs[positions[f.Examples[i]]]
			suspects = append(suspects, LabelSuspect{id, j.task.Classes[d.Given], j.task.Classes[d.Suggested], d.Score})
		}
	}
	slices.SortFunc(suspects, func(a, b LabelSuspect) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.ID, b.ID))
	})
	if !j.options.Suspects {
		suspects = suspects[:min(len(suspects), shownSuspects)]
	}
	return suspects, nil
}
