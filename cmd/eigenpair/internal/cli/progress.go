package cli

import (
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/eigenpair/eigenpair/internal/terminal"
	"github.com/eigenpair/eigenpair/internal/words"
)

// patience is how long a task runs before it gets a bar.
const patience = 300 * time.Millisecond

// A task is one stage of a command.
type task struct {
	name      string
	began     time.Time
	expected  atomic.Int64 // the whole duration, as of the last report
	first     int64        // what was done at the first report
	perSecond atomic.Int64
	display   *mpb.Progress
	bar       *mpb.Bar
}

// progress is an eigenpair.Progress that draws a bar, if standard error is a terminal.
func (c *console) progress(name string, done, total int64) {
	if c.caller != nil && !c.Quiet {
		c.caller.progress(name, done, total)
		return
	}
	if c.Quiet || c.task == nil && !terminal.Is(c.stderr) {
		return
	}
	if c.task == nil || c.task.name != name {
		c.endProgress()
		c.task = &task{name: name, began: time.Now(), first: done}
	}
	t := c.task
	if t.first < done && done <= total {
		each := float64(time.Since(t.began)) / float64(done-t.first)
		t.expected.Store(int64(each * float64(total-t.first)))
		t.perSecond.Store(int64(float64(time.Second) / max(each, 1)))
	}
	if t.bar == nil {
		if time.Since(t.began) < patience {
			return
		}
		t.display = mpb.New(mpb.WithOutput(c.stderr), mpb.WithWidth(40))
		title := decor.Name(terminal.Printable(name) + " ")
		t.bar = t.display.AddBar(0, mpb.PrependDecorators(title), mpb.AppendDecorators(decor.Any(t.timeLeft)))
	}
	t.bar.SetTotal(total, false)
	t.bar.SetCurrent(done)
}

// timeLeft counts down between reports. Without an estimate, or past it, it gives the time so far.
func (t *task) timeLeft(decor.Statistics) string {
	elapsed := time.Since(t.began)
	left := time.Duration(t.expected.Load()) - elapsed
	if left > 0 {
		text := "about " + left.Round(time.Second).String() + " left"
		if t.name == "training" {
			return words.Counted(int(t.perSecond.Load()), "samples") + " a second, " + text
		}
		return text
	}
	return elapsed.Round(time.Second).String() + " so far"
}

// endProgress clears the bar, if there is one.
func (c *console) endProgress() {
	if c.task != nil && c.task.bar != nil {
		c.task.bar.Abort(true)
		c.task.display.Wait()
	}
	c.task = nil
}
