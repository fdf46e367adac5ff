package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A Team is Each for loops that must not allocate. It runs one loop at a time.
type Team struct {
	helpers []func() // one for each worker but the caller
	do      func(worker, task int)
	count   int
	next    atomic.Int64
	others  sync.WaitGroup
}

// NewTeam returns a team with a worker for each thread, but no more than tasks.
func NewTeam(tasks int) *Team {
	t := &Team{}
	for worker := 1; worker < min(tasks, runtime.GOMAXPROCS(0)); worker++ {
		t.helpers = append(t.helpers, func() {
			t.drain(worker)
			t.others.Done()
		})
	}
	return t
}

// Workers returns the bound on the workers that Each passes on.
func (t *Team) Workers() int { return len(t.helpers) + 1 }

// Each is the package's Each. A closure or method value is allocated where it is written,
// so the caller makes do once and keeps it.
func (t *Team) Each(count int, do func(worker, task int)) {
	t.do, t.count = do, count
	t.next.Store(0)
	helpers := t.helpers[:max(0, min(count-1, len(t.helpers)))]
	t.others.Add(len(helpers))
	for _, help := range helpers {
		go help()
	}
	t.drain(0)
	t.others.Wait()
}

func (t *Team) drain(worker int) {
	for task := int(t.next.Add(1)) - 1; task < t.count; task = int(t.next.Add(1)) - 1 {
		t.do(worker, task)
	}
}
