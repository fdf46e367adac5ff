package nearest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
)

// A distribution gives the value at row i and column j.
type distribution func(r *rand.Rand, i, j int) float64

func (d distribution) draw(seed uint64, n, cols int) dense.Matrix {
	r := rand.New(rand.NewPCG(seed, 0))
	rows := dense.New(n, cols+1).ColRange(0, cols) // not contiguous
	for i := range n {
		for j := range cols {
			rows.Row(i)[j] = float32(d(r, i, j))
		}
	}
	return rows
}

func gaussian(deviation float64) distribution {
	return func(r *rand.Rand, _, _ int) float64 { return deviation * r.NormFloat64() }
}

// mixture has unit Gaussians whose centres have the given deviation.
func mixture(components int, spread float64) distribution {
	centres := gaussian(spread).draw(99, components, 64)
	return func(r *rand.Rand, i, j int) float64 { return float64(centres.Row(i % components)[j]) + r.NormFloat64() }
}

func timestamps(r *rand.Rand, i, j int) float64 {
	if j == 0 {
		return 1.7e9 + 1e7*float64(i%13)
	}
	return r.NormFloat64()
}

// awkward holds data on which |a|² − 2ab + |b|² goes wrong in float32.
var awkward = map[string]distribution{
	"gaussian":       gaussian(1),
	"huge":           gaussian(1e30),
	"tiny":           gaussian(1e-30),
	"subnormal":      gaussian(1e-43),
	"constant":       gaussian(0),
	"tight clusters": mixture(5, 1e5),
	"loose clusters": mixture(5, 300),
	"timestamps":     timestamps,
	"ties":           func(r *rand.Rand, _, _ int) float64 { return float64(r.IntN(2)) },
	"extremes":       func(r *rand.Rand, _, _ int) float64 { return math.MaxFloat32 * (2*r.Float64() - 1) },
	"mixed sizes":    func(r *rand.Rand, i, _ int) float64 { return r.NormFloat64() * math.Pow10(i%8*10-35) },
}

// bruteForce sorts all the float64 distances. With skipSelf, query i is row i.
func bruteForce(rows, queries dense.Matrix, count int, skipSelf bool) Neighbors {
	want := newNeighbors(0, count)
	distances := make([]float64, rows.Rows)
	for q := range queries.Rows {
		var order []int32
		query := queries.Row(q)
		for i := range rows.Rows {
			distances[i] = squaredDistance(query, rows.Row(i))
			if !skipSelf || i != q {
				order = append(order, int32(i))
			}
		}
		slices.SortFunc(order, func(a, b int32) int {
			return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
		})
		for _, i := range order[:count] {
			want.Index, want.Distance = append(want.Index, i), append(want.Distance, float32(distances[i]))
		}
	}
	return want
}

func wantNeighbors(t *testing.T, got Neighbors, err error, want Neighbors) {
	t.Helper()
	if err != nil || got.Count != want.Count || len(got.Index) != len(want.Index) {
		t.Errorf("got %d neighbours, %d each (error %v), want %d, %d each",
			len(got.Index), got.Count, err, len(want.Index), want.Count)
		return
	}
	for i, distance := range want.Distance {
		if got.Index[i] != want.Index[i] || got.Distance[i] != distance {
			t.Errorf("query %d, rank %d: got row %d at %g, want row %d at %g",
				i/want.Count, i%want.Count, got.Index[i], got.Distance[i], want.Index[i], distance)
			return
		}
	}
}

func TestSquaredDistance(t *testing.T) {
	for _, unit := range []float32{1, 0x1p100, 0x1p-140} {
		var a, b []float32
		for n := range 12 {
			want := float64(n*(n+1)*(2*n+1)/6) * float64(unit) * float64(unit) // 1² + … + n²
			if got := squaredDistance(a, b); got != want {
				t.Errorf("%d columns in units of %g: got %g, want %g", n, unit, got, want)
			}
			a, b = append(a, float32(n*n)*unit), append(b, float32(n*n+n+1)*unit)
		}
	}
}

func TestExactOnAwkwardData(t *testing.T) {
	for name, data := range awkward {
		for _, cols := range []int{3, minSymmetricCols + 1} {
			t.Run(fmt.Sprint(name, " ", cols), func(t *testing.T) {
				rows := data.draw(1, blockSize+21, cols)
				got, err := Exact(t.Context(), rows, 7, nil)
				wantNeighbors(t, got, err, bruteForce(rows, rows, 7, true))
			})
		}
	}
}

func TestScoresBoundDistances(t *testing.T) {
	kerneltest.EachPath(t, testScoresBoundDistances)
}

