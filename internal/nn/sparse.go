package nn

import "github.com/eigenpair/eigenpair/internal/kernel"

// A Sparse layer costs 2·Channels flops for each input that is not 0, forwards and again
// backwards. It works on whole rows of the weights, which therefore need no packing.

// sparseInputs is the number of rows in one task of a sparse layer's weight gradient.
const sparseInputs = 256

// forwardSparse multiplies a staged chunk by the weights.
func (n *node) forwardSparse(out kernel.Block, staged []float32) {
	for i := range out.Rows {
		clear(out.Row(i))
		for j, x := range kernel.Nonzeros(staged[i*n.conv.in.sample:][:n.from.Channels]) {
			kernel.Accumulate(repeated(out.Row(i), 1), repeated(n.Weights[j*n.Channels:][:n.Channels], 1), x)
		}
	}
}

// sparseTask computes some rows of the weight gradient from the kept batch.
func (p *Pass) sparseTask(_, task int) {
	n, first := p.current, task*sparseInputs
	count := min(sparseInputs, n.from.Channels-first)
	gradients := n.gradients.weights[first*n.Channels:][:count*n.Channels]
	rows := kernel.Block{Data: gradients, Cols: n.Channels, Stride: n.Channels}
	clear(rows.Data)
	for sample := range p.samples {
		input, gradient := n.split(p.keptChunk(n, sample/n.chunk))
		i := sample % n.chunk
		for j, x := range kernel.Nonzeros(input[i*n.conv.in.sample+first:][:count]) {
			kernel.Accumulate(repeated(rows.Row(j), 1), repeated(gradient[i*n.conv.out.sample:][:n.Channels], 1), x)
		}
	}
}
