package cli

import (
	"fmt"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/words"
)

// featuresFlag is for the commands that read pairs.
type featuresFlag struct {
	Features string `placeholder:"FILE" predictor:"file" file:"in"`
}

const featuresHelp = "The items' own features: a table with ids, rows of id,feature,value, or id,text. " +
	"--id and --ignore are then for this file."

// readWithFeatures reads pairs, if there is a path, and their items' features. The model is that which
// they are new for, or nil. Without pairs, all the flags for reading are for the features.
func (f dataFlags) readWithFeatures(
	c *console, pairs, features string, model *eigenpair.Model,
) (eigenpair.Input, error) {
	if model != nil && model.Info().Features == nil {
		return nil, usage("this model was made without --features, so it takes none")
	}
	input := &eigenpair.PairsWithFeatures{}
	forFeatures := f
	if pairs != "" {
		forFeatures = dataFlags{Encoding: f.Encoding, ID: f.ID, Ignore: f.Ignore}
		f.ID, f.Ignore = "", nil
		given, err := f.read(c, pairs, eigenpair.KindPairs, model)
		if err != nil {
			return nil, err
		}
		input.Pairs = given.(*eigenpair.Pairs)
	}
	options, err := forFeatures.optionsFor(c, features, nil)
	if err != nil {
		return nil, err
	}
	if model != nil {
		options.Like, options.Dialect = model.FeatureLayout()
	}
	input.Features, err = dataset.ReadFeatures(c.ctx, features, options)
	return input, err
}

// readToEmbed reads the input of embed or sweep.
func (f featuresFlag) readToEmbed(
	c *console, reading dataFlags, path string, kind eigenpair.Kind, isNoisy bool,
) (eigenpair.Input, error) {
	switch {
	case f.Features == "":
		return reading.readOrSamples(c, path, kind, isNoisy)
	case kind != eigenpair.KindPairs || isNoisy:
		return nil, usage("--features is for pairs, and does not go with --noise or another --as")
	}
	return reading.readWithFeatures(c, path, f.Features, nil)
}

// readNew reads new data for a model, or returns nil if there is none.
func (f featuresFlag) readNew(
	c *console, reading dataFlags, path string, model *eigenpair.Model,
) (eigenpair.Input, error) {
	if f.Features == "" {
		return reading.readFor(c, path, model)
	}
	return reading.readWithFeatures(c, path, f.Features, model)
}

func describeFeatures(p *page, info eigenpair.Info) {
	f := info.Features
	if f == nil {
		return
	}
	how := fmt.Sprintf("each is also paired with its %d nearest", info.Neighbors)
	if f.Grouped {
		how = "those that share one go together"
	}
	p.row("features", f.Count, fmt.Sprintf("of %s; %s", words.Counted(f.Items, "items"), how))
	p.figure("agreement", f.Agreement, percent,
		"how often a pair's features are nearer than random ones (chance is 50%)")
}
