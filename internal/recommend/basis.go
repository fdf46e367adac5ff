package recommend

import (
	"context"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// rowChunk is the number of rows in one task of a pass over the items.
const rowChunk = 256

// A Basis holds the top eigenpairs of a walk M = D⁻¹G. The eigenvectors Φ are functions, with ΦᵀDΦ = I.
type Basis struct {
	Values  []float64    // descending
	Vectors dense.Matrix // a row for each item
}

// rankFor returns the number of eigenvectors that suits a catalogue. A large one has more niches to tell apart.
func rankFor(h *History) int {
	const small, large, threshold = 256, 384, 1 << 14
	size := min(h.Items, h.Groups())
	if size > threshold {
		return large
	}
	return min(small, size)
}

// widthFor returns the number of columns to iterate, in whole panels.
func widthFor(h *History) int { return parallel.Chunks(rankFor(h), kernel.Lanes) * kernel.Lanes }

// A block is the columns X of a subspace iteration on A = D^½ M D^-½, with the rows in the walk's order.
//
// A filter needs the first few eigenvectors well, and of the others only a rough span. So the iteration runs one
// round of two steps, where the solver of embed would go on to a tolerance.
type block struct {
	walk              *graph.Scaled
	x, image          dense.Matrix
	root, inverseRoot []float32
	steppers          []*graph.Stepper
}

// newBasis finds the basis of a space. It is rough, unless it starts from the basis of a like space.
func newBasis(ctx context.Context, s *space, like Basis, key random.Key) (Basis, error) {
	items, width := s.history.Items, widthFor(s.history)
	b := &block{walk: s.walk, x: dense.New(items, width), image: dense.New(items, width)}
	b.steppers = make([]*graph.Stepper, parallel.Workers(width/kernel.Lanes))
	for _, item := range s.walk.Order() {
		root := math.Sqrt(s.degree[item])
		b.root, b.inverseRoot = append(b.root, float32(root)), append(b.inverseRoot, float32(1/root))
	}
	if width >= items { // the block is the whole space, and the result exact
		for i := range items {
			b.x.Set(i, i, 1)
		}
	} else {
		b.start(like, key)
		b.apply(b.x, 2)
	}
	if err := ctx.Err(); err != nil {
		return Basis{}, err
	}
	values, rotation := b.rayleighRitz()
	return b.basis(values[:min(rankFor(s.history), found(values))], rotation), ctx.Err()
}

// start sets X to a like basis, filled up with random columns.
func (b *block) start(like Basis, key random.Key) {
	order := b.walk.Order()
	parallel.For(len(order), rowChunk, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			x, rowKey := b.x.Row(row), key.At(uint64(order[row]))
			for j := range like.Values {
				x[j] = b.root[row] * like.Vectors.At(int(order[row]), j)
			}
			for j := len(like.Values); j < len(x); j++ {
				x[j] = float32(int32(rowKey.At(uint64(j)))) / math.MaxInt32
			}
		}
	})
}

// apply sets out to X after some steps of the walk.
func (b *block) apply(out dense.Matrix, steps int) {
	parallel.Each(b.x.Cols/kernel.Lanes, func(worker, panel int) {
		if b.steppers[worker] == nil {
			b.steppers[worker] = b.walk.NewStepper()
		}
		s, first := b.steppers[worker], panel*kernel.Lanes
		kernel.Rescale(s.Panel(), dense.Panel(b.x, first), b.inverseRoot, b.root, new(kernel.Totals))
		for range steps {
			s.Step()
		}
		kernel.Rescale(dense.Panel(out, first), s.Panel(), b.root, b.root, new(kernel.Totals))
	})
}

// rayleighRitz returns the best eigenpairs in the span of X, each vector as X times a column.
func (b *block) rayleighRitz() (values []float64, rotation dense.Matrix) {
	const dependent, inexact, shift = 2e3, 100, 1e-5
	gram := dense.SymmetricGram(b.x, b.x)
	whitening := dense.Whiten(gram, 0, dependent)
	if slices.Max(whitening.Growth) > inexact { // shifted Cholesky QR separates what float32 cannot resolve at once
		dense.Transform(b.x, dense.Convert[float32](dense.Whiten(gram, shift, math.MaxFloat64).Factor))
		whitening = dense.Whiten(dense.SymmetricGram(b.x, b.x), 0, dependent)
	}
	b.apply(b.image, 1)
	factor := whitening.Factor
	projected := dense.SymmetricGram(factor, dense.Product(dense.SymmetricGram(b.x, b.image), factor))
	values, vectors := dense.SymmetricEigen(projected)
	return values, dense.Convert[float32](dense.Product(factor, vectors))
}

// found returns the number of Ritz values that are more than rounding.
func found(values []float64) int {
	const rounding = 1e-5
	count := 1
	for count < len(values) && values[count] > rounding*values[0] {
		count++
	}
	return count
}

// basis returns the leading Ritz pairs. It ends the use of the block.
func (b *block) basis(values []float64, rotation dense.Matrix) Basis {
	rank, order := len(values), b.walk.Order()
	dense.Transform(b.x, rotation.ColRange(0, rank))
	vectors := dense.Wrap(b.x.Rows, rank, b.image.Data)
	parallel.For(len(order), rowChunk, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			vector, scale := vectors.Row(int(order[row])), b.inverseRoot[row]
			for j, value := range b.x.Row(row)[:rank] {
				vector[j] = scale * value
			}
		}
	})
	return Basis{values, vectors}
}
