//go:build (linux || darwin) && (amd64 || arm64) && !nompi

package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// candidates lists the libraries to try: those beside mpiexec and then the loader's own,
// each time starting with the launcher's kind of MPI.
func candidates() (paths []string) {
	if path := os.Getenv(libraryVariable); path != "" {
		return []string{path}
	}
	open := []string{"libmpi.so.40"}
	mpich := []string{"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"}
	others := []string{"libmpi_abi.so.1", "libmpi.so"}
	if runtime.GOOS == "darwin" {
		open = []string{"libmpi.40.dylib"}
		mpich = []string{"libmpi.12.dylib"}
		others = []string{"libmpi_abi.1.dylib", "libmpi.dylib"}
	}
	names := slices.Concat(open, mpich, others)
	if os.Getenv("PMI_SIZE") != "" && os.Getenv("OMPI_COMM_WORLD_SIZE") == "" {
		names = slices.Concat(mpich, open, others)
	}
	if launcher, err := exec.LookPath("mpiexec"); err == nil {
		for _, name := range names {
			paths = append(paths, filepath.Join(launcher, "../../lib", name))
		}
	}
	return append(paths, names...)
}
