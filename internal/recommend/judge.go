package recommend

import (
	"context"
	"math"
)

// discount is the worth of a hit at a rank from 0, in NDCG.
func discount(rank int) float64 { return 1 / math.Log2(float64(rank+2)) }

// idealGain is the sum of the discounts if the first count ranks are all hits.
func idealGain(count int) (sum float64) {
	for rank := range count {
		sum += discount(rank)
	}
	return sum
}

// Wanted is the hidden entries of one group.
type Wanted struct {
	Group int
	// Items ascend, and the basket has none of them. A number past the last item stands for one that is unknown.
	Items []int32
}

// Verdict holds means over groups.
type Verdict struct {
	Recall, NDCG, PopularityRecall float64
}

// Judge measures how many hidden items the lists of count items hold, and how many the most popular items would.
func (f *Filter) Judge(
	ctx context.Context, hidden []Wanted, count int, allowed []bool, progress Progress,
) (v Verdict, err error) {
	basket := func(i int) Basket { return f.Basket(hidden[i].Group) }
	lists, err := f.Rank(ctx, len(hidden), basket, count, allowed, progress)
	if err != nil {
		return v, err
	}
	popular := f.Popular(f.history.Items, allowed)
	for i, wanted := range hidden {
		var hits, popularHits, gain float64
		for rank, listed := range lists[i] {
			if contains(wanted.Items, listed.Item) {
				hits++
				gain += discount(rank)
			}
		}
		own := basket(i)
		for at, left := 0, len(lists[i]); left > 0; at++ {
			item := popular[at].Item
			if contains(wanted.Items, item) {
				popularHits++
			}
			if !own.Has(item) {
				left--
			}
		}
		v.Recall += hits / float64(len(wanted.Items))
		v.PopularityRecall += popularHits / float64(len(wanted.Items))
		v.NDCG += gain / idealGain(min(count, len(wanted.Items)))
	}
	groups := float64(len(hidden))
	return Verdict{v.Recall / groups, v.NDCG / groups, v.PopularityRecall / groups}, nil
}
