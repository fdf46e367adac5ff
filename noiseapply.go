package eigenpair

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

// onOrViews is on, for the calls that can also serve the views of a model of noise.
func (m *Model) onOrViews(side Side) (*collection, error) {
	if m.info.Noise != nil && side == SideItems {
		return m.items, nil
	}
	return m.on(side)
}

// newUnderNoise places rows or images as groups or, on the side of the items, as views.
func (m *Model) newUnderNoise(ctx context.Context, input Input, on *collection, progress Progress) (*batch, error) {
	table, _ := input.(*Table)
	images, _ := input.(*Images)
	switch shape := m.info.Noise.Shape; {
	case shape == nil && table == nil, shape != nil && images == nil:
		return nil, m.otherKind()
	case shape != nil && images.Shape != *shape:
		return nil, badInput("the model takes images of %v, and these are of %v", *shape, images.Shape)
	case shape != nil:
		table = images.table()
	}
	b := &batch{on: on, ids: table.IDs}
	cells, err := b.conform(m.table.encoding, table)
	if err != nil {
		return nil, err
	}
	vectors, err := m.placePoints(ctx, m.table.encode(cells), on, progress)
	width := len(m.table.Columns)
	b.locate = func(i int) (location, bool) {
		return location{vector: vectors.Row(i)}, !allMissing(cells[i*width:][:width])
	}
	return b, err
}

// placePoints gives a view x the vector f(x) = Σ_i p(i|x)·h(i)/λ, and a row the mean of that
// over its own views, or the stored h if it is a stored row. Each hop that teleports lands
// on the mean, which is 0 beyond the first column.
func (m *Model) placePoints(ctx context.Context, points dense.Matrix, on *collection, progress Progress) (dense.Matrix, error) {
	search, err := m.table.search()
	if err != nil {
		return dense.Matrix{}, err
	}
	h, report := m.vertexVectors(m.groups), progress.of("weighing posteriors")
	if on == m.items {
		vectors, err := search.mixture.Expect(ctx, points, h, report)
		m.scaleColumns(vectors, func(value float64) float64 { return (1 - m.info.Teleport) / value })
		return vectors, err
	}
	nearest, err := search.QueryAll(ctx, points, 1, progress.of("finding stored rows"))
	if err != nil {
		return dense.Matrix{}, err
	}
	vectors := dense.New(points.Rows, m.info.K)
	var fresh []int32
	for i, x := range nearest.Index {
		if slices.Equal(points.Row(i), search.rows.Row(int(x))) {
			copy(vectors.Row(i), h.Row(int(x)))
		} else {
			fresh = append(fresh, int32(i))
		}
	}
	means, err := search.mixture.ExpectOverViews(ctx, selectRows(points, fresh), h, m.info.Noise.Views, random.NewKey(m.info.Seed, "new views"), report)
	m.scaleColumns(means, func(value float64) float64 { return m.damping() / value })
	for i, row := range fresh {
		copy(vectors.Row(int(row)), means.Row(i))
	}
	return vectors, err
}
