package cli

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// dataFlags settle how a command's data file is read or, if it reads none, its label file.
type dataFlags struct {
	Header    bool     `group:"Reading" xor:"header"`
	NoHeader  bool     `group:"Reading" xor:"header"`
	Columns   []string `group:"Reading" placeholder:"COLUMN"`
	ID        string   `group:"Reading" placeholder:"COLUMN" name:"id"`
	Ignore    []string `group:"Reading" placeholder:"COLUMN"`
	Where     []string `group:"Reading" placeholder:"CONDITION" sep:"none"`
	Layout    string   `group:"Reading" placeholder:"LAYOUT"`
	Separator string   `group:"Reading" placeholder:"TEXT"`
	Decimal   string   `group:"Reading" placeholder:"MARK"`
	Encoding  string   `group:"Reading" placeholder:"NAME"`
	Sheet     string   `group:"Reading" placeholder:"NAME"`
	Array     string   `group:"Reading" placeholder:"NAME"`
	White     float64  `group:"Reading" placeholder:"VALUE"`

	timeColumn string // embed's --time
}

// labelFlags are for the commands that read labels.
type labelFlags struct {
	Unlabelled []string `group:"Reading" placeholder:"LABEL"`
	AllClasses bool     `group:"Reading"`

	isCheck  bool             // ids without a label are kept, to be refused
	multiple bool             // a row may list several classes
	model    *eigenpair.Model // whose own things the labels name, or nil
}

// kindFlag is for the commands that read any kind of input.
type kindFlag struct {
	As eigenpair.Kind `enum:"pairs,groups,baskets,text,table" default:"pairs" placeholder:"KIND"`
}

// orCounts returns the kind to read. A table may stay sparse, unless a flag that only a dense one takes is given.
func (f kindFlag) orCounts(hasTableFlag bool) eigenpair.Kind {
	if f.As == eigenpair.KindTable && !hasTableFlag {
		return eigenpair.KindCounts
	}
	return f.As
}

var readingHelp = flagHelp{
	"as":          "What the file holds: pairs (default), groups, baskets, text or table.",
	"header":      "The first row names the columns. Reading flags are for the data file or, without one, the labels.",
	"no-header":   "The first row is data.",
	"columns":     "The columns to read, by name or by number from 1: for pairs A,B[,WEIGHT], for labels [ID,]LABEL.",
	"id":          "The column that names the rows.",
	"ignore":      "Columns to leave out.",
	"where":       "Read only the rows that meet this, such as 'quantity>0' or type=like. It may be repeated.",
	"layout":      "How rows give pairs, groups or baskets: pairs, lists (such as an adjacency list) or matrix.",
	"separator":   "What stands between cells: the characters, tab, space, or none for whole lines.",
	"decimal":     "The decimal mark of numbers such as 1.250: point or comma.",
	"encoding":    "Encoding of every text file that is not UTF-8, such as windows-1252.",
	"sheet":       "The sheet to read, in a workbook that has several.",
	"array":       "The array to read, in a .npz file that has several.",
	"white":       "The value of white in images from an array or 16-bit files, such as 255 or 4095.",
	"unlabelled":  "Labels that mean none, beside NA, -1 and their kind.",
	"all-classes": "Read NA, -1 and their kind as classes.",
}

func (f dataFlags) options(c *console) dataset.Options {
	options := dataset.Options{
		Columns:   f.Columns,
		ID:        f.ID,
		Time:      f.timeColumn,
		Ignore:    f.Ignore,
		Where:     f.Where,
		Layout:    dataset.Layout(f.Layout),
		Separator: f.Separator,
		Decimal:   f.Decimal,
		Encoding:  f.Encoding,
		Sheet:     f.Sheet,
		Array:     f.Array,
		White:     f.White,
		Progress:  c.progress,
		Note:      c.note,
		Job:       c.job,
	}
	if c.caller != nil {
		options.Assumed = c.caller.assumed
	}
	switch {
	case f.Header:
		options.Header = dataset.HeaderPresent
	case f.NoHeader:
		options.Header = dataset.HeaderAbsent
	}
	return options
}

// forOtherFiles returns the flags that are for every file of a command.
func (f dataFlags) forOtherFiles() dataFlags { return dataFlags{Encoding: f.Encoding} }

// refuseUnread is for when a command reads no file that the flags could be for.
func (f dataFlags) refuseUnread() error {
	if reflect.ValueOf(f).IsZero() {
		return nil
	}
	return usage("no file of data or labels is read here: leave out the flags for reading, such as --columns")
}

// optionsFor checks the data file's name. The model is that which the data is new for, or nil.
func (f dataFlags) optionsFor(c *console, path string, model *eigenpair.Model) (dataset.Options, error) {
	options := f.options(c)
	if model != nil {
		options.Like = model.Columns()
		options.Dialect = model.Dialect()
	}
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
		return f.read(c, path, info.Kind, model)
	}
}

// read reads the data file as the given kind. The model is that which the data is new for, or nil.
func (f dataFlags) read(c *console, path string, kind eigenpair.Kind, model *eigenpair.Model) (eigenpair.Input, error) {
	options, err := f.optionsFor(c, path, model)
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
	case eigenpair.KindCounts:
		return dataset.ReadTableOrCounts(c.ctx, path, options)
	case eigenpair.KindTable:
		return dataset.ReadTable(c.ctx, path, options)
	default:
		return dataset.ReadPairs(c.ctx, path, options)
	}
}

// labels reads a label file by the given flags, or returns nil if there is no path.
func (f labelFlags) labels(c *console, path string, reading dataFlags) ([]eigenpair.Label, error) {
	switch {
	case path == "" && (f.Unlabelled != nil || f.AllClasses):
		return nil, usage("--unlabelled and --all-classes are for labels, and none are given")
	case path == "":
		return nil, nil
	case tensorfile.Begins(path):
		return nil, usage("%s is a model, where a file of labels is wanted", path)
	}
	options := reading.options(c)
	options.Unlabelled = f.Unlabelled
	options.AllClasses = f.AllClasses
	options.MultiLabel = f.multiple
	options.KeepUnlabelled = f.isCheck
	if f.model == nil {
		return dataset.ReadLabels(c.ctx, path, options)
	}
	options.Dialect = f.model.Dialect()
	labels, err := dataset.ReadLabels(c.ctx, path, options)
	if err != nil || c.world != nil {
		return labels, err
	}
	return labels, f.placeSubFolder(path, labels)
}

// placeSubFolder lets a folder of classes be a part of the folder that the model was made from, as photos/train
// is of photos. The model's ids then start with the names that lead to it, so it puts those before the labels' ids.
func (f labelFlags) placeSubFolder(path string, labels []eigenpair.Label) error {
	kind := f.model.Info().Kind
	status, err := os.Stat(path)
	if err != nil || !status.IsDir() || kind != eigenpair.KindImages && kind != eigenpair.KindText {
		return nil //nolint:nilerr // it is no folder
	}
	vectors, err := f.model.Export(eigenpair.ExportOptions{})
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, id := range vectors.IDs {
		known[id] = true
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	for prefix := ""; path != filepath.Dir(path); path = filepath.Dir(path) {
		if slices.ContainsFunc(labels, func(label eigenpair.Label) bool { return known[prefix+label.ID] }) {
			for i := range labels {
				labels[i].ID = prefix + labels[i].ID
			}
			return nil
		}
		prefix = filepath.Base(path) + "/" + prefix
	}
	return nil
}
