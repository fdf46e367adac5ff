// Package mpi joins the ranks of an MPI job, with a library that it loads at run time.
//
// It needs only messages from one rank to another, so it uses a few functions that Open MPI,
// MPICH with its relatives and the standard ABI all have.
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

	dataTag = 0
	exitTag = 1
)

// exitTimeout is how long a rank that has failed waits for the others to end. Tests lower it.
var exitTimeout = 5 * time.Second

// Job is this process's place in the job, and a ranks.Link. Only the goroutine that joined may use it.
type Job struct {
	*library
	rank, size int

	// MPI is given only these buffers, one of each kind for each peer, which are never freed. On an RDMA network it
	// remembers the physical pages behind an address until libc tells it otherwise. Go gives its heap's pages back
	// without libc, so a message on the heap could be read from, or written to, pages that are no longer ours.
	outgoing, incoming [][]byte
}

// Join loads MPI and starts it. A process can do so once.
func Join() (*Job, error) {
	runtime.LockOSThread()
	l, err := load()
	if err != nil {
		return nil, err
	}
	rank, size, err := l.start()
	if err != nil {
		return nil, err
	}
	// Under another MPI's launcher, each process would take itself for the whole job.
	if Launched() > 1 && size == 1 {
		return nil, fmt.Errorf("%d ranks were started, but %s sees only one: set %s to the library that belongs to "+
			"the launcher, or give srun the right MPI type", Launched(), l.path, libraryVariable)
	}
	memory, err := mapForever(2 * size * bufferBytes(size))
	if err != nil {
		return nil, fmt.Errorf("no memory for MPI's buffers: %w", err)
	}
	buffers := slices.Collect(slices.Chunk(memory, bufferBytes(size)))
	return &Job{library: l, rank: rank, size: size, outgoing: buffers[:size], incoming: buffers[size:]}, nil
}

// bufferBytes returns the size of each buffer: 1 MiB, or less in a large job. All ranks must agree on it.
func bufferBytes(size int) int {
	const (
		page  = 4 << 10
		most  = 1 << 20
		inAll = 32 << 20
	)
	return min(most, max(1, inAll/size/page)*page)
}

// Launched returns the number of processes that a launcher has started together with this one, or 0.
func Launched() int {
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if count, err := strconv.Atoi(os.Getenv(name)); err == nil && count > 0 {
			return count
		}
	}
	return 0
}

// Rank implements ranks.Link.
func (j *Job) Rank() int { return j.rank }

// Size implements ranks.Link.
func (j *Job) Size() int { return j.size }

// Exchange implements ranks.Link. MPI's default is to end the job on an error.
func (j *Job) Exchange(send, receive [][]byte) { j.exchange(send, receive, dataTag, 0) }

// exchange passes the messages through the buffers, a piece of each at a time. With a timeout, it reports
// whether they all came in time. If not, what is missing reads as zeros, and the job can only be aborted.
func (j *Job) exchange(send, receive [][]byte, tag int, timeout time.Duration) bool {
	pieceBytes := bufferBytes(j.size)
	for offset := 0; ; offset += pieceBytes {
		piece := func(message []byte) []byte {
			return message[min(offset, len(message)):min(offset+pieceBytes, len(message))]
		}
		posted := false
		for step := 1; step < j.size; step++ { // each rank starts with another peer
			peer := (j.rank + j.size - step) % j.size
			if length := len(piece(receive[peer])); length > 0 {
				if timeout > 0 {
					clear(j.incoming[peer][:length])
				}
				j.post(j.irecv, j.incoming[peer][:length], peer, tag)
				posted = true
			}
		}
		for step := 1; step < j.size; step++ {
			peer := (j.rank + step) % j.size
			length := copy(j.outgoing[peer], piece(send[peer]))
			if length > 0 {
				j.post(j.isend, j.outgoing[peer][:length], peer, tag)
				posted = true
			}
		}
		if !posted {
			return true
		}
		complete := j.wait(timeout)
		for peer, buffer := range j.incoming {
			if peer != j.rank {
				copy(piece(receive[peer]), buffer)
			}
		}
		if !complete {
			return false
		}
	}
}

// wait reports whether all that was posted is complete within the timeout, if there is one.
// MPI's own wait only spins, which starves a peer that shares the core.
func (j *Job) wait(timeout time.Duration) bool {
	const spinning, yielding = 50 * time.Microsecond, 100 * time.Millisecond
	for began := time.Now(); !j.finished(); {
		switch waited := time.Since(began); {
		case timeout > 0 && waited > timeout:
			return false
		case waited > yielding:
			time.Sleep(100 * time.Microsecond)
		case waited > spinning:
			j.yield()
		}
	}
	return true
}

// Leave ends the process. A rank passes its exit code and, if it knows the cause, a function that prints it.
// The lowest such rank is the reporter: it prints, and all exit with its code. If some ranks do not call Leave,
// since they still wait for one that has failed, the reporter aborts the job.
func (j *Job) Leave(code int, explain func()) {
	codes := make([]byte, j.size)
	var timeout time.Duration
	if explain != nil {
		codes[j.rank] = byte(code)
		timeout = exitTimeout
	}
	send := slices.Repeat([][]byte{{codes[j.rank]}}, j.size)
	receive := slices.Collect(slices.Chunk(codes, 1))
	allCame := j.exchange(send, receive, exitTag, timeout)
	if reporter := slices.IndexFunc(codes, func(code byte) bool { return code != 0 }); reporter >= 0 {
		code = int(codes[reporter])
		if reporter == j.rank {
			explain()
		} else if !allCame {
			time.Sleep(exitTimeout) // lets the reporter print first
		}
	}
	if !allCame {
		j.abort(code)
	}
	// A launcher kills the job at the first exit, so none may leave before the reporter is done.
	j.exchange(send, receive, exitTag, 0)
	j.exit(code)
}
