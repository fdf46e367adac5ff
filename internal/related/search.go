// Package related finds the things most like a thing, by their vectors and by the links that they share.
package related

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/recommend"
)

// A List has a thing's neighbours, the nearest first.
type List = []recommend.Scored

// A Search is safe for concurrent use.
//
// It works in two steps. First it scores the things that share a link with the query. Of the rest only those with
// the nearest vectors can enter the list, and it looks for them unless the list is already out of their reach.
type Search struct {
	units   dense.Matrix
	overlap *Overlap
	index   func() *nearest.Index
	// The first step follows only links with at most this many things. Only All lowers it.
	mostHolders int
}

// NewSearch keeps unit vectors, and an overlap of the same things. If that is nil, a score is the vectors' cosine.
func NewSearch(units dense.Matrix, overlap *Overlap) *Search {
	index := sync.OnceValue(func() *nearest.Index { return nearest.NewIndex(units) })
	return &Search{units, overlap, index, math.MaxInt}
}

// Exact returns the count nearest others of each of some things. There must be that many.
func (s *Search) Exact(ctx context.Context, things []int32, count int, progress nearest.Progress) ([]List, error) {
	lists, err := s.linked(ctx, things, count, progress)
	if err != nil {
		return nil, err
	}
	return lists, s.complete(things, lists, count, s.exactly(ctx, count, progress))
}

// A finder returns the nearest vectors to those of some things, which may be among them.
type finder func(things []int32) (nearest.Neighbors, error)

func (s *Search) exactly(ctx context.Context, count int, progress nearest.Progress) finder {
	return func(things []int32) (nearest.Neighbors, error) {
		return s.index().QueryAll(ctx, s.units.SelectRows(things), count+1, progress)
	}
}

const chunk = 256

// linked is the first step.
func (s *Search) linked(ctx context.Context, things []int32, count int, progress nearest.Progress) ([]List, error) {
	lists := make([]List, len(things))
	if s.overlap == nil {
		return lists, nil
	}
	var reporting sync.Mutex
	var done int64
	parallel.For(len(things), chunk, func(lo, hi int) {
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			unit := s.units.Row(int(things[i]))
			cosine := func(other int32) float32 { return kernel.Dot32(unit, s.units.Row(int(other))) }
			lists[i] = s.overlap.best(things[i], count, s.mostHolders, cosine)
		}
		reporting.Lock()
		defer reporting.Unlock()
		done += int64(hi - lo)
		progress(done, int64(len(things)))
	})
	return lists, ctx.Err()
}

// isOpen reports whether a thing that the first step did not meet could still enter a list.
func (s *Search) isOpen(thing int32, list List, count int) bool {
	if len(list) < count {
		return true
	}
	return count > 0 && (list[count-1].Score < s.overlap.bound(0) || s.overlap.hasHeavy(thing, s.mostHolders))
}

// complete is the second step. It replaces lists, and does not change them.
func (s *Search) complete(things []int32, lists []List, count int, find finder) error {
	var open, asked []int32
	for i, list := range lists {
		if s.isOpen(things[i], list, count) {
			open, asked = append(open, int32(i)), append(asked, things[i])
		}
	}
	if open == nil {
		return nil
	}
	found, err := find(asked)
	if err != nil {
		return err
	}
	parallel.For(len(open), chunk, func(lo, hi int) {
		var listed []int32
		for at := lo; at < hi; at++ {
			best := recommend.NewBest(count)
			listed = append(listed[:0], asked[at])
			for _, neighbor := range lists[open[at]] {
				best.Offer(neighbor)
				listed = append(listed, neighbor.Item)
			}
			slices.Sort(listed)
			for j := at * found.Count; j < (at+1)*found.Count; j++ {
				if _, known := slices.BinarySearch(listed, found.Index[j]); !known {
					best.Offer(s.scored(asked[at], found.Index[j], found.Distance[j]))
				}
			}
			lists[open[at]] = best.Sorted()
		}
	})
	return nil
}

// scored returns another thing with its score, given the squared distance between the unit vectors.
func (s *Search) scored(self, other int32, distance float32) recommend.Scored {
	score := max(-1, 1-distance/2)
	if s.overlap != nil {
		score = s.overlap.score(s.overlap.between(self, other), score)
	}
	return recommend.Scored{Item: other, Score: score}
}
