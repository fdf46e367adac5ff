package eigenpair

import (
	"context"
	"fmt"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// ApplyOptions are the settings of [Model.Apply].
type ApplyOptions struct {
	// On is by default the messages of text, and otherwise the new items or, if groups
	// bring none, the groups. Under noise it is the groups, and SideItems takes each row as a view.
	On       Side
	Progress Progress
}

// Applied is the result of [Model.Apply].
type Applied struct {
	Vectors  *Vectors // with labels, if the model has a probe for this side
	On       Side
	Unplaced []string // the new ids that touch nothing known, and so have no vector
	Notes    []string
}

// Apply places new things without solving again: the items of the input that the model
// lacks, all of its groups, or all of its rows or images. The input is of the model's own kind.
// [Model.ApplyItem] and its like do the same for one thing at a time.
func (m *Model) Apply(ctx context.Context, input Input, options ApplyOptions) (*Applied, error) {
	b, err := m.newBatch(ctx, input, options)
	if err != nil {
		return nil, err
	}
	return m.placeAll(ctx, b)
}

func (m *Model) newBatch(ctx context.Context, input Input, options ApplyOptions) (*batch, error) {
	on, err := m.onOrViews(options.On)
	if err != nil {
		return nil, err
	}
	if input == nil {
		return nil, badInput("there is no input")
	}
	if err := input.validate(); err != nil {
		return nil, err
	}
	pairs, _ := input.(*Pairs)
	groups, _ := input.(*Groups)
	table, _ := input.(*Table)
	switch {
	case m.encoder != nil:
		return m.newSamples(ctx, input, options.Progress)
	case m.info.Noise != nil:
		return m.newUnderNoise(ctx, input, on, options.Progress)
	case pairs != nil && m.info.Kind == KindPairs:
		return m.newItemsOfPairs(pairs), nil
	case table != nil && m.table != nil:
		return m.newRows(ctx, table, options.Progress)
	case groups == nil || m.groups == nil:
		return nil, m.otherKind()
	case on == m.groups:
		return m.newGroups(groups), nil
	}
	b := m.newItemsOfGroups(groups)
	if len(b.ids) == 0 && options.On == "" {
		b = m.newGroups(groups)
		b.note("no item is new, so these are the vectors of the groups (--on groups)")
	}
	return b, nil
}

func (m *Model) otherKind() error {
	return badInput("the model was made from %s, and takes new input of that kind only", m.info.Kind.phrase())
}

// A batch is new things, and a way to locate each.
type batch struct {
	on     *collection
	ids    []string
	locate func(i int) (at location, touchesKnown bool)
	keys   []uint64 // which equal things share; nil if all are distinct
	notes  []string
}

func (b *batch) note(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

func (m *Model) placeAll(ctx context.Context, b *batch) (*Applied, error) {
	if len(b.ids) == 0 {
		return nil, badInput("nothing is new: the model already holds every one of these %s, and export writes their vectors", b.on.side)
	}
	placements, placed := make([]Placement, len(b.ids)), make([]bool, len(b.ids))
	parallel.For(len(b.ids), 256, func(lo, hi int) {
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			if at, known := b.locate(i); known {
				placements[i], placed[i] = m.placement(b.on, at), true
			}
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	vectors := &Vectors{}
	result := &Applied{Vectors: vectors, On: b.on.side, Unplaced: []string{}}
	for i, p := range placements {
		if !placed[i] {
			result.Unplaced = append(result.Unplaced, b.ids[i])
			continue
		}
		vectors.IDs, vectors.K, vectors.Values = append(vectors.IDs, b.ids[i]), len(p.Vector), append(vectors.Values, p.Vector...)
		if m.labels(b.on) {
			vectors.Labels, vectors.Confidences = append(vectors.Labels, p.Label), append(vectors.Confidences, p.Confidence)
		}
	}
	if len(vectors.IDs) == 0 {
		return nil, badInput("nothing can be placed: none of the new %s (%s) touches anything in the model, whose items are %s",
			b.on.side, examples(b.ids), examples(m.items.ids))
	}
	if len(result.Unplaced) > 0 {
		b.note("no vector for those that touch nothing known (%d): %s", len(result.Unplaced), examples(result.Unplaced))
	}
	if m.probe != nil && !m.labels(b.on) {
		b.note("no labels, since the model's probe is for %s: add --on %[1]s", m.probe.side)
	}
	result.Notes = b.notes
	return result, nil
}

// positions returns where each id is in the collection, or −1, and the indices of the latter.
func (c *collection) positions(ids []string) (positions, unknown []int) {
	positions = make([]int, len(ids))
	for i, id := range ids {
		position, known := c.find(id)
		if positions[i] = position; !known {
			positions[i], unknown = -1, append(unknown, i)
		}
	}
	return positions, unknown
}

// addLinks gives each row of the entries its links to the columns that have a position.
func addLinks(links [][]link, entries graph.Entries, positions []int) [][]link {
	for i, row := range entries.Row {
		if position := positions[entries.Col[i]]; position >= 0 {
			links[row] = append(links[row], link{position, entries.Weight(i)})
		}
	}
	return links
}

// newItems returns a batch of the fresh ones among ids, each linked to rows of vectors.
func (m *Model) newItems(ids []string, fresh []int, links [][]link, vectors dense.Matrix) *batch {
	b := &batch{on: m.items, locate: func(i int) (location, bool) {
		known := links[fresh[i]]
		if len(known) == 0 {
			return location{}, false
		}
		return location{vector: m.itemVector(vectors, known), links: known}, true
	}}
	for _, i := range fresh {
		b.ids = append(b.ids, ids[i])
	}
	return b
}

func (m *Model) newItemsOfPairs(pairs *Pairs) *batch {
	positions, fresh := m.items.positions(pairs.IDs)
	links := addLinks(make([][]link, len(pairs.IDs)), pairs.entries(), positions)
	b := m.newItems(pairs.IDs, fresh, addLinks(links, pairs.entries().Transposed(), positions), m.items.vectors)
	unused := 0
	for i, first := range pairs.First {
		if (positions[first] < 0) == (positions[pairs.Second[i]] < 0) {
			unused++
		}
	}
	if unused > 0 {
		b.note("pairs that are not used, since they do not join a new item with a known one: %d", unused)
	}
	return b
}

func (m *Model) newGroups(groups *Groups) *batch {
	positions, fresh := m.items.positions(groups.ItemIDs)
	links := addLinks(make([][]link, len(groups.GroupIDs)), groups.entries(), positions)
	b := &batch{on: m.groups, ids: groups.GroupIDs, locate: func(i int) (location, bool) {
		if len(links[i]) == 0 {
			return location{}, false
		}
		return location{vector: m.groupVector(links[i])}, true
	}}
	b.keys = make([]uint64, len(links))
	for g, members := range links {
		for _, l := range members {
			b.keys[g] += equal.Term(l.position, float32(l.weight))
		}
	}
	if len(fresh) > 0 {
		b.note("%d of the %d items in these groups are not in the model, and are left out", len(fresh), len(groups.ItemIDs))
	}
	return b
}

// newItemsOfGroups places items from the groups that hold them. A group that the model
// lacks stands in with the vector of its known items. The ids of baskets and messages are
// line numbers, which mean nothing from one file to the next, so those are never looked up.
func (m *Model) newItemsOfGroups(groups *Groups) *batch {
	itemPositions, fresh := m.items.positions(groups.ItemIDs)
	members := addLinks(make([][]link, len(groups.GroupIDs)), groups.entries(), itemPositions)
	means, rows, standIns := dense.New(len(groups.GroupIDs), m.info.K), make([]int, len(groups.GroupIDs)), 0
	for g, id := range groups.GroupIDs {
		rows[g] = g
		if position, known := m.groups.find(id); known && m.info.Kind == KindGroups {
			copy(means.Row(g), m.groups.vectors.Row(position))
		} else if len(members[g]) > 0 {
			copy(means.Row(g), m.groupVector(members[g]))
			standIns++
		} else {
			rows[g] = -1
		}
	}
	b := m.newItems(groups.ItemIDs, fresh, addLinks(make([][]link, len(groups.ItemIDs)), groups.entries().Transposed(), rows), means)
	if standIns > 0 {
		b.note("groups that are new, and count by their known items: %d; --on groups gives their own vectors", standIns)
	}
	return b
}

// conform returns a table's cells as they would stand in a model's own.
func (b *batch) conform(e encoding, table *Table) ([]float32, error) {
	cells, unseen, err := e.conform(table)
	b.keys = e.keys(cells)
	if unseen > 0 {
		b.note("cells that count as missing, since the model has not seen their category: %d", unseen)
	}
	return cells, err
}

func (m *Model) newRows(ctx context.Context, table *Table, progress Progress) (*batch, error) {
	b := &batch{on: m.items, ids: table.IDs}
	cells, err := b.conform(m.table.encoding, table)
	if err != nil {
		return nil, err
	}
	search, err := m.table.search()
	if err != nil {
		return nil, err
	}
	points, width := m.table.encode(cells), len(m.table.Columns)
	found, err := search.QueryAll(ctx, points, m.info.Neighbors+1, progress.of("finding nearest rows"))
	if err != nil {
		return nil, err
	}
	b.locate = func(i int) (location, bool) {
		if allMissing(cells[i*width:][:width]) {
			return location{}, false
		}
		return m.locateRow(search, points.Row(i), found.Index[i*found.Count:][:found.Count]), true
	}
	return b, nil
}
