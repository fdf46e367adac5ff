package eigenpair

import (
	"context"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// pairsKind is a graph of items.
type pairsKind struct{ embedded }

func (m *Model) setPairs(items *spectral.Nodes) {
	m.kind = pairsKind{}
	m.items = newCollection(SideItems, items, labels.ByNumber)
}

// startPairs gives a new model its ids and its graph.
func (m *Model) startPairs(pairs *Pairs) error {
	m.info.Kind = KindPairs
	input, err := m.startGraph(spectral.Input{Items: spectral.NewNodes(pairs.IDs), Entries: pairs.entries()})
	m.setPairs(input.Items)
	return err
}

func (pairsKind) place(_ context.Context, m *Model, _ *collection, input Input, _ ApplyOptions) (*batch, error) {
	pairs, ok := input.(*Pairs)
	if !ok {
		return nil, m.otherKind()
	}
	var notes fault.Notes
	fresh, links := linksToKnown(m.items, pairs, &notes)
	b := m.newItems(pairs.IDs, fresh, links, m.locateByItems)
	b.notes = notes
	return b, nil
}

// linksToKnown returns the indices of the new ids among some pairs', and each id's links to known items.
func linksToKnown(known *collection, pairs *Pairs, notes *fault.Notes) (fresh []int, links [][]spectral.Link) {
	positions, fresh := known.Positions(pairs.IDs)
	links = make([][]spectral.Link, len(pairs.IDs))
	spectral.AddLinks(links, pairs.entries(), positions)
	spectral.AddLinks(links, pairs.entries().Transposed(), positions)
	unused := 0
	for i, first := range pairs.First {
		if (positions[first] < 0) == (positions[pairs.Second[i]] < 0) {
			unused++
		}
	}
	if unused > 0 {
		notes.Addf("pairs that are not used, since they do not join a new item with a known one: %d", unused)
	}
	return fresh, links
}

func (pairsKind) placeItem(m *Model, links []Link) (location, error) {
	known, err := m.items.resolve(links)
	if err != nil {
		return location{}, err
	}
	return m.locateByItems(known), nil
}

// locateByItems places a new item that is paired with known ones.
func (m *Model) locateByItems(links []spectral.Link) location {
	return location{vector: m.extension().Item(m.items.Vectors, links), links: links}
}
