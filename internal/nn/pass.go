package nn

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// maxShards is the most parts of a batch that sum a weight gradient apart.
const maxShards = 32

// A Pass takes batches of one size forwards and backwards through a network, and allocates
// nothing in doing so.
type Pass struct {
	Input          dense.Matrix // a row for each sample, which the caller fills
	Output         dense.Matrix // set by Forward
	OutputGradient dense.Matrix // which the caller fills
	Gradients      []float32    // set by Backward, and laid out as the network's Parameters

	samples int
	batch   *batch
	nodes   []*node
	team    *parallel.Team
	scratch dense.Matrix // a row for each worker
	shared  []float32    // for one convolution at a time: its shards' sums, and a kept batch

	current *node // that the tasks work on
	tasks   struct{ pack, forward, backward, weights, sparse func(worker, task int) }
}

// NewPass returns a pass for batches of at least 2 samples. It reads Center and Scale now,
// and the parameters at each Forward.
func (n *Network) NewPass(samples int, precision Precision) *Pass {
	return n.newPass(samples, precision, floats)
}

// TrainingBytes returns about how much memory a Pass takes, with the network and an optimiser.
func (n *Network) TrainingBytes(samples int) int64 {
	const slabs = 5 // parameters, two packed copies, and two moments
	total := slabs * int64(len(n.Parameters))
	n.newPass(samples, Float32, func(size int) []float32 {
		total += int64(size)
		return nil
	})
	return 4 * total
}

func (n *Network) newPass(samples int, precision Precision, allocate func(int) []float32) *Pass {
	p := &Pass{
		samples: samples,
		batch:   &batch{size: samples},
		nodes:   newNodes(n.layers, n.Center, n.Scale, precision),
		team:    parallel.NewTeam(samples),
	}
	p.tasks.pack = p.packTask
	p.tasks.forward = p.forwardTask
	p.tasks.backward = p.backwardTask
	p.tasks.weights = p.weightsTask
	p.tasks.sparse = p.sparseTask
	matrix := func(rows, cols, stride int) dense.Matrix {
		return dense.Matrix{Rows: rows, Cols: cols, Stride: stride, Data: allocate(rows * stride)}
	}
	p.Gradients = floats(len(n.Parameters))
	scratch, shared := 0, 0
	for i, gradients := range n.layers.cut(p.Gradients) {
		x := p.nodes[i]
		x.data = allocate(samples * x.size())
		x.learning = &learning{gradients: gradients, batch: p.batch}
		scratch = max(scratch, x.scratchSize())
		if x.Op == Convolution {
			x.conv.planGradients(x)
			x.unnormalizing = make([]kernel.Factors, len(x.factors))
			x.sums, x.variance = make([]float64, 2*x.Channels), make([]float64, x.Channels)
			shards, kept := p.shards(x)
			scratch = max(scratch, 2*x.stagedSize()) // with room for a copy in bfloat16
			shared = max(shared, shards*x.conv.forward.size()+kept*x.stagedSize())
		}
	}
	// Staged chunks are read in long strides, so they are worth a huge page.
	const hugePage = 1 << 19
	p.scratch = matrix(p.team.Workers(), scratch, wholeLanes(max(scratch, hugePage)))
	p.shared = allocate(shared)

	in, out := p.nodes[0], p.output()
	p.Input = dense.Matrix{Rows: samples, Cols: in.size(), Stride: in.size(), Data: in.data}
	p.Output = matrix(samples, out.Channels, out.size())
	p.OutputGradient = matrix(samples, out.Channels, out.size())
	out.gradient, out.last = p.OutputGradient.Data, out
	p.planGradients(allocate)
	return p
}

