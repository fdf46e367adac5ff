package subspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

const (
	checkpointFormat    = 1
	stateKey, blockName = "solver", "block"
)

// A Checkpoint keeps the solver's state between rounds in a file, which the caller removes.
// A solve that finds its own there goes on to the same bits as one that never stopped.
type Checkpoint struct {
	Path  string
	Every time.Duration // the least time from one to the next
	// Problem tells apart the operators, and their divisions among ranks.
	Problem string
	Note    func(string)
}

// A header is all that a checkpoint holds beside the block.
type header struct {
	Format, Ranks int
	Problem       string
	state
}

func (s *solver) problem() string {
	return fmt.Sprint(s.Checkpoint.Problem, s.Wanted, s.Tolerance, s.Seed, s.space.rows, s.space.width)
}

// saveIfDue writes a checkpoint, if the leader's clock says that one is due.
func (s *solver) saveIfDue() error {
	if s.Checkpoint == nil || !ranks.All(s.World, time.Since(s.savedAt) >= s.Checkpoint.Every)[0] {
		return nil
	}
	text, err := json.Marshal(header{checkpointFormat, s.World.Size(), s.problem(), s.state})
	if err != nil {
		return err
	}
	block := s.space.block
	err = tensorfile.Save(s.World, s.Checkpoint.Path, map[string]string{stateKey: string(text)},
		[]tensorfile.Tensor{tensorfile.Of(blockName, block.Data, block.Rows, block.Cols)})
	s.savedAt = time.Now()
	return err
}

// resume reports whether it has taken up a checkpoint. A file in its place that cannot be
// used may hold hours of work, so it is an error: a *tensorfile.FormatError, if it can be read.
func (s *solver) resume() (bool, error) {
	c := s.Checkpoint
	s.savedAt = time.Now()
	if c == nil {
		return false, nil
	}
	from, err := s.read()
	if !ranks.Any(s.World, !errors.Is(err, fs.ErrNotExist)) {
		return false, nil
	}
	if err := s.World.Agree(err); err != nil {
		return false, err
	}
	s.state = from.state
	c.Note(fmt.Sprintf("going on from %s, after round %d of the solver", c.Path, len(s.History)))
	return true, nil
}

// read sets the own rows of the block.
func (s *solver) read() (from header, err error) {
	file, closeFile, err := tensorfile.OpenPath(s.World, s.Checkpoint.Path)
	if err != nil {
		return from, err
	}
	defer closeFile() //nolint:errcheck // it was only read
	width := s.space.width
	unreadable := json.Unmarshal([]byte(file.Metadata[stateKey]), &from) != nil
	complete := len(from.Values) == width && len(from.Residuals) == width && len(from.History) > 0
	var reason string
	switch {
	case unreadable:
		reason = "the file is not a checkpoint of embed"
	case from.Format != checkpointFormat:
		reason = "the checkpoint was made with another version of eigenpair"
	case from.Ranks != s.World.Size():
		reason = fmt.Sprintf("the checkpoint was made with another number of ranks: %d", from.Ranks)
	case from.Problem != s.problem() || !complete:
		reason = "the checkpoint was made with other data or options"
	default:
		return from, tensorfile.ReadPart(file, blockName, s.space.block.Data, s.space.firstRow()*s.space.block.Cols)
	}
	return from, &tensorfile.FormatError{Message: reason}
}
