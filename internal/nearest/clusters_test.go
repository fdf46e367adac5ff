package nearest

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// missing marks 30% of the values in two columns as some programs do.
func missing(r *rand.Rand, _, j int) float64 {
	if j < 2 && r.Float64() < 0.3 {
		return -99999
	}
	return r.NormFloat64()
}

// crowded holds data in which many rows lie together.
var crowded = map[string]distribution{
	"equal":   gaussian(0),
	"missing": missing,
	"copies among others": func(r *rand.Rand, i, _ int) float64 {
		return []float64{1, 5, r.NormFloat64()}[i%3]
	},
	"clusters within a cluster": func(r *rand.Rand, i, j int) float64 {
		return []float64{1e9 * float64(i%2), 1e4 * float64(i%4), r.NormFloat64()}[min(j, 2)]
	},
}

func TestClustersGetTheirOwnFramesAndChangeNoResult(t *testing.T) {
	for name, data := range crowded {
		t.Run(name, func(t *testing.T) {
			rows := data.draw(1, 6*blockSize, 4)
			x := NewIndex(rows)
			if len(x.parts) < 2 {
				t.Fatal("no cluster was found")
			}
			for _, count := range []int{3, 2 * blockSize} {
				got, err := x.queryEach(t.Context(), 24, count, nil, x.member)
				wantNeighbors(t, got, err, bruteForce(rows, rows.RowRange(0, 24), count, true))
				queries := data.draw(2, 12, 4)
				queries.Row(0)[1] = 1e6
				got, err = x.QueryAll(t.Context(), queries, count, nil)
				wantNeighbors(t, got, err, bruteForce(rows, queries, count, false))
			}
		})
	}
}

// BenchmarkCrowded should show no data to be much slower than "gaussian".
func BenchmarkCrowded(b *testing.B) {
	for _, n := range []int{30_000, 300_000} {
		for _, name := range []string{"gaussian", "equal", "missing"} {
			b.Run(fmt.Sprint(n, " ", name), func(b *testing.B) {
				data, ok := crowded[name]
				if !ok {
					data = gaussian(1)
				}
				rows := data.draw(1, n, 8)
				for b.Loop() {
					if _, _, err := Find(b.Context(), rows, 10, 1, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkManyNeighbors(b *testing.B) {
	x := NewIndex(gaussian(1).draw(1, 1_000_000, 16))
	for _, count := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				x.Query(x.rows.Row(0), count)
			}
		})
	}
}
