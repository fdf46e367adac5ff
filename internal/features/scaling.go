package features

import (
	"math"
	"slices"
)

// Negative starts the name of a count that stands for the negative values of a feature.
const Negative = "negative "

// Set is the features of all of a model's things.
type Set struct {
	Scaling
	// Raw returns a thing's features before scaling. It may use the scratch row's memory, and may
	// be called from many goroutines.
	Raw func(thing int, scratch *Row) Row
	// Mark words what a high or a low value of a feature says of a thing. It may return "" for nothing.
	Mark func(feature int, high bool) string
	// Mixed means that the features are of different kinds or units, so distances between rows mean little.
	Mixed bool
}

// Scaling brings raw features to comparable sizes.
//
// A number x becomes (x − Center)·Scale. Counts have no Center, and get TF-IDF weights: a count
// of 1 or more becomes (1 + ln count)·Scale, a smaller one count·Scale, and the row gets length 1.
type Scaling struct {
	Center, Scale []float32 // of each feature
}

// OfCounts reports whether the features are counts.
func (s Scaling) OfCounts() bool { return s.Center == nil }

// Width returns the number of features.
func (s Scaling) Width() int { return len(s.Scale) }

// Apply overwrites scaled with the features of raw that are not 0 after scaling.
func (s Scaling) Apply(scaled *Row, raw Row) {
	const farthest = 1e6 // deviations, which keeps the logits of a wild number finite
	scaled.Reset()
	squares := 0.0
	for i, feature := range raw.Index {
		value := float64(raw.Values[i])
		if s.OfCounts() {
			value = dampen(value) * float64(s.Scale[feature])
			squares += value * value
		} else {
			value = (value - float64(s.Center[feature])) * float64(s.Scale[feature])
			value = max(-farthest, min(value, farthest))
		}
		if value != 0 {
			scaled.Add(int(feature), float32(value))
		}
	}
	if squares > 0 {
		factor := 1 / math.Sqrt(squares)
		for i, value := range scaled.Values {
			scaled.Values[i] = float32(factor * float64(value))
		}
	}
}

func dampen(count float64) float64 {
	if count <= 1 {
		return count
	}
	return 1 + math.Log(count)
}

func finite(value float64) float32 {
	return float32(max(-math.MaxFloat32, min(value, math.MaxFloat32)))
}

// Counts returns the set of rows that count named things, such as words. A feature that df of
// the n rows have is scaled by ln((1 + n)/(1 + df)) + 1.
func Counts(rows *Rows, names []string) *Set {
	frequencies := make([]int32, len(names))
	for _, feature := range rows.all.Index {
		frequencies[feature]++
	}
	s := &Set{Scaling: Scaling{Scale: make([]float32, len(names))}}
	for feature, frequency := range frequencies {
		s.Scale[feature] = float32(math.Log(float64(1+rows.Count())/float64(1+frequency)) + 1)
	}
	s.Raw = func(thing int, _ *Row) Row { return rows.Row(thing) }
	s.Mark = func(feature int, high bool) string {
		if high {
			return names[feature]
		}
		return ""
	}
	return s
}

// Select returns the scaling of some of the features.
func (s Scaling) Select(kept []int32) Scaling {
	pick := func(all []float32) (some []float32) {
		for _, feature := range kept[:min(len(kept), len(all))] {
			some = append(some, all[feature])
		}
		return slices.Clip(some)
	}
	return Scaling{pick(s.Center), pick(s.Scale)}
}
