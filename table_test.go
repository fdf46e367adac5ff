package eigenpair_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/eigenpair/eigenpair"
)

var missing = float32(math.NaN())

// encodedByHand spells out the encoding of a mixedTable.
func encodedByHand(table *eigenpair.Table, standardize bool) *mat.Dense {
	points := mat.NewDense(len(table.IDs), 4, nil)
	for j := range 2 {
		var present []float64
		for row := range slices.Chunk(table.Values, 3) {
			if cell := float64(row[j]); !math.IsNaN(cell) {
				present = append(present, cell)
			}
		}
		mean, deviation := stat.PopMeanStdDev(present, nil)
		if !standardize {
			deviation = 1
		}
		for i := range table.IDs {
			if cell := float64(table.Values[3*i+j]); !math.IsNaN(cell) {
				points.Set(i, j, (cell-mean)/deviation)
			}
		}
	}
	for i := range table.IDs {
		if shade := float64(table.Values[3*i+2]); !math.IsNaN(shade) {
			points.Set(i, 2+int(shade), 1)
		}
	}
	return points
}

// nearestByHand pairs each point with its nearest others, by sorting them all.
func nearestByHand(points *mat.Dense, count int) *eigenpair.Pairs {
	n := points.RawMatrix().Rows
	return joined(n, func(join func(a, b int)) {
		for a := range n {
			order, distances := make([]int, n), make([]float64, n)
			for b := range n {
				order[b], distances[b] = b, floats.Distance(points.RawRowView(a), points.RawRowView(b), 2)
			}
			slices.SortFunc(order, func(x, y int) int { return cmp.Compare(distances[x], distances[y]) })
			for _, b := range order[1 : 1+count] {
				join(a, b)
			}
		}
	})
}

func TestATableIsTheGraphOfItsNearestRows(t *testing.T) {
	table := mixedTable(150)
	for _, cell := range []int{0, 4, 8} {
		table.Values[cell] = missing
	}
	for _, options := range []eigenpair.EmbedOptions{
		{K: 8, NoStandardize: true}, {K: 8, Neighbors: 4, Standardize: true},
	} {
		options.Teleport = new(0.1)
		w := denseGraph(nearestByHand(encodedByHand(table, options.Standardize), cmp.Or(options.Neighbors, 10)), 0.1)
		model := modelToProbe(t, table, options)
		wantMinimiser(t, model, w, denseSpectrum(t, denseAdjacency(w))[:8])
		wantNote(t, model.Info().Notes, "missing cells: 3", true)
	}
}

func TestConstantAndEmptyColumnsChangeNothing(t *testing.T) {
	table := mixedTable(90)
	var values []float32
	for row := range slices.Chunk(table.Values, 3) {
		values = slices.Concat(values, row, []float32{1e9, missing})
	}
	padded := tableOf(slices.Concat(table.Columns, numberColumns("constant", "empty")), values...)
	for _, standardize := range []bool{false, true} {
		options := eigenpair.EmbedOptions{K: 6, Standardize: standardize, NoStandardize: !standardize}
		info := modelToProbe(t, padded, options).Info()
		wantClose(t, "eigenvalues", info.Eigenvalues, modelToProbe(t, table, options).Info().Eigenvalues, 0)
		wantNote(t, info.Notes, "`Standardize`", false)
	}
}

func TestByDefaultAColumnsUnitChangesNothingUnlessAllShareOne(t *testing.T) {
	table := mixedTable(60)
	want := modelToProbe(t, table, eigenpair.EmbedOptions{K: 4, Standardize: true}).Info()
	wantNote(t, want.Notes, "spans", false)
	var numbers []float32
	for row := range slices.Chunk(table.Values, 3) {
		numbers = append(numbers, row[0], -row[0])
		row[1] *= 1 << 14
	}
	got := modelToProbe(t, table, eigenpair.EmbedOptions{K: 4}).Info()
	wantNote(t, got.Notes, `"y" spans`, true)
	wantClose(t, "eigenvalues", got.Eigenvalues, want.Eigenvalues, 0)
	oneUnit := modelToProbe(t, tableOf(numberColumns("x", "y"), numbers...), eigenpair.EmbedOptions{K: 4}).Info()
	if !got.Standardize || oneUnit.Standardize {
		t.Errorf("standardised: %v in two units, %v in one", got.Standardize, oneUnit.Standardize)
	}
}

func TestAFewDistinctRowsAreNotAllPaired(t *testing.T) {
	corners := []float32{0, 0, 0, 1, 1, 0, 1, 1, 50, 50, 50, 51, 51, 50, 51, 51}
	table := tableOf(numberColumns("x", "y"), slices.Repeat(corners, 5)...)
	if info := modelToProbe(t, table, eigenpair.EmbedOptions{}).Info(); info.Components != 2 || info.Neighbors != 3 {
		t.Errorf("got %d components at %d neighbours", info.Components, info.Neighbors)
	}
}

func TestEqualRowsGetEqualVectors(t *testing.T) {
	negativeZero := float32(math.Copysign(0, -1))
	for name, c := range map[string]struct {
		table  *eigenpair.Table
		period int
	}{
		"two points":    {tableOf(numberColumns("x", "y"), slices.Repeat([]float32{0, 0, 1, 1}, 30)...), 2},
		"one point":     {tableOf(numberColumns("x"), 0, negativeZero, 0), 1},
		"forty points":  {tableOf(mixedTable(1).Columns, slices.Repeat(mixedTable(40).Values, 3)...), 40},
		"extreme cells": {tableOf(numberColumns("x"), slices.Repeat([]float32{-3e38, 1e-40, 0, 3e38}, 2)...), 4},
	} {
		model := modelToProbe(t, c.table, eigenpair.EmbedOptions{})
		f := must(model.Export(eigenpair.ExportOptions{}))(t)
		for i := range c.table.IDs {
			wantClose(t, name, f.Row(i), f.Row(i%c.period), 0)
		}
		if f.K != c.period {
			t.Errorf("%s: k is %d, want the number of distinct rows", name, f.K)
		}
		wantNote(t, model.Info().Notes, "repeat an earlier one", true)
	}
}

func TestLabelsThatEqualAColumnAreRefused(t *testing.T) {
	table := mixedTable(60)
	var byShade, byY, byBlob []eigenpair.Label
	for i, id := range table.IDs {
		table.Values[3*i+1] = float32(i % 2)
		byShade = append(byShade, eigenpair.Label{ID: id, Class: table.Columns[2].Categories[int(table.Values[3*i+2])]})
		byY = append(byY, eigenpair.Label{ID: id, Class: []string{"0", "1.0"}[i%2]})
		byBlob = append(byBlob, eigenpair.Label{ID: id, Class: []string{"0", "1", "2"}[i%3]})
	}
	_, model := saveAndLoad(t, modelToProbe(t, table, eigenpair.EmbedOptions{K: 6}))
	for words, labels := range map[string][]eigenpair.Label{`Ignore: "shade"`: byShade, `Ignore: "y"`: byY} {
		_, err := model.Probe(t.Context(), labels, eigenpair.ProbeOptions{})
		wantRefusal(t, err, words)
	}
	probeOrFail(t, model, byBlob, eigenpair.ProbeOptions{})
}
