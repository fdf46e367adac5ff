package dataset

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A builder makes a result of a grid. On ranks it may complete it in steps of [grid.Source.Together].
type builder[T any] func(*grid.Grid) (T, error)

// read opens path as a grid and returns what build makes of it. Under MPI, that is a
// rank's portion of pairs, groups or labels.
func read[T any](ctx context.Context, path string, opts Options, p grid.Purpose, build builder[T]) (T, error) {
	if opts.Job.World() != nil && p.Divides() {
		return readPortion(ctx, path, opts, p, build)
	}
	return readSource(ctx, path, opts, p, func(s *grid.Source) (result T, err error) {
		g, err := openGrid(s)
		if err != nil {
			return result, err
		}
		return build(g)
	})
}

// readSource opens path, and returns what build makes of it. A failure is reported as bad input in that file.
func readSource[T any](
	ctx context.Context, path string, opts Options, p grid.Purpose, build func(*grid.Source) (T, error),
) (T, error) {
	var none T
	s := opts.source(ctx, path, p)
	defer s.Close()
	if err := opts.open(s); err != nil {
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
func readPortion[T any](ctx context.Context, path string, opts Options, p grid.Purpose, build builder[T]) (T, error) {
	var result T
	var notes []string
	w, note := opts.Job.World(), opts.Note
	opts.Note = func(text string) { notes = append(notes, text) }
	attempt := func(seek bool) error {
		s := opts.source(ctx, path, p)
		s.Portion.World = w
		defer s.Close()
		g, err := openPortion(s, opts, seek)
		if err != nil {
			return s.Blame(err)
		}
		result, err = build(g)
		err = w.Agree(err)
		if ranks.Any(w, errors.Is(err, grid.ErrDividedRow)) {
			return grid.ErrDividedRow
		}
		for i := 0; err == nil && i < len(s.Portion.Later); i++ {
			err = w.Agree(s.Portion.Later[i](w))
		}
		if err != nil {
			return s.Blame(err)
		}
		return nil
	}
	err := attempt(true)
	if errors.Is(err, grid.ErrDividedRow) {
		notes = nil
		err = attempt(false)
	}
	all := slices.Concat(ranks.Collect(w, notes)...)
	for i, text := range all {
		if note != nil && slices.Index(all, text) == i {
			note(text)
		}
	}
	return result, err
}

// openPortion returns a grid that is limited to this rank's rows. Unless it may seek, it reads from the start.
func openPortion(s *grid.Source, opts Options, seek bool) (*grid.Grid, error) {
	w := s.Portion.World
	g, err := openShared(s, opts)
	if err = w.Agree(err); err != nil {
		return nil, err
	}
	sizes := ranks.All(w, s.Size)
	if slices.Min(sizes) != slices.Max(sizes) {
		return nil, errors.New("the ranks see files of different sizes under this name")
	}
	if cursor, ok := g.Cursor.(grid.Divider); ok && seek {
		return g, cursor.KeepPortion(g)
	}
	s.Sift()
	return g, nil
}

// openShared opens a file that every rank opens too.
func openShared(s *grid.Source, opts Options) (*grid.Grid, error) {
	info, err := os.Stat(s.Name)
	if s.Name == grid.StandardStream || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, errors.New("`Job` reads a file that all ranks can open, not a pipe")
	}
	if err := opts.open(s); err != nil {
		return nil, err
	}
	return openGrid(s)
}

// openGrid opens a source in its format, and as the model's own data was read if it is for a model.
func openGrid(s *grid.Source) (*grid.Grid, error) {
	g, err := openFormat(s)
	if err == nil {
		followModel(g)
	}
	return g, err
}
