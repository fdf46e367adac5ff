package lanczos

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/eigenpair/eigenpair/internal/random"
)

// diagonal returns the operator with these eigenvalues. A Gaussian start has no preferred
// basis, so that is as general as any.
func diagonal(n int, value func(i int) float64) Operator {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return Operator{Size: n, Apply: func(dst, src []float64) {
		for i, value := range values {
			dst[i] = value * src[i]
		}
	}}
}

func ceilingOf(t *testing.T, a Operator, doubt, tolerance float64, seed int) float64 {
	t.Helper()
	ceiling, err := Ceiling(t.Context(), a, doubt, tolerance, random.NewKey(uint64(seed), "test"), func(_, _ int64) {})
	if err != nil {
		t.Fatal(err)
	}
	return ceiling
}

func TestCeilingIsAboveTheTopAndNearIt(t *testing.T) {
	const n, tolerance = 1000, 1e-3
	for name, value := range map[string]func(i int) float64{ // each is largest at 0
		"even":             func(i int) float64 { return 0.5 - 1.5*float64(i)/n },
		"dense at the top": func(i int) float64 { return 0.9 * math.Cos(math.Pi*float64(i)/n) },
		"one just above":   func(i int) float64 { return 0.503 - 0.003*float64(min(i, 1)) - float64(i/500) },
		"all negative":     func(i int) float64 { return -0.3 - 0.7*float64(i)/n },
		"constant":         func(int) float64 { return -1 },
		"zero":             func(int) float64 { return 0 },
		"up to 1":          func(i int) float64 { return 1 - 2*float64(i)/n },
		"far outliers":     func(i int) float64 { return -1 + math.Pow(0.7, float64(i)) },
	} {
		for seed := range 3 {
			got := ceilingOf(t, diagonal(n, value), 1e-9, tolerance, seed)
			if top := value(0); !(got >= top && got <= top+tolerance) {
				t.Errorf("%s: the ceiling is %g and the top %g", name, got, top)
			}
		}
	}
}

// One eigenvalue hides above a bulk. That is the worst case, in which all the doubt is used.
func TestCeilingFailsAsOftenAsItsDoubt(t *testing.T) {
	const n, runs = 200, 1000
	const doubt, top = 0.2, 0.6
	a := diagonal(n, func(i int) float64 { return top - float64(min(i, 1))*(0.1+float64(i)/1e5) })
	misses := 0
	for seed := range runs {
		if ceilingOf(t, a, doubt, 0.09, seed) < top {
			misses++
		}
	}
	if deviation := math.Sqrt(runs * doubt * (1 - doubt)); math.Abs(float64(misses)-doubt*runs) > 3*deviation {
		t.Errorf("%d misses in %d runs, want about the fraction %g", misses, runs, doubt)
	}
}

func TestCeilingStaysInTheSubspace(t *testing.T) {
	a := diagonal(300, func(i int) float64 { return 1 - float64(i)/200 })
	a.Confine = func(v []float64) { clear(v[:100]) }
	if got := ceilingOf(t, a, 1e-9, 1e-4, 0); !(got >= 0.5 && got <= 0.5001) {
		t.Errorf("the ceiling is %g, want 0.5", got)
	}
}

func TestRitzValuesFindBothEndsUnlessCancelled(t *testing.T) {
	a, key := diagonal(100, func(i int) float64 { return float64(i) }), random.NewKey(0, "test")
	values, err := RitzValues(t.Context(), a, 70, key)
	if err != nil || len(values) != 70 || !(math.Abs(values[0]-99)+math.Abs(values[69]) < 1e-6) {
		t.Errorf("got %v and %v, want 70 values from 99 to 0", values, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := RitzValues(ctx, a, 70, key); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v after cancelling", err)
	}
}
