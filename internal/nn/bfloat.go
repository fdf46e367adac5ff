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

// In bfloat16 two terms of a sum lie in one 32-bit entry. A staged chunk or a panel is paired up in place,
// each term of its first half with one of its second, so that the same strides serve with half the entries.
// The halves are those of the channels in a product with weights, and of the samples in their gradient.

func (n *node) canUseBFloat16() bool {
	const both = 2 * kernel.Lanes
	return n.Op == Convolution && !n.Sparse && n.Channels%both == 0 && n.from.Channels%both == 0 &&
		(n.from.Op != Input || n.Window == 1)
}

// termsOf returns the entries that so many terms of a sum take.
func (n *node) termsOf(count int) int {
	if n.usesBFloat16 {
		return (count + 1) / 2
	}
	return count
}

// pairHalves pairs the first half of each row of a block with the second, in out.
func pairHalves(out []float32, b kernel.Block) {
	b.Cols /= 2
	target, high := b, b
	target.Data, high.Data = out, b.Data[b.Cols:]
	kernel.PairBFloat16(target, b, high)
}

// pairRuns cuts data into count runs of one size, and pairs up each into its first half.
func pairRuns(data []float32, count, size int) {
	pairHalves(data, kernel.Block{Data: data, Rows: count, Cols: size, Stride: size})
}

// pairSamples pairs each even sample of a staged chunk with the next. An odd count is made even with zeros.
func pairSamples(staged []float32, samples, size int) {
	clear(staged[samples*size:][:samples%2*size])
	pairRuns(staged, (samples+1)/2, 2*size)
}
