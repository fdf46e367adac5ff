package related

import (
	"math"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/recommend"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// An Overlap compares things by the links that they share: the groups of an item, the items of a group, or the
// partners of a paired item. It is the cosine of their sets of links, in which a link of n things weighs 1/√n.
//
// With the cosine c of their unit vectors, two things score (overlap + floor)/(1 + floor) · exp(−sharpness·(1−c)/2).
type Overlap struct {
	links, holders   *recommend.History // of each thing; of each link
	weights          []float32          // of each link
	scales           []float32          // 1 over each thing's length
	floor, sharpness float32
	scratch          sync.Pool // of *tally
}

// A tally has the weight that one thing shares with each other.
type tally struct {
	shared  []float32 // zero between uses
	touched List
}

// newOverlap adds a multiple of the mean squared length to each thing's, so that few links are weak evidence.
func newOverlap(links *recommend.History, doubt float64) *Overlap {
	things := links.Groups()
	o := &Overlap{links: links, holders: links.Transposed(), weights: make([]float32, links.Items)}
	o.scratch.New = func() any { return &tally{shared: make([]float32, things)} }
	squares, mean := make([]float64, things), 0.0
	for link := range o.weights {
		holders := o.holders.Of(link)
		weight := 1 / math.Sqrt(float64(len(holders)))
		o.weights[link] = float32(weight)
		for _, thing := range holders {
			squares[thing] += weight
			mean += weight / float64(things)
		}
	}
	for _, square := range squares {
		o.scales = append(o.scales, float32(1/math.Sqrt(square+doubt*mean)))
	}
	return o
}

// trust says how much the vectors tell. It is small if they have few columns, or a small second eigenvalue.
func trust(spectrum spectral.Spectrum) float32 {
	if spectrum.Rank() == 1 {
		return 0
	}
	return float32(spectrum.Values[1] * fineness(spectrum))
}

// fineness is 0 for vectors that are only the constant, a half for 16 more columns, and nears 1 for many.
func fineness(spectrum spectral.Spectrum) float64 {
	columns := float64(spectrum.Rank() - 1)
	return columns / (columns + 16)
}

// leastFloor leaves the vectors to order the things that share no link.
const leastFloor = 0.02

// OfItems compares the items, or columns, of some entries by their groups.
func OfItems(groups, items int, entries graph.Entries, spectrum spectral.Spectrum) *Overlap {
	const doubt = 1
	o := newOverlap(recommend.NewHistory(items, groups, entries.Transposed()), doubt)
	o.floor, o.sharpness = 0.1, 9*trust(spectrum)
	return o
}

// OfGroups compares the groups, or rows, of some entries by their items.
func OfGroups(groups, items int, entries graph.Entries, spectrum spectral.Spectrum) *Overlap {
	o := newOverlap(recommend.NewHistory(groups, items, entries), 0)
	o.floor, o.sharpness = leastFloor, 2*trust(spectrum)
	return o
}

// OfPairs compares nodes by their partners, each node being a partner of itself. Many near things have no partner
// in common, so the vectors lead unless they have few columns.
func OfPairs(nodes *spectral.Nodes, entries graph.Entries, spectrum spectral.Spectrum) *Overlap {
	vertices := nodes.Vertices()
	self := make([]int32, vertices)
	for x := range self {
		self[x] = int32(x)
	}
	loops := graph.Entries{Row: self, Col: self}
	links := recommend.NewHistory(vertices, vertices, entries, entries.Transposed(), loops)
	if nodes.Count() > vertices { // equal rows each get the partners of their vertex
		var rows graph.Entries
		for node := range nodes.Count() {
			for _, partner := range links.Of(nodes.VertexOf(node)) {
				rows.Row, rows.Col = append(rows.Row, int32(node)), append(rows.Col, partner)
			}
		}
		links = recommend.NewHistory(nodes.Count(), vertices, rows)
	}
	o := newOverlap(links, 0)
	o.floor, o.sharpness = float32(max(leastFloor, 2*fineness(spectrum))), 2*trust(spectrum)
	return o
}

// best returns the count best of the other things that share a light link with one, given their cosines with it.
// A link is light if it has at most mostHolders. The scores count the heavy links too.
func (o *Overlap) best(self int32, count, mostHolders int, cosine func(other int32) float32) List {
	t := o.scratch.Get().(*tally)
	defer o.scratch.Put(t)
	overlaps, hasHeavy := o.measure(t, self, mostHolders)
	var sum, squares float32
	for _, other := range overlaps {
		sum += other.Score
		squares += other.Score * other.Score
	}
	// The large overlaps go first. They raise the floor, so that few of the others need their cosine.
	best := recommend.NewBest(count)
	floor, large := best.Floor(), squares/sum
	for _, wantsLarge := range []bool{true, false} {
		for _, other := range overlaps {
			overlap := other.Score
			if (overlap > large) != wantsLarge || o.bound(overlap) < floor {
				continue
			}
			if hasHeavy {
				overlap = o.between(self, other.Item)
			}
			best.Offer(recommend.Scored{Item: other.Item, Score: o.score(overlap, cosine(other.Item))})
			floor = best.Floor()
		}
	}
	return best.Sorted()
}

// measure returns, in the tally, the other things that share a light link with one. Their overlaps are as if
// they shared all its heavy links.
func (o *Overlap) measure(t *tally, self int32, mostHolders int) (overlaps List, hasHeavy bool) {
	touched, heavy := t.touched[:0], float32(0)
	for _, link := range o.links.Of(int(self)) {
		holders, weight := o.holders.Of(int(link)), o.weights[link]
		if len(holders) > mostHolders {
			heavy += weight
			continue
		}
		for _, other := range holders {
			if t.shared[other] == 0 && other != self {
				touched = append(touched, recommend.Scored{Item: other})
			}
			t.shared[other] += weight
		}
	}
	for i, other := range touched {
		touched[i].Score = min(1, (t.shared[other.Item]+heavy)*o.scales[self]*o.scales[other.Item])
		t.shared[other.Item] = 0
	}
	t.shared[self], t.touched = 0, touched
	return touched, heavy > 0
}

// between returns the overlap of two things.
func (o *Overlap) between(self, other int32) float32 {
	few, many := self, other
	if len(o.links.Of(int(few))) > len(o.links.Of(int(many))) {
		few, many = many, few
	}
	var shared float32
	for _, link := range o.links.Of(int(few)) {
		if o.links.Holds(int(many), link) {
			shared += o.weights[link]
		}
	}
	return min(1, shared*o.scales[self]*o.scales[other])
}

// hasHeavy reports whether a thing has a link of more than mostHolders.
func (o *Overlap) hasHeavy(thing int32, mostHolders int) bool {
	return slices.ContainsFunc(o.links.Of(int(thing)), func(link int32) bool {
		return len(o.holders.Of(int(link))) > mostHolders
	})
}

// heavyPairs returns the number of visits that links of more than mostHolders add to measuring all things.
func (o *Overlap) heavyPairs(mostHolders int) (pairs float64) {
	for link := range o.weights {
		if holders := len(o.holders.Of(link)); holders > mostHolders {
			pairs += float64(holders) * float64(holders)
		}
	}
	return pairs
}

// bound returns the score of an overlap if the vectors are equal.
func (o *Overlap) bound(overlap float32) float32 { return (overlap + o.floor) / (1 + o.floor) }

func (o *Overlap) score(overlap, cosine float32) float32 {
	return o.bound(overlap) * float32(math.Exp(float64(o.sharpness*(min(1, cosine)-1)/2)))
}
