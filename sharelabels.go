package eigenpair

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// someOf returns enough of the first of all ranks' ids for examples.
func (s share) someOf(ids []string) []string {
	return slices.Concat(ranks.Collect(s.world, ids[:min(len(ids), shownExamples+1)])...)
}

// countKnown returns how many of all ranks' labels name a member of the collection.
func (s share) countKnown(c *collection, labels []Label) (count int) {
	if s.world == nil {
		for _, label := range labels {
			if _, known := c.find(label.ID); known {
				count++
			}
		}
		return count
	}
	places := ident.Find(s.world, c.ids, labelIDs(labels))
	return ranks.Total(s.world, len(slices.DeleteFunc(places, func(place int32) bool { return place < 0 })))
}

// matchAcrossRanks is match for ranks that have each read a portion of the labels. It sends
// the labels to the owners of their ids, where they are matched with the same classes.
func (m *Model) matchAcrossRanks(on *collection, labels []Label) (*labelling, error) {
	w, owners, ids := m.world, m.ownersOf(on), labelIDs(labels)
	var places []int32
	var knownIDs, classes, unknown []string
	for i, place := range ident.Find(w, on.ids, ids) {
		if place < 0 {
			unknown = append(unknown, ids[i])
			continue
		}
		places, knownIDs, classes = append(places, place), append(knownIDs, ids[i]), append(classes, labels[i].Class)
	}
	if !ranks.Any(w, len(places) > 0) {
		return nil, errNoKnownID(m.someOf(ids), on.side, m.someOf(on.ids))
	}
	route, own := ranks.NewRoute(w, len(places), func(i int) int { return owners.Owner(int(places[i])) }), []Label{}
	knownIDs = route.SendText(knownIDs)
	for i, class := range route.SendText(classes) {
		own = append(own, Label{knownIDs[i], class})
	}

	l := &labelling{on: on}
	var err error
	if len(own) > 0 {
		l, err = on.match(own, false)
	}
	if err := w.Agree(err); err != nil {
		return nil, err
	}
	var distinct, all ident.Table
	distinct.AddAll(nil, classes)
	all.AddAll(nil, slices.Concat(ranks.Collect(w, distinct.IDs())...))
	if all.Len() > maxClasses {
		return nil, errTooManyClasses(all.IDs())
	}
	numbers := all.AddAll(nil, l.classes)
	for i := range l.members {
		l.members[i].class = numbers[l.members[i].class]
	}
	for _, id := range m.someOf(unknown) {
		l.unknown = append(l.unknown, Label{ID: id})
	}
	l.classes, l.unlisted = all.IDs(), ranks.Total(w, len(unknown))-len(l.unknown)
	return l, nil
}

// idsAt returns the ids of some members of a collection, by their numbers among all ranks'.
func (m *Model) idsAt(c *collection, positions []int) []string {
	lo, hi := m.ownersOf(c).Own(m.world)
	own, ids := map[int]string{}, make([]string, len(positions))
	for i, position := range positions {
		if lo <= position && position < hi {
			own[i] = c.ids[position-lo]
		}
	}
	for _, found := range ranks.Collect(m.world, own) {
		for i, id := range found {
			ids[i] = id
		}
	}
	return ids
}
