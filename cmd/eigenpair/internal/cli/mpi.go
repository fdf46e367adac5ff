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
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/mpi"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// mpiFlag is for the commands that can run as the ranks of an MPI job.
type mpiFlag struct {
	MPI bool `name:"mpi" help:"Share the work among the ranks that mpirun or srun starts."`
}

// A joiner is a command that has an mpiFlag.
type joiner interface {
	join(c *console) error
}

var threadsFlag = regexp.MustCompile(` --threads[ =]\d+`)

// join makes this process a rank, if the flag asks for that. Only the leader prints.
func (f mpiFlag) join(c *console) (err error) {
	if !f.MPI {
		if count := mpi.Launched(); count > 1 {
			c.note(fmt.Sprintf("%d processes were started together, and without --mpi each does the whole job", count))
		}
		return nil
	}
	if c.mpi, err = mpi.Join(); err != nil {
		return usage("%v", err)
	}
	c.world = ranks.New(c.mpi)
	c.job = &ranks.Job{Ranks: c.world, Note: c.note}
	if !c.world.Leads() {
		c.stdout, c.Quiet = io.Discard, true
		c.follows.Store(true)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25) // the heap has few pointers, so collecting is cheap
	}
	// Each rank repeats the small computations, and must get the same bits.
	all := ranks.Collect(c.world, version()+", with "+cmp.Or(os.Getenv("EIGENPAIR_KERNELS"), kernel.Paths()[0])+" kernels")
	if r := slices.IndexFunc(all, func(other string) bool { return other != all[0] }); r >= 0 {
		return usage("rank 0 runs %s, but rank %d %s; use one build, and set EIGENPAIR_KERNELS to kernels that all have", all[0], r, all[r])
	}
	all = ranks.Collect(c.world, threadsFlag.ReplaceAllString(" "+strings.Join(c.args, " "), ""))
	if r := slices.IndexFunc(all, func(other string) bool { return other != all[0] }); r >= 0 {
		return usage("ranks may differ only in --threads, but rank 0 runs eigenpair%s, and rank %d eigenpair%s", all[0], r, all[r])
	}
	return nil
}

// checkShared refuses an output that not all ranks can write.
func (c *console) checkShared(path string) error {
	err := atomicfile.CheckShared(c.world, path)
	if err != nil && !errors.Is(err, ranks.ErrElsewhere) {
		return usage("%v", err)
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
