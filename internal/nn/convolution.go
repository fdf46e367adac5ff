package nn

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// pieceRows is the most rows of one panel of a weight gradient that make one task.
const pieceRows = 288

// panels is the layout of a matrix cut into panels of kernel.StripWidth columns, each
// contiguous, so that one stays in the L2 cache while it is used.
type panels struct{ rows, columns int }

func (p panels) pitch() int      { return min(p.columns, kernel.StripWidth) }
func (p panels) count() int      { return (p.columns + kernel.StripWidth - 1) / kernel.StripWidth }
func (p panels) start(i int) int { return i * p.rows * p.pitch() }
func (p panels) width(i int) int { return min(p.pitch(), p.columns-i*kernel.StripWidth) }
func (p panels) size() int       { return p.start(p.count()) }

// taps returns the strides of weights whose rows are a window of so many channels.
func (p panels) taps(window, channels int) strides {
	return Shape{Height: window, Width: window}.strides(channels * p.pitch())
}

// A product multiplies a staged chunk by packed weights: forwards, or backwards by their transpose.
type product struct {
	panels
	weights  []float32
	patterns []kernel.Contraction // for a whole chunk, their rows sample by sample
	chunk    int
}

// newProduct takes the patterns of one sample and one channel.
func (n *node) newProduct(layout panels, patterns []kernel.Contraction, channels int, c, a strides) product {
	for i, p := range patterns {
		patterns[i].Rows = cross(steps(n.chunk, a.sample, c.sample), p.Rows)
		patterns[i].Terms = cross(p.Terms, steps(n.termsOf(channels), 1, layout.pitch()))
		patterns[i].BFloat16 = n.usesBFloat16
	}
	return product{layout, floats(layout.size()), patterns, n.chunk}
}

func (p *product) run(out, staged []float32, samples int, keep bool) {
	for i := range p.count() {
		for _, pattern := range p.patterns {
			pattern.Rows = pattern.Rows[:len(pattern.Rows)/p.chunk*samples]
			pattern.Run(out[i*kernel.StripWidth:], staged, p.weights[p.start(i):], p.width(i), keep)
		}
	}
}

// A convolution has the tables and packed weights of a node.
type convolution struct {
	vertical, horizontal axis
	in, out              strides // of the staged input and output gradient
	border               int     // zeros around a staged input

	forward, backward product
	pieces            []kernel.Contraction // of the weight gradient, their terms sample by sample
}

// oddLines returns a row stride of an odd number of cache lines, which spreads a column over
// all sets of the cache.
func oddLines(columns int) int { return wholeLanes(columns) | kernel.Lanes }

func newConvolution(n *node) *convolution {
	from := n.from
	c := &convolution{in: from.strides(oddLines(from.Channels)), out: n.strides(oddLines(n.Channels))}
	if from.Op == Input && n.Window > 1 {
		// A tap of an image has too few channels to fill a patch of the weight gradient.
		// With real padding all taps share one pattern.
		c.border = n.Window / 2
		c.in = Shape{Height: from.Height + 2*c.border, Width: from.Width + 2*c.border}.strides(from.Channels)
	}
	if n.Sparse {
		return c
	}
	c.vertical = axis{from.Height + 2*c.border, n.Height, n.Window, n.Stride, n.Window/2 - c.border}
	c.horizontal = axis{from.Width + 2*c.border, n.Width, n.Window, n.Stride, n.Window/2 - c.border}

	layout, out := panels{n.Window * n.Window * from.Channels, n.columns()}, n.strides(n.columns())
	patterns := plane(c.vertical.forward(), c.horizontal.forward(), out, c.in, layout.taps(n.Window, from.Channels))
	c.forward = n.newProduct(layout, patterns, from.Channels, out, c.in)
	return c
}

