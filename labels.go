package eigenpair

import (
	"github.com/eigenpair/eigenpair/internal/labels"
)

const maxClasses = labels.MaxClasses

// A labelling is labels matched with one side of a model.
type labelling struct {
	*labels.Set
	on   *collection
	keys []uint64 // of the side's members
}

func plainLabels(list []Label) []labels.Label {
	plain := make([]labels.Label, len(list))
	for i, label := range list {
		plain[i] = labels.Label(label)
	}
	return plain
}

func (m *Model) target(c *collection) *labels.Target {
	t := &labels.Target{Name: string(c.side), World: m.world, Owners: m.ownersOf(c), IDs: c.ids, Find: c.find}
	switch {
	case m.info.Kind == KindTable || m.info.Kind == KindImages:
		t.Order = labels.ByRow
	case c.side == SideGroups && m.info.Kind != KindGroups:
		t.Order = labels.ByLine
	}
	return t
}

// matchIDs finds the labels' ids in the model. Unless multiple is set, an id may have only one class.
func (m *Model) matchIDs(list []Label, side Side, multiple bool) (*labelling, error) {
	plain := plainLabels(list)
	on, err := m.on(side)
	if side == "" && m.groups != nil && m.info.Noise == nil {
		var chosen *labels.Target
		if chosen, err = labels.ChooseSide(m.target(m.items), m.target(m.groups), plain); err == nil {
			on, err = m.on(Side(chosen.Name))
		}
	}
	if err != nil {
		return nil, public(err)
	}
	set, err := m.target(on).Match(plain, multiple)
	if err != nil {
		return nil, public(err)
	}
	keys, err := m.keys(on)
	return &labelling{set, on, keys}, err
}

// match is matchIDs for labels that are learned from.
func (m *Model) match(list []Label, side Side, multiple bool) (*labelling, error) {
	l, err := m.matchIDs(list, side, multiple)
	if err != nil {
		return nil, err
	}
	if err := m.refuseLeak(l); err != nil {
		return nil, public(err)
	}
	if !multiple && l.MayBeQuantity() && l.on.vectors.Rows > 0 {
		return l, public(l.RefuseQuantity(m.world, l.on.vectors, l.keys))
	}
	return l, nil
}

// refuseLeak rejects labels that the model's input holds.
func (m *Model) refuseLeak(l *labelling) error {
	worded := l.on == m.groups && m.info.Noise == nil
	if m.info.Kind != KindTable && !worded {
		return nil
	}
	source, err := m.source()
	if err != nil {
		return err
	}
	if worded {
		return l.RefuseLeakedWords(m.target(m.groups), m.target(m.items), source.entries)
	}
	columns := m.Columns()
	for j, column := range columns {
		cell := func(row int) float32 { return source.cells[row*len(columns)+j] }
		if err := l.RefuseLeakedColumn(labels.Column{Name: column.Name, Categories: column.Categories, Cell: cell}, len(columns)); err != nil {
			return err
		}
	}
	return nil
}

const notUniform = "the %s %s differ from the others more than a random sample would, so these figures hold only for %[2]s like them%s: " +
	"for the others, label a check sample that is drawn at random, and give it to probe as `Test`"

// differsFromRest reports whether the labelled members are plainly no uniform sample of those
// that are not in the other labelling, which may be nil.
func (l *labelling) differsFromRest(other *labelling) bool {
	var sample, rest []int32
	taken := make([]bool, len(l.on.ids))
	for _, entry := range l.Members {
		if !taken[entry.Position] {
			sample = append(sample, entry.Position)
		}
		taken[entry.Position] = true
	}
	if other != nil {
		for _, entry := range other.Members {
			taken[entry.Position] = true
		}
	}
	for i, is := range taken {
		if !is {
			rest = append(rest, int32(i))
		}
	}
	return labels.Differs(l.on.vectors, sample, rest)
}
