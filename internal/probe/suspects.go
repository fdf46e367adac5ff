package probe

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// Dispute is a label that a classifier which has not seen it would not give.
type Dispute struct {
	Given, Suggested int
	Score            float64 // 1 less the probability of the given class; 0 if there is no dispute
}

// dispute returns the least likely of an example's classes that the answer lacks, with the likeliest other class.
func (a *Answer) dispute(truth []int) (d Dispute) {
	for _, class := range truth {
		isLacking := class < len(a.Probabilities) && !slices.Contains(a.Classes, class)
		if isLacking && 1-a.Probabilities[class] > d.Score {
			d = Dispute{Given: class, Score: 1 - a.Probabilities[class]}
		}
	}
	other := slices.IndexFunc(a.Classes, func(class int) bool { return !slices.Contains(truth, class) })
	d.Suggested = a.Classes[max(other, 0)]
	return d
}

// Units returns some rows of vectors at length 1, under the column weights that give the last column half its size.
func Units(vectors dense.Matrix, eigenvalues []float64, items []int) dense.Matrix {
	candidates := columnWeights(eigenvalues, vectors.Cols)
	columns := candidates[min(1, len(candidates)-1)]
	units := dense.New(len(items), vectors.Cols)
	for i, item := range items {
		unitRow(units.Row(i), vectors.Row(item), columns)
	}
	return units
}