func testScoresBoundDistances(t *testing.T) {
	for name, data := range awkward {
		for _, cols := range []int{1, 5, 64} {
			x, w := NewIndex(data.draw(2, 60, cols)), new(workspace)
			searches := newSearches(x.rows.Rows, 1, x.member)
			scores := x.score(w, x.encode(w, searches), 0)
			for i, s := range searches {
				for j, score := range scores.Row(i) {
					if floor := x.frame.floor(squaredDistance(s.query, x.rows.Row(j))); !(score > floor) {
						t.Fatalf("%s, %d columns: rows %d and %d score %g, not above %g",
							name, cols, i, j, score, floor)
					}
				}
			}
		}
	}
}

// Results would be right even if every pair passed, only very slowly.
func TestScreenIsSharpBesideAnOutlier(t *testing.T) {
	rows := gaussian(1).draw(3, 100, 8)
	rows.Row(0)[0] = 1e20
	x, w := NewIndex(rows), new(workspace)
	scores := x.score(w, x.encode(w, newSearches(2, 1, x.member)), 0)
	for j := 2; j < rows.Rows; j++ {
		if !(scores.Row(1)[j] <= x.frame.floor(0.999*squaredDistance(rows.Row(1), rows.Row(j)))) {
			t.Fatalf("row %d passes for 0.1%% nearer than it is", j)
		}
	}
}

func TestExactAtEverySize(t *testing.T) {
	for _, n := range []int{0, 1, 2, 17, blockSize} {
		for _, cols := range []int{0, 1, minSymmetricCols} {
			rows := gaussian(1).draw(4, n, cols)
			got, err := Exact(t.Context(), rows, 20, nil)
			wantNeighbors(t, got, err, bruteForce(rows, rows, max(0, min(20, n-1)), true))
		}
	}
}

func TestQueries(t *testing.T) {
	rows := gaussian(1e-3).draw(5, 2*blockSize+5, 6)
	queries := gaussian(1e-3).draw(6, blockSize+3, 6)
	copy(queries.Row(0), rows.Row(9))
	queries.Row(1)[2] = 1e35 // overflows the index's frame
	x, want := NewIndex(rows), bruteForce(rows, queries, 4, false)
	got, err := x.QueryAll(t.Context(), queries, 4, nil)
	wantNeighbors(t, got, err, want)

	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			own := Neighbors{4, want.Index[4*i:][:4], want.Distance[4*i:][:4]}
			wantNeighbors(t, x.Query(queries.Row(i), 4), nil, own)
		})
	}
	callers.Wait()
	if got := x.Query(queries.Row(0), 1e6); got.Count != rows.Rows {
		t.Errorf("got %d neighbours among %d rows", got.Count, rows.Rows)
	}
}

// methods holds one run of each way to search.
var methods = map[string]func(ctx context.Context, progress Progress) (Neighbors, error){
	"narrow": func(ctx context.Context, progress Progress) (Neighbors, error) {
		return Exact(ctx, awkward["ties"].draw(7, 3*blockSize, 12), 5, progress)
	},
	"symmetric": func(ctx context.Context, progress Progress) (Neighbors, error) {
		return Exact(ctx, awkward["ties"].draw(7, 3*blockSize, minSymmetricCols), 5, progress)
	},
	"approximate": func(ctx context.Context, progress Progress) (Neighbors, error) {
		found, _, err := approximate(ctx, gaussian(1).draw(7, 2000, 3), 5, 1, progress)
		return found, err
	},
}

func TestThreadsChangeNothingAndProgressEnds(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, method := range methods {
		runtime.GOMAXPROCS(1)
		want, _ := method(t.Context(), nil)
		runtime.GOMAXPROCS(7)
		var fraction float64
		got, err := method(t.Context(), func(done, total int64) {
			if float64(done)/float64(total) <= fraction {
				t.Errorf("%s: progress goes from %g to %d of %d", name, fraction, done, total)
			}
			fraction = float64(done) / float64(total)
		})
		if err != nil || fraction != 1 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the result differs, or progress ends at %g (error %v)", name, fraction, err)
		}
	}
}

func TestCancellation(t *testing.T) {
	for name, method := range methods {
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := method(ctx, func(_, _ int64) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got error %v", name, err)
		}
		cancel()
	}
}

func BenchmarkExact(b *testing.B) {
	const n = 20_000
	for _, cols := range []int{4, 32, minSymmetricCols - 1, minSymmetricCols, 128, 784} {
		b.Run(fmt.Sprint(cols, " columns"), func(b *testing.B) {
			rows := gaussian(1).draw(1, n, cols)
			for b.Loop() {
				if _, err := Exact(b.Context(), rows, 10, nil); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/(n*n), "ns/pair")
		})
	}
}

func BenchmarkQuery(b *testing.B) {
	x, query := NewIndex(gaussian(1).draw(1, 100_000, 32)), gaussian(1).draw(2, 1, 32).Row(0)
	for b.Loop() {
		x.Query(query, 10)
	}
}
