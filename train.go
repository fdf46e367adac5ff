package eigenpair

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// Encoder names a kind of network. docs/training.md gives each one's layers and defaults.
type Encoder string

// The encoders.
const (
	MLP      Encoder = "mlp"
	ConvNet  Encoder = "convnet"
	ResNet18 Encoder = "resnet18"
)

// Precision is the type of number in which training multiplies.
type Precision string

// The precisions.
const (
	Float32  Precision = "float32"
	BFloat16 Precision = "bfloat16"
)

// TrainOptions are the settings of [Train]. The zero value is the defaults, and those
// from K to Augment depend on the encoder.
type TrainOptions struct {
	Encoder      Encoder // by default ConvNet for images and MLP for a table
	K            int     // the head's outputs
	Epochs       int
	Batch        int     // positive pairs in a step
	LearningRate float64 // at its peak
	// Clip is the squared radius to which the loss clips outputs; new(0.0) is the theory's loss.
	Clip *float64
	// Augment lists the augmentations, such as "crop=0.5,flip", or is "none".
	Augment string

	// Pairs, if not nil, says which samples go together. Otherwise a positive pair is two
	// views of one sample.
	Pairs    *Pairs
	Teleport *float64 // of those pairs, as in [EmbedOptions]

	// MaxSteps, if not nil, stops early without changing the schedule, so that Resume can
	// go on. With new(0) the encoder is untrained.
	MaxSteps  *int
	Precision Precision // by default BFloat16 where the processor has it
	Seed      uint64

	// Checkpoint names a file that is kept up to date, also when the context ends. Remove
	// it once the finished model is saved. Without Resume, an earlier one gets ".old" added to
	// its name, or ".old2" and so on if that holds another run.
	Checkpoint string
	// Resume goes on from Checkpoint, if it exists, to the very model that an unbroken
	// run gives. The data and the other options, but MaxSteps, must be the same.
	Resume bool

	Progress Progress // counts the task "training" in samples
	// OnEpoch is called after each epoch, with the number of all.
	OnEpoch func(epoch Epoch, of int)
	// Note is given each remark as it arises, since training is long. The model keeps them too.
	Note func(string)
	// Job is set by the command line under MPI. It is nil for one process.
	Job *ranks.Job
}

// Training describes how a model's encoder was trained.
type Training struct {
	Encoder      Encoder   `json:"encoder"`
	Shape        *Shape    `json:"shape"`    // of the images; nil for a table
	Features     int       `json:"features"` // the backbone's outputs
	Parameters   int       `json:"parameters"`
	Augment      string    `json:"augment"`
	Paired       bool      `json:"paired"` // whether a list of pairs said what goes together
	Epochs       int       `json:"epochs"` // of the whole schedule
	Batch        int       `json:"batch"`
	LearningRate float64   `json:"learning_rate"`
	Clip         float64   `json:"clip"`
	Precision    Precision `json:"precision"`

	Steps    int  `json:"steps"`
	Finished bool `json:"finished"` // false if MaxSteps cut the schedule short
	// Loss is the mean over the last epoch, divided by Clip if there is one.
	Loss Figure `json:"loss"`
	// EffectiveRank is that of the head's outputs on the samples as they are: the number of
	// columns in real use.
	EffectiveRank float64 `json:"effective_rank"`
	Curve         []Epoch `json:"curve"`
}

func (t *Training) clone() *Training {
	if t == nil {
		return nil
	}
	other := *t
	other.Curve = slices.Clone(t.Curve)
	if t.Shape != nil {
		other.Shape = new(*t.Shape)
	}
	return &other
}

// Epoch is one point of the training curve.
type Epoch struct {
	Number        int     `json:"epoch"` // from 1
	Steps         int     `json:"steps"` // so far
	Loss          float64 `json:"loss"`
	EffectiveRank float64 `json:"effective_rank"` // on the views of its last batch
}

// Trained is the result of [Train].
type Trained struct {
	Model *Model
	// SamplesPerSecond counts two views as one sample, and includes making them. It is not
	// known if no step was taken.
	SamplesPerSecond Figure
}

func (o TrainOptions) validate() error {
	const maxEpochs, maxBatch = 1_000_000, 16384
	switch {
	case o.K < 0 || o.K > spectral.MaxK:
		return fault.Errorf("k is %d; it must be from 1 to %d", o.K, spectral.MaxK)
	case o.Epochs < 0 || o.Epochs > maxEpochs:
		return fault.Errorf("`Epochs` is %d; the limit is %d", o.Epochs, maxEpochs)
	case o.Batch < 0 || o.Batch == 1 || o.Batch > maxBatch:
		return fault.Errorf("`Batch` is %d; it must be from 2 to %d", o.Batch, maxBatch)
	case !(o.LearningRate >= 0 && o.LearningRate <= math.MaxFloat32):
		return fault.Errorf("`LearningRate` is %g; it must be positive and finite", o.LearningRate)
	case o.Clip != nil && !(*o.Clip == 0 || *o.Clip >= 1e-6 && *o.Clip <= 1e6):
		return fault.Errorf("`Clip` is %g; it must be 0, or from 1e-6 to 1e6", *o.Clip)
	case o.MaxSteps != nil && *o.MaxSteps < 0:
		return fault.Errorf("`MaxSteps` is %d; it must be at least 0", *o.MaxSteps)
	case o.Precision != "" && o.Precision != Float32 && o.Precision != BFloat16:
		return fault.Errorf("`Precision` takes auto, float32 or bfloat16, not %q", o.Precision)
	case o.Resume && o.Checkpoint == "":
		return fault.Errorf("there is no checkpoint to resume from")
	case o.Teleport != nil && o.Pairs == nil:
		return fault.Errorf("`Teleport` applies only to `Pairs`")
	}
	return nil
}

// Train fits a neural encoder to [*Images] or a [*Table] with the spectral contrastive
// loss. Unlike a model from [Embed], the result is a function, which applies to samples
// that it has never seen. The same data, options and seed give the same model at any
// thread count.
func Train(ctx context.Context, data Input, options TrainOptions) (_ *Trained, err error) {
	defer publish(&err)
	t, err := newTrainer(data, options)
	if err == nil {
		err = t.buildNetwork()
	}
	if err := options.Job.World().Agree(err); err != nil {
		return nil, err
	}
	speed := noFigure
	if options.MaxSteps == nil || *options.MaxSteps > 0 {
		speed, err = t.fit(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err := t.measure(ctx); err != nil {
		return nil, err
	}
	return &Trained{Model: t.model, SamplesPerSecond: speed}, nil
}

// Preview draws what [Train] would show its encoder. Each row has one of the images at
// its left, and then four positive pairs of views that begin with it.
func Preview(images *Images, options TrainOptions) (_ image.Image, err error) {
	defer publish(&err)
	t, err := newTrainer(images, options)
	if err != nil {
		return nil, err
	}
	return t.pairs.Preview(t.kind.inputShape(), options.Seed), nil
}
