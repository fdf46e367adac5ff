package cli

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

type exportCommand struct {
	Model  string `arg:"" predictor:"file" help:"A model file."`
	Output string `short:"o" required:"" placeholder:"FILE" predictor:"file" help:"By extension: .csv, .tsv, .npy, .parquet or .vec (word2vec text); - is CSV on standard output."`
	Unit   bool   `help:"Write the unit vectors that similar compares, in place of the minimiser."`
	sideFlag
	layerFlag
}

func (exportCommand) Help() string {
	return "Example:\n\n\teigenpair export papers.model -o vectors.parquet"
}

func (e *exportCommand) Run(c *console) error {
	if err := c.checkStream(e.Output, e.Model); err != nil {
		return err
	}
	model, err := e.load(e.Model)
	if err != nil {
		return err
	}
	vectors, err := model.Export(eigenpair.ExportOptions{On: e.On, Unit: e.Unit})
	if err != nil {
		return err
	}
	if err := dataset.WriteVectors(e.Output, vectors, c.note); err != nil {
		return err
	}
	return c.show(map[string]any{"rows": len(vectors.IDs), "k": vectors.K, "output": e.Output}, func(p *page) {
		p.line("Wrote %s of %s to %s.", counted(len(vectors.IDs), "vectors"), counted(vectors.K, "columns"), e.Output)
	})
}
