// Package mpi joins the ranks of an MPI job, with a library that it loads at run time.
//
// It needs only messages from one rank to another, so it uses eight functions, which Open
// MPI, MPICH with its relatives and the standard ABI all have.
package mpi

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"
)

const (
	libraryVariable = "EIGENPAIR_MPI"

	dataTag, farewellTag = 0, 1
)

// Tests lower these.
var (
	// maxMessage keeps a count within a C int. Longer messages go in pieces, which MPI keeps in order.
	maxMessage = 1 << 30
	// patience is how long a rank that has failed waits for the others to end.
	patience = 5 * time.Second
)

// Job is this process's place in the job, and a ranks.Link. Only the goroutine that joined may use it.
type Job struct {
	*library
	rank, size int
	abandoned  []*runtime.Pinner // of exchanges that MPI may yet complete
}

// Join loads MPI and starts it. A process can do so once.
func Join() (*Job, error) {
	runtime.LockOSThread()
	l, err := load()
	if err != nil {
		return nil, err
	}
	j := &Job{library: l}
	if j.rank, j.size, err = l.start(); err != nil {
		return nil, err
	}
	// Under another MPI's launcher, each process would take itself for the whole job.
	if Launched() > 1 && j.size == 1 {
		return nil, fmt.Errorf("%d ranks were started, but %s sees only one: set %s to the library that belongs to the launcher, or give srun the right --mpi", Launched(), l.path, libraryVariable)
	}
	return j, nil
}

// Launched returns the number of processes that a launcher has started together with this one, or 0.
func Launched() (count int) {
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if count, _ = strconv.Atoi(os.Getenv(name)); count > 0 {
			break
		}
	}
	return count
}

// Rank implements ranks.Link.
func (j *Job) Rank() int { return j.rank }

// Size implements ranks.Link.
func (j *Job) Size() int { return j.size }

// Exchange implements ranks.Link. MPI's default is to end the job on an error.
func (j *Job) Exchange(send, receive [][]byte) { j.exchange(send, receive, dataTag, 0) }

// exchange reports whether it was complete within the limit, if there is one.
func (j *Job) exchange(send, receive [][]byte, tag int, limit time.Duration) bool {
	buffers := new(runtime.Pinner)
	post := func(function uintptr, message []byte, peer int) {
		for piece := range slices.Chunk(message, maxMessage) {
			buffers.Pin(&piece[0])
			j.post(function, piece, peer, tag)
		}
	}
	for step := 1; step < j.size; step++ { // each rank starts with another peer
		peer := (j.rank + j.size - step) % j.size
		post(j.irecv, receive[peer], peer)
	}
	for step := 1; step < j.size; step++ {
		peer := (j.rank + step) % j.size
		post(j.isend, send[peer], peer)
	}
	// MPI's own wait only spins, which starves a peer that shares the core.
	const spinning, yielding = 50 * time.Microsecond, 100 * time.Millisecond
	for began := time.Now(); !j.finished(); {
		switch waited := time.Since(began); {
		case limit > 0 && waited > limit:
			j.abandoned = append(j.abandoned, buffers)
			return false
		case waited > yielding:
			time.Sleep(100 * time.Microsecond)
		case waited > spinning:
			j.yield()
		}
	}
	buffers.Unpin()
	return true
}

// Leave ends the process. A rank passes its exit code, and a function that says why if it
// knows. The lowest such rank speaks, and all exit with its code. If some ranks do not come,
// since they still wait for one that has failed, the speaker aborts the job.
func (j *Job) Leave(code int, explain func()) {
	own, limit := byte(0), time.Duration(0)
	if explain != nil {
		own, limit = byte(code), patience
	}
	codes := make([]byte, j.size)
	send, receive := slices.Repeat([][]byte{{own}}, j.size), slices.Collect(slices.Chunk(codes, 1))
	codes[j.rank] = own
	together := j.exchange(send, receive, farewellTag, limit)
	if speaker := slices.IndexFunc(codes, func(code byte) bool { return code != 0 }); speaker >= 0 {
		if code = int(codes[speaker]); speaker == j.rank {
			explain()
		} else if !together {
			time.Sleep(patience) // the speaker's turn
		}
	}
	if !together {
		j.abort(code)
	}
	// A launcher kills the job at the first exit, so none may leave before the speaker is done.
	j.exchange(send, receive, farewellTag, 0)
	j.exit(code)
}
