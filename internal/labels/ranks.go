package labels

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// firstOfAll returns enough of the first of all ranks' ids for a message.
func (t *Target) firstOfAll(ids []string) []string {
	return slices.Concat(ranks.Collect(t.World, ids[:min(len(ids), fault.ShownExamples+1)])...)
}

// examples quotes the first of all ranks' ids.
func (t *Target) examples(ids []string) string { return fault.Examples(t.firstOfAll(ids)) }

// countKnown returns how many of all ranks' labels name one of the things.
func (t *Target) countKnown(labels []Label) int {
	count := 0
	for _, place := range t.Places(IDs(labels)) {
		if place >= 0 {
			count++
		}
	}
	return ranks.Total(t.World, count)
}

// Places returns the position of each id among the things of all ranks, or −1.
func (t *Target) Places(ids []string) []int32 {
	if t.World != nil {
		return ident.Find(t.World, t.IDs, ids)
	}
	places := make([]int32, len(ids))
	for i, id := range ids {
		places[i] = -1
		if position, known := t.Find(id); known {
			places[i] = int32(position)
		}
	}
	return places
}

// matchAcrossRanks is Match for ranks that have each read a part of the labels. It sends each
// label to the owner of its id.
func (t *Target) matchAcrossRanks(labels []Label) (*Set, error) {
	w := t.World
	var owners []int
	var ids, classes, unknown []string
	for i, place := range t.Places(IDs(labels)) {
		if place < 0 {
			unknown = append(unknown, labels[i].ID)
			continue
		}
		owners = append(owners, t.Owners.Owner(int(place)))
		ids = append(ids, labels[i].ID)
		classes = append(classes, labels[i].Class)
	}
	if !ranks.Any(w, len(ids) > 0) {
		return nil, t.noKnownID(labels)
	}
	route := ranks.NewRoute(w, len(ids), func(i int) int { return owners[i] })
	ownIDs := route.SendText(ids)
	own := make([]Label, len(ownIDs))
	for i, class := range route.SendText(classes) {
		own[i] = Label{ownIDs[i], class}
	}
	set, err := t.matchOwn(own, false)
	if err := w.Agree(err); err != nil {
		return nil, err
	}
	if err := set.numberClassesAlike(w, classes); err != nil {
		return nil, err
	}
	for _, id := range t.firstOfAll(unknown) {
		set.Unknown = append(set.Unknown, Label{ID: id})
	}
	set.unlisted = ranks.Total(w, len(unknown)) - len(set.Unknown)
	return set, nil
}

// numberClassesAlike gives the classes the numbers that one process would, given those that
// this rank has read.
func (s *Set) numberClassesAlike(w *ranks.World, read []string) error {
	var distinct, all ident.Table
	distinct.AddAll(nil, read)
	all.AddAll(nil, slices.Concat(ranks.Collect(w, distinct.IDs())...))
	if all.Len() > MaxClasses {
		return tooManyClasses(all.IDs())
	}
	numbers := all.AddAll(nil, s.Classes)
	for i := range s.Members {
		s.Members[i].Class = numbers[s.Members[i].Class]
	}
	s.Classes = all.IDs()
	return nil
}
