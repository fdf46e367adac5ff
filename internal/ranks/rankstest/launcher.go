package rankstest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// A Launcher is the path of an mpiexec, of Open MPI or MPICH.
type Launcher string

// EachMPI runs a test for each launcher in the list EIGENPAIR_MPIEXEC.
func EachMPI(t *testing.T, test func(t *testing.T, mpiexec Launcher)) {
	paths := filepath.SplitList(os.Getenv("EIGENPAIR_MPIEXEC"))
	if len(paths) == 0 {
		t.Skip("EIGENPAIR_MPIEXEC does not name an mpiexec")
	}
	for i, path := range paths {
		t.Run(fmt.Sprint(i), func(t *testing.T) { test(t, Launcher(path)) })
	}
}

// Job prepares so many ranks of a command, on this machine and its loopback.
func (l Launcher) Job(t *testing.T, size int, rank *exec.Cmd) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	job := exec.CommandContext(ctx, string(l), append([]string{"-n", fmt.Sprint(size)}, rank.Args...)...)
	job.Cancel = func() error { return job.Process.Signal(syscall.SIGTERM) }
	job.WaitDelay = 10 * time.Second
	job.Env = append(rank.Environ(),
		"PATH="+filepath.Dir(string(l))+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,sm", "PRTE_MCA_prte_if_include=lo", "PMIX_MCA_ptl_base_if_include=lo",
		"HYDRA_IFACE=lo", "FI_TCP_IFACE=lo", "UCX_TLS=self,sm")
	return job
}
