package cli

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/words"
)

type embedCommand struct {
	File   string `arg:"" predictor:"file" file:"in"`
	Output string `short:"o" required:"" placeholder:"MODEL" predictor:"file" file:"model" updates:"align,from"`
	kindFlag
	featuresFlag
	K             *int     `short:"k" name:"dimensions" placeholder:"N"`
	Teleport      *float64 `placeholder:"P"`
	Tolerance     *float64 `placeholder:"T"`
	Align         string   `placeholder:"MODEL" predictor:"file" file:"in"`
	From          string   `placeholder:"MODEL" predictor:"file" file:"in"`
	Neighbors     *int     `placeholder:"N"`
	Noise         *float64 `placeholder:"SIGMA"`
	Views         *int     `placeholder:"M"`
	Standardize   bool
	NoStandardize bool
	Time          string `placeholder:"COLUMN"`
	mpiFlag
	CheckpointEvery *time.Duration `placeholder:"TIME"`
	dataFlags

	kindGiven bool
}

func (embedCommand) flagHelp() flagHelp {
	return flagHelp{
		"file":       "The input, or - for standard input.",
		"output":     "The model file to write.",
		"dimensions": "Columns of the embedding (default: 64).",
		"teleport": "Share of pairs drawn at random, which keeps small components from using up columns " +
			"(default: 0.1, or less for a long graph such as a chain).",
		"tolerance": "Largest residual of an eigenvector (default: 1e-4).",
		"align":     "Turn exported vectors to match an earlier model's.",
		"from": "Refresh this model after its data has changed: start from its vectors, keep its settings, " +
			"and align with it.",
		"neighbors": "Nearest rows that a table's row is paired with (default: 10).",
		"noise": "Pair two noisy views of a row or an image, in place of nearest rows: the deviation of " +
			"Gaussian noise on each number. Pixels run from 0 to 1.",
		"views":          "Noisy views to draw of each row (default: 8).",
		"features":       featuresHelp,
		"standardize":    "Scale a table's columns to variance 1 (default: if their units seem to differ).",
		"no-standardize": "Keep the units of a table's columns.",
		"time":           "For groups, the column of dates or times. Recent entries then count for more in recommend.",
		"checkpoint-every": "With --mpi, how often to update MODEL.checkpoint, from which a rerun goes on " +
			"(default: 5m).",
	}
}

func (embedCommand) Help() string {
	return examples(
		"eigenpair embed citations.tsv -o papers.model",
		"eigenpair embed citations.tsv --features abstracts.csv -o papers.model",
		"eigenpair embed baskets.csv --as baskets -k 32 -o shop.model",
		"eigenpair embed baskets.csv --from shop.model -o shop.model",
		"eigenpair embed images.npy --as table --noise 2 -o images.model",
	)
}

func (e *embedCommand) Run(c *console) error {
	result, err := e.embed(c)
	if err != nil {
		return err
	}
	return c.show(result, func(p *page) {
		describeModel(p, result.Info)
		if result.MPI != nil {
			p.line("%s sent %.1f MB, and %.2f MB in each product with 16 columns.",
				words.Counted(result.MPI.Ranks, "ranks"),
				float64(result.MPI.Bytes)/1e6, float64(result.MPI.BytesPerProduct)/1e6)
		}
		took := result.Seconds
		p.line("Wrote %s (read %.2f s, solve %.2f s, write %.2f s).", e.Output, took.Read, took.Solve, took.Write)
	})
}

