package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/eigenpair/eigenpair"
)

// The columns that [WriteVectors] puts around the numbers.
const (
	idName         = "id"
	labelName      = "label"
	confidenceName = "confidence"
)

// ReadVectors reads an embedding, ours or anyone's: a table of ids and numbers,
// word2vec text, or an array. The ids of NAME.npy are those in NAME.ids.csv if that
// exists; otherwise rows without ids are numbered from 0. Columns called label and
// confidence are ignored.
func ReadVectors(ctx context.Context, path string, opts Options) (*eigenpair.Vectors, error) {
	return read(ctx, path, opts, forVectors, readVectors)
}

func readVectors(g *grid) (*eigenpair.Vectors, error) {
	rest, id, err := chooseFeatureColumns(g, thingRole)
	if err != nil {
		return nil, err
	}
	if len(g.Columns) == 0 {
		rest.take(func(name string) bool { return name == labelName })
		rest.take(func(name string) bool { return name == confidenceName })
		if id == noColumn && startsWithIDs(rest) {
			id = rest.takeAt(0)
		}
	}
	if len(rest.columns) == 0 {
		return nil, errors.New("there is no column of numbers")
	}
	features := make([]feature, len(rest.columns))
	for i, column := range rest.columns {
		features[i] = feature{column: column, kind: coordinate}
	}

	origin := g.describeIDs(id)
	beside, err := readIDsBeside(g)
	if err != nil {
		return nil, err
	} else if beside != nil {
		origin = "ids in " + idsPath(g.name)
	}
	g.assume("vectors of %s, %s", plural(len(features), "number"), origin)

	ids, values, err := readFeatures(g, id, features)
	if err != nil {
		return nil, err
	}
	if beside != nil {
		if len(beside) != len(ids) {
			return nil, fmt.Errorf("there are %s, but %s has %s", plural(len(ids), "row"), idsPath(g.name), plural(len(beside), "id"))
		}
		ids = beside
	}
	return &eigenpair.Vectors{IDs: ids, K: len(features), Values: values}, nil
}

// startsWithIDs reports whether the first candidate holds words, or distinct whole
// numbers beside a column of fractions.
func startsWithIDs(rest *candidates) bool {
	if len(rest.columns) < 2 {
		return false
	}
	rows := rest.grid.sample
	first, second := profileColumn(rows, rest.columns[0]), profileColumn(rows, rest.columns[1])
	return first.words > 0 || first.integers == len(rows) && first.distinct == len(rows) && second.integers < second.numerals
}

// idsPath returns the name of the file that holds the ids of an array.
func idsPath(array string) string {
	array = strings.TrimSuffix(array, ".gz")
	return strings.TrimSuffix(array, filepath.Ext(array)) + ".ids.csv"
}

// readIDsBeside returns the ids kept beside a .npy file, or nil.
func readIDsBeside(array *grid) ([]string, error) {
	path := idsPath(array.name)
	if _, err := os.Stat(path); array.extension() != ".npy" || errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return read(array.ctx, path, Options{Header: HeaderPresent}, forIDs, func(g *grid) ([]string, error) {
		ids, _, err := readFeatures(g, 0, nil)
		return ids, err
	})
}
