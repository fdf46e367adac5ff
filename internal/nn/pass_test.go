package nn

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
	"github.com/eigenpair/eigenpair/internal/random"
)

// custom returns a network of the layers that build adds, then pooling and a linear layer.
func custom(in Shape, build func(g *graph) int) *Network {
	layers := graph{{Op: Input, Shape: in}}
	backbone := layers.pool(build(&layers))
	layers.linear(backbone, 5, Finish{})
	n := newNetwork(Spec{Height: in.Height, Width: in.Width, Channels: in.Channels}, layers, backbone)
	n.randomize(1)
	return unsettle(n)
}

func mustNew(t testing.TB, spec Spec) *Network {
	t.Helper()
	n, err := New(spec, 1)
	if err != nil {
		t.Fatal(err)
	}
	return unsettle(n)
}

// filledPass returns a pass with random inputs and a random gradient of its outputs.
func filledPass(n *Network, samples int) *Pass { return fill(n.NewPass(samples, Float32)) }

func fill(p *Pass) *Pass {
	stream := random.NewKey(1, "batch").Stream()
	fillUniform(p.Input.Data, 0, 1, stream)
	for i := range p.samples {
		fillUniform(p.OutputGradient.Row(i), -1, 1, stream)
	}
	return p
}

type trial struct {
	net     *Network
	samples int
}

// ofRows makes a spec that of an MLP on rows of so many features.
func ofRows(features int, spec Spec) Spec {
	spec.Kind = MLP
	spec.Height, spec.Width = 1, 1
	spec.Channels = features
	return spec
}

// trials cover every layer, odd and even sizes, short last chunks, widths that fill no
// vector or panel, and both ways of dividing a weight gradient among tasks.
func trials(t testing.TB) map[string]trial {
	rows := func(features int, spec Spec) *Network { return mustNew(t, ofRows(features, spec)) }
	dropout := Spec{Hidden: []int{24, 16}, Outputs: 16, BatchNorm: true, Dropout: 0.3, InputDropout: 0.2}
	flattened := Spec{Kind: MLP, Height: 3, Width: 5, Channels: 3, Hidden: []int{8}, Outputs: 2}
	return map[string]trial{
		"linear":          {rows(7, Spec{Outputs: 3}), 2},
		"biased":          {rows(19, Spec{Hidden: []int{40, 17}, Outputs: 10}), 70},
		"wide":            {rows(300, Spec{Hidden: []int{150, 112}, Outputs: 4, BatchNorm: true}), 67},
		"dropout":         {rows(21, dropout), 66},
		"sparse":          {rows(70, Spec{Hidden: []int{32}, Outputs: 3, InputDropout: 0.8, Sparse: true}), 65},
		"flattened image": {mustNew(t, flattened), 4},
		"strided": {custom(Shape{10, 7, 3}, func(g *graph) int {
			return g.convolve(g.convolve(g.convolve(0, 16, 3, 1, normReLU), 32, 3, 2, normReLU), 80, 3, 2, normReLU)
		}), 5},
		"one pixel": {custom(Shape{2, 1, 1}, func(g *graph) int {
			return g.convolve(g.convolve(g.convolve(0, 8, 3, 1, normReLU), 8, 3, 2, normReLU), 8, 3, 2, normReLU)
		}), 9},
		"many chunks": {custom(Shape{12, 11, 1}, func(g *graph) int {
			return g.convolve(g.convolve(0, 2, 3, 1, normReLU), 3, 3, 1, Finish{ReLU: true})
		}), 35},
		"residual": {custom(Shape{6, 5, 2}, func(g *graph) int {
			return g.residual(g.residual(g.residual(g.convolve(0, 8, 3, 1, normReLU), 8, 1), 20, 2), 20, 1)
		}), 7},
	}
}

// The objective is Σ outputs·OutputGradient. Each tensor's gradient is checked along random
// directions against central differences of the float64 reference.
func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for name, c := range trials(t) {
		t.Run(name, func(t *testing.T) {
			p := filledPass(c.net, c.samples)
			p.Forward(7)
			weights, stream := dense.Convert[float64](p.OutputGradient).Data, random.NewKey(1, "direction").Stream()
			outputs := func(step float64, direction []float64) []float64 {
				r := reference{c.net, widen(c.net.Parameters), c.samples, p}
				kernel.AddScaled(r.parameters, step, direction)
				values := r.forward(p.Input.Data)
				return values[len(values)-1]
			}
			type probe struct {
				layer     int
				direction []float64
				slope     float64
			}
			var probes []probe
			direction := make([]float32, len(c.net.Parameters))
			for i, part := range c.net.layers.cut(direction) {
				for _, tensor := range [][]float32{part.weights, part.gain, part.bias} {
					if len(tensor) > 0 {
						const h = 1e-8
						fillUniform(tensor, -1, 1, stream)
						d := widen(direction)
						rise := kernel.Dot(outputs(h, d), weights) - kernel.Dot(outputs(-h, d), weights)
						probes = append(probes, probe{i, d, rise / (2 * h)})
						clear(tensor)
					}
				}
			}
			want := outputs(0, nil)

			kerneltest.EachPath(t, func(t *testing.T) {
				p.Forward(7)
				p.Backward()
				if miss := distance(dense.Convert[float64](p.Output).Data, want); !(miss <= 1e-5) {
					t.Errorf("the outputs are off by %g", miss)
				}
				gradients := widen(p.Gradients)
				for _, probe := range probes {
					size := 1e-3 // of the terms of the slope, and some room for a true slope of 0
					for j, d := range probe.direction {
						size += d * d * gradients[j] * gradients[j]
					}
					got := kernel.Dot(probe.direction, gradients)
					if !(math.Abs(got-probe.slope) < 2e-4*math.Sqrt(size)) {
						t.Errorf("layer %d: slope %g, and %g by differences", probe.layer, got, probe.slope)
					}
				}
			})
		})
	}
}

