package nearest

import (
	"context"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// minSymmetricCols is the width from which a score costs more to compute again than to
// read a second time, down a column.
const minSymmetricCols = 48

// Exact returns each row's count nearest other rows, or all the others if there are fewer.
// For n rows of d columns it costs n²·d multiplications, and half that if rows are wide.
// Of narrow rows, a tree rules out most pairs.
func Exact(ctx context.Context, rows dense.Matrix, count int, progress Progress) (Neighbors, error) {
	x := NewIndex(rows)
	count = max(0, min(count, rows.Rows-1))
	if count > 0 && x.usesTree(rows.Rows) {
		return searchTree(ctx, rows, nil, count, progress)
	}
	if rows.Cols < minSymmetricCols || count == 0 || x.parts != nil {
		return x.queryEach(ctx, rows.Rows, count, progress, x.member)
	}
	return x.joinSymmetric(ctx, count, progress)
}

// joinSymmetric scores each pair of blocks once, for the searches of both.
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

	pairs := int64(blocks) * int64(blocks+1) / 2
	err := runTasks(ctx, blocks, pairs, progress, func(w *workspace, own int) int64 {
		codes := x.encode(w, searchesOf(own))
		for other := own; other < blocks && ctx.Err() == nil; other++ {
			scores := x.score(w, codes, other)
			withLock(own, func() { x.collect(searchesOf(own), scores, other) })
			if other != own {
				withLock(other, func() { x.collectColumns(searchesOf(other), scores, own) })
			}
		}
		return int64(blocks - own)
	})
	if err != nil {
		return Neighbors{}, err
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
