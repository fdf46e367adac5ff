// Package nn has neural encoders: their layers, their gradients and inference.
//
// A layer stores only the result of its operation. Batch normalisation, ReLU and dropout
// are applied by whoever reads it, while a chunk of a few samples is staged in the cache,
// and the same goes for their gradients. They cost no pass over memory of their own.
//
// Chunks and the order of sums depend on the shapes alone, so that results have the same
// bits at any thread count.
package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// A Network is a backbone followed by a head.
type Network struct {
	Spec Spec
	// Parameters holds all that gradient descent learns, and zeros up to a whole vector.
	Parameters []float32
	// Center and Scale, 0 and 1 unless changed, standardise each channel of the input.
	Center, Scale []float32

	layers   graph
	backbone int // its last layer
}

// Part is a run of a network's layers.
type Part int

// The parts.
const (
	Backbone  Part = iota // from a sample to its features
	Head                  // from a sample, through the backbone, to the outputs
	HeadAlone             // from the backbone's features to the outputs
)

// New returns a network with random weights, uniform within ±1/√(inputs of a unit).
func New(spec Spec, seed uint64) (*Network, error) {
	layers, backbone, err := spec.checkedLayers()
	if err != nil {
		return nil, err
	}
	n := newNetwork(spec, layers, backbone)
	n.randomize(seed)
	return n, nil
}

func (s Spec) checkedLayers() (layers graph, backbone int, err error) {
	if err := s.check(); err != nil {
		return nil, 0, err
	}
	layers, backbone = s.layers()
	if size := layers.slabSize(); size > maxParameters {
		return nil, 0, fmt.Errorf("the encoder would have %d parameters, and the limit is %d", size, maxParameters)
	}
	return layers, backbone, nil
}

func newNetwork(spec Spec, layers graph, backbone int) *Network {
	ones := func(n int) []float32 { return slices.Repeat([]float32{1}, n) }
	n := &Network{
		Spec: spec, Parameters: floats(int(layers.slabSize())),
		Center: make([]float32, spec.Channels), Scale: ones(spec.Channels),
		layers: layers, backbone: backbone,
	}
	for i, p := range layers.cut(n.Parameters) {
		l := &layers[i]
		l.Weights = p.weights
		l.Gain, l.Bias = p.gain, p.bias
		l.Mean, l.Variance = make([]float32, len(p.gain)), ones(len(p.gain))
		copy(l.Gain, l.Variance)
	}
	return n
}

// floats returns zeros that start on a cache line.
func floats(n int) []float32 { return dense.New(1, n).Data }

func (n *Network) randomize(seed uint64) {
	for i, l := range n.layers {
		stream := random.NewKey(seed, "weights").At(uint64(i)).Stream()
		draw := func(values []float32) {
			bound := float32(1 / math.Sqrt(float64(n.layers.depth(i))))
			for j := range values {
				values[j] = (2*stream.Float32() - 1) * bound
			}
		}
		draw(l.Weights)
		if !l.Norm {
			draw(l.Bias)
		}
	}
}

// Layers returns the layers of a part, which share the network's weights. The first is
// an Input and the last gives the result.
func (n *Network) Layers(part Part) []Layer {
	switch part {
	case Backbone:
		return n.layers[:n.backbone+1]
	case HeadAlone:
		layers := slices.Clone(n.layers[n.backbone:])
		for i := range layers {
			layers[i].From -= n.backbone
		}
		layers[0] = Layer{Op: Input, Shape: layers[0].Shape}
		return layers
	}
	return n.layers
}

// Width returns the number of values that a part gives for each sample.
func (n *Network) Width(part Part) int {
	layers := n.Layers(part)
	return layers[len(layers)-1].Channels
}

// eachTensor visits everything that the network has learned.
func (n *Network) eachTensor(visit func(name string, data []float32, shape ...int)) {
	visit("encoder.center", n.Center)
	visit("encoder.scale", n.Scale)
	for i, l := range n.layers {
		prefix := fmt.Sprintf("encoder.%d.", i)
		if l.Op == Convolution {
			visit(prefix+"weights", l.Weights, l.Window, l.Window, n.layers[l.From].Channels, l.Channels)
			visit(prefix+"bias", l.Bias)
		}
		if l.Norm {
			visit(prefix+"gain", l.Gain)
			visit(prefix+"mean", l.Mean)
			visit(prefix+"variance", l.Variance)
		}
	}
}

// Tensors returns everything that the network has learned, in its own memory.
func (n *Network) Tensors() (tensors []tensorfile.Tensor) {
	n.eachTensor(func(name string, data []float32, shape ...int) {
		tensors = append(tensors, tensorfile.Of(name, data, shape...))
	})
	return tensors
}

// Load returns the network whose Tensors are in a file. A fault is a *tensorfile.FormatError.
func Load(spec Spec, file *tensorfile.File) (*Network, error) {
	layers, backbone, err := spec.checkedLayers()
	if err != nil {
		return nil, &tensorfile.FormatError{Message: "the model file's encoder is not valid: " + err.Error()}
	}
	n := newNetwork(spec, layers, backbone)
	return n, n.Restore(file)
}

// Restore overwrites the network with the Tensors in a file.
func (n *Network) Restore(file *tensorfile.File) (err error) {
	n.eachTensor(func(name string, data []float32, _ ...int) {
		if err == nil {
			err = ReadInto(data, file, name)
		}
	})
	return err
}

// ReadInto fills data with a file's tensor of the same size.
func ReadInto(data []float32, file *tensorfile.File, name string) error {
	stored, _, err := tensorfile.Read[float32](file, name)
	if err == nil && len(stored) != len(data) {
		message := fmt.Sprintf("the model file's tensor %q has %d values, not %d", name, len(stored), len(data))
		err = &tensorfile.FormatError{Message: message}
	}
	copy(data, stored)
	return err
}
