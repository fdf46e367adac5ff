package cli

import (
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/eigenpair/eigenpair/internal/terminal"
)

// patience is how long a task runs before it gets a bar.
const patience = 300 * time.Millisecond

// A task is one stage of a command.
type task struct {
	name    string
	began   time.Time
	display *mpb.Progress
	bar     *mpb.Bar
}

// progress is an eigenpair.Progress that draws a bar, if standard error is a terminal.
func (c *console) progress(name string, done, total int64) {
	if c.Quiet || c.task == nil && !terminal.Is(c.stderr) {
		return
	}
	if c.task == nil || c.task.name != name {
		c.endProgress()
		c.task = &task{name: name, began: time.Now()}
	}
	t := c.task
	if t.bar == nil {
		if time.Since(t.began) < patience {
			return
		}
		t.display = mpb.New(mpb.WithOutput(c.stderr), mpb.WithWidth(40))
		t.bar = t.display.AddBar(0, mpb.PrependDecorators(decor.Name(terminal.Printable(name)+" ")), mpb.AppendDecorators(decor.Any(t.timeLeft)))
	}
	t.bar.SetTotal(total, false)
	t.bar.SetCurrent(done)
}

func (t *task) timeLeft(s decor.Statistics) string {
	elapsed := time.Since(t.began)
	if s.Current <= 0 || s.Total <= s.Current {
		return elapsed.Round(time.Second).String()
	}
	left := time.Duration(float64(elapsed) * float64(s.Total-s.Current) / float64(s.Current))
	return "about " + left.Round(time.Second).String() + " left"
}

// endProgress clears the bar, if there is one.
func (c *console) endProgress() {
	if c.task != nil && c.task.bar != nil {
		c.task.bar.Abort(true)
		c.task.display.Wait()
	}
	c.task = nil
}
