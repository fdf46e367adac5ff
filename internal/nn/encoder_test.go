package nn

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

func apply(n *Network, part Part, in []float32, samples int) []float32 {
	out := make([]float32, samples*n.Width(part))
	n.Encoder(part).Apply(out, in)
	return out
}

func TestEncoderMatchesTheReference(t *testing.T) {
	for name, c := range trials(t) {
		in := filledPass(c.net, c.samples).Input.Data
		want := reference{c.net, widen(c.net.Parameters), c.samples, nil}.forward(in)
		kerneltest.EachPath(t, func(t *testing.T) {
			features, outputs := apply(c.net, Backbone, in, c.samples), apply(c.net, Head, in, c.samples)
			miss := max(distance(widen(features), want[c.net.backbone]), distance(widen(outputs), want[len(want)-1]))
			if !(miss <= 1e-5) {
				t.Errorf("%s: off by %g", name, miss)
			}
			if !slices.Equal(apply(c.net, HeadAlone, features, c.samples), outputs) {
				t.Errorf("%s: the head alone gives other outputs", name)
			}
		})
	}
}

func TestASampleAloneGivesTheSameBits(t *testing.T) {
	for name, c := range trials(t) {
		in := filledPass(c.net, c.samples).Input
		e, width := c.net.Encoder(Head), c.net.Width(Head)
		together, alone := apply(c.net, Head, in.Data, c.samples), make([]float32, c.samples*width)
		clear(c.net.Parameters) // which the encoder no longer needs
		var callers sync.WaitGroup
		for i := range c.samples {
			callers.Go(func() { e.Apply(alone[i*width:], in.Row(i)) })
		}
		callers.Wait()
		if !slices.Equal(alone, together) {
			t.Errorf("%s: the outputs differ", name)
		}
	}
}

func TestTensorsRoundTrip(t *testing.T) {
	c := trials(t)["dropout"]
	var stored bytes.Buffer
	if err := tensorfile.Write(&stored, nil, c.net.Tensors()); err != nil {
		t.Fatal(err)
	}
	file, err := tensorfile.Open(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(c.net.Spec, file)
	if err != nil {
		t.Fatal(err)
	}
	in := filledPass(c.net, 3).Input.Data
	if !slices.Equal(apply(loaded, Head, in, 3), apply(c.net, Head, in, 3)) {
		t.Error("the loaded network gives other outputs")
	}
	for _, outputs := range []int{0, c.net.Spec.Outputs + 1} {
		spec := c.net.Spec
		spec.Outputs = outputs
		if _, err := Load(spec, file); !errors.As(err, new(*tensorfile.FormatError)) {
			t.Errorf("%d outputs: error %v", outputs, err)
		}
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*Spec){
		`no encoder "vit"`: func(s *Spec) { s.Kind = "vit" },
		"pixels a side":    func(s *Spec) { s.Height = 0 },
		"for each sample":  func(s *Spec) { s.Channels = maxInputs + 1 },
		"outputs":          func(s *Spec) { s.Outputs = -1 },
		"hidden layers":    func(s *Spec) { s.Hidden = []int{8, 0} },
		"dropout":          func(s *Spec) { s.Dropout = 1 },
		"parameters":       func(s *Spec) { s.Channels, s.Outputs = maxInputs, maxWidth },
	} {
		spec := Spec{Kind: MLP, Height: 1, Width: 1, Channels: 1, Outputs: 1}
		change(&spec)
		if _, err := New(spec, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v", want, err)
		}
	}
}

func TestConvNetFitsItsMemoryBudget(t *testing.T) {
	const samples, activations = 512, 4 * 512 * (32*32*32 + 16*16*64 + 8*8*128 + 4*4*256)
	n := mustNew(t, Spec{Kind: ConvNet, Height: 32, Width: 32, Channels: 3, Outputs: 128})
	if got := n.TrainingBytes(samples); got < activations || got > 1<<29 {
		t.Errorf("%d bytes", got)
	}
}
