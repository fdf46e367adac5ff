package nearest

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	roughTrees = 4
	leafRows   = 2048 // at most; a leaf has at least half as many
)

// Rough returns count near rows for each row, where count is small, at a cost that is nearly linear in the rows.
// It promises no recall, and is meant for pictures. Each of a few random trees halves the rows until the
// leaves are small, and a row takes the nearest rows of its own leaves. Few rows are searched exactly.
func Rough(ctx context.Context, rows dense.Matrix, count int, seed uint64, progress Progress) (Neighbors, error) {
	if rows.Rows <= 2*roughTrees*leafRows {
		return Exact(ctx, rows, count, progress)
	}
	searches := newSearches(rows.Rows, count, func(i int) ([]float32, int32) { return rows.Row(i), int32(i) })
	for tree := range int64(roughTrees) {
		leaves := growTree(rows, random.NewKey(seed, "rough neighbours").At(uint64(tree)))
		report := func(done, total int64) {
			if progress != nil {
				progress(tree*total+done, roughTrees*total)
			}
		}
		err := runTasks(ctx, len(leaves), int64(len(leaves)), report, func(w *workspace, leaf int) int64 {
			searchLeaf(w, rows, leaves[leaf], searches)
			return 1
		})
		if err != nil {
			return Neighbors{}, err
		}
	}
	found := newNeighbors(rows.Rows, count)
	for i, s := range searches {
		found.set(i, s)
	}
	return found, nil
}

// searchLeaf offers the rows of a leaf to each other's searches, which may have met some of them before.
func searchLeaf(w *workspace, rows dense.Matrix, leaf []int32, all []*search) {
	x := newFlatIndex(gather(rows, leaf), leaf)
	for ids := range slices.Chunk(leaf, blockSize) {
		searches := make([]*search, len(ids))
		for i, id := range ids {
			searches[i] = all[id]
		}
		codes := x.encode(w, searches)
		for block := range x.panels {
			scores := x.score(w, codes, block)
			for i, s := range searches {
				x.collectUnmet(s, scores.Row(i), block)
			}
		}
	}
}

// collectUnmet is collect for one search, without the rows that it already holds.
func (x *Index) collectUnmet(s *search, scores []float32, block int) {
	// Once a search holds only copies of its query, no row can improve it.
	for j := 0; s.radius() > 0; j++ {
		j = nextAbove(scores, j, x.frame.floor(s.radius()))
		if j == len(scores) {
			return
		}
		row, id := x.member(block*blockSize + j)
		if !slices.ContainsFunc(s.heap, func(c candidate) bool { return c.index == id && !math.IsInf(c.distance, 1) }) {
			s.offer(id, row)
		}
	}
}

// growTree returns the leaves of a random tree, each a list of rows that ascends.
func growTree(rows dense.Matrix, key random.Key) [][]int32 {
	nodes := [][]int32{make([]int32, rows.Rows)}
	for i := range nodes[0] {
		nodes[0][i] = int32(i)
	}
	for len(nodes[len(nodes)-1]) > leafRows { // the last is the largest
		halves := make([][]int32, 2*len(nodes))
		parallel.Each(len(nodes), func(_, i int) {
			halves[2*i], halves[2*i+1] = halve(rows, nodes[i], key.At(uint64(len(nodes)+i)).Stream())
		})
		nodes = halves
	}
	return nodes
}

// halve divides some rows at the median of their projections on a direction along which they spread widely.
func halve(rows dense.Matrix, ids []int32, stream *rand.Rand) (low, high []int32) {
	direction := wideDirection(rows, ids, stream)
	type projection struct {
		along float32
		id    int32
	}
	projections := make([]projection, len(ids))
	for i, id := range ids {
		projections[i] = projection{project(rows.Row(int(id)), direction), id}
	}
	slices.SortFunc(projections, func(a, b projection) int {
		if a.along == b.along {
			return int(a.id - b.id)
		}
		return cmp.Compare(a.along, b.along)
	})
	for i, p := range projections {
		ids[i] = p.id
	}
	low, high = ids[:len(ids)/2], ids[len(ids)/2:]
	slices.Sort(low)
	slices.Sort(high)
	return low, high
}

// wideDirection returns the difference between the two centres of a brief k-means on a small sample.
func wideDirection(rows dense.Matrix, ids []int32, stream *rand.Rand) []float32 {
	const sampled, rounds = 64, 3
	sample := make([]int32, sampled)
	for i := range sample {
		sample[i] = ids[stream.IntN(len(ids))]
	}
	direction, other := slices.Clone(rows.Row(int(sample[0]))), slices.Clone(rows.Row(int(sample[1])))
	for round := 0; ; round++ {
		for j := range direction {
			direction[j] -= other[j]
		}
		if round == rounds {
			return direction
		}
		slices.SortStableFunc(sample, func(a, b int32) int {
			return cmp.Compare(project(rows.Row(int(a)), direction), project(rows.Row(int(b)), direction))
		})
		average(other, rows, sample[:sampled/2])
		average(direction, rows, sample[sampled/2:])
	}
}

func project(row, direction []float32) float32 {
	var even, odd float32
	for len(row) >= 4 && len(direction) >= 4 {
		even += row[0]*direction[0] + row[2]*direction[2]
		odd += row[1]*direction[1] + row[3]*direction[3]
		row, direction = row[4:], direction[4:]
	}
	for j, value := range row {
		even += value * direction[j]
	}
	return even + odd
}
