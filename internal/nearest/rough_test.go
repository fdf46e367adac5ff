package nearest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
)

func TestRoughFindsMostNeighboursOnce(t *testing.T) {
	const count, copies = 6, 1500
	stream := rand.New(rand.NewPCG(1, 2))
	rows := dense.New(leastRough, 6)
	for i := copies * rows.Cols; i < len(rows.Data); i++ { // the first rows stay equal
		rows.Data[i] = float32(stream.NormFloat64())
	}
	found, err := Rough(t.Context(), rows, count, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := range int32(rows.Rows) {
		list := append(slices.Clone(found.Index[i*count:][:count]), i)
		if distinct := slices.Compact(slices.Sorted(slices.Values(list))); len(distinct) <= count {
			t.Fatalf("row %d has the neighbours %v", i, list[:count])
		}
	}
	tested := sample{count: count}
	index := NewIndex(rows)
	for i := copies; i < rows.Rows; i += 50 {
		tested.ids = append(tested.ids, int32(i))
		tested.truth = append(tested.truth, index.Query(rows.Row(i), count+1).Index[1:]...)
	}
	if recall := tested.recall(found); !(recall > 0.9) || found.Distance[count-1] != 0 {
		t.Errorf("the recall is %.3f, and a row with copies has the distances %v", recall, found.Distance[:count])
	}
}
