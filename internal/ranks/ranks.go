// Package ranks lets several processes run one program, each on its part of the data.
//
// All of them must make the same calls of this package in the same order, one at a time.
// A nil *World is a process on its own, for which each call does next to nothing, so code
// that is written for ranks is also the code for one machine.
//
// Everything is built on one operation, Link.Exchange. Sums are taken in the order of the
// ranks, so every rank gets the same bits and takes the same branches.
package ranks

import (
	"errors"
	"os"
	"slices"

	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A Link joins one rank to the others.
type Link interface {
	Rank() int
	Size() int
	// Exchange sends send[r] to each other rank r, and fills receive[r] from it. Both ends
	// know a message's length, and an empty one is not sent. If it fails, the job ends.
	Exchange(send, receive [][]byte)
}

// World is all the ranks, as one of them sees them.
type World struct {
	link       Link
	rank, size int
	sent       int64
	scratch    []uint64
}

// New returns the world at the end of a link.
func New(link Link) *World { return &World{link: link, rank: link.Rank(), size: link.Size()} }

// Rank returns the number of this rank, from 0.
func (w *World) Rank() int {
	if w == nil {
		return 0
	}
	return w.rank
}

// Size returns the number of ranks.
func (w *World) Size() int {
	if w == nil {
		return 1
	}
	return w.size
}

// Leads reports whether this is rank 0, which does what only one rank may.
func (w *World) Leads() bool { return w.Rank() == 0 }

// Sent returns the bytes that this rank has sent to others.
func (w *World) Sent() int64 {
	if w == nil {
		return 0
	}
	return w.sent
}

// Neighbors tells which ranks are on this one's machine, by its name.
func (w *World) Neighbors() []bool {
	host, _ := os.Hostname() // machines without a name count as one
	near := make([]bool, w.Size())
	for r, other := range Collect(w, host) {
		near[r] = other == host
	}
	return near
}

// Each is parallel.Each for tasks that communicate, which ranks must take in turn.
func (w *World) Each(count int, do func(worker, task int)) {
	if w == nil {
		parallel.Each(count, do)
		return
	}
	for task := range count {
		do(0, task)
	}
}

// ErrElsewhere means that another rank has failed, and will say why.
var ErrElsewhere = errors.New("another rank has failed")

// Agree follows a step that may fail on some ranks only. If it did, the lowest of those
// gets its error back, and all other ranks get ErrElsewhere.
func (w *World) Agree(err error) error {
	switch slices.Index(All(w, err != nil), true) {
	case -1:
		return nil
	case w.Rank():
		return err
	}
	return ErrElsewhere
}

// Lead runs a step on the leader alone, and agrees on how it went.
func (w *World) Lead(step func() error) error {
	if w.Leads() {
		return w.Agree(step())
	}
	return w.Agree(nil)
}
