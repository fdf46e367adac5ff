package cluster

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// A shortlist keeps the few values that have the highest scores, the best first. Of equals it keeps the earliest.
type shortlist[T any] struct {
	values []T
	scores []float64
}

func (s *shortlist[T]) offer(value T, score float64, most int) {
	at := len(s.scores)
	for at > 0 && score > s.scores[at-1] {
		at--
	}
	if at < most {
		size := min(most, len(s.scores)+1)
		s.values = slices.Insert(s.values, at, value)[:size]
		s.scores = slices.Insert(s.scores, at, score)[:size]
	}
}

func valuesOf[T any](lists []shortlist[T]) [][]T {
	values := make([][]T, len(lists))
	for i, list := range lists {
		values[i] = list.values
	}
	return values
}

// Typical returns, for each part, up to count vertices whose directions are nearest to the part's mean
// direction. Of vertices with equal vectors, such as copies of a message, it returns one.
func (p Problem) Typical(labels graph.Labels, count int) [][]int {
	v := p.fading(1)
	eachPoint := func(visit func(x int, point []float32)) {
		for lo := 0; lo < p.Vectors.Rows; lo += rowChunk {
			points := v.points(p.Vectors.RowRange(lo, min(lo+rowChunk, p.Vectors.Rows)))
			for i := range points.Rows {
				visit(lo+i, points.Row(i))
			}
		}
	}
	sums := dense.New64(labels.Count, len(v.weights))
	eachPoint(func(x int, point []float32) { addRow(sums.Row(int(labels.Class[x])), 1, point) })
	centres := dense.Convert[float32](sums)
	lists := make([]shortlist[int], labels.Count)
	eachPoint(func(x int, point []float32) {
		list := &lists[labels.Class[x]]
		isCopy := func(y int) bool { return slices.Equal(p.Vectors.Row(x), p.Vectors.Row(y)) }
		if !slices.ContainsFunc(list.values, isCopy) {
			list.offer(x, float64(dot(point, centres.Row(int(labels.Class[x])))), count)
		}
	})
	return valuesOf(lists)
}

// TypicalRows is Typical for the rows of a table, by their cells. A row is nearer to its part's mean by the
// squared gap in each column of numbers, in standard deviations, and by how common its categories are there.
func TypicalRows(labels graph.Labels, table columns.Table, count int) [][]int {
	distance := make([]float64, len(labels.Class))
	size := sizes(labels.Class, labels.Count)
	for j, column := range table.Columns {
		var whole columns.Summary
		parts, common := make([]columns.Summary, labels.Count), map[[2]int32]float64{}
		eachCell(labels, table, j, func(part int32, cell float64) {
			if column.Categories != nil {
				common[[2]int32{part, int32(cell)}] += 1 / float64(size[part])
			}
			whole.Add(cell)
			parts[part].Add(cell)
		})
		for row, part := range labels.Class {
			switch cell := float64(table.Row(row)[j]); {
			case math.IsNaN(cell):
				distance[row]++
			case column.Categories != nil:
				distance[row] += 2 * (1 - common[[2]int32{part, int32(cell)}])
			case whole.Deviation() > 0:
				gap := (cell - parts[part].Mean) / whole.Deviation()
				distance[row] += gap * gap
			}
		}
	}
	lists := make([]shortlist[int], labels.Count)
	for row, part := range labels.Class {
		isCopy := func(other int) bool { return slices.Equal(table.Row(row), table.Row(other)) }
		if !slices.ContainsFunc(lists[part].values, isCopy) {
			lists[part].offer(row, -distance[row], count)
		}
	}
	return valuesOf(lists)
}

// Hubs returns, for each part, up to count vertices whose pairs within it most exceed chance. A mark's Inside
// is the share of the vertex's pairs that stay within the part, and its Outside the share that leave.
func (p Problem) Hubs(labels graph.Labels, count int) [][]Mark {
	lists := make([]shortlist[Mark], labels.Count)
	tally := p.Graph.NewTally(labels)
	if tally == nil {
		return valuesOf(lists)
	}
	affinity := make([]float64, labels.Count)
	weights := labels.Sum(func(x int) float64 { return p.Graph.weights[x] })
	for x, w := range p.Graph.weights {
		part := labels.Class[x]
		tally.Affinity(x, affinity)
		stay := min(1, p.Graph.scale*affinity[part]/w)
		excess := w * (stay - weights[part] + w)
		lists[part].offer(Mark{Feature: x, Inside: stay, Outside: 1 - stay}, excess, count)
	}
	return valuesOf(lists)
}
