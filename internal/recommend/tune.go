package recommend

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	hiddenShare = 0.2 // of a group's entries
	// Judging a group costs twice as much as its list, so a third of them are judged, from fairGroups to
	// mostGroups. With under leastGroups there is no tuning.
	leastGroups, fairGroups, mostGroups = 50, 1000, 3000
	// Settings are judged by NDCG over this many ranks, among so many of a group's items.
	judgedRanks, candidates = 20, 100
	// evidence is the number of standard errors by which settings must beat a preset to replace it.
	evidence = 2.5
)

var (
	// A dense history does best with the regression alone, and a sparse one with its niches brought forward.
	densePreset  = Settings{Ridge: 8}
	sparsePreset = Settings{Ridge: 16, LowPass: 5, Popularity: 0.12, SmallGroups: 0.8}
	// middling chooses the candidates that all other settings rank again.
	middling = Settings{Ridge: 12, LowPass: 1.5, Popularity: 0.06, SmallGroups: 0.3}

	halfLives = []float64{0, 32, 10, 3}
	ridges    = []float64{4, 8, 16, 32}
)

// gainVariants returns some settings with each ridge and each low pass.
func gainVariants(s Settings) (all []Settings) {
	for _, s.LowPass = range []float64{0, 2, 5} {
		for _, s.Ridge = range ridges {
			all = append(all, s)
		}
	}
	return all
}

// priorVariants returns some settings with each prior.
func priorVariants(s Settings, trends []float64) (all []Settings) {
	for _, s.Trend = range trends {
		for _, s.SmallGroups = range []float64{0, 0.4, 0.8} {
			for _, s.Popularity = range []float64{-0.06, 0, 0.06, 0.12, 0.2} {
				all = append(all, s)
			}
		}
	}
	return all
}

// Tuning is what [Tune] found.
type Tuning struct {
	Settings
	Basis Basis
}

// FilterBytes returns about the memory that a filter takes at work, beside its basis.
func (h *History) FilterBytes() float64 {
	const panels = 4 // on the items: a stepper's two, and a batch's
	perThread := 4 * kernel.Lanes * float64(panels*h.Items+h.Groups())
	return float64(parallel.Workers(math.MaxInt))*perThread + 400*float64(h.Items) + 40*float64(len(h.item))
}

// TuningBytes returns about the memory that [Tune] takes.
func (h *History) TuningBytes() float64 {
	const blocks = 4 // two for each basis
	return 2*h.FilterBytes() + 4*blocks*float64(widthFor(h))*float64(h.Items)
}

// Tune chooses the settings that best find some hidden entries, with a basis that was solved without them. It
// returns them with the basis of the whole history, and the filter that [ForGroups] would make of the two.
func Tune(ctx context.Context, h *History, seed uint64, progress Progress) (Tuning, *Filter, error) {
	key, tuning := random.NewKey(seed, "recommendations"), Tuning{Settings: densePreset}
	const stages = 3
	progress(0, stages)
	hidden, latest := hide(h, key.At(0).Stream())
	known := newGroupSpace(h.without(hidden))
	rough, err := newBasis(ctx, known, Basis{}, key.At(1))
	if err != nil {
		return Tuning{}, nil, err
	}
	progress(1, stages)
	if len(hidden) >= leastGroups {
		if tuning.Settings, err = choose(ctx, known, rough, hidden, latest); err != nil {
			return Tuning{}, nil, err
		}
	}
	progress(2, stages)
	whole := newGroupSpace(h)
	basis, err := newBasis(ctx, whole, rough, key.At(2))
	if err != nil {
		return Tuning{}, nil, err
	}
	progress(stages, stages)
	tuning.Basis = basis
	return tuning, whole.filter(tuning.Settings, basis), nil
}

// hide chooses a fifth of the items of some groups. They are the latest if enough groups have several times, and
// otherwise random. Items of one time, such as those of one order, are all hidden or all kept.
func hide(h *History, stream *rand.Rand) (hidden map[int][]int32, latest bool) {
	order := stream.Perm(h.Groups())
	hideBy := func(ranks func(group int) []int) map[int][]int32 {
		hidden := map[int][]int32{}
		for _, group := range order {
			items := h.Of(group)
			count := max(1, int(math.Round(hiddenShare*float64(len(items)))))
			var chosen []int32
			for i, rank := range ranks(group) {
				if rank < count {
					chosen = append(chosen, items[i])
				}
			}
			if len(chosen) < len(items) {
				hidden[group] = chosen
			}
			if len(hidden) == min(max(h.Groups()/3, fairGroups), mostGroups) {
				break
			}
		}
		return hidden
	}
	if h.time != nil {
		if hidden := hideBy(h.ages); len(hidden) >= leastGroups {
			return hidden, true
		}
	}
	return hideBy(func(group int) []int { return stream.Perm(len(h.Of(group))) }), false
}

// choose starts from a preset with its best half-life. It then varies the gains and the prior in turn, unless
// that would mislead.
//
// Entries that are hidden at random are holes in a group's past, not its next entries. In a sparse history, the
// settings that fill those holes best did worse than the preset on published test sets. So there the preset
// stands, unless the entries are the latest ones or the dense preset is clearly better.
func choose(ctx context.Context, s *space, basis Basis, hidden map[int][]int32, latest bool) (Settings, error) {
	tried, trends := halfLives[:1], []float64{0}
	if latest {
		tried, trends = halfLives, []float64{0, 0.5, 1}
	}
	var chosen Settings
	var chosenTrial *trial
	var chosenGains []float64
	for _, halfLife := range tried {
		t, err := newTrial(ctx, s, basis, hidden, halfLife)
		if err != nil {
			return Settings{}, err
		}
		if preset, gains := t.preset(basis, halfLife); chosenTrial == nil || sum(gains) > sum(chosenGains) {
			chosen, chosenTrial, chosenGains = preset, t, gains
		}
	}
	if chosen == sparsePreset && !latest {
		return chosen, nil
	}
	rival, _ := chosenTrial.best(gainVariants(chosen))
	rival, _ = chosenTrial.best(priorVariants(rival, trends))
	rival, gains := chosenTrial.best(gainVariants(rival))
	if clearlyAbove(gains, chosenGains) {
		return rival, nil
	}
	return chosen, nil
}

// preset returns the one that suits the history, and the NDCG of each group under it.
func (t *trial) preset(basis Basis, halfLife float64) (Settings, []float64) {
	// Rough eigenvalues below this many times the mean are mostly noise, which a low pass would only add.
	const leastNiche = 2.3
	preset, sparse := densePreset, sparsePreset
	preset.HalfLife, sparse.HalfLife = halfLife, halfLife
	_, gains := t.best([]Settings{preset})
	if slices.Min(basis.Values) >= leastNiche {
		if _, sparseGains := t.best([]Settings{sparse}); !clearlyAbove(gains, sparseGains) {
			return sparse, sparseGains
		}
	}
	return preset, gains
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// clearlyAbove reports whether the mean of a − b is positive by the required evidence.
func clearlyAbove(a, b []float64) bool {
	mean, squares := (sum(a)-sum(b))/float64(len(a)), 0.0
	for i := range a {
		squares += (a[i] - b[i] - mean) * (a[i] - b[i] - mean)
	}
	return mean > evidence*math.Sqrt(squares)/float64(len(a))
}
