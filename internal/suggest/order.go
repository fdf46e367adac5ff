package suggest

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/random"
)

// A file of labels has no place to say where its ids came from, except in their order. So each round of
// picks is listed by a hash of the ids, which no other list follows but by chance.

func rank(id string) random.Key { return random.NewKey(0, "suggested "+id) }

// Arrange puts a round of picks in the order that [Arranged] knows.
func Arrange(ids []string) {
	slices.SortFunc(ids, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// Arranged reports whether some distinct ids hold rounds that [Arrange] has ordered: one long round, or
// many short ones. It says so of about 1 other list in 10,000.
func Arranged(ids []string) bool {
	const level, deviations = 5e-5, 3.9
	rises, run, longest := 0, 1, 1
	for i := 1; i < len(ids); i++ {
		if rank(ids[i]) > rank(ids[i-1]) {
			rises++
			run++
		} else {
			run = 1
		}
		longest = max(longest, run)
	}
	n := float64(len(ids))
	// In a random order, a given run rises with a chance of 1/length!, and the rises have a variance of (n+1)/12.
	hasLongRun := (n-float64(longest)+1)/math.Gamma(float64(longest+1)) < level
	return len(ids) > 1 && (hasLongRun || float64(rises) > (n-1)/2+deviations*math.Sqrt((n+1)/12))
}
