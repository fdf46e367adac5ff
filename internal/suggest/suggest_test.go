package suggest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

// variance is Σ doubt·uᵀ(LᵀL + penalty·I)⁻¹u over a pool, for some of its rows as L, by a dense inverse.
func variance(t *testing.T, p *Pool, labelled []int) (sum float64) {
	k := p.Units.Cols
	units := dense.Convert[float64](p.Units)
	gram := mat.NewDense(k, k, nil)
	for j := range k {
		gram.Set(j, j, penalty)
	}
	for _, i := range labelled {
		u := mat.NewVecDense(k, units.Row(i))
		gram.RankOne(gram, 1, u, u)
	}
	if err := gram.Inverse(gram); err != nil {
		t.Fatal(err)
	}
	for i, doubt := range p.Doubts {
		u := mat.NewVecDense(k, units.Row(i))
		sum += doubt * mat.Inner(u, gram, u)
	}
	return sum
}

func TestEachPickLowersTheVarianceMost(t *testing.T) {
	stream := rand.New(rand.NewPCG(1, 2))
	p := &Pool{Units: dense.New(40, 5)}
	for i := range p.Units.Data {
		p.Units.Data[i] = float32(stream.NormFloat64() / 2)
	}
	for range p.Units.Rows {
		p.Doubts = append(p.Doubts, stream.Float64())
		p.Weights = append(p.Weights, stream.ExpFloat64())
	}
	picks, err := p.Pick(t.Context(), p.Units.RowRange(0, 3), 8)
	if err != nil || len(picks) != 8 {
		t.Fatal(picks, err)
	}
	median := slices.Sorted(slices.Values(p.Weights))[20]
	for round, pick := range picks {
		labelled := slices.Concat([]int{0, 1, 2}, picks[:round])
		gains := make([]float64, p.Units.Rows)
		for i := range gains {
			if !slices.Contains(picks[:round], i) {
				fall := variance(t, p, labelled) - variance(t, p, append(slices.Clone(labelled), i))
				gains[i] = fall * p.Doubts[i] * math.Sqrt(min(p.Weights[i], median))
			}
		}
		if want := slices.Index(gains, slices.Max(gains)); pick != want {
			t.Errorf("pick %d is row %d, want %d", round, pick, want)
		}
	}
}

func TestAnExtremeThingIsPickedOnlyInItsTurn(t *testing.T) {
	const rows = 10 * rivals
	p := &Pool{dense.New(rows, 1), slices.Repeat([]float64{0.5}, rows), slices.Repeat([]float64{1}, rows)}
	for i := range rows {
		p.Units.Set(i, 0, 1)
	}
	const extreme = 3*rivals + 7
	p.Doubts[extreme] = 1
	picks, err := p.Pick(t.Context(), p.Units.RowRange(0, 0), rows)
	distinct := slices.Compact(slices.Sorted(slices.Values(picks)))
	if err != nil || slices.Index(picks, extreme) != 3 || len(distinct) != rows {
		t.Errorf("got %v, %v; want each row once, and row %d fourth", picks, err, extreme)
	}
}

func TestDrawIsUniform(t *testing.T) {
	const draws = 6000
	counts := map[[2]int32]int{}
	for i := range uint64(draws) {
		counts[[2]int32(Draw([]int32{4, 5, 6}, 2, random.NewKey(i, "test")))]++
	}
	for pair, count := range counts {
		if len(counts) != 6 || count < draws/6-120 || count > draws/6+120 {
			t.Errorf("%v was drawn %d times, among %d pairs", pair, count, len(counts))
		}
	}
}

func TestArrangedKnowsRoundsAmongOtherIDs(t *testing.T) {
	next := 0
	fresh := func(count int) (ids []string) {
		for range count {
			ids = append(ids, fmt.Sprint(next))
			next++
		}
		return ids
	}
	rounds := func(count, size int) (ids []string) {
		for range count {
			round := fresh(size)
			Arrange(round)
			ids = append(ids, round...)
		}
		return ids
	}
	for name, ids := range map[string][]string{
		"one round":             rounds(1, 8),
		"one among many others": slices.Concat(fresh(2000), rounds(1, 20), fresh(100)),
		"many short rounds":     rounds(20, 4),
	} {
		if !Arranged(ids) {
			t.Errorf("%s: not recognised", name)
		}
	}
	mistaken := 0
	for size := range 3000 {
		if Arranged(fresh(size % 200)) {
			mistaken++
		}
	}
	if mistaken > 2 {
		t.Errorf("%d of 3,000 other lists were taken for rounds", mistaken)
	}
}
