package related

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	// mostExactPairs is the most comparisons that either step makes exactly, in about a second.
	mostExactPairs = 2e8
	// lightHolders is the number of things up to which a link is always followed.
	lightHolders = 2048
	// Shortcuts are chosen on one sample of things, and the recall is measured on another.
	tuningThings, testingThings = 500, 1000
	// The first step's shortcut must keep the first recall, and both together the second.
	firstRecall, aimedRecall = 0.98, 0.96
)

var reaches = []float64{1e-9, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.2, 2}

// All returns the lists of all things. Where a step would be slow it takes a shortcut: the first passes over links
// of very many things, and the second searches only nearby vectors. The recall is then the fraction of the true
// neighbours that were found, on a sample. It is NaN if the lists are exact.
func (s *Search) All(
	ctx context.Context, count int, seed uint64, progress nearest.Progress,
) (lists []List, recall float64, err error) {
	things := make([]int32, s.units.Rows)
	for i := range things {
		things[i] = int32(i)
	}
	check := &sample{exact: s, count: count, stream: random.NewKey(seed, "related things").Stream()}
	quick := *s
	if s.overlap != nil && s.overlap.heavyPairs(lightHolders) > mostExactPairs {
		if err := check.limitHolders(ctx, &quick); err != nil {
			return nil, 0, err
		}
	}
	if lists, err = quick.linked(ctx, things, count, progress); err != nil {
		return nil, 0, err
	}
	open := 0
	for thing, list := range lists {
		if quick.isOpen(int32(thing), list, count) {
			open++
		}
	}
	find := quick.exactly(ctx, count, progress)
	if open > 2*(tuningThings+testingThings) && float64(open)*float64(len(things)) > mostExactPairs {
		if find, err = check.nearbyFinder(ctx, &quick, lists, progress); err != nil {
			return nil, 0, err
		}
	}
	if err := quick.complete(things, lists, count, find); err != nil || check.things == nil {
		return lists, math.NaN(), err
	}
	return lists, recallOf(pick(lists, check.things[tuningThings:]), check.truth[tuningThings:]), nil
}

// A sample is some random things with their true lists. It is drawn when a shortcut first needs it.
type sample struct {
	exact  *Search
	count  int
	stream *rand.Rand
	things []int32
	truth  []List
}

func silent(_, _ int64) {}

func (c *sample) draw(ctx context.Context) (err error) {
	if c.things != nil {
		return nil
	}
	for _, thing := range c.stream.Perm(c.exact.units.Rows)[:tuningThings+testingThings] {
		c.things = append(c.things, int32(thing))
	}
	c.truth, err = c.exact.Exact(ctx, c.things, c.count, silent)
	return err
}

// limitHolders gives a search the lowest limit that keeps the first recall. At the highest, no link is passed over.
func (c *sample) limitHolders(ctx context.Context, quick *Search) error {
	if err := c.draw(ctx); err != nil {
		return err
	}
	for quick.mostHolders = lightHolders; quick.mostHolders < quick.units.Rows; quick.mostHolders *= 4 {
		tried, err := quick.Exact(ctx, c.things[:tuningThings], c.count, silent)
		if err != nil || recallOf(tried, c.truth) >= firstRecall {
			return err
		}
	}
	return nil
}

// nearbyFinder takes the least reach that meets the aim, or else the greatest. The lists are from the first step.
func (c *sample) nearbyFinder(
	ctx context.Context, quick *Search, lists []List, progress nearest.Progress,
) (finder, error) {
	if err := c.draw(ctx); err != nil {
		return nil, err
	}
	cells, err := nearest.NewCells(ctx, quick.units, min(c.count+1, len(lists)-1), c.stream) // one may be a hub
	if err != nil {
		return nil, err
	}
	within := func(reach float64, progress nearest.Progress) finder {
		return func(things []int32) (nearest.Neighbors, error) { return cells.Search(ctx, things, reach, progress) }
	}
	for _, reach := range reaches {
		tried := pick(lists, c.things[:tuningThings])
		err := quick.complete(c.things[:tuningThings], tried, c.count, within(reach, nil))
		if err != nil || recallOf(tried, c.truth) >= aimedRecall {
			return within(reach, progress), err
		}
	}
	return within(slices.Max(reaches), progress), nil
}

func pick(lists []List, things []int32) []List {
	picked := make([]List, len(things))
	for i, thing := range things {
		picked[i] = lists[thing]
	}
	return picked
}

// recallOf returns the fraction of the found neighbours that score as high as the last true one.
func recallOf(found, truth []List) float64 {
	const rounding = 5e-7 // the two steps compute a cosine in different ways
	hits, all := 0, 0
	for i, list := range found {
		for _, neighbor := range list {
			all++
			if neighbor.Score >= truth[i][len(truth[i])-1].Score-rounding {
				hits++
			}
		}
	}
	return float64(hits) / float64(all)
}
