package onnx

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/random"
	"google.golang.org/protobuf/encoding/protowire"
)

const samples = 5

func uniform(n int, low, high float32) []float32 {
	values, stream := make([]float32, n), random.NewKey(uint64(n), "onnx").At(uint64(100*high)).Stream()
	for i := range values {
		values[i] = low + (high-low)*stream.Float32()
	}
	return values
}

// network returns one in which nothing is left at 0 or 1, and whose values keep their size
// from layer to layer, as a trained one's do.
func network(t *testing.T, spec nn.Spec) *nn.Network {
	t.Helper()
	net, err := nn.New(spec, 1)
	if err != nil {
		t.Fatal(err)
	}
	net.Center, net.Scale = uniform(spec.Channels, 0.3, 0.7), uniform(spec.Channels, 2, 4)
	for _, l := range net.Layers(nn.Head) {
		copy(l.Gain, uniform(l.Channels, 0.4, 1))
		copy(l.Bias, uniform(l.Channels, -0.2, 0.2))
		copy(l.Mean, uniform(l.Channels, -0.1, 0.1))
		copy(l.Variance, uniform(l.Channels, 0.1, 0.3))
	}
	return net
}

// An example is a model with an input, and the result that the engine gives.
type example struct {
	net         *nn.Network
	options     Options
	input, want []float32
}

func encode(net *nn.Network, part nn.Part, input []float32) []float32 {
	out := make([]float32, len(input)/net.Spec.Inputs()*net.Width(part))
	net.Encoder(part).Apply(out, input)
	return out
}

func imageExample(net *nn.Network, part nn.Part) example {
	pixels, channels := net.Spec.Height*net.Spec.Width, net.Spec.Channels
	images := uniform(samples*net.Spec.Inputs(), 0, 1)
	var planes []float32
	for image := range slices.Chunk(images, net.Spec.Inputs()) {
		planes = append(planes, dense.Wrap(pixels, channels, image).Transposed().Data...)
	}
	return example{net, Options{Part: part, Image: true}, planes, encode(net, part, images)}
}

func tableExample(t *testing.T) example {
	net := network(t, nn.Spec{Kind: nn.MLP, Height: 1, Width: 1, Channels: 3, Hidden: []int{9}, Outputs: 4})
	o := Options{
		Part:   nn.Head,
		Cells:  3,
		Map:    dense.Wrap(4, 2, uniform(8, -1, 1)),
		Mean:   make([]float32, 4),
		Offset: []float32{5, -7},
		Columns: []Column{
			{Source: 2, Center: 10, Scale: 0.5, Fill: 13}, {OneHot: true, Category: 0}, {OneHot: true, Category: 1},
		},
	}
	nan := float32(math.NaN())
	outputs := encode(net, nn.Head, []float32{2, 0, 1, 1.5, 1, 0, -1, 0, 0})
	want := dense.Product(dense.Wrap(3, 4, outputs), o.Map).Data
	for i := range want {
		want[i] += o.Offset[i%2]
	}
	return example{net, o, []float32{1, nan, 14, 0, 99, nan, nan, 0, 8}, want}
}

func TestRuntimeAgrees(t *testing.T) {
	python := os.Getenv("EIGENPAIR_PYTHON")
	if python == "" {
		t.Skip("EIGENPAIR_PYTHON does not name a Python with onnx and onnxruntime")
	}
	convnet := network(t, nn.Spec{Kind: nn.ConvNet, Height: 28, Width: 21, Channels: 3, Outputs: 10})
	resnet := network(t, nn.Spec{Kind: nn.ResNet18, Height: 12, Width: 17, Channels: 1, Outputs: 20})
	mlp := network(t, nn.Spec{
		Kind: nn.MLP, Height: 1, Width: 1, Channels: 30,
		Hidden: []int{40, 20}, BatchNorm: true, Dropout: 0.5, Outputs: 7,
	})
	ofImages := network(t, nn.Spec{Kind: nn.MLP, Height: 4, Width: 5, Channels: 3, Hidden: []int{8}, Outputs: 3})
	rows := uniform(samples*30, 0, 1)
	examples := map[string]example{
		"convnet":      imageExample(convnet, nn.Backbone),
		"convnet head": imageExample(convnet, nn.Head),
		"resnet head":  imageExample(resnet, nn.Head),
		"mlp":          {mlp, Options{}, rows, encode(mlp, nn.Backbone, rows)},
		"mlp of image": imageExample(ofImages, nn.Head),
		"table":        tableExample(t),
	}
	folder := t.TempDir()
	for name, e := range examples {
		var model, input bytes.Buffer
		path := filepath.Join(folder, name)
		if err := errors.Join(
			Write(&model, e.net, e.options), binary.Write(&input, binary.LittleEndian, e.input),
			os.WriteFile(path+".onnx", model.Bytes(), 0o600), os.WriteFile(path+".in", input.Bytes(), 0o600),
		); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.CommandContext(t.Context(), python, "testdata/run.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, e := range examples {
		raw, err := os.ReadFile(filepath.Join(folder, name+".out"))
		if err != nil || len(raw) != 4*len(e.want) {
			t.Fatalf("%s: %d bytes for %d values, error %v", name, len(raw), len(e.want), err)
		}
		worst := 0.0
		for i, want := range e.want {
			worst = max(worst, math.Abs(float64(want-math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))))
		}
		spread := slices.Max(e.want) - slices.Min(e.want)
		t.Logf("%s: off by %.1e in a range of %.2g", name, worst, spread)
		if !(worst < 1e-4 && spread >= 0.1) {
			t.Fail()
		}
	}
}

// fieldsOf returns the values of one length-delimited field of a message.
func fieldsOf(t *testing.T, m []byte, field protowire.Number) (values [][]byte) {
	for len(m) > 0 {
		number, _, length := protowire.ConsumeField(m)
		if length < 0 {
			t.Fatal(protowire.ParseError(length))
		}
		if number == field {
			value, _ := protowire.ConsumeBytes(m[protowire.SizeTag(number):])
			values = append(values, value)
		}
		m = m[length:]
	}
	return values
}

func TestEveryValueIsDefinedBeforeItsUse(t *testing.T) {
	convnet := network(t, nn.Spec{Kind: nn.ConvNet, Height: 4, Width: 4, Channels: 1, Outputs: 2})
	for _, e := range []example{imageExample(convnet, nn.Head), tableExample(t)} {
		var model bytes.Buffer
		if err := Write(&model, e.net, e.options); err != nil {
			t.Fatal(err)
		}
		graph, unused := fieldsOf(t, model.Bytes(), 7)[0], map[string]bool{inputName: true}
		for _, tensor := range fieldsOf(t, graph, 5) {
			unused[string(fieldsOf(t, tensor, 8)[0])] = true
		}
		for _, node := range fieldsOf(t, graph, 1) {
			for _, input := range fieldsOf(t, node, 1) {
				if _, defined := unused[string(input)]; !defined {
					t.Errorf("%s is not defined", input)
				}
				unused[string(input)] = false
			}
			unused[string(fieldsOf(t, node, 2)[0])] = true
		}
		for name := range unused {
			if unused[name] != (name == outputName) {
				t.Errorf("%s: unused is %v", name, unused[name])
			}
		}
	}
}
