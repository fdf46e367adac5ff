package eigenpair

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// maxClasses bounds the number of classes, since some tables have a cell for each two.
const maxClasses = 2000

// A labelling is labels matched with one side of a model.
type labelling struct {
	on       *collection
	classes  []string // of the known ids, in order of first appearance
	members  []member // each distinct pair of a known id and a class
	unknown  []Label  // the labels whose id the model lacks
	unlisted int      // the number of more such labels, which only other ranks have seen
}

// A member is a position in a collection with the index of a class.
type member struct {
	position, class int32
}

// match finds the labels' ids in the model. Unless multiple is set, an id may have
// only one class.
func (m *Model) match(labels []Label, side Side, multiple bool) (*labelling, error) {
	on, err := m.sideOf(labels, side)
	if err != nil {
		return nil, err
	}
	if m.world != nil {
		return m.matchAcrossRanks(on, labels)
	}
	l, err := on.match(labels, multiple)
	if err != nil {
		return nil, err
	}
	return l, m.refuseLeak(l)
}

func (c *collection) match(labels []Label, multiple bool) (*labelling, error) {
	l := &labelling{on: c}
	classIndex, firstClass, others := map[string]int32{}, make([]int32, len(c.ids)), map[member]bool{}
	for _, label := range labels {
		position, known := c.find(label.ID)
		if !known {
			l.unknown = append(l.unknown, label)
			continue
		}
		class, seen := classIndex[label.Class]
		if !seen {
			if class = int32(len(l.classes)); class == maxClasses {
				return nil, errTooManyClasses(l.classes)
			}
			classIndex[label.Class], l.classes = class, append(l.classes, label.Class)
		}
		entry, first := member{int32(position), class}, firstClass[position]-1
		switch {
		case first < 0:
			firstClass[position] = class + 1
		case first == class || others[entry]:
			continue
		case !multiple:
			return nil, badInput("%q has two labels, %q and %q; only probe --multi-label takes that", label.ID, l.classes[first], label.Class)
		default:
			others[entry] = true
		}
		l.members = append(l.members, entry)
	}
	if len(l.members) == 0 {
		return nil, errNoKnownID(labelIDs(labels), c.side, c.ids)
	}
	return l, nil
}

func errTooManyClasses(classes []string) error {
	return badInput("the labels have more than the limit of %d classes, among them %s: are the id and label columns swapped?", maxClasses, examples(classes))
}

func errNoKnownID(labelled []string, side Side, ids []string) error {
	return badInput("no labelled id is in the model: the labels have %s, and the model's %s are %s", examples(labelled), side, examples(ids))
}

func labelIDs(labels []Label) []string {
	ids := make([]string, len(labels))
	for i, label := range labels {
		ids[i] = label.ID
	}
	return ids
}

// unknownNote counts and names the labelled ids that the model lacks, if there are any.
func (l *labelling) unknownNote() []string {
	if len(l.unknown) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the model lacks %d of the labelled ids: %s", len(l.unknown)+l.unlisted, examples(labelIDs(l.unknown)))}
}

// sideOf returns the side that was asked for, or else the one that the ids clearly fit.
func (m *Model) sideOf(labels []Label, side Side) (*collection, error) {
	if !ranks.Any(m.world, len(labels) > 0) {
		return nil, badInput("there are no labels")
	}
	if side != "" || m.groups == nil || m.info.Noise != nil {
		return m.on(side)
	}
	switch items, groups := m.countKnown(m.items, labels), m.countKnown(m.groups, labels); {
	case items == 0 && groups == 0:
		return nil, badInput("no labelled id is in the model: the labels have %s; the model's items are %s and its groups %s",
			examples(m.someOf(labelIDs(labels))), examples(m.items.ids), examples(m.groups.ids))
	case items > 2*groups:
		return m.items, nil
	case groups > 2*items:
		return m.groups, nil
	default:
		return nil, badInput("%d labelled ids fit the model's items and %d its groups: say which with --on items or --on groups", items, groups)
	}
}

// refuseLeak rejects labels that equal a column of the model's table.
func (m *Model) refuseLeak(l *labelling) error {
	table := m.cellEncoding()
	if table == nil || m.info.Kind != KindTable || len(l.classes) < 2 {
		return nil
	}
	source, err := m.source()
	if err != nil {
		return err
	}
	asNumber := make([]float32, len(l.classes))
	for c, class := range l.classes {
		number, err := strconv.ParseFloat(class, 32)
		if asNumber[c] = float32(number); err != nil {
			asNumber[c] = float32(math.NaN())
		}
	}
	for j, column := range table.Columns {
		compared := 0
		differs := slices.ContainsFunc(l.members, func(entry member) bool {
			cell := source.cells[int(entry.position)*len(table.Columns)+j]
			if math.IsNaN(float64(cell)) {
				return false
			}
			if compared++; column.Categories != nil {
				return column.Categories[int(cell)] != l.classes[entry.class]
			}
			return cell != asNumber[entry.class]
		})
		if !differs && 2*compared > len(l.members) {
			return badInput("the labels equal the table's column %q, so the answer leaked into the embedding: make the model again with --ignore %[1]q", column.Name)
		}
	}
	return nil
}
