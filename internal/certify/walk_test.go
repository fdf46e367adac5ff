package certify

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/graph"
)

// Each seed has a basis with one of the flaws. Many of the graphs have equal eigenvalues, which k then splits.
func TestWalkBoundHoldsForPoorBasesAndNeedsItsPenalty(t *testing.T) {
	var tighter, falseWithoutPenalty [kinds]int
	for seed := range 450 {
		rng := rand.New(rand.NewPCG(uint64(seed), 11))
		kind, name := seed%kinds, fmt.Sprint("seed ", seed)
		s := randomSpecimen(rng, kind, 3+rng.IntN(24))
		_, eigenvectors := eigenOf(t, s.laplacian())
		span := measuredSpan(t, s.Graph, s.vectors(rng, eigenvectors, 1+rng.IntN(min(s.Size(), 10)), seed%flaws))
		steps := []int{8, 16, 16, 32}[rng.IntN(4)]

		walks := span.Walk(s.labels, steps)
		outside, wrong := s.fit(span.Basis, s.labels)
		bound := span.WalkBound(walks)
		wantAscending(t, name+": error, 2R and the bound", wrong, 2*outside, bound)
		if bound < span.Bound(Measure(s.Graph, s.NewTally(s.labels)))-0.01 {
			tighter[kind]++
		}
		if unpenalised, _ := span.walkTerms(walks); unpenalised < outside-1e-6 {
			falseWithoutPenalty[kind]++
		}

		z, changed := span.RelabelForWalks(s.labels)
		outsideZ, wrong := s.fit(span.Basis, z)
		wantAscending(t, name+": error, Δ + 2R(z) and 2R(y)", wrong, changed+2*outsideZ, 2*outside)
		wantAscending(t, name+": 2R(z) and its bound", 2*outsideZ, span.WalkBound(span.Walk(z, steps)))
	}
	t.Logf("%v are tighter than one step, and %v false without the penalty", tighter, falseWithoutPenalty)
	for kind := range kinds {
		if tighter[kind] < 5 || falseWithoutPenalty[kind] == 0 {
			t.Errorf("too few cases of kind %d tell", kind)
		}
	}
}

// On a ring the eigenvalues come in equal pairs, and an even k splits one.
func TestWalkBoundOnARingNearsItsLimit(t *testing.T) {
	const n = 60
	var entries graph.Entries
	labels := graph.Labels{Count: 3}
	for x := range int32(n) {
		labels.Class = append(labels.Class, 3*x/n)
		entries.Row, entries.Col = append(entries.Row, x), append(entries.Col, (x+1)%n)
	}
	s := newSpecimen(onPairs, entries, n, 0, labels)
	_, eigenvectors := eigenOf(t, s.laplacian())
	for k := 1; k < 16; k++ {
		span := measuredSpan(t, s.Graph, s.vectors(rand.New(rand.NewPCG(1, 2)), eigenvectors, k, exactly))
		outside, _ := s.fit(span.Basis, labels)
		bound := span.WalkBound(span.Walk(labels, MaxSteps))
		wantAscending(t, fmt.Sprint("k = ", k, ": 2R and the bound"), 2*outside, bound)
		if k%2 == 1 {
			wantAscending(t, fmt.Sprint("k = ", k, ": the bound and 2R + 0.02"), bound, 2*outside+0.02)
		}
	}
}

func TestLeakagesAreThoseOfPowersOfTheDenseWalk(t *testing.T) {
	for seed := range 24 {
		rng := rand.New(rand.NewPCG(uint64(seed), 12))
		s := randomSpecimen(rng, seed%kinds, 30)
		if seed%2 == 0 { // more classes than a strip holds
			s.labels.Count = 11
			for x := range s.labels.Class {
				s.labels.Class[x] = int32(x % 11)
			}
		}
		_, eigenvectors := eigenOf(t, s.laplacian())
		span := NewSpan(s.Graph, s.vectors(rng, eigenvectors, 2, exactly))
		g, walked := s.indicators(s.labels), s.indicators(s.labels)
		for step, got := range span.Walk(s.labels, 10).Leakages() {
			var lost, stayed mat.Dense
			lost.Mul(s.laplacian(), walked)
			walked.Sub(walked, &lost)
			stayed.Mul(g.T(), walked)
			wantNear(t, fmt.Sprint("the leakage after step ", step+1), got, 1-mat.Trace(&stayed), 1e-11)
		}
	}
}

func randomChebyshev(rng *rand.Rand) chebyshev {
	p := make(chebyshev, 2+rng.IntN(MaxSteps))
	for j := range p {
		p[j] = rng.NormFloat64() / float64(1+j)
	}
	return p
}

func (p chebyshev) byCosines(angle float64) (sum float64) {
	for j, c := range p {
		sum += c * math.Cos(float64(j)*angle)
	}
	return sum
}

func TestLeastIsJustBelowThePolynomialBetweenItsPoints(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 13))
	for range 10 {
		p, lo := randomChebyshev(rng), 3*rng.Float64()
		want := math.Inf(1)
		for _, angle := range angles(lo, lo+0.14, 1e-5) {
			want = min(want, p.byCosines(angle))
		}
		wantAscending(t, "the least less 0.001, its bound and the least", want-0.001, p.least(lo, lo+0.14), want)
	}
}

// For numbers, which are matrices too, T_d has a slope of d² at 1.
func TestSensitivityBoundsTheSlope(t *testing.T) {
	rng := rand.New(rand.NewPCG(14, 14))
	for range 10 {
		p := randomChebyshev(rng)
		sensitivity := p.sensitivity()
		wantAscending(t, "K and Σj²|c|", sensitivity, 1.001*p.curvature())
		for _, angle := range angles(0, math.Pi-1e-3, 0.01) {
			slope := (p.byCosines(angle+1e-3) - p.byCosines(angle)) / (math.Cos(angle+1e-3) - math.Cos(angle))
			wantAscending(t, "a slope and K", math.Abs(slope), sensitivity)
		}
	}
	wantNear(t, "K for T_5", chebyshev{0, 0, 0, 0, 0, 1}.sensitivity(), 25, 0.01)
}
