package kernel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
)

func TestFlatKernelsAgreeWithBLAS(t *testing.T) {
	kerneltest.EachPath(t, func(t *testing.T) {
		rng, blas := rand.New(rand.NewPCG(4, 4)), blas64.Implementation()
		for n := range 35 {
			x, y := make([]float64, n+1), make([]float64, n+1) // the last entries are guards
			for i := range x {
				x[i], y[i] = rng.NormFloat64(), rng.NormFloat64()
			}
			if got, want := kernel.Dot(x[:n], y), blas.Ddot(n, x, 1, y, 1); !(math.Abs(got-want) < 1e-12) {
				t.Fatalf("Dot of %d entries is %g, want %g", n, got, want)
			}
			wantX, wantY := slices.Clone(x), slices.Clone(y)
			blas.Daxpy(n, -1.5, wantX, 1, wantY, 1)
			blas.Drot(n, wantX, 1, wantY, 1, 0.6, 0.8)
			kernel.AddScaled(y, -1.5, x[:n])
			kernel.Rotate(x[:n], y, 0.6, 0.8)
			if !floats.EqualApprox(x, wantX, 1e-12) || !floats.EqualApprox(y, wantY, 1e-12) {
				t.Fatalf("AddScaled and Rotate on %d entries give %v, %v; want %v, %v", n, x, y, wantX, wantY)
			}
		}
	})
}

func TestAddScaled32ChangesOnlyItsEntries(t *testing.T) {
	kerneltest.EachPath(t, func(t *testing.T) {
		for n := range 50 {
			x, y, want := make([]float32, n), make([]float32, n+1), make([]float32, n+1)
			for i := range x {
				x[i], y[i], want[i] = float32(i+1), float32(i*i), float32(i*i)-1.5*float32(i+1)
			}
			if kernel.AddScaled32(y, -1.5, x); !slices.Equal(y, want) {
				t.Fatalf("%d entries give %v, want %v", n, y, want)
			}
		}
	})
}

func TestFirstAboveFindsEveryPosition(t *testing.T) {
	kerneltest.EachPath(t, func(t *testing.T) {
		const n = 53
		for want := range n + 1 {
			values := slices.Repeat([]float32{1, float32(math.NaN()), -4}, n)
			values[want], values[want+7] = 1.5, 9
			if got := kernel.FirstAbove(values[:n], 1); got != want {
				t.Errorf("got %d, want %d", got, want)
			}
		}
	})
}