// planGradients adds the tables of the backward pass.
func (c *convolution) planGradients(n *node) {
	from, layout := n.from, c.forward.panels
	taps := layout.taps(n.Window, from.Channels)
	for _, p := range plane(c.vertical.weightGradient(), c.horizontal.weightGradient(), taps, c.in, c.out) {
		apart := n.chunk / n.termsOf(n.chunk)
		terms := cross(steps(n.termsOf(n.chunk), apart*c.in.sample, apart*c.out.sample), p.Terms)
		for rows := range slices.Chunk(cross(p.Rows, steps(from.Channels, 1, layout.pitch())), pieceRows) {
			c.pieces = append(c.pieces, kernel.Contraction{Rows: rows, Terms: terms, BFloat16: n.usesBFloat16})
		}
	}
	if from.Op != Input {
		layout, in := panels{n.Window * n.Window * n.Channels, from.columns()}, from.strides(from.columns())
		taps := layout.taps(n.Window, n.Channels)
		patterns := plane(c.vertical.inputGradient(), c.horizontal.inputGradient(), in, c.out, taps)
		c.backward = n.newProduct(layout, patterns, n.Channels, in, c.out)
	}
}

// packings returns the number of panels of weights, forward and backward.
func (c *convolution) packings() int { return c.forward.count() + c.backward.count() }

// pack copies the layer's weights into panel i, counting the forward panels and then the backward ones.
func (n *node) pack(i int) {
	p, taps := &n.conv.forward, n.Window*n.Window
	if i < p.count() {
		n.packForward(i)
	} else {
		p, i = &n.conv.backward, i-p.count()
		n.packTransposed(i)
	}
	if n.usesBFloat16 {
		pairRuns(p.weights[p.start(i):], taps, p.rows/taps*p.pitch())
	}
}

func (n *node) packForward(i int) {
	p := &n.conv.forward
	panel, first := p.weights[p.start(i):], i*kernel.StripWidth
	for row := range p.rows {
		copy(panel[row*p.pitch():][:p.width(i)], n.Weights[row*n.Channels+first:(row+1)*n.Channels])
	}
}

// packTransposed reverses the taps and transposes each, a cache line of channels at a time.
func (n *node) packTransposed(i int) {
	p := &n.conv.backward
	inputs, taps := n.from.Channels, n.Window*n.Window
	first, pitch := i*kernel.StripWidth, p.pitch()
	for tap := range taps {
		panel := p.weights[p.start(i)+(taps-1-tap)*n.Channels*pitch:]
		for lo := 0; lo < n.Channels; lo += kernel.Lanes {
			hi := min(lo+kernel.Lanes, n.Channels)
			for column := range min(pitch, inputs-first) {
				for k, weight := range n.Weights[(tap*inputs+first+column)*n.Channels:][lo:hi] {
					panel[(lo+k)*pitch+column] = weight
				}
			}
		}
	}
}

// stageInput writes the finished input of a chunk as the tables expect it.
func (n *node) stageInput(staged []float32, lo, hi int) {
	c := n.conv
	if c.border == 0 {
		n.from.finish(staged, c.in.pixel, lo, hi)
		return
	}
	clear(staged[:(hi-lo)*c.in.sample])
	for i := range hi - lo {
		n.from.finish(staged[i*c.in.sample+c.border*(c.in.line+c.in.pixel):], c.in.line, lo+i, lo+i+1)
	}
}

// weightGradient computes one piece of one panel over a staged chunk. Sums is laid out as
// the forward weights are.
func (n *node) weightGradient(sums, input, gradient []float32, panel, piece, samples int, keep bool) {
	layout, t := n.conv.forward.panels, n.conv.pieces[piece]
	t.Terms = t.Terms[:len(t.Terms)/n.termsOf(n.chunk)*n.termsOf(samples)]
	t.Run(sums[layout.start(panel):], input, gradient[panel*kernel.StripWidth:], layout.width(panel), keep)
}

// gatherGradient adds up one piece of one panel over some shards of sums, in their order,
// and unpacks it into the layer's gradient.
func (n *node) gatherGradient(sums []float32, shards, panel, piece int) {
	layout := n.conv.forward.panels
	for _, row := range n.conv.pieces[piece].Rows {
		entries := sums[layout.start(panel)+int(row.Other):]
		total := entries[:layout.width(panel)]
		if shards > 1 {
			others := kernel.Block{
				Data: entries[layout.size():], Rows: shards - 1, Cols: len(total), Stride: layout.size(),
			}
			kernel.Accumulate(repeated(total, shards-1), others, 1)
		}
		weights := n.gradients.weights[int(row.Other)/layout.pitch()*n.Channels:][:n.Channels]
		copy(weights[panel*kernel.StripWidth:], total)
	}
}
