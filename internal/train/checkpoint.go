package train

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

const (
	checkpointFormat = 1
	stateKey         = "checkpoint"
	// A checkpoint is written this often, and after an epoch, unless that would take more
	// than one part in saveTimeRatio of the time.
	saveEvery     = time.Minute
	saveTimeRatio = 50
)

// state is all that a checkpoint holds beside tensors.
type state struct {
	Format int     `json:"format"`
	Spec   nn.Spec `json:"encoder"`
	Recipe Recipe  `json:"recipe"`
	Data   string  `json:"data"`

	Step      int     `json:"step"`
	Epochs    []Epoch `json:"epochs"`
	EpochLoss float64 `json:"epoch_loss"` // summed over the steps of the unfinished epoch
}

// A MismatchError reports a checkpoint of another run.
type MismatchError struct {
	What string // that differs, such as "other data"
}

func (e *MismatchError) Error() string { return "the checkpoint was made with " + e.What }

func (r *run) checkpointDue() bool {
	since := time.Since(r.savedAt)
	return r.saved < 0 || since > saveTimeRatio*r.saveTook && (since > saveEvery || r.state.Step%r.perEpoch == 0)
}

func (r *run) save() error {
	if r.Checkpoint == "" || r.saved == r.state.Step {
		return nil
	}
	start := time.Now()
	text, err := json.Marshal(r.state)
	if err != nil {
		return err
	}
	err = r.World.Lead(func() error {
		return tensorfile.Save(nil, r.Checkpoint, map[string]string{stateKey: string(text)}, r.learner.tensors())
	})
	r.saved = r.state.Step
	r.savedAt = time.Now()
	r.saveTook = time.Since(start)
	return err
}

func (r *run) resume() error {
	file, closeFile, err := tensorfile.OpenPath(nil, r.Checkpoint)
	if err != nil {
		return err
	}
	defer closeFile() //nolint:errcheck // it was only read
	stored, err := stateOf(file)
	if err != nil {
		return err
	}
	what := stored.difference(r.state)
	if what != "" {
		return &MismatchError{what}
	}
	if stored.Step < 0 || stored.Step > r.Epochs*r.perEpoch {
		return &tensorfile.FormatError{Message: "the checkpoint's step lies outside its run"}
	}
	r.state = stored
	r.saved = stored.Step
	r.savedAt = time.Now()
	return r.learner.restore(file)
}

func stateOf(file *tensorfile.File) (stored state, err error) {
	if json.Unmarshal([]byte(file.Metadata[stateKey]), &stored) != nil {
		return stored, &tensorfile.FormatError{Message: "the file is not a checkpoint"}
	}
	return stored, nil
}

// SetAside moves a checkpoint out of the way of a new run, and returns where its work is kept: the first of
// path.old, path.old2, … that is free or holds the same run. Of two checkpoints of one run, the further stays.
func SetAside(path string) (kept string, err error) {
	for n := 1; ; n++ {
		kept = path + ".old"
		if n > 1 {
			kept += strconv.Itoa(n)
		}
		if _, err := os.Lstat(kept); err != nil {
			return kept, os.Rename(path, kept)
		}
		lead, sameRun := stepsAhead(path, kept)
		switch {
		case sameRun && lead > 0:
			return kept, os.Rename(path, kept)
		case sameRun:
			return kept, os.Remove(path)
		}
	}
}

// stepsAhead returns how far one checkpoint is ahead of another, if both are sound and of the same run.
func stepsAhead(path, otherPath string) (steps int, sameRun bool) {
	one, err := readState(path)
	other, otherErr := readState(otherPath)
	return one.Step - other.Step, err == nil && otherErr == nil && one.difference(other) == ""
}

func readState(path string) (state, error) {
	file, closeFile, err := tensorfile.OpenPath(nil, path)
	if err != nil {
		return state{}, err
	}
	defer closeFile() //nolint:errcheck // it was only read
	return stateOf(file)
}

// difference says in what the run of s is not that of other, if anything.
func (s state) difference(other state) string {
	spec, _ := json.Marshal(s.Spec) // a valid Spec has only finite numbers
	otherSpec, _ := json.Marshal(other.Spec)
	switch {
	case s.Format != other.Format:
		return "another version of eigenpair"
	case !slices.Equal(spec, otherSpec):
		return "another encoder"
	case s.Recipe != other.Recipe:
		return "other training options"
	case s.Data != other.Data:
		return "other data or augmentations"
	}
	return ""
}
