package eigenpair

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// An encoding turns a table's cells into points. A number x becomes (x − Center)·Scale,
// and a missing one counts as the column's Mean. A category becomes one 0 or 1 for each
// of the column's categories, all 0 if it is missing.
type encoding struct {
	Columns []Column  `json:"columns"`
	Mean    []float64 `json:"mean"`
	Center  []float64 `json:"center"`
	Scale   []float64 `json:"scale"`
}

// columnSummary accumulates one column's cells by Welford's method.
type columnSummary struct {
	name                           string
	count, mean, squares, min, max float64
}

func (s *columnSummary) add(value float64) {
	if s.count++; s.count == 1 {
		s.min, s.max = value, value
	}
	step := value - s.mean
	s.mean += step / s.count
	s.squares += step * (value - s.mean)
	s.min, s.max = min(s.min, value), max(s.max, value)
}

func (s columnSummary) deviation() float64 { return math.Sqrt(s.squares / max(1, s.count)) }
func (s columnSummary) span() float64      { return s.max - s.min }

func summarize(table *Table) []columnSummary {
	const columnsPerTask = 64
	width := len(table.Columns)
	summaries := make([]columnSummary, width)
	parallel.For(width, columnsPerTask, func(lo, hi int) {
		for row := range slices.Chunk(table.Values, width) {
			for j := lo; j < hi; j++ {
				if cell := float64(row[j]); !math.IsNaN(cell) {
					summaries[j].add(cell)
				}
			}
		}
	})
	return summaries
}

func fitEncoding(table *Table, standardize bool, note func(string, ...any)) encoding {
	e, missing := encoding{Columns: table.Columns}, 0
	var varying []columnSummary
	for j, s := range summarize(table) {
		center, scale := 0.0, 1.0
		if s.name = table.Columns[j].Name; table.Columns[j].Categories != nil {
			s.min, s.max, s.squares = 0, min(1, s.span()), s.count/4 // as an even 0-or-1 column
		} else if standardize && s.span() > 0 {
			center, scale = s.mean, 1/s.deviation()
		}
		if s.span() > 0 {
			varying = append(varying, s)
		}
		missing += len(table.IDs) - int(s.count)
		e.Mean, e.Center, e.Scale = append(e.Mean, s.mean), append(e.Center, center), append(e.Scale, scale)
	}
	if missing > 0 {
		note("missing cells: %d; a missing number counts as its column's mean, and a missing category as none", missing)
	}
	if wide, narrow, uneven := unevenScales(varying); uneven && !standardize {
		note("columns differ much in scale (%q spans %.3g, %q spans %.3g), so the wide ones decide which rows are near; consider --standardize",
			wide.name, wide.span(), narrow.name, narrow.span())
	}
	return e
}

// unevenScales looks for a column that swamps the typical one, or one that is lost
// beside the widest. Deviations alone would flag every image's nearly blank corners.
func unevenScales(columns []columnSummary) (wide, narrow columnSummary, uneven bool) {
	if len(columns) < 2 {
		return wide, narrow, false
	}
	slices.SortStableFunc(columns, func(a, b columnSummary) int { return cmp.Compare(a.deviation(), b.deviation()) })
	if wide, narrow = columns[len(columns)-1], columns[(len(columns)-1)/2]; wide.deviation() > 10*narrow.deviation() {
		return wide, narrow, true
	}
	bySpan := func(a, b columnSummary) int { return cmp.Compare(a.span(), b.span()) }
	wide, narrow = slices.MaxFunc(columns, bySpan), slices.MinFunc(columns, bySpan)
	return wide, narrow, wide.span() > 100*narrow.span()
}

// width returns the number of coordinates of a point.
func (e encoding) width() (width int) {
	for _, column := range e.Columns {
		width += max(1, len(column.Categories))
	}
	return width
}

// encode returns a point for each row of cells.
func (e encoding) encode(cells []float32) dense.Matrix {
	points := dense.New(len(cells)/len(e.Columns), e.width())
	parallel.For(points.Rows, rowChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			point := points.Row(i)
			for j, cell := range cells[i*len(e.Columns):][:len(e.Columns)] {
				value, categories := float64(cell), e.Columns[j].Categories
				if categories == nil {
					if math.IsNaN(value) {
						value = e.Mean[j]
					}
					value = (value - e.Center[j]) * e.Scale[j]
					point[0] += float32(max(-math.MaxFloat32, min(value, math.MaxFloat32))) // 0 + −0 is 0, so equal points have equal bits
				} else if !math.IsNaN(value) {
					point[int(value)] = 1
				}
				point = point[max(1, len(categories)):]
			}
		}
	})
	return points
}

// conform returns another table's cells as they would stand in the encoding's own:
// columns are matched by name and categories by text. It also counts the cells of
// categories that the encoding lacks, which become missing.
func (e encoding) conform(table *Table) (cells []float32, unseen int, err error) {
	width, theirWidth := len(e.Columns), len(table.Columns)
	cells = make([]float32, len(table.IDs)*width)
	for j, column := range e.Columns {
		from := j
		if j >= theirWidth || table.Columns[j].Name != column.Name {
			from = slices.IndexFunc(table.Columns, func(c Column) bool { return c.Name == column.Name })
		}
		if from < 0 {
			return nil, 0, badInput("the column %q, which the model was made with, is missing", column.Name)
		}
		theirs := table.Columns[from].Categories
		if len(theirs) > 0 && column.Categories == nil {
			return nil, 0, badInput("the column %q holds text, such as %q, where the model has numbers", column.Name, theirs[0])
		}
		ours := make([]int, len(theirs))
		for c, name := range theirs {
			ours[c] = slices.Index(column.Categories, name)
		}
		for i := range table.IDs {
			cell := table.Values[i*theirWidth+from]
			switch {
			case column.Categories == nil || math.IsNaN(float64(cell)):
			case theirs == nil:
				return nil, 0, badInput("the column %q holds numbers where the model has categories", column.Name)
			case ours[int(cell)] < 0:
				cell = float32(math.NaN())
				unseen++
			default:
				cell = float32(ours[int(cell)])
			}
			cells[i*width+j] = cell
		}
	}
	return cells, unseen, nil
}
