package dense

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// reflectorBlock is the number of reflections that are applied together, as one product.
const reflectorBlock = 16

// SymmetricEigen returns the eigenvalues of a finite symmetric matrix, largest first,
// and the matching unit eigenvectors as columns. It leaves a unchanged and costs
// about 9n³ operations, all of them on whole rows.
func SymmetricEigen(a Matrix64) (values []float64, vectors Matrix64) {
	reflectors := a.Clone()
	diagonal, beside := tridiagonalize(reflectors)
	basis := multiplyReflectors(reflectors)
	diagonal = rotateAlong(basis, diagonal, beside)
	order := make([]int, a.Rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(diagonal[j], diagonal[i]) })
	values = make([]float64, a.Rows)
	for j, source := range order {
		values[j] = diagonal[source]
		copy(reflectors.Row(j), basis.Row(source))
	}
	return values, reflectors.Transposed()
}

// rotateAlong diagonalizes a tridiagonal matrix, applies each rotation to the rows of basis too, and returns the
// eigenvalues. Each thread finds the rotations for itself, and applies them to its own columns. Those are whole
// runs of the kernel, so the bits do not depend on their number.
func rotateAlong(basis Matrix64, diagonal, beside []float64) (values []float64) {
	const leastRuns = 6 // for a thread
	runs := parallel.Chunks(basis.Cols, kernel.Lanes)
	width := kernel.Lanes * max(1, parallel.Chunks(runs, parallel.Workers(runs/leastRuns)))
	parallel.For(basis.Cols, width, func(lo, hi int) {
		d, own := slices.Clone(diagonal), basis.ColRange(lo, hi).Clone()
		diagonalize(d, slices.Clone(beside), func(i int, c, s float64) {
			kernel.Rotate(own.Row(i), own.Row(i+1), c, s)
		})
		basis.ColRange(lo, hi).CopyFrom(own)
		if lo == 0 {
			values = d
		}
	})
	return values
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
// first entry past the diagonal, by H = I − vvᵀ, and leaves v in that row of a.
//
// H·A·H = A − v·pᵀ − p·vᵀ, with p = Av − (vᵀAv/2)·v. These changes wait until a block of steps has ended.
func tridiagonalize(a Matrix64) (diagonal, beside []float64) {
	n := a.Rows
	diagonal, beside = make([]float64, n), make([]float64, n)
	// The true matrix is a + leftᵀ·right. A step adds the rows v and p to left, and −p and −v to right.
	left, right := New64(2*reflectorBlock, n), New64(2*reflectorBlock, n)
	for lo := 0; lo < n; lo += reflectorBlock {
		hi := min(n, lo+reflectorBlock)
		clear(left.Data)
		clear(right.Data)
		for i := lo; i < hi; i++ {
			waiting, v := 2*(i-lo), a.Row(i)
			for r := range waiting {
				kernel.AddScaled(v[lo:], left.At(r, i), right.Row(r)[lo:])
			}
			diagonal[i], beside[i] = v[i], makeReflector(v[i+1:])
			clear(v[:i+1])
			v, p := v[lo:], left.Row(waiting + 1)[lo:]
			for r := i + 1; r < n; r++ {
				p[r-lo] = kernel.Dot(v, a.Row(r)[lo:])
			}
			for r := range waiting {
				kernel.AddScaled(p, kernel.Dot(v, left.Row(r)[lo:]), right.Row(r)[lo:])
			}
			clear(p[:i+1-lo])
			kernel.AddScaled(p, -kernel.Dot(v, p)/2, v)
			copy(left.Row(waiting)[lo:], v)
			kernel.AddScaled(right.Row(waiting)[lo:], -1, p)
			kernel.AddScaled(right.Row(waiting + 1)[lo:], -1, v)
		}
		AddMul(a.RowRange(hi, n).ColRange(hi, n), left.ColRange(hi, n).Transposed(), right.ColRange(hi, n))
	}
	return diagonal, beside
}

// multiplyReflectors returns Q, from the matrix that tridiagonalize left. The product of a block of reflections,
// with the rows V, is I + VᵀU.
func multiplyReflectors(a Matrix64) Matrix64 {
	n := a.Rows
	q := Identity(n)
	for lo := (n - 1) / reflectorBlock * reflectorBlock; lo >= 0; lo -= reflectorBlock {
		v := a.RowRange(lo, min(n, lo+reflectorBlock)).ColRange(lo, n)
		u := New64(v.Rows, v.Cols)
		for j := range v.Rows {
			kernel.AddScaled(u.Row(j), -1, v.Row(j))
			for i := range j {
				kernel.AddScaled(u.Row(j), -kernel.Dot(v.Row(j), v.Row(i)), u.Row(i))
			}
		}
		rest, overlaps := q.RowRange(lo, n).ColRange(lo, n), New64(n-lo, v.Rows)
		Mul(overlaps, rest, v.Transposed())
		AddMul(rest, overlaps, u)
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
			r := math.Sqrt(x*x + bulge*bulge)
			if r < 1e-150 || r > 1e150 { // the squares may have vanished or overflowed
				r = math.Hypot(x, bulge)
			}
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
