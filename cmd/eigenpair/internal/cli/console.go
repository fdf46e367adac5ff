package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync/atomic"
	"text/tabwriter"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/mpi"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// A console is what every command runs with.
type console struct {
	globals
	ctx            context.Context
	stdout, stderr io.Writer
	table          io.Writer // standard output, once a table has taken it
	task           *task     // the one whose progress is being followed
	caller         *caller   // nil unless the command is run by call
	onInterrupt    atomic.Pointer[context.CancelFunc]

	// Under --mpi:
	args    []string
	mpi     *mpi.Job
	job     *ranks.Job
	world   *ranks.World
	follows atomic.Bool // this is not the leader
}

// notes prints remarks on standard error.
func (c *console) notes(notes ...string) {
	if c.Quiet {
		return
	}
	for _, note := range notes {
		if c.caller != nil {
			c.caller.tell(reply.Event{Event: "note", Text: c.spell(note)})
			continue
		}
		c.endProgress()
		fmt.Fprintf(c.stderr, "note: %s\n", terminal.Printable(withFlags(note)))
	}
}

func (c *console) note(note string) { c.notes(note) }

// show prints the reply that result points to: as JSON, or for people as describe writes it.
func (c *console) show(result any, describe func(p *page)) error {
	reply.Respell(result, c.spell)
	c.endProgress()
	if c.JSON && c.caller == nil {
		text, err := json.Marshal(result)
		if err == nil {
			_, err = fmt.Fprintln(c.stdout, terminal.PrintableJSON(string(text)))
		}
		return err
	}
	var text bytes.Buffer
	p := &page{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	describe(p)
	if err := p.columns.Flush(); err != nil {
		return err
	}
	if c.caller != nil {
		return c.caller.send(reply.Event{Event: "result", Text: text.String(), Result: result})
	}
	_, err := text.WriteTo(c.stdout)
	return err
}
