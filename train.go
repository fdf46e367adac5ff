package eigenpair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
	"github.com/eigenpair/eigenpair/internal/train"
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

// collapsedRank is the effective rank below which outputs are much the same for all samples.
const collapsedRank = 1.5

// Train fits a neural encoder to [*Images] or a [*Table] with the spectral contrastive
// loss. Unlike a model from [Embed], the result is a function, which applies to samples
// that it has never seen. The same data, options and seed give the same model at any
// thread count.
func Train(ctx context.Context, data Input, options TrainOptions) (*Trained, error) {
	w := options.Job.World()
	t, err := newTrainer(data, options)
	if err == nil {
		err = t.buildNetwork(w.Size())
	}
	if err := w.Agree(err); err != nil {
		return nil, err
	}
	speed := noFigure
	if options.MaxSteps == nil || *options.MaxSteps > 0 {
		if speed, err = t.fit(ctx); err != nil {
			return nil, err
		}
	}
	if err := t.measure(ctx); err != nil {
		return nil, err
	}
	return &Trained{Model: t.Model, SamplesPerSecond: speed}, nil
}

// A trainer fills in a trained model.
type trainer struct {
	*Model
	options  TrainOptions
	ids      []string
	samples  sampler
	positive *positivePairs
	recipe   train.Recipe
	spec     nn.Spec
}

func (t *trainer) note(format string, args ...any) {
	if t.Model.note(format, args...); t.options.Note != nil {
		t.options.Note(t.info.Notes[len(t.info.Notes)-1])
	}
}

// newTrainer settles all that comes before the network.
func newTrainer(data Input, options TrainOptions) (*trainer, error) {
	t := &trainer{options: options, Model: &Model{encoder: &encoder{layer: LayerBackbone}}}
	t.info = Info{Tolerance: defaultTolerance, Seed: options.Seed, Recall: noFigure, Notes: []string{}, Training: &Training{Loss: noFigure, Curve: []Epoch{}}}
	from := &source{}
	switch data := data.(type) {
	case *Images:
		t.info.Kind, t.ids, t.info.Training.Shape = KindImages, data.IDs, new(data.Shape)
	case *Table:
		t.info.Kind, t.ids, from.cells = KindTable, data.IDs, data.Values
	default:
		return nil, badInput("an encoder is trained on images or a table")
	}
	if err := data.validate(); err != nil {
		return nil, err
	}
	if t.info.Items = len(t.ids); t.info.Items < 2 {
		return nil, badInput("there is one sample, and training needs at least two")
	}
	var err error
	if from.entries, err = t.pairSamples(); err != nil {
		return nil, err
	}
	t.setEntries(from)
	t.info.Training.Paired = t.info.Pairs > 0
	if table, ok := data.(*Table); ok {
		t.encoder.table, t.info.Standardize = new(fitInputs(table, t.note)), true
		if err := checkMemory("training on this table", 4*float64(len(table.Values)+len(t.ids)*t.encoder.table.width())); err != nil {
			return nil, err
		}
	}
	if err := t.chooseRecipe(data); err != nil {
		return nil, err
	}
	t.encoder.fingerprint = fingerprintOf(data)
	t.samples = t.encoder.samplerOf(data)
	t.positive = newPositivePairs(t.samples, from.entries, t.info, t.recipe.Batch)
	return t, nil
}

func (t *trainer) buildNetwork(sharing int) error {
	if t.recipe.Batch < sharing {
		return badInput("there are more ranks (%d) than pairs in a batch (%d)", sharing, t.recipe.Batch)
	}
	net, err := nn.New(t.spec, t.options.Seed)
	if err != nil {
		return badInput("%v", err)
	}
	stored := 4 * float64(t.info.Items+2*ritzPairs) * float64(net.Width(nn.Backbone)+net.Width(nn.Head))
	if err := checkMemory(fmt.Sprintf("training with --batch %d", t.recipe.Batch), float64(net.TrainingBytes(2*(t.recipe.Batch/sharing)))+stored); err != nil {
		return err
	}
	if shape := t.info.Training.Shape; shape != nil {
		standardizeChannels(net, t.samples, t.info.Items, shape.Channels)
	}
	t.encoder.network = net
	t.info.Training.Features, t.info.Training.Parameters = net.Width(nn.Backbone), len(net.Parameters)
	return nil
}

