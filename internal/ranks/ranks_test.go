package ranks_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

func onRanks(t *testing.T, program func(w *ranks.World)) {
	t.Helper()
	for size := 1; size <= 5; size++ {
		_ = rankstest.Run(t, size, func(w *ranks.World) error { program(w); return nil })
	}
}

func TestSumAddsInTheOrderOfTheRanks(t *testing.T) {
	term := func(rank, i int) float32 { return 1 / float32(1+rank+7*i) }
	onRanks(t, func(w *ranks.World) {
		for _, length := range []int{0, 1, 3, 5001} {
			got, want := make([]float32, length), make([]float32, length)
			for i := range got {
				got[i] = term(w.Rank(), i)
				for r := range w.Size() {
					want[i] += term(r, i)
				}
			}
			if !slices.Equal(ranks.Sum(w, got), want) {
				t.Errorf("%d ranks: a sum of length %d is wrong", w.Size(), length)
			}
		}
	})
}

func TestOwnerSkipsRanksThatHaveNothing(t *testing.T) {
	for x, want := range []int{1, 1, 2, 4, 4} {
		if got := (ranks.Split{0, 0, 2, 3, 3, 5, 5}).Owner(x); got != want {
			t.Errorf("the owner of %d is %d, want %d", x, got, want)
		}
	}
}

func TestAgreeLeavesTheErrorToTheLowestRank(t *testing.T) {
	own := errors.New("own")
	onRanks(t, func(w *ranks.World) {
		err, want := own, ranks.ErrElsewhere
		if w.Rank() < w.Size()/2 {
			err = nil
		} else if w.Rank() == w.Size()/2 {
			want = own
		}
		if got := w.Agree(err); !errors.Is(got, want) || w.Agree(nil) != nil {
			t.Errorf("rank %d of %d got %v", w.Rank(), w.Size(), got)
		}
	})
}

// Rows are wide enough for several batches, and named so that some ranks take all of a neighbour's.
func TestHaloGivesEachNamedRow(t *testing.T) {
	const n, width = 300, 1 << 13
	onRanks(t, func(w *ranks.World) {
		owners, rng := ranks.Even(w, n), rand.New(rand.NewPCG(1, uint64(w.Rank())))
		lo, hi := owners.Own(w)
		named := make([]int32, n/2*(1+3*(w.Rank()%2)))
		for i := range named {
			named[i] = rng.Int32N(n)
		}
		local, place := slices.Clone(named), make([]int32, hi-lo)
		for x, row := range rng.Perm(len(place)) {
			place[x] = int32(row)
		}
		halo, ghostPlaces := ranks.NewHalo(w, owners, local).Permuted(place)
		rows := make([]int64, (len(place)+halo.Ghosts())*width)
		for x, row := range place {
			rows[int(row+1)*width-1] = int64(lo + x)
		}
		ranks.Fill(halo, rows[len(place)*width:], rows, width)
		for _, row := range ghostPlaces {
			place = append(place, int32(hi-lo)+row)
		}
		for i, x := range local {
			if got := rows[int(place[x]+1)*width-1]; got != int64(named[i]) {
				t.Errorf("rank %d of %d has row %d for %d", w.Rank(), w.Size(), got, named[i])
				return
			}
		}
	})
}
