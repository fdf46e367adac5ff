//go:build (linux || darwin) && (amd64 || arm64) && !nompi

package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// buildFake compiles testdata/fake.c, and returns a function that runs a rank on it.
func buildFake(t *testing.T) func(version, threadLevel string) (string, error) {
	compiler, err := exec.LookPath("cc")
	if err != nil {
		t.Skip("there is no C compiler to build a fake MPI with")
	}
	path := filepath.Join(t.TempDir(), "libfake.so")
	build := exec.Command(compiler, "-shared", "-fPIC", "-o", path, "testdata/fake.c")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return func(version, threadLevel string) (string, error) {
		rank := exec.Command(os.Args[0])
		rank.Env = append(os.Environ(), roleVariable+"=send only", libraryVariable+"="+path, "GORACE=atexit_sleep_ms=0",
			"FAKE_VERSION="+version, "FAKE_THREAD_LEVEL="+threadLevel)
		output, err := rank.CombinedOutput()
		return string(output), err
	}
}

func TestUnsuitableLibrariesAreRefused(t *testing.T) {
	run := buildFake(t)
	for _, c := range []struct{ version, threadLevel, refusal string }{
		{"MPICH Version: 4.2", "1", ""},
		{"Intel(R) MPI Library 2021.9 for Linux* OS", "3", ""},
		{"MPICH Version: 4.2", "0", "MPI_THREAD_FUNNELED"},
		{"HPE MPT 2.25", "1", `unknown kind of MPI ("HPE MPT 2.25")`},
		{"A wrapper around\nMPICH Version: 4.2", "1", "unknown kind of MPI"},
	} {
		output, err := run(c.version, c.threadLevel)
		if (err != nil) != (c.refusal != "") || !strings.Contains(output, c.refusal) {
			t.Errorf("%q at thread level %s: %v\n%s", c.version, c.threadLevel, err, output)
		}
	}
}

func TestMPISeesOnlyItsOwnBuffers(t *testing.T) {
	output, err := buildFake(t)("MPICH", "1")
	posted := regexp.MustCompile(`buffer \w+`).FindAllString(output, -1)
	distinct := slices.Compact(slices.Sorted(slices.Values(posted)))
	if err != nil || len(posted) < 10 || len(distinct) != 2 {
		t.Errorf("%d messages used the buffers %v, want one for each direction (error %v)", len(posted), distinct, err)
	}
}