// fit trains the network, and returns the samples per second.
func (t *trainer) fit(ctx context.Context) (Figure, error) {
	source, err := t.source()
	if err != nil {
		return 0, err
	}
	o, report, warned := t.options, t.options.Progress.of("training"), false
	run := train.Options{
		Recipe: t.recipe, Checkpoint: o.Checkpoint, World: o.Job.World(),
		Data: fmt.Sprint(t.encoder.fingerprint, t.info.Training.Augment, t.info.Teleport, checksum(source.entries.Row, source.entries.Col), checksum(source.entries.Weights)),
		OnStep: func(p train.Progress) {
			report(int64(p.Step)*int64(t.recipe.Batch), int64(p.Steps)*int64(t.recipe.Batch))
		},
		OnEpoch: func(e train.Epoch) {
			if o.OnEpoch != nil {
				o.OnEpoch(epochOf(e), t.recipe.Epochs)
			}
			if warning := t.collapseIn(e); warning != "" && !warned && o.Note != nil {
				o.Note(warning + "; if that lasts, lower --learning-rate or weaken --augment")
				warned = true
			}
		},
	}
	if o.MaxSteps != nil {
		run.MaxSteps = *o.MaxSteps
	}
	w := o.Job.World()
	if all := ranks.Collect(w, fmt.Sprint(run.Data, run.Recipe)); len(slices.Compact(all)) > 1 {
		return 0, badInput("the ranks have different data or options")
	}
	if err := t.settleCheckpoint(&run); err != nil {
		return 0, err
	}
	result, err := train.Fit(ctx, t.encoder.network, t.positive, run)
	if err != nil {
		return 0, t.explain(err)
	}
	done := t.info.Training
	done.Steps, done.Finished = result.Steps, result.Finished
	for _, e := range result.Epochs {
		done.Curve, done.Loss = append(done.Curve, epochOf(e)), Figure(e.Loss)
	}
	if result.SamplesPerSecond > 0 {
		return Figure(result.SamplesPerSecond), nil
	}
	return noFigure, nil
}

// settleCheckpoint decides what becomes of an earlier checkpoint, which may hold hours of work.
func (t *trainer) settleCheckpoint(run *train.Options) error {
	_, err := os.Stat(run.Checkpoint)
	exists := err == nil
	if t.options.Resume {
		run.Resume = ranks.Any(run.World, exists)
		return nil
	}
	return run.World.Lead(func() error {
		if !exists {
			return nil
		}
		kept, err := train.SetAside(run.Checkpoint)
		if err == nil && t.options.Note != nil {
			t.options.Note(fmt.Sprintf("without `Resume` training starts from the beginning; the earlier work is kept in %q", kept))
		}
		return err
	})
}

// collapseIn describes an epoch's collapse, if any. Augmentations can keep the rank up
// while the outputs tell no samples apart, so their agreement counts too, once it is well measured.
func (t *trainer) collapseIn(e train.Epoch) string {
	const leastAgreement, leastSteps, leastBatch = 0.02, 100, 32
	switch {
	case e.EffectiveRank < collapsedRank && t.info.K > 2:
		return fmt.Sprintf("the outputs have collapsed to an effective rank of %.1f", e.EffectiveRank)
	case e.Agreement < leastAgreement && e.Steps >= leastSteps && t.recipe.Batch >= leastBatch:
		return "the outputs have collapsed: they agree no more across a positive pair than across any other"
	}
	return ""
}

func epochOf(e train.Epoch) Epoch { return Epoch{e.Number, e.Steps, e.Loss, e.EffectiveRank} }

