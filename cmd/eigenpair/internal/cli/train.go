package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"time"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/words"
)

type trainCommand struct {
	Data    string            `arg:"" predictor:"file" file:"in"`
	Output  string            `short:"o" placeholder:"MODEL" predictor:"file" file:"model"`
	Encoder eigenpair.Encoder `enum:",mlp,convnet,resnet18" default:"" placeholder:"NAME"`

	K            *int     `short:"k" name:"dimensions" placeholder:"N"`
	Epochs       *int     `placeholder:"N"`
	Batch        *int     `placeholder:"N"`
	LearningRate *float64 `placeholder:"RATE"`
	Clip         *float64 `placeholder:"R2"`
	Augment      string   `placeholder:"SPEC"`

	Pairs     string   `placeholder:"FILE" predictor:"file" file:"in"`
	Teleport  *float64 `placeholder:"P"`
	Size      *int     `placeholder:"PIXELS"`
	MaxSteps  *int     `placeholder:"N"`
	Precision string   `enum:"auto,float32,bfloat16" default:"auto" placeholder:"TYPE"`
	Resume    bool
	Preview   string `placeholder:"FILE.png" predictor:"file" file:"preview"`
	mpiFlag
	dataFlags
}

func (trainCommand) flagHelp() flagHelp {
	return flagHelp{
		"data":   "A folder of images, an npy or IDX array of them, or a table.",
		"output": "The model file to write. MODEL.checkpoint is kept until then.",
		"encoder": "mlp, convnet or resnet18 (default: convnet for images, mlp for a table). It sets the next " +
			"six defaults.",
		"dimensions":    "Outputs of the head.",
		"epochs":        "Passes over the data; 0 gives the untrained encoder.",
		"batch":         "Positive pairs in a step.",
		"learning-rate": "The rate at its peak.",
		"clip":          "Squared radius to which the loss clips outputs; 0 is the theory's loss.",
		"augment": "For images a list of crop, flip, jitter, grey, tint, blur, cutout and noise; for a table " +
			"of swap, mask and noise; each perhaps with =STRENGTH. Or none.",
		"pairs":     "Pairs of ids that go together (default: two views of one sample do).",
		"teleport":  "Share of those pairs drawn at random (default: 0.1).",
		"size":      "The longer side to which images are scaled (default: their own, up to 64).",
		"max-steps": "Stop after this step of the schedule, with a checkpoint for --resume.",
		"precision": "Of the products: auto (default), float32 or bfloat16.",
		"resume":    "Go on from MODEL.checkpoint, to the same model as without the break.",
		"preview":   "Draw some images beside their views; without -o, do no more.",
	}
}

func (trainCommand) Help() string {
	return examples(
		"eigenpair train photos --preview views.png",
		"eigenpair train photos -o photos.model",
		"eigenpair train words.csv --pairs citations.tsv -o papers.model",
	)
}

func (t *trainCommand) Run(c *console) error {
	options, size, err := t.trainOptions(c)
	if err := c.world.Agree(err); err != nil {
		return err
	}
	if t.Pairs != "" { // every rank reads all of them, as it does the data
		whole := t.forOtherFiles().options(c)
		whole.Job = nil
		options.Pairs, err = dataset.ReadPairs(c.ctx, t.Pairs, whole)
		if err := c.world.Agree(err); err != nil {
			return err
		}
	}
	data, err := t.samples(c, t.Data, dataset.SampleOptions{Size: size})
	if err := c.world.Agree(err); err != nil {
		return err
	}
	if t.Preview != "" {
		if err := c.world.Lead(func() error { return t.preview(c, data, options) }); err != nil {
			return err
		}
	}
	if t.Output == "" {
		return c.show(&reply.Preview{Path: t.Preview}, func(p *page) {
			p.line("Wrote %s. Each row has an image, and then four positive pairs of views.", t.Preview)
		})
	}
	trained, err := t.train(c, data, options)
	if err != nil {
		return err
	}
	return t.show(c, trained)
}

// trainOptions checks what it can before the data, which may be long, is read.
func (t *trainCommand) trainOptions(c *console) (options eigenpair.TrainOptions, size int, err error) {
	options = eigenpair.TrainOptions{
		Encoder:    t.Encoder,
		Clip:       t.Clip,
		Augment:    t.Augment,
		Teleport:   t.Teleport,
		MaxSteps:   t.MaxSteps,
		Resume:     t.Resume,
		Seed:       c.Seed,
		Progress:   c.progress,
		Note:       c.note,
		Job:        c.job,
		Checkpoint: t.checkpointPath(),
	}
	if t.Precision != "auto" {
		options.Precision = eigenpair.Precision(t.Precision)
	} else if c.world != nil {
		options.Precision = commonPrecision(c.world, kernel.PrefersBFloat16())
	}
	if t.Epochs != nil && *t.Epochs == 0 {
		t.Epochs = nil
		options.MaxSteps = new(0)
	}
	switch {
	case t.Output == "" && t.Preview == "":
		return options, 0, usage("name the model file with -o, or a picture with --preview")
	case t.MPI && (t.Data == "-" || t.Pairs == "-"):
		return options, 0, usage("--mpi reads a file that all ranks can open, not a pipe")
	case t.Preview != "" && extension(t.Preview) != ".png":
		return options, 0, usage("--preview takes the name of a .png file")
	}
	err = cmp.Or(
		positive("-k", t.K, &options.K),
		positive("--epochs", t.Epochs, &options.Epochs),
		positive("--batch", t.Batch, &options.Batch),
		positive("--learning-rate", t.LearningRate, &options.LearningRate),
		positive("--size", t.Size, &size),
		t.checkFurthest(),
	)
	return options, size, err
}

