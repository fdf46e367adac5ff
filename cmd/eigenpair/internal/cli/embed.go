package cli

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

type embedCommand struct {
	File   string `arg:"" predictor:"file" file:"in" help:"The input, or - for standard input."`
	Output string `short:"o" required:"" placeholder:"MODEL" predictor:"file" file:"model" updates:"align" help:"The model file to write."`
	kindFlag
	K           *int     `short:"k" name:"dimensions" placeholder:"N" help:"Columns of the embedding (default: 64)."`
	Teleport    *float64 `placeholder:"P" help:"Share of pairs drawn at random, which keeps small components from using up columns (default: 0.1)."`
	Tolerance   *float64 `placeholder:"T" help:"Largest residual of an eigenvector (default: 1e-4)."`
	Align       string   `placeholder:"MODEL" predictor:"file" file:"in" help:"Turn exported vectors to match an earlier model's."`
	Neighbors   *int     `placeholder:"N" help:"Nearest rows that a table's row is paired with (default: 10)."`
	Noise       *float64 `placeholder:"SIGMA" help:"Pair two noisy views of a row or an image, in place of nearest rows: the deviation of Gaussian noise on each number. Pixels run from 0 to 1."`
	Views       *int     `placeholder:"M" help:"Noisy views to draw of each row (default: 8)."`
	Standardize bool     `help:"Scale a table's columns to variance 1."`
	mpiFlag
	CheckpointEvery *time.Duration `placeholder:"TIME" help:"With --mpi, how often to update MODEL.checkpoint, from which a rerun goes on (default: 5m)."`
	dataFlags
}

func (embedCommand) Help() string {
	return "Examples:\n\n\teigenpair embed citations.tsv -o papers.model\n\teigenpair embed baskets.csv --as baskets -k 32 -o shop.model\n" +
		"\teigenpair embed images.npy --as table --noise 2 -o images.model"
}

type embedResult struct {
	eigenpair.Info
	Seconds struct {
		Read  float64 `json:"read"`
		Solve float64 `json:"solve"`
		Write float64 `json:"write"`
	} `json:"seconds"`
	MPI *traffic `json:"mpi,omitempty"`
}

// traffic is what the ranks have sent each other, in all.
type traffic struct {
	Ranks           int   `json:"ranks"`
	Bytes           int64 `json:"bytes"`
	BytesPerProduct int64 `json:"bytes_per_product"` // with 16 columns
}

func (e *embedCommand) Run(c *console) error {
	result, err := e.embed(c)
	if err != nil {
		return err
	}
	return c.show(result, func(p *page) {
		describeModel(p, result.Info)
		if t := result.MPI; t != nil {
			p.line("%s sent %.1f MB, and %.2f MB in each product with 16 columns.", counted(t.Ranks, "ranks"), float64(t.Bytes)/1e6, float64(t.BytesPerProduct)/1e6)
		}
		p.line("Wrote %s (read %.2f s, solve %.2f s, write %.2f s).", e.Output, result.Seconds.Read, result.Seconds.Solve, result.Seconds.Write)
	})
}

func (e *embedCommand) embed(c *console) (*embedResult, error) {
	if err := e.prepareJob(c); err != nil {
		return nil, err
	}
	result, last := &embedResult{}, time.Now()
	lap := func(seconds *float64) { *seconds, last = time.Since(last).Seconds(), time.Now() }
	options, err := e.embedOptions(c)
	if err != nil {
		return nil, err
	}
	input, err := e.readOrSamples(c, e.File, e.As, e.Noise != nil || e.Views != nil)
	if err != nil {
		return nil, err
	}
	lap(&result.Seconds.Read)
	model, err := eigenpair.Embed(c.ctx, input, options)
	if err != nil {
		return nil, err
	}
	lap(&result.Seconds.Solve)
	result.Info = model.Info()
	c.endProgress()
	result.Notes = append(slices.Clip(result.Notes), droppedClassifier(e.Output)...)
	c.notes(result.Notes...)
	err = model.Save(e.Output)
	if lap(&result.Seconds.Write); err != nil || !e.MPI {
		return result, err
	}
	result.MPI = &traffic{c.world.Size(), ranks.Total(c.world, c.world.Sent()), ranks.Total(c.world, c.job.SentPerProduct)}
	if result.K == 1 { // the solver has not run, so a file of that name is not its own
		return result, nil
	}
	return result, c.removeCheckpoint(c.job.Checkpoint)
}

func (e *embedCommand) checkpointPath() string { return onlyIf(e.MPI, e.Output+".checkpoint") }

// prepareJob sets up the work of the ranks, under --mpi.
func (e *embedCommand) prepareJob(c *console) error {
	if !e.MPI && e.CheckpointEvery != nil {
		return usage("--checkpoint-every applies only to --mpi")
	}
	if !e.MPI {
		return nil
	}
	if e.As == eigenpair.KindTable || e.Noise != nil || e.Views != nil || e.Align != "" {
		return usage("--mpi does not go with --as table, --noise or --align")
	}
	c.job.Checkpoint = e.checkpointPath()
	c.job.CheckpointEvery = *cmp.Or(e.CheckpointEvery, new(5*time.Minute))
	if err := c.checkShared(e.Output); err != nil {
		return err
	}
	return c.checkShared(c.job.Checkpoint)
}

// embedOptions checks what it can before the input, which may be long, is read.
func (e *embedCommand) embedOptions(c *console) (options eigenpair.EmbedOptions, err error) {
	options = eigenpair.EmbedOptions{Teleport: e.Teleport, Standardize: e.Standardize, Seed: c.Seed, Progress: c.progress, Job: c.job}
	for _, err := range []error{
		positive("-k", e.K, &options.K), positive("--tolerance", e.Tolerance, &options.Tolerance),
		positive("--neighbors", e.Neighbors, &options.Neighbors),
		positive("--noise", e.Noise, &options.Noise), positive("--views", e.Views, &options.Views),
	} {
		if err != nil {
			return options, err
		}
	}
	if e.Align != "" {
		options.Align, err = eigenpair.Load(e.Align)
	}
	return options, err
}

// positive passes on a flag that was given. The library would take 0 for its default.
func positive[T int | float64](flag string, given, option *T) error {
	if given == nil {
		return nil
	}
	if *option = *given; *given <= 0 || math.IsNaN(float64(*given)) {
		return usage("%s is %v; it must be above 0", flag, *given)
	}
	return nil
}
