package spectral

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// MaxK is the most columns that an embedding may have.
const MaxK = 2048

// Spectrum has an eigenvalue for each column of an embedding.
type Spectrum struct {
	Values    []float64 // descending, from 1
	Tolerance float64   // a column whose eigenvalue is not above this is zero
}

// Rank returns the number of columns that are not zero. They come first.
func (s Spectrum) Rank() int {
	rank := 1
	for rank < len(s.Values) && s.Values[rank] > s.Tolerance {
		rank++
	}
	return rank
}

// NonZero returns the eigenvalues of the columns that are not zero.
func (s Spectrum) NonZero() []float64 { return s.Values[:s.Rank()] }

// Loss returns the spectral contrastive loss of the minimiser, −Σλ².
func (s Spectrum) Loss() (loss float64) {
	for _, value := range s.NonZero() {
		loss -= value * value
	}
	return loss
}

// ScaleColumns sets the first column to 1. It multiplies each other column that is not zero by a
// function of its eigenvalue.
func (s Spectrum) ScaleColumns(vectors dense.Matrix, factor func(eigenvalue float64) float64) {
	factors := make([]float32, vectors.Cols)
	for j, value := range s.NonZero() {
		factors[j] = float32(factor(value))
	}
	for i := range vectors.Rows {
		row := vectors.Row(i)
		for j := range row {
			row[j] *= factors[j]
		}
		row[0] = 1
	}
}

// Units returns a copy of vectors whose dot products are cosines. It drops the constant column,
// which would make every popular item resemble every other. It weights column i by (λ_i/λ_2)², so
// that the noisier columns count less. A row that has nothing but rounding keeps the constant alone.
func (s Spectrum) Units(vectors dense.Matrix) dense.Matrix { return s.units(vectors, 2) }

// FineUnits is Units with a power below 2 where the spectrum falls fast, so that the last column keeps a fifth of
// its weight. Otherwise only the first few columns would count, and all the things of one kind would look alike.
func (s Spectrum) FineUnits(vectors dense.Matrix) dense.Matrix {
	const leastWeight = 0.2
	power := 2.0
	if last := s.Rank() - 1; last > 1 {
		power = min(power, math.Log(1/leastWeight)/math.Log(s.Values[1]/s.Values[last]))
	}
	return s.units(vectors, power)
}

func (s Spectrum) units(vectors dense.Matrix, power float64) dense.Matrix {
	const rounding = 1e-6
	weights := make([]float64, len(s.Values))
	for j, value := range s.NonZero()[1:] {
		weights[j+1] = math.Pow(value/s.Values[1], power)
	}
	units := vectors.Clone()
	parallel.For(units.Rows, rowChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := units.Row(i)
			square := 0.0
			for j, value := range row {
				weighted := weights[j] * float64(value)
				square += weighted * weighted
			}
			length := math.Sqrt(square)
			if length < rounding {
				clear(row[1:])
				continue
			}
			for j, value := range row {
				row[j] = float32(weights[j] * float64(value) / length)
			}
		}
	})
	return units
}

// TiltByCount turns the unit vector d of a thing that was seen n times into (1, √n·d)/√(1+n). So the
// words of one message, which all have its direction, do not crowd out a common word's real neighbours.
func TiltByCount(unit []float32, seen float64) {
	if unit[0] != 0 {
		return
	}
	scale := float32(math.Sqrt(seen / (1 + seen)))
	for j := range unit {
		unit[j] *= scale
	}
	unit[0] = float32(1 / math.Sqrt(1+seen))
}
