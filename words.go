package eigenpair

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// withSortedWords returns messages whose words are numbered, and listed, in alphabetical order. In order
// of appearance, a model file would spell out its rare messages.
func withSortedWords(w *ranks.World, text *Groups) *Groups {
	sorted := *text
	sorted.ItemIDs = slices.Concat(ranks.Collect(w, text.ItemIDs)...)
	slices.Sort(sorted.ItemIDs)
	sorted.ItemIDs = slices.Compact(sorted.ItemIDs)
	numbers := make([]int32, len(text.ItemIDs))
	for i, word := range text.ItemIDs {
		number, _ := slices.BinarySearch(sorted.ItemIDs, word)
		numbers[i] = int32(number)
	}
	order := make([]uint64, len(text.Item)) // a word's number above its entry's
	for i, item := range text.Item {
		order[i] = uint64(numbers[item])<<32 | uint64(i)
	}
	for lo, hi := 0, 0; lo < len(order); lo = hi {
		for hi < len(order) && text.Group[hi] == text.Group[lo] {
			hi++
		}
		slices.Sort(order[lo:hi])
	}
	sorted.Item = make([]int32, len(order))
	sorted.Weights = slices.Clone(text.Weights)
	for i, entry := range order {
		sorted.Item[i] = int32(entry >> 32)
		if text.Weights != nil {
			sorted.Weights[i] = text.Weights[uint32(entry)]
		}
	}
	return &sorted
}
