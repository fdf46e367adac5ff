package nearest

import (
	"context"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// blockSize is the number of queries, and of rows, in one product, whose scores stay in cache.
const blockSize = 192

// An Index searches a fixed set of rows exactly, for any number of goroutines.
type Index struct {
	rows  dense.Matrix
	ids   []int32 // what each row is called in results; nil for its position
	frame frame

	// A flat index has panels. One with tight clusters has parts in their place.
	panels []dense.Matrix // the codes of each block of rows, as columns
	parts  []part
	partOf map[uint64]int // by grid cell; rows of other cells are in the last part
}

// NewIndex prepares rows, which it keeps and which must not change. It takes about as
// much memory again, and more for rows in tight clusters.
func NewIndex(rows dense.Matrix) *Index { return newIndex(rows, nil) }

// newIndex takes ids that ascend, or nil.
func newIndex(rows dense.Matrix, ids []int32) *Index {
	x := planIndex(rows, ids)
	if x.parts == nil {
		x.fillPanels(0, len(x.panels), nil)
	}
	return x
}

// planIndex is newIndex, but leaves the panels of a flat index empty.
func planIndex(rows dense.Matrix, ids []int32) *Index {
	x := &Index{rows: rows, ids: ids, frame: newFrame(rows)}
	if crowded := x.crowdedCells(); len(crowded) > 0 {
		x.split(crowded)
	} else {
		x.panels = make([]dense.Matrix, parallel.Chunks(rows.Rows, blockSize))
	}
	return x
}

func newFlatIndex(rows dense.Matrix, ids []int32) *Index {
	x := &Index{rows: rows, ids: ids, frame: newFrame(rows)}
	x.panels = make([]dense.Matrix, parallel.Chunks(rows.Rows, blockSize))
	x.fillPanels(0, len(x.panels), nil)
	return x
}

// fillPanels fills those of some blocks. It takes the memory of any spare ones, which must be of whole blocks.
func (x *Index) fillPanels(first, end int, spare []dense.Matrix) {
	parallel.Each(end-first, func(_, task int) {
		lo := (first + task) * blockSize
		hi := min(lo+blockSize, x.rows.Rows)
		code := make([]float32, x.frame.codeSize())
		width := parallel.Chunks(hi-lo, kernel.Lanes) * kernel.Lanes
		var panel dense.Matrix
		if task < len(spare) {
			panel = spare[task].ColRange(0, width)
		} else {
			panel = dense.New(len(code), width)
		}
		for i := lo; i < hi; i++ {
			x.frame.encodeRow(code, x.rows.Row(i))
			for j, value := range code {
				panel.Set(j, i-lo, value)
			}
		}
		x.panels[first+task] = panel
	})
}

// Query returns the count rows nearest to a new one, or all if there are fewer. For n
// rows of d columns it costs n·d multiplications, on one thread.
func (x *Index) Query(row []float32, count int) Neighbors {
	found := newNeighbors(1, min(count, x.rows.Rows))
	if found.Count > 0 {
		searches := newSearches(1, found.Count, func(int) ([]float32, int32) { return row, noRow })
		x.scan(new(workspace), searches)
		found.set(0, searches[0])
	}
	return found
}

// QueryAll is Query for each row of queries, in blocks and in parallel.
func (x *Index) QueryAll(ctx context.Context, queries dense.Matrix, count int, progress Progress) (Neighbors, error) {
	if count > 0 && x.usesTree(queries.Rows) {
		return searchTree(ctx, x.rows, &queries, min(count, x.rows.Rows), progress)
	}
	return x.queryEach(ctx, queries.Rows, min(count, x.rows.Rows), progress, func(i int) ([]float32, int32) {
		return queries.Row(i), noRow
	})
}

// queryEach searches for n queries.
func (x *Index) queryEach(
	ctx context.Context, n, count int, progress Progress, query querySource,
) (Neighbors, error) {
	found := newNeighbors(n, count)
	if count == 0 {
		return found, nil
	}
	err := runBlocks(ctx, n, progress, func(w *workspace, lo, hi int) {
		searches := newSearches(hi-lo, count, func(i int) ([]float32, int32) { return query(lo + i) })
		x.scan(w, searches)
		for i, s := range searches {
			found.set(lo+i, s)
		}
	})
	if err != nil {
		return Neighbors{}, err
	}
	return found, nil
}

// member returns row i and its id, to be a query that does not find itself.
func (x *Index) member(i int) (row []float32, id int32) {
	if x.ids != nil {
		return x.rows.Row(i), x.ids[i]
	}
	return x.rows.Row(i), int32(i)
}

// scan brings the searches up to date with all the rows.
func (x *Index) scan(w *workspace, searches []*search) {
	if x.parts != nil {
		x.scanParts(w, searches)
		return
	}
	codes := x.encode(w, searches)
	for block := range x.panels {
		x.collect(searches, x.score(w, codes, block), block)
	}
}

// encode returns the codes of the searches' queries, in w.
func (x *Index) encode(w *workspace, searches []*search) dense.Matrix {
	codes := reshape(&w.codes, len(searches), x.frame.codeSize())
	for i, s := range searches {
		x.frame.encodeQuery(codes.Row(i), s.query)
	}
	return codes
}

// score returns, in w, the scores of each query's code with each row of a block.
func (x *Index) score(w *workspace, codes dense.Matrix, block int) dense.Matrix {
	scores := reshape(&w.scores, codes.Rows, x.panels[block].Cols)
	dense.Mul(scores, codes, x.panels[block])
	return scores.ColRange(0, min(blockSize, x.rows.Rows-block*blockSize)) // without the padding
}

// collect offers to search i the rows of a block that row i of scores does not rule out.
func (x *Index) collect(searches []*search, scores dense.Matrix, block int) {
	for i, s := range searches {
		for j := 0; ; j++ {
			j = nextAbove(scores.Row(i), j, x.frame.floor(s.radius()))
			if j == scores.Cols {
				break
			}
			row, id := x.member(block*blockSize + j)
			s.offer(id, row)
		}
	}
}

// nextAbove returns the first position from start on whose score exceeds floor, or len(scores).
func nextAbove(scores []float32, start int, floor float32) int {
	return start + kernel.FirstAbove(scores[start:], floor)
}
