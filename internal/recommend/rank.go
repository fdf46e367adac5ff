package recommend

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// batchSize is the number of baskets that are ranked together.
	batchSize = 2 * kernel.Lanes
	// headColumns is the number of eigenvectors that every item is multiplied by. With up to mostUnscreened
	// items it is quicker to multiply by all.
	headColumns, mostUnscreened = 63, 1 << 14
	// unreached is added to every value, so that the items which a basket does not reach at all are ranked by out.
	unreached = 1e-30
)

// A screen spares most items most of the basis, and leaves the lists exact. An item's row of Φ is a head and a tail.
// By Cauchy–Schwarz, the tail adds to its value at most the product of two lengths: its own and the basket's.
// Only an item that could then enter a list is multiplied by its tail.
type screen struct {
	order []int32      // the items, with those first that are likeliest to score high
	place []int32      // of each item in that order
	rows  []int32      // of each of those in the walk
	outs  []float32    // of each
	heads dense.Matrix // of each: the head, and then the length of the tail
}

// newScreen takes the number of columns in a head.
func newScreen(f *Filter, head int) screen {
	items := f.history.Items
	s := screen{order: make([]int32, items), place: make([]int32, items), heads: dense.New(items, head+1)}
	for item := range s.order {
		s.order[item] = int32(item)
	}
	slices.SortFunc(s.order, func(a, b int32) int { return cmp.Or(cmp.Compare(f.out[b], f.out[a]), int(a-b)) })
	for at, item := range s.order {
		s.place[item] = int32(at)
		s.outs = append(s.outs, f.out[item])
		if f.walk != nil {
			s.rows = append(s.rows, f.walk.Rows()[item])
		}
		if f.gains != nil {
			row := f.basis.Row(int(item))
			copy(s.heads.Row(at), row[:head])
			s.heads.Set(at, head, length(row[head:]))
		}
	}
	return s
}

func length(x []float32) float32 { return float32(math.Sqrt(float64(kernel.Dot32(x, x)))) }

// Rank returns the count best items for each of n baskets. Allowed, unless it is nil, says which may be listed.
// A basket costs one pass over the entries, or two for pairs, and a head's multiplications for each item.
func (f *Filter) Rank(
	ctx context.Context, n int, basket func(i int) Basket, count int, allowed []bool, progress Progress,
) ([][]Scored, error) {
	lists := make([][]Scored, n)
	return lists, f.inBatches(ctx, n, batchSize, progress, func(w *workspace, lo, hi int) {
		if f.walk == nil {
			for i := lo; i < hi; i++ {
				lists[i] = f.rankByPaths(w, basket(i), count, allowed)
			}
			return
		}
		baskets := make([]Basket, hi-lo)
		for i := range baskets {
			baskets[i] = basket(lo + i)
		}
		copy(lists[lo:], f.rank(w, baskets, count, allowed))
	})
}

// A batch is some baskets that are being ranked.
type batch struct {
	*Filter
	screen  screen
	allowed []bool
	// bounds has a row for each item of the screen and a column for each basket: the most that its value can be.
	// It is −Inf where the item is not to be offered to the basket.
	bounds dense.Matrix
	tails  [][]float32 // each basket's coordinates, times the gains, after the head
	mix    dense.Matrix
}

func (f *Filter) rank(w *workspace, baskets []Basket, count int, allowed []bool) [][]Scored {
	b := f.newBatch(w, baskets, allowed)
	bests := make([]*Best, len(baskets))
	for i := range bests {
		bests[i] = NewBest(count)
	}
	// The items with the highest bounds are scored first. That raises the floors, so that few others need be.
	screened := len(b.tails[0]) > 0
	if screened {
		likely := make([]*Best, len(baskets))
		for i := range likely {
			likely[i] = NewBest(2 * count)
		}
		b.scan(likely, func(at, i int) Scored { return Scored{int32(at), b.bounds.At(at, i) * b.screen.outs[at]} })
		for i, best := range bests {
			for _, place := range likely[i].Sorted() {
				best.Offer(b.score(int(place.Item), i))
				b.strike(int(place.Item), i)
			}
		}
	}
	if !screened || !f.hasty {
		b.scan(bests, b.score)
	}
	lists := make([][]Scored, len(baskets))
	for i, best := range bests {
		lists[i] = best.Sorted()
		for rank, listed := range lists[i] {
			if listed.Score == unreached*f.out[listed.Item] {
				lists[i][rank].Score = 0
			}
		}
	}
	return lists
}

