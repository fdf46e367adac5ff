package server

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eigenpair/eigenpair"
)

// A job is slow work that is done once, when it is first wanted. It outlives the request that started it.
type job[T any] struct {
	start    func()
	started  atomic.Bool
	finished chan struct{}
	progress atomic.Pointer[pending]
	result   T
	err      error
}

// pending is the reply, with status 202, of a page's route whose job is still under way.
type pending struct {
	Task  string `json:"task"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

func (*pending) Error() string { return "still under way" }

func newJob[T any](life context.Context, work func(context.Context, eigenpair.Progress) (T, error)) *job[T] {
	j := &job[T]{finished: make(chan struct{})}
	report := func(task string, done, total int64) { j.progress.Store(&pending{task, done, total}) }
	report("", 0, 0)
	j.start = sync.OnceFunc(func() {
		j.started.Store(true)
		go func() {
			defer close(j.finished)
			j.result, j.err = work(life, report)
		}()
	})
	return j
}

// wait returns the job's result, unless ctx ends first.
func (j *job[T]) wait(ctx context.Context) (none T, err error) {
	j.start()
	select {
	case <-j.finished:
		return j.result, j.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// poll is wait for the page, which shows progress: after a moment its error is a *pending.
func (j *job[T]) poll() (none T, err error) {
	j.start()
	select {
	case <-j.finished:
		if !errors.Is(j.err, context.Canceled) { // which it is for a new model, whose job the next poll finds
			return j.result, j.err
		}
	case <-time.After(400 * time.Millisecond):
	}
	return none, j.progress.Load()
}

// peek starts the job, and reports whether it has finished.
func (j *job[T]) peek() bool {
	j.start()
	select {
	case <-j.finished:
		return true
	default:
		return false
	}
}
