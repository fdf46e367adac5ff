package nearest

import (
	"context"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// maxTreeCols is the width up to which bounding boxes rule out enough blocks to pay for themselves.
	maxTreeCols = 16
	// minTreeRows is the number of rows, and of queries, from which they do.
	minTreeRows = 8 * blockSize
	// surelyTreeCols is the width up to which a tree also beats an approximate search.
	surelyTreeCols = 6
)

// A tree is a k-d tree whose leaves are the blocks of an index. It rules out whole blocks, and the index's products
// screen the rows of the others.
type tree struct {
	box
	first, blocks int   // the blocks that it holds
	left, right   *tree // nil for a leaf
}

// A box bounds some rows in each column.
type box struct{ low, high []float32 }

// usesTree reports whether a search for so many queries should build one.
func (x *Index) usesTree(queries int) bool {
	return x.rows.Cols <= maxTreeCols && min(queries, x.rows.Rows) >= minTreeRows && !x.hasManyCopies()
}

// hasManyCopies reports whether a block or more of rows are equal. A tree would measure all their pairs.
func (x *Index) hasManyCopies() bool {
	return slices.ContainsFunc(x.parts, func(p part) bool {
		inner, isIndex := p.(*Index)
		return !isIndex || inner.hasManyCopies()
	})
}

// plant returns a tree of some rows, and their order in it.
func plant(rows dense.Matrix) (root *tree, order []int32) {
	order = make([]int32, rows.Rows)
	for i := range order {
		order[i] = int32(i)
	}
	return grow(rows, order, make([]float32, rows.Rows), 0), order
}

// grow orders some rows, halving them along their widest column. Keys is scratch of the same length.
func grow(rows dense.Matrix, order []int32, keys []float32, first int) *tree {
	t := &tree{box: boxOf(rows, order), first: first, blocks: parallel.Chunks(len(order), blockSize)}
	if t.blocks == 1 {
		return t
	}
	widest := t.widest()
	for i, row := range order {
		keys[i] = rows.Row(int(row))[widest]
	}
	half := t.blocks / 2
	cut := half * blockSize
	selectLeast(keys, order, cut)
	parallel.Each(2, func(_, side int) {
		if side == 0 {
			t.left = grow(rows, order[:cut], keys[:cut], first)
		} else {
			t.right = grow(rows, order[cut:], keys[cut:], first+half)
		}
	})
	return t
}

// selectLeast moves the count least keys to the front, and their values with them, by Hoare's quickselect.
func selectLeast(keys []float32, values []int32, count int) {
	for lo, hi := 0, len(keys)-1; lo < hi; {
		a, b, c := keys[lo], keys[(lo+hi)/2], keys[hi]
		pivot := max(min(a, b), min(max(a, b), c))
		i, j := lo, hi
		for i <= j {
			for keys[i] < pivot {
				i++
			}
			for keys[j] > pivot {
				j--
			}
			if i <= j {
				keys[i], keys[j] = keys[j], keys[i]
				values[i], values[j] = values[j], values[i]
				i++
				j--
			}
		}
		if j < count {
			lo = i
		}
		if count < i {
			hi = j
		}
	}
}

func boxOf(rows dense.Matrix, members []int32) box {
	b := box{slices.Clone(rows.Row(int(members[0]))), slices.Clone(rows.Row(int(members[0])))}
	for _, member := range members {
		for j, value := range rows.Row(int(member)) {
			if value < b.low[j] {
				b.low[j] = value
			} else if value > b.high[j] {
				b.high[j] = value
			}
		}
	}
	return b
}

func (b box) widest() (column int) {
	for j := range b.low {
		if b.high[j]-b.low[j] > b.high[column]-b.low[column] {
			column = j
		}
	}
	return column
}

// gap returns a lower bound on the squared distance between two boxes, even as squaredDistance rounds it.
func (b box) gap(other box) float64 {
	sum := 0.0
	for j, low := range b.low {
		above, below := float64(other.low[j])-float64(b.high[j]), float64(low)-float64(other.high[j])
		twice := above + math.Abs(above) + (below + math.Abs(below)) // at most one is positive; no branch to mispredict
		sum += twice * twice
	}
	return sum * (0.25 - 1e-12)
}

// centreGap orders boxes that touch another: it is four times the squared distance between their centres.
func (b box) centreGap(other box) float64 {
	sum := 0.0
	for j := range b.low {
		d := float64(b.low[j]) + float64(b.high[j]) - float64(other.low[j]) - float64(other.high[j])
		sum += d * d
	}
	return sum
}

// searchTree is queryEach by a tree. If queries is nil, they are the rows, which do not find themselves.
func searchTree(
	ctx context.Context, rows dense.Matrix, queries *dense.Matrix, count int, progress Progress,
) (Neighbors, error) {
	root, order := plant(rows)
	sorted := newFlatIndex(rows.SelectRows(order), order)
	query := querySource(sorted.member)
	if queries != nil {
		_, order = plant(*queries) // so that the queries of a block are near each other
		query = func(i int) ([]float32, int32) { return queries.Row(int(order[i])), noRow }
	} else {
		queries = &rows
	}
	found := newNeighbors(len(order), count)
	err := runBlocks(ctx, len(order), progress, func(w *workspace, lo, hi int) {
		walk := treeWalk{
			index:    sorted,
			w:        w,
			searches: newSearches(hi-lo, count, func(i int) ([]float32, int32) { return query(lo + i) }),
			box:      boxOf(*queries, order[lo:hi]),
			radius:   math.Inf(1),
		}
		walk.visit(root)
		for i, s := range walk.searches {
			found.set(int(order[lo+i]), s)
		}
	})
	if err != nil {
		return Neighbors{}, err
	}
	return found, nil
}

// A treeWalk takes one block of queries through a tree, the nearer half first.
type treeWalk struct {
	index    *Index
	w        *workspace
	searches []*search
	box      box       // of the queries
	radius   float64   // the largest of the searches'
	active   []*search // scratch: those that a leaf may improve
}

func (v *treeWalk) visit(t *tree) {
	if t.gap(v.box) > v.radius {
		return
	}
	if t.left == nil {
		v.scanLeaf(t)
		return
	}
	near, far := t.left, t.right
	a, b := near.gap(v.box), far.gap(v.box)
	if b < a || b == a && far.centreGap(v.box) < near.centreGap(v.box) {
		near, far = far, near
	}
	v.visit(near)
	v.visit(far)
}

func (v *treeWalk) scanLeaf(leaf *tree) {
	v.active = v.active[:0]
	for _, s := range v.searches {
		if leaf.gap(box{s.query, s.query}) <= s.radius() {
			v.active = append(v.active, s)
		}
	}
	if len(v.active) == 0 {
		return
	}
	x := v.index
	x.collect(v.active, x.score(v.w, x.encode(v.w, v.active), leaf.first), leaf.first)
	v.radius = 0
	for _, s := range v.searches {
		v.radius = max(v.radius, s.radius())
	}
}
