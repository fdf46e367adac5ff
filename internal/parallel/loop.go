package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A workerPanic is a panic on its way from a worker to the goroutine that started the loop.
type workerPanic struct {
	value any
	stack []byte // of the worker, which the caller's own stack would not show
}

func (p *workerPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

// Unwrap returns the panic's value, if that is an error.
func (p *workerPanic) Unwrap() error {
	err, _ := p.value.(error)
	return err
}

// A loop hands out tasks to the caller, who is worker 0, and to its helpers.
type loop struct {
	do      func(worker, task int)
	count   int
	next    atomic.Int64
	shares  []share // if not nil, these hand out the tasks
	helpers sync.WaitGroup
	busy    atomic.Int64                // the count of helpers, to be read without sleeping
	failure atomic.Pointer[workerPanic] // the first among the helpers
}

// drain runs tasks until none is left. If one panics, no worker starts another.
func (l *loop) drain(worker int) {
	if l.shares != nil {
		l.drainShares(worker)
		return
	}
	defer l.next.Store(int64(l.count))
	for task := int(l.next.Add(1)) - 1; task < l.count; task = int(l.next.Add(1)) - 1 {
		l.do(worker, task)
	}
}

// A share is one worker's range of the tasks.
type share struct {
	next atomic.Int64
	end  int
	_    [48]byte // a cache line to itself
}

// drainShares runs the worker's own share, and then what is left of the others'.
func (l *loop) drainShares(worker int) {
	defer func() {
		for i := range l.shares {
			l.shares[i].next.Store(int64(l.count))
		}
	}()
	for i := range l.shares {
		s := &l.shares[(worker+i)%len(l.shares)]
		for task := int(s.next.Add(1)) - 1; task < s.end; task = int(s.next.Add(1)) - 1 {
			l.do(worker, task)
		}
	}
}

// expect counts helpers that will each call leave.
func (l *loop) expect(helpers int) {
	l.busy.Add(int64(helpers))
	l.helpers.Add(helpers)
}

func (l *loop) leave() {
	l.helpers.Done()
	l.busy.Add(-1)
}

// help is the body of a helper's goroutine.
func (l *loop) help(worker int) { l.work(worker, func() {}) }

// work does a helper's part. It calls finished before it leaves, unless a task has ended the goroutine.
func (l *loop) work(worker int, finished func()) {
	defer l.leave()
	l.drainSafely(worker)
	finished()
}

func (l *loop) drainSafely(worker int) {
	defer func() {
		if value := recover(); value != nil {
			l.failure.CompareAndSwap(nil, &workerPanic{value, debug.Stack()})
		}
	}()
	l.drain(worker)
}

// lead does the caller's part. It returns, or panics, only when all helpers have stopped.
// Those of the first so many workers may be at their posts.
func (l *loop) lead(posted int) {
	defer func() {
		if posted > 0 {
			l.dismiss(posted)
			spin(func() bool { return l.busy.Load() == 0 })
		}
		l.helpers.Wait()
		if failure := l.failure.Swap(nil); failure != nil {
			panic(failure)
		}
	}()
	l.drain(0)
}
