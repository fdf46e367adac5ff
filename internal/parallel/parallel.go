// Package parallel spreads loops over the processor's cores.
//
// Work is cut into pieces whose bounds depend on the problem alone, and partial
// sums are added in the order of the pieces, so a result has the same bits at any
// thread count. The thread count is GOMAXPROCS.
package parallel

import (
	"runtime"
	"sync"
)

// Workers returns the number of goroutines that Each uses for count tasks.
func Workers(count int) int {
	return max(1, min(count, runtime.GOMAXPROCS(0)))
}

// Each calls do for every task in [0, count), starting them in order. Calls that
// overlap have different workers, below Workers(count), which may index scratch memory.
//
// If a call panics, no more are started, and Each panics in its caller's goroutine once the others have returned.
func Each(count int, do func(worker, task int)) { each(count, false, do) }

// EachNear is Each in no fixed order, for passes over the same rows again and again. A worker starts on the
// same part of the tasks each time, and so finds their rows in its own cache.
func EachNear(count int, do func(worker, task int)) { each(count, true, do) }

func each(count int, near bool, do func(worker, task int)) {
	workers := Workers(count)
	if workers == 1 {
		for task := range count {
			do(0, task)
		}
		return
	}
	l := &loop{do: do, count: count}
	if near {
		l.shares = make([]share, workers)
		for i := range l.shares {
			l.shares[i].next.Store(int64(i * count / workers))
			l.shares[i].end = (i + 1) * count / workers
		}
	}
	l.expect(workers - 1)
	for worker := 1; worker < workers; worker++ {
		l.recruit(worker)
	}
	l.lead(workers)
}

// Chunks returns the number of ranges into which For cuts n.
func Chunks(n, chunk int) int {
	return (n + chunk - 1) / chunk
}

// For calls do on [0, chunk), [chunk, 2·chunk) and so on, up to n.
func For(n, chunk int, do func(lo, hi int)) { ranges(n, chunk, false, do) }

// ForNear is For in the order of EachNear.
func ForNear(n, chunk int, do func(lo, hi int)) { ranges(n, chunk, true, do) }

func ranges(n, chunk int, near bool, do func(lo, hi int)) {
	each(Chunks(n, chunk), near, func(_, task int) {
		do(task*chunk, min(n, (task+1)*chunk))
	})
}

// Sum returns the sum of width numbers over [0, n). The function add is given each range
// of For, and zeros to add that range's terms to.
func Sum(n, chunk, width int, add func(lo, hi int, sums []float64)) []float64 {
	// A finished partial sum waits for those before it, and its memory is then used again.
	var (
		lock     sync.Mutex
		spare    [][]float64
		finished = make([][]float64, Chunks(n, chunk))
		total    = make([]float64, width)
		added    int
	)
	const fewNumbers = 1 << 16 // out of order, all the partial sums may wait at once
	ranges(n, chunk, len(finished)*width <= fewNumbers, func(lo, hi int) {
		var partial []float64
		lock.Lock()
		if last := len(spare) - 1; last >= 0 {
			partial, spare = spare[last], spare[:last]
		}
		lock.Unlock()
		if partial == nil {
			partial = make([]float64, width)
		} else {
			clear(partial)
		}
		add(lo, hi, partial)

		lock.Lock()
		defer lock.Unlock()
		finished[lo/chunk] = partial
		for ; added < len(finished) && finished[added] != nil; added++ {
			for i, value := range finished[added] {
				total[i] += value
			}
			spare = append(spare, finished[added])
		}
	})
	return total
}
