package columns

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Summary accumulates numbers by Welford's method.
type Summary struct {
	Mean                     float64
	count, squares, min, max float64 // squares sums the squared distances from the mean
	zeros                    float64
	name                     string
}

// Add takes one more number.
func (s *Summary) Add(value float64) {
	s.count++
	if s.count == 1 {
		s.min, s.max = value, value
	}
	if value == 0 {
		s.zeros++
	}
	step := value - s.Mean
	s.Mean += step / s.count
	s.squares += step * (value - s.Mean)
	s.min = min(s.min, value)
	s.max = max(s.max, value)
}

// Deviation returns the standard deviation.
func (s *Summary) Deviation() float64 { return math.Sqrt(s.squares / max(1, s.count)) }

func (s *Summary) span() float64 { return s.max - s.min }

// summarize describes the cells of each column that are not missing.
func (t Table) summarize() []Summary {
	const columnsPerTask = 64
	summaries := make([]Summary, len(t.Columns))
	parallel.For(len(t.Columns), columnsPerTask, func(lo, hi int) {
		for row := range slices.Chunk(t.Cells, len(t.Columns)) {
			for j := lo; j < hi; j++ {
				if !isMissing(row[j]) {
					summaries[j].Add(float64(row[j]))
				}
			}
		}
	})
	return summaries
}

// Fit returns the encoding for a table's nearest rows. It may scale each column of numbers to variance 1.
func Fit(table Table, standardize bool, notes *fault.Notes) *Encoding {
	e := &Encoding{Columns: table.Columns}
	missing := 0
	for j, s := range table.summarize() {
		center, scale := 0.0, 1.0
		if standardize && s.span() > 0 && table.Columns[j].Categories == nil {
			center, scale = s.Mean, 1/s.Deviation()
		}
		missing += len(table.IDs) - int(s.count)
		e.Mean = append(e.Mean, s.Mean)
		e.Center = append(e.Center, center)
		e.Scale = append(e.Scale, scale)
	}
	if missing > 0 {
		notes.Addf("missing cells: %d; a missing number counts as its column's mean, and a missing category as none",
			missing)
	}
	return e
}

// FitForNetwork returns the encoding that brings each column of numbers to a scale of 1. A column
// is standardised unless most of its cells are 0: that would make rare values huge, and a sparse row
// dense. The other cells of such a column get a mean square of 1.
func FitForNetwork(table Table, notes *fault.Notes) *Encoding {
	e := Fit(table, true, notes)
	nonZero := make([]float64, len(table.Columns))
	for row := range slices.Chunk(table.Cells, len(nonZero)) {
		for j, cell := range row {
			if cell != 0 && !isMissing(cell) {
				nonZero[j]++
			}
		}
	}
	for j, s := range table.summarize() {
		switch {
		case table.Columns[j].Categories != nil:
		case s.span() == 0:
			e.Center[j] = s.Mean
		case 2*nonZero[j] < s.count:
			e.Center[j] = 0
			e.Scale[j] = math.Sqrt(nonZero[j] / (s.squares + s.count*s.Mean*s.Mean))
		}
		e.Scale[j] = min(e.Scale[j], math.MaxFloat32)
	}
	return e
}
