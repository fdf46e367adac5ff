package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// callCommand runs another command for a program, such as the Python package.
type callCommand struct {
	Attached bool `help:"Stop as soon as standard input ends, so that the work does not outlive the caller."`
}

func (callCommand) Help() string {
	return "It reads a JSON list of arguments on standard input, and writes progress, notes and the result as JSON " +
		"lines.\n\n" + examples(`echo '["info", "papers.model"]' | eigenpair call`)
}

func (k *callCommand) Run(c *console) error {
	if c.caller != nil {
		return usage("call cannot run itself")
	}
	c.caller = &caller{out: c.stdout}
	var args []string
	if err := json.NewDecoder(os.Stdin).Decode(&args); err != nil {
		return usage("standard input must hold a JSON list of arguments: %w", err)
	}
	if k.Attached {
		signal.Ignore(syscall.SIGPIPE) // which would end the process before it has cleaned up
		go exitWithInput()
	}
	return c.run(args)
}

// scratchPrefix starts the name of a working folder that a caller made for this one call.
const scratchPrefix = "eigenpair-call-"

// exitWithInput ends the process when standard input ends, for whatever reason.
func exitWithInput() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	atomicfile.Abandon()
	if folder, err := os.Getwd(); err == nil && strings.HasPrefix(filepath.Base(folder), scratchPrefix) {
		_ = os.RemoveAll(folder) // there is nobody left to tell
	}
	os.Exit(exitFailure)
}

// A caller is the program that is told of a command's events.
type caller struct {
	writing  sync.Mutex
	out      io.Writer
	reported time.Time // when progress was last sent
}

func (k *caller) send(event reply.Event) error {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	k.writing.Lock()
	defer k.writing.Unlock()
	_, err = io.WriteString(k.out, terminal.PrintableJSON(string(line))+"\n")
	return err
}

// tell sends an event that the work does not depend on. If that fails, so will sending the result.
func (k *caller) tell(event reply.Event) { _ = k.send(event) }

func (k *caller) progress(task string, done, total int64) {
	const interval = 100 * time.Millisecond
	if time.Since(k.reported) >= interval {
		k.reported = time.Now()
		k.tell(reply.Event{Event: "progress", Text: task, Done: done, Total: total})
	}
}

func (k *caller) assumed(a dataset.Assumption) {
	a.Text = withMarkedFlags(a.Text)
	k.tell(reply.Event{Event: "read", Read: &a})
}

func (k *caller) fail(err error) {
	var cause string
	_, isInput := errors.AsType[*eigenpair.InputError](err)
	switch {
	case errors.Is(err, eigenpair.ErrUnknownID):
		cause = "unknown_id"
	case errors.Is(err, eigenpair.ErrLimit):
		cause = "limit"
	case errors.Is(err, eigenpair.ErrNothingKnown):
		cause = "nothing_known"
	case isInput:
		cause = "input"
	}
	k.tell(reply.Event{Event: "error", Text: withMarkedFlags(err.Error()), Cause: cmp.Or(cause, "other")})
}
