package graph_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

// Shuffled paths cross between ranks at almost every step.
func TestSharedComponentsOfShuffledPaths(t *testing.T) {
	const n = 3000
	var pairs graph.Entries
	order := rand.New(rand.NewPCG(1, 2)).Perm(n)
	want := make([]int32, n)
	count := 0
	for length := 1; len(order) > 0; length *= 2 {
		count++
		path := order[:min(length, len(order))]
		for i, x := range path {
			pairs.Row, pairs.Col = append(pairs.Row, int32(x)), append(pairs.Col, int32(path[max(0, i-1)]))
			want[x] = int32(len(path))
		}
		order = order[len(path):]
	}
	_ = rankstest.Run(t, 4, func(w *ranks.World) error {
		lo, hi := ranks.Even(w, n).Own(w)
		own := graph.Entries{Row: pairs.Row[lo:hi], Col: pairs.Col[lo:hi]}
		owners := ranks.Even(w, n)
		// Each item also heads a group, with the item before it.
		members := graph.Entries{Row: slices.Concat(own.Row, own.Row), Col: slices.Concat(own.Row, own.Col)}
		ofPairs := graph.ShardedPairs(w, owners, own, 0.1)
		ofGroups := graph.ShardedGroups(w, owners, owners, members, 0.1)
		for _, g := range []*graph.Graph{ofPairs, ofGroups} {
			if got, sizes := g.Components(); got != count || !slices.Equal(sizes, want[lo:hi]) {
				t.Errorf("got %d components, want %d, or the sizes are wrong", got, count)
			}
		}
		return nil
	})
}

func TestBalanceCountsEntriesAndLeavesNoRankEmpty(t *testing.T) {
	_ = rankstest.Run(t, 4, func(w *ranks.World) error {
		if got := graph.Balance(w, 5, make([]int32, 1000)); !slices.Equal(got, ranks.Split{0, 1, 2, 3, 5}) {
			t.Errorf("with one hub the split is %v", got)
		}
		return nil
	})
}
