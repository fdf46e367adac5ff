package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/arrays"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/workbook"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Options settles what a reader would otherwise work out from the file. The zero value suits most files.
// A column is given by its name, or by its number from 1. An option that cannot apply to a file is refused.
type Options struct {
	Header Header
	// Columns picks the columns to read: two ids and perhaps a weight for pairs and groups,
	// perhaps an id and then a class for labels, likewise the message for text, and the
	// items or features for baskets, tables and vectors.
	Columns []string
	// Encoding names the encoding of text without a byte-order mark, such as
	// "windows-1252". The default is UTF-8.
	Encoding string
	// Separator is what stands between the cells of a text file: the characters themselves, "tab",
	// "space" for any run of spaces, or "none" for one cell a line. By default the first rows show it.
	Separator string
	// Decimal is the decimal mark, "point" or "comma". It settles numbers such as 1.250 and 1,250.
	Decimal string
	// Layout is the way in which rows give pairs, groups or baskets.
	Layout Layout
	// ID is the column that names the rows of a table, text, baskets, labels, vectors or a matrix.
	ID string
	// Time is the column that says when each entry of groups was made: numbers in any unit, or dates.
	Time string
	// Ignore lists columns to leave out.
	Ignore []string
	// Where lists conditions that a row must all meet to be read: a column, then = or != and a text,
	// or <, <=, > or >= and a number. So "quantity>0" leaves out returns, and "customer!=" empty cells.
	Where []string
	// Sheet names the sheet to read, in a workbook that has several.
	Sheet string
	// Array names the array to read, in a .npz file that has several.
	Array string
	// White is the value of white in images from an array or from 16-bit files; greater values are white too.
	// By default it is 1 for floats, 255 for integers, and for unsigned 16 bits the top of the bits in use.
	White float64

	// MultiLabel lets a row of labels list several classes: in further cells, or in one, as in "red;captain".
	MultiLabel bool
	// Unlabelled lists labels that mean "no label", beside the usual markers such as NA and -1.
	Unlabelled []string
	// AllClasses makes classes of the usual markers.
	AllClasses bool
	// KeepUnlabelled keeps an id that has no label, with an empty Class. A check sample is read so, since
	// a guarantee must know that it lacks answers.
	KeepUnlabelled bool

	// Like holds a model's columns, to read new rows for it. They are found by name,
	// or by position when either side has no names. The table then has exactly these
	// columns, in this order and of the same kinds, with the file's own categories.
	Like []eigenpair.Column
	// Dialect is a model's, to read new data for it as its own was read: with the same encoding, separator,
	// decimal mark, layout and columns, unless the file plainly has others or an option gives them.
	// Labels in a file with the same header get the same ids.
	Dialect eigenpair.Dialect
	// Progress is told how many bytes of the file have been read.
	Progress eigenpair.Progress
	// Note is given one line that says what was assumed, then each further note.
	Note func(string)
	// Assumed, if not nil, is told what was assumed, in place of Note.
	Assumed func(Assumption)
	// Job is set by the command line under MPI, where each rank reads its own part of a file.
	Job *ranks.Job
}

// Header says whether a text file has a row of column names.
type Header int

// The choices of Header.
const (
	HeaderAuto Header = iota // tell from the first rows
	HeaderPresent
	HeaderAbsent
)

// Layout is the way in which rows give pairs, groups or baskets. The zero value is the usual one of
// each reader, unless the first rows plainly show another.
type Layout string

// The layouts.
const (
	LayoutPairs  Layout = "pairs"  // two ids and perhaps a weight
	LayoutLists  Layout = "lists"  // a basket; or an id and then its partners, as in an adjacency list
	LayoutMatrix Layout = "matrix" // a weight for each column
)

var decimalMarks = map[string]grid.DecimalMark{
	"":      grid.PointAssumed,
	"point": grid.DecimalPoint,
	".":     grid.DecimalPoint,
	"comma": grid.DecimalComma,
	",":     grid.DecimalComma,
}

