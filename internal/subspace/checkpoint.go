package subspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

const stateKey, blockName = "solver", "block"

// A Checkpoint keeps the solver's state between rounds in a file, which the caller removes.
// A solve that finds its own there goes on to the same bits as one that never stopped.
type Checkpoint struct {
	Path  string
	Every time.Duration // the least time from one to the next
	// Problem tells apart the operators, and their divisions among ranks.
	Problem string
	Note    func(string)
}

// state is what a round leaves beside the block.
type state struct {
	Problem                    string
	Lo, Edge, Growth           float64
	Values, Residuals, History []float64
	Degree                     int
	Work                       int64
	Key                        random.Key
}

func (s *solver) problem() string {
	return fmt.Sprint(s.Checkpoint.Problem, s.Wanted, s.Tolerance, s.Seed, s.space.rows, s.space.width)
}

// keep writes a checkpoint, if the leader's clock says that one is due.
func (s *solver) keep() error {
	if s.Checkpoint == nil || !ranks.All(s.World, time.Since(s.kept) >= s.Checkpoint.Every)[0] {
		return nil
	}
	text, err := json.Marshal(state{s.problem(), s.lo, s.edge, s.growth, s.values, s.residuals, s.history, s.degree, s.work, s.key})
	if err != nil {
		return err
	}
	block := s.space.block
	err = tensorfile.Save(s.World, s.Checkpoint.Path, map[string]string{stateKey: string(text)},
		[]tensorfile.Tensor{tensorfile.Of(blockName, block.Data, block.Rows, block.Cols)})
	s.kept = time.Now()
	return err
}

// resume reports whether it has taken up a checkpoint. Any other file in its place, which may
// hold hours of work, gets ".old" added to its name.
func (s *solver) resume() (bool, error) {
	c := s.Checkpoint
	if s.kept = time.Now(); c == nil {
		return false, nil
	}
	if _, err := os.Stat(c.Path); ranks.Any(s.World, errors.Is(err, fs.ErrNotExist)) {
		return false, nil
	}
	from, err := s.read()
	if ranks.Any(s.World, err != nil) {
		c.Note(fmt.Sprintf("%s is damaged, or of other data, options or ranks, so the solver starts from the beginning; it is now %[1]s.old", c.Path))
		clear(s.space.block.Data)
		return false, s.World.Lead(func() error { return os.Rename(c.Path, c.Path+".old") })
	}
	s.lo, s.edge, s.growth, s.degree, s.work, s.key = from.Lo, from.Edge, from.Growth, from.Degree, from.Work, from.Key
	s.values, s.residuals, s.history = from.Values, from.Residuals, from.History
	c.Note(fmt.Sprintf("going on from %s, after round %d of the solver", c.Path, len(s.history)))
	return true, nil
}

// read sets the own rows of the block.
func (s *solver) read() (from state, err error) {
	handle, err := os.Open(s.Checkpoint.Path)
	if err != nil {
		return from, err
	}
	defer handle.Close() //nolint:errcheck // it was only read
	status, err := handle.Stat()
	if err != nil {
		return from, err
	}
	file, err := tensorfile.OpenShare(s.World, handle, status.Size())
	if err != nil {
		return from, err
	}
	if json.Unmarshal([]byte(file.Metadata[stateKey]), &from) != nil || from.Problem != s.problem() ||
		len(from.Values) != s.space.width || len(from.Residuals) != s.space.width || len(from.History) == 0 {
		return from, errors.New("not a checkpoint of this problem")
	}
	return from, tensorfile.ReadPart(file, blockName, s.space.block.Data, s.space.firstRow()*s.space.block.Cols)
}
