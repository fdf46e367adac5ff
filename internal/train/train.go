// Package train fits an encoder to positive pairs by stochastic gradient descent on the
// spectral contrastive loss.
//
// Every random choice is keyed by the seed and the step. A checkpoint therefore needs no
// generator's state, and a resumed run gives the same bits as one that never stopped.
package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A Source gives positive pairs.
type Source interface {
	// Samples returns how many there are in an epoch.
	Samples() int
	// Views fills in two views of a sample, which depend on step and sample alone. Calls
	// that overlap have different workers, below GOMAXPROCS.
	Views(worker, step, sample int, first, second []float32)
}

// Options are a recipe and what does not affect its result.
type Options struct {
	World *ranks.World // nil for one process
	Recipe
	// MaxSteps, unless 0, stops a run early and leaves a checkpoint. The schedule stays that of the whole run.
	MaxSteps int
	// Checkpoint is a path, or empty for no checkpoints. The caller removes the file.
	Checkpoint string
	// Resume continues from Checkpoint.
	Resume bool
	// Data is the caller's fingerprint of the Source, which Resume checks.
	Data string

	OnStep  func(Progress)
	OnEpoch func(Epoch)
}

// Progress is the state after a step.
type Progress struct {
	Step, Steps      int // taken, and to be taken in all
	Loss             float64
	SamplesPerSecond float64
}

// An Epoch sums up one pass over the samples.
type Epoch struct {
	Number int     `json:"epoch"` // from 1
	Steps  int     `json:"steps"` // since the start of training
	Loss   float64 `json:"loss"`  // the mean over its steps
	// EffectiveRank is that of the last batch's outputs: 1 in a collapse.
	EffectiveRank float64 `json:"effective_rank"`
	// Agreement is the correlation between that batch's two views of a sample: about 0 when
	// the outputs tell no samples apart.
	Agreement float64 `json:"agreement"`
}

// Result describes a run, with the part before a resume.
type Result struct {
	Steps            int
	Epochs           []Epoch // the last may be cut short by MaxSteps
	SamplesPerSecond float64 // of this call's steps; 0 if it took none
	Finished         bool    // all epochs are done
}

// A DivergedError reports a loss or parameters that left all bounds.
type DivergedError struct {
	Step  int // steps taken
	Saved int // steps behind the checkpoint, or −1 if there is none
}

func (e *DivergedError) Error() string {
	return fmt.Sprintf("training diverged at step %d", e.Step)
}

// Fit trains a network in place. A batch larger than the source is lowered to it. An epoch
// has only whole batches; the samples left over differ from one to the next.
//
// When the context ends, Fit writes a checkpoint and returns the context's error. Ranks
// share each batch, which must have a sample for each.
func Fit(ctx context.Context, net *nn.Network, source Source, o Options) (Result, error) {
	o.Batch = min(o.Batch, source.Samples())
	if o.Batch < 2 {
		return Result{}, fmt.Errorf("a batch needs at least 2 samples, to have negatives, and has %d", o.Batch)
	}
	r := &run{
		Options:    o,
		learner:    newLearner(o.World, net, source, o.Recipe),
		state:      state{Format: checkpointFormat, Spec: net.Spec, Recipe: o.Recipe, Data: o.Data},
		perEpoch:   source.Samples() / o.Batch,
		order:      make([]int, source.Samples()),
		orderEpoch: -1,
		saved:      -1,
	}
	if o.Resume {
		if err := o.World.Agree(r.resume()); err != nil {
			return Result{}, err
		}
	}
	return r.loop(ctx)
}

// A run is one call of Fit.
type run struct {
	Options
	learner *learner
	state   state

	perEpoch   int   // steps
	order      []int // of the samples in one epoch
	orderEpoch int   // the epoch that order is for

	saved    int // the step of the last checkpoint
	savedAt  time.Time
	saveTook time.Duration
}

// loop writes a checkpoint only between a step's loss and its update, so that no state is
// saved or returned before it has given a finite loss.
func (r *run) loop(ctx context.Context) (Result, error) {
	s := &r.state
	steps := r.Epochs * r.perEpoch
	stop := steps
	if r.MaxSteps > 0 {
		stop = min(steps, r.MaxSteps)
	}
	var partial []Epoch
	first := s.Step
	start := time.Now()
	speed := 0.0
	for {
		loss := r.learner.evaluate(s.Step, r.batch(s.Step))
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return Result{}, &DivergedError{Step: s.Step, Saved: r.saved}
		}
		var interrupted error
		if ranks.Any(r.World, ctx.Err() != nil) {
			interrupted = cmp.Or(ctx.Err(), context.Canceled)
		}
		stopping := interrupted != nil || s.Step >= stop
		if s.Step < steps && (stopping || ranks.Any(r.World, r.checkpointDue())) {
			if err := r.save(); err != nil {
				return Result{}, err
			}
		}
		if s.Step >= stop {
			result := Result{
				Steps:            s.Step,
				Epochs:           append(s.Epochs, partial...),
				SamplesPerSecond: speed,
				Finished:         s.Step == steps,
			}
			return result, r.recalibrateBatchNorm(steps)
		}
		if interrupted != nil {
			return Result{}, interrupted
		}

		r.learner.descend(steps)
		s.Step++
		s.EpochLoss += loss
		speed = float64((s.Step-first)*r.Batch) / time.Since(start).Seconds()
		if r.OnStep != nil {
			r.OnStep(Progress{Step: s.Step, Steps: stop, Loss: loss, SamplesPerSecond: speed})
		}
		if s.Step%r.perEpoch == 0 {
			s.Epochs = append(s.Epochs, r.reportEpoch())
			s.EpochLoss = 0
		} else if s.Step == stop {
			partial = append(partial, r.reportEpoch())
		}
	}
}

// recalibrateBatchNorm measures its statistics afresh, after the last checkpoint. Running means lag
// behind the weights, and an error grows from layer to layer: in resnet18, by 10⁵ after a few
// steps. Only a long schedule ends slowly enough for them to catch up.
func (r *run) recalibrateBatchNorm(steps int) error {
	const batches, longSchedule = 8, 500
	for i := 0; i < batches && (r.state.Step < steps || steps < longSchedule); i++ {
		step := r.state.Step + i
		if math.IsNaN(r.learner.evaluate(step, r.batch(step))) {
			return &DivergedError{Step: r.state.Step, Saved: r.saved}
		}
		r.learner.updateRunningStatistics(i)
	}
	return nil
}

// batch returns the samples of a step.
func (r *run) batch(step int) []int {
	epoch := step / r.perEpoch
	if epoch != r.orderEpoch {
		for i := range r.order {
			r.order[i] = i
		}
		stream := random.NewKey(r.Seed, "order").At(uint64(epoch)).Stream()
		stream.Shuffle(len(r.order), func(i, j int) { r.order[i], r.order[j] = r.order[j], r.order[i] })
		r.orderEpoch = epoch
	}
	return r.order[step%r.perEpoch*r.Batch:][:r.Batch]
}

// reportEpoch sums up the epoch of the step just taken.
func (r *run) reportEpoch() Epoch {
	last := r.state.Step - 1
	e := Epoch{Number: last/r.perEpoch + 1, Steps: r.state.Step, Loss: r.state.EpochLoss / float64(last%r.perEpoch+1)}
	e.EffectiveRank, e.Agreement = r.learner.diagnose()
	if r.OnEpoch != nil {
		r.OnEpoch(e)
	}
	return e
}