// source returns the input at path, not yet open.
func (o Options) source(ctx context.Context, path string, p grid.Purpose) *grid.Source {
	return grid.NewSource(ctx, path, p, grid.Options{
		Header:    grid.Header(o.Header),
		Columns:   o.Columns,
		Encoding:  o.Encoding,
		Separator: o.Separator,
		Decimal:   decimalMarks[o.Decimal],
		Layout:    grid.Layout(o.Layout),
		ID:        o.ID,
		Ignore:    o.Ignore,
		Where:     o.Where,
		Sheet:     o.Sheet,
		Array:     o.Array,
		Like:      o.Like,
		Progress:  o.Progress,
		Note:      o.Note,
		Assumed:   o.assumed(),
	})
}

// open opens a source that was made from o, unless an option has no meaning for its purpose.
func (o Options) open(s *grid.Source) error {
	_, knownMark := decimalMarks[o.Decimal]
	var unused []string
	switch {
	case o.White != 0:
		return fmt.Errorf("`White` is for images, and does not apply to %s", s.Purpose)
	case o.Time != "" && s.Purpose != grid.ForGroups:
		return errors.New("`Time` applies only to `ReadGroups`")
	case !knownMark:
		return fmt.Errorf("`Decimal` is %q; it must be point or comma", o.Decimal)
	case !slices.Contains([]Layout{"", LayoutPairs, LayoutLists, LayoutMatrix}, o.Layout):
		return fmt.Errorf("`Layout` is %q; it must be pairs, lists or matrix", o.Layout)
	case s.Purpose == grid.ForQuestions:
		unused = []string{"Layout", "Decimal", "Columns", "ID", "Ignore"}
	case !s.Purpose.HasNumbers() && len(o.Where) == 0:
		unused = []string{"Layout", "Decimal"}
	case !s.Purpose.Joins() && s.Purpose != grid.ForBaskets:
		unused = []string{"Layout"}
	}
	if err := refuseOptions(s, s.Purpose.String(), unused...); err != nil {
		return err
	}
	model, err := parseDialect(o.Dialect)
	if err != nil {
		return err
	}
	if s.Purpose != grid.ForLabels {
		s.Model = model
	}
	if err := s.Open(); err != nil {
		return err
	}
	switch {
	case o.Sheet != "" && !workbook.Is(s):
		return errors.New("`Sheet` applies only to an .xlsx workbook")
	case o.Array != "" && !arrays.IsNpz(s):
		return errors.New("`Array` applies only to a .npz file")
	}
	return nil
}

// rowOptions are those that apply only to files of rows and columns.
var rowOptions = []string{"Header", "Columns", "Separator", "Decimal", "Layout", "ID", "Ignore", "Where"}

// refuseOptions returns an error if one of the named options is set, since it does not apply to what is read.
func refuseOptions(s *grid.Source, what string, names ...string) error {
	set := map[string]bool{
		"Header":    s.Header != grid.HeaderAuto,
		"Columns":   len(s.Columns) > 0,
		"Separator": s.Separator != "",
		"Decimal":   s.Decimal != grid.PointAssumed,
		"Layout":    s.Layout != "",
		"ID":        s.ID != "",
		"Ignore":    len(s.Ignore) > 0,
		"Where":     len(s.Where) > 0,
	}
	at := slices.IndexFunc(names, func(name string) bool { return set[name] })
	switch {
	case at < 0:
		return nil
	case names[at] != "Header":
		return fmt.Errorf("`%s` does not apply to %s", names[at], what)
	case s.Header == grid.HeaderPresent:
		return fmt.Errorf("`Header: HeaderPresent` does not apply to %s", what)
	}
	return fmt.Errorf("`Header: HeaderAbsent` does not apply to %s", what)
}

// refuseTextOptions refuses the options of delimited text for another format, unless they agree with it.
func refuseTextOptions(g *grid.Grid) error {
	unused := []string{"Separator"}
	if (g.Header == grid.HeaderPresent) != (g.Names != nil) {
		unused = append(unused, "Header")
	}
	return refuseOptions(g.Source, "this format ("+g.Format+")", unused...)
}
