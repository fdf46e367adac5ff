package nn

import (
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/parallel"
)

// An Encoder applies a part of a network, as it was when the Encoder was made, with the
// running statistics and without dropout. Any number of goroutines may use it at once.
type Encoder struct {
	nodes      []*node // without data
	group      int     // samples that one worker takes through all layers
	workspaces sync.Pool
}

// A workspace is one worker's copy of the nodes, with data for a group.
type workspace struct {
	nodes   []*node
	scratch []float32
}

// Encoder packs the weights of a part for inference.
func (n *Network) Encoder(part Part) *Encoder {
	center, scale := n.Center, n.Scale
	if part == HeadAlone {
		center, scale = []float32{0}, []float32{1}
	}
	e := &Encoder{nodes: newNodes(n.Layers(part), center, scale, Float32), group: chunkSamples}
	for _, x := range e.nodes {
		if x.Op == Pool {
			e.group = x.chunk // enough images to fill a chunk of the last, smallest layer
		}
		if x.Op != Convolution {
			continue
		}
		if x.Sparse {
			x.Layer = new(*x.Layer)
			x.Weights = slices.Clone(x.Weights)
		}
		parallel.Each(x.conv.packings(), func(_, panel int) { x.pack(panel) })
		for c := range x.Channels {
			if x.Norm {
				x.setChannel(c, float64(x.Mean[c]), float64(x.Variance[c]))
			} else {
				x.setChannel(c, 0, 0)
			}
		}
	}
	e.workspaces.New = func() any { return e.newWorkspace() }
	return e
}

func (e *Encoder) newWorkspace() *workspace {
	w, scratch := &workspace{}, 0
	for _, shared := range e.nodes {
		n := new(*shared)
		n.link(w.nodes)
		if n.Op != Input {
			n.data = floats(e.group * n.size())
		}
		w.nodes = append(w.nodes, n)
		scratch = max(scratch, n.scratchSize(), n.chunk*n.columns())
	}
	w.scratch = floats(scratch)
	return w
}

// Apply encodes the samples that lie one after another in in, on all cores. A sample's
// result has the same bits whatever the other samples are.
func (e *Encoder) Apply(out, in []float32) {
	inputs, width := e.nodes[0].size(), e.nodes[len(e.nodes)-1].Channels
	parallel.For(len(in)/inputs, e.group, func(lo, hi int) {
		w := e.workspaces.Get().(*workspace)
		defer e.workspaces.Put(w)
		w.encode(out[lo*width:hi*width], in[lo*inputs:hi*inputs], hi-lo)
	})
}

func (w *workspace) encode(out, in []float32, samples int) {
	w.nodes[0].data = in
	for _, n := range w.nodes[1:] {
		for lo := 0; lo < samples; lo += n.chunk {
			n.forward(w.scratch, lo, min(samples, lo+n.chunk))
		}
	}
	last := w.nodes[len(w.nodes)-1]
	for i := range samples {
		last.finish(w.scratch, last.size(), i, i+1)
		copy(out[i*last.Channels:], w.scratch[:last.Channels])
	}
	w.nodes[0].data = nil
}