func (f *Filter) newBatch(w *workspace, baskets []Basket, allowed []bool) *batch {
	b := &batch{Filter: f, screen: f.screen(), allowed: allowed}
	b.bounds = f.walked(w, baskets, b.screen.rows)
	head := b.screen.heads.Cols - 1
	b.mix = dense.New(head+1, b.bounds.Cols)
	for i, basket := range baskets {
		coordinates := f.coordinates(basket)
		for j, gain := range f.gains {
			coordinates[j] *= gain
		}
		for j, coordinate := range coordinates[:head] {
			b.mix.Set(j, i, coordinate)
		}
		b.tails = append(b.tails, coordinates[head:])
		b.mix.Set(head, i, length(b.tails[i]))
	}
	if f.gains != nil {
		dense.AddMul(b.bounds, b.screen.heads, b.mix)
	}
	for i, basket := range baskets {
		for _, item := range slices.Concat(basket.Items, basket.self) {
			b.strike(int(b.screen.place[item]), i)
		}
	}
	return b
}

func (b *batch) strike(at, basket int) { b.bounds.Set(at, basket, float32(math.Inf(-1))) }

// scan offers to each basket's Best what measure makes of the items whose bounds are above its floor.
func (b *batch) scan(bests []*Best, measure func(at, basket int) Scored) {
	floors := make([]float32, len(bests))
	for i, best := range bests {
		floors[i] = best.Floor()
	}
	for at, item := range b.screen.order {
		if b.allowed != nil && !b.allowed[item] {
			continue
		}
		bounds, out := b.bounds.Data[at*b.bounds.Stride:][:len(floors)], b.screen.outs[at]
		for i := nextEntrant(bounds, floors, out, 0); i < len(bounds); i = nextEntrant(bounds, floors, out, i+1) {
			bests[i].Offer(measure(at, i))
			floors[i] = bests[i].Floor()
		}
	}
}

// score replaces the tail's bound by what it truly adds.
func (b *batch) score(at, basket int) Scored {
	item, value, head := b.screen.order[at], b.bounds.At(at, basket), b.mix.Rows-1
	if tail := b.tails[basket]; len(tail) > 0 {
		value += kernel.Dot32(tail, b.basis.Row(int(item))[head:]) - b.screen.heads.At(at, head)*b.mix.At(head, basket)
	}
	return Scored{item, (value + unreached) * b.screen.outs[at]}
}

// nextEntrant returns the first basket from start on whose bound is above its floor, or len(bounds).
func nextEntrant(bounds, floors []float32, out float32, start int) int {
	floors = floors[:len(bounds)]
	for i := start; uint(i) < uint(len(bounds)); i++ {
		if (bounds[i]+unreached)*out > floors[i] {
			return i
		}
	}
	return len(bounds)
}

// walked is spread for any number of baskets. It returns these rows of the walk, in whole panels.
func (f *Filter) walked(w *workspace, baskets []Basket, rows []int32) dense.Matrix {
	width := parallel.Chunks(len(baskets), kernel.Lanes) * kernel.Lanes
	if len(w.values) < len(rows)*width {
		w.values = dense.New(len(rows), width).Data
	}
	values := dense.Wrap(len(rows), width, w.values)
	for first := 0; first < len(baskets); first += kernel.Lanes {
		from, to := f.spread(w, baskets[first:min(len(baskets), first+kernel.Lanes)]), dense.Panel(values, first)
		for at, row := range rows {
			moved := *from.Row(int(row)) // through a copy, which cannot overlap and so needs no call
			*to.Row(at) = moved
		}
	}
	return values
}
