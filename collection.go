package eigenpair

import (
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/related"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// A collection is one side of a model: its items, or its groups.
type collection struct {
	*spectral.Nodes
	side  Side
	order labels.Order // what a label without an id goes by
	// refusal is nil, or says why only Export and Apply take this side.
	refusal error
	// auxiliary means that labels are for this side only if the caller says so.
	auxiliary bool
	lazy      *lazyParts
}

// lazyParts are what the verbs build for a collection on first use.
type lazyParts struct {
	searching sync.Once
	search    *related.Search
	searchErr error
	filter    lazyFilter // unless the model is tuned

	familiarity lazyFamiliarity
}

func newCollection(side Side, nodes *spectral.Nodes, order labels.Order) *collection {
	return &collection{Nodes: nodes, side: side, order: order, lazy: &lazyParts{}}
}

// with returns the same side with other nodes.
func (c *collection) with(nodes *spectral.Nodes) *collection {
	other := *c
	other.Nodes = nodes
	other.lazy = &lazyParts{}
	return &other
}

// nodes returns nil for a side that the model lacks.
func (c *collection) nodes() *spectral.Nodes {
	if c == nil {
		return nil
	}
	return c.Nodes
}

// sideOf takes a graph on the items, and returns that on this side.
func (c *collection) sideOf(g *graph.Graph) *graph.Graph {
	if c.side == SideGroups {
		return g.Dual()
	}
	return g
}

func (c *collection) target() *labels.Target {
	return &labels.Target{
		Name:   string(c.side),
		World:  c.World,
		Owners: c.Owners(),
		IDs:    c.IDs,
		Find:   c.Find,
		Order:  c.order,
	}
}

// side returns the collection that a caller names. The zero Side is the items.
func (m *Model) side(side Side) (*collection, error) {
	switch {
	case side == "" || side == SideItems:
		return m.items, nil
	case side != SideGroups:
		return nil, fault.Errorf("`On` takes items or groups, not %q", side)
	case m.groups == nil:
		return nil, fault.Errorf("a model made from %s has no groups: leave out `On`", m.info.Kind.phrase())
	}
	return m.groups, nil
}

// on returns the side that a verb works on: the one that is named, or else the kind's own.
func (m *Model) on(side Side) (*collection, error) {
	c, err := m.kind.collection(m, side)
	if err != nil {
		return nil, err
	}
	return c, c.refusal
}

// sides returns those that every verb takes, the items first.
func (m *Model) sides() (sides []*collection) {
	for _, c := range []*collection{m.items, m.groups} {
		if c != nil && c.refusal == nil {
			sides = append(sides, c)
		}
	}
	return sides
}

// A labelling is labels matched with one side of a model.
type labelling struct {
	*labels.Set
	on *collection
}

func plainLabels(list []Label) []labels.Label {
	plain := make([]labels.Label, len(list))
	for i, label := range list {
		plain[i] = labels.Label(label)
	}
	return plain
}

// labelledSide returns the side that is named or, of two, the one that the labels fit.
func (m *Model) labelledSide(list []labels.Label, side Side) (*collection, error) {
	if side == "" && len(m.sides()) == 2 && !m.items.auxiliary {
		chosen, err := labels.ChooseSide(m.items.target(), m.groups.target(), list)
		if err != nil {
			return nil, err
		}
		side = Side(chosen.Name)
	}
	return m.on(side)
}

// matchIDs finds the labels' ids in the model. Unless multiple is set, an id may have only one class.
func (m *Model) matchIDs(list []Label, side Side, multiple bool) (*labelling, error) {
	plain := plainLabels(list)
	on, err := m.labelledSide(plain, side)
	if err != nil {
		return nil, err
	}
	set, err := on.target().Match(plain, multiple)
	if err != nil {
		return nil, err
	}
	set.Keys, err = m.kind.keys(m, on)
	return &labelling{set, on}, err
}

// match is matchIDs for labels that are learned from. It refuses those that would give a false figure.
func (m *Model) match(list []Label, side Side, multiple bool) (*labelling, error) {
	l, err := m.matchIDs(list, side, multiple)
	if err != nil {
		return nil, err
	}
	if err := m.kind.refuseLeak(m, l); err != nil {
		return nil, err
	}
	if !multiple && l.MayBeQuantity() {
		return l, l.RefuseQuantity(m.world(), l.on.Vectors)
	}
	return l, nil
}

// noteBias says that figures from some labels do not carry over to the other things. The consequence may be empty.
func noteBias(notes *fault.Notes, whose string, on Side, consequence string) {
	notes.Addf("the %s %s differ from the others more than a random sample would, so these figures hold only for "+
		"%[2]s like them%s: for the others, label a check sample that is drawn at random, "+
		"and give it to probe as `Test`", whose, on, consequence)
}

// IDs returns the ids of one side, in the model's order, and which side that is. The zero Side is the one that
// the model is about: the messages of text, the rows of a table, and otherwise the items.
func (m *Model) IDs(on Side) (_ []string, _ Side, err error) {
	defer publish(&err)
	c, err := m.kind.collection(m, on)
	if err != nil {
		return nil, "", err
	}
	return slices.Clone(c.IDs), c.side, nil
}
