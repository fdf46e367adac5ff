package train

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/loss"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

const (
	// explosion is the root mean square of the parameters beyond which training has diverged.
	// They start below 1. Batch norm and the clip can keep the loss finite long after this.
	explosion = 100
	// taskSamples is one task's part of the views of a batch.
	taskSamples = 8
	momentsName = "optimizer.moments"
)

// A learner owns every tensor of a run. The loop deals with it in sample numbers and losses.
// Ranks each have all of them, and take a part of each batch through the network.
type learner struct {
	world     *ranks.World
	owners    ranks.Split // of a batch
	net       *nn.Network
	source    Source
	pass      *nn.Pass
	loss      *loss.Spectral
	optimizer *optimizer
	dropout   random.Key
	exploded  bool

	step    int
	samples []int
	team    *parallel.Team
	task    func(worker, task int)
}

func newLearner(w *ranks.World, net *nn.Network, source Source, r Recipe) *learner {
	precision := nn.Float32
	if r.BFloat16 {
		precision = nn.BFloat16
	}
	owners := ranks.Even(w, r.Batch)
	lo, hi := owners.Own(w)
	pass := net.NewPass(2*(hi-lo), precision)
	if w != nil {
		places := make([]int, 2*(hi-lo))
		for i := range hi - lo {
			places[i], places[hi-lo+i] = lo+i, r.Batch+lo+i
		}
		pass.Shard(w, places)
	}
	l := &learner{
		world: w, owners: owners, net: net, source: source, pass: pass,
		loss:      loss.Sharded(w, pass.Output, pass.OutputGradient, r.Clip),
		optimizer: newOptimizer(r, net.Parameters, pass.Gradients),
		dropout:   random.NewKey(r.Seed, "dropout"),
		team:      parallel.NewTeam(r.Batch),
	}
	l.task = l.viewsTask
	return l
}

// evaluate returns the loss of one batch, or NaN if the network has diverged. It changes
// nothing that a checkpoint holds.
func (l *learner) evaluate(step int, samples []int) float64 {
	if l.exploded {
		return math.NaN()
	}
	lo, hi := l.owners.Own(l.world)
	l.step = step
	l.samples = samples[lo:hi]
	l.team.Each(parallel.Chunks(hi-lo, taskSamples), l.task)
	l.pass.Forward(l.dropout.At(uint64(step)))
	if !l.pass.Finite() {
		return math.NaN()
	}
	return l.loss.Evaluate()
}

func (l *learner) viewsTask(worker, task int) {
	pairs := len(l.samples)
	for i := task * taskSamples; i < min(pairs, (task+1)*taskSamples); i++ {
		l.source.Views(worker, l.step, l.samples[i], l.pass.Input.Row(i), l.pass.Input.Row(pairs+i))
	}
}

// descend learns from the batch last evaluated. All gradients lie in one slab, which is
// complete between Backward and the update.
func (l *learner) descend(steps int) {
	l.pass.Backward()
	l.updateRunningStatistics(l.step)
	l.exploded = !(l.optimizer.update(l.step, steps) < explosion)
}

// updateRunningStatistics adds the batch last evaluated to so many others in the statistics that inference uses.
func (l *learner) updateRunningStatistics(earlier int) { l.pass.UpdateRunningStatistics(earlier) }

// diagnose returns the figures of Epoch for the batch last evaluated.
func (l *learner) diagnose() (effectiveRank, agreement float64) {
	outputs := l.pass.Output
	pairs := len(l.samples)
	if l.world != nil {
		views := func(lo int) []float32 { return ranks.AllGather(l.world, outputs.RowRange(lo, lo+pairs).Clone().Data) }
		outputs = dense.Wrap(2*l.owners.Total(), outputs.Cols, append(views(0), views(pairs)...))
		pairs = l.owners.Total()
	}
	var shared, total float64
	for j := range outputs.Cols {
		mean := 0.0
		for i := range outputs.Rows {
			mean += float64(outputs.At(i, j))
		}
		mean /= float64(outputs.Rows)
		for i := range pairs {
			first := float64(outputs.At(i, j)) - mean
			second := float64(outputs.At(pairs+i, j)) - mean
			shared += 2 * first * second
			total += first*first + second*second
		}
	}
	if total > 0 {
		agreement = shared / total
	}
	return certify.EffectiveRank(outputs, nil), agreement
}

func (l *learner) tensors() []tensorfile.Tensor {
	moments := l.optimizer.moments
	return append(l.net.Tensors(), tensorfile.Of(momentsName, moments.Data, moments.Rows, moments.Cols))
}

func (l *learner) restore(file *tensorfile.File) error {
	if err := l.net.Restore(file); err != nil {
		return err
	}
	return nn.ReadInto(l.optimizer.moments.Data, file, momentsName)
}
