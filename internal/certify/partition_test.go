package certify

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// conductances returns that of every set of vertices, by its bits.
func (s specimen) conductances() []float64 {
	n := s.Size()
	conductance := make([]float64, 1<<n)
	for set := 1; set < len(conductance); set++ {
		weight, leaving := 0.0, 0.0
		for rest := set; rest > 0; rest &= rest - 1 {
			for other, pairs := range s.w.RawRowView(bits.TrailingZeros(uint(rest))) {
				weight, leaving = weight+pairs, leaving+pairs*float64(1-set>>other&1)
			}
		}
		conductance[set] = leaving / weight
	}
	return conductance
}

// enumerateRho returns ρ_i at index i. It tries, for every set, each part that it could shed.
func enumerateRho(conductance []float64, n int) []float64 {
	rho, best := []float64{0, 0}, slices.Clone(conductance)
	best[0] = math.Inf(1)
	for range n - 1 {
		next := slices.Repeat([]float64{math.Inf(1)}, len(best))
		for set := range next {
			for part := set; part > 0; part = (part - 1) & set {
				next[set] = min(next[set], max(conductance[part], best[set^part]))
			}
		}
		rho, best = append(rho, next[len(next)-1]), next
	}
	return rho
}

func TestRhoLiesInItsBracket(t *testing.T) {
	var brackets, optimal, raised int
	for seed := range 90 {
		rng, n := rand.New(rand.NewPCG(uint64(seed), 8)), 4+seed%7
		s := randomSpecimen(rng, seed%kinds, n)
		_, eigenvectors := eigenOf(t, s.laplacian())
		vectors, conductance := s.vectors(rng, eigenvectors, 2+rng.IntN(n-1), seed%flaws), s.conductances()
		span, rho := measuredSpan(t, s.Graph, vectors), enumerateRho(conductance, n)
		for parts := 2; parts <= min(n, span.Basis.Cols+1); parts++ {
			partition, sets := Split(s.Graph, vectors, parts, 0), make([]int, parts)
			for x, part := range partition.Class {
				sets[part] |= 1 << x
			}
			for part, set := range sets {
				wantNear(t, "a part's conductance", partition.Conductance[part], conductance[set], 1e-12)
			}
			if slices.Contains(sets, 0) {
				t.Fatalf("seed %d: one of %d parts is empty", seed, parts)
			}
			what := fmt.Sprintf("seed %d: the bracket and ρ_%d", seed, parts)
			wantAscending(t, what, span.Conductance(parts), rho[parts], partition.Worst())
			brackets++
			if partition.Worst() < rho[parts]+1e-9 {
				optimal++
			}
			if span.Conductance(parts) > span.Eigenvalue(parts)/2 {
				raised++
			}
		}
	}
	if 2*optimal < brackets || 10*raised < brackets {
		t.Errorf("of %d brackets, %d end at ρ and %d start above μ/2", brackets, optimal, raised)
	}
}
