package certify

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// MaxSteps is the length of the longest walk.
const MaxSteps = 64

// Walks says how a labelling's classes spread under walks of up to d steps. Let G₀ be G without its part
// along √w, and X = I − 2L/Top, whose spectrum lies in [−1, 1].
type Walks struct {
	// Moments are m_j = tr(G₀ᵀ·T_j(X)·G₀), for the Chebyshev polynomials T_0 to T_d. m_0 is the spread s.
	Moments []float64
	Top     float64
}

// Steps returns d.
func (w Walks) Steps() int { return len(w.Moments) - 1 }

// Walk measures walks of an even number of steps. It costs steps/2 products for each graph.Strip classes.
func (s *Span) Walk(labels graph.Labels, steps int) Walks {
	walks := Walks{Moments: make([]float64, steps+1), Top: s.Top}
	weights, roots := s.Graph.ClassWeights(labels), s.Graph.Roots()
	width := graph.Strip
	if labels.Count == 2 { // the second column is minus the first
		width = 1
		weights = weights[:1]
	}
	older := dense.New64(len(roots), width)
	newer, image := older.Clone(), older.Clone()
	for first := 0; first < len(weights); first += width {
		clear(newer.Data)
		for x, root := range roots {
			row := newer.Row(x)
			for j, weight := range weights[first:min(first+width, len(weights))] {
				row[j] = -root * weight
			}
			if j := int(labels.Class[x]) - first; 0 <= j && j < width {
				row[j] += root
			}
		}
		kernel.AddScaled(walks.Moments, float64(labels.Count/len(weights)), s.moments(older, newer, image, steps))
	}
	return walks
}

// moments returns those of the columns in newer, and overwrites all three matrices. It runs the recurrence
// Y_j = 2X·Y_{j−1} − Y_{j−2}. Each step gives two moments, since T_{i+j} = 2·T_i·T_j − T_{i−j}.
func (s *Span) moments(older, newer, image dense.Matrix64, steps int) []float64 {
	m := make([]float64, steps+1)
	scale := 2 / s.Top // X = (1 − scale)·I + scale·Ā
	for j := 1; 2*j <= steps; j++ {
		s.exact.Apply(image, newer)
		gain, old := 2.0, -1.0
		if j == 1 { // T_1 = X·T_0
			gain, old = 1, 0
		}
		sums := parallel.Sum(len(newer.Data), 64*rowChunk, 3, func(lo, hi int, sums []float64) {
			next, last, walked := older.Data[lo:hi], newer.Data[lo:hi], image.Data[lo:hi]
			for i, value := range last {
				next[i] = gain*((1-scale)*value+scale*walked[i]) + old*next[i]
			}
			sums[0], sums[1], sums[2] = kernel.Dot(last, last), kernel.Dot(next, last), kernel.Dot(next, next)
		})
		ranks.Sum(s.Graph.World(), sums)
		if j == 1 {
			m[0], m[1] = sums[0], sums[1]
		}
		m[2*j-1] = 2*sums[1] - m[1]
		m[2*j] = 2*sums[2] - m[0]
		older, newer = newer, older
	}
	return m
}

// Leakages returns, for each t from 1 to d, the probability that a walk of t steps ends in another class
// than it started in. That is s − tr(G₀ᵀ·Āᵗ·G₀).
func (w Walks) Leakages() []float64 {
	leakages := make([]float64, w.Steps())
	power := make(chebyshev, len(w.Moments)) // Āᵗ, as a polynomial in X
	power[0] = 1
	for t := range leakages {
		next := make(chebyshev, len(power))
		for j, c := range power[:t+1] { // Ā = (1 − Top/2)·I + Top/2·X, and 2X·T_j = T_{j+1} + T_{|j−1|}
			next[j] += (1 - w.Top/2) * c
			next[j+1] += w.Top / 4 * c
			next[max(j-1, 1-j)] += w.Top / 4 * c
		}
		power = next
		leakages[t] = max(0, w.Moments[0]-kernel.Dot(power, w.Moments))
	}
	return leakages
}

// WalkBound is Bound from longer walks: twice a bound on R. It takes a polynomial p that is at least 1 where
// the spectrum outside the span lies, and at least 0 elsewhere. For exact eigenvectors, R ≤ Σ c_j·m_j.
func (s Spectrum) WalkBound(walks Walks) float64 {
	bound, penalty := s.walkTerms(walks)
	return 2 * min(walks.Moments[0]+slack, bound+penalty)
}

// walkTerms returns the bound on R that would hold without coupling, and the most that coupling adds.
func (s Spectrum) walkTerms(walks Walks) (bound, penalty float64) {
	spread := walks.Moments[0]
	switch {
	case math.IsInf(s.Gap, 1):
		return 0, 0
	case !(s.Gap > clearance) || spread < slack:
		return spread + slack, 0
	}
	scale := 2 / s.Top
	edge := math.Acos(max(-1, 1-scale*(s.Gap-slack)))
	coupling := scale * (s.Coupling + slack)
	p := majorant(walks.Moments, edge, coupling)
	shortfall := max(0, 1-p.least(edge, math.Pi), -p.least(0, edge))
	rounding := slack * (p.curvature() + math.Abs(p[0])) // an error in one step grows to j² times as much in m_j
	bound = kernel.Dot(p, walks.Moments) + spread*shortfall + rounding
	if math.IsNaN(bound) {
		return spread + slack, 0
	}
	return bound, spread * coupling * p.sensitivity()
}

// AffordableSteps returns the longest walk for so many classes that costs a small part of a certificate.
// It is 0 if only walks too short to help would do.
func (s *Span) AffordableSteps(classes int) int {
	const (
		fewest        = 8
		products      = MaxSteps / 2 // of a strip: affordable on any graph
		spareEntries  = 30_000_000   // to read in further products
		vertexEntries = 10           // a vertex costs as much as these
	)
	size := s.Graph.Entries() + vertexEntries*s.Graph.Owners().Total()
	steps := min(MaxSteps, 2*((products+spareEntries/size)/parallel.Chunks(classes, graph.Strip)))
	if steps < fewest {
		return 0
	}
	return steps
}
