package layout

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	keptPartners = 6   // about the most that a point chooses; others may choose it
	partnerShare = 0.4 // of the pulls' weight
)

// A pull draws a point towards another.
type pull struct {
	to     int32
	weight float32
}

// pulls holds those on each point. Their weights add up to 1 for the average point.
type pulls struct {
	start []int // those on point i are list[start[i]:start[i+1]]
	list  []pull
}

func (p *pulls) on(i int) []pull { return p.list[p.start[i]:p.start[i+1]] }

// inOrder returns the pulls for a new numbering, in which point i is the earlier order[i].
func (p *pulls) inOrder(order []int32) *pulls {
	number := make([]int32, len(order))
	for i, earlier := range order {
		number[earlier] = int32(i)
	}
	other := &pulls{start: make([]int, 1, len(p.start)), list: make([]pull, 0, len(p.list))}
	for _, earlier := range order {
		for _, each := range p.on(int(earlier)) {
			other.list = append(other.list, pull{number[each.to], each.weight})
		}
		other.start = append(other.start, len(other.list))
	}
	return other
}

// newPulls joins each of n points with its first count neighbours, of which the nearer pull harder, and with
// a random few of its partners. Every pull acts both ways.
func newPulls(n int, neighbors nearest.Neighbors, count int, partners graph.Entries, key random.Key) *pulls {
	share := 0.0
	if len(partners.Row) > 0 {
		share = partnerShare
	}
	byRank, total := make([]float64, count), 0.0
	for rank := range byRank {
		byRank[rank] = 1 / math.Sqrt(float64(rank+1))
		total += byRank[rank]
	}
	degree := make([]uint64, n)
	for e, i := range partners.Row {
		degree[i]++
		degree[partners.Col[e]]++
	}
	eachPair := func(visit func(i, j int32, weight float64)) {
		for i := range int32(n) {
			for rank, j := range neighbors.Index[int(i)*neighbors.Count:][:count] {
				visit(i, j, (1-share)*byRank[rank]/total/2)
			}
		}
		for e, i := range partners.Row {
			j := partners.Col[e]
			// A hub's pairs with small points all count, and those among hubs are thinned.
			least := min(degree[i], degree[j])
			if i != j && uint64(key.At(uint64(e)))%least < keptPartners {
				visit(i, j, share/2/float64(min(least, keptPartners)))
			}
		}
	}
	p := &pulls{start: make([]int, n+1)}
	eachPair(func(i, j int32, _ float64) {
		p.start[i]++
		p.start[j]++
	})
	for i := range n {
		p.start[i+1] += p.start[i]
	}
	p.list = make([]pull, p.start[n])
	eachPair(func(i, j int32, weight float64) {
		p.start[i]--
		p.list[p.start[i]] = pull{j, float32(weight)}
		p.start[j]--
		p.list[p.start[j]] = pull{i, float32(weight)}
	})
	return p
}
