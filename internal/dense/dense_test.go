package dense

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/kernel/kerneltest"
)

const guard = -777

// gaussian returns a random matrix inside a larger one that is full of guard values.
func gaussian[T kernel.Float](rng *rand.Rand, rows, cols int) (inner, outer Of[T]) {
	outer = Make[T](rows+2, cols+5)
	for i := range outer.Data {
		outer.Data[i] = guard
	}
	inner = outer.RowRange(1, rows+1).ColRange(2, cols+2)
	for i := range rows {
		for j := range cols {
			inner.Set(i, j, T(rng.NormFloat64()))
		}
	}
	return inner, outer
}

func oracle[T kernel.Float](m Of[T]) *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, Convert[float64](m).Data)
}

func product(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func expect[T kernel.Float](t *testing.T, what string, got Of[T], want mat.Matrix, tolerance float64) {
	t.Helper()
	for i := range got.Rows {
		for j, value := range got.Row(i) {
			if !(math.Abs(float64(value)-want.At(i, j)) <= tolerance) {
				t.Fatalf("%s, %d×%d: entry (%d, %d) is %g, want %g",
					what, got.Rows, got.Cols, i, j, value, want.At(i, j))
			}
		}
	}
}

func checkProducts[T kernel.Float](t *testing.T, tolerance float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range []struct{ rows, cols, depth int }{
		{1, 1, 1}, {8, 16, 3}, {9, 32, 130}, {13, 67, 20}, {200, 48, 7}, {5, 119, 260}, {17, 8, 4},
	} {
		rows, cols := shape.rows, shape.cols
		a, _ := gaussian[T](rng, rows, shape.depth)
		b, _ := gaussian[T](rng, shape.depth, cols)
		c, frame := gaussian[T](rng, rows, cols)
		want := product(oracle(a), oracle(b))
		Mul(c, a, b)
		expect(t, "Mul", c, want, tolerance)
		MulT(c, a.Transposed(), b)
		expect(t, "MulT", c, want, tolerance)
		expect(t, "Product", Product(a, b), want, tolerance)
		if kept := len(slices.DeleteFunc(frame.Data, func(v T) bool { return v == guard })); kept != rows*cols {
			t.Fatalf("%v: wrote outside the result", shape)
		}
	}
	x, _ := gaussian[T](rng, 2100, 37)
	y, _ := gaussian[T](rng, 2100, 16)
	b, _ := gaussian[T](rng, 37, 20)
	expect(t, "Gram", Gram(x, y), product(oracle(x).T(), oracle(y)), 10*tolerance)
	expect(t, "SymmetricGram", SymmetricGram(x, x), product(oracle(x).T(), oracle(x)), 10*tolerance)
	want := product(oracle(x), oracle(b))
	Transform(x, b)
	expect(t, "Transform", x.ColRange(0, 20), want, tolerance)
}

func TestProductsMatchGonum(t *testing.T) {
	kerneltest.EachPath(t, func(t *testing.T) {
		checkProducts[float32](t, 1e-4)
		checkProducts[float64](t, 1e-12)
	})
}

func TestSymmetricEigenMatchesGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	matrices := map[string]Matrix64{"zero": New64(5, 5), "identity": Identity(9)}
	for _, n := range []int{1, 2, 3, 16, 17, 20, 67} {
		full, _ := gaussian[float64](rng, n, n)
		full.MirrorLower()
		thin, _ := gaussian[float64](rng, 2, n)
		matrices[fmt.Sprint("indefinite ", n)], matrices[fmt.Sprint("rank two ", n)] = full, Gram(thin, thin)
	}
	kerneltest.EachPath(t, func(t *testing.T) {
		for name, a := range matrices {
			var reference mat.EigenSym
			if !reference.Factorize(mat.NewSymDense(a.Rows, a.Clone().Data), false) {
				t.Fatal("no reference")
			}
			want := reference.Values(nil)
			slices.Reverse(want)
			values, vectors := SymmetricEigen(a)
			expect(t, name, Wrap(a.Rows, 1, values), mat.NewVecDense(a.Rows, want), 1e-11)
			expect(t, name, Wrap(a.Rows, 1, SymmetricValues(a)), mat.NewVecDense(a.Rows, want), 1e-11)
			expect(t, name+": VᵀV", Gram(vectors, vectors), oracle(Identity(a.Rows)), 1e-13)
			expect(t, name+": VᵀAV", Gram(vectors, Product(a, vectors)), mat.NewDiagDense(a.Rows, want), 1e-11)
		}
	})
}