// Without ReLU, whose kinks would magnify it, the error is that of rounding factors to 8 bits.
func TestBFloat16IsCloseToFloat32(t *testing.T) {
	rows := custom(Shape{1, 1, 64}, func(g *graph) int { return g.linear(g.linear(0, 160, Finish{}), 96, Finish{}) })
	images := custom(Shape{8, 7, 3}, func(g *graph) int {
		x := g.convolve(0, 32, 3, 1, Finish{})
		x = g.convolve(x, 32, 3, 2, Finish{Norm: true})
		return g.convolve(x, 96, 3, 2, Finish{})
	})
	kerneltest.EachPath(t, func(t *testing.T) {
		for _, c := range []trial{{rows, 67}, {images, 13}} {
			exact, rounded := filledPass(c.net, c.samples), fill(c.net.NewPass(c.samples, BFloat16))
			for _, p := range []*Pass{exact, rounded, rounded} { // twice, to meet what the first pass leaves behind
				p.Forward(0)
				p.Backward()
			}
			misses := []float64{distance(widen(rounded.Output.Data), widen(exact.Output.Data))}
			for i, n := range exact.nodes {
				if n.Op == Convolution {
					got := rounded.nodes[i].gradients.weights
					misses = append(misses, distance(widen(got), widen(n.gradients.weights)))
				}
			}
			if !(slices.Min(misses) >= 1e-4 && slices.Max(misses) <= 1e-2) {
				t.Errorf("outputs and weight gradients are off by %.1e", misses)
			}
		}
	})
}

func TestTrialsDivideWeightGradientsBothWays(t *testing.T) {
	var longShards, keptChunks bool
	for _, c := range trials(t) {
		p := c.net.NewPass(c.samples, Float32)
		for _, n := range p.nodes {
			if n.Op == Convolution {
				shards, kept := p.shards(n)
				longShards, keptChunks = longShards || kept == 0 && shards < p.chunks(n), keptChunks || kept > 1
			}
		}
	}
	if !longShards || !keptChunks {
		t.Errorf("shards of several chunks: %v; several kept chunks: %v", longShards, keptChunks)
	}
}

func TestThreadCountChangesNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, c := range trials(t) {
		gradients := func(threads int) []float32 {
			runtime.GOMAXPROCS(threads)
			p := filledPass(c.net, c.samples)
			p.Forward(7)
			p.Backward()
			return p.Gradients
		}
		if !slices.Equal(gradients(1), gradients(5)) {
			t.Errorf("%s: the gradients differ", name)
		}
	}
}

func TestDropoutKeepsTheMean(t *testing.T) {
	const samples, chance = 200, 0.3
	p := filledPass(mustNew(t, ofRows(101, Spec{Outputs: 1, InputDropout: chance})), samples)
	p.Forward(1)
	mask := dropoutMask(p.nodes[0], samples)
	// A factor has mean 1 and variance p/(1−p).
	mean, variance := statistics(widen(mask), 0, 1)
	if !(math.Abs(mean-1) <= 0.02 && math.Abs(variance-chance/(1-chance)) <= 0.02) {
		t.Errorf("mean %g and variance %g", mean, variance)
	}
	p.Forward(2)
	if slices.Equal(mask, dropoutMask(p.nodes[0], samples)) || slices.Equal(mask[:101], mask[101:202]) {
		t.Error("two steps or two samples have one mask")
	}
}

func TestRunningStatisticsBesideALargeMean(t *testing.T) {
	const samples = 150
	n := mustNew(t, Spec{Kind: MLP, Height: 1, Width: 1, Channels: 1, Hidden: []int{1}, BatchNorm: true, Outputs: 1})
	l := n.layers[1]
	n.Center[0], n.Scale[0] = 0, 1
	l.Weights[0] = 1
	l.Mean[0], l.Variance[0] = 0, 0
	p := n.NewPass(samples, Float32)
	for i := range samples {
		p.Input.Data[i] = float32(1e5 + i)
	}
	p.Forward(0)
	p.UpdateRunningStatistics(0)
	got := []float64{float64(l.Mean[0]), float64(l.Variance[0])}
	want := []float64{1e5 + (samples-1)/2.0, samples * (samples + 1) / 12.0}
	for i := range want {
		if !(math.Abs(got[i]/want[i]-1) < 1e-6) {
			t.Errorf("got %g, want %g", got[i], want[i])
		}
	}
}

func BenchmarkPass(b *testing.B) {
	for _, c := range []struct {
		name    string
		spec    Spec
		samples int
	}{
		{"convnet28", Spec{Kind: ConvNet, Height: 28, Width: 28, Channels: 1, Outputs: 128}, 512},
		{"convnet32", Spec{Kind: ConvNet, Height: 32, Width: 32, Channels: 3, Outputs: 128}, 512},
		{"resnet18", Spec{Kind: ResNet18, Height: 32, Width: 32, Channels: 3, Outputs: 1000}, 64},
		{"mlp", ofRows(784, Spec{Hidden: []int{512, 512}, BatchNorm: true, Outputs: 128}), 512},
	} {
		for precision, name := range []string{Float32: "float32", BFloat16: "bfloat16"} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				p := fill(mustNew(b, c.spec).NewPass(c.samples, Precision(precision)))
				p.Forward(0)
				p.Backward()
				for b.Loop() {
					p.Forward(0)
					p.Backward()
				}
			})
		}
	}
}
