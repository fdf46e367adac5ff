package nearest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// surface is a curved sheet of two dimensions.
func surface(_ *rand.Rand, i, j int) float64 {
	r := rand.New(rand.NewPCG(uint64(i), 1))
	return math.Sin(float64(j%5)*r.Float64() + float64(j%7)*r.Float64() + float64(j))
}

func TestApproximateRecallIsHonest(t *testing.T) {
	const n, count = 4000, 5
	for name, rows := range map[string]dense.Matrix{
		"separate clusters":    mixture(20, 10).draw(1, n, 12),
		"overlapping clusters": mixture(20, 1).draw(1, n, 6),
		"tight clusters":       mixture(20, 1e5).draw(1, n, 4),
		"one Gaussian":         gaussian(1e30).draw(1, n, 4),
		"surface":              distribution(surface).draw(1, n, 12),
		"missing values":       distribution(missing).draw(1, n, 4),
		"repeated rows":        awkward["ties"].draw(1, n, 8),
	} {
		t.Run(name, func(t *testing.T) {
			found, reported, err := approximate(t.Context(), rows, count, 1, nil)
			if err != nil || !(reported >= minRecall) {
				t.Fatalf("the recall is %g (error %v)", reported, err)
			}
			exact, err := Exact(t.Context(), rows, count, nil)
			if err != nil {
				t.Fatal(err)
			}
			hits := 0
			for i, neighbor := range found.Index {
				row := i / count
				distance := float32(squaredDistance(rows.Row(row), rows.Row(int(neighbor))))
				repeated := int(neighbor) == row || slices.Contains(found.Index[row*count:i], neighbor)
				if repeated || found.Distance[i] != distance {
					t.Fatalf("row %d has the neighbour %d twice, or at a wrong distance", row, neighbor)
				}
				if slices.Contains(exact.Index[row*count:][:count], neighbor) {
					hits++
				}
			}
			actual := float64(hits) / (n * count)
			if !(actual >= minRecall && math.Abs(actual-reported) <= 0.01) {
				t.Errorf("the recall is %g, and was reported as %g", actual, reported)
			}
		})
	}
}

// Along a line, ignoring all borders would still give a recall of 0.97, and a graph in pieces.
func TestCheapBordersAreCrossed(t *testing.T) {
	_, recall, err := approximate(t.Context(), gaussian(1).draw(1, 10_000, 1), 2, 1, nil)
	if err != nil || !(recall >= 0.998) {
		t.Errorf("the recall is %g (error %v)", recall, err)
	}
}

func TestApproximateDeclinesHardData(t *testing.T) {
	for name, rows := range map[string]dense.Matrix{
		"many dimensions": gaussian(1).draw(1, 1000, 40),
		"one point":       gaussian(0).draw(1, 300, 2),
	} {
		if _, recall, err := approximate(t.Context(), rows, 5, 1, nil); err != nil || recall != 0 {
			t.Errorf("%s: the recall is %g (error %v), want no search", name, recall, err)
		}
	}
}

func TestRowAloneInItsCellVisitsOthers(t *testing.T) {
	const count = 5
	rows := gaussian(1).draw(1, 1000, 2)
	rows.Row(0)[0] = 1e6
	p, err := newPartition(t.Context(), rows, count, rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		t.Fatal(err)
	}
	if size := p.homeCell(0).rows.Rows; size != 1 {
		t.Fatalf("the outlier's cell has %d rows", size)
	}
	found, err := p.search(t.Context(), count, math.SmallestNonzeroFloat32, nil)
	want := bruteForce(rows, rows.RowRange(0, 1), count, true)
	wantNeighbors(t, Neighbors{count, found.Index[:count], found.Distance[:count]}, err, want)
}

func TestFindIsExactOnFewRows(t *testing.T) {
	rows := gaussian(1).draw(1, 100, 3)
	found, recall, err := Find(t.Context(), rows, 3, 1, nil)
	wantNeighbors(t, found, err, bruteForce(rows, rows, 3, true))
	if !math.IsNaN(recall) {
		t.Errorf("the recall is %g, want NaN", recall)
	}
}

// BenchmarkFind also times an exact search for a sample of the rows, and extrapolates.
func BenchmarkFind(b *testing.B) {
	const n, cols = 1_000_000, 32
	const count, sampled = 10, 10 * blockSize
	for name, data := range map[string]distribution{
		"separate": mixture(100, 4), "overlapping": mixture(100, 1), "gaussian": gaussian(1), "surface": surface,
	} {
		b.Run(name, func(b *testing.B) {
			rows := data.draw(1, n, cols)
			x := NewIndex(rows)
			start := time.Now()
			if _, err := x.queryEach(b.Context(), sampled, count, nil, x.member); err != nil {
				b.Fatal(err)
			}
			exactSeconds := time.Since(start).Seconds() * n / sampled
			for b.Loop() {
				_, recall, err := Find(b.Context(), rows, count, 1, nil)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(recall, "recall")
			}
			b.ReportMetric(exactSeconds*float64(b.N)/b.Elapsed().Seconds(), "speedup")
		})
	}
}
