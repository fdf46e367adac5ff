package labels

import (
	"path"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Order says what the position of a label without an id refers to.
type Order int

// The orders.
const (
	// ByNumber is for the nodes of a graph, which have no rows. Their ids must count from 0 or 1.
	ByNumber Order = iota
	// ByRow is for rows and images, which a model keeps in the order of their file.
	ByRow
	// ByLine is for messages and baskets. It is ByRow, but empty lines may have been left out.
	ByLine
)

func goByPosition(w *ranks.World, labels []Label) bool {
	return ranks.Any(w, slices.ContainsFunc(labels, func(label Label) bool { return label.ID == "" }))
}

// WithIDs gives labels that go by position their ids, and leaves out the blank ones among them.
// Other labels are returned as they are.
func (t *Target) WithIDs(labels []Label) ([]Label, error) {
	if !goByPosition(t.World, labels) {
		return labels, nil
	}
	if ranks.Any(t.World, slices.ContainsFunc(labels, func(label Label) bool { return label.ID != "" })) {
		return nil, fault.Errorf("some labels have an id and others have none")
	}
	first, last, numbered := t.numberRange()
	labels = t.withoutStrayBlanks(labels, t.Owners.Total(), last-first+1)
	held := ranks.Held(t.World, len(labels))
	offset := held[t.World.Rank()]
	var named []Label
	switch count := held.Total(); {
	case t.Order != ByNumber && count == t.Owners.Total():
		if err := t.World.Agree(t.refuseMiscounted()); err != nil {
			return nil, err
		}
		named = t.nameByRow(labels, offset)
	case t.Order != ByRow && numbered && count == last-first+1:
		for i, label := range labels {
			named = append(named, Label{strconv.Itoa(first + offset + i), label.Class})
		}
	case t.Order == ByNumber && !numbered:
		return nil, fault.Errorf("the labels have no ids, and the model's %s (%s) are not rows or numbers that "+
			"give them an order: add a column of ids", t.Name, t.examples(t.IDs))
	default:
		return nil, t.countError(count, first, last)
	}
	return slices.DeleteFunc(named, func(label Label) bool { return label.Class == "" }), nil
}

// refuseMiscounted refuses the files of a folder that have two orders: that of their names, and that of their numbers.
func (t *Target) refuseMiscounted() error {
	if !slices.IsSorted(t.IDs) {
		return nil
	}
	names := ident.Miscounted(t.IDs)
	if names == nil || t.Order == ByRow && path.Ext(names[0]) == "" { // a sorted table, and no folder of images
		return nil
	}
	return fault.Errorf("labels without ids go by position, but %q comes before %q by name, and after it by number: "+
		"add a column of ids", names[0], names[1])
}

// withoutStrayBlanks drops the blank lines that end a file of labels, if only that gives one of the wanted counts.
func (t *Target) withoutStrayBlanks(labels []Label, wanted ...int) []Label {
	held := ranks.Held(t.World, len(labels))
	offset := held[t.World.Rank()]
	filled := 0
	for i, label := range labels {
		if label.Class != "" {
			filled = offset + i + 1
		}
	}
	filled = slices.Max(ranks.All(t.World, filled))
	if slices.Contains(wanted, held.Total()) || !slices.Contains(wanted, filled) {
		return labels
	}
	return labels[:min(len(labels), max(0, filled-offset))]
}

func (t *Target) countError(count, first, last int) error {
	const remedy = "give one label for each, blank where it is not known, or add a column of ids"
	if t.Order == ByNumber {
		return fault.Errorf("%d labels without ids go by position, and the model's %s are numbered from %d to %d: %s",
			count, t.Name, first, last, remedy)
	}
	return fault.Errorf("%d labels without ids go by position, and there are %d %s: %s",
		count, t.Owners.Total(), t.Name, remedy)
}

// nameByRow takes this rank's labels, of which the first is that of the thing at offset.
func (t *Target) nameByRow(labels []Label, offset int) []Label {
	classes := make([]string, len(labels))
	for i, label := range labels {
		classes[i] = label.Class
	}
	if t.World != nil {
		toOwner := func(i int) int { return t.Owners.Owner(offset + i) }
		classes = ranks.NewRoute(t.World, len(classes), toOwner).SendText(classes)
	}
	named := make([]Label, len(classes))
	for i, class := range classes {
		named[i] = Label{t.IDs[i], class}
	}
	return named
}

// numberRange reports whether all ids are whole numbers. They count from 0 if one is 0, or else from 1.
func (t *Target) numberRange() (first, last int, numbered bool) {
	r := ident.RangeOf(t.World, t.IDs)
	return min(r.Least, 1), r.Most, r.Least >= 0
}

// chooseByCount is ChooseSide for labels that go by position.
func chooseByCount(items, groups *Target, labels []Label) (*Target, error) {
	if groups.Order != ByNumber {
		return groups, nil
	}
	_, itemsErr := items.WithIDs(labels)
	_, groupsErr := groups.WithIDs(labels)
	switch {
	case itemsErr == nil && groupsErr == nil:
		return nil, fault.Errorf("the labels have no ids, and are as many as the model's items and as its groups: " +
			"say which with `On: items` or `On: groups`")
	case itemsErr == nil:
		return items, nil
	}
	return groups, groupsErr
}
