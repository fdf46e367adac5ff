package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/related"
)

// SimilarOptions are the settings of [Model.Similar] and [Model.SimilarAll].
type SimilarOptions struct {
	N        int    // neighbours for each id; the default is 10
	On       Side   // as in [ExportOptions]
	Seed     uint64 // of an approximate search
	Progress Progress
}

// Neighbors lists what is most like an id, the nearest first.
type Neighbors struct {
	ID        string     `json:"id"`
	Neighbors []Neighbor `json:"neighbors"`
}

// Neighbor is an id with its similarity, which is at most 1. That joins the cosine of two things' vectors with the
// groups, items or partners that they share. For words, and under noise or train, it is the cosine alone.
type Neighbor struct {
	ID    string  `json:"id"`
	Score float32 `json:"score"`
}

// Similar returns the exact nearest neighbours of the given ids, or of all if ids is nil.
// The first call builds an index, which the model keeps. An id that the model lacks is an [ErrUnknownID].
func (m *Model) Similar(ctx context.Context, ids []string, options SimilarOptions) (_ []Neighbors, err error) {
	defer publish(&err)
	on, count, err := m.checkSimilar(options, ids)
	if err != nil {
		return nil, err
	}
	if ids == nil {
		ids = on.IDs
	}
	asked, err := m.positionsOf(on, ids)
	if err != nil {
		return nil, err
	}
	search, err := m.searchOn(on)
	if err != nil {
		return nil, err
	}
	found, err := search.Exact(ctx, asked, count, options.Progress.of("finding neighbours"))
	if err != nil {
		return nil, err
	}
	lists := make([]Neighbors, len(ids))
	for i, self := range asked {
		lists[i] = on.neighbors(int(self), found[i])
	}
	return lists, nil
}

// AllNeighbors has the neighbours of every id, in the model's order.
type AllNeighbors struct {
	Lists []Neighbors
	// Recall is the share of the true neighbours that the lists hold, on a sample of 1,000 ids.
	// It is not known if the search was exact.
	Recall Figure
}

// SimilarAll is [Model.Similar] for all ids, in time nearly proportional to their number. Where an exact
// search would be slow it is approximate, and aims for a recall of 0.96.
func (m *Model) SimilarAll(ctx context.Context, options SimilarOptions) (_ *AllNeighbors, err error) {
	defer publish(&err)
	on, count, err := m.checkSimilar(options, nil)
	if err != nil {
		return nil, err
	}
	search, err := m.searchOn(on)
	if err != nil {
		return nil, err
	}
	found, recall, err := search.All(ctx, count, options.Seed, options.Progress.of("finding neighbours"))
	if err != nil {
		return nil, err
	}
	all := &AllNeighbors{Lists: make([]Neighbors, len(found)), Recall: Figure(recall)}
	for self, list := range found {
		all.Lists[self] = on.neighbors(self, list)
	}
	return all, nil
}

// checkSimilar returns the side and the length of each list. Nil ids are all.
func (m *Model) checkSimilar(options SimilarOptions, ids []string) (on *collection, count int, err error) {
	if on, err = m.on(options.On); err != nil {
		return nil, 0, err
	}
	if options.N < 0 {
		return nil, 0, fault.Errorf("`N` is %d; it must be at least 1", options.N)
	}
	if ids == nil {
		ids = on.IDs
	}
	count = min(cmp.Or(options.N, defaultNeighbors), len(on.IDs)-1)
	return on, count, budget.Check("listing these neighbours", 56*float64(count)*float64(len(ids)))
}

func (c *collection) neighbors(self int, list related.List) Neighbors {
	neighbors := make([]Neighbor, len(list))
	for i, other := range list {
		neighbors[i] = Neighbor{c.IDs[other.Item], other.Score}
	}
	return Neighbors{ID: c.IDs[self], Neighbors: neighbors}
}

// A linker is a kind whose stored graph tells apart things that its vectors do not.
type linker interface {
	// overlap returns nil for a side that its vectors compare better.
	overlap(m *Model, on *collection, entries graph.Entries) *related.Overlap
}

func (pairsKind) overlap(m *Model, on *collection, entries graph.Entries) *related.Overlap {
	return related.OfPairs(on.Nodes, entries, m.spectrum())
}

func (tableKind) overlap(m *Model, on *collection, entries graph.Entries) *related.Overlap {
	return related.OfPairs(on.Nodes, entries, m.spectrum())
}

func (k groupsKind) overlap(m *Model, on *collection, entries graph.Entries) *related.Overlap {
	switch {
	case on.side == SideGroups:
		return related.OfGroups(m.info.Groups, m.info.Items, entries, m.spectrum())
	case k.isText:
		return nil // words that share messages are neighbours in a phrase, such as "happy" and "year", and not alike
	}
	return related.OfItems(m.info.Groups, m.info.Items, entries, m.spectrum())
}

func (m *Model) searchOn(on *collection) (*related.Search, error) {
	lazy := on.lazy
	lazy.searching.Do(func() {
		var overlap *related.Overlap
		if k, ok := m.kind.(linker); ok {
			input, err := m.source()
			if err != nil {
				lazy.searchErr = err
				return
			}
			overlap = k.overlap(m, on, input.entries)
		}
		lazy.search = related.NewSearch(m.kind.units(m, on), overlap)
	})
	return lazy.search, lazy.searchErr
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
