package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
)

type exportCommand struct {
	Model  string `arg:"" predictor:"file" file:"in" help:"A model file."`
	Output string `short:"o" required:"" placeholder:"FILE" predictor:"file" file:"vectors" help:"By extension: .csv, .tsv, .npy, .parquet, .vec (word2vec text) or, for a trained encoder, .onnx; - is CSV on standard output."`
	Unit   bool   `help:"Write the unit vectors that similar compares, in place of the minimiser."`
	sideFlag
	layerFlag
}

func (exportCommand) Help() string {
	return "Examples:\n\n\teigenpair export papers.model -o vectors.parquet\n\teigenpair export photos.model -o encoder.onnx"
}

func (e *exportCommand) Run(c *console) error {
	model, err := e.load(e.Model)
	if err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(e.Output), ".onnx") {
		return e.writeEncoder(c, model)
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

func (e *exportCommand) writeEncoder(c *console, model *eigenpair.Model) error {
	if e.Unit || e.On == eigenpair.SideGroups {
		return usage("an ONNX file gives the vectors of apply: leave out --unit and --on")
	}
	if err := atomicfile.Write(e.Output, model.WriteONNX); err != nil {
		return err
	}
	info, columns := model.Info(), model.Columns()
	if info.Probe != nil {
		c.note("the ONNX file holds the encoder, without the model's probe")
	}
	k, sample := info.K, []int{len(columns)}
	if e.Layer == "" || e.Layer == eigenpair.LayerBackbone {
		k = info.Training.Features
	}
	meaning := "rows, with a category as its number from 0 and NaN for a missing cell"
	if shape := info.Training.Shape; shape != nil {
		sample, meaning = []int{shape.Channels, shape.Height, shape.Width}, "images, with values from 0 to 1"
	}
	return c.show(map[string]any{"k": k, "input_shape": sample, "columns": columns, "output": e.Output}, func(p *page) {
		p.line("Wrote the encoder to %s.", e.Output)
		p.row("input", "N × "+strings.ReplaceAll(strings.Trim(fmt.Sprint(sample), "[]"), " ", " × "), "float32 "+meaning)
		p.row("features", fmt.Sprint("N × ", k), "the vectors that apply gives")
		if columns != nil {
			p.line(`The file's metadata lists the columns and their categories under "columns", and so does --json.`)
		}
	})
}
