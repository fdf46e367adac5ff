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
	roughTrees = 5
	leafRows   = 1024   // at most
	leastRough = 16_000 // rows; fewer are searched as quickly in full
)

// Rough returns count near rows for each row, where count is under 64, at a cost that is nearly linear in the rows.
// It promises no recall, and is meant for pictures. Each of a few random trees halves the rows until the
// leaves are small, and a row takes the nearest rows of its own leaves. Few rows are searched exactly.
func Rough(ctx context.Context, rows dense.Matrix, count int, seed uint64, progress Progress) (Neighbors, error) {
	if rows.Rows < leastRough {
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
func growTree(rows dense.Matrix, key random.Key) (leaves [][]int32) {
	nodes := [][]int32{make([]int32, rows.Rows)}
	for i := range nodes[0] {
		nodes[0][i] = int32(i)
	}
	for depth := uint64(0); len(nodes) > 0; depth++ {
		halves := make([][]int32, 2*len(nodes))
		parallel.Each(len(nodes), func(_, i int) {
			halves[2*i], halves[2*i+1] = halve(rows, nodes[i], key.At(depth).At(uint64(i)).Stream())
		})
		nodes = nil
		for _, half := range halves {
			if len(half) > leafRows {
				nodes = append(nodes, half)
			} else {
				leaves = append(leaves, half)
			}
		}
	}
	return leaves
}

// halve divides some rows near the median of their projections on a direction along which they spread widely.
// Each half has at least a sixteenth of them. The projections must be finite.
func halve(rows dense.Matrix, ids []int32, stream *rand.Rand) (low, high []int32) {
	const stride = 8 // of the sample whose median is taken
	direction := wideDirection(rows, ids, stream)
	along := make([]float32, len(ids))
	parallel.For(len(ids), 64*blockSize, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			along[i] = project(rows.Row(int(ids[i])), direction)
		}
	})
	var sample []float32
	for i := 0; i < len(ids); i += stride {
		sample = append(sample, along[i])
	}
	slices.Sort(sample)
	median := sample[len(sample)/2]
	// Rows at the median, which may be most of them, fill up the lower half first.
	room := len(ids) / 2
	for _, value := range along {
		if value < median {
			room--
		}
	}
	for i, id := range ids {
		if along[i] == median {
			room--
		}
		if along[i] < median || along[i] == median && room >= 0 {
			low = append(low, id)
		} else {
			high = append(high, id)
		}
	}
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
