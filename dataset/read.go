package dataset

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// read opens path as a grid and returns what build makes of it. Under MPI, that is a
// rank's portion of pairs, groups or labels.
func read[T any](ctx context.Context, path string, opts Options, p grid.Purpose, build func(*grid.Grid) (T, error)) (T, error) {
	if w := opts.Job.World(); w != nil && p.Divides() {
		return readPortion(ctx, w, path, opts, p, build)
	}
	return readSource(opts.source(ctx, path, p), func(s *grid.Source) (result T, err error) {
		g, err := openFormat(s)
		if err != nil {
			return result, err
		}
		return build(g)
	})
}

// readSource opens s, and returns what build makes of it. A failure is reported as bad input in that file.
func readSource[T any](s *grid.Source, build func(*grid.Source) (T, error)) (T, error) {
	var none T
	defer s.Close()
	if err := s.Open(); err != nil {
		return none, s.Blame(err)
	}
	result, err := build(s)
	if err != nil {
		return none, s.Blame(err)
	}
	return result, nil
}

// readPortion returns what build makes of this rank's rows. A fault is reported by the
// lowest rank that finds one, so it is the first in the file.
func readPortion[T any](ctx context.Context, w *ranks.World, path string, opts Options, p grid.Purpose, build func(*grid.Grid) (T, error)) (result T, err error) {
	var notes []string
	note := opts.Note
	opts.Note = func(text string) { notes = append(notes, text) }
	attempt := func(seek bool) error {
		s := opts.source(ctx, path, p)
		s.Portion.World = w
		defer s.Close()
		g, err := openPortion(s, seek)
		if err != nil {
			return err
		}
		result, err = build(g)
		if err = w.Agree(err); ranks.Any(w, errors.Is(err, grid.ErrDividedRow)) {
			return grid.ErrDividedRow
		} else if err != nil {
			return s.Blame(err)
		}
		for _, step := range s.Portion.Later {
			step(w)
		}
		return nil
	}
	if err = attempt(true); errors.Is(err, grid.ErrDividedRow) {
		notes, err = nil, attempt(false)
	}
	all := slices.Concat(ranks.Collect(w, notes)...)
	for i, text := range all {
		if note != nil && slices.Index(all, text) == i {
			note(text)
		}
	}
	return result, err
}

// openPortion returns a grid that is limited to this rank's rows.
func openPortion(s *grid.Source, seek bool) (g *grid.Grid, err error) {
	w := s.Portion.World
	if info, missing := os.Stat(s.Name); s.Name == grid.StandardStream || missing == nil && !info.Mode().IsRegular() && !info.IsDir() {
		err = errors.New("`Job` reads a file that all ranks can open, not a pipe")
	} else if err = s.Open(); err == nil {
		g, err = openFormat(s)
	}
	if err = w.Agree(err); err != nil {
		return nil, s.Blame(err)
	}
	if sizes := ranks.All(w, s.Size); slices.Min(sizes) != slices.Max(sizes) {
		return nil, s.FaultAt(0, "the ranks see files of different sizes under this name")
	}
	if cursor, ok := g.Cursor.(grid.Divider); ok && seek {
		err = cursor.KeepPortion(g)
	} else {
		s.Sift()
	}
	if err != nil {
		return nil, s.Blame(err)
	}
	return g, nil
}
