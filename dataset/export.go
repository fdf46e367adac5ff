package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// WriteVectors writes v, whole or not at all, in the format that the extension of
// path names:
//
//	.csv, .tsv, .parquet  the columns id, f1 … fk, and label and confidence if v has them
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
	note("the ids of the rows are in " + idsPath(path))
	ids := &eigenpair.Vectors{IDs: v.IDs, Labels: v.Labels, Confidences: v.Confidences}
	return atomicfile.WriteAll(atomicfile.File{Path: path, Fill: fill},
		atomicfile.File{Path: idsPath(path), Fill: func(w io.Writer) error { return writeSheet(w, ids, ',') }})
}

// chooseExport returns the function that writes v in the format of path.
func chooseExport(path string, v *eigenpair.Vectors, note func(string)) (func(io.Writer) error, error) {
	n := len(v.IDs)
	if v.K < 1 || len(v.Values) != n*v.K || v.Labels != nil && len(v.Labels) != n || v.Confidences != nil && len(v.Confidences) != n {
		return nil, errors.New("the vectors' ids, values, labels and confidences differ in number")
	}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".csv" || path == standardStream:
		return func(w io.Writer) error { return writeSheet(w, v, ',') }, nil
	case extension == ".tsv":
		return func(w io.Writer) error { return writeSheet(w, v, '\t') }, nil
	case extension == ".parquet":
		return func(w io.Writer) error { return writeParquet(w, v) }, nil
	case extension == ".npy":
		return func(w io.Writer) error { return writeNpy(w, v) }, nil
	case extension == ".vec":
		if v.Labels != nil {
			note("word2vec text has no place for labels, so they are left out")
		}
		words, err := word2vecIDs(v.IDs, note)
		return func(w io.Writer) error { return writeWord2vec(w, v, words) }, err
	default:
		return nil, fmt.Errorf("cannot write vectors as %q; use .csv, .tsv, .npy, .parquet or .vec", extension)
	}
}

func writeFile(path string, fill func(io.Writer) error) error {
	if path == standardStream {
		return terminal.Write(os.Stdout, fill)
	}
	return atomicfile.Write(path, fill)
}

// exportNames returns the names of the columns of v.
func exportNames(v *eigenpair.Vectors) []string {
	names := []string{idName}
	for i := range v.K {
		names = append(names, "f"+strconv.Itoa(i+1))
	}
	if v.Labels != nil {
		names = append(names, labelName)
	}
	if v.Confidences != nil {
		names = append(names, confidenceName)
	}
	return names
}

func writeSheet(w io.Writer, v *eigenpair.Vectors, separator byte) error {
	if _, err := io.WriteString(w, strings.Join(exportNames(v), string(separator))+"\n"); err != nil {
		return err
	}
	return writeLines(w, v, func(line []byte, i int) []byte {
		line = appendNumbers(sheet.AppendCell(line, v.IDs[i], separator), separator, v.Row(i))
		if v.Labels != nil {
			line = sheet.AppendCell(append(line, separator), v.Labels[i], separator)
		}
		if v.Confidences != nil {
			line = appendNumbers(line, separator, v.Confidences[i:i+1])
		}
		return line
	})
}

func appendNumbers(line []byte, separator byte, values []float32) []byte {
	for _, value := range values {
		line = strconv.AppendFloat(append(line, separator), float64(value), 'g', -1, 32)
	}
	return line
}

// writeLines writes a line for each vector, formatting pieces of the file in parallel.
func writeLines(w io.Writer, v *eigenpair.Vectors, appendLine func(line []byte, i int) []byte) error {
	const pieceNumbers, piecesAtOnce = 1 << 14, 64
	pieceRows := max(1, pieceNumbers/(v.K+1))
	var pieces [piecesAtOnce][]byte
	for start := 0; start < len(v.IDs); start += piecesAtOnce * pieceRows {
		rows := min(len(v.IDs)-start, piecesAtOnce*pieceRows)
		parallel.For(rows, pieceRows, func(lo, hi int) {
			piece := pieces[lo/pieceRows][:0]
			for i := lo; i < hi; i++ {
				piece = append(appendLine(piece, start+i), '\n')
			}
			pieces[lo/pieceRows] = piece
		})
		for _, piece := range pieces[:parallel.Chunks(rows, pieceRows)] {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
	}
	return nil
}
