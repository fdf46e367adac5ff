// Package dataset reads users' files into the inputs of package eigenpair, and
// writes vectors for other tools.
//
// Every reader takes delimited text, Parquet (a file, or a folder of parts), Matrix
// Market, .npy and IDX, plain or gzipped, and tells them apart by content. The path
// "-" is standard input. A file that is missing, unreadable or malformed gives an
// [*eigenpair.InputError]. The rules and limits are in docs/input.md.
package dataset

import (
	"context"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Options settles what a reader would otherwise work out from the file. The zero
// value suits most files. A column is given by its name, or by its number from 1.
type Options struct {
	Header Header
	// Columns picks the columns to read: two ids and perhaps a weight for pairs and
	// groups, an id and a class for labels, the message for text, and the items or
	// features for baskets, tables and vectors.
	Columns []string
	// Encoding names the encoding of text without a byte-order mark, such as
	// "windows-1252". The default is UTF-8.
	Encoding string
	// Separator is what stands between the cells of a text file: the characters themselves, "tab",
	// "space" for any run of spaces, or "none" for one cell a line. By default the first rows show it.
	Separator string
	// ID is the column that names the rows of a table, text, baskets or vectors.
	ID string
	// Ignore lists columns to leave out of a table, baskets or vectors.
	Ignore []string
	// Like holds a model's columns, to read new rows for it. They are found by name,
	// or by position when either side has no names. The table then has exactly these
	// columns, in this order and of the same kinds, with the file's own categories.
	Like []eigenpair.Column
	// Progress is told how many bytes of the file have been read.
	Progress eigenpair.Progress
	// Note is given one line that says what was assumed, then each further note.
	Note func(string)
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

// source returns the input at path, not yet open.
func (o Options) source(ctx context.Context, path string, p grid.Purpose) *grid.Source {
	return grid.NewSource(ctx, path, p, grid.Options{
		Header:    grid.Header(o.Header),
		Columns:   o.Columns,
		Encoding:  o.Encoding,
		Separator: o.Separator,
		ID:        o.ID,
		Ignore:    o.Ignore,
		Like:      o.Like,
		Progress:  o.Progress,
		Note:      o.Note,
	})
}
