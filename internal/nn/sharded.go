package nn

import "github.com/eigenpair/eigenpair/internal/ranks"

// A batch is the samples that are normalised together: those of one Pass, or of all ranks'.
type batch struct {
	world  *ranks.World
	size   int
	places []int // of the own samples in it; nil if they are all
}

// Shard makes the pass one rank's part of a larger batch, in which its samples have these
// places. Statistics, dropout and Gradients are then those of one pass over the whole.
func (p *Pass) Shard(w *ranks.World, places []int) {
	*p.batch = batch{w, ranks.Total(w, p.samples), places}
}

// row returns the number in the whole batch of a row of the own samples, which have so many each.
func (b *batch) row(row, each int) int {
	if b.places == nil {
		return row
	}
	return b.places[row/each]*each + row%each
}