// planGradients finds each node's readers, and lets gradients that are not needed at the
// same time share their memory.
func (p *Pass) planGradients(allocate func(int) []float32) {
	var sizes, free []int
	buffers := map[*node]int{}
	for i := len(p.nodes) - 1; i > 0; i-- {
		reader := p.nodes[i]
		for _, x := range []*node{reader.from, reader.skip} {
			if x == nil || x.Op == Input {
				continue
			}
			x.last = reader
			if x.first != nil {
				continue
			}
			x.first = reader
			if len(free) == 0 {
				free = append(free, len(sizes))
				sizes = append(sizes, 0)
			}
			buffers[x], free = free[0], free[1:]
			sizes[buffers[x]] = max(sizes[buffers[x]], p.samples*x.size())
		}
		if buffer, ok := buffers[reader]; ok {
			free = append(free, buffer)
		}
		reader.totals = make([]kernel.Totals, max(p.chunks(reader), p.chunks(reader.last))*len(reader.factors))
	}
	for buffer, size := range sizes {
		memory := allocate(size)
		for x := range buffers {
			if buffers[x] == buffer {
				x.gradient = memory
			}
		}
	}
}

func (p *Pass) output() *node      { return p.nodes[len(p.nodes)-1] }
func (p *Pass) chunks(n *node) int { return parallel.Chunks(p.samples, n.chunk) }

// bounds returns the samples of one of a node's chunks.
func (p *Pass) bounds(n *node, chunk int) (lo, hi int) {
	return chunk * n.chunk, min(p.samples, (chunk+1)*n.chunk)
}

// Forward sets Output, normalising by the batch's own statistics. The key decides the dropout.
func (p *Pass) Forward(key random.Key) {
	for i, n := range p.nodes {
		p.current = n
		n.key = key.At(uint64(i))
		if n.Op == Convolution {
			p.team.Each(n.conv.packings(), p.tasks.pack)
		}
		if n.Op != Input {
			p.team.Each(p.chunks(n), p.tasks.forward)
			n.normalize(p.samples)
		}
	}
	p.output().finish(p.Output.Data, p.Output.Stride, 0, p.samples)
}

func (p *Pass) packTask(_, panel int) { p.current.pack(panel) }

func (p *Pass) forwardTask(worker, chunk int) {
	n := p.current
	lo, hi := p.bounds(n, chunk)
	n.forward(p.scratch.Row(worker), lo, hi)
	if n.Norm {
		kernel.Moments(n.block(n.data, lo, hi), n.totalsOf(chunk))
	}
}

// Backward sets Gradients from OutputGradient, for the last Forward.
func (p *Pass) Backward() {
	for chunk := range p.chunks(p.output()) {
		lo, hi := p.bounds(p.output(), chunk)
		p.output().gate(chunk, lo, hi)
	}
	for i := len(p.nodes) - 1; i > 0; i-- {
		n := p.nodes[i]
		p.current = n
		if n.Op != Convolution {
			p.team.Each(p.chunks(n), p.tasks.backward)
			continue
		}
		n.unnormalize(p.samples, n.last.chunk)
		shards, kept := p.shards(n)
		p.team.Each(max(shards, kept), p.tasks.backward)
		if n.Sparse {
			p.team.Each(parallel.Chunks(n.from.Channels, sparseInputs), p.tasks.sparse)
		} else {
			p.team.Each(n.conv.forward.count()*len(n.conv.pieces), p.tasks.weights)
		}
	}
	ranks.Sum(p.batch.world, p.Gradients)
}

// shards says how a convolution's weight gradient is divided among tasks. Where the batch is larger than
// the weights, it is cut into shards that each sum a gradient of their own. Otherwise there is one
// sum, and all chunks are kept staged, to be read by tasks that each own a piece of it.
func (p *Pass) shards(n *node) (shards, kept int) {
	chunks := p.chunks(n)
	shards = min(chunks, maxShards)
	if !n.Sparse && shards*n.conv.forward.size() <= chunks*n.stagedSize() {
		return shards, 0
	}
	return 1, chunks
}

// stagedSize returns the entries of a chunk's input and output gradient.
func (n *node) stagedSize() int { return n.scratchSize() + n.chunk*n.conv.out.sample }

// split divides a staged chunk into its input and its output gradient.
func (n *node) split(staged []float32) (input, gradient []float32) {
	return staged[:n.scratchSize()], staged[n.scratchSize():]
}

