package nn

import (
	"math"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// reference computes a network's layers from their definitions, in float64.
type reference struct {
	net        *Network
	parameters []float64
	samples    int
	pass       *Pass // whose dropout to use; nil for inference
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

// forward returns the finished values of every layer.
func (r reference) forward(input []float32) [][]float64 {
	layers, parameters := r.net.layers, r.parameters
	values := make([][]float64, len(layers))
	for i, l := range layers {
		take := func(like []float32) (part []float64) {
			part, parameters = parameters[:len(like)], parameters[len(like):]
			return part
		}
		weights := take(l.Weights)
		gain := take(l.Gain)
		bias := take(l.Bias)
		x, in := make([]float64, r.samples*l.pixels()*l.Channels), layers[l.From]
		switch l.Op {
		case Input:
			for j := range x {
				c := j % len(r.net.Center)
				x[j] = float64(input[j]-r.net.Center[c]) * float64(r.net.Scale[c])
			}
		case Convolution:
			convolve(x, values[l.From], weights, l, in.Shape)
		case Sum:
			for j := range x {
				x[j] = values[l.From][j] + values[l.Skip][j]
			}
		case Pool:
			for j, value := range values[l.From] {
				x[j/(in.pixels()*l.Channels)*l.Channels+j%l.Channels] += value / float64(in.pixels())
			}
		}
		r.finish(x, i, gain, bias)
		values[i] = x
	}
	return values
}

func convolve(out, in, weights []float64, l Layer, from Shape) {
	for pixel := range len(out) / l.Channels {
		sample := pixel / l.pixels()
		y, x := pixel/l.Width%l.Height, pixel%l.Width
		for tap := range l.Window * l.Window {
			inY, inX := y*l.Stride+tap/l.Window-l.Window/2, x*l.Stride+tap%l.Window-l.Window/2
			if inY < 0 || inY >= from.Height || inX < 0 || inX >= from.Width {
				continue
			}
			for c, value := range in[((sample*from.Height+inY)*from.Width+inX)*from.Channels:][:from.Channels] {
				kernel.AddScaled(out[pixel*l.Channels:], value, weights[(tap*from.Channels+c)*l.Channels:][:l.Channels])
			}
		}
	}
}

// statistics returns the mean and the variance of a channel.
func statistics(x []float64, c, channels int) (mean, variance float64) {
	count := float64(len(x) / channels)
	for j := c; j < len(x); j += channels {
		mean += x[j] / count
	}
	for j := c; j < len(x); j += channels {
		variance += (x[j] - mean) * (x[j] - mean) / count
	}
	return mean, variance
}

func (r reference) finish(x []float64, i int, gain, bias []float64) {
	l := r.net.layers[i]
	for c := range bias {
		mean, scale := 0.0, 1.0
		if l.Norm {
			variance := float64(l.Variance[c])
			mean = float64(l.Mean[c])
			if r.pass != nil {
				mean, variance = statistics(x, c, l.Channels)
			}
			scale = gain[c] / math.Sqrt(variance+Epsilon)
		}
		for j := c; j < len(x); j += l.Channels {
			x[j] = (x[j]-mean)*scale + bias[c]
		}
	}
	for j := 0; j < len(x) && l.ReLU; j++ {
		x[j] = max(0, x[j])
	}
	if r.pass != nil && l.Dropout > 0 {
		for j, factor := range dropoutMask(r.pass.nodes[i], r.samples) {
			x[j] *= float64(factor)
		}
	}
}

func dropoutMask(n *node, samples int) []float32 {
	mask := make([]float32, samples*n.Channels)
	for j := range mask {
		mask[j] = 1
	}
	n.drop(kernel.Block{Data: mask, Rows: samples, Cols: n.Channels, Stride: n.Channels}, 0)
	return mask
}

func fillUniform(values []float32, low, high float32, stream *rand.Rand) {
	for i := range values {
		values[i] = low + (high-low)*stream.Float32()
	}
}

// unsettle moves everything that starts at 0 or 1, where a mistake in its use would not show.
func unsettle(n *Network) *Network {
	stream := random.NewKey(1, "unsettle").Stream()
	fillUniform(n.Center, 0, 1, stream)
	fillUniform(n.Scale, 1, 3, stream)
	for _, l := range n.layers {
		fillUniform(l.Gain, 0.5, 1.5, stream)
		fillUniform(l.Bias, -0.3, 0.3, stream)
		fillUniform(l.Mean, -0.1, 0.1, stream)
		fillUniform(l.Variance, 0.2, 0.6, stream)
	}
	return n
}

// distance returns ‖got − want‖/‖want‖, and +Inf in place of NaN.
func distance(got, want []float64) float64 {
	var miss, size float64
	for i := range want {
		miss, size = miss+(got[i]-want[i])*(got[i]-want[i]), size+want[i]*want[i]
	}
	if ratio := math.Sqrt(miss / size); !math.IsNaN(ratio) {
		return ratio
	}
	return math.Inf(1)
}