// checkpointPath is empty if the model goes to a device or a stream.
func (t *trainCommand) checkpointPath() string {
	status, err := os.Stat(t.Output)
	if t.Output == "" || isStandardOutput(t.Output) || err == nil && !status.Mode().IsRegular() {
		return ""
	}
	return t.Output + ".checkpoint"
}

// checkFurthest refuses to let a run that --max-steps cuts short replace longer training, unless a checkpoint has that.
func (t *trainCommand) checkFurthest() error {
	earlier := earlierInfo(t.Output).Training
	if t.MaxSteps == nil || earlier == nil || earlier.Steps <= *t.MaxSteps {
		return nil
	}
	if exists(t.checkpointPath()) && !earlier.Finished {
		return nil
	}
	return usage("%s was trained for %s, and --max-steps %d would lose that: choose another name, or remove it first",
		t.Output, words.Counted(earlier.Steps, "steps"), *t.MaxSteps)
}

func (t *trainCommand) preview(c *console, data eigenpair.Input, options eigenpair.TrainOptions) error {
	images, ok := data.(*eigenpair.Images)
	if !ok {
		return usage("--preview draws images, and %s is a table", t.Data)
	}
	if t.Output != "" {
		options.Note = nil // training gives the same
	}
	picture, err := eigenpair.Preview(images, options)
	if err != nil {
		return err
	}
	c.endProgress()
	return atomicfile.Write(t.Preview, func(w io.Writer) error { return png.Encode(w, picture) })
}

// train saves the model, and removes the checkpoint if the schedule is finished.
func (t *trainCommand) train(
	c *console, data eigenpair.Input, options eigenpair.TrainOptions,
) (*eigenpair.Trained, error) {
	checkpoint := options.Checkpoint
	if t.Resume && !exists(checkpoint) {
		c.note(fmt.Sprintf("there is no %s, so training starts from the beginning", checkpoint))
	}
	ctx, release := c.interruptible()
	options.OnEpoch = c.epochReporter()
	trained, err := eigenpair.Train(ctx, data, options)
	release()
	switch {
	case errors.Is(err, context.Canceled) && exists(checkpoint):
		return nil, fmt.Errorf("interrupted; the same command with --resume goes on from %s", checkpoint)
	case errors.Is(err, context.Canceled):
		return nil, errors.New("interrupted")
	case err != nil:
		return nil, err
	}
	c.notes(droppedClassifier(t.Output)...)
	if err := c.world.Lead(func() error { return trained.Model.Save(t.Output) }); err != nil {
		return nil, err
	}
	if !trained.Model.Info().Training.Finished {
		return trained, nil
	}
	return trained, c.removeCheckpoint(checkpoint)
}

// epochReporter prints a line after each epoch, but at most 100 or so.
func (c *console) epochReporter() func(eigenpair.Epoch, int) {
	began := time.Now()
	seen := 0
	return func(e eigenpair.Epoch, of int) {
		seen++
		isShown := e.Number%max(1, of/100) == 0 || e.Number == of
		if c.Quiet || !isShown {
			return
		}
		left := ""
		remaining := time.Since(began) / time.Duration(seen) * time.Duration(of-e.Number)
		if remaining >= 5*time.Second {
			left = fmt.Sprintf(", about %v left", remaining.Round(time.Second))
		}
		c.endProgress()
		fmt.Fprintf(c.stderr, "epoch %d of %d: loss %s, effective rank %.1f%s\n", e.Number, of, number(e.Loss),
			e.EffectiveRank, left)
	}
}

func (t *trainCommand) show(c *console, trained *eigenpair.Trained) error {
	info := trained.Model.Info()
	return c.show(reply.NewTrain(trained), func(p *page) {
		describeTraining(p, info)
		if trained.SamplesPerSecond.Known() {
			p.row("speed", fmt.Sprintf("%.0f", trained.SamplesPerSecond),
				samplesOf(info)+" a second, two views of each")
		}
		p.line("Wrote %s.", t.Output)
		if !info.Training.Finished && info.Training.Steps > 0 {
			p.line("The schedule is not finished: --resume, without --max-steps, goes on.")
		}
	})
}

func samplesOf(info eigenpair.Info) string {
	if info.Kind == eigenpair.KindImages {
		return "images"
	}
	return "rows"
}

func describeTraining(p *page, info eigenpair.Info) {
	t := info.Training
	samples := words.Counted(info.Items, samplesOf(info))
	if t.Shape != nil {
		samples += " of " + t.Shape.String()
	}
	if info.Pairs > 0 {
		samples += " in " + words.Counted(info.Pairs, "pairs")
	}
	p.line("%s with %d features and %d outputs, trained for %s on %s.", t.Encoder, t.Features, info.K,
		words.Counted(t.Steps, "steps"), samples)
	meaning := "the theory's, unclipped, over the last epoch"
	if t.Clip > 0 {
		meaning = fmt.Sprintf("over the last epoch, with outputs clipped to a squared radius of %g, "+
			"and divided by that", t.Clip)
	}
	if t.Loss.Known() {
		p.row("loss", number(t.Loss), meaning)
	}
	p.row("effective rank", tenths(t.EffectiveRank), "outputs in real use; 1 is a collapse")
	if info.K > 1 {
		p.row("Ritz values", eigenvalueRange(info), "how well the best and the worst direction agree across a pair")
	}
}