// explain says what to do about a failure of training.
func (t *trainer) explain(err error) error {
	if format, ok := errors.AsType[*tensorfile.FormatError](err); ok {
		return &InputError{File: t.options.Checkpoint, Reason: format.Message}
	}
	if mismatch, ok := errors.AsType[*train.MismatchError](err); ok {
		return &InputError{File: t.options.Checkpoint, Reason: mismatch.Error() + "; repeat the earlier command, or leave out --resume"}
	}
	if diverged, ok := errors.AsType[*train.DivergedError](err); ok {
		if err = fmt.Errorf("%w; lower --learning-rate, which was %g", err, t.recipe.Rate); diverged.Saved >= 0 {
			err = fmt.Errorf("%w. The last good checkpoint, of step %d, is %s", err, diverged.Saved, t.options.Checkpoint)
		}
	}
	return err
}

const (
	// The Ritz step is fitted on at most ritzPairs pairs of views, viewsEach of a sample.
	ritzPairs, viewsEach = 8192, 8
	// keptPairs of them stay in the model, for certifying and auditing it without the data.
	keptPairs = 4096
)

func ritzSample(items int) int { return min(ritzPairs, viewsEach*items) }

// measure gives the model its items' features, and the Ritz step of each part.
func (t *trainer) measure(ctx context.Context) error {
	e, n := t.encoder, t.info.Items
	e.prepare()
	e.world = t.options.Job.World()
	defer func() { e.world = nil }()
	features, err := e.run(ctx, n, t.samples.Plain, t.options.Progress.of("encoding"))
	if err != nil {
		return err
	}
	weights := slices.Repeat([]float64{1 / float64(n)}, n)
	if t.info.Pairs > 0 {
		weights, err = t.orderOnGraph(features)
	} else {
		err = t.orderOnViews(ctx)
	}
	if err != nil {
		return err
	}
	e.features = features
	t.items = newCollection(SideItems, t.ids, features, weights)
	t.info.Eigenvalues = e.ritz[nn.Head].Values
	t.info.Loss = certify.Loss(t.info.Eigenvalues, t.info.K)

	done := t.info.Training
	if n > keptPairs {
		features = selectRows(features, t.someItems(keptPairs))
	}
	done.EffectiveRank = certify.EffectiveRank(e.part(features, nn.Head), nil)
	if done.EffectiveRank < collapsedRank && t.info.K > 2 && done.Steps > 0 {
		t.note("collapse: the encoder gives all samples much the same output (effective rank %.1f of %d); "+
			"they may be too alike, --augment too strong, or --learning-rate too high", done.EffectiveRank, t.info.K)
	}
	return nil
}

// someItems draws items without replacement, starting over when they run out.
func (t *trainer) someItems(count int) []int32 {
	order, items := random.NewKey(t.info.Seed, "measured samples").Stream().Perm(t.info.Items), make([]int32, count)
	for i := range items {
		items[i] = int32(order[i%len(order)])
	}
	return items
}

// orderOnGraph takes exact expectations over the pairs, and returns the items' weights.
func (t *trainer) orderOnGraph(features dense.Matrix) ([]float64, error) {
	g, err := t.graph()
	if err != nil {
		return nil, err
	}
	t.info.Components, _ = g.Components()
	for _, part := range parts {
		own := t.encoder.part(features, part)
		partners := dense.New(own.Rows, own.Cols)
		g.Walk(partners, own)
		t.encoder.ritz[part] = certify.FitRitzMap(own, partners, g.Weights(), leastVariance[part])
	}
	return g.Weights(), nil
}

// orderOnViews takes expectations over views that training has not seen.
func (t *trainer) orderOnViews(ctx context.Context) error {
	e, key := t.encoder, random.NewKey(t.info.Seed, "measured views")
	items := t.someItems(ritzSample(t.info.Items))
	views, err := e.runViews(ctx, t.samples, items, key, t.options.Progress)
	if err != nil {
		return err
	}
	for _, part := range parts {
		own := e.part(views, part)
		partners := dense.New(own.Rows, own.Cols)
		for i := range own.Rows {
			copy(partners.Row(i), own.Row(i^1))
		}
		e.ritz[part] = certify.FitRitzMap(own, partners, slices.Repeat([]float64{1 / float64(own.Rows)}, own.Rows), leastVariance[part])
	}
	kept := min(keptPairs, t.info.Items)
	e.viewed, e.views = items[:kept], views.RowRange(0, 2*kept).Clone()
	return nil
}
