package dense

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// SymmetricEigen returns the eigenvalues of a finite symmetric matrix, largest first,
// and the matching unit eigenvectors as columns. It leaves a unchanged and costs
// about 9n³ operations, all of them on whole rows.
func SymmetricEigen(a Matrix64) (values []float64, vectors Matrix64) {
	reflectors := a.Clone()
	diagonal, beside := tridiagonalize(reflectors)
	basis := multiplyReflectors(reflectors)
	diagonalize(diagonal, beside, func(i int, c, s float64) {
		kernel.Rotate(basis.Row(i), basis.Row(i+1), c, s)
	})
	order := make([]int, a.Rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(diagonal[j], diagonal[i]) })
	values, vectors = make([]float64, a.Rows), New64(a.Rows, a.Rows)
	for j, source := range order {
		values[j] = diagonal[source]
		for i, entry := range basis.Row(source) {
			vectors.Set(i, j, entry)
		}
	}
	return values, vectors
}

// SymmetricValues is SymmetricEigen without the vectors.
func SymmetricValues(a Matrix64) []float64 {
	return TridiagonalValues(tridiagonalize(a.Clone()))
}

// TridiagonalValues returns, largest first, the eigenvalues of the symmetric matrix
// with this diagonal and beside[i] at (i, i+1). It costs O(n²).
func TridiagonalValues(diagonal, beside []float64) []float64 {
	values := slices.Clone(diagonal)
	diagonalize(values, slices.Clone(beside), func(int, float64, float64) {})
	slices.Sort(values)
	slices.Reverse(values)
	return values
}

// tridiagonalize returns the tridiagonal T = Q·A·Qᵀ. Step i reflects row i onto its
// first entry past the diagonal, by H = I − vvᵀ, and leaves v in that part of a.
func tridiagonalize(a Matrix64) (diagonal, beside []float64) {
	n := a.Rows
	diagonal, beside = make([]float64, n), make([]float64, n)
	scratch := make([]float64, n)
	for i := range n {
		v := a.Row(i)[i+1:]
		diagonal[i], beside[i] = a.At(i, i), makeReflector(v)
		// H·A·H = A − v·pᵀ − p·vᵀ, with p = Av − (vᵀAv/2)·v.
		rest, p := a.RowRange(i+1, n).ColRange(i+1, n), scratch[:len(v)]
		for r := range p {
			p[r] = kernel.Dot(v, rest.Row(r))
		}
		kernel.AddScaled(p, -kernel.Dot(v, p)/2, v)
		for r := range p {
			kernel.AddScaled(rest.Row(r), -v[r], p)
			kernel.AddScaled(rest.Row(r), -p[r], v)
		}
	}
	return diagonal, beside
}

// multiplyReflectors returns Q, from the matrix that tridiagonalize left.
func multiplyReflectors(a Matrix64) Matrix64 {
	n := a.Rows
	q := Identity(n)
	for i := n - 2; i >= 0; i-- {
		v := a.Row(i)[i+1:]
		for r := i + 1; r < n; r++ {
			row := q.Row(r)[i+1:]
			kernel.AddScaled(row, -kernel.Dot(v, row), v)
		}
	}
	return q
}

// makeReflector replaces x by the v for which (I − vvᵀ)·x = (head, 0, …, 0).
func makeReflector(x []float64) (head float64) {
	largest := 0.0
	for _, entry := range x {
		largest = max(largest, math.Abs(entry))
	}
	if largest == 0 {
		return 0
	}
	for i := range x {
		x[i] /= largest // so that the squares neither overflow nor vanish
	}
	norm := math.Copysign(math.Sqrt(kernel.Dot(x, x)), x[0])
	x[0] += norm
	scale := 1 / math.Sqrt(norm*x[0])
	for i := range x {
		x[i] *= scale
	}
	return -norm * largest
}

// diagonalize turns the diagonal d, which has e beside it, into the eigenvalues, by implicit
// QR steps with Wilkinson's shift. It reports each rotation, of rows i and i+1, to rotate.
func diagonalize(d, e []float64, rotate func(i int, c, s float64)) {
	norm := 0.0
	for i := range d {
		norm = max(norm, math.Abs(d[i]))
		if i > 0 {
			norm = max(norm, math.Abs(e[i-1]))
		}
	}
	// An entry under a few units in the last place of the diagonal cannot move the shift,
	// so no step would shrink it. NaN counts as negligible too.
	negligible := 0x1p-51 * norm
	coupled := func(i int) bool { return math.Abs(e[i]) > negligible }
	for last, steps := len(d)-1, 0; last > 0; steps++ {
		if !coupled(last - 1) {
			last, steps = last-1, 0
			continue
		}
		if steps > 30 { // two or three are usual; this makes the end certain
			negligible = max(2*negligible, math.SmallestNonzeroFloat64)
		}
		first := last - 1
		for first > 0 && coupled(first-1) {
			first--
		}
		half, corner := (d[last-1]-d[last])/2, e[last-1]
		shift := d[last] - corner*(corner/(half+math.Copysign(math.Hypot(half, corner), half)))
		x, bulge := d[first]-shift, e[first]
		for i := first; i < last; i++ {
			r := math.Hypot(x, bulge)
			c, s := 1.0, 0.0
			if r > 0 {
				c, s = x/r, bulge/r
			}
			if i > first {
				e[i-1] = r
			}
			t := s*(d[i+1]-d[i]) + 2*c*e[i]
			d[i] += s * t
			d[i+1] -= s * t
			e[i] = c*t - e[i]
			if i+1 < last {
				x, bulge = e[i], s*e[i+1]
				e[i+1] *= c
			}
			rotate(i, c, s)
		}
	}
}
