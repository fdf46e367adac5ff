package parallel

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachRunsEveryTaskOnceAndSharesNoWorker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for i, count := range []int{0, 0, 1, 1, 3, 3, 200, 200} {
		runs, busy := make([]int, count), make([]atomic.Bool, Workers(count))
		each(count, i%2 == 1, func(worker, task int) {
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

// Loops that run at once, or within each other, vie for the helpers that stand by.
func TestNestedLoopsRunEveryTask(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	const outer, rounds, inner = 4, 200, 5
	var runs atomic.Int32
	Each(outer, func(_, _ int) {
		for range rounds {
			EachNear(inner, func(_, _ int) { runs.Add(1) })
		}
	})
	if runs.Load() != outer*rounds*inner {
		t.Errorf("%d tasks ran", runs.Load())
	}
}

func TestSumAddsItsTermsInOrderAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const n, chunk = 1000, 7
	term := func(lo, hi int) float64 { return math.Sin(float64(lo)) * math.Pow(10, float64(hi%17)) }
	want := []float64{0, n}
	for lo := 0; lo < n; lo += chunk {
		want[0] += term(lo, min(n, lo+chunk))
	}
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		got := Sum(n, chunk, 2, func(lo, hi int, sums []float64) {
			runtime.Gosched()
			sums[0] += term(lo, hi)
			sums[1] += float64(hi - lo)
		})
		if !slices.Equal(got, want) {
			t.Errorf("%d threads give %v, want %v", threads, got, want)
		}
	}
}

func panicOf(do func()) (value any) {
	defer func() { value = recover() }()
	do()
	return nil
}

func TestAPanicInAnyWorkerReachesTheCaller(t *testing.T) {
	const workers = 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
	broken := errors.New("broken")
	loops := map[string]func(int, func(worker, task int)){
		"Each": Each, "EachNear": EachNear, "Team": NewTeam(workers).Each,
	}
	for name, each := range loops {
		for culprit := range workers {
			var started sync.WaitGroup // makes each worker take one task
			started.Add(workers)
			var finished atomic.Int32
			value := panicOf(func() {
				each(workers, func(worker, _ int) {
					started.Done()
					started.Wait()
					if worker == culprit {
						panic(broken)
					}
					runtime.Gosched()
					finished.Add(1)
				})
			})
			if err, _ := value.(error); !errors.Is(err, broken) || finished.Load() != workers-1 {
				t.Errorf("%s, worker %d: recovered %v after %d tasks", name, culprit, value, finished.Load())
			}
			if culprit > 0 && !strings.Contains(fmt.Sprint(value), "parallel_test.go") {
				t.Errorf("%s: the worker's stack is lost: %v", name, value)
			}
			if value := panicOf(func() { each(workers, func(_, _ int) {}) }); value != nil {
				t.Errorf("%s: the next loop panics with %v", name, value)
			}
		}
	}
}

func TestATeamDoesNotAllocate(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	team := NewTeam(3)
	do := func(_, _ int) {}
	if allocations := testing.AllocsPerRun(100, func() { team.Each(10, do) }); allocations != 0 {
		t.Errorf("a loop allocates %g times", allocations)
	}
}

func TestAPaceRunsEachTaskOnceAPassAndSettlesOnTheFasterWay(t *testing.T) {
	for _, isAloneFaster := range []bool{false, true} {
		var pace Pace
		counts := make([]int, 50)
		for range sharedTrials + aloneTrials + 1 {
			pace.Pass(func() { pace.Each(len(counts), func(_, task int) { counts[task]++ }) })
		}
		if slices.Min(counts) != pace.passes || slices.Max(counts) != pace.passes {
			t.Errorf("%d passes ran the tasks %v times", pace.passes, counts)
		}
		slower := &pace.alone
		if isAloneFaster {
			slower = &pace.shared
		}
		*slower = time.Hour
		if pace.isAlone() != isAloneFaster {
			t.Errorf("%+v runs the slower way", pace)
		}
	}
}
