package certify

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// checkBounds tests each link of the proof against dense algebra. It is 2R that is compared,
// since the error is far below that and would hide a wrong constant.
func checkBounds(t *testing.T, name string, s specimen, span *Span) (plain, sharpened, relabelled float64) {
	t.Helper()
	task := Measure(s.Graph, s.NewTally(s.labels))
	var image, energy mat.Dense
	image.Mul(s.laplacian(), s.indicators(s.labels))
	energy.Mul(image.T(), s.indicators(s.labels))
	wantNear(t, name+": φ", task.Leakage, mat.Trace(&energy), 1e-12)
	wantNear(t, name+": the roughness", task.Roughness, math.Pow(mat.Norm(&image, 2), 2), 1e-12)
	for _, k := range Ladder(span.Basis.Cols) {
		spectrum, basis := span.Leading(k), span.Basis.ColRange(0, k)
		outside, wrong := s.fit(basis, s.labels)
		plain, sharpened = spectrum.PlainBound(task), spectrum.Bound(task)
		wantAscending(t, fmt.Sprintf("%s, k = %d: error, 2R and bounds", name, k), wrong, 2*outside, sharpened, plain)
		wantAscending(t, name+": 2R and the bound for any task", 2*outside, spectrum.PlainBound(AnyTask(task.Leakage)))
		if k < s.Size() {
			wantAscending(t, name+": ν and the true gap", spectrum.Gap, denseGap(t, s.laplacian(), basis))
		}
	}
	z, relabelled := span.Relabel(s.labels, task)
	outside, wrong := s.fit(span.Basis, z)
	moved := 0.0
	for x, w := range s.Weights() {
		if z.Class[x] != s.labels.Class[x] {
			moved += w
		}
	}
	wantAscending(t, name+": error, Δ + 2R and bounds", wrong, moved+2*outside, relabelled, sharpened)
	return plain, sharpened, relabelled
}

func TestBoundsHoldForPoorBases(t *testing.T) {
	var small, sharper, bent, relabelledLower [kinds]int
	for seed := range 450 {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		kind, flaw := seed%kinds, seed%flaws
		s := randomSpecimen(rng, kind, 3+rng.IntN(24))
		_, eigenvectors := eigenOf(t, s.laplacian())
		span := measuredSpan(t, s.Graph, s.vectors(rng, eigenvectors, 1+rng.IntN(min(s.Size(), 10)), flaw))
		plain, sharpened, relabelled := checkBounds(t, fmt.Sprint("seed ", seed), s, span)
		if plain < 0.3 {
			small[kind]++
		}
		if sharpened < plain-0.01 {
			sharper[kind]++
		}
		task := Measure(s.Graph, s.NewTally(s.labels))
		task.Roughness = 0
		if sharpened < span.Bound(task)-0.01 {
			bent[kind]++
		}
		if relabelled < sharpened-0.01 {
			relabelledLower[kind]++
		}
	}
	for kind := range kinds {
		if min(small[kind], sharper[kind], bent[kind], relabelledLower[kind]) < 5 {
			t.Errorf("too few cases tell: %v have a small bound, and %v gain from sharpening, "+
				"%v from roughness and %v from relabelling", small, sharper, bent, relabelledLower)
		}
	}
}

// The bounds have room to spare on most bases, so this checks the parabola's own three claims.
func TestBentSpectrumBoundsTheBentLaplacian(t *testing.T) {
	for seed := range 150 {
		rng := rand.New(rand.NewPCG(uint64(seed), 9))
		s := randomSpecimen(rng, seed%kinds, 12)
		l := s.laplacian()
		mu, eigenvectors := eigenOf(t, l)
		span := measuredSpan(t, s.Graph, s.vectors(rng, eigenvectors, 2+rng.IntN(6), seed%flaws))
		wantAscending(t, "the largest μ and Top", mu[len(mu)-1], span.Top)

		var parabola mat.Dense
		c := 1 / (span.Gap + span.Top)
		parabola.Mul(l, l)
		parabola.Scale(-c, &parabola)
		parabola.Add(l, &parabola)
		got, want := span.bent(c), denseSpectrum(t, &parabola, span.Basis)
		wantAscending(t, "ν and the true gap", got.Gap, want.Gap)
		wantAscending(t, "the true coupling and η", want.Coupling, got.Coupling)
		for i, theta := range got.Ritz[1:] {
			wantAscending(t, "the bound on a Ritz value, and that value", theta, want.Ritz[i+1])
		}
	}
}

