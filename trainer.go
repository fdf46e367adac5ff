package eigenpair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/encoder"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
	"github.com/eigenpair/eigenpair/internal/train"
)

// collapsedRank is the effective rank below which outputs are much the same for all samples.
const collapsedRank = 1.5

// A trainer fills in a trained model.
type trainer struct {
	options TrainOptions
	model   *Model
	info    *Info // the model's
	kind    encoderKind
	input   source
	pairs   *encoder.PositivePairs
	recipe  train.Recipe
	spec    nn.Spec
	told    int // the number of notes that options.Note has been given
}

// tell gives the caller the model's new notes.
func (t *trainer) tell() {
	for _, note := range t.info.Notes[t.told:] {
		t.warn(note)
	}
	t.told = len(t.info.Notes)
}

// warn gives the caller a note that the model does not keep.
func (t *trainer) warn(note string) {
	if t.options.Note != nil {
		t.options.Note(note)
	}
}

// newTrainer settles all that comes before the network.
func newTrainer(data Input, options TrainOptions) (*trainer, error) {
	t := &trainer{options: options, model: &Model{}}
	t.info = &t.model.info
	*t.info = Info{Tolerance: defaultTolerance, Seed: options.Seed, Recall: noFigure, Notes: []string{}}
	t.info.Training = &Training{Loss: noFigure, Curve: []Epoch{}}
	defer t.tell()

	var table *columns.Table
	images, _ := data.(*Images)
	switch data := data.(type) {
	case *Images:
		t.info.Kind = KindImages
		t.info.Training.Shape = new(data.Shape)
		t.model.items = newCollection(SideItems, spectral.NewNodes(data.IDs), labels.ByRow)
	case *Table:
		table = new(data.plain())
		t.info.Kind = KindTable
		t.input.cells = table.Cells
		t.model.dialect = data.Dialect
		t.model.items = newCollection(SideItems, spectral.NewNodes(data.IDs), labels.ByRow)
	default:
		return nil, fault.Errorf("an encoder is trained on images or a table")
	}
	if err := cmp.Or(data.validate(), options.validate()); err != nil {
		return nil, err
	}
	if err := t.pairSamples(); err != nil {
		return nil, err
	}
	t.kind = newEncoderKind(*t.info, &encoder.Encoder{})
	if table != nil {
		return t, t.startTable(*table)
	}
	return t, t.startImages(images)
}

// pairSamples records the samples, and turns the options' pairs, if any, into pairs of them.
func (t *trainer) pairSamples() error {
	t.info.Items = t.model.items.Count()
	if t.info.Items < 2 {
		return fault.Errorf("there is one sample, and training needs at least two")
	}
	if pairs := t.options.Pairs; pairs != nil {
		settings, err := EmbedOptions{Teleport: t.options.Teleport}.settings()
		if err := cmp.Or(err, pairs.validate()); err != nil {
			return err
		}
		t.info.Teleport = settings.Teleport
		t.info.Training.Paired = true
		t.input.entries, err = encoder.PairSamples(t.model.items.Nodes, pairs.IDs, pairs.entries(), t.model.notes())
		if err != nil {
			return err
		}
	}
	t.model.setInput(t.input)
	return nil
}

func (t *trainer) startTable(table columns.Table) error {
	t.info.Standardize = true
	t.kind.Table = columns.FitForNetwork(table, t.model.notes())
	values := len(table.Cells) + len(table.IDs)*t.kind.Table.Width()
	if err := budget.Check("training on this table", 4*float64(values)); err != nil {
		return err
	}
	if err := t.chooseRecipe(cmp.Or(t.options.Encoder, MLP), &table); err != nil {
		return err
	}
	t.kind.Fingerprint = encoder.TableFingerprint(table)
	t.startPairs(t.kind.Rows(table.Cells))
	return nil
}

func (t *trainer) startImages(images *Images) error {
	if err := t.chooseRecipe(cmp.Or(t.options.Encoder, ConvNet), nil); err != nil {
		return err
	}
	t.kind.Fingerprint = encoder.ImagesFingerprint(images.IDs, images.Pixels)
	t.startPairs(t.kind.Images(t.kind.inputShape(), images.Pixels))
	return nil
}

func (t *trainer) startPairs(samples encoder.Sampler) {
	t.pairs = &encoder.PositivePairs{
		Sampler:  samples,
		Count:    t.info.Items,
		Batch:    t.recipe.Batch,
		Teleport: t.info.Teleport,
	}
	t.pairs.Start(t.input.entries, t.options.Seed)
}

