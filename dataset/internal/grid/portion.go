package grid

import (
	"errors"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A Portion is the consecutive rows that one rank of an MPI job reads. Every rank works out
// the layout from the top of the file, so all read it alike. The zero value is the whole file.
type Portion struct {
	World *ranks.World
	// Place compares the current row with the portion: below 0 before it, above 0 after it.
	// It is nil if the cursor yields no other rows.
	Place func() int
	Later []func(*ranks.World) error // steps that all ranks take together, once all have read
}

// ErrDividedRow means that a quoted cell runs over the line at which two portions meet.
var ErrDividedRow = errors.New("a row lies in two portions")

// Divides reports whether the ranks of a job each read a portion.
func (p Purpose) Divides() bool {
	return p.Joins() || p == ForBaskets || p == ForText || p == ForLabels
}

// Whole reports whether this process reads all the rows.
func (s *Source) Whole() bool { return s.Portion.World == nil }

// Together runs a step that looks at all the rows: now or, on ranks, once all have read theirs.
// A rank that fails in a step must first have made all of its collective calls.
func (s *Source) Together(step func(*ranks.World) error) error {
	if s.Whole() {
		return step(nil)
	}
	s.Portion.Later = append(s.Portion.Later, step)
	return nil
}

// Sift is for a file that must be read from its start. A row belongs to the rank whose
// share of the stored bytes has been reached.
func (s *Source) Sift() {
	w := s.Portion.World
	s.Portion.Place = func() int { return int(min(s.done, s.Size)*int64(w.Size())/(s.Size+1)) - w.Rank() }
}

// A Divider is a cursor that may go straight to a rank's rows. Others are sifted.
type Divider interface {
	// KeepPortion limits g to this rank's rows, or calls [Source.Sift]. All ranks call it together.
	KeepPortion(g *Grid) error
}
