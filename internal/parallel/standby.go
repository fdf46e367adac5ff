package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// Waking a sleeping thread takes as long as a whole loop over a small graph. So a helper that has finished stays
// at its post for a moment, and the caller of a loop waits as long for its helpers before it sleeps.
const (
	standby = 150 * time.Microsecond
	// yieldEvery is how often a goroutine that waits lets others run.
	yieldEvery = 20 * time.Microsecond
)

// A post is where the helper of one worker number gets its next loop. It holds nil if no helper is there,
// idle if one is, and otherwise a loop that the helper has not yet taken.
type post struct {
	atomic.Pointer[loop]
	_ [56]byte // a cache line to itself
}

var (
	posts [64]post
	idle  = new(loop)
)

// recruit gets the loop a helper with this worker number.
func (l *loop) recruit(worker int) {
	switch {
	case worker < len(posts) && posts[worker].CompareAndSwap(idle, l):
	case worker < len(posts) && posts[worker].CompareAndSwap(nil, l):
		go posts[worker].serve(worker)
	default:
		go l.help(worker)
	}
}

// dismiss takes the loop back from the helpers that have not begun it.
func (l *loop) dismiss(workers int) {
	for worker := 1; worker < min(workers, len(posts)); worker++ {
		if posts[worker].CompareAndSwap(l, idle) {
			l.leave()
		}
	}
}

// serve helps with the loops that come to a post, until none has come for a while.
func (p *post) serve(worker int) {
	for stays := true; stays; {
		spin(func() bool { return p.Load() != idle })
		l := p.Swap(nil)
		if l == idle {
			return
		}
		l.work(worker, func() { stays = p.CompareAndSwap(nil, idle) })
	}
}

// spin returns when something is ready, or after the standby time.
func spin(ready func() bool) {
	start, yieldAt := time.Now(), yieldEvery
	for !ready() {
		switch waited := time.Since(start); {
		case waited > standby:
			return
		case waited > yieldAt:
			runtime.Gosched()
			yieldAt += yieldEvery
		}
	}
}
