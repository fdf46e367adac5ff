package eigenpair_test

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair"
)

// joined returns the pairs that list gives to join, among the items "0" to n−1.
func joined(n int, list func(join func(a, b int))) *eigenpair.Pairs {
	pairs := &eigenpair.Pairs{IDs: numberedIDs("", n)}
	list(func(a, b int) {
		pairs.First, pairs.Second = append(pairs.First, int32(a)), append(pairs.Second, int32(b))
	})
	return pairs
}

// pairsWhere joins every a < b that are adjacent.
func pairsWhere(n int, adjacent func(a, b int) bool) *eigenpair.Pairs {
	return joined(n, func(join func(a, b int)) {
		for b := range n {
			for a := range b {
				if adjacent(a, b) {
					join(a, b)
				}
			}
		}
	})
}

// separatePaths returns one path of each length.
func separatePaths(lengths ...int) *eigenpair.Pairs {
	n := 0
	pairs := joined(0, func(join func(a, b int)) {
		for _, length := range lengths {
			for i := 1; i < length; i++ {
				join(n+i-1, n+i)
			}
			n += length
		}
	})
	pairs.IDs = numberedIDs("", n)
	return pairs
}

func cycleOf(n int) *eigenpair.Pairs {
	return pairsWhere(n, func(a, b int) bool { return b-a == 1 || b-a == n-1 })
}

func completeOn(n int) *eigenpair.Pairs { return pairsWhere(n, func(_, _ int) bool { return true }) }

func starOf(leaves int) *eigenpair.Pairs {
	return joined(leaves+1, func(join func(a, b int)) {
		for leaf := range leaves {
			join(0, leaf+1)
		}
	})
}

func cubeOf(d int) *eigenpair.Pairs {
	return pairsWhere(1<<d, func(a, b int) bool { return bits.OnesCount(uint(a^b)) == 1 })
}

// groupsWeighted puts the items "i0", … in the groups "g0", … wherever the weight is positive.
func groupsWeighted(groups, items int, weight func(group, item int) float64) *eigenpair.Groups {
	g := &eigenpair.Groups{GroupIDs: numberedIDs("g", groups), ItemIDs: numberedIDs("i", items)}
	for group := range groups {
		for item := range items {
			if w := float32(weight(group, item)); w > 0 {
				g.Group = append(g.Group, int32(group))
				g.Item = append(g.Item, int32(item))
				g.Weights = append(g.Weights, w)
			}
		}
	}
	return g
}

// flippedBits has a group for each string of d bits, whose views have each bit flipped with probability p.
func flippedBits(d int, p float64) *eigenpair.Groups {
	return groupsWeighted(1<<d, 1<<d, func(datum, view int) float64 {
		flips := float64(bits.OnesCount(uint(datum ^ view)))
		return math.Pow(p, flips) * math.Pow(1-p, float64(d)-flips)
	})
}

// noisyLine is data N(0,a²) under noise N(0,σ²), on a grid of n points.
func noisyLine(n int, a, sigma float64) *eigenpair.Groups {
	at := func(i int) float64 { return 14 * (float64(i)/float64(n-1) - 0.5) }
	return groupsWeighted(n, n, func(datum, view int) float64 {
		noise := (math.Hypot(a, sigma)*at(view) - a*at(datum)) / sigma
		return math.Exp(-at(datum)*at(datum)/2 - noise*noise/2)
	})
}

// topicalGroups returns weighted groups, each of which draws mostly on one of four
// topics. A group and an item are of the topic that their number has modulo 4.
func topicalGroups(groups, items int) *eigenpair.Groups {
	const topics, size = 4, 5
	stream := rand.New(rand.NewPCG(3, 4))
	g := &eigenpair.Groups{GroupIDs: numberedIDs("g", groups), ItemIDs: numberedIDs("i", items)}
	add := func(group, item int) {
		g.Group = append(g.Group, int32(group))
		g.Item = append(g.Item, int32(item))
		g.Weights = append(g.Weights, 1+stream.Float32())
	}
	for item := range items {
		add(item%groups, item)
	}
	for group := range groups {
		for range size {
			add(group, topics*stream.IntN(items/topics)+group%topics)
		}
		if stream.IntN(2) == 0 {
			add(group, stream.IntN(items))
		}
	}
	return g
}

// tableOf returns a table with the rows "r0", "r1" and so on.
func tableOf(columns []eigenpair.Column, values ...float32) *eigenpair.Table {
	return &eigenpair.Table{IDs: numberedIDs("r", len(values)/len(columns)), Columns: columns, Values: values}
}

func numberColumns(names ...string) (columns []eigenpair.Column) {
	for _, name := range names {
		columns = append(columns, eigenpair.Column{Name: name})
	}
	return columns
}

// mixedTable has the numbers x and y in three blobs, row i being in blob i modulo 3, and a random shade.
func mixedTable(rows int) *eigenpair.Table {
	stream := rand.New(rand.NewPCG(5, 6))
	var values []float32
	for i := range rows {
		values = append(values, float32(8*float64(i%3)+stream.NormFloat64()), float32(stream.NormFloat64()),
			float32(stream.IntN(2)))
	}
	return tableOf(
		append(numberColumns("x", "y"), eigenpair.Column{Name: "shade", Categories: []string{"dark", "light"}}),
		values...)
}
