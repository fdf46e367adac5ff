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
	// blockItems is the number of items whose tails are multiplied together.
	blockItems = 96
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
			s.heads.Set(at, head, lengthOf(row[head:]))
		}
	}
	return s
}

func lengthOf(x []float32) float32 { return float32(math.Sqrt(float64(kernel.Dot32(x, x)))) }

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
	// It is −Inf where the item is the basket's own, or has been offered to it.
	bounds dense.Matrix
	// These have a column for each basket: its coordinates times the gains. Its head ends with the tail's length.
	heads, tails dense.Matrix
}

var struck = float32(math.Inf(-1))

// A race keeps the best items of each basket.
type race struct {
	bests  []*Best
	floors []float32
}

func newRace(baskets, count int) race {
	r := race{make([]*Best, baskets), make([]float32, baskets)}
	for i := range r.bests {
		r.bests[i] = NewBest(count)
		r.floors[i] = r.bests[i].Floor()
	}
	return r
}

// offer takes an item's value for each basket.
func (r race) offer(item int32, values []float32, out float32) {
	for i := nextEntrant(values, r.floors, out, 0); i < len(r.floors); i = nextEntrant(values, r.floors, out, i+1) {
		r.bests[i].Offer(Scored{item, (values[i] + unreached) * out})
		r.floors[i] = r.bests[i].Floor()
	}
}

func (f *Filter) rank(w *workspace, baskets []Basket, count int, allowed []bool) [][]Scored {
	b, r := f.newBatch(w, baskets, allowed), newRace(len(baskets), count)
	if b.tails.Rows == 0 { // the bounds are the values
		b.offerBounds(r)
	} else {
		b.offerScreened(w, r, count)
	}
	lists := make([][]Scored, len(baskets))
	for i, best := range r.bests {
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
	b.heads, b.tails = dense.New(head+1, b.bounds.Cols), dense.New(len(f.gains)-head, b.bounds.Cols)
	for i, basket := range baskets {
		coordinates := f.coordinates(basket)
		for j, gain := range f.gains {
			coordinates[j] *= gain
			if j < head {
				b.heads.Set(j, i, coordinates[j])
			} else {
				b.tails.Set(j-head, i, coordinates[j])
			}
		}
		b.heads.Set(head, i, lengthOf(coordinates[head:]))
	}
	if f.gains != nil {
		dense.AddMul(b.bounds, b.screen.heads, b.heads)
	}
	for i, basket := range baskets {
		for _, item := range slices.Concat(basket.Items, basket.self) {
			b.bounds.Set(int(b.screen.place[item]), i, struck)
		}
	}
	return b
}

func (b *batch) offerBounds(r race) {
	for at, item := range b.screen.order {
		if b.allowed == nil || b.allowed[item] {
			r.offer(item, b.bounds.Data[at*b.bounds.Stride:], b.screen.outs[at])
		}
	}
}

// offerScreened scores the items with the highest bounds first. That raises the floors, so that few others need be.
func (b *batch) offerScreened(w *workspace, r race, count int) {
	likely := newRace(len(r.bests), count)
	b.offerBounds(likely)
	var items []int32
	for _, best := range likely.bests {
		for _, listed := range best.heap {
			items = append(items, listed.Item)
		}
	}
	slices.Sort(items)
	for block := range slices.Chunk(slices.Compact(items), blockItems) {
		b.offerScores(w, r, block)
	}
	if b.hasty {
		return
	}
	items = items[:0]
	for at, item := range b.screen.order {
		mayEnter := nextEntrant(b.bounds.Data[at*b.bounds.Stride:], r.floors, b.screen.outs[at], 0) < len(r.floors)
		if mayEnter && (b.allowed == nil || b.allowed[item]) {
			items = append(items, item)
		}
		if len(items) == blockItems || at == len(b.screen.order)-1 {
			b.offerScores(w, r, items)
			items = items[:0]
		}
	}
}

// offerScores offers a block of items to all baskets, with what their tails truly add in place of the bound on it.
func (b *batch) offerScores(w *workspace, r race, items []int32) {
	head := b.heads.Rows - 1
	if w.tails.Cols != b.tails.Rows {
		w.tails, w.added = dense.New(blockItems, b.tails.Rows), dense.New(blockItems, batchSize)
	}
	for i, item := range items {
		copy(w.tails.Row(i), b.basis.Row(int(item))[head:])
	}
	added := w.added.RowRange(0, len(items)).ColRange(0, b.tails.Cols)
	dense.Mul(added, w.tails.RowRange(0, len(items)), b.tails)
	for i, item := range items {
		at := int(b.screen.place[item])
		values, bounds, tail := added.Row(i), b.bounds.Row(at), b.screen.heads.At(at, head)
		for basket, length := range b.heads.Row(head) {
			values[basket] += bounds[basket] - tail*length
			bounds[basket] = struck
		}
		r.offer(item, values, b.screen.outs[at])
	}
}

// nextEntrant returns the first basket from start on whose score would be above its floor, or len(floors).
func nextEntrant(bounds, floors []float32, out float32, start int) int {
	bounds = bounds[:len(floors)]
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
