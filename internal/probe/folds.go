package probe

import (
	"cmp"
	"slices"

	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	// foldCount folds are held out in turn.
	foldCount = 5
	// anchorFold is one more, which never is: it has the examples without which a
	// class would have none.
	anchorFold = foldCount
)

// foldSet has one bit for each fold.
type foldSet uint

const allFolds foldSet = 1<<(foldCount+1) - 1

func (s foldSet) has(fold int) bool        { return s>>fold&1 == 1 }
func (s foldSet) without(fold int) foldSet { return s &^ (1 << fold) }

// ClassCounts returns the number of examples of each class.
func ClassCounts(examples []Example, classes int) []int {
	counts := make([]int, classes)
	for _, example := range examples {
		for _, class := range example.Classes {
			counts[class]++
		}
	}
	return counts
}

// equalSets lists the examples of each set of equal ones, in order of first appearance. Keys may be nil.
func equalSets(examples int, keys []uint64) [][]int {
	indices := make([]int, examples)
	sets := make([][]int, 0, examples)
	numbers, _ := equal.Number(keys)
	for i := range indices {
		indices[i] = i
		if keys == nil || int(numbers[i]) == len(sets) {
			sets = append(sets, indices[i:i+1:i+1])
		} else {
			sets[numbers[i]] = append(sets[numbers[i]], i)
		}
	}
	return sets
}

// DistinctCounts is ClassCounts with equal examples counted once. Keys may be nil.
func DistinctCounts(examples []Example, keys []uint64, classes int) []int {
	return countSets(examples, equalSets(len(examples), keys), classes)
}

func countSets(examples []Example, sets [][]int, classes int) []int {
	counts := make([]int, classes)
	lastSet := make([]int, classes) // that had each class, from 1
	for i, set := range sets {
		for _, example := range set {
			for _, class := range examples[example].Classes {
				if lastSet[class] != i+1 {
					lastSet[class] = i + 1
					counts[class]++
				}
			}
		}
	}
	return counts
}

// stratifiedFolds cuts the examples into folds, and keeps equal ones together. It sorts the sets of
// equal examples by their rarest class, at random within a class, and gives them to the folds in turn.
// Each fold is then shuffled, so that its first members are a random sample of it.
func stratifiedFolds(examples []Example, keys []uint64, classes int, key random.Key) (folds [foldCount + 1][]int) {
	sets := equalSets(len(examples), keys)
	counts := countSets(examples, sets, classes)
	byRarity := func(a, b int) int { return cmp.Or(counts[a]-counts[b], a-b) }
	stream := key.Stream()
	strata := make([][]int, classes)
	var setClasses []int
	for _, set := range stream.Perm(len(sets)) {
		setClasses = setClasses[:0]
		for _, example := range sets[set] {
			setClasses = append(setClasses, examples[example].Classes...)
		}
		if rarest := slices.MinFunc(setClasses, byRarity); counts[rarest] == 1 {
			folds[anchorFold] = append(folds[anchorFold], sets[set]...)
		} else {
			strata[rarest] = append(strata[rarest], set)
		}
	}
	for i, set := range slices.Concat(strata...) {
		folds[i%foldCount] = append(folds[i%foldCount], sets[set]...)
	}
	for _, fold := range folds {
		stream.Shuffle(len(fold), func(i, j int) { fold[i], fold[j] = fold[j], fold[i] })
	}
	return folds
}
