package nearest

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// A frame turns rows into float32 codes whose products bound their distances.
//
// With a = scale·(query − centre) and b = scale·(row − centre), the codes
//
//	(a, −shrink·|a|²/2, 1)  and  (b, 1, −shrink·|b|²/2)
//
// have the product, or score, −|a − b|²/2 + (1 − shrink)·(|a|² + |b|²)/2. Rounding the codes
// and summing their d + 2 products in any order errs by less than (d + 4)·2⁻²⁴·(|a|² + |b|²),
// which shrink makes up for. So a computed score is never below −|a − b|²/2, and is
// close to it for rows near the centre. This holds up to 2²² columns.
type frame struct {
	centre []float64
	scale  float64 // a power of two
	shrink float64
}

const (
	// Coordinates are scaled to about 2⁴⁰, so that squares have room above and, for data
	// of mixed sizes, much more below.
	scaledExponent = 40
	// maxNorm is the largest |a|² that cannot overflow a score.
	maxNorm = 0x1p120
	// underflow exceeds all that a score can lose to numbers too small for float32.
	underflow = 0x1p-100
	// centreSample is the number of rows whose median is the centre. One wild value would
	// drag a mean away from every row.
	centreSample = 63
)

func newFrame(rows dense.Matrix) frame {
	f := frame{
		centre: make([]float64, rows.Cols),
		shrink: 1 - 2*math.Expm1(float64(rows.Cols+8)*0x1p-24),
	}
	if sample := make([]float32, min(rows.Rows, centreSample)); len(sample) > 0 {
		for j := range f.centre {
			for i := range sample {
				sample[i] = rows.Row(i * (rows.Rows / len(sample)))[j]
			}
			slices.Sort(sample)
			f.centre[j] = float64(sample[len(sample)/2])
		}
	}
	var largest float64
	for i := range rows.Rows {
		largest = max(largest, f.largestOffset(rows.Row(i)))
	}
	_, exponent := math.Frexp(largest)
	f.scale = math.Ldexp(1, scaledExponent-exponent)
	return f
}

// largestOffset returns the largest difference between a row and the centre in one column.
func (f *frame) largestOffset(row []float32) (largest float64) {
	for j, value := range row {
		if offset := math.Abs(float64(value) - f.centre[j]); offset > largest {
			largest = offset
		}
	}
	return largest
}

// blur returns about how far beyond its radius a row near this query may lie and still pass the screen.
func (f *frame) blur(query []float32) float64 {
	norm := 0.0
	for j, value := range query {
		offset := float64(value) - f.centre[j]
		norm += offset * offset
	}
	return 2 * (1 - f.shrink) * norm
}

// codeSize returns the length of a code.
func (f *frame) codeSize() int {
	return len(f.centre) + 2
}

// encodeQuery writes a query's code. One too far away for float32 gets zeros, and so
// passes every screen.
func (f *frame) encodeQuery(code, query []float32) {
	scale, centre := f.scale, f.centre
	coordinates := code[:len(query)]
	if len(query) != len(centre) {
		panic("nearest: the query is not as wide as the rows")
	}
	var norm float64
	for j, value := range query {
		a := (float64(value) - centre[j]) * scale
		coordinates[j] = float32(a)
		norm += a * a
	}
	code[len(query)], code[len(query)+1] = float32(-f.shrink*norm/2), 1
	if norm > maxNorm {
		clear(code)
	}
}

// encodeRow writes the code of one of the rows that the frame was made for.
func (f *frame) encodeRow(code, row []float32) {
	f.encodeQuery(code, row)
	code[len(row)], code[len(row)+1] = code[len(row)+1], code[len(row)]
}

// floor returns a number that the score of every pair within this squared distance exceeds.
func (f *frame) floor(radius float64) float32 {
	return float32(-radius*f.scale*f.scale/2 - underflow)
}
