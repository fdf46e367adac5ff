package posterior

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

func quiet(_, _ int64) {}

// cloud returns normal points, of which every other is moved by shift, and a row for each.
func cloud(n, d int, shift float64, seed uint64) (points dense.Matrix, rows []int32) {
	points, rng := dense.New(n, d), random.NewKey(seed, "cloud").Stream()
	for i := range n {
		for j := range d {
			points.Set(i, j, float32(rng.NormFloat64()+float64(i%2)*shift))
		}
		rows = append(rows, int32(i))
	}
	return points, rows
}

func mixtureOf(t *testing.T, points dense.Matrix, rows []int32, sigma float64) *Mixture {
	t.Helper()
	m, err := New(points, rows, sigma)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// byBayes is the posterior from its definition.
func byBayes(points dense.Matrix, rows []int32, sigma float64, x []float32) []float64 {
	masses, total := make([]float64, points.Rows), 0.0
	for _, point := range rows {
		square := 0.0
		for j, value := range points.Row(int(point)) {
			square += (float64(x[j]) - float64(value)) * (float64(x[j]) - float64(value))
		}
		masses[point] += math.Exp(-square / (2 * sigma * sigma))
		total += math.Exp(-square / (2 * sigma * sigma))
	}
	for i := range masses {
		masses[i] /= total
	}
	return masses
}

// With the second shift, float32 products would get every posterior wrong.
func TestExpectFollowsBayesRule(t *testing.T) {
	for _, shift := range []float64{2, 20_000} {
		points, rows := cloud(200, 5, shift, 1)
		rows = append(rows, 7, 7, 8)
		queries, _ := cloud(100, 5, shift, 2)
		indicators := dense.Convert[float32](dense.Identity(200))
		got, err := mixtureOf(t, points, rows, 0.7).Expect(t.Context(), queries, indicators, quiet)
		if err != nil {
			t.Fatal(err)
		}
		for q := range queries.Rows {
			for i, want := range byBayes(points, rows, 0.7, queries.Row(q)) {
				if !(math.Abs(float64(got.At(q, i))-want) < 1e-5) {
					t.Fatalf("shift %g: p(%d|%d) is %g, want %g", shift, i, q, got.At(q, i), want)
				}
			}
		}
	}
}

func TestSoftmaxCountsWhatItDrops(t *testing.T) {
	var p posterior
	softmax(&p, []float64{5, 5, -20, -21, -900, -900}, 5)
	want := (math.Exp(-25) + math.Exp(-26)) / 2
	kept := slices.Equal(p.points, []int32{0, 1, 5}) && float32(p.masses[2]) > 0
	if !kept || !(math.Abs(p.dropped/want-1) < 1e-9) {
		t.Errorf("got %+v, want %g dropped", p, want)
	}
}

func TestThinningKeepsMeansAndNearlyAllVariance(t *testing.T) {
	const n, trials = 1500, 2000
	const own = 3
	points, rows := cloud(n, 2, 0, 1)
	p := &posterior{points: rows, masses: byBayes(points, rows, 0.4, []float32{0.3, 0})}
	var s Sample
	for trial := range trials {
		before := len(s.Row)
		s.add(int32(trial), own, p, random.Key(trial))
		if len(s.Row)-before > MaxEntries || !slices.Contains(s.Row[before:], own) {
			t.Fatalf("a posterior has the points %v", s.Row[before:])
		}
	}
	if thinned := s.Thinned / trials; !(thinned >= 0.1 && thinned <= 0.9) {
		t.Fatalf("%g is thinned, and the test needs both large and small masses", thinned)
	}
	mean := make([]float64, n)
	sums, odd := make([]float64, trials), make([]float64, trials)
	for i, point := range s.Row {
		mean[point] += s.Weight(i) / trials
		sums[s.Col[i]] += s.Weight(i)
		odd[s.Col[i]] += s.Weight(i) * float64(point%2)
	}
	exactOdd := 0.0
	for i, mass := range p.masses {
		exactOdd += mass * float64(i%2)
		tolerance := 5*math.Sqrt(mass*grain/trials) + 2*grain/trials
		if !(math.Abs(mean[i]-mass) <= tolerance) {
			t.Errorf("point %d has the mean mass %g, want %g", i, mean[i], mass)
		}
	}
	lost := 0.0
	for trial, sum := range sums {
		lost += (odd[trial] - exactOdd) * (odd[trial] - exactOdd) / trials
		if !(math.Abs(sum-1) <= 1e-6) {
			t.Fatalf("a posterior sums to %g", sum)
		}
	}
	if variance := exactOdd * (1 - exactOdd); !(lost <= grain*variance) {
		t.Errorf("%g of the variance %g is lost", lost, variance)
	}
}

// Of two points 2σ apart, a view is nearer the wrong one with probability Φ(−1).
func TestViewsHaveTheRightNoise(t *testing.T) {
	const views = 10_000
	m := mixtureOf(t, dense.Wrap(2, 2, []float32{0, 0, 3.6, 4.8}), []int32{0, 1}, 3)
	s, err := m.Draw(t.Context(), views, 1, quiet)
	if err != nil {
		t.Fatal(err)
	}
	wrong := 0.0
	for i, point := range s.Row {
		if s.Weights[i] > 0.5 && point != s.Col[i]/views {
			wrong += 0.5 / views
		}
	}
	if want := math.Erfc(1/math.Sqrt2) / 2; !(math.Abs(wrong-want) <= 0.01) {
		t.Errorf("%g of the views mislead, want %g", wrong, want)
	}
	// Midway, the posterior is even on average. Wherever a query stands, its noise is the same.
	midway := dense.Wrap(8, 2, slices.Repeat([]float32{1.8, 2.4}, 8))
	means, err := m.ExpectOverViews(t.Context(), midway, dense.Wrap(2, 1, []float32{0, 1}), views, 1, quiet)
	if err != nil || !(math.Abs(float64(means.At(0, 0))-0.5) <= 0.02) || means.At(0, 0) != means.At(7, 0) {
		t.Errorf("got %v, %v", means.Data, err)
	}
}

func TestDrawIsTheSameOnAnyThreads(t *testing.T) {
	points, rows := cloud(300, 3, 1, 1)
	m := mixtureOf(t, points, rows, 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one, _ := m.Draw(t.Context(), 2, 1, quiet)
	runtime.GOMAXPROCS(5)
	many, _ := m.Draw(t.Context(), 2, 1, quiet)
	other, _ := m.Draw(t.Context(), 2, 2, quiet)
	if !reflect.DeepEqual(one, many) || reflect.DeepEqual(one, other) {
		t.Error("a sample must depend on its key, and on nothing else")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Draw(ctx, 2, 1, quiet); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestExtremes(t *testing.T) {
	points := dense.Wrap(3, 1, []float32{0, 1, 1e9})
	_, err := New(points, []int32{0, 1, 2}, 1)
	if far, ok := errors.AsType[*RadiusError](err); !ok || far.Point != 2 {
		t.Errorf("got %v", err)
	}
	near := points.RowRange(0, 2)
	queries := dense.Wrap(2, 1, []float32{math.MaxFloat32, -math.MaxFloat32})
	got, err := mixtureOf(t, near, []int32{0, 1}, 0.1).Expect(t.Context(), queries, near, quiet)
	if err != nil || !slices.Equal(got.Data, []float32{1, 0}) {
		t.Errorf("far queries gave %v, %v", got.Data, err)
	}
}

// The noise is such that a posterior spreads over most of the points.
func BenchmarkDraw(b *testing.B) {
	points, rows := cloud(4000, 784, 0, 1)
	m, err := New(points, rows, 16)
	for err == nil && b.Loop() {
		_, err = m.Draw(b.Context(), 2, 1, quiet)
	}
	if err != nil {
		b.Fatal(err)
	}
}
