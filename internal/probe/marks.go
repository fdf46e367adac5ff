package probe

import (
	"cmp"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
)

// Marks returns, for each class, the words for the features that do most to tell it from the others.
//
// A feature's part is its weight for the class, times how far its mean over the class's examples lies
// above that over the other examples. That is the logit which it adds for the class, on average.
// A feature that only one example has marks nothing, and nor does one whose part is a tenth of the first's.
func (p *Problem) Marks(l *Linear, most int) [][]string {
	sums := dense.New64(l.Weights.Rows, p.Classes+1) // over each class, and then over all examples
	var raw, scaled features.Row
	for _, example := range p.Examples {
		l.Apply(&scaled, p.Features.Raw(example.Item, &raw))
		for i, feature := range scaled.Index {
			if l.RowOf[feature] < 0 {
				continue
			}
			sum := sums.Row(int(l.RowOf[feature]))
			sum[p.Classes] += float64(scaled.Values[i])
			for _, class := range example.Classes {
				sum[class] += float64(scaled.Values[i])
			}
		}
	}

	type candidate struct {
		feature int
		part    float64
		high    bool
	}
	marks := make([][]string, p.Classes)
	for class, size := range ClassCounts(p.Examples, p.Classes) {
		var candidates []candidate
		for feature, row := range l.RowOf {
			if _, isPrivate := slices.BinarySearch(l.Private, int32(feature)); row < 0 || isPrivate {
				continue
			}
			own, all := sums.At(int(row), class), sums.At(int(row), p.Classes)
			above := own/float64(size) - (all-own)/float64(max(1, len(p.Examples)-size))
			if part := above * float64(l.Weights.At(int(row), class)); part > 0 {
				candidates = append(candidates, candidate{feature, part, above > 0})
			}
		}
		slices.SortFunc(candidates, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.part, a.part), a.feature-b.feature)
		})
		marks[class] = []string{}
		least := 0.0
		for _, c := range candidates {
			if len(marks[class]) == most || c.part < least {
				break
			}
			if words := p.Features.Mark(c.feature, c.high); words != "" {
				marks[class] = append(marks[class], words)
				least = max(least, c.part/10)
			}
		}
	}
	return marks
}
