package ranks

import "time"

// Job is an MPI job, as one rank sees it. It is nil for a process on its own.
type Job struct {
	Ranks *World
	// Checkpoint names the file in which the solver keeps its state, or is empty.
	Checkpoint      string
	CheckpointEvery time.Duration
	// Note is told when the solver goes on from its checkpoint.
	Note func(string)
	// SentPerProduct is set by the solver: the bytes that this rank sent in one product with a panel.
	SentPerProduct int64
}

// World returns the job's ranks, or nil for a nil job.
func (j *Job) World() *World {
	if j == nil {
		return nil
	}
	return j.Ranks
}
