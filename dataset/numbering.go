package dataset

import (
	"sync"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// batchIDs is the number of ids handed over at a time. Any count of lanes divides it.
const batchIDs = 1 << 14

// A numbering turns a stream of ids into numbers, in order of first appearance, and
// deals them out to its lanes in turn. One batch is looked up on another goroutine
// while the next is being parsed.
type numbering struct {
	source  *grid.Source
	filling []string
	lookups sync.WaitGroup

	// These belong to the running lookup, if there is one.
	batch   []string
	numbers []int32
	table   ident.Table
	lanes   [][]int32
}

func newNumbering(s *grid.Source, lanes int) *numbering {
	n := &numbering{source: s, lanes: make([][]int32, lanes)}
	s.OnClose(n.lookups.Wait)
	return n
}

func (n *numbering) add(id string) {
	if n.filling = append(n.filling, id); len(n.filling) == batchIDs {
		n.handOver()
	}
}

func (n *numbering) handOver() {
	n.lookups.Wait()
	n.batch, n.filling = n.filling, n.batch[:0]
	share := n.source.Fraction()
	n.lookups.Go(func() {
		n.numbers = n.table.AddAll(n.numbers[:0], n.batch)
		for i, lane := range n.lanes {
			lane = grid.Grow(lane, len(n.numbers)/len(n.lanes), share)
			for at := i; at < len(n.numbers); at += len(n.lanes) {
				lane = append(lane, n.numbers[at])
			}
			n.lanes[i] = lane
		}
	})
}

// finish completes the table and the lanes, and returns the distinct ids.
func (n *numbering) finish() []string {
	n.handOver()
	n.lookups.Wait()
	ids := n.table.IDs()
	grid.NoteCaseTwins(n.source, "ids", ids)
	return ids
}
