// Package joint makes one graph of items' pairs and their own features, and places new items in it.
//
// The graph takes one of two forms, each of which package graph has already.
//
//   - Nearest: each item is also paired with the items whose features are nearest to its own. Rows of a table
//     are compared as they are, and counts by their leading topics (latent semantic analysis). Where features
//     predict the pairs, an item's are first averaged with its partners'. The less they say about the pairs, the
//     less the nearest items weigh, until the graph is all but that of the pairs alone.
//   - Groups: each feature is a group of its items, and each pair a group of two. This is for counts that
//     hardly predict the pairs because the pairs are weak. A few nearest items then lose much that the
//     features say as a whole.
//
// The choice reads no label.
package joint

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const (
	// leastAgreement is that from which features are taken to predict the pairs.
	leastAgreement = 0.65
	// Counts that do not predict them become groups if leastCovered of the items have some. An item that is
	// only in groups of two would take a column.
	leastCovered = 0.9
	// groupedPairs is the usual weight of an average item's pairs beside that of its features, where both are groups.
	groupedPairs = 0.3 / 0.7
)

// Data is the items' own features, and what the graph is made of beside the pairs.
type Data struct {
	Counts  graph.Entries // a row for each item and a column for each feature; empty for a table
	Cells   []float32     // a table's row for each item, blank if it has none
	Nearest []int32       // for each holder, its nearest holders
}

// Joint is what placing a new item needs. It does not change once it has been solved.
type Joint struct {
	// Encoding is nil for counts, and Words is nil for a table. A word's weight is its inverse document
	// frequency. Its vector holds its part in each topic or, for groups, the mean of its items' vectors.
	Encoding *columns.Encoding
	Words    *spectral.Nodes
	Balance

	holders []int32      // the items that have features; nil for groups
	points  dense.Matrix // of the holders
	gains   dense.Matrix // for groups; see Solved
	scaling features.Scaling
	index   func() *nearest.Index
	rowOf   func() map[int]int // each holder's, among the points
}

// Balance says how pairs and features share the graph.
type Balance struct {
	Neighbors  int     `json:"neighbors"`   // the nearest items that each is paired with; 0 for groups
	PairFactor float64 `json:"pair_factor"` // multiplies the weight of each given pair
	Total      float64 `json:"total"`       // the weight of all the graph's entries
	Smoothed   bool    `json:"smoothed"`    // whether points are averaged with their partners'
}

// Problem is pairs and features to be joined.
type Problem struct {
	Data
	Items    int
	Pairs    graph.Entries
	Holders  []int32           // the items that have features, at least two
	Names    []string          // of the counts' features
	Encoding *columns.Encoding // of the cells
	// Neighbors is the number of nearest items. With MayGroup, the form of groups may be chosen instead.
	Neighbors int
	MayGroup  bool
	K         int
	Seed      uint64
	Progress  func(done, total int64)
}

// Findings are what joining has measured.
type Findings struct {
	// Agreement is the probability that the ends of a pair have nearer features than random ends.
	// It is NaN if too few pairs have features at both ends.
	Agreement float64
	Recall    float64 // of the search for nearest items; NaN unless that was approximate
	Share     float64 // the features' part of the graph's weight
}

