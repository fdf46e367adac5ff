package certify

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
)

// Ordered is an encoder's features after the Ritz step: the constant, and then the
// uncorrelated mixtures that agree most across a positive pair.
type Ordered struct {
	Values   []float64    // γ, from 1 down
	Features dense.Matrix // √γ⁺ times each mixture, of variance 1: the best linear map's image
}

// Ordered returns the span's Ritz step, with exact expectations.
func (s *Span) Ordered() Ordered {
	agreement := dense.Identity(s.Basis.Cols)
	kernel.AddScaled(agreement.Data, -1, s.inside.Data)
	return order(s.Basis, agreement)
}

// OrderViews returns the Ritz step on a sample of pairs: row i of the first half of views
// with row i of the second. The features are those of the first half.
func OrderViews(views dense.Matrix) Ordered {
	n := views.Rows / 2
	basis := Orthonormalize(nil, views, slices.Repeat([]float64{1}, 2*n))
	agreement := dense.Gram(basis.RowRange(0, n), basis.RowRange(n, 2*n))
	kernel.AddScaled(agreement.Data, 1, agreement.Transposed().Data)
	return order(basis.RowRange(0, n), agreement)
}

// order rotates the columns after the constant to the eigenvectors of their agreement across a pair.
func order(basis, agreement dense.Matrix64) Ordered {
	k := basis.Cols
	values, rotation := dense.SymmetricEigen(agreement.RowRange(1, k).ColRange(1, k))
	mixed := dense.Product(basis.ColRange(1, k), rotation)
	features := dense.New(basis.Rows, k)
	for j := range values {
		values[j] = min(1, values[j])
	}
	for x := range basis.Rows {
		row := features.Row(x)
		row[0] = 1
		for j, value := range mixed.Row(x) {
			row[j+1] = float32(math.Sqrt(max(0, values[j])) * value / basis.At(x, 0))
		}
	}
	return Ordered{Values: append([]float64{1}, values...), Features: features}
}

// Loss returns −Σ max(γ_i, 0)² over the first k values: the least spectral contrastive
// loss of any linear map of the features to k dimensions.
func Loss(values []float64, k int) (loss float64) {
	for _, value := range values[:min(k, len(values))] {
		loss -= max(0, value) * max(0, value)
	}
	return loss
}

// Angles returns, in degrees and from the smallest, the principal angles from the span
// of one orthonormal basis to that of another: one for each column of the first.
func Angles(from, to dense.Matrix64) []float64 {
	cosines := dense.Gram(to, from)
	angles := dense.SymmetricValues(dense.Gram(cosines, cosines))
	for i, square := range angles {
		angles[i] = math.Acos(math.Sqrt(max(0, min(1, square)))) * 180 / math.Pi
	}
	return angles
}

// EffectiveRank returns the exponential of the entropy of the singular values, scaled to
// sum to 1, of the vectors with row x times root[x]. It is 1 for collapsed vectors and k
// for k uncorrelated columns of equal size.
func EffectiveRank(vectors dense.Matrix, root []float64) float64 {
	scaled := dense.Convert[float64](vectors)
	for x, factor := range root {
		row := scaled.Row(x)
		for j := range row {
			row[j] *= factor
		}
	}
	total, entropy := 0.0, 0.0
	for _, square := range dense.SymmetricValues(dense.SymmetricGram(scaled, scaled)) {
		if square > 0 {
			total += math.Sqrt(square)
			entropy -= math.Sqrt(square) * math.Log(square) / 2
		}
	}
	if total == 0 {
		return 0
	}
	return total * math.Exp(entropy/total)
}
