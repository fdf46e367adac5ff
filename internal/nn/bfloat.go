package nn

import "github.com/eigenpair/eigenpair/internal/kernel"

// Precision is that of the factors in a convolution's products. Sums, stored values and
// parameters are always float32.
type Precision int

// The precisions. BFloat16 applies to layers whose inputs and outputs are multiples of 32.
const (
	Float32 Precision = iota
	BFloat16
)

// In bfloat16 two terms of a sum share one entry. A staged chunk or a panel is folded in place,
// one half of its terms onto the other, so that the same strides serve with half the terms:
// half the channels in a product with weights, and half the samples in their gradient.

func (n *node) canFold() bool {
	const both = 2 * kernel.Lanes
	return n.Op == Convolution && !n.Sparse && n.Channels%both == 0 && n.from.Channels%both == 0 &&
		(n.from.Op != Input || n.Window == 1)
}

// termsOf returns the entries that so many terms of a sum take.
func (n *node) termsOf(count int) int {
	if n.folded {
		return (count + 1) / 2
	}
	return count
}

// foldHalves folds the second half of each row of a block onto the first, in out.
func foldHalves(out []float32, b kernel.Block) {
	b.Cols /= 2
	target, high := b, b
	target.Data, high.Data = out, b.Data[b.Cols:]
	kernel.Fold(target, b, high)
}

// foldRuns cuts data into count runs of one size, and folds each onto its first half.
func foldRuns(data []float32, count, size int) {
	foldHalves(data, kernel.Block{Data: data, Rows: count, Cols: size, Stride: size})
}

// foldSamples folds each odd sample of a staged chunk onto the one before. An odd count
// is made even with zeros.
func foldSamples(staged []float32, samples, size int) {
	clear(staged[samples*size:][:samples%2*size])
	foldRuns(staged, (samples+1)/2, 2*size)
}
