package parallel

import "time"

// A Pace runs a short loop again and again, on the caller alone if that proves faster. Where each pass reads at
// random what the last one wrote, cores that share no cache lose more by sending it than they gain. Which cores a
// process gets is not known beforehand. The zero value is ready, for one goroutine. A nil Pace always shares.
type Pace struct {
	passes        int
	shared, alone time.Duration // the least that a pass has taken
}

const (
	// The passes that are trials, first shared and then alone. The first of each finds its rows in the wrong cache.
	sharedTrials, aloneTrials = 4, 2
	// period is the number of passes after which the trials start again, since threads move between cores.
	period = 512
)

// Pass calls run, whose loops are to go through Each. All passes must do the same work.
func (p *Pace) Pass(run func()) {
	if p == nil {
		run()
		return
	}
	least := &p.shared
	if p.isAlone() {
		least = &p.alone
	}
	start := time.Now()
	run()
	if took := time.Since(start); *least == 0 || took < *least {
		*least = took
	}
	p.passes++
	if p.passes == period {
		*p = Pace{}
	}
}

func (p *Pace) isAlone() bool {
	return p.passes >= sharedTrials && (p.passes < sharedTrials+aloneTrials || p.alone < p.shared)
}

// Each is EachNear, or a plain loop.
func (p *Pace) Each(count int, do func(worker, task int)) {
	if p == nil || !p.isAlone() {
		EachNear(count, do)
		return
	}
	for task := range count {
		do(0, task)
	}
}