// Join chooses the form of the graph. It fills in the problem's Nearest.
func Join(ctx context.Context, p *Problem) (j *Joint, found Findings, err error) {
	j = &Joint{Encoding: p.Encoding, holders: p.Holders}
	if err := p.checkMemory(); err != nil {
		return nil, found, err
	}
	var weighted graph.Entries
	if p.Encoding != nil {
		j.points = p.Encoding.Encode(p.Cells).SelectRows(p.Holders)
	} else if weighted, err = j.findTopics(ctx, p); err != nil {
		return nil, found, err
	}
	rowOf := slices.Repeat([]int32{-1}, p.Items)
	for row, item := range j.holders {
		rowOf[item] = int32(row)
	}
	found = Findings{Agreement: j.agreement(p, rowOf), Recall: math.NaN()}
	lone := len(unpaired(p.Items, p.Pairs))
	v, err := j.relate(p, rowOf).judge(ctx, p, float64(lone)/float64(p.Items))
	if err != nil {
		return nil, found, err
	}
	total := 0.0
	for i := range p.Pairs.Row {
		total += p.Pairs.Weight(i)
	}
	pairDegree := 2 * total / float64(p.Items-lone)

	isCovered := float64(len(p.Holders)) >= leastCovered*float64(p.Items)
	if p.MayGroup && p.Encoding == nil && isCovered && found.Agreement < leastAgreement && v.weak {
		for _, weight := range weighted.Weights {
			j.Total += float64(weight)
		}
		j.PairFactor = v.grouped * groupedPairs * j.Total / float64(len(p.Holders)) / pairDegree
		found.Share = j.Total / (j.Total + 2*j.PairFactor*total)
		j.Total += 2 * j.PairFactor * total
		j.holders, j.points = nil, dense.Matrix{}
		size := spectral.Size{Items: p.Items, Groups: len(p.Names) + len(p.Pairs.Row), K: 1, Weighted: true}
		size.Entries = len(weighted.Row) + 2*len(p.Pairs.Row)
		return j, found, size.Check(nil, 0)
	}

	j.Smoothed = found.Agreement >= leastAgreement
	if j.Smoothed {
		j.smooth(p)
	}
	near, recall, err := nearest.Find(ctx, j.points, p.Neighbors, p.Seed, p.Progress)
	if err != nil {
		return nil, found, err
	}
	found.Recall = recall
	p.Nearest = near.Index
	j.Neighbors = near.Count
	// Usually an average item's pairs weigh as much as its nearest.
	j.PairFactor = v.nearest * 2 * float64(near.Count) / pairDegree
	j.Total = j.PairFactor*total + float64(len(near.Index))
	found.Share = float64(len(near.Index)) / j.Total
	j.prepareSearch()
	return j, found, nil
}

func (p *Problem) checkMemory() error {
	entries := len(p.Pairs.Row) + len(p.Holders)*p.Neighbors
	if err := (spectral.Size{Items: p.Items, Entries: entries, K: p.K, Weighted: true}).Check(nil, 0); err != nil {
		return err
	}
	bytes := 80*float64(len(p.Counts.Row)) + 12*sketchWidth*float64(p.Items+len(p.Names))
	if p.Encoding != nil {
		bytes = 20 * float64(p.Items) * float64(p.Encoding.Width())
	}
	return budget.Check("comparing these features", bytes+80*float64(len(p.Pairs.Row)))
}

// unpaired returns the items that are in no pair.
func unpaired(items int, pairs graph.Entries) (found []int32) {
	paired := make([]bool, items)
	for i, first := range pairs.Row {
		paired[first], paired[pairs.Col[i]] = true, true
	}
	for item, isPaired := range paired {
		if !isPaired {
			found = append(found, int32(item))
		}
	}
	return found
}

// agreement compares a sample of the pairs with the same ends in other combinations.
func (j *Joint) agreement(p *Problem, rowOf []int32) float64 {
	const leastPairs, mostPairs = 30, 20_000
	stream := random.NewKey(p.Seed, "agreement").Stream()
	var ends [][2]int
	usable := 0
	for i, first := range p.Pairs.Row {
		pair := [2]int{int(rowOf[first]), int(rowOf[p.Pairs.Col[i]])}
		if min(pair[0], pair[1]) < 0 || pair[0] == pair[1] {
			continue
		}
		usable++
		if len(ends) < mostPairs {
			ends = append(ends, pair)
		} else if slot := stream.IntN(usable); slot < mostPairs { // reservoir sampling
			ends[slot] = pair
		}
	}
	if len(ends) < leastPairs {
		return math.NaN()
	}
	wins, trials := 0.0, 0.0
	for range mostPairs / len(ends) {
		for _, pair := range ends {
			other := ends[stream.IntN(len(ends))][1]
			own, chance := j.distance(pair[0], pair[1]), j.distance(pair[0], other)
			wins += (1 + float64(cmp.Compare(chance, own))) / 2
			trials++
		}
	}
	return wins / trials
}

