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
	"github.com/eigenpair/eigenpair/internal/random"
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
}

// NewSearch keeps unit vectors, and an overlap of the same things. If that is nil, a score is the vectors' cosine.
func NewSearch(units dense.Matrix, overlap *Overlap) *Search {
	return &Search{units, overlap, sync.OnceValue(func() *nearest.Index { return nearest.NewIndex(units) })}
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
			lists[i] = s.overlap.best(things[i], count, cosine)
		}
		reporting.Lock()
		defer reporting.Unlock()
		done += int64(hi - lo)
		progress(done, int64(len(things)))
	})
	return lists, ctx.Err()
}

// isOpen reports whether a thing that shares no link could still enter a list.
func (s *Search) isOpen(list List, count int) bool {
	return len(list) < count || count > 0 && list[count-1].Score < s.overlap.bound(0)
}

// complete is the second step. It replaces lists, and does not change them.
func (s *Search) complete(things []int32, lists []List, count int, find finder) error {
	var open, asked []int32
	for i, list := range lists {
		if s.isOpen(list, count) {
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
			// One that shares a link and is not listed scores too low here, but its true score did not list it either.
			for j := at * found.Count; j < (at+1)*found.Count; j++ {
				if _, known := slices.BinarySearch(listed, found.Index[j]); !known {
					best.Offer(recommend.Scored{Item: found.Index[j], Score: s.unlinked(found.Distance[j])})
				}
			}
			lists[open[at]] = best.Sorted()
		}
	})
	return nil
}

// unlinked returns the score of things that share no link, given their unit vectors' squared distance.
func (s *Search) unlinked(distance float32) float32 {
	cosine := max(-1, 1-distance/2)
	if s.overlap == nil {
		return cosine
	}
	return s.overlap.score(0, cosine)
}

const (
	// mostExactPairs is the most comparisons of vectors that All makes exactly, in about a second.
	mostExactPairs = 2e8
	// The reach is chosen on one sample of things, and the recall measured on another.
	tuningThings, testingThings = 500, 1000
	aimedRecall                 = 0.96
)

var reaches = []float64{1e-9, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.2, 2}

// All returns the lists of all things. Where the second step would be slow it is approximate. The recall is then
// the share of the true neighbours that were found, on a sample. It is NaN if the lists are exact.
func (s *Search) All(
	ctx context.Context, count int, seed uint64, progress nearest.Progress,
) (lists []List, recall float64, err error) {
	things := make([]int32, s.units.Rows)
	for i := range things {
		things[i] = int32(i)
	}
	if lists, err = s.linked(ctx, things, count, progress); err != nil {
		return nil, 0, err
	}
	open := 0
	for _, list := range lists {
		if s.isOpen(list, count) {
			open++
		}
	}
	if open <= 2*(tuningThings+testingThings) || float64(open)*float64(len(things)) <= mostExactPairs {
		return lists, math.NaN(), s.complete(things, lists, count, s.exactly(ctx, count, progress))
	}
	recall, err = s.completeRoughly(ctx, things, lists, count, seed, progress)
	return lists, recall, err
}

// completeRoughly takes the least reach that meets the aim, or else the greatest.
func (s *Search) completeRoughly(
	ctx context.Context, things []int32, lists []List, count int, seed uint64, progress nearest.Progress,
) (recall float64, err error) {
	stream := random.NewKey(seed, "related things").Stream()
	cells, err := nearest.NewCells(ctx, s.units, count, stream)
	if err != nil {
		return 0, err
	}
	within := func(reach float64, progress nearest.Progress) finder {
		return func(things []int32) (nearest.Neighbors, error) { return cells.Search(ctx, things, reach, progress) }
	}
	var sample []int32
	for _, thing := range stream.Perm(len(things))[:tuningThings+testingThings] {
		sample = append(sample, int32(thing))
	}
	truth := pick(lists, sample)
	if err := s.complete(sample, truth, count, s.exactly(ctx, count, nil)); err != nil {
		return 0, err
	}
	var reach float64
	for _, reach = range reaches {
		tried := pick(lists, sample[:tuningThings])
		if err := s.complete(sample[:tuningThings], tried, count, within(reach, nil)); err != nil {
			return 0, err
		}
		if recallOf(tried, truth) >= aimedRecall {
			break
		}
	}
	if err := s.complete(things, lists, count, within(reach, progress)); err != nil {
		return 0, err
	}
	return recallOf(pick(lists, sample[tuningThings:]), truth[tuningThings:]), nil
}

func pick(lists []List, things []int32) []List {
	picked := make([]List, len(things))
	for i, thing := range things {
		picked[i] = lists[thing]
	}
	return picked
}

// recallOf returns the share of the found neighbours that score as high as the last true one.
func recallOf(found, truth []List) float64 {
	hits, all := 0, 0
	for i, list := range found {
		for _, neighbor := range list {
			all++
			if neighbor.Score >= truth[i][len(truth[i])-1].Score {
				hits++
			}
		}
	}
	return float64(hits) / float64(all)
}