// keptChunk returns the place of a chunk in a kept batch.
func (p *Pass) keptChunk(n *node, chunk int) []float32 {
	return p.shared[n.conv.forward.size()+chunk*n.stagedSize():]
}

// backwardTask takes one chunk backwards, or one shard where there are any.
func (p *Pass) backwardTask(worker, task int) {
	n := p.current
	if n.Op != Convolution {
		p.spread(n, task)
		return
	}
	shards, kept := p.shards(n)
	if kept > 0 {
		p.convolveBack(n, p.keptChunk(n, task), p.scratch.Row(worker), task)
		return
	}
	staged, sums := p.scratch.Row(worker), p.shared[task*n.conv.forward.size():]
	input, gradient := n.split(staged)
	first := task * p.chunks(n) / shards
	for chunk := first; chunk < (task+1)*p.chunks(n)/shards; chunk++ {
		lo, hi := p.convolveBack(n, staged, staged[n.stagedSize():], chunk)
		for panel := range n.conv.forward.count() {
			for piece := range n.conv.pieces {
				n.weightGradient(sums, input, gradient, panel, piece, hi-lo, chunk > first)
			}
		}
	}
}

// convolveBack stages a chunk and passes its gradient on to the layer before.
func (p *Pass) convolveBack(n *node, staged, spare []float32, chunk int) (lo, hi int) {
	lo, hi = p.bounds(n, chunk)
	input, gradient := n.split(staged)
	n.stageGradient(gradient, lo, hi)
	if from := n.from; from.Op != Input {
		factor := gradient
		if n.usesBFloat16 {
			factor = spare
			pairHalves(factor, n.spaced(gradient, hi-lo, n.conv.out.pixel))
		}
		n.conv.backward.run(from.gradient[lo*from.size():], factor, hi-lo, from.first != n)
		if from.last == n {
			from.gate(chunk, lo, hi)
		}
	}
	n.stageInput(input, lo, hi)
	if n.usesBFloat16 {
		pairSamples(input, hi-lo, n.conv.in.sample)
		pairSamples(gradient, hi-lo, n.conv.out.sample)
	}
	return lo, hi
}

func (p *Pass) weightsTask(_, task int) {
	n := p.current
	panel, piece := task/len(n.conv.pieces), task%len(n.conv.pieces)
	shards, kept := p.shards(n)
	for chunk := range kept {
		lo, hi := p.bounds(n, chunk)
		input, gradient := n.split(p.keptChunk(n, chunk))
		n.weightGradient(p.shared, input, gradient, panel, piece, hi-lo, chunk > 0)
	}
	n.gatherGradient(p.shared, shards, panel, piece)
}

// spread passes one chunk's gradient back through a Sum or a Pool. No later layer reads
// what these read, so they are the first to write its gradient.
func (p *Pass) spread(n *node, chunk int) {
	lo, hi := p.bounds(n, chunk)
	gradient := n.block(n.gradient, lo, hi)
	for _, x := range [...]*node{n.from, n.skip} {
		if x == nil {
			continue
		}
		target := x.gradient[lo*x.size() : hi*x.size()]
		if n.Op == Sum {
			copy(target, gradient.Data)
		} else {
			clear(target)
			for i := range gradient.Rows {
				kernel.Accumulate(x.block(target, i, i+1), repeated(gradient.Row(i), x.pixels()), 1/float32(x.pixels()))
			}
		}
		if x.last == n {
			x.gate(chunk, lo, hi)
		}
	}
}

// Finite reports whether the statistics of the last Forward are finite in float32.
func (p *Pass) Finite() bool {
	for _, n := range p.nodes {
		for _, variance := range n.variance {
			if n.Norm && !(variance < math.MaxFloat32/2) {
				return false
			}
		}
	}
	return true
}

// UpdateRunningStatistics merges the statistics of the last Forward into those that inference uses, which hold
// so many earlier batches. With none, it replaces them.
func (p *Pass) UpdateRunningStatistics(earlier int) {
	pace := (1 - runningDecay) / (1 - math.Pow(runningDecay, float64(earlier+1)))
	for _, n := range p.nodes {
		n.updateRunningStatistics(float32(pace))
	}
}
