package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/train"
)

// encoders measures what the theory assumes: that a network can hold the minimiser
// (Assumption 3.7), and that training finds it. The thresholds are ours, not the paper's.
func encoders(l *lab) {
	n, k := size(l, 1000, 120), size(l, 8, 3)
	steps, batch := size(l, 3000, 120), size(l, 256, 128)
	widths := size(l, []int{2, 4, 16, 64, 256}, []int{2, 32})
	l.Setup = fmt.Sprintf("%d random points of a rectangle, paired when near, k = %d. An MLP with two hidden layers "+
		"sees a point's coordinates, and takes %d steps on %d pairs. Excess is a fraction of the optimal loss: "+
		"for the outputs as the loss saw them, and after the best linear map.", n, k, steps, batch)
	l.Columns = []string{"clip", "width", "loss", "excess", "excess after the map", "largest angle"}
	points, near := nearPoints(n)
	g := graph.Pairs(n, near.Entries, 0)
	optimum := l.embed(near.pairs(n), eigenpair.EmbedOptions{K: k})
	best := optimum.Info().Loss
	source := drawnPairs{points, g.Draw(stream("training"), steps*batch)}
	l.row("optimum", "", best, "", "", "")

	var raws, mapped []*curve
	var all []float64
	for _, clip := range size(l, []float64{0, 1, 10}, []float64{0, 1}) {
		name := "clip " + digits(clip)
		if clip == 0 {
			name = "no clip"
		}
		raw, after := &curve{name: name}, &curve{name: name}
		for _, width := range widths {
			net := must(nn.New(nn.Spec{
				Kind: nn.MLP, Height: 1, Width: 1, Channels: 2,
				Hidden: []int{width, width}, BatchNorm: true, Outputs: k,
			}, 0))
			recipe := train.Recipe{
				Optimizer: train.AdamW, Rate: 0.01, Warmup: 0.05, Epochs: 1, Batch: batch, Clip: clip,
			}
			must(train.Fit(l.ctx, net, source, train.Options{Recipe: recipe}))
			f := outputs(net, points, clip)
			vectors := &eigenpair.Vectors{IDs: numbered("", n), K: k, Values: f.Data}
			noTeleport := eigenpair.AuditOptions{Teleport: new(0.0)}
			audit := must(eigenpair.Audit(l.ctx, vectors, near.pairs(n), nil, noTeleport))
			loss := populationLoss(g, f)
			l.row(name, width, loss, 1-loss/best, 1-audit.Loss/best, slices.Max(audit.Angles))
			raw.add(float64(width), 1-loss/best)
			after.add(float64(width), 1-audit.Loss/best)
		}
		raws = append(raws, raw)
		mapped = append(mapped, after)
		all = slices.Concat(all, raw.ys, after.ys)
	}
	l.plot("Width", "Excess loss", logarithmic, raws...)
	l.plot("Width", "Excess loss after the best linear map", logarithmic, mapped...)

	widest := len(widths) - 1
	ofOptimum := populationLoss(g, matrixOf(vectorsOf(optimum)))
	l.claim("Lemma 3.2: the loss of embed's vectors, over −Σλ²", limits{0.9999, 1.0001}, ofOptimum/best)
	l.claim("Lemma 3.2: the excess of any encoder", atLeast(-1e-4), all...)
	l.claim("excess of the widest, without clip", atMost(0.05), raws[0].ys[widest])
	l.claim("excess of the widest, with clip 1", atLeast(0.25), raws[1].ys[widest])
	// The clip excludes the minimiser, so the theory says nothing of what a linear map can bring back.
	l.find("excess of the widest, with clip 1, after the map", mapped[1].ys[widest])
	l.claim("excess of width 2 over the widest's, after the map", atLeast(5), mapped[0].ys[0]/mapped[0].ys[widest])
}

// drawnPairs is a training set of independent pairs.
type drawnPairs struct {
	points dense.Matrix
	pairs  [][2]int32
}

func (d drawnPairs) Samples() int { return len(d.pairs) }

func (d drawnPairs) Views(_, _, sample int, first, second []float32) {
	copy(first, d.points.Row(int(d.pairs[sample][0])))
	copy(second, d.points.Row(int(d.pairs[sample][1])))
}

// outputs returns the head's, within the squared radius clip unless it is 0.
func outputs(net *nn.Network, points dense.Matrix, clip float64) dense.Matrix {
	f := dense.New(points.Rows, net.Spec.Outputs)
	net.Encoder(nn.Head).Apply(f.Data, points.Data)
	for x := 0; x < f.Rows && clip > 0; x++ {
		row, square := f.Row(x), 0.0
		for _, value := range row {
			square += float64(value * value)
		}
		for j := range row {
			row[j] *= float32(min(1, math.Sqrt(clip/square)))
		}
	}
	return f
}
