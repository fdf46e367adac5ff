// Package rankstest runs ranks as goroutines, so that tests need no MPI.
package rankstest

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Run runs a program on some ranks. It returns the error that the job would report, and
// fails the test wherever real ranks would hang or disagree on a message.
func Run(t testing.TB, size int, program func(w *ranks.World) error) error {
	t.Helper()
	mail := make([][]chan []byte, size) // by sender and receiver
	for from := range mail {
		for range size {
			mail[from] = append(mail[from], make(chan []byte, 1<<12))
		}
	}
	errs := make([]error, size)
	var running sync.WaitGroup
	for rank := range size {
		running.Go(func() {
			for _, box := range mail[rank] {
				defer close(box)
			}
			errs[rank] = program(ranks.New(&link{t, rank, mail}))
		})
	}
	running.Wait()
	for from := range mail {
		if to := slices.IndexFunc(mail[from], func(box chan []byte) bool { return len(box) > 0 }); to >= 0 {
			t.Errorf("rank %d never took a message from rank %d", to, from)
		}
	}
	if slices.Contains(errs, nil) && errors.Join(errs...) != nil {
		t.Errorf("only some ranks failed: %v", errs)
	}
	for _, err := range errs {
		if !errors.Is(err, ranks.ErrElsewhere) {
			return err
		}
	}
	return errs[0]
}

type link struct {
	t    testing.TB
	rank int
	mail [][]chan []byte
}

func (l *link) Rank() int { return l.rank }
func (l *link) Size() int { return len(l.mail) }

func (l *link) Exchange(send, receive [][]byte) {
	for to, message := range send {
		if len(message) > 0 {
			l.mail[l.rank][to] <- slices.Clone(message)
		}
	}
	for from, into := range receive {
		if len(into) == 0 {
			continue
		}
		message := <-l.mail[from][l.rank]
		copy(into, message)
		if len(message) != len(into) {
			l.t.Errorf("rank %d waited for %d bytes from rank %d, and got %d", l.rank, len(into), from, len(message))
			runtime.Goexit()
		}
	}
}
