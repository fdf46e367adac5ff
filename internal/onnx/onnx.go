// Package onnx writes an encoder, with its preprocessing, as an ONNX model.
//
// The model maps "input", any number of float32 samples, to "features", a row for each.
package onnx

import (
	"io"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/nn"
)

const inputName, outputName = "input", "features"

// A Column says how one input of the network comes from a table's cell x:
// 1 or 0 as x equals Category, if OneHot, or else (x − Center)·Scale, with Fill for an x that is NaN.
type Column struct {
	Source              int // the cell's place in its row
	OneHot              bool
	Category            int
	Center, Scale, Fill float64
}

// Options say what the model takes and gives.
type Options struct {
	Part nn.Part // Backbone or Head
	// Image makes the input N × channels × height × width. Convolutions imply it.
	Image bool
	// Columns, unless nil, make the network's input from rows of Cells cells.
	Columns []Column
	Cells   int
	// Map, unless empty, takes the network's result f to (f − Mean)·Map + Offset.
	Map          dense.Matrix
	Mean, Offset []float32
	Metadata     map[string]string
}

// Write writes the model of a network.
func Write(w io.Writer, net *nn.Network, o Options) error {
	g := &graph{}
	spec := net.Spec
	x := inputName                 // the latest value
	sample := []int{spec.Inputs()} // the shape of one input
	flat := spec.Kind == nn.MLP    // whether layers take rows, and not images
	switch {
	case o.Image || !flat:
		sample = []int{spec.Channels, spec.Height, spec.Width}
		x = g.standardize(x, net.Center, net.Scale, spec.Channels, 1, 1)
		if flat {
			x = g.apply("Flatten", g.applyWith("Transpose", []string{x}, intsAttribute("perm", 0, 2, 3, 1)))
		}
	case o.Columns != nil:
		x, sample = g.encodeCells(x, o.Columns), []int{o.Cells}
		fallthrough
	default:
		pixels := spec.Height * spec.Width
		x = g.standardize(x, slices.Repeat(net.Center, pixels), slices.Repeat(net.Scale, pixels))
	}

	layers := net.Layers(o.Part)
	values := []string{x}
	for _, l := range layers[1:] {
		x = values[l.From]
		switch {
		case l.Op == nn.Sum:
			x = g.apply("Add", x, values[l.Skip])
		case l.Op == nn.Pool:
			x, flat = g.apply("Flatten", g.apply("GlobalAveragePool", x)), true
		case flat:
			x = g.apply("MatMul", x, constant(g, l.Weights, layers[l.From].Channels, l.Channels))
		default:
			x = g.convolve(x, l, layers[l.From].Channels)
		}
		x = g.finish(x, l)
		values = append(values, x)
	}

	width := net.Width(o.Part)
	if o.Map.Rows > 0 {
		x = g.apply("Sub", x, constant(g, o.Mean))
		x = g.apply("MatMul", x, constant(g, o.Map.Clone().Data, o.Map.Rows, o.Map.Cols))
		x = g.apply("Add", x, constant(g, o.Offset))
		width = o.Map.Cols
	}
	g.node(outputName, "Identity", []string{x})
	_, err := w.Write(g.model(batchOf(inputName, sample...), batchOf(outputName, width), o.Metadata))
	return err
}

func (g *graph) standardize(x string, center, scale []float32, shape ...int) string {
	return g.apply("Mul", g.apply("Sub", x, constant(g, center, shape...)), constant(g, scale, shape...))
}

// field adds the vector of one field of all columns.
func field[T float32 | int64 | bool](g *graph, columns []Column, of func(Column) T) string {
	values := make([]T, len(columns))
	for i, c := range columns {
		values[i] = of(c)
	}
	return constant(g, values)
}

// encodeCells subtracts a centre in two parts, since its rounding to float32 can be a good
// fraction of the spread of a column such as times.
func (g *graph) encodeCells(rows string, columns []Column) string {
	var (
		source   = field(g, columns, func(c Column) int64 { return int64(c.Source) })
		oneHot   = field(g, columns, func(c Column) bool { return c.OneHot })
		category = field(g, columns, func(c Column) float32 { return float32(c.Category) })
		center   = field(g, columns, func(c Column) float32 { return float32(c.Center) })
		rest     = field(g, columns, func(c Column) float32 { return float32(c.Center - float64(float32(c.Center))) })
		scale    = field(g, columns, func(c Column) float32 { return float32(c.Scale) })
		fill     = field(g, columns, func(c Column) float32 { return float32(c.Fill - c.Center) })
	)
	x := g.applyWith("Gather", []string{rows, source}, intAttribute("axis", 1))
	missing := g.apply("IsNaN", x)
	centered := g.apply("Sub", g.apply("Sub", x, center), rest)
	numbers := g.apply("Mul", g.apply("Where", missing, fill, centered), scale)
	matches := g.applyWith("Cast", []string{g.apply("Equal", x, category)}, intAttribute("to", typeFloat))
	return g.apply("Where", oneHot, matches, numbers)
}

// convolve reorders the weights to outputs × inputs × window × window.
func (g *graph) convolve(x string, l nn.Layer, inputs int) string {
	taps, weights := l.Window*l.Window, make([]float32, len(l.Weights))
	for row := range taps * inputs {
		for output, weight := range l.Weights[row*l.Channels:][:l.Channels] {
			weights[(output*inputs+row%inputs)*taps+row/inputs] = weight
		}
	}
	padding := l.Window / 2
	return g.applyWith("Conv", []string{x, constant(g, weights, l.Channels, inputs, l.Window, l.Window)},
		intsAttribute("strides", l.Stride, l.Stride), intsAttribute("pads", padding, padding, padding, padding))
}

// finish adds a bias only to rows, since every convolution of images is normalised.
func (g *graph) finish(x string, l nn.Layer) string {
	if l.Norm {
		inputs := []string{x, constant(g, l.Gain), constant(g, l.Bias), constant(g, l.Mean), constant(g, l.Variance)}
		x = g.applyWith("BatchNormalization", inputs, floatAttribute("epsilon", nn.Epsilon))
	} else if len(l.Bias) > 0 {
		x = g.apply("Add", x, constant(g, l.Bias))
	}
	if l.ReLU {
		x = g.apply("Relu", x)
	}
	return x
}