func (e *embedCommand) embed(c *console) (*reply.Embed, error) {
	if err := e.prepareJob(c); err != nil {
		return nil, err
	}
	result := &reply.Embed{}
	last := time.Now()
	lap := func(seconds *float64) {
		*seconds = time.Since(last).Seconds()
		last = time.Now()
	}
	options, err := e.embedOptions(c)
	if err != nil {
		return nil, err
	}
	if e.Time != "" && (e.As != eigenpair.KindGroups || e.MPI) {
		return nil, usage("--time needs --as groups, and does not go with --mpi")
	}
	e.timeColumn = e.Time
	input, err := e.readInput(c, options.From)
	if err != nil {
		return nil, err
	}
	lap(&result.Seconds.Read)
	model, err := eigenpair.Embed(c.ctx, input, options)
	for _, earlier := range []*eigenpair.Model{options.Align, options.From} {
		if earlier != nil { // the output may replace its file, which Windows refuses while it is open
			err = cmp.Or(err, earlier.Close())
		}
	}
	if err != nil {
		return nil, err
	}
	lap(&result.Seconds.Solve)
	result.Info = model.Info()
	c.endProgress()
	result.Notes = append(slices.Clip(result.Notes), droppedClassifier(e.Output)...)
	c.notes(result.Notes...)
	if err := model.Save(e.Output); err != nil {
		return nil, err
	}
	lap(&result.Seconds.Write)
	if !e.MPI {
		return result, nil
	}
	result.MPI = &reply.Traffic{
		Ranks:           c.world.Size(),
		Bytes:           ranks.Total(c.world, c.world.Sent()),
		BytesPerProduct: ranks.Total(c.world, c.job.SentPerProduct),
	}
	if result.K == 1 { // the solver has not run, so a file of that name is not its own
		return result, nil
	}
	return result, c.removeCheckpoint(c.job.Checkpoint)
}

// readInput reads the data, and does so as for the earlier model if there is one.
func (e *embedCommand) readInput(c *console, earlier *eigenpair.Model) (eigenpair.Input, error) {
	isNoisy := e.Noise != nil || e.Views != nil
	kind := e.orCounts(isNoisy || e.Neighbors != nil || e.Standardize || e.NoStandardize)
	if earlier == nil || earlier.Info().Training != nil { // the library refuses a trained one
		return e.readToEmbed(c, e.dataFlags, e.File, kind, isNoisy)
	}
	switch info := earlier.Info(); {
	case info.Features != nil && e.Features != "":
		return e.readWithFeatures(c, e.File, e.Features, earlier)
	case e.Features != "" || e.As != info.Kind && kind != info.Kind && info.Kind != eigenpair.KindImages:
		return e.readToEmbed(c, e.dataFlags, e.File, e.As, isNoisy)
	}
	return e.readFor(c, e.File, earlier)
}

// AfterApply is called by the parser, and notes whether --as is more than its default.
func (e *embedCommand) AfterApply(parsed *kong.Context) error {
	isKind := func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "as" }
	e.kindGiven = slices.ContainsFunc(parsed.Path, isKind)
	return nil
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
	if e.As == eigenpair.KindTable || e.Noise != nil || e.Views != nil || cmp.Or(e.Align, e.From, e.Features) != "" {
		return usage("--mpi does not go with --as table, --features, --noise, --align or --from")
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
	options = eigenpair.EmbedOptions{
		Teleport:      e.Teleport,
		Standardize:   e.Standardize,
		NoStandardize: e.NoStandardize,
		Seed:          c.Seed,
		Progress:      c.progress,
		Job:           c.job,
	}
	err = cmp.Or(
		positive("-k", e.K, &options.K),
		positive("--tolerance", e.Tolerance, &options.Tolerance),
		positive("--neighbors", e.Neighbors, &options.Neighbors),
		positive("--noise", e.Noise, &options.Noise),
		positive("--views", e.Views, &options.Views),
	)
	if err == nil && e.Align != "" {
		options.Align, err = eigenpair.Load(e.Align)
	}
	if err == nil && e.From != "" {
		options.From, err = eigenpair.Load(e.From)
	}
	if options.From != nil && !e.kindGiven {
		e.As = options.From.Info().Kind
	}
	return options, err
}

// positive passes on a flag that was given. The library would take 0 for its default.
func positive[T int | float64](flag string, given, option *T) error {
	if given == nil {
		return nil
	}
	*option = *given
	if *given <= 0 || math.IsNaN(float64(*given)) {
		return usage("%s is %v; it must be above 0", flag, *given)
	}
	return nil
}
