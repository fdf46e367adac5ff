package recommend

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
)

// Settings shape the filter for groups. It scores a basket x by
//
//	prior ⊙ D^¾ h(M) D^-¾ x,  with  h(λ) = λ/(Ridge + λ) + LowPass/Ridge
//
// for the eigenvalues in the basis, and h(λ) = λ/Ridge for the rest. The first term is a ridge regression of each
// item on the others, as in EASE. The second is the projection of GF-CF.
type Settings struct {
	Ridge   float64 `json:"ridge"` // in units of M's mean eigenvalue
	LowPass float64 `json:"low_pass"`
	// The prior of an item is the product of three of its figures, to these powers: its degree,
	// how small the groups are that hold it, and its share of the recent entries over its share of all.
	Popularity  float64 `json:"popularity"`
	SmallGroups float64 `json:"small_groups"`
	Trend       float64 `json:"trend"`
	// HalfLife is the number of later entries that halves an entry's weight in x. With 0 all weigh 1.
	HalfLife float64 `json:"half_life"`
}

// Valid reports whether the settings, which may come from a file, give finite scores.
func (s Settings) Valid() bool {
	powers := math.Abs(s.Popularity) + math.Abs(s.SmallGroups) + math.Abs(s.Trend)
	return s.Ridge >= 1 && s.Ridge <= 1e3 && math.Abs(s.LowPass) <= 1e3 && powers <= 3 && s.HalfLife >= 0
}

// gain returns Ridge·h(λ) − λ: what an eigenvector adds to one step of the walk.
func (s Settings) gain(value float64) float64 { return value/(1+value/s.Ridge) - value + s.LowPass }

// A space is the items of a history, with a walk on them.
type space struct {
	history *History
	walk    *graph.Scaled // nil where a filter for pairs follows each path instead
	counts  []float64
	// degree is an item's count plus a ninth of the mean count, so that one entry is no strong evidence.
	degree      []float64
	meanDegree  float64
	smallGroups []float64 // the mean of 1/√size over an item's groups, relative to that over all entries
	trends      []float64
	holders     *History  // for groups, the transpose of the history
	shares      []float32 // for groups, 1 over each one's divisor in the walk
	crowded     bool      // whether a panel of baskets reaches so many groups that it is quicker to visit all
	workspaces  chan *workspace
}

func newSpace(h *History) *space {
	s := &space{history: h, counts: h.counts(), workspaces: newWorkspaces()}
	mean := float64(len(h.item)) / float64(h.Items)
	s.meanDegree = mean + mean/9
	for _, count := range s.counts {
		s.degree = append(s.degree, count+mean/9)
	}
	return s
}

// newGroupSpace has the walk M = D⁻¹RᵀP^-½R, for group sizes P, scaled so that its mean eigenvalue is 1.
// So a large group counts for more than a small one, but less than in proportion.
func newGroupSpace(h *History) *space {
	s := newSpace(h)
	s.trends, s.holders = h.trends(), h.Transposed()
	divisors, sums, mean := make([]float64, h.Groups()), make([]float64, h.Items), 0.0
	for group := range divisors {
		divisors[group] = math.Sqrt(float64(len(h.Of(group))))
		mean += divisors[group] / float64(len(h.item))
		for _, item := range h.Of(group) {
			sums[item] += 1 / divisors[group]
		}
	}
	trace, reach := 0.0, 0.0
	for item, degree := range s.degree {
		trace += sums[item] / degree
		reach += s.counts[item] * s.counts[item] / float64(h.Groups()) // of a mean basket
		s.smallGroups = append(s.smallGroups, (sums[item]/mean+degree-s.counts[item])/degree)
	}
	for group := range divisors {
		divisors[group] *= trace / float64(h.Items)
		s.shares = append(s.shares, float32(1/divisors[group]))
	}
	const gathersPerVisit = 3 // of the kernel, in the time that plain Go takes to visit one group
	s.crowded = gathersPerVisit*kernel.Lanes*reach > float64(len(h.item))
	s.walk = graph.ScaledGroups(h.entries(), divisors, s.degree)
	return s
}

// basketPower is the power of D on either side of h(M).
const basketPower = 0.75

// out returns what an item's value of Ridge·h(M) D^-¾ x is multiplied by.
func (s *space) out(item int, settings Settings) float64 {
	degree := s.degree[item]
	return math.Pow(degree, basketPower) / settings.Ridge * math.Pow(degree/s.meanDegree, settings.Popularity) *
		math.Pow(s.smallGroups[item], settings.SmallGroups) * math.Pow(s.trends[item], settings.Trend)
}

func (s *space) filter(settings Settings, basis Basis) *Filter {
	f := newFilter(s)
	f.basis, f.halfLife = basis.Vectors, settings.HalfLife
	for item, degree := range s.degree {
		f.in = append(f.in, float32(math.Pow(degree, -basketPower)))
		f.out = append(f.out, float32(s.out(item, settings)))
	}
	for _, value := range basis.Values {
		f.gains = append(f.gains, float32(settings.gain(value)))
	}
	return f
}

// ForGroups returns the filter with the settings and the basis that [Tune] found for a history.
func ForGroups(h *History, t Tuning) *Filter { return newGroupSpace(h).filter(t.Settings, t.Basis) }

// ForPairs returns the filter for a history whose groups are the items, each holding its partners. With M = D⁻¹W it
// scores partners x by D(M + M²)D⁻¹x. That counts the paths of two and of three pairs, each divided by the degrees
// of the items inside it. So it is symmetric, and it has nothing to tune.
func ForPairs(h *History) *Filter { return forPairs(h, hasFewPaths(h)) }

func forPairs(h *History, byPaths bool) *Filter {
	f := newFilter(newSpace(h))
	f.paired = true
	if !byPaths {
		f.walk = graph.ScaledPairs(h.entries(), f.degree)
	}
	for _, degree := range f.degree {
		f.in, f.out = append(f.in, float32(1/degree)), append(f.out, float32(degree))
	}
	return f
}
