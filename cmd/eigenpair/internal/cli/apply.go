package cli

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

type applyCommand struct {
	Model  string `arg:"" predictor:"file" file:"in" help:"A model file."`
	Data   string `arg:"" predictor:"file" file:"in" help:"New pairs, groups, baskets, text, rows or images: the kind that the model was made from."`
	Output string `short:"o" required:"" placeholder:"FILE" predictor:"file" file:"vectors" help:"Where to write the vectors, in any format of export."`
	sideFlag
	layerFlag
	dataFlags
}

func (applyCommand) Help() string {
	return "Examples:\n\n\teigenpair apply papers.model new-citations.tsv -o new.csv\n\teigenpair apply shop.model today.csv --on groups -o baskets.csv"
}

func (a *applyCommand) Run(c *console) error {
	model, err := a.load(a.Model)
	if err != nil {
		return err
	}
	input, err := a.readFor(c, a.Data, model)
	if err != nil {
		return err
	}
	applied, err := model.Apply(c.ctx, input, eigenpair.ApplyOptions{On: a.On, Progress: c.progress})
	if err != nil {
		return err
	}
	c.notes(applied.Notes...)
	if err := dataset.WriteVectors(a.Output, applied.Vectors, c.note); err != nil {
		return err
	}
	placed, labelled := len(applied.Vectors.IDs), applied.Vectors.Labels != nil
	return c.show(map[string]any{
		"on": applied.On, "placed": placed, "unplaced": applied.Unplaced, "labelled": labelled, "k": applied.Vectors.K, "output": a.Output,
	}, func(p *page) {
		what := "vectors"
		if labelled {
			what = "vectors and labels"
		}
		p.line("Wrote %s for %s to %s.", what, counted(placed, applied.On), a.Output)
		if len(applied.Unplaced) > 0 {
			p.line("Left out, since they touch nothing known: %d.", len(applied.Unplaced))
		}
	})
}
