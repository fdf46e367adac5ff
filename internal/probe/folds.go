package probe

import (
	"cmp"
	"slices"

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

// deal cuts the examples into folds, stratified by each one's rarest class: it sorts
// them by that class, at random within it, and deals them out like cards. Each fold is
// then shuffled, so that its first members are a random sample of it.
func deal(examples []Example, classes int, key random.Key) (folds [foldCount + 1][]int) {
	counts := ClassCounts(examples, classes)
	byRarity := func(a, b int) int { return cmp.Or(counts[a]-counts[b], a-b) }
	stream := key.Stream()
	strata := make([][]int, classes)
	for _, example := range stream.Perm(len(examples)) {
		rarest := slices.MinFunc(examples[example].Classes, byRarity)
		if counts[rarest] == 1 {
			folds[anchorFold] = append(folds[anchorFold], example)
		} else {
			strata[rarest] = append(strata[rarest], example)
		}
	}
	for i, example := range slices.Concat(strata...) {
		folds[i%foldCount] = append(folds[i%foldCount], example)
	}
	for _, fold := range folds {
		stream.Shuffle(len(fold), func(i, j int) { fold[i], fold[j] = fold[j], fold[i] })
	}
	return folds
}
