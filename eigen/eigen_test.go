package eigen_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/eigen"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
)

// A matrix is an operator with all of its entries.
type matrix struct{ blas32.General }

func (m matrix) Size() int { return m.Rows }

func (m matrix) Apply(dst, src []float32, width int) {
	block := func(data []float32) blas32.General {
		return blas32.General{Rows: m.Rows, Cols: width, Stride: width, Data: data}
	}
	blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, m.General, block(src), 0, block(dst))
}

func widened(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

// withSpectrum returns Q·diag(value)·Qᵀ for a random rotation Q.
func withSpectrum(n int, value func(i float64) float64) matrix {
	stream := rand.New(rand.NewPCG(1, 2))
	var qr mat.QR
	var q, a mat.Dense
	a.Apply(func(_, _ int, _ float64) float64 { return stream.NormFloat64() }, mat.NewDense(n, n, nil))
	qr.Factorize(&a)
	qr.QTo(&q)
	a.Apply(func(_, j int, entry float64) float64 { return entry * value(float64(j)) }, &q)
	a.Mul(&a, q.T())
	m := matrix{blas32.General{Rows: n, Cols: n, Stride: n, Data: make([]float32, n*n)}}
	for i := range m.Data {
		m.Data[i] = float32(a.At(min(i/n, i%n), max(i/n, i%n)))
	}
	return m
}

// oracle returns the matrix in float64, its eigenvalues by gonum with the largest first, and its norm.
func (m matrix) oracle(t *testing.T) (a *mat.SymDense, values []float64, norm float64) {
	a = mat.NewSymDense(m.Rows, widened(m.Data))
	var decomposition mat.EigenSym
	if !decomposition.Factorize(a, false) {
		t.Fatal("gonum did not converge")
	}
	values = decomposition.Values(nil)
	slices.Reverse(values)
	return a, values, max(values[0], -values[m.Rows-1])
}

// wantEigenpairs checks the values, that the vectors are orthonormal, and that the residuals are true ones.
func wantEigenpairs(t *testing.T, m matrix, result *eigen.Result, k int, tolerance float64) {
	t.Helper()
	a, values, norm := m.oracle(t)
	v := mat.NewDense(m.Rows, k, widened(result.Vectors))
	var image, gram mat.Dense
	image.Mul(a, v)
	gram.Mul(v.T(), v)
	gram.Sub(&gram, mat.NewDiagDense(k, slices.Repeat([]float64{1}, k)))
	if worst := max(mat.Max(&gram), -mat.Min(&gram)); !(worst <= 1e-5) {
		t.Errorf("the vectors are %g from orthonormal", worst)
	}
	for j, value := range result.Values[:k] {
		var difference mat.VecDense
		difference.AddScaledVec(image.ColView(j), -value, v.ColView(j))
		residual := difference.Norm(2)
		if !(math.Abs(value-values[j]) <= tolerance*norm) {
			t.Errorf("eigenvalue %d is %g, want %g", j, value, values[j])
		}
		rounding := 1e-6 * norm
		if !(residual <= tolerance*norm+rounding && math.Abs(residual-result.Residuals[j]) <= rounding) {
			t.Errorf("residual %d is %g, reported as %g, for the norm %g", j, residual, result.Residuals[j], norm)
		}
	}
}

func indefinite(i float64) float64 { return 1 - i/30 }

func fastDecay(i float64) float64 { return math.Pow(10, -i) }

func TestTopMatchesGonum(t *testing.T) {
	spectra := map[string]func(i float64) float64{
		"indefinite":         indefinite,
		"negative definite":  func(i float64) float64 { return -1 - i },
		"zero":               func(float64) float64 { return 0 },
		"identity":           func(float64) float64 { return 1 },
		"minus identity":     func(float64) float64 { return -1 },
		"rank three":         func(i float64) float64 { return max(0, 3-i) },
		"negative low rank":  func(i float64) float64 { return min(0, i-3) },
		"repeated five-fold": func(i float64) float64 { return -math.Floor(i / 5) },
		"wide plateau":       func(i float64) float64 { return min(0, 50-i) },
		"fast decay":         fastDecay,
		"one giant":          func(i float64) float64 { return max(1000*(1-i), 1/(1+i)) },
		"far from zero":      func(i float64) float64 { return 1000 - i },
	}
	for _, scale := range []float64{1e-20, 1e-8, 1e8, 1e20} {
		spectra[fmt.Sprint("scaled by ", scale)] = func(i float64) float64 { return scale * indefinite(i) }
	}
	for name, value := range spectra {
		for _, size := range [][2]int{{1, 1}, {7, 7}, {80, 1}, {80, 12}} {
			t.Run(fmt.Sprintf("%s, %d of %d", name, size[1], size[0]), func(t *testing.T) {
				wantTop(t, withSpectrum(size[0], value), size[1])
			})
		}
	}
}

func wantTop(t *testing.T, m matrix, k int) {
	t.Helper()
	result, err := eigen.Top(t.Context(), m, k, eigen.Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantEigenpairs(t, m, result, k, 1e-4)
}

func TestTopOnEveryKernelPath(t *testing.T) {
	// On the second, the first round converges at once, with a block that is nearly dependent.
	for _, m := range []matrix{withSpectrum(80, indefinite), withSpectrum(120, fastDecay)} {
		kerneltest.EachPath(t, func(t *testing.T) { wantTop(t, m, 12) })
	}
}

func TestAnUnreachableToleranceGivesTheBestIterate(t *testing.T) {
	m := withSpectrum(80, func(i float64) float64 { return 50 * indefinite(i) })
	result, err := eigen.Top(t.Context(), m, 4, eigen.Options{Tolerance: 1e-14})
	stalled, ok := errors.AsType[*eigen.ConvergenceError](err)
	if !ok || result != nil || !(slices.Max(stalled.Best.Residuals) > stalled.Tolerance) {
		t.Fatalf("got %v and %v, want only a ConvergenceError", result, err)
	}
	wantEigenpairs(t, m, stalled.Best, 4, 1e-5)
}

// A meddled operator passes each product, with its number from 1, to a function.
type meddled struct {
	eigen.Operator
	products int
	meddle   func(product int, dst []float32)
}

func (m *meddled) Apply(dst, src []float32, width int) {
	m.Operator.Apply(dst, src, width)
	m.products++
	m.meddle(m.products, dst)
}

func TestTopStopsOnBadProductsAndOnCancellation(t *testing.T) {
	for _, from := range []int{1, 20, 45, 60} {
		for _, bad := range []float64{math.NaN(), math.Inf(1)} {
			spoil := func(product int, dst []float32) {
				if product >= from {
					dst[0] = float32(bad)
				}
			}
			result, err := eigen.Top(t.Context(), &meddled{Operator: ring(500), meddle: spoil}, 3, eigen.Options{})
			if err == nil {
				t.Errorf("%g from product %d on: got %v and no error", bad, from, result.Values)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, err := eigen.Top(ctx, &meddled{Operator: ring(500), meddle: func(product int, _ []float32) {
			if product == from {
				cancel()
			}
		}}, 3, eigen.Options{})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled at product %d: got %v", from, err)
		}
	}
}

func TestTopRefusesBadArguments(t *testing.T) {
	for _, c := range []struct {
		k         int
		tolerance float64
	}{{0, 0}, {11, 0}, {1, -1}, {1, math.NaN()}} {
		if _, err := eigen.Top(t.Context(), ring(10), c.k, eigen.Options{Tolerance: c.tolerance}); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

func TestTheSeedDecidesTheResult(t *testing.T) {
	vectors := func(seed uint64) []float32 {
		result, err := eigen.Top(t.Context(), ring(200), 3, eigen.Options{Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		return result.Vectors
	}
	if first := vectors(1); !slices.Equal(first, vectors(1)) || slices.Equal(first, vectors(2)) {
		t.Error("want the same vectors for the same seed only")
	}
}

// A residual of 1e-4 says nothing on this ring, whose top eigenvalues are 1e-5 of its norm apart.
func TestCloseEigenvaluesGiveTheRightSpanOrSaySo(t *testing.T) {
	const n = 1200
	result, err := eigen.Top(t.Context(), ring(n), 3, eigen.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// The span is that of the constant, a cosine and a sine. The last two have one eigenvalue.
	for j := range 3 {
		var constant, cosine, sine, square float64
		for i := range n {
			value, angle := float64(result.Vectors[3*i+j]), 2*math.Pi*float64(i)/n
			constant += value
			cosine += value * math.Cos(angle)
			sine += value * math.Sin(angle)
			square += value * value
		}
		inside := (constant*constant + 2*cosine*cosine + 2*sine*sine) / n
		if !(square-inside < 0.02*0.02) {
			t.Errorf("vector %d is off the span by a sine of %g", j, math.Sqrt(square-inside))
		}
	}
	if !(result.Angle < 0.05) || !slices.Equal(result.Ambiguous, []int{1, 2}) {
		t.Errorf("the angle is %g, and the ambiguous columns are %v", result.Angle, result.Ambiguous)
	}
	if split, err := eigen.Top(t.Context(), ring(n), 2, eigen.Options{}); err != nil || !(split.Angle > 0.5) {
		t.Errorf("for a k that splits equal eigenvalues, got no large angle (%v)", err)
	}
}
