package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/nearest"
)

// SimilarOptions are the settings of [Model.Similar].
type SimilarOptions struct {
	N        int  // neighbours for each id; the default is 10
	On       Side // as in [ExportOptions]
	Progress Progress
}

// Neighbors lists what is most like an id, the nearest first.
type Neighbors struct {
	ID        string     `json:"id"`
	Neighbors []Neighbor `json:"neighbors"`
}

// Neighbor is an id with its cosine similarity, from −1 to 1.
type Neighbor struct {
	ID    string  `json:"id"`
	Score float32 `json:"score"`
}

// Similar returns the exact nearest neighbours of the given ids, or of all if ids is nil.
// The first call builds an index, which the model keeps. An id that the model lacks is an [ErrUnknownID].
func (m *Model) Similar(ctx context.Context, ids []string, options SimilarOptions) (_ []Neighbors, err error) {
	defer publish(&err)
	on, err := m.on(options.On)
	if err != nil {
		return nil, err
	}
	if options.N < 0 {
		return nil, fault.Errorf("`N` is %d; it must be at least 1", options.N)
	}
	if ids == nil {
		ids = on.IDs
	}
	count := min(cmp.Or(options.N, defaultNeighbors), len(on.IDs)-1)
	if err := budget.Check("listing these neighbours", 40*float64(count)*float64(len(ids))); err != nil {
		return nil, err
	}
	asked, err := m.positionsOf(on, ids)
	if err != nil {
		return nil, err
	}
	search := m.unitSearch(on)
	progress := options.Progress.of("finding neighbours")
	found, err := search.index.QueryAll(ctx, search.units.SelectRows(asked), count+1, progress)
	if err != nil {
		return nil, err
	}
	lists := make([]Neighbors, len(ids))
	for i, self := range asked {
		neighbors := make([]Neighbor, 0, count)
		for at := i * found.Count; len(neighbors) < count; at++ {
			if other := found.Index[at]; other != self {
				cosine := max(-1, 1-found.Distance[at]/2)
				neighbors = append(neighbors, Neighbor{on.IDs[other], cosine})
			}
		}
		lists[i] = Neighbors{ID: on.IDs[self], Neighbors: neighbors}
	}
	return lists, nil
}

func (m *Model) unitSearch(on *collection) *unitSearch {
	search := on.search
	search.once.Do(func() {
		search.units = m.kind.units(m, on)
		search.index = nearest.NewIndex(search.units)
	})
	return search
}

// positionsOf finds ids that must all be known.
func (m *Model) positionsOf(on *collection, ids []string) ([]int32, error) {
	positions := make([]int32, len(ids))
	for i, id := range ids {
		position, known := on.Find(id)
		if !known {
			return nil, &fault.Error{Reason: m.explainUnknown(on, id), Err: ErrUnknownID}
		}
		positions[i] = int32(position)
	}
	return positions, nil
}

// explainUnknown says what an id that a side lacks may have been meant for.
func (m *Model) explainUnknown(on *collection, id string) string {
	for _, other := range m.sides() {
		if _, known := other.Find(id); known {
			return fmt.Sprintf("%q is among the model's %s, not its %s: add `On: %[2]s`", id, other.side, on.side)
		}
	}
	lower := strings.ToLower(id)
	var alike []string
	for _, known := range on.IDs {
		if strings.Contains(strings.ToLower(known), lower) {
			alike = append(alike, known)
		}
	}
	if alike == nil {
		return fmt.Sprintf("%q is not among the model's %s, which are %s", id, on.side, fault.Examples(on.IDs))
	}
	slices.SortStableFunc(alike, func(a, b string) int { return len(a) - len(b) })
	return fmt.Sprintf("%q is not among the model's %s; did you mean %s?", id, on.side, fault.Examples(alike))
}
