package mpi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
)

// roleVariable, in the environment, makes the test binary a rank that plays the named role.
const roleVariable = "EIGENPAIR_TEST_AS_RANK"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	job, err := Join()
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	w := ranks.New(job)
	exitTimeout = 200 * time.Millisecond
	if role == "send only" {
		for range 5 {
			job.Exchange([][]byte{nil, make([]byte, 3<<20)}, [][]byte{nil, make([]byte, 3<<20)})
		}
		job.Leave(0, nil)
	}
	if role == "fail alone" && w.Rank() == 1 {
		job.Leave(2, func() { fmt.Println("rank 1 has failed") })
	}
	const each = 300_000 // several pieces, and a short one
	own, want := make([]int, each), make([]int, each*w.Size())
	for i := range want {
		want[i] = i
	}
	copy(own, want[each*w.Rank():])
	if slices.Equal(ranks.AllGather(w, own), want) {
		fmt.Println("received")
	}
	job.Leave(0, nil)
}

func play(t *testing.T, mpiexec rankstest.Launcher, role string) (output string, err error) {
	t.Setenv(roleVariable, role)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	text, err := mpiexec.Job(t, 3, exec.Command(os.Args[0])).CombinedOutput()
	return string(text), err
}

func TestLongMessagesGoInPieces(t *testing.T) {
	rankstest.EachMPI(t, func(t *testing.T, mpiexec rankstest.Launcher) {
		standard, err := filepath.Glob(filepath.Join(string(mpiexec), "../../lib/libmpi_abi.so.?"))
		if err != nil {
			t.Fatal(err)
		}
		for _, library := range append(standard, "") {
			t.Setenv(libraryVariable, library)
			if output, err := play(t, mpiexec, "exchange"); err != nil || strings.Count(output, "received") != 3 {
				t.Errorf("with the library %q: %v\n%s", library, err, output)
			}
		}
	})
}

func TestARankThatFailsAloneEndsTheJob(t *testing.T) {
	rankstest.EachMPI(t, func(t *testing.T, mpiexec rankstest.Launcher) {
		began := time.Now()
		output, err := play(t, mpiexec, "fail alone")
		if err == nil || strings.Count(output, "rank 1 has failed") != 1 || time.Since(began) > time.Minute {
			t.Errorf("%v after %v\n%s", err, time.Since(began), output)
		}
	})
}
