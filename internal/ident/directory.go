package ident

import (
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// routeByHash returns a route that takes equal ids of all ranks to the same one.
func routeByHash(w *ranks.World, ids []string) *ranks.Route {
	return ranks.NewRoute(w, len(ids), func(i int) int {
		return int(uint64(random.NewKey(0, ids[i])) >> 32 * uint64(w.Size()) >> 32)
	})
}

// Numbering gives the ids of all ranks the numbers that one Table would, if it were given
// the ids of rank 0, then those of rank 1, and so on.
type Numbering struct {
	Numbers []int32 // of this rank's ids
	Total   int     // if it is beyond int32, the numbers are not valid

	world *ranks.World
	fresh []string // the ids that no lower rank has
	first int      // the number of the first of those
}

// Number takes ids that are distinct on each rank.
func Number(w *ranks.World, ids []string) *Numbering {
	route := routeByHash(w, ids)
	var table Table
	arrived := route.SendText(ids)
	entries := table.AddAll(make([]int32, 0, len(arrived)), arrived)
	isFresh := make([]bool, len(arrived))
	seen := int32(0)
	for i, entry := range entries {
		if entry == seen {
			isFresh[i] = true
			seen++
		}
	}

	n, numbers := &Numbering{world: w}, make([]int32, len(ids))
	for i, fresh := range ranks.Reply(route, isFresh) {
		if fresh {
			numbers[i] = int32(len(n.fresh))
			n.fresh = append(n.fresh, ids[i])
		}
	}
	held := ranks.Held(w, len(n.fresh))
	n.first, n.Total = held[w.Rank()], held.Total()
	for i := range numbers {
		numbers[i] += int32(n.first)
	}

	numberOf, answers := make([]int32, seen), ranks.Send(route, numbers)
	for i, entry := range entries {
		if isFresh[i] {
			numberOf[entry] = answers[i]
		}
		answers[i] = numberOf[entry]
	}
	n.Numbers = ranks.Reply(route, answers)
	return n
}

// Count returns the number of distinct ids on all ranks. Those of each are distinct.
func Count(w *ranks.World, ids []string) int {
	if w == nil {
		return len(ids)
	}
	return Number(w, ids).Total
}

// Owned returns the ids whose numbers this rank owns, in order.
func (n *Numbering) Owned(owners ranks.Split) []string {
	route := ranks.NewRoute(n.world, len(n.fresh), func(i int) int { return owners.Owner(n.first + i) })
	return route.SendText(n.fresh)
}

// Find returns the place of each wanted id in the list of all ranks' ids, or −1. Of an id
// that is listed twice it returns the first.
func Find(w *ranks.World, ids, wanted []string) []int32 {
	listed, asked := routeByHash(w, ids), routeByHash(w, wanted)
	places, first := make([]int32, len(ids)), ranks.Held(w, len(ids))[w.Rank()]
	for i := range places {
		places[i] = int32(first + i)
	}
	var table Table
	var placeOf []int32
	places = ranks.Send(listed, places)
	for i, entry := range table.AddAll(nil, listed.SendText(ids)) {
		if int(entry) == len(placeOf) {
			placeOf = append(placeOf, places[i])
		}
	}
	answers := table.AddAll(nil, asked.SendText(wanted))
	for i, entry := range answers {
		if int(entry) < len(placeOf) {
			answers[i] = placeOf[entry]
		} else {
			answers[i] = -1
		}
	}
	return ranks.Reply(asked, answers)
}
