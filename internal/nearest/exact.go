package nearest

import (
	"context"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// minSymmetricCols is the width from which a score costs more to compute again than to
// read a second time, down a column.
const minSymmetricCols = 48

// Exact returns each row's count nearest other rows, or all the others if there are fewer.
// For n rows of d columns it costs n²·d multiplications, and half that if rows are wide.
// Of narrow rows, a tree rules out most pairs.
func Exact(ctx context.Context, rows dense.Matrix, count int, progress Progress) (Neighbors, error) {
	x := planIndex(rows, nil)
	count = max(0, min(count, rows.Rows-1))
	switch {
	case count > 0 && x.usesTree(rows.Rows):
		return searchTree(ctx, rows, nil, count, progress)
	case count > 0 && rows.Cols >= minSymmetricCols && x.parts == nil:
		return x.joinSymmetric(ctx, count, progress)
	}
	x.fillPanels(0, len(x.panels), nil)
	return x.queryEach(ctx, rows.Rows, count, progress, x.member)
}

// joinSymmetric scores each pair of blocks once, for the searches of both. It fills the panels of one band of blocks
// at a time, so that they take a small part of the rows' memory.
func (x *Index) joinSymmetric(ctx context.Context, count int, progress Progress) (Neighbors, error) {
	n, blocks := x.rows.Rows, len(x.panels)
	searches := newSearches(n, count, x.member)
	searchesOf := func(block int) []*search { return searches[block*blockSize : min(n, (block+1)*blockSize)] }
	locks := make([]sync.Mutex, blocks) // each guards the searches of a block
	withLock := func(block int, do func()) {
		locks[block].Lock()
		defer locks[block].Unlock()
		do()
	}

	const bands, leastBand = 16, 4
	band := max(leastBand, parallel.Chunks(blocks, bands))
	pairsUpTo := func(end int) int64 { return int64(end) * int64(end+1) / 2 }
	for first := 0; first < blocks; first += band {
		end := min(first+band, blocks)
		x.fillPanels(first, end, x.panels[max(0, first-band):first])
		report := func(done, _ int64) {
			if progress != nil {
				progress(pairsUpTo(first)+done, pairsUpTo(blocks))
			}
		}
		err := runTasks(ctx, end, 0, report, func(w *workspace, own int) int64 {
			codes := x.encode(w, searchesOf(own))
			for other := max(own, first); other < end && ctx.Err() == nil; other++ {
				scores := x.score(w, codes, other)
				withLock(own, func() { x.collect(searchesOf(own), scores, other) })
				if other != own {
					withLock(other, func() { x.collectColumns(searchesOf(other), scores, own) })
				}
			}
			return int64(end - max(own, first))
		})
		if err != nil {
			return Neighbors{}, err
		}
	}
	found := newNeighbors(n, count)
	for i, s := range searches {
		found.set(i, s)
	}
	return found, nil
}

// collectColumns is collect with scores transposed: search j reads column j.
func (x *Index) collectColumns(searches []*search, scores dense.Matrix, block int) {
	var floors [blockSize]float32
	for j, s := range searches {
		floors[j] = x.frame.floor(s.radius())
	}
	for i := range scores.Rows {
		row, id := x.member(block*blockSize + i)
		for j, score := range scores.Row(i)[:min(scores.Cols, blockSize)] {
			if score > floors[j] {
				searches[j].offer(id, row)
				floors[j] = x.frame.floor(searches[j].radius())
			}
		}
	}
}
