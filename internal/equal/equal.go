// Package equal says which things are repeats of each other: rows with the same cells, images with
// the same features, and messages or baskets with the same items.
//
// Each thing gets a 64-bit key of its content, and equal keys stand for equal things. The folds of
// cross-validation, its intervals and the certificate's held-out errors all go by these keys.
package equal

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

var salt = random.NewKey(0, "equal things")

// Term is what one entry adds to a key: a column with its value, or an item with its weight.
// A key is the sum of its terms, so their order does not matter.
func Term(index int, value float32) uint64 {
	return uint64(salt.At(uint64(index)<<32 | uint64(math.Float32bits(value+0)))) // −0 + 0 is 0
}

// Row returns the key of a row of numbers.
func Row(row []float32) (key uint64) {
	for j, value := range row {
		key += Term(j, value)
	}
	return key
}

// Rows returns the key of each row.
func Rows(rows dense.Matrix) []uint64 {
	keys := make([]uint64, rows.Rows)
	parallel.For(rows.Rows, 1024, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			keys[i] = Row(rows.Row(i))
		}
	})
	return keys
}

// An ItemSet has true for the items that keys ignore. It may be nil.
type ItemSet []bool

// SeenOnce returns the items that have one entry. Such a word, a ticket's number for instance, tells
// a model nothing, so it must not make two copies of a message distinct.
func SeenOnce(w *ranks.World, entries graph.Entries, items int) ItemSet {
	counts := make([]int, items)
	for _, item := range entries.Col {
		counts[item]++
	}
	once := make(ItemSet, items)
	for item, count := range ranks.Sum(w, counts) {
		once[item] = count == 1
	}
	return once
}

// Term is the function [Term], or 0 for an item in the set.
func (s ItemSet) Term(item int, weight float32) uint64 {
	if s != nil && s[item] {
		return 0
	}
	return Term(item, weight)
}

// Groups returns the key of each group that this rank owns, given the memberships that it holds.
func Groups(w *ranks.World, owners ranks.Split, entries graph.Entries, ignored ItemSet) []uint64 {
	type part struct {
		group int
		key   uint64
	}
	var parts []part // one for each run of entries of one group
	for i, group := range entries.Row {
		if i == 0 || group != entries.Row[i-1] {
			parts = append(parts, part{group: int(group)})
		}
		parts[len(parts)-1].key += ignored.Term(int(entries.Col[i]), float32(entries.Weight(i)))
	}
	if w != nil {
		toOwner := func(i int) int { return owners.Owner(parts[i].group) }
		parts = ranks.Send(ranks.NewRoute(w, len(parts), toOwner), parts)
	}
	lo, hi := owners.Own(w)
	keys := make([]uint64, hi-lo)
	for _, p := range parts {
		keys[p.group-lo] += p.key
	}
	return keys
}

// Number gives equal keys one number, in order of first appearance. It also returns how many there are.
func Number(keys []uint64) (numbers []int32, distinct int) {
	numbers = make([]int32, len(keys))
	numberOf := make(map[uint64]int32, len(keys))
	for i, key := range keys {
		number, seen := numberOf[key]
		if !seen {
			number = int32(len(numberOf))
			numberOf[key] = number
		}
		numbers[i] = number
	}
	return numbers, len(numberOf)
}

// EffectiveSize returns how many independent trials some things are worth if equal ones share their
// outcome: (Σc)²/Σc², for sets of c equal things (Kish). It is at most the number of distinct things.
func EffectiveSize(keys []uint64) float64 {
	copies := map[uint64]int{}
	squares := 0
	for _, key := range keys {
		squares += 2*copies[key] + 1
		copies[key]++
	}
	return float64(len(keys)) * float64(len(keys)) / float64(max(squares, 1))
}

// InTwoGroups returns the items that are in at least two groups which are not equal.
func InTwoGroups(entries graph.Entries, groups, items int) (found []int32) {
	keys := Groups(nil, ranks.Even(nil, groups), entries, nil)
	firstKey := make([]uint64, items)
	distinct := make([]uint8, items) // counts up to 2
	for i, item := range entries.Col {
		switch key := keys[entries.Row[i]]; {
		case distinct[item] == 0:
			firstKey[item] = key
			distinct[item] = 1
		case distinct[item] == 1 && key != firstKey[item]:
			found = append(found, item)
			distinct[item] = 2
		}
	}
	return found
}
