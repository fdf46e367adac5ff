package parallel

// A Team is Each for loops that must not allocate. It runs one loop at a time.
type Team struct {
	loop    loop
	helpers []func() // one for each worker but the caller
}

// NewTeam returns a team with a worker for each thread, but no more than tasks.
func NewTeam(tasks int) *Team {
	t := &Team{}
	for worker := 1; worker < Workers(tasks); worker++ {
		t.helpers = append(t.helpers, func() { t.loop.help(worker) })
	}
	return t
}

// Workers returns the number of workers. Those that Each passes to do are below it.
func (t *Team) Workers() int { return len(t.helpers) + 1 }

// Each is the package's Each. A closure or method value is allocated where it is written,
// so the caller makes do once and keeps it.
func (t *Team) Each(count int, do func(worker, task int)) {
	t.loop.do, t.loop.count = do, count
	t.loop.next.Store(0)
	helpers := t.helpers[:max(0, min(count-1, len(t.helpers)))]
	t.loop.expect(len(helpers))
	for _, help := range helpers {
		go help()
	}
	t.loop.lead(0)
}
