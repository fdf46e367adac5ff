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
	helpers sync.WaitGroup
	failure atomic.Pointer[workerPanic] // the first among the helpers
}

// drain runs tasks until none is left. If one panics, no worker starts another.
func (l *loop) drain(worker int) {
	defer l.next.Store(int64(l.count))
	for task := int(l.next.Add(1)) - 1; task < l.count; task = int(l.next.Add(1)) - 1 {
		l.do(worker, task)
	}
}

// help is the body of a helper's goroutine.
func (l *loop) help(worker int) {
	defer func() {
		if value := recover(); value != nil {
			l.failure.CompareAndSwap(nil, &workerPanic{value, debug.Stack()})
		}
		l.helpers.Done()
	}()
	l.drain(worker)
}

// lead does the caller's part. It returns, or panics, only when all helpers have stopped.
func (l *loop) lead() {
	defer func() {
		l.helpers.Wait()
		if failure := l.failure.Swap(nil); failure != nil {
			panic(failure)
		}
	}()
	l.drain(0)
}
