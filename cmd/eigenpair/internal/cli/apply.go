package cli

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/words"
)

type applyCommand struct {
	Model  string `arg:"" predictor:"file" file:"in"`
	Data   string `arg:"" optional:"" predictor:"file" file:"in"`
	Output string `short:"o" required:"" placeholder:"FILE" predictor:"file" file:"vectors"`

	Probabilities string `placeholder:"FILE" predictor:"file" file:"vectors"`
	featuresFlag
	sideFlag
	layerFlag
	dataFlags
}

func (applyCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":    "A model file.",
		"data":     "New pairs, groups, baskets, text, rows or images: the kind that the model was made from.",
		"features": "The new items' features, for a model that was made with them. Their pairs may then be left out.",
		"output":   "Where to write the vectors, in any format of export.",

		"probabilities": "Write that of every class too, in the order in which info lists them.",
	}
}

func (applyCommand) Help() string {
	return examples(
		"eigenpair apply papers.model new-citations.tsv -o new.csv",
		"eigenpair apply papers.model --features new-abstracts.csv -o new.csv",
		"eigenpair apply shop.model today.csv --on groups -o baskets.csv",
	)
}

func (a *applyCommand) Run(c *console) error {
	if a.Data == "" && a.Features == "" {
		return usage("give a file of new data after the model, or --features")
	}
	model, err := a.load(a.Model)
	if err != nil {
		return err
	}
	input, err := a.readNew(c, a.dataFlags, a.Data, model)
	if err != nil {
		return err
	}
	options := eigenpair.ApplyOptions{On: a.On, Probabilities: a.Probabilities != "", Progress: c.progress}
	applied, err := model.Apply(c.ctx, input, options)
	if err != nil {
		return err
	}
	c.notes(applied.Notes...)
	if err := c.writeVectors(a.Output, applied.Vectors); err != nil {
		return err
	}
	if options.Probabilities {
		if err := dataset.WriteVectors(a.Probabilities, applied.Probabilities, c.note); err != nil {
			return err
		}
	}
	result := reply.NewApply(applied, a.Output)
	return c.show(result, func(p *page) {
		what := "vectors" + onlyIf(result.Labelled, " and labels")
		p.line("Wrote %s for %s to %s.", what, words.Counted(result.Placed, result.On), a.Output)
		if len(result.Unplaced) > 0 {
			p.line("Left out, since they touch nothing known: %d.", len(result.Unplaced))
		}
		if strange := len(result.Unfamiliar) - len(result.Unplaced); strange > 0 {
			p.line("Unfamiliar, and worth a look: %d. About 1 ordinary thing in 100 is.", strange)
		}
		if result.Accepted != nil {
			describeAccepted(p, result, model.Info().Probe.Guarantee)
		}
	})
}

// writeVectors writes them in the format of the path.
func (c *console) writeVectors(path string, vectors *eigenpair.Vectors) error {
	if path == standardStream {
		return dataset.PrintVectors(c.table, vectors)
	}
	return dataset.WriteVectors(path, vectors, c.note)
}
