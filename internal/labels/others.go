package labels

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/random"
)

// Positions returns those of the labelled things, once each and in the order of the labels.
func (s *Set) Positions() (positions []int) {
	seen := make(map[int32]bool, len(s.Members))
	for _, member := range s.Members {
		if !seen[member.Position] {
			positions = append(positions, int(member.Position))
		}
		seen[member.Position] = true
	}
	return positions
}

// Stir returns a key that changes with any of the labels, and not with their order.
func (s *Set) Stir(key random.Key) random.Key {
	var sum random.Key
	for _, member := range s.Members {
		sum += random.NewKey(uint64(member.Position), s.Classes[member.Class])
	}
	return key.At(uint64(sum))
}

// Others returns the positions, among so many things, that have no label.
func (s *Set) Others(things int) []int32 {
	others := make([]int32, things)
	for i := range others {
		others[i] = int32(i)
	}
	for _, member := range s.Members {
		others[member.Position] = -1
	}
	return slices.DeleteFunc(others, func(position int32) bool { return position < 0 })
}

// Novel returns the first count of some positions whose things equal no labelled, skipped or earlier one.
// A negative position among the skipped ones is ignored.
func (s *Set) Novel(positions []int32, skipped []int, count int) (novel []int32) {
	keyOf := func(position int) uint64 {
		if s.Keys == nil {
			return uint64(position)
		}
		return s.Keys[position]
	}
	seen := map[uint64]bool{}
	for _, position := range slices.Concat(s.Positions(), skipped) {
		if position >= 0 {
			seen[keyOf(position)] = true
		}
	}
	for _, position := range positions {
		if key := keyOf(int(position)); !seen[key] && len(novel) < count {
			seen[key] = true
			novel = append(novel, position)
		}
	}
	return novel
}
