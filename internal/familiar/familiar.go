// Package familiar tells things that are unlike a model's own from those that are like them.
//
// Each stored thing is measured as if it were new. A thing is unfamiliar if it is stranger than 99 in 100
// of those. That finds broken or foreign input. It does not find a new class among ordinary things.
package familiar

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Strangeness says how unlike the stored things one is. A measure that does not apply is 0.
type Strangeness struct {
	Distance float32 `json:"distance"` // from the stored rows or images
	Unknown  float32 `json:"unknown"`  // see [Unknown]
	Outside  float32 `json:"outside"`  // the furthest that a number lies outside its column's range, in such ranges
}

// Exceeds reports whether a measure is above a limit's, or is not a number.
func (s Strangeness) Exceeds(limit Strangeness) bool {
	return !(s.Distance <= limit.Distance && s.Unknown <= limit.Unknown && s.Outside <= limit.Outside)
}

var (
	// Least is at or below every limit.
	Least = Strangeness{Unknown: 0.4, Outside: 0.5}
	// General is the limit where nothing is known of the stored things.
	General = Strangeness{Distance: math.MaxFloat32, Unknown: Least.Unknown, Outside: Least.Outside}
)

// Limit returns the most that a familiar thing may have, given a sample of the stored things.
func Limit(sample []Strangeness) Strangeness {
	// Broken rows among the stored ones must not set the limit. So that of the distance is at most a multiple
	// of a lower quantile, and a number is never allowed more than so many ranges outside its own.
	const usual, bulk, multiple, mostOutside = 0.99, 0.9, 5, 10
	var distances, unknowns, outsides []float32
	for _, s := range sample {
		distances = append(distances, s.Distance)
		unknowns = append(unknowns, s.Unknown)
		outsides = append(outsides, s.Outside)
	}
	distance := min(quantile(distances, usual), multiple*quantile(distances, bulk))
	if len(sample) < fewest {
		distance *= multiple
	}
	if !(distance > 0 && distance < General.Distance) { // all the stored things are one, or their features overflow
		distance = General.Distance
	}
	return Strangeness{
		Distance: distance,
		Unknown:  max(quantile(unknowns, usual), Least.Unknown),
		Outside:  min(max(quantile(outsides, usual), Least.Outside), mostOutside),
	}
}

// fewest is the size of a sample below which its extremes say little of the next value.
const fewest = 50

// quantile returns the value that a further one exceeds with a chance of at most 1 − share, or else the
// largest. It sorts the values.
func quantile(values []float32, share float64) float32 {
	slices.Sort(values)
	return values[min(int(math.Ceil(share*float64(len(values)+1))), len(values))-1]
}

// Sample returns the positions, among so many things, of those that set the limit.
func Sample(things int) []int32 {
	const most = 4000
	sample := make([]int32, min(things, most))
	for i, position := range random.NewKey(0, "familiar things").Stream().Perm(things)[:len(sample)] {
		sample[i] = int32(position)
	}
	return sample
}

// Unknown is the share of a thing's words, items or cells that the model does not know. It counts one more
// that is known, so that a short message needs a larger share to stand out.
func Unknown(unknown, total int) float32 { return float32(unknown) / float32(total+1) }

// OfGroups returns Unknown for each of so many groups, by its distinct items.
func OfGroups(members graph.Entries, groups int, isKnown func(item int32) bool) []float32 {
	starts := make([]int, groups+1)
	for _, group := range members.Row {
		starts[group]++
	}
	for group := range groups {
		starts[group+1] += starts[group]
	}
	items := make([]int32, len(members.Col))
	for i, group := range members.Row {
		starts[group]--
		items[starts[group]] = members.Col[i]
	}
	shares := make([]float32, groups)
	for group := range shares {
		own := items[starts[group]:starts[group+1]]
		slices.Sort(own)
		own = slices.Compact(own)
		shares[group] = Unknown(len(slices.DeleteFunc(own, isKnown)), len(own))
	}
	return shares
}

// OfStored is OfGroups for a model's own groups, each as if it were new. An item is known if another group has
// it or, if rare ones are dropped, two others. Equal groups count once.
func OfStored(members graph.Entries, groups, items int, dropsRare bool) []float32 {
	keys := equal.Groups(nil, ranks.Even(nil, groups), members, nil)
	holders := make([]uint8, items) // counts up to 3
	first := make([][2]uint64, items)
	for i, item := range members.Col {
		count, key := holders[item], keys[members.Row[i]]
		if count == 3 || slices.Contains(first[item][:count], key) {
			continue
		}
		if count < 2 {
			first[item][count] = key
		}
		holders[item]++
	}
	isKnown := func(item int32) bool { return holders[item] > 2 || holders[item] == 2 && !dropsRare }
	return OfGroups(members, groups, isKnown)
}

// MeanDistance returns that of a point from some rows.
func MeanDistance(point []float32, rows dense.Matrix, nearest []int32) float32 {
	sum := 0.0
	for _, row := range nearest {
		square := 0.0
		for j, value := range rows.Row(int(row)) {
			gap := float64(value) - float64(point[j])
			square += gap * gap
		}
		sum += math.Sqrt(square)
	}
	return float32(min(sum/float64(max(len(nearest), 1)), math.MaxFloat32))
}
