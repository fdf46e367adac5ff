package grid

import "github.com/eigenpair/eigenpair/internal/budget"

// maxGrowth is the most that [Grow] multiplies a capacity by.
const maxGrowth = 8

// Grow makes room for more values in a slice that holds the given fraction of a file.
// It aims at the final length in steps of at most eight times, the last the largest,
// which saves most of the copies that append would make.
func Grow[T any](values []T, more int, fraction float64) []T {
	need := len(values) + more
	if need <= cap(values) {
		return values
	}
	factor := 1.03 / fraction
	for factor > maxGrowth {
		factor /= maxGrowth
	}
	return append(make([]T, 0, int(float64(need)*max(factor, 1.1))), values...)
}

// Hold counts bytes of memory that the result is about to take. It refuses the file once
// they would not fit together with the copy that [Grow] makes next.
func (s *Source) Hold(bytes int) error {
	const checkEvery = 1 << 20
	s.held += float64(bytes)
	if s.held < s.checked+checkEvery {
		return nil
	}
	s.checked = s.held
	whole := s.held / s.Fraction()
	if s.held+min(whole, maxGrowth*s.held) <= budget.Limit() {
		return nil
	}
	return budget.Check("reading it", s.held+whole)
}
