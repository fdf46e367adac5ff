package nearest

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestATreeFindsWhatBruteForceDoes(t *testing.T) {
	const n, checked = 3*blockSize + 7, 30
	for name, d := range awkward {
		for _, cols := range []int{1, 3, 9} {
			rows, queries := d.draw(1, n, cols), d.draw(2, 2*blockSize+1, cols)
			count := []int{1, 10, maxSorted + 1}[(len(name)+cols/2)%3]
			first := func(found Neighbors) Neighbors {
				return Neighbors{count, found.Index[:checked*count], found.Distance[:checked*count]}
			}
			t.Run(name, func(t *testing.T) {
				got, err := searchTree(t.Context(), rows, nil, count, nil)
				wantNeighbors(t, first(got), err, bruteForce(rows, rows.RowRange(0, checked), count, true))
				got, err = searchTree(t.Context(), rows, &queries, count, nil)
				wantNeighbors(t, first(got), err, bruteForce(rows, queries.RowRange(0, checked), count, false))
			})
		}
	}
}

func TestATreeFindsMoreRowsThanALeafHolds(t *testing.T) {
	for _, cols := range []int{2, 9} {
		rows := gaussian(1).draw(1, 2*blockSize+1, cols)
		got, err := searchTree(t.Context(), rows, nil, blockSize+9, nil)
		wantNeighbors(t, got, err, bruteForce(rows, rows, blockSize+9, true))
	}
}

func TestWideRowsAreJoinedBandByBand(t *testing.T) {
	rows := gaussian(1).draw(1, 9*blockSize+5, minSymmetricCols)
	got, err := Exact(t.Context(), rows, 5, nil)
	x := NewIndex(rows)
	want, _ := x.queryEach(t.Context(), rows.Rows, 5, nil, x.member)
	wantNeighbors(t, got, err, want)
}

func TestSelectLeast(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		keys, values := make([]float32, 2+r.IntN(40)), []int32{}
		for i := range keys {
			keys[i] = float32(r.IntN(12))
			values = append(values, int32(keys[i]))
		}
		count := 1 + r.IntN(len(keys)-1)
		selectLeast(keys, values, count)
		keysMix := slices.Max(keys[:count]) > slices.Min(keys[count:])
		if keysMix || slices.Max(values[:count]) > slices.Min(values[count:]) {
			t.Fatalf("the first %d of %v and %v are not the least", count, keys, values)
		}
	}
}

func BenchmarkNarrowRows(b *testing.B) {
	rows := gaussian(1).draw(1, 100_000, 3)
	for b.Loop() {
		if _, err := Exact(b.Context(), rows, 10, nil); err != nil {
			b.Fatal(err)
		}
	}
}
