package eigenpair

import "github.com/eigenpair/eigenpair/internal/ranks"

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
