package nearest

import (
	"context"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Progress is told the work done and the whole. It may be nil, and is called from one goroutine at a time.
type Progress = func(done, total int64)

// A workspace is one goroutine's scratch memory.
type workspace struct {
	codes, scores []float32
}

// workspaces lets one run of tasks use those of the last.
var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// reshape returns a matrix of unspecified values in buffer, which it grows if need be.
func reshape(buffer *[]float32, rows, cols int) dense.Matrix {
	if len(*buffer) < rows*cols {
		*buffer = dense.New(rows, cols).Data
	}
	return dense.Wrap(rows, cols, *buffer)
}

// runTasks calls do for each task, in parallel, until ctx ends. Each call returns how much
// of the total work it did.
func runTasks(
	ctx context.Context, tasks int, total int64, progress Progress, do func(w *workspace, task int) int64,
) error {
	var reporting sync.Mutex
	var done int64
	parallel.Each(tasks, func(_, task int) {
		if ctx.Err() != nil {
			return
		}
		w := workspaces.Get().(*workspace)
		work := do(w, task)
		workspaces.Put(w)
		if progress != nil {
			reporting.Lock()
			defer reporting.Unlock()
			done += work
			progress(done, total)
		}
	})
	return ctx.Err()
}

// runBlocks cuts n queries into blocks, and runs each as a task.
func runBlocks(ctx context.Context, n int, progress Progress, do func(w *workspace, lo, hi int)) error {
	return runTasks(ctx, parallel.Chunks(n, blockSize), int64(n), progress, func(w *workspace, block int) int64 {
		lo, hi := block*blockSize, min(n, (block+1)*blockSize)
		do(w, lo, hi)
		return int64(hi - lo)
	})
}
