package nn

import "github.com/eigenpair/eigenpair/internal/kernel"

// Op is what a layer computes before its Finish.
type Op int

// The operations.
const (
	Input       Op = iota // (sample − Center)·Scale
	Convolution           // of From, zero-padded by Window/2; on one pixel, a linear layer
	Sum                   // of From and Skip
	Pool                  // the mean of From over all pixels
)

// Shape is that of one sample, stored with the channels innermost.
type Shape struct{ Height, Width, Channels int }

func (s Shape) pixels() int { return s.Height * s.Width }

// columns returns the channels, rounded up to whole vectors. The extra ones hold zeros.
func (s Shape) columns() int { return wholeLanes(s.Channels) }

func wholeLanes(n int) int { return (n + kernel.Lanes - 1) &^ (kernel.Lanes - 1) }

// A Finish is what follows a layer's operation, in this order.
type Finish struct {
	Norm    bool // batch normalisation; a convolution without it adds a bias
	ReLU    bool
	Dropout float32
}

var normReLU = Finish{Norm: true, ReLU: true}

// Epsilon is added to a variance before batch normalisation divides by its root.
const Epsilon = 1e-5

// A Layer is an operation on earlier layers, and its finish.
type Layer struct {
	Op Op
	Shape
	Finish
	From, Skip     int
	Window, Stride int
	Sparse         bool // a linear layer on the Input, of whole vectors, that skips zeros

	// Parts of the network's Parameters; empty where they do not apply. Weights is
	// Window × Window × From's channels × Channels.
	Weights, Gain, Bias []float32
	// Running statistics, with Norm.
	Mean, Variance []float32
}

// A graph lists layers in the order of their computation. Each method adds to it and
// returns the index of the result.
type graph []Layer

func (g *graph) add(l Layer) int {
	*g = append(*g, l)
	return len(*g) - 1
}

func (g *graph) convolve(from, channels, window, stride int, finish Finish) int {
	in := (*g)[from]
	shape := Shape{(in.Height-1)/stride + 1, (in.Width-1)/stride + 1, channels}
	return g.add(Layer{Op: Convolution, Shape: shape, Finish: finish, From: from, Window: window, Stride: stride})
}

func (g *graph) linear(from, width int, finish Finish) int {
	return g.convolve(from, width, 1, 1, finish)
}

func (g *graph) pool(from int) int {
	return g.add(Layer{Op: Pool, Shape: Shape{1, 1, (*g)[from].Channels}, From: from})
}

// residual adds the basic block of He, Zhang, Ren and Sun (2016).
func (g *graph) residual(from, channels, stride int) int {
	x := g.convolve(from, channels, 3, stride, normReLU)
	x = g.convolve(x, channels, 3, 1, Finish{Norm: true})
	if stride != 1 || channels != (*g)[from].Channels {
		from = g.convolve(from, channels, 1, stride, Finish{Norm: true})
	}
	return g.add(Layer{Op: Sum, Shape: (*g)[x].Shape, Finish: Finish{ReLU: true}, From: x, Skip: from})
}

// depth returns the number of inputs behind each output of convolution i.
func (g graph) depth(i int) int { return g[i].Window * g[i].Window * g[g[i].From].Channels }

// parameters are one layer's parts of a slab: of the values, or of their gradients.
type parameters struct{ weights, gain, bias []float32 }

// sizes returns the lengths of layer i's parameters.
func (g graph) sizes(i int) (weights, gain, bias int) {
	if g[i].Op == Convolution {
		weights, bias = g.depth(i)*g[i].Channels, g[i].Channels
	}
	if g[i].Norm {
		gain = g[i].Channels
	}
	return weights, gain, bias
}

// slabSize returns the number of parameters, rounded up to whole vectors.
func (g graph) slabSize() (size int64) {
	for i := range g {
		weights, gain, bias := g.sizes(i)
		size += int64(weights + gain + bias)
	}
	return (size + kernel.Lanes - 1) &^ (kernel.Lanes - 1)
}

// cut divides a slab among the layers.
func (g graph) cut(slab []float32) []parameters {
	take := func(n int) (part []float32) {
		part, slab = slab[:n:n], slab[n:]
		return part
	}
	parts := make([]parameters, len(g))
	for i := range g {
		weights, gain, bias := g.sizes(i)
		parts[i] = parameters{take(weights), take(gain), take(bias)}
	}
	return parts
}
