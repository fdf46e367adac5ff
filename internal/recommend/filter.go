package recommend

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A Filter scores a basket x by out ⊙ Σ cₙ Mⁿ (in ⊙ x), for n from 1. It is safe for concurrent use.
type Filter struct {
	walk         *graph.Scaled
	in, out, d   []float64
	coefficients []float64
	steppers     sync.Pool
}

func newFilter(h *History, a, b float64, coefficients ...float64) *Filter {
	f := &Filter{coefficients: coefficients}
	for _, count := range h.Counts() {
		d := count + float64(len(h.item))/float64(h.Items)/9
		f.d, f.in, f.out = append(f.d, d), append(f.in, math.Pow(d, a)), append(f.out, math.Pow(d, b))
	}
	f.steppers.New = func() any { return f.walk.NewStepper() }
	return f
}

// ForGroups returns the filter for groups of items.
func ForGroups(h *History) *Filter {
	f := newFilter(h, -0.75, 0.875, 0.9, -0.81, 0.243)
	sizes := make([]float64, h.Groups())
	for group := range sizes {
		sizes[group] = float64(len(h.Basket(group).Items))
	}
	f.walk = graph.ScaledGroups(h.entries(), sizes, f.d)
	return f
}

// ForPairs returns the filter for an item's partners.
func ForPairs(h *History) *Filter {
	f := newFilter(h, -1, 1, 1, 1)
	f.walk = graph.ScaledPairs(h.entries(), f.d)
	return f
}

// A Query asks for the best items that a basket lacks.
type Query struct {
	Basket
	Self int32 // an item that is never listed, or −1
}

func (f *Filter) spread(s *graph.Stepper, baskets []Basket) kernel.Panel {
	clear(s.Panel().Data)
	for _, c := range slices.Backward(f.coefficients) {
		for lane, basket := range baskets {
			for i, item := range basket.Items {
				s.Panel().Row(int(f.walk.Rows()[item]))[lane] += basket.weight(i) * float32(c*f.in[item])
			}
		}
		s.Step(1, 0, 0)
	}
	return s.Panel()
}

func (f *Filter) each(ctx context.Context, queries []Query, visit func(i int, score func(int32) float32)) error {
	parallel.For(len(queries), kernel.Lanes, func(lo, hi int) {
		if ctx.Err() != nil {
			return
		}
		s := f.steppers.Get().(*graph.Stepper)
		defer f.steppers.Put(s)
		var baskets []Basket
		for _, q := range queries[lo:hi] {
			baskets = append(baskets, q.Basket)
		}
		panel, rows := f.spread(s, baskets), f.walk.Rows()
		for lane := range baskets {
			visit(lo+lane, func(item int32) float32 { return panel.Row(int(rows[item]))[lane] * float32(f.out[item]) })
		}
	})
	return ctx.Err()
}

// Rank returns each query's best items, among those that are allowed. Nil allows all.
func (f *Filter) Rank(ctx context.Context, queries []Query, count int, allowed []bool) ([][]Scored, error) {
	lists := make([][]Scored, len(queries))
	return lists, f.each(ctx, queries, func(i int, score func(int32) float32) {
		best := NewBest(count)
		for _, item := range f.walk.Order() {
			s := score(item)
			if s >= best.Floor() && item != queries[i].Self && (allowed == nil || allowed[item]) && !queries[i].Has(item) {
				best.Offer(Scored{item, s})
			}
		}
		lists[i] = best.Sorted()
	})
}

// Because returns, for each listed item, the basket's items that add most to its score.
func (f *Filter) Because(ctx context.Context, basket Basket, list []Scored, count int) ([][]Scored, error) {
	queries, reasons := make([]Query, len(list)), make([][]Scored, len(list))
	for i, listed := range list {
		queries[i].Items = []int32{listed.Item}
	}
	return reasons, f.each(ctx, queries, func(i int, score func(int32) float32) {
		best := NewBest(count)
		for _, item := range basket.Items {
			if s := score(item) * float32(f.in[item]*f.d[item]/f.out[item]); s > 0 {
				best.Offer(Scored{item, s})
			}
		}
		reasons[i] = best.Sorted()
	})
}
