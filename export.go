package eigenpair

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/layout"
	"github.com/eigenpair/eigenpair/internal/nearest"
)

// ExportOptions are the settings of [Model.Export].
type ExportOptions struct {
	// On is by default the messages of a model of text, the rows under noise, and otherwise the items.
	On Side
	// Unit asks for the vectors that [Model.Similar] compares, in place of the minimiser.
	Unit bool
}

// Export returns a copy of the model's vectors, in order of first appearance. Words are in alphabetical order.
func (m *Model) Export(options ExportOptions) (_ *Vectors, err error) {
	defer publish(&err)
	on, err := m.kind.collection(m, options.On)
	if err != nil {
		return nil, err
	}
	if on.Count() == 0 || options.Unit && m.info.ForApply {
		return nil, errForApply
	}
	var vectors dense.Matrix
	if options.Unit {
		vectors = m.kind.units(m, on)
	} else {
		vectors = on.Vectors.Clone()
	}
	vectors = m.aligned(vectors)
	return &Vectors{IDs: slices.Clone(on.IDs), K: vectors.Cols, Values: vectors.Data}, nil
}

// MapOptions are the settings of [Model.Map].
type MapOptions struct {
	On       Side // as in [ExportOptions]
	Seed     uint64
	Progress Progress
}

// Map has a place in the unit square for each id, in the order of [Model.Export].
type Map struct {
	On   Side
	IDs  []string
	X, Y []float32
}

// Map lays the model's things out on a plane so that neighbours stay together, in the manner of UMAP and t-SNE.
// Long distances and the sizes of clusters mean little. Equal rows of a table share a place. The time is linear
// in the number of things.
func (m *Model) Map(ctx context.Context, options MapOptions) (_ *Map, err error) {
	defer publish(&err)
	on, err := m.on(options.On)
	if err != nil {
		return nil, err
	}
	if err := budget.Check("this map", float64(len(on.IDs))*float64(layout.BytesPerPoint+8*m.info.K)); err != nil {
		return nil, err
	}
	settings := layout.Options{
		Seed:      options.Seed,
		Searching: options.Progress.of("finding neighbours"),
		Placing:   options.Progress.of("laying out the map"),
	}
	if k, ok := m.kind.(mapGuide); ok {
		input, err := m.source()
		if err != nil {
			return nil, err
		}
		k.guideMap(&settings, input.entries, on.Vertices())
	}
	points, err := layout.Plane(ctx, on.Repeats.Distinct(m.kind.units(m, on)), settings)
	if err != nil {
		return nil, err
	}
	result := &Map{On: on.side, IDs: slices.Clone(on.IDs)}
	for i := range on.IDs {
		result.X = append(result.X, points[on.VertexOf(i)].X)
		result.Y = append(result.Y, points[on.VertexOf(i)].Y)
	}
	return result, nil
}

// A mapGuide is a kind whose stored pairs say what belongs together, beyond what its vectors keep.
type mapGuide interface {
	guideMap(settings *layout.Options, pairs graph.Entries, vertices int)
}

func (pairsKind) guideMap(settings *layout.Options, pairs graph.Entries, _ int) {
	settings.Partners = pairs
}

// guideMap spares the search, since a table's pairs are the lists of nearest rows, unless those are too short.
func (tableKind) guideMap(settings *layout.Options, pairs graph.Entries, vertices int) {
	const fewest = 5
	if count := len(pairs.Col) / vertices; count >= fewest {
		settings.Neighbors = nearest.Neighbors{Count: count, Index: pairs.Col}
	}
}
