package cli

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// encodingFlag is for every command that reads text.
type encodingFlag struct {
	Encoding string `placeholder:"NAME" group:"Reading" help:"Encoding of text that is not UTF-8, such as windows-1252."`
}

// layoutFlags settle how the data file is read.
type layoutFlags struct {
	Header    bool     `xor:"header" group:"Reading" help:"The data file's first row names the columns."`
	NoHeader  bool     `xor:"header" group:"Reading" help:"Its first row is data."`
	Columns   []string `placeholder:"COLUMN" group:"Reading" help:"The columns to read, by name or by number from 1; for pairs, A,B[,WEIGHT]."`
	Separator string   `placeholder:"TEXT" group:"Reading" help:"What stands between cells: a character, tab, space, or none for whole lines."`
	encodingFlag
}

// dataFlags add what only tables and text need.
type dataFlags struct {
	layoutFlags
	ID     string   `name:"id" placeholder:"COLUMN" group:"Reading" help:"The column that names the rows of a table or text."`
	Ignore []string `placeholder:"COLUMN" group:"Reading" help:"Columns of a table to leave out."`
}

// kindFlag is for the commands that read any kind of input.
type kindFlag struct {
	As eigenpair.Kind `enum:"pairs,groups,baskets,text,table" default:"pairs" placeholder:"KIND" help:"What the file holds: pairs (default), groups, baskets, text or table."`
}

func (f encodingFlag) options(c *console) dataset.Options {
	return dataset.Options{Encoding: f.Encoding, Progress: c.progress, Note: c.note, Job: c.job}
}

func (f layoutFlags) options(c *console) dataset.Options {
	options := f.encodingFlag.options(c)
	options.Columns = f.Columns
	options.Separator = f.Separator
	if f.Header {
		options.Header = dataset.HeaderPresent
	} else if f.NoHeader {
		options.Header = dataset.HeaderAbsent
	}
	return options
}

// optionsFor checks the data file's name. For new rows of a table, like holds the model's columns.
func (f dataFlags) optionsFor(c *console, path string, like []eigenpair.Column) (dataset.Options, error) {
	options := f.options(c)
	options.ID, options.Ignore, options.Like = f.ID, f.Ignore, like
	if tensorfile.Begins(path) {
		return options, usage("%s is a model, where a file of data is wanted", path)
	}
	return options, nil
}

// samples reads images or a table.
func (f dataFlags) samples(c *console, path string, options dataset.SampleOptions) (data eigenpair.Input, err error) {
	if options.Options, err = f.optionsFor(c, path, nil); err != nil {
		return nil, err
	}
	return dataset.ReadSamples(c.ctx, path, options)
}

// readFor reads data of a model's own kind, or returns nil if there is no path.
func (f dataFlags) readFor(c *console, path string, model *eigenpair.Model) (eigenpair.Input, error) {
	switch info := model.Info(); {
	case path == "":
		return nil, nil
	case info.Kind == eigenpair.KindImages && info.Noise != nil:
		return f.samples(c, path, dataset.SampleOptions{Shape: info.Noise.Shape})
	case info.Kind == eigenpair.KindImages:
		return f.samples(c, path, dataset.SampleOptions{Shape: info.Training.Shape})
	default:
		return f.read(c, path, info.Kind, model.Columns())
	}
}

// read reads the data file as the given kind.
func (f dataFlags) read(c *console, path string, kind eigenpair.Kind, like []eigenpair.Column) (eigenpair.Input, error) {
	options, err := f.optionsFor(c, path, like)
	if err != nil {
		return nil, err
	}
	switch kind {
	case eigenpair.KindGroups:
		return dataset.ReadGroups(c.ctx, path, options)
	case eigenpair.KindBaskets:
		return dataset.ReadBaskets(c.ctx, path, options)
	case eigenpair.KindText:
		return dataset.ReadText(c.ctx, path, options)
	case eigenpair.KindTable:
		return dataset.ReadTable(c.ctx, path, options)
	default:
		return dataset.ReadPairs(c.ctx, path, options)
	}
}

// labels reads a label file, or returns nil if there is no path.
func (f encodingFlag) labels(c *console, path string) ([]eigenpair.Label, error) {
	if path == "" {
		return nil, nil
	}
	if tensorfile.Begins(path) {
		return nil, usage("%s is a model, where a file of labels is wanted", path)
	}
	return dataset.ReadLabels(c.ctx, path, f.options(c))
}
