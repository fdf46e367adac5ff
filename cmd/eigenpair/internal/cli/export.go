package cli

import (
	"fmt"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/words"
)

type exportCommand struct {
	Model    string `arg:"" predictor:"file" file:"in"`
	Output   string `short:"o" required:"" placeholder:"FILE" predictor:"file" file:"vectors"`
	Unit     bool
	Map      bool
	ForApply bool
	Whole    bool
	Tag      map[string]string `placeholder:"KEY=VALUE" mapsep:"none"`
	sideFlag
	layerFlag
}

func (exportCommand) flagHelp() flagHelp {
	return flagHelp{
		"model": "A model file.",
		"output": "By extension: .csv, .tsv, .npy, .parquet, .vec (word2vec text) or, for a trained encoder, .onnx; " +
			"- is CSV on standard output.",
		"for-apply": "Write a model that holds only what apply needs: no rows, groups, graph or rare words.",
		"whole":     "Write the whole model, in the newest format.",
		"tag":       "Keep this text in the model that is written. It may be repeated.",
		"map":       "Write id,x,y: a layout on a plane that keeps neighbours together.",
		"unit":      "Write the unit vectors that similar compares, in place of the minimiser.",
	}
}

func (exportCommand) Help() string {
	return examples(
		"eigenpair export papers.model -o vectors.parquet",
		"eigenpair export papers.model --map -o map.csv",
		"eigenpair export photos.model -o encoder.onnx",
	)
}

func (e *exportCommand) formatFor(tag string) string {
	if (e.ForApply || e.Whole) && tag == "vectors" {
		return "model"
	}
	if e.Map && tag == "vectors" {
		return "table"
	}
	return tag
}

func (e *exportCommand) Run(c *console) error {
	model, err := e.load(e.Model)
	if err != nil {
		return err
	}
	if e.Tag != nil && !e.Whole && !e.ForApply {
		return usage("--tag applies only to --whole and --for-apply")
	}
	model = model.WithTags(e.Tag)
	if e.Map {
		return e.writeMap(c, model)
	}
	if e.Whole {
		return e.writeWhole(c, model)
	}
	if e.ForApply {
		return e.writeForApply(c, model)
	}
	if extension(e.Output) == ".onnx" {
		return e.writeEncoder(c, model)
	}
	vectors, err := model.Export(eigenpair.ExportOptions{On: e.On, Unit: e.Unit})
	if err != nil {
		return err
	}
	if err := c.writeVectors(e.Output, vectors); err != nil {
		return err
	}
	result := &reply.Export{Rows: len(vectors.IDs), K: vectors.K, Output: e.Output}
	return c.show(result, func(p *page) {
		p.line("Wrote %s of %s to %s.", words.Counted(result.Rows, "vectors"), words.Counted(result.K, "columns"),
			e.Output)
	})
}

func (e *exportCommand) writeMap(c *console, model *eigenpair.Model) error {
	if e.Unit || e.ForApply || e.Whole {
		return usage("--map writes places, not vectors or a model: leave out --unit, --whole and --for-apply")
	}
	places, err := model.Map(c.ctx, eigenpair.MapOptions{On: e.On, Seed: c.Seed, Progress: c.progress})
	if err != nil {
		return err
	}
	err = c.writeTable(e.Output, mapColumns, func(w *sheet.Writer) {
		for i, id := range places.IDs {
			w.Row(id, cell(places.X[i]), cell(places.Y[i]))
		}
	})
	if err != nil {
		return err
	}
	return c.show(&reply.Export{Rows: len(places.IDs), K: 2, Output: e.Output}, func(p *page) {
		p.line("Wrote a map of %s to %s.", words.Counted(len(places.IDs), places.On), e.Output)
	})
}

func (e *exportCommand) writeWhole(c *console, model *eigenpair.Model) error {
	if e.Unit || e.Map || e.ForApply || e.On != "" || e.Layer != "" {
		return usage("--whole writes the model as it is: leave out --unit, --map, --for-apply, --on and --layer")
	}
	if err := model.Save(e.Output); err != nil {
		return err
	}
	info := model.Info()
	result := &reply.Export{Rows: info.Items, K: info.K, Output: e.Output}
	return c.show(result, func(p *page) { p.line("Wrote %s.", e.Output) })
}

func (e *exportCommand) writeForApply(c *console, model *eigenpair.Model) error {
	if e.Unit || e.On != "" || e.Layer != "" {
		return usage("--for-apply writes a whole model: leave out --unit, --on and --layer")
	}
	reduced, err := model.ForApply()
	if err != nil {
		return err
	}
	if err := reduced.Save(e.Output); err != nil {
		return err
	}
	info := reduced.Info()
	result := &reply.Export{Rows: info.Items, K: info.K, Output: e.Output}
	if info.Training != nil {
		result.Rows = 0
	}
	return c.show(result, func(p *page) {
		p.line("Wrote %s, which serves apply. It holds no rows, groups or graph.", e.Output)
		switch dropped := model.Info().Items - info.Items; {
		case dropped == 0:
		case info.Kind == eigenpair.KindCounts:
			p.line("It lacks the %s that only one row had.", words.Counted(dropped, "features"))
		default:
			p.line("It lacks the %s that only one message had.", words.Counted(dropped, "words"))
		}
		if result.Rows > 0 {
			p.line("It does hold the ids and vectors of %s.", words.Counted(result.Rows, "items"))
		}
	})
}

func (e *exportCommand) writeEncoder(c *console, model *eigenpair.Model) error {
	if e.Unit || e.On == eigenpair.SideGroups {
		return usage("an ONNX file gives the vectors of apply: leave out --unit and --on")
	}
	if err := atomicfile.Write(e.Output, model.WriteONNX); err != nil {
		return err
	}
	info := model.Info()
	columns := model.Columns()
	if info.Probe != nil {
		c.note("the ONNX file holds the encoder, without the model's probe")
	}
	result := &reply.Encoder{K: info.K, InputShape: []int{len(columns)}, Columns: columns, Output: e.Output}
	if e.Layer == "" || e.Layer == eigenpair.LayerBackbone {
		result.K = info.Training.Features
	}
	meaning := "rows, with a category as its number from 0 and NaN for a missing cell"
	shape := info.Training.Shape
	if shape != nil {
		result.InputShape = []int{shape.Channels, shape.Height, shape.Width}
		meaning = "images, with values from 0 to 1"
	}
	return c.show(result, func(p *page) {
		input := "N"
		for _, extent := range result.InputShape {
			input += fmt.Sprint(" × ", extent)
		}
		p.line("Wrote the encoder to %s.", e.Output)
		p.row("input", input, "float32 "+meaning)
		p.row("features", fmt.Sprint("N × ", result.K), "the vectors that apply gives")
		if columns != nil {
			p.line(`The file's metadata lists the columns and their categories under "columns", and so does --json.`)
		}
	})
}