func TestWideFactorisationsHaveTheSameBitsAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	x, _ := gaussian[float64](rand.New(rand.NewPCG(7, 8)), 210, 203)
	gram := SymmetricGram(x, x)
	values, vectors := SymmetricEigen(gram)
	expect(t, "VᵀXᵀXV", Gram(Product(x, vectors), Product(x, vectors)), mat.NewDiagDense(x.Cols, values), 1e-10)
	runtime.GOMAXPROCS(3)
	valuesAgain, vectorsAgain := SymmetricEigen(SymmetricGram(x, x))
	if !slices.Equal(values, valuesAgain) || !slices.Equal(vectors.Data, vectorsAgain.Data) {
		t.Error("three threads give other eigenpairs than one")
	}
}

func TestSymmetricValuesSurviveExtremeScales(t *testing.T) {
	for _, scale := range []float64{1e-200, 1e200} {
		values := SymmetricValues(Wrap(2, 2, []float64{2 * scale, scale, scale, 2 * scale}))
		if !(math.Abs(values[0]/scale-3) < 1e-14 && math.Abs(values[1]/scale-1) < 1e-14) {
			t.Errorf("at the scale %g the eigenvalues are %v", scale, values)
		}
	}
}

func TestTridiagonalValuesEndsOnCouplingsAtRoundingLevel(t *testing.T) {
	for _, coupling := range []float64{0.6e-16, 1.1e-16, 2.3e-16, 5e-16, 1e-15} {
		for _, value := range TridiagonalValues([]float64{0.51, 0.51, 0.51}, []float64{coupling, coupling}) {
			if !(math.Abs(value-0.51) < 2e-15) {
				t.Errorf("coupling %g: eigenvalue %g, want 0.51", coupling, value)
			}
		}
	}
}

func TestWhitenOrthonormalizesAndFindsDependentColumns(t *testing.T) {
	x, _ := gaussian[float64](rand.New(rand.NewPCG(5, 6)), 500, 53)
	for i := range x.Rows {
		x.Set(i, 1, 1e9*x.At(i, 1))
		x.Set(i, 2, x.At(i, 0)-1e-9*x.At(i, 1))
		x.Set(i, 4, 0)
		x.Set(i, 50, x.At(i, 3)+x.At(i, 30)+x.At(i, 49))
	}
	whitening := Whiten(Gram(x, x), 0, 1e6)
	Transform(x, whitening.Factor)
	lengths := slices.Repeat([]float64{1}, x.Cols)
	lengths[2], lengths[4], lengths[50] = 0, 0, 0
	expect(t, "XᵀX", Gram(x, x), mat.NewDiagDense(x.Cols, lengths), 1e-12)
	for j, growth := range whitening.Growth {
		dependent := lengths[j] == 0
		if dependent != math.IsInf(growth, 1) || !dependent && !(growth <= 2) {
			t.Errorf("column %d has growth %g", j, growth)
		}
	}
}

func BenchmarkMul(b *testing.B) {
	const rows, width = 256, 96
	kerneltest.EachPath(b, func(b *testing.B) {
		x, z := New(rows, width), New(rows, width)
		y := New(width, width)
		for b.Loop() {
			Mul(z, x, y)
		}
		b.ReportMetric(2*rows*width*width*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
	})
}

// BenchmarkFactor times the small factorisations at the width of a block for 256 vectors.
func BenchmarkFactor(b *testing.B) {
	x, _ := gaussian[float64](rand.New(rand.NewPCG(1, 1)), 600, 288)
	gram := SymmetricGram(x, x)
	b.Run("eigen", func(b *testing.B) {
		for b.Loop() {
			SymmetricEigen(gram)
		}
	})
	b.Run("whiten", func(b *testing.B) {
		for b.Loop() {
			Whiten(gram, 0, 1e3)
		}
	})
}
