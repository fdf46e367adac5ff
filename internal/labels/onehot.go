package labels

import (
	"maps"
	"slices"

	"github.com/eigenpair/eigenpair/internal/fault"
)

// An indicator is a column of two values, one of which marks the things of a class.
type indicator struct {
	column Column
	mark   float32
	errors int // things of the class without the mark, and others with it
}

// indicators holds the best indicator of each class, or nil.
type indicators []*indicator

// consider keeps a column if it marks some class well, and better than any before it.
func (best indicators) consider(column Column, counts map[float32][]int) {
	if len(counts) != 2 {
		return
	}
	values := slices.Sorted(maps.Keys(counts))
	for i, mark := range values {
		with, without := counts[mark], counts[values[1-i]]
		class := slices.Index(with, slices.Max(with))
		errors := without[class] - with[class]
		for _, count := range with {
			errors += count
		}
		if 2*errors < with[class] && (best[class] == nil || errors < best[class].errors) {
			best[class] = &indicator{column, mark, errors}
		}
	}
}

// refuseOneHot returns an error if the indicators, read as one column, all but equal the labels.
// One class may have none, as when the first column is dropped. A few indicators among many classes
// are no leak: feathers do mark the birds.
func (s *Set) refuseOneHot(best indicators, logColumns float64) error {
	found := slices.DeleteFunc(slices.Clone(best), func(i *indicator) bool { return i == nil })
	if len(s.Classes) < 3 || len(found) < 2 {
		return nil
	}
	decoded := Column{Cell: func(position int) float32 {
		return float32(slices.IndexFunc(found, func(i *indicator) bool { return i.column.valueAt(position) == i.mark }))
	}}
	if !s.agreement(decoded, s.countByValue(decoded)).isLeak(float64(len(found)) * logColumns) {
		return nil
	}
	names := make([]string, len(found))
	for at, i := range found {
		names[at] = i.column.Name
	}
	slices.Sort(names)
	return fault.Errorf("the table's columns %s are a one-hot copy of the labels, or nearly, so the answer leaked "+
		"into the embedding: %s", fault.Examples(names), found[0].column.remedy(names...))
}
