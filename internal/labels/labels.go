// Package labels matches labels with the things of a model, on one process or many, and
// recognises labels that would give a false figure.
package labels

import (
	"fmt"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// MaxClasses bounds the number of classes, since some tables have a cell for each two.
const MaxClasses = 2000

// Label gives a thing a class. An empty ID means that the label goes by its position.
type Label struct {
	ID, Class string
}

// Target is the things that labels may name: the items of a model, or its groups.
type Target struct {
	Name   string // "items" or "groups"
	World  *ranks.World
	Owners ranks.Split
	IDs    []string // of this rank's things
	Find   func(id string) (position int, known bool)
	Order  Order
}

// Set is labels matched with a target.
type Set struct {
	Classes []string // of the known ids, in order of first appearance
	Members []Member // each distinct pair of a known id and a class, on this rank
	Unknown []Label  // the labels whose id the target lacks
	// Keys has a key for each of the rank's things, labelled or not, which equal things share. The
	// caller sets it. It is nil if all things are distinct.
	Keys []uint64
	// unlisted counts more unknown labels, which only other ranks have seen.
	unlisted int
}

// Member is a position among a rank's things, with the index of a class.
type Member struct {
	Position, Class int32
}

// Match finds the labels' ids. Unless multiple is set, an id may have only one class.
func (t *Target) Match(labels []Label, multiple bool) (*Set, error) {
	labels, err := t.WithIDs(labels)
	if err != nil {
		return nil, err
	}
	if !ranks.Any(t.World, len(labels) > 0) {
		return nil, ErrNone
	}
	given, own := ident.RangeOf(t.World, IDs(labels)), ident.RangeOf(t.World, t.IDs)
	if err := ident.RefuseShift("the labels' ids", given, "the model's "+t.Name, own); err != nil {
		return nil, err
	}
	if t.World != nil {
		return t.matchAcrossRanks(labels)
	}
	set, err := t.matchOwn(labels, multiple)
	if err == nil && len(set.Members) == 0 {
		return nil, t.noKnownID(labels)
	}
	return set, err
}

// ErrNone is the error for an empty list of labels.
var ErrNone = fault.Errorf("there are no labels")

// matchOwn matches labels with this rank's things.
func (t *Target) matchOwn(labels []Label, multiple bool) (*Set, error) {
	set := &Set{}
	classIndex := map[string]int32{}
	firstClass := make([]int32, len(t.IDs)) // from 1
	laterClasses := map[Member]bool{}
	for _, label := range labels {
		position, known := t.Find(label.ID)
		if !known {
			set.Unknown = append(set.Unknown, label)
			continue
		}
		class, seen := classIndex[label.Class]
		if !seen {
			class = int32(len(set.Classes))
			if class == MaxClasses {
				return nil, tooManyClasses(set.Classes)
			}
			classIndex[label.Class] = class
			set.Classes = append(set.Classes, label.Class)
		}
		member := Member{int32(position), class}
		switch first := firstClass[position] - 1; {
		case first < 0:
			firstClass[position] = class + 1
		case first == class || laterClasses[member]:
			continue
		case !multiple:
			return nil, fault.Errorf("%q has two labels, %q and %q; only probe `MultiLabel` takes that",
				label.ID, set.Classes[first], label.Class)
		default:
			laterClasses[member] = true
		}
		set.Members = append(set.Members, member)
	}
	return set, nil
}

func tooManyClasses(classes []string) error {
	if _, numeric := asNumbers(classes); numeric {
		return quantityError(classes, fmt.Sprint("over ", MaxClasses))
	}
	return fault.Limitf("the labels have more than the limit of %d classes, among them %s: "+
		"are the id and label columns swapped?", MaxClasses, fault.Examples(classes))
}

func (t *Target) noKnownID(labels []Label) error {
	return fault.Errorf("no labelled id is in the model: the labels have %s, and the model's %s are %s",
		t.examples(IDs(labels)), t.Name, t.examples(t.IDs))
}

// IDs returns the id of each label.
func IDs(labels []Label) []string {
	ids := make([]string, len(labels))
	for i, label := range labels {
		ids[i] = label.ID
	}
	return ids
}

// UnknownNote counts and names the labelled ids that the target lacks, if there are any.
func (s *Set) UnknownNote() []string {
	if len(s.Unknown) == 0 {
		return nil
	}
	count := len(s.Unknown) + s.unlisted
	return []string{fmt.Sprintf("the model lacks %d of the labelled ids: %s", count, fault.Examples(IDs(s.Unknown)))}
}

// ChooseSide returns the one of a model's two sides that the labels clearly fit.
func ChooseSide(items, groups *Target, labels []Label) (*Target, error) {
	if !ranks.Any(items.World, len(labels) > 0) {
		return nil, ErrNone
	}
	if goByPosition(items.World, labels) {
		return chooseByCount(items, groups, labels)
	}
	switch onItems, onGroups := items.countKnown(labels), groups.countKnown(labels); {
	case onItems == 0 && onGroups == 0:
		return nil, fault.Errorf("no labelled id is in the model: the labels have %s; "+
			"the model's items are %s and its groups %s",
			items.examples(IDs(labels)), fault.Examples(items.IDs), fault.Examples(groups.IDs))
	case onItems > 2*onGroups:
		return items, nil
	case onGroups > 2*onItems:
		return groups, nil
	default:
		return nil, fault.Errorf("%d labelled ids fit the model's items and %d its groups: "+
			"say which with `On: items` or `On: groups`", onItems, onGroups)
	}
}
