package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/arrays"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/parquet"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// WriteVectors writes v, whole or not at all, in the format that the extension of
// path names:
//
//	.csv, .tsv, .parquet  the columns id, f1 … fk, and label, confidence and accepted if v has them
//	.npy                  a float32 array, with the other columns in NAME.ids.csv
//	.vec                  word2vec text, with spaces in ids made underscores
//
// The path "-" writes CSV to standard output. Numbers have the fewest digits that
// bring back the same float32. The function note may be nil.
func WriteVectors(path string, v *eigenpair.Vectors, note func(string)) error {
	if note == nil {
		note = func(string) {}
	}
	fill, err := chooseExport(path, v, note)
	if err != nil {
		return &eigenpair.InputError{File: path, Reason: err.Error()}
	}
	if !strings.EqualFold(filepath.Ext(path), ".npy") {
		return writeFile(path, fill)
	}
	note("the ids of the rows are in " + IDsPath(path))
	ids := &eigenpair.Vectors{IDs: v.IDs, Labels: v.Labels, Confidences: v.Confidences, Accepted: v.Accepted}
	return atomicfile.WriteAll(atomicfile.File{Path: path, Fill: fill},
		atomicfile.File{Path: IDsPath(path), Fill: func(w io.Writer) error { return text.WriteSheet(w, ids, ',') }})
}

// PrintVectors writes v to w as CSV, with the columns of [WriteVectors].
func PrintVectors(w io.Writer, v *eigenpair.Vectors) error {
	fill, err := chooseExport(grid.StandardStream, v, nil)
	if err != nil {
		return &eigenpair.InputError{Reason: err.Error()}
	}
	return terminal.Write(w, fill)
}

// chooseExport returns the function that writes v in the format of path.
func chooseExport(path string, v *eigenpair.Vectors, note func(string)) (func(io.Writer) error, error) {
	n := len(v.IDs)
	if v.K < 1 || len(v.Values) != n*v.K || v.Accepted != nil && len(v.Accepted) != n ||
		v.Labels != nil && len(v.Labels) != n || v.Confidences != nil && len(v.Confidences) != n {
		return nil, errors.New("the vectors' ids, values, labels and confidences differ in number")
	}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".csv" || path == grid.StandardStream:
		return func(w io.Writer) error { return text.WriteSheet(w, v, ',') }, nil
	case extension == ".tsv":
		return func(w io.Writer) error { return text.WriteSheet(w, v, '\t') }, nil
	case extension == ".parquet":
		return func(w io.Writer) error { return parquet.Write(w, v) }, nil
	case extension == ".npy":
		return func(w io.Writer) error { return arrays.WriteNpy(w, v) }, nil
	case extension == ".vec":
		if v.Labels != nil {
			note("word2vec text has no place for labels, so they are left out")
		}
		words, err := arrays.Word2vecIDs(v.IDs, note)
		return func(w io.Writer) error { return arrays.WriteWord2vec(w, v, words) }, err
	default:
		return nil, fmt.Errorf("cannot write vectors as %q; use .csv, .tsv, .npy, .parquet or .vec", extension)
	}
}

func writeFile(path string, fill func(io.Writer) error) error {
	if path == grid.StandardStream {
		return terminal.Write(os.Stdout, fill)
	}
	return atomicfile.Write(path, fill)
}
