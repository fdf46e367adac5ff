package nearest

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// Cells searches approximately, for a caller that chooses the reach and measures the recall itself.
type Cells struct {
	partition *partition
	count     int
}

// NewCells prepares rows for searches of count neighbours, with 0 < count < rows.Rows.
func NewCells(ctx context.Context, rows dense.Matrix, count int, stream *rand.Rand) (*Cells, error) {
	p, err := newPartition(ctx, rows, count, stream)
	return &Cells{p, count}, err
}

// Search returns the nearest other rows that each of some rows finds within a positive reach.
// A reach near 0 searches a row's own cell of about √n/2 rows, and one of 2 finds nearly all true neighbours.
func (c *Cells) Search(ctx context.Context, rows []int32, reach float64, progress Progress) (Neighbors, error) {
	p, homes := c.partition, make([]int32, len(rows))
	for i, row := range rows {
		homes[i] = p.home[row]
	}
	var batches [][]int32 // places in rows, with one home
	for _, places := range groupBy(homes, len(p.cells)) {
		batches = slices.AppendSeq(batches, slices.Chunk(places, maxBatch))
	}
	found := newNeighbors(len(rows), c.count)
	err := runTasks(ctx, len(batches), int64(len(rows)), progress, func(w *workspace, task int) int64 {
		batch := make([]int32, len(batches[task]))
		for i, place := range batches[task] {
			batch[i] = rows[place]
		}
		searches := p.searchesFor(batch, c.count)
		p.homeCell(batch[0]).scan(w, searches)
		for cell, visitors := range p.visitors(w, searches, reach) {
			for block := range slices.Chunk(visitors, blockSize) {
				p.cells[cell].scan(w, block)
			}
		}
		for i, s := range searches {
			found.set(int(batches[task][i]), s)
		}
		return int64(len(batch))
	})
	return found, err
}
