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
	// Up to maxDescentCols, each query goes alone through a tree with leaves of smallLeaf rows.
	maxDescentCols, smallLeaf = 4, 16
)

// A tree is a k-d tree. For all but the narrowest rows its leaves are the blocks of an index: it rules out whole
// blocks, and the index's products screen the rows of the others.
type tree struct {
	box
	lo, hi      int   // the rows that it holds, in the tree's order
	left, right *tree // nil for a leaf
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
func plant(rows dense.Matrix, leaf int) (root *tree, order []int32) {
	order = make([]int32, rows.Rows)
	for i := range order {
		order[i] = int32(i)
	}
	return grow(rows, order, make([]float32, rows.Rows), 0, leaf), order
}

// grow orders some rows, halving them along their widest column. Keys is scratch of the same length.
func grow(rows dense.Matrix, order []int32, keys []float32, lo, leaf int) *tree {
	t := &tree{box: boxOf(rows, order), lo: lo, hi: lo + len(order)}
	if len(order) <= leaf {
		return t
	}
	widest := t.widest()
	for i, row := range order {
		keys[i] = rows.Row(int(row))[widest]
	}
	cut := parallel.Chunks(len(order), leaf) / 2 * leaf
	selectLeast(keys, order, cut)
	growSide := func(_, side int) {
		if side == 0 {
			t.left = grow(rows, order[:cut], keys[:cut], lo, leaf)
		} else {
			t.right = grow(rows, order[cut:], keys[cut:], lo+cut, leaf)
		}
	}
	if len(order) < minTreeRows {
		growSide(0, 0)
		growSide(0, 1)
	} else {
		parallel.Each(2, growSide)
	}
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

// gapTo is gap for a box of one point.
func (b *box) gapTo(point []float32) float64 {
	sum := 0.0
	low, high := b.low[:len(point)], b.high[:len(point)]
	for j, value := range point {
		above, below := float64(value)-float64(high[j]), float64(low[j])-float64(value)
		twice := above + math.Abs(above) + (below + math.Abs(below))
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
	descends := rows.Cols <= maxDescentCols
	leaf, index := blockSize, newFlatIndex
	if descends {
		leaf, index = smallLeaf, func(rows dense.Matrix, ids []int32) *Index { return &Index{rows: rows, ids: ids} }
	}
	root, order := plant(rows, leaf)
	sorted := index(rows.SelectRows(order), order)
	query := querySource(sorted.member)
	if queries != nil {
		_, order = plant(*queries, blockSize) // so that the queries of a block are near each other
		query = func(i int) ([]float32, int32) { return queries.Row(int(order[i])), noRow }
	} else {
		queries = &rows
	}
	found := newNeighbors(len(order), count)
	err := runBlocks(ctx, len(order), progress, func(w *workspace, lo, hi int) {
		searches := newSearches(hi-lo, count, func(i int) ([]float32, int32) { return query(lo + i) })
		if !descends {
			bounds := boxOf(*queries, order[lo:hi])
			(&treeWalk{index: sorted, w: w, searches: searches, box: bounds, radius: math.Inf(1)}).visit(root)
		}
		for i, s := range searches {
			if descends {
				root.descend(s, sorted)
			}
			found.set(int(order[lo+i]), s)
		}
	})
	if err != nil {
		return Neighbors{}, err
	}
	return found, nil
}

// descend takes one search through the tree, the nearer half first.
func (t *tree) descend(s *search, sorted *Index) {
	if t.left == nil {
		query, radius := s.query, s.radius()
		cells := sorted.rows.Data[t.lo*len(query):] // the rows are contiguous
		for _, id := range sorted.ids[t.lo:t.hi] {
			if roughDistance(query, cells) <= radius {
				s.offer(id, cells[:len(query)])
				radius = s.radius()
			}
			cells = cells[len(query):]
		}
		return
	}
	near, far := t.left, t.right
	nearGap, farGap := near.gapTo(s.query), far.gapTo(s.query)
	if farGap < nearGap {
		near, far, nearGap, farGap = far, near, farGap, nearGap
	}
	if nearGap <= s.radius() {
		near.descend(s, sorted)
	}
	if farGap <= s.radius() {
		far.descend(s, sorted)
	}
}

// roughDistance is a little below squaredDistance, and quicker for a few columns. The slice b may go on.
func roughDistance(a, b []float32) (sum float64) {
	b = b[:len(a)]
	for j, value := range a {
		d := float64(value) - float64(b[j])
		sum += d * d
	}
	return sum * (1 - 1e-12)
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
		if leaf.gapTo(s.query) <= s.radius() {
			v.active = append(v.active, s)
		}
	}
	if len(v.active) == 0 {
		return
	}
	x, block := v.index, leaf.lo/blockSize
	x.collect(v.active, x.score(v.w, x.encode(v.w, v.active), block), block)
	v.radius = 0
	for _, s := range v.searches {
		v.radius = max(v.radius, s.radius())
	}
}
