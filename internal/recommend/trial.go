package recommend

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A trial holds what is needed to score each hidden group's candidates under any settings that tuning tries.
type trial struct {
	*space
	groups []trialGroup
}

type trialGroup struct {
	items []int32
	// terms has a column for each candidate. Its rows are its value under each ridge with no low pass,
	// and then what a low pass of 1 adds.
	terms dense.Matrix
	hits  []int // the candidates that are hidden items
	ideal float64
}

func newTrial(ctx context.Context, s *space, basis Basis, hidden map[int][]int32, halfLife float64) (*trial, error) {
	settings := middling
	settings.HalfLife = halfLife
	f := s.filter(settings, basis)
	f.hasty = true
	groups := slices.Sorted(maps.Keys(hidden))
	lists, err := f.Rank(ctx, len(groups), func(i int) Basket { return f.Basket(groups[i]) }, candidates, nil, nil)
	if err != nil {
		return nil, err
	}
	// A column of changes turns the middling gains into those of a row of terms.
	changes := dense.New(len(basis.Values), kernel.Lanes)
	for j, value := range basis.Values {
		for r, ridge := range ridges {
			changes.Set(j, r, float32(Settings{Ridge: ridge}.gain(value))-f.gains[j])
		}
		changes.Set(j, len(ridges), 1)
	}
	t := &trial{space: s, groups: make([]trialGroup, len(groups))}
	parallel.For(len(groups), batchSize, func(lo, hi int) {
		mix, rows := changes.Clone(), dense.New(candidates, len(basis.Values))
		for i := lo; i < hi; i++ {
			for j, coordinate := range f.coordinates(f.Basket(groups[i])) {
				for r := range len(ridges) + 1 {
					mix.Set(j, r, coordinate*changes.At(j, r))
				}
			}
			t.groups[i] = newTrialGroup(f, lists[i], hidden[groups[i]], mix, rows)
		}
	})
	return t, nil
}

// newTrialGroup uses rows as scratch memory.
func newTrialGroup(f *Filter, list []Scored, wanted []int32, mix, rows dense.Matrix) trialGroup {
	g := trialGroup{ideal: idealGain(min(judgedRanks, len(wanted)))}
	for c, listed := range list {
		if contains(wanted, listed.Item) {
			g.hits = append(g.hits, c)
		}
	}
	if g.hits == nil {
		return g
	}
	for c, listed := range list {
		g.items = append(g.items, listed.Item)
		copy(rows.Row(c), f.basis.Row(int(listed.Item)))
	}
	added := dense.New(len(list), mix.Cols)
	dense.Mul(added, rows.RowRange(0, len(list)), mix)
	g.terms = added.ColRange(0, len(ridges)+1).Transposed()
	for r := range ridges {
		for c, listed := range list {
			g.terms.Row(r)[c] += listed.Score / f.out[listed.Item]
		}
	}
	return g
}

// best returns the settings with the highest mean NDCG, and the NDCG of each group under them.
func (t *trial) best(all []Settings) (Settings, []float64) {
	gains := make([][]float64, len(all))
	parallel.Each(len(all), func(_, i int) {
		outs := make([]float32, t.history.Items)
		for item := range outs {
			outs[item] = float32(t.out(item, all[i]))
		}
		gains[i] = make([]float64, len(t.groups))
		for at := range t.groups {
			gains[i][at] = t.groups[at].gain(all[i], outs)
		}
	})
	best := 0
	for i := range all {
		if sum(gains[i]) > sum(gains[best]) {
			best = i
		}
	}
	return all[best], gains[best]
}

// gain returns the group's NDCG.
func (g *trialGroup) gain(settings Settings, outs []float32) (gain float64) {
	if g.hits == nil {
		return 0
	}
	var buffer [candidates]float32
	scores, lowPass := buffer[:len(g.items)], float32(settings.LowPass)
	plain, projected := g.terms.Row(slices.Index(ridges, settings.Ridge)), g.terms.Row(len(ridges))
	for c, item := range g.items {
		scores[c] = (plain[c] + lowPass*projected[c]) * outs[item]
	}
	for _, hit := range g.hits {
		if rank := rankOf(scores[hit], scores); rank < judgedRanks {
			gain += judgedDiscounts[rank]
		}
	}
	return gain / g.ideal
}

var judgedDiscounts = func() (discounts [judgedRanks]float64) {
	for rank := range discounts {
		discounts[rank] = discount(rank)
	}
	return discounts
}()

// rankOf returns the number of other scores that reach one of them, and stops counting once that is judgedRanks.
func rankOf(score float32, scores []float32) int {
	below, seen := 0, 0
	for ; seen < len(scores) && seen-below <= judgedRanks; seen = min(len(scores), seen+25) {
		for _, other := range scores[seen:min(len(scores), seen+25)] {
			below += int(math.Float32bits(other-score) >> 31) // a branch here would be mispredicted
		}
	}
	return seen - below - 1
}
