package recommend

import (
	"math"
	"slices"
)

// Scored is an item with its score.
type Scored struct {
	Item  int32
	Score float32
}

// compare puts the higher score first, and of equal ones the lower item.
func compare(a, b Scored) int {
	switch {
	case a.Score > b.Score:
		return -1
	case a.Score < b.Score:
		return 1
	}
	return int(a.Item - b.Item)
}

// Best keeps the highest of the scores that it is offered. The result does not depend on their order.
type Best struct {
	count int
	heap  []Scored // the worst first, once it is full
}

// NewBest returns one that keeps count scores.
func NewBest(count int) *Best { return &Best{count: count} }

// Floor returns a score below which nothing can enter.
func (b *Best) Floor() float32 {
	switch {
	case b.count == 0:
		return float32(math.Inf(1))
	case len(b.heap) < b.count:
		return -math.MaxFloat32
	}
	return b.heap[0].Score
}

// Offer keeps an item if it is among the best so far.
func (b *Best) Offer(s Scored) {
	switch {
	case len(b.heap) < b.count:
		b.heap = append(b.heap, s)
		if len(b.heap) == b.count {
			for at := b.count/2 - 1; at >= 0; at-- {
				b.sink(at, b.heap[at])
			}
		}
	case b.count > 0 && compare(s, b.heap[0]) < 0:
		b.sink(0, s)
	}
}

// sink puts s at a place of the heap, or below it.
func (b *Best) sink(at int, s Scored) {
	heap := b.heap
	for child := 2*at + 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && compare(heap[child], heap[child+1]) < 0 {
			child++
		}
		if compare(s, heap[child]) >= 0 {
			break
		}
		heap[at] = heap[child]
		at = child
	}
	heap[at] = s
}

// Sorted returns what was kept, the best first. It ends the use of b.
func (b *Best) Sorted() []Scored {
	slices.SortFunc(b.heap, compare)
	return b.heap
}
