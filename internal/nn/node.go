package nn

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// A chunk has at least chunkPixels, over which the cost of fetching weights is spread, unless
// that takes more than chunkSamples.
const chunkPixels, chunkSamples = 128, 64

// A node is a layer at work on a batch.
type node struct {
	*Layer
	from, skip   *node
	chunk        int  // samples computed at a time
	usesBFloat16 bool // its products are in bfloat16
	conv         *convolution

	// data is the result of the operation, a row for each pixel. Its finish is
	// max(floor, affine(data)), and then dropout.
	data    []float32
	factors []kernel.Factors
	floor   float32

	*learning // nil in inference
}

// newNodes returns the nodes of some layers, without their data. The input is standardised
// by center and scale, which repeat along a line of pixels.
func newNodes(layers []Layer, center, scale []float32, precision Precision) []*node {
	nodes := make([]*node, len(layers))
	for i := range layers {
		n := &node{Layer: &layers[i], floor: float32(math.Inf(-1))}
		nodes[i] = n
		n.link(nodes)
		if n.ReLU {
			n.floor = 0
		}
		n.factors = make([]kernel.Factors, wholeLanes(n.rowWidth())/kernel.Lanes)
		for c := range n.rowWidth() {
			f, lane := &n.factors[c/kernel.Lanes], c%kernel.Lanes
			f.Scale[lane] = 1
			if n.Op == Input {
				f.Center[lane], f.Scale[lane] = center[c%len(center)], scale[c%len(scale)]
			}
		}
		pixels := n.pixels()
		if n.Op == Pool {
			pixels = n.from.pixels()
		}
		n.chunk = min(chunkSamples, (chunkPixels+pixels-1)/pixels)
		n.usesBFloat16 = precision == BFloat16 && n.canUseBFloat16()
		if n.usesBFloat16 {
			n.chunk += n.chunk % 2
		}
		if n.Op == Convolution {
			n.conv = newConvolution(n)
		}
	}
	return nodes
}

func (n *node) link(nodes []*node) {
	if n.Op != Input {
		n.from = nodes[n.From]
	}
	if n.Op == Sum {
		n.skip = nodes[n.Skip]
	}
}

// rowWidth is the width of a row of data. Images have too few channels to fill a vector, so
// a row of the input is a whole line of pixels.
func (n *node) rowWidth() int {
	if n.Op == Input {
		return n.Width * n.Channels
	}
	return n.columns()
}

func (n *node) rowsPerSample() int {
	if n.Op == Input {
		return n.Height
	}
	return n.pixels()
}

// size returns the entries of data for one sample.
func (n *node) size() int { return n.rowsPerSample() * n.rowWidth() }

// block returns samples lo up to hi of a tensor that is laid out as data is.
func (n *node) block(tensor []float32, lo, hi int) kernel.Block {
	return n.spaced(tensor[lo*n.size():], hi-lo, n.rowWidth())
}

// spaced returns some samples whose rows lie stride apart.
func (n *node) spaced(data []float32, samples, stride int) kernel.Block {
	return kernel.Block{Data: data, Rows: samples * n.rowsPerSample(), Cols: n.rowWidth(), Stride: stride}
}

// finish writes the finished values of samples lo up to hi into rows that lie stride apart.
func (n *node) finish(out []float32, stride, lo, hi int) {
	result := n.spaced(out, hi-lo, stride)
	kernel.Activate(result, n.block(n.data, lo, hi), n.factors, n.floor)
	n.drop(result, lo)
}

// drop applies the step's dropout to samples from lo on: to values or their gradients alike.
func (n *node) drop(b kernel.Block, lo int) {
	if n.learning == nil || n.Dropout == 0 {
		return
	}
	threshold := uint32(n.Dropout * (1 << 16))
	factors := [2]float32{(1 << 16) / float32(1<<16-threshold), 0}
	for i := range b.Rows {
		key := n.key.At(uint64(n.batch.row(lo*n.rowsPerSample()+i, n.rowsPerSample())))
		var bits random.Key // 16 for each entry
		row := b.Row(i)
		for j := range row {
			bits >>= 16
			if j%4 == 0 {
				bits = key.At(uint64(j))
			}
			dropped := (uint32(uint16(bits)) - threshold) >> 31 // 1 below the threshold, without a branch
			row[j] *= factors[dropped]
		}
	}
}

// setChannel makes a channel's affine map that of the layer's gain and bias, after the
// normalisation, if it has one, by this mean and variance.
func (n *node) setChannel(c int, mean, variance float64) {
	f, lane := &n.factors[c/kernel.Lanes], c%kernel.Lanes
	f.Shift[lane] = n.Bias[c]
	if n.Norm {
		f.Center[lane] = float32(mean)
		f.Scale[lane] = float32(float64(n.Gain[c]) / math.Sqrt(variance+Epsilon))
	}
}

// scratchSize returns the entries of scratch that forward needs.
func (n *node) scratchSize() int {
	switch n.Op {
	case Convolution:
		return wholeLanes(n.chunk * n.conv.in.sample)
	case Sum, Pool:
		return n.chunk * n.from.size()
	}
	return 0
}

// forward computes the data of one chunk.
func (n *node) forward(scratch []float32, lo, hi int) {
	out := n.block(n.data, lo, hi)
	switch n.Op {
	case Convolution:
		n.stageInput(scratch, lo, hi)
		if n.Sparse {
			n.forwardSparse(out, scratch)
			return
		}
		if n.usesBFloat16 {
			pairHalves(scratch, n.from.spaced(scratch, hi-lo, n.conv.in.pixel))
		}
		n.conv.forward.run(out.Data, scratch, hi-lo, false)
	case Sum:
		n.from.finish(out.Data, out.Stride, lo, hi)
		n.skip.finish(scratch, out.Stride, lo, hi)
		kernel.Accumulate(out, n.block(scratch, 0, hi-lo), 1)
	case Pool:
		n.from.finish(scratch, out.Stride, lo, hi)
		for i := range out.Rows {
			clear(out.Row(i))
			pixels := n.from.block(scratch, i, i+1)
			kernel.Accumulate(repeated(out.Row(i), pixels.Rows), pixels, 1/float32(pixels.Rows))
		}
	}
}

// repeated returns the block whose rows are all the same memory.
func repeated(row []float32, count int) kernel.Block {
	return kernel.Block{Data: row, Rows: count, Cols: len(row)}
}