// The cube's eigenvalues come 1, 4, 6, 4 and 1 times. Labelled by one bit, G lies wholly
// in the second eigenspace, so ν equals the floor whenever k splits that.
func TestBoundsHoldWhenKSplitsEqualEigenvalues(t *testing.T) {
	const n = 16
	var entries graph.Entries
	labels := graph.Labels{Count: 2}
	for x := range int32(n) {
		labels.Class = append(labels.Class, x&1)
		for bit := int32(1); bit < n; bit *= 2 {
			entries.Row, entries.Col = append(entries.Row, x), append(entries.Col, x^bit)
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for kind := range kinds {
		s := newSpecimen(kind, entries, n, 0, labels)
		_, eigenvectors := eigenOf(t, s.laplacian())
		for k := 1; k <= n; k++ {
			span := measuredSpan(t, s.Graph, s.vectors(rng, eigenvectors, k, exactly))
			_, bound, _ := checkBounds(t, fmt.Sprint("kind ", kind), s, span)
			if kind == onPairs && k >= 5 {
				wantNear(t, "the bound with the whole eigenspace", bound, 0, 1e-5)
			}
		}
	}
}

func TestSpectrumIsThatOfDenseAlgebra(t *testing.T) {
	for seed := range 30 {
		rng := rand.New(rand.NewPCG(uint64(seed), 3))
		s := randomSpecimen(rng, seed%kinds, 30)
		mu, eigenvectors := eigenOf(t, s.laplacian())
		span := measuredSpan(t, s.Graph, s.vectors(rng, eigenvectors, 20, seed%flaws))
		want := denseSpectrum(t, s.laplacian(), span.Basis)
		wantNear(t, "η", span.Coupling, want.Coupling, 1e-10)
		wantNear(t, "ν", span.Gap, want.Gap, 1e-10)
		for i, theta := range want.Ritz {
			wantNear(t, "a Ritz value", span.Ritz[i], theta, 1e-10)
		}
		for i := range len(want.Ritz) + 1 {
			wantAscending(t, "the bound on μ and μ", span.Eigenvalue(i+1), mu[i])
		}
	}
}

func TestLanczosGapIsJustBelowTheDenseOne(t *testing.T) {
	for seed := range 15 {
		rng := rand.New(rand.NewPCG(uint64(seed), 4))
		s := randomSpecimen(rng, seed%kinds, 70)
		_, eigenvectors := eigenOf(t, s.laplacian())
		span := NewSpan(s.Graph, s.vectors(rng, eigenvectors, 2+4*seed, seed%flaws))
		got, err := span.lanczosGap(t.Context(), uint64(seed), func(_, _ int64) {})
		if err != nil {
			t.Fatal(err)
		}
		want := denseGap(t, s.laplacian(), span.Basis)
		wantAscending(t, "the true gap less 0.004, ν and the true gap", want-0.004, got, want)
	}
}

func TestHeldOutErrorIsThatOfFittingWithoutEachVertex(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	s := randomSpecimen(rng, onPairs, 70)
	_, eigenvectors := eigenOf(t, s.laplacian())
	basis, ks := Orthonormalize(nil, s.vectors(rng, eigenvectors, 12, arbitrary), s.Roots()), []int{3, 13}
	for i, witness := range Witnesses(basis, s.labels, ks) {
		leading := basis.ColRange(0, ks[i])
		var want, wrong float64
		for x, w := range s.Weights() {
			var coefficients, scores mat.Dense
			others := asGonum(leading)
			clear(others.RawRowView(x))
			if err := coefficients.Solve(others, s.indicators(s.labels)); err != nil {
				t.Fatal(err)
			}
			scores.Mul(asGonum(leading.RowRange(x, x+1)), &coefficients)
			if scores.At(0, int(s.labels.Class[x])) < mat.Max(&scores) {
				want += w
			}
			if witness.Predictions[x] != s.labels.Class[x] {
				wrong += w
			}
		}
		_, wantWrong := s.fit(leading, s.labels)
		wantNear(t, "the error", wrong, wantWrong, 1e-12)
		wantNear(t, "the held-out error", witness.HeldOutError, want, 1e-12)
	}
}

func TestTalliesAreThoseOfTheDenseGraph(t *testing.T) {
	for seed := range 30 {
		rng := rand.New(rand.NewPCG(uint64(seed), 6))
		s := randomSpecimen(rng, seed%kinds, 12)
		tally := s.NewTally(s.labels)
		for range 10 {
			tally.Move(rng.IntN(12), rng.IntN(tally.Count))
		}
		mixing := s.Mixing(tally.Labels)
		want := dense.New64(tally.Count, tally.Count)
		got := make([]float64, tally.Count)
		for x, own := range tally.Class {
			tally.Affinity(x, got)
			got[own] += tally.Self[x]
			wantNear(t, "a self-pair", tally.Self[x], s.w.At(x, x), 1e-14)
			for class, weight := range tally.Sum(func(other int) float64 { return s.w.At(x, other) }) {
				wantNear(t, "an affinity", got[class], weight, 1e-14)
				want.Row(int(own))[class] += weight
			}
		}
		for i, weight := range want.Data {
			wantNear(t, "the mixing", mixing.Data[i], weight, 1e-14)
		}
	}
}

func TestDrawnPairsFollowTheDenseGraph(t *testing.T) {
	const n, draws = 5, 20_000
	for seed := range 12 {
		rng := rand.New(rand.NewPCG(uint64(seed), 7))
		s, counts := randomSpecimen(rng, seed%kinds, n), [n * n]float64{}
		for _, pair := range s.Draw(rng, draws) {
			counts[n*pair[0]+pair[1]]++
		}
		for i, count := range counts {
			mean := draws * s.w.At(i/n, i%n)
			wantNear(t, "a count", count, mean, 4.5*math.Sqrt(mean)+math.Ceil(min(1, mean)))
		}
	}
}
