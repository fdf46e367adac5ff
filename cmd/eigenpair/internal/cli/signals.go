package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/eigenpair/eigenpair/internal/atomicfile"
)

// exitOnSignal ends the process at once on an interrupt, whatever it is waiting for.
// Outputs are renamed into place only when whole, so only drafts need removing.
func (c *console) exitOnSignal() (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		saving := false
		for received := range signals {
			cancel := c.onInterrupt.Swap(nil)
			if cancel != nil {
				(*cancel)()
				saving = true
				continue
			}
			if saving && received == syscall.SIGHUP { // a closed terminal sends one, and its shell another
				continue
			}
			atomicfile.Abandon()
			if !c.follows.Load() {
				fmt.Fprintln(c.stderr, "\neigenpair: interrupted; no file is left half written")
			}
			os.Exit(exitFailure)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// interruptible returns a context that the next interrupt ends in place of the process,
// for work that has something to save.
func (c *console) interruptible() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	c.onInterrupt.Store(&cancel)
	return ctx, func() {
		c.onInterrupt.Store(nil)
		cancel()
	}
}
