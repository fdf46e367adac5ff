package eigenpair

import (
	"cmp"
	"math"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/train"
)

const (
	maxEpochs = 1_000_000
	maxBatch  = 16384
	// By default a small data set gets more epochs, up to mostEpochs, to reach leastSteps.
	leastSteps, mostEpochs = 500, 100
)

// defaults are what an encoder is trained with unless the options say otherwise.
type defaults struct {
	train.Recipe
	nn.Spec
	augment string
}

func defaultsOf(encoder Encoder, data Input) (d defaults, err error) {
	switch encoder {
	case MLP:
		d.Recipe = train.Recipe{Optimizer: train.AdamW, Rate: 1e-3, Decay: 0.05, Warmup: 0.05, Epochs: 20, Batch: 256, Clip: 10}
		d.Spec = nn.Spec{Outputs: 64, Hidden: []int{256, 256}, BatchNorm: true}
	case ConvNet:
		d.Recipe = train.Recipe{Optimizer: train.AdamW, Rate: 6e-3, Decay: 0.05, Warmup: 0.05, Epochs: 10, Batch: 256, Clip: 10}
		d.Spec = nn.Spec{Outputs: 128}
	case ResNet18:
		d.Recipe = train.Recipe{Optimizer: train.SGD, Rate: 0.06, Decay: 5e-4, Epochs: 200, Batch: 512, Clip: 1}
		d.Spec = nn.Spec{Outputs: 1000}
	default:
		return d, badInput("--encoder takes mlp, convnet or resnet18, not %q", encoder)
	}
	d.Kind = nn.Kind(encoder)
	images, _ := data.(*Images)
	switch table, _ := data.(*Table); {
	case table != nil && encoder != MLP:
		return d, badInput("%s takes images, as a folder or an array of 3 or 4 dimensions; a table wants --encoder mlp", encoder)
	case table != nil && isSparse(table):
		d.augment, d.Hidden, d.Dropout, d.Sparse = "mask=0.7", []int{512}, 0.25, true
	case table != nil:
		d.augment = "swap=0.2,noise=0.1"
	case encoder == ResNet18:
		d.augment = "crop=0.2,flip,jitter=0.4:0.1:0.8,grey=0.2"
	case images.Channels == 1:
		d.augment = "crop=0.4,flip,jitter=0.4"
	default:
		d.augment = "crop=0.35,flip,jitter=0.4,grey=0.2,tint=0.1"
	}
	return d, nil
}

// isSparse reports whether four cells in five are 0, as in counts of words.
func isSparse(table *Table) bool {
	zeros := 0
	for i, cell := range table.Values {
		if cell == 0 && table.Columns[i%len(table.Columns)].Categories == nil {
			zeros++
		}
	}
	return 5*zeros > 4*len(table.Values)
}

func (o TrainOptions) validate() error {
	switch {
	case o.K < 0 || o.K > maxK:
		return badInput("k is %d; it must be from 1 to %d", o.K, maxK)
	case o.Epochs < 0 || o.Epochs > maxEpochs:
		return badInput("--epochs is %d; the limit is %d", o.Epochs, maxEpochs)
	case o.Batch < 0 || o.Batch == 1 || o.Batch > maxBatch:
		return badInput("--batch is %d; it must be from 2 to %d", o.Batch, maxBatch)
	case !(o.LearningRate >= 0 && o.LearningRate <= math.MaxFloat32):
		return badInput("--learning-rate is %g; it must be positive and finite", o.LearningRate)
	case o.Clip != nil && !(*o.Clip == 0 || *o.Clip >= 1e-6 && *o.Clip <= 1e6):
		return badInput("--clip is %g; it must be 0, or from 1e-6 to 1e6", *o.Clip)
	case o.MaxSteps != nil && *o.MaxSteps < 0:
		return badInput("--max-steps is %d; it must be at least 0", *o.MaxSteps)
	case o.Precision != "" && o.Precision != Float32 && o.Precision != BFloat16:
		return badInput("--precision takes auto, float32 or bfloat16, not %q", o.Precision)
	case o.Resume && o.Checkpoint == "":
		return badInput("there is no checkpoint to resume from")
	}
	return nil
}

// chooseRecipe fills in the defaults, and records the outcome in the model.
func (t *trainer) chooseRecipe(data Input) error {
	o, done := t.options, t.info.Training
	if err := o.validate(); err != nil {
		return err
	}
	done.Encoder = cmp.Or(o.Encoder, ConvNet)
	if t.info.Kind == KindTable {
		done.Encoder = cmp.Or(o.Encoder, MLP)
	}
	d, err := defaultsOf(done.Encoder, data)
	if err != nil {
		return err
	}
	if t.encoder.augment, err = augment.Parse(cmp.Or(o.Augment, d.augment), t.info.domain()); err != nil {
		return badInput("--augment: %v", err)
	}
	if done.Augment = t.encoder.augment.String(); done.Augment == "none" && t.info.Pairs == 0 {
		t.note("with --augment none and no --pairs the two views are equal, so nothing says what goes together")
	}

	r := d.Recipe
	r.Seed, r.Rate, r.Clip, r.Batch = o.Seed, cmp.Or(o.LearningRate, r.Rate), *cmp.Or(o.Clip, &r.Clip), cmp.Or(o.Batch, r.Batch)
	samples := epochSize(t.info, r.Batch)
	r.Batch = min(r.Batch, samples)
	r.Epochs = cmp.Or(o.Epochs, max(r.Epochs, min(parallel.Chunks(leastSteps, samples/r.Batch), mostEpochs)))
	r.Warmup = cmp.Or(r.Warmup, min(0.1, 10/float64(r.Epochs)))
	if done.Precision = cmp.Or(o.Precision, Float32); o.Precision == "" && kernel.PrefersBFloat16() {
		done.Precision = BFloat16
	}
	if r.BFloat16 = done.Precision == BFloat16; r.BFloat16 && !kernel.HasBFloat16() {
		t.note("this processor cannot multiply in bfloat16, so that is emulated, and much slower than --precision float32")
	}
	done.Epochs, done.Batch, done.LearningRate, done.Clip = r.Epochs, r.Batch, r.Rate, r.Clip

	t.info.K, t.recipe, t.spec = cmp.Or(o.K, d.Outputs), r, d.Spec
	shape := t.inputShape()
	t.spec.Outputs, t.spec.Height, t.spec.Width, t.spec.Channels = t.info.K, shape.Height, shape.Width, shape.Channels
	return nil
}

func (i Info) domain() augment.Domain {
	if i.Kind == KindImages {
		return augment.OfImages
	}
	return augment.OfRows
}