// chooseRecipe fills in the defaults of a network, and records the outcome in the model. The table is nil for images.
func (t *trainer) chooseRecipe(network Encoder, table *columns.Table) error {
	// By default a small data set gets more epochs, up to mostEpochs, to reach leastSteps.
	const leastSteps, mostEpochs = 500, 100
	o := t.options
	defaults, err := encoder.DefaultsFor(string(network), t.kind.inputShape(), table)
	if err != nil {
		return err
	}
	t.kind.Augment, err = augment.Parse(cmp.Or(o.Augment, defaults.Augment), t.kind.domain())
	if err != nil {
		return fault.Errorf("`Augment`: %w", err)
	}

	r := defaults.Recipe
	r.Seed = o.Seed
	r.Rate = cmp.Or(o.LearningRate, r.Rate)
	r.Clip = *cmp.Or(o.Clip, &r.Clip)
	r.Batch = cmp.Or(o.Batch, r.Batch)
	samples := encoder.EpochSize(t.info.Items, t.info.Pairs, r.Batch)
	r.Batch = min(r.Batch, samples)
	enoughEpochs := min(parallel.Chunks(leastSteps, samples/r.Batch), mostEpochs)
	r.Epochs = cmp.Or(o.Epochs, max(r.Epochs, enoughEpochs))
	r.Warmup = cmp.Or(r.Warmup, min(0.1, 10/float64(r.Epochs)))
	r.BFloat16 = o.Precision == BFloat16 || o.Precision == "" && kernel.PrefersBFloat16()
	t.recipe = r

	t.info.K = cmp.Or(o.K, defaults.Spec.Outputs)
	t.spec = defaults.Spec
	t.spec.Outputs = t.info.K
	t.recordRecipe(network)
	return nil
}

func (t *trainer) recordRecipe(network Encoder) {
	record := t.info.Training
	record.Encoder = network
	record.Augment = t.kind.Augment.String()
	record.Epochs = t.recipe.Epochs
	record.Batch = t.recipe.Batch
	record.LearningRate = t.recipe.Rate
	record.Clip = t.recipe.Clip
	record.Precision = Float32
	if t.recipe.BFloat16 {
		record.Precision = BFloat16
	}
	if record.Augment == "none" && !record.Paired {
		t.model.notes().Addf("with `Augment: none` and no `Pairs` the two views are equal, " +
			"so nothing says what goes together")
	}
	if t.recipe.BFloat16 && !kernel.HasBFloat16() {
		t.model.notes().Addf("this processor cannot multiply in bfloat16, so that is emulated, " +
			"and much slower than `Precision: float32`")
	}
}

func (t *trainer) buildNetwork() error {
	rankCount := t.options.Job.World().Size()
	if t.recipe.Batch < rankCount {
		return fault.Errorf("there are more ranks (%d) than pairs in a batch (%d)", rankCount, t.recipe.Batch)
	}
	net, err := nn.New(t.spec, t.options.Seed)
	if err != nil {
		return fault.Errorf("%w", err)
	}
	working := float64(net.TrainingBytes(2 * (t.recipe.Batch / rankCount)))
	stored := 4 * float64(t.info.Items+2*encoder.RitzPairs) * float64(net.Width(nn.Backbone)+net.Width(nn.Head))
	if err := budget.Check(fmt.Sprintf("training with `Batch: %d`", t.recipe.Batch), working+stored); err != nil {
		return err
	}
	t.kind.Network = net
	if t.kind.shape != nil {
		t.kind.StandardizeChannels(t.pairs.Sampler, t.info.Items)
	}
	t.info.Training.Features = net.Width(nn.Backbone)
	t.info.Training.Parameters = len(net.Parameters)
	return nil
}

