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

// widthFor returns the number of columns to iterate, in whole panels. The spare ones hasten the last wanted ones.
func widthFor(h *History) int {
	return parallel.Chunks(min(h.Items, rankFor(h)*9/8), kernel.Lanes) * kernel.Lanes
}

// A block is the columns X of a subspace iteration on A = D^½ M D^-½, with the rows in the walk's order.
//
// A filter needs the first few eigenvectors well, and of the others only a rough span. So the iteration runs a
// fixed, small number of rounds, where the solver of embed would go on to a tolerance.
type block struct {
	walk              *graph.Scaled
	x, image          dense.Matrix
	root, inverseRoot []float32
	values            []float64
	steppers          []*graph.Stepper
}

// newBasis finds the basis of a space. It takes one round fewer from the basis of a like space, which may be empty.
func newBasis(ctx context.Context, s *space, like Basis, key random.Key) (Basis, error) {
	items, width := s.history.Items, widthFor(s.history)
	b := &block{walk: s.walk, x: dense.New(items, width), image: dense.New(items, width)}
	b.steppers = make([]*graph.Stepper, parallel.Workers(width/kernel.Lanes))
	for _, item := range s.walk.Order() {
		root := math.Sqrt(s.degree[item])
		b.root, b.inverseRoot = append(b.root, float32(root)), append(b.inverseRoot, float32(1/root))
	}
	// A round magnifies the first eigenvector by at most this much over the last, or float32 would lose the last.
	growths := []float64{1e4, 1e6}
	switch {
	case width >= items: // the block is the whole space, and the result exact
		growths = nil
		for i := range items {
			b.x.Set(i, i, 1)
		}
	case like.Values != nil:
		growths = growths[:1]
		fallthrough
	default:
		b.start(like, key)
	}
	b.rayleighRitz()
	for _, growth := range growths {
		if err := ctx.Err(); err != nil {
			return Basis{}, err
		}
		b.filter(growth)
		b.rayleighRitz()
	}
	return b.basis(rankFor(s.history)), ctx.Err()
}

// start sets X to A times a like basis, filled up with random columns.
func (b *block) start(like Basis, key random.Key) {
	for row, item := range b.walk.Order() {
		x, rowKey := b.x.Row(row), key.At(uint64(item))
		for j := range x {
			if j < len(like.Values) {
				x[j] = b.root[row] * like.Vectors.At(int(item), j)
			} else {
				x[j] = float32(int32(rowKey.At(uint64(j)))) / math.MaxInt32
			}
		}
	}
	b.apply(b.x, func(s *graph.Stepper) { s.Step(1, 0, 0) })
}

// apply sets out to X after some steps of the walk.
func (b *block) apply(out dense.Matrix, steps func(s *graph.Stepper)) {
	parallel.Each(b.x.Cols/kernel.Lanes, func(worker, panel int) {
		if b.steppers[worker] == nil {
			b.steppers[worker] = b.walk.NewStepper()
		}
		s, first := b.steppers[worker], panel*kernel.Lanes
		kernel.Rescale(s.Panel(), dense.Panel(b.x, first), b.inverseRoot, b.root, new(kernel.Totals))
		steps(s)
		kernel.Rescale(dense.Panel(out, first), s.Panel(), b.root, b.root, new(kernel.Totals))
	})
}

// filter multiplies X by a Chebyshev polynomial in A that is small below the block's least Ritz value.
func (b *block) filter(growth float64) {
	const mostSteps = 4
	cut := b.values[b.found()-1]
	perStep := math.Acosh(max(2, 2*b.values[0]/cut-1))
	steps := min(mostSteps, int(math.Acosh(growth)/perStep))
	b.apply(b.x, func(s *graph.Stepper) {
		s.Step(2/cut, -1, 0)
		for range steps - 1 {
			s.Step(4/cut, -2, -1)
		}
	})
}

// rayleighRitz replaces X by the best eigenvectors in its span. Dependent columns become zero.
func (b *block) rayleighRitz() {
	const dependent, inexact = 2e3, 30
	whitening := dense.Whiten(dense.SymmetricGram(b.x, b.x), 0, dependent)
	if slices.ContainsFunc(whitening.Growth, func(g float64) bool { return g > inexact && g <= dependent }) {
		dense.Transform(b.x, dense.Convert[float32](whitening.Factor))
		whitening = dense.Whiten(dense.SymmetricGram(b.x, b.x), 0, dependent)
	}
	b.apply(b.image, func(s *graph.Stepper) { s.Step(1, 0, 0) })
	factor := whitening.Factor
	projected := dense.SymmetricGram(factor, dense.Product(dense.SymmetricGram(b.x, b.image), factor))
	values, rotation := dense.SymmetricEigen(projected)
	b.values = values
	dense.Transform(b.x, dense.Convert[float32](dense.Product(factor, rotation)))
}

// found returns the number of Ritz values that are more than rounding.
func (b *block) found() int {
	const rounding = 1e-5
	count := 1
	for count < len(b.values) && b.values[count] > rounding*b.values[0] {
		count++
	}
	return count
}

func (b *block) basis(rank int) Basis {
	rank = min(rank, b.found())
	vectors := dense.Wrap(b.x.Rows, rank, b.image.Data)
	for row, item := range b.walk.Order() {
		for j, value := range b.x.Row(row)[:rank] {
			vectors.Set(int(item), j, value*b.inverseRoot[row])
		}
	}
	return Basis{b.values[:rank], vectors}
}
