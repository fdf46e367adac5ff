package recommend

import (
	"context"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// hasFewPaths reports whether following an item's paths of three pairs is on average quicker than its share of
// the walk's passes over all pairs. It is in a large graph without many hubs.
func hasFewPaths(h *History) bool {
	const costOfPath = 2 // in entries of a pass
	paths := 0.0
	for item := range h.Items {
		for _, partner := range h.Of(item) {
			paths += float64(len(h.Of(item))) * float64(len(h.Of(int(partner))))
		}
	}
	return costOfPath*paths/float64(h.Items) < 2*float64(len(h.item))/kernel.Lanes+float64(h.Items)
}

// A front is a sparse vector of positive numbers.
type front struct {
	values  []float32
	touched []int32
}

func (f *front) reset(items int) {
	if f.values == nil {
		f.values = make([]float32, items)
	}
	for _, item := range f.touched {
		f.values[item] = 0
	}
	f.touched = f.touched[:0]
}

func (f *front) add(items []int32, value float32) {
	for _, item := range items {
		if f.values[item] == 0 {
			f.touched = append(f.touched, item)
		}
		f.values[item] += value
	}
}

// follow returns a basket's scores in a filter for pairs, W·D⁻¹(x + W·D⁻¹x). They are valid until the next call.
func (f *Filter) follow(w *workspace, basket Basket) *front {
	near, far := &w.fronts[0], &w.fronts[1]
	near.reset(f.history.Items)
	far.reset(f.history.Items)
	near.add(basket.Items, 1)
	for _, item := range basket.Items {
		near.add(f.history.Of(int(item)), f.in[item])
	}
	for _, item := range near.touched {
		far.add(f.history.Of(int(item)), near.values[item]*f.in[item])
	}
	return far
}

// rankByPaths is rank for one basket of a filter that follows paths.
func (f *Filter) rankByPaths(w *workspace, basket Basket, count int, allowed []bool) []Scored {
	mayList := func(item int32) bool { return (allowed == nil || allowed[item]) && !basket.Has(item) }
	scores, best := f.follow(w, basket), NewBest(count)
	floor := best.Floor()
	for _, item := range scores.touched {
		if scores.values[item] >= floor && mayList(item) {
			best.Offer(Scored{item, scores.values[item]})
			floor = best.Floor()
		}
	}
	list := best.Sorted()
	for _, item := range f.screen().order {
		if len(list) == count {
			break
		}
		if scores.values[item] == 0 && mayList(item) {
			list = append(list, Scored{Item: item})
		}
	}
	return list
}

// scoresByPaths is Scores for such a filter.
func (f *Filter) scoresByPaths(
	ctx context.Context, baskets []Basket, items [][]int32, progress Progress,
) ([][]float32, error) {
	scores := make([][]float32, len(baskets))
	return scores, f.inBatches(ctx, len(baskets), batchSize, progress, func(w *workspace, lo, hi int) {
		for i := lo; i < hi; i++ {
			reached := f.follow(w, baskets[i])
			for _, item := range items[i] {
				scores[i] = append(scores[i], reached.values[item])
			}
		}
	})
}