// runOptions returns those of the training loop.
func (t *trainer) runOptions() train.Options {
	input, _ := t.model.source() // it is in memory
	pairs := spectral.Checksum(input.entries.Row, input.entries.Col)
	weights := spectral.Checksum(input.entries.Weights)
	run := train.Options{
		Recipe:     t.recipe,
		Checkpoint: t.options.Checkpoint,
		World:      t.options.Job.World(),
		MaxSteps:   *cmp.Or(t.options.MaxSteps, new(0)),
		Data:       fmt.Sprint(t.kind.Fingerprint, t.info.Training.Augment, t.info.Teleport, pairs, weights),
	}
	report, batch := t.options.Progress.of("training"), int64(t.recipe.Batch)
	run.OnStep = func(p train.Progress) { report(int64(p.Step)*batch, int64(p.Steps)*batch) }
	warned := false
	run.OnEpoch = func(e train.Epoch) {
		if t.options.OnEpoch != nil {
			t.options.OnEpoch(epochOf(e), t.recipe.Epochs)
		}
		if collapse := t.collapseIn(e); collapse != "" && !warned {
			t.warn(collapse + "; if that lasts, lower `LearningRate` or weaken `Augment`")
			warned = true
		}
	}
	return run
}

// fit trains the network, and returns the samples per second.
func (t *trainer) fit(ctx context.Context) (Figure, error) {
	run := t.runOptions()
	if all := ranks.Collect(run.World, fmt.Sprint(run.Data, run.Recipe)); len(slices.Compact(all)) > 1 {
		return 0, fault.Errorf("the ranks have different data or options")
	}
	if err := t.settleCheckpoint(&run); err != nil {
		return 0, err
	}
	result, err := train.Fit(ctx, t.kind.Network, t.pairs, run)
	if err != nil {
		return 0, t.explain(err)
	}
	record := t.info.Training
	record.Steps = result.Steps
	record.Finished = result.Finished
	for _, e := range result.Epochs {
		record.Curve = append(record.Curve, epochOf(e))
		record.Loss = Figure(e.Loss)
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
		if err == nil {
			t.warn(fmt.Sprintf("without `Resume` training starts from the beginning; "+
				"the earlier work is kept in %q", kept))
		}
		return err
	})
}

// collapseIn describes an epoch's collapse, if any. Augmentations can keep the rank up
// while the outputs tell no samples apart, so their agreement counts too, once it is well measured.
func (t *trainer) collapseIn(e train.Epoch) string {
	const leastAgreement = 0.02
	const leastSteps, leastBatch = 100, 32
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
	checkpoint := t.options.Checkpoint
	if format, ok := errors.AsType[*tensorfile.FormatError](err); ok {
		return &fault.Error{File: checkpoint, Reason: format.Message, Err: err}
	}
	if mismatch, ok := errors.AsType[*train.MismatchError](err); ok {
		reason := mismatch.Error() + "; repeat the earlier command, or leave out `Resume`"
		return &fault.Error{File: checkpoint, Reason: reason, Err: err}
	}
	diverged, ok := errors.AsType[*train.DivergedError](err)
	if !ok {
		return err
	}
	err = fmt.Errorf("%w; lower `LearningRate`, which was %g", err, t.recipe.Rate)
	if diverged.Saved >= 0 {
		err = fmt.Errorf("%w. The last good checkpoint, of step %d, is %s", err, diverged.Saved, checkpoint)
	}
	return err
}

// measure completes the model with its items' features and their Ritz values.
func (t *trainer) measure(ctx context.Context) (err error) {
	defer t.tell()
	m, n := t.model, t.info.Items
	measurement := encoder.Measurement{
		Samples:  t.pairs.Sampler,
		Count:    n,
		Seed:     t.options.Seed,
		World:    t.options.Job.World(),
		Progress: t.options.Progress.of,
	}
	weights := slices.Repeat([]float64{1 / float64(n)}, n)
	if t.kind.paired {
		measurement.Graph, _ = m.graph() // its entries are in memory
		weights = measurement.Graph.Weights()
		t.info.Components, _ = measurement.Graph.Components()
	}
	record := t.info.Training
	record.EffectiveRank, err = t.kind.Measure(ctx, measurement)
	if err != nil {
		return err
	}
	m.kind = t.kind
	m.items = m.items.with(m.items.With(t.kind.Features, weights))
	t.info.Eigenvalues = t.kind.Ritz[nn.Head].Values
	t.info.Loss = certify.Loss(t.info.Eigenvalues, t.info.K)
	if record.EffectiveRank < collapsedRank && t.info.K > 2 && record.Steps > 0 {
		m.notes().Addf("collapse: the encoder gives all samples much the same output (effective rank %.1f of %d); "+
			"they may be too alike, `Augment` too strong, or `LearningRate` too high", record.EffectiveRank, t.info.K)
	}
	return nil
}
