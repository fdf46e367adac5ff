package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// ReadVectors reads an embedding, ours or anyone's: a table of ids and numbers,
// word2vec text, or an array. The ids of NAME.npy are those in NAME.ids.csv if that
// exists; otherwise rows without ids are numbered from 0. Columns called label and
// confidence are ignored, and so are named columns of text.
func ReadVectors(ctx context.Context, path string, opts Options) (*eigenpair.Vectors, error) {
	return read(ctx, path, opts, grid.ForVectors, readVectors)
}

func readVectors(g *grid.Grid) (*eigenpair.Vectors, error) {
	rest, id, err := chooseFeatureColumns(g, role.Thing)
	if err != nil {
		return nil, err
	}
	texts := &candidates{grid: g}
	if len(g.Columns) == 0 {
		rest.take(func(name string) bool { return name == grid.LabelName })
		rest.take(func(name string) bool { return name == grid.ConfidenceName })
		rest.take(func(name string) bool { return name == grid.AcceptedName })
		if id == noColumn && startsWithIDs(rest) {
			id = rest.takeAt(0)
		}
		texts.columns = slices.DeleteFunc(slices.Clone(rest.columns), func(column int) bool {
			profile := grid.ProfileColumn(g.Sample, column)
			return g.Names == nil || profile.Numerals > 0 || profile.Words == 0
		})
		rest.remove(texts.columns...)
	}
	if len(rest.columns) == 0 {
		return nil, errors.New("there is no column of numbers")
	}
	features := make([]feature, len(rest.columns))
	for i, column := range rest.columns {
		features[i] = feature{column: column, kind: coordinate, finder: offsetFinder{state: wide}}
	}

	origin := describeIDs(g, id)
	beside, err := readIDsBeside(g)
	if err != nil {
		return nil, err
	} else if beside != nil {
		origin = "ids in " + IDsPath(g.Name)
	}
	g.Assume("vectors of %s, %s%s", grid.Plural(len(features), "number"), origin, texts.ignored())

	ids, values, err := readFeatures(g, id, features)
	if err != nil {
		return nil, err
	}
	if beside != nil {
		if len(beside) != len(ids) {
			return nil, fmt.Errorf("there are %s, but %s has %s",
				grid.Plural(len(ids), "row"), IDsPath(g.Name), grid.Plural(len(beside), "id"))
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
	rows := rest.grid.Sample
	first, second := grid.ProfileColumn(rows, rest.columns[0]), grid.ProfileColumn(rows, rest.columns[1])
	counts := first.Integers == len(rows) && first.Distinct == len(rows)
	return first.Words > 0 || counts && second.Integers < second.Numerals
}

// IDsPath returns the name of the file that holds the ids of a .npy array: "v.ids.csv" for "v.npy" or "v.npy.gz".
func IDsPath(array string) string {
	array = grid.Uncompressed(array)
	return strings.TrimSuffix(array, filepath.Ext(array)) + ".ids.csv"
}

// readIDsBeside returns the ids kept beside a .npy file, or nil.
func readIDsBeside(array *grid.Grid) ([]string, error) {
	path := IDsPath(array.Name)
	if _, err := os.Stat(path); array.Extension() != ".npy" || errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return read(array.Ctx, path, Options{Header: HeaderPresent}, grid.ForIDs, func(g *grid.Grid) ([]string, error) {
		ids, _, err := readFeatures(g, 0, nil)
		return ids, err
	})
}
