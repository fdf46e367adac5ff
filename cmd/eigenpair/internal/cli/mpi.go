package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/mpi"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// mpiFlag is for the commands that can run as the ranks of an MPI job.
type mpiFlag struct {
	MPI bool `name:"mpi"`
}

// A joiner is a command that has an mpiFlag.
type joiner interface {
	join(c *console) error
}

var threadsFlag = regexp.MustCompile(` --threads[ =]\d+`)

// join makes this process a rank, if the flag asks for that. Only the leader prints.
func (f mpiFlag) join(c *console) (err error) {
	if !f.MPI {
		count := mpi.Launched()
		if count > 1 {
			c.note(fmt.Sprintf("%d processes were started together, and without --mpi each does the whole job", count))
		}
		return nil
	}
	if c.mpi, err = mpi.Join(); err != nil {
		return usage("%w", err)
	}
	c.world = ranks.New(c.mpi)
	c.job = &ranks.Job{Ranks: c.world, Note: c.note}
	if !c.world.Leads() {
		c.stdout = io.Discard
		c.Quiet = true
		c.follows.Store(true)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25) // the heap has few pointers, so collecting is cheap
	}
	return c.checkRanksAlike()
}

// checkRanksAlike matters because each rank repeats the small computations, and must get the same bits.
func (c *console) checkRanksAlike() error {
	kernels := cmp.Or(os.Getenv("EIGENPAIR_KERNELS"), kernel.Paths()[0])
	builds := ranks.Collect(c.world, version()+", with "+kernels+" kernels")
	for rank, build := range builds {
		if build != builds[0] {
			return usage("rank 0 runs %s, but rank %d %s; use one build, and set EIGENPAIR_KERNELS to kernels "+
				"that all have", builds[0], rank, build)
		}
	}
	lines := ranks.Collect(c.world, threadsFlag.ReplaceAllString(" "+strings.Join(c.args, " "), ""))
	for rank, line := range lines {
		if line != lines[0] {
			return usage("ranks may differ only in --threads, but rank 0 runs eigenpair%s, and rank %d eigenpair%s",
				lines[0], rank, line)
		}
	}
	return nil
}

// checkShared refuses an output that not all ranks can write.
func (c *console) checkShared(path string) error {
	err := atomicfile.CheckShared(c.world, path)
	if err != nil && !errors.Is(err, ranks.ErrElsewhere) {
		return usage("%w", err)
	}
	return err
}

// removeCheckpoint follows the saving of a finished model.
func (c *console) removeCheckpoint(path string) error {
	return c.world.Lead(func() error {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// commonPrecision is the ranks' choice for --precision auto: bfloat16 only if every processor prefers it.
func commonPrecision(w *ranks.World, prefersBFloat16 bool) eigenpair.Precision {
	if ranks.Every(w, prefersBFloat16) {
		return eigenpair.BFloat16
	}
	return eigenpair.Float32
}
