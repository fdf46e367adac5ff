package parallel

import (
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

func TestEachRunsEveryTaskOnceAndSharesNoWorker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for _, count := range []int{0, 1, 3, 200} {
		runs, busy := make([]int, count), make([]atomic.Bool, Workers(count))
		Each(count, func(worker, task int) {
			if busy[worker].Swap(true) {
				t.Errorf("worker %d has two tasks at once", worker)
			}
			runs[task]++
			runtime.Gosched()
			busy[worker].Store(false)
		})
		if slices.ContainsFunc(runs, func(n int) bool { return n != 1 }) {
			t.Errorf("tasks ran %v times", runs)
		}
	}
}

func TestSumAddsItsSharesInOrderAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const n, chunk = 1000, 7
	share := func(lo, hi int) float64 { return math.Sin(float64(lo)) * math.Pow(10, float64(hi%17)) }
	want := []float64{0, n}
	for lo := 0; lo < n; lo += chunk {
		want[0] += share(lo, min(n, lo+chunk))
	}
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		got := Sum(n, chunk, 2, func(lo, hi int, sums []float64) {
			runtime.Gosched()
			sums[0] += share(lo, hi)
			sums[1] += float64(hi - lo)
		})
		if !slices.Equal(got, want) {
			t.Errorf("%d threads give %v, want %v", threads, got, want)
		}
	}
}
