package nn

import (
	"fmt"
	"slices"
)

// Kind names an architecture.
type Kind string

// The architectures.
const (
	MLP      Kind = "mlp"
	ConvNet  Kind = "convnet"
	ResNet18 Kind = "resnet18"
)

// Limits on a Spec. Within them every offset into a chunk or a weight matrix fits 32 bits.
const (
	maxSide       = 512
	maxInputs     = 1 << 22
	maxWidth      = 1 << 14
	maxHidden     = 64
	maxParameters = 1 << 28
)

// A Spec determines a network's layers.
type Spec struct {
	Kind Kind `json:"kind"`
	// A sample's shape. A table's row is 1 × 1 × its features.
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
	Outputs  int `json:"outputs"`

	// The rest is for MLP alone, whose backbone has a layer for each hidden width, if
	// any, and whose head is linear. A dropout is the probability of a zero.
	Hidden       []int   `json:"hidden,omitempty"`
	BatchNorm    bool    `json:"batch_norm,omitempty"`
	Dropout      float32 `json:"dropout,omitempty"`
	InputDropout float32 `json:"input_dropout,omitempty"`
	// Sparse has the first layer skip inputs that are 0, which pays if most are.
	Sparse bool `json:"sparse,omitempty"`
}

// Inputs returns the number of values in a sample.
func (s Spec) Inputs() int { return s.Height * s.Width * s.Channels }

func (s Spec) check() error {
	outside := func(n, limit int) bool { return n < 1 || n > limit }
	isChance := func(p float32) bool { return p >= 0 && p < 1 }
	switch {
	case !slices.Contains([]Kind{MLP, ConvNet, ResNet18}, s.Kind):
		return fmt.Errorf("there is no encoder %q; choose %s, %s or %s", s.Kind, MLP, ConvNet, ResNet18)
	case outside(s.Height, maxSide) || outside(s.Width, maxSide):
		return fmt.Errorf("an encoder takes images of 1 to %d pixels a side, not %d × %d", maxSide, s.Width, s.Height)
	case outside(s.Channels, maxInputs/(s.Height*s.Width)):
		return fmt.Errorf("an encoder takes 1 to %d values for each sample, not %d × %d × %d",
			maxInputs, s.Width, s.Height, s.Channels)
	case outside(s.Outputs, maxWidth):
		return fmt.Errorf("an encoder has 1 to %d outputs, not %d", maxWidth, s.Outputs)
	case len(s.Hidden) > maxHidden || slices.ContainsFunc(s.Hidden, func(n int) bool { return outside(n, maxWidth) }):
		return fmt.Errorf("an mlp has at most %d hidden layers, each 1 to %d wide", maxHidden, maxWidth)
	case !isChance(s.Dropout) || !isChance(s.InputDropout):
		return fmt.Errorf("dropout must be at least 0 and below 1, not %v and %v", s.InputDropout, s.Dropout)
	}
	return nil
}

// layers returns the network's layers, without weights, and which of them ends the backbone.
func (s Spec) layers() (layers graph, backbone int) {
	layers = graph{{Op: Input, Shape: Shape{s.Height, s.Width, s.Channels}}}
	switch s.Kind {
	case MLP:
		layers[0].Shape, layers[0].Dropout = Shape{1, 1, s.Inputs()}, s.InputDropout
		for _, width := range s.Hidden {
			backbone = layers.linear(backbone, width, Finish{Norm: s.BatchNorm, ReLU: true, Dropout: s.Dropout})
		}
		layers.linear(backbone, s.Outputs, Finish{})
		layers[1].Sparse = s.Sparse && layers[1].Channels == layers[1].columns()
	case ConvNet:
		x := layers.convolve(0, 32, 3, 1, normReLU)
		for _, channels := range []int{64, 128, 256} {
			x = layers.convolve(x, channels, 3, 2, normReLU)
		}
		backbone = layers.pool(x)
		layers.linear(layers.linear(backbone, 512, normReLU), s.Outputs, Finish{})
	case ResNet18:
		x := layers.convolve(0, 64, 3, 1, normReLU)
		for stage, channels := range []int{64, 128, 256, 512} {
			x = layers.residual(x, channels, min(stage+1, 2))
			x = layers.residual(x, channels, 1)
		}
		backbone = layers.pool(x)
		layers.linear(layers.linear(backbone, 2048, normReLU), s.Outputs, Finish{Norm: true})
	}
	return layers, backbone
}