func (j *Joint) distance(a, b int) (squares float64) {
	for i, value := range j.points.Row(a) {
		gap := float64(value) - float64(j.points.At(b, i))
		squares += gap * gap
	}
	return squares
}

// smooth moves each point halfway to the mean of its partners'.
func (j *Joint) smooth(p *Problem) {
	width := j.points.Cols
	means := dense.New(p.Items, width+1) // the last column finds the part of the partners that have a point
	for row, item := range j.holders {
		copy(means.Row(int(item)), j.points.Row(row))
		means.Set(int(item), width, 1)
	}
	PairsAlone(p.Items, p.Pairs).Walk(means, means)
	for row, item := range j.holders {
		j.moveHalfway(j.points.Row(row), means.Row(int(item)), means.At(int(item), width))
	}
}

// moveHalfway moves a point towards sum/weight, unless the weight is 0. Topics keep their length of 1.
func (j *Joint) moveHalfway(point, sum []float32, weight float32) {
	if !(weight > 0) {
		return
	}
	for i := range point {
		point[i] = point[i]/2 + sum[i]/weight/2
	}
	if j.Encoding == nil {
		normalize(point)
	}
}

func (j *Joint) prepareSearch() {
	points, holders := j.points, j.holders
	j.rowOf = sync.OnceValue(func() map[int]int {
		rowOf := make(map[int]int, len(holders))
		for row, item := range holders {
			rowOf[int(item)] = row
		}
		return rowOf
	})
	j.index = sync.OnceValue(func() *nearest.Index { return nearest.NewIndex(points) })
}

// Graph returns the graph on so many items, with any teleport.
func (j *Joint) Graph(items int, pairs graph.Entries, d *Data, teleport float64) *graph.Graph {
	var all graph.Entries
	add := func(row, col int32, weight float64) {
		const lightest = 1e-30 // so that no entry rounds to nothing
		all.Row = append(all.Row, row)
		all.Col = append(all.Col, col)
		all.Weights = append(all.Weights, float32(max(weight, lightest)))
	}
	if j.Neighbors > 0 {
		for i, first := range pairs.Row {
			add(first, pairs.Col[i], j.PairFactor*pairs.Weight(i))
		}
		for i, near := range d.Nearest {
			add(j.holders[i/j.Neighbors], j.holders[near], 1)
		}
		return graph.Pairs(items, all, teleport)
	}
	all = j.weigh(features.FromEntries(d.Counts, items, j.Width())).Transposed()
	for i, first := range pairs.Row {
		add(int32(j.Width()+i), first, j.PairFactor*pairs.Weight(i))
		add(int32(j.Width()+i), pairs.Col[i], j.PairFactor*pairs.Weight(i))
	}
	return graph.Groups(j.Width()+len(pairs.Row), items, all, teleport)
}

// PairsAlone returns the graph of the given pairs, without teleport. An item that has none is paired with itself.
func PairsAlone(items int, pairs graph.Entries) *graph.Graph {
	lone := unpaired(items, pairs)
	all := graph.Entries{Row: slices.Concat(pairs.Row, lone), Col: slices.Concat(pairs.Col, lone)}
	if pairs.Weights != nil {
		all.Weights = slices.Concat(pairs.Weights, slices.Repeat(pairs.Weights[:1], len(lone)))
	}
	return graph.Pairs(items, all, 0)
}

// Width returns the number of features.
func (j *Joint) Width() int {
	if j.Encoding != nil {
		return j.Encoding.Width()
	}
	return j.scaling.Width()
}

// Features returns those of so many items, as a probe takes them.
func (j *Joint) Features(items int, d *Data) *features.Set {
	if j.Encoding == nil {
		set := features.Counts(features.FromEntries(d.Counts, items, j.Width()), j.Words.IDs)
		set.Scaling = j.scaling
		return set
	}
	set := j.Encoding.Features(d.Cells, func(item int) int { return item })
	set.Mixed = false // the pairs may well say more than any column
	return set
}
