package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ranks/rankstest"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

type launcher struct{ rankstest.Launcher }

// eachMPI runs a test in a new folder for each MPI.
func eachMPI(t *testing.T, files map[string]string, test func(t *testing.T, mpiexec launcher)) {
	rankstest.EachMPI(t, func(t *testing.T, mpiexec rankstest.Launcher) {
		inFolder(t, files)
		test(t, launcher{mpiexec})
	})
}

// job prepares a command line for so many ranks, each of which notes its process id.
func (l launcher) job(t *testing.T, size int, line string) *exec.Cmd {
	rank := process(t, line+" --mpi --threads 1")
	rank.Args = append([]string{"sh", "-c", `echo $$ >>pids; exec "$0" "$@"`}, rank.Args...)
	return l.Job(t, size, rank)
}

// exits is the function of that name, for ranks.
func (l launcher) exits(t *testing.T, size, want int, line string) (stdout, stderr string) {
	t.Helper()
	var out, notes bytes.Buffer
	job := l.job(t, size, line)
	job.Stdout, job.Stderr = &out, &notes
	err := job.Run()
	if job.ProcessState.ExitCode() != want {
		t.Fatalf("%s on %d ranks: %v, want exit code %d\n%s%s", line, size, err, want, &out, &notes)
	}
	return out.String(), notes.String()
}

func replyOfRanks[T any](t *testing.T, l launcher, size int, line string) (result T) {
	t.Helper()
	stdout, _ := l.exits(t, size, 0, line+" --json")
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		t.Fatalf("%s: %v in %s", line, err, stdout)
	}
	return result
}

func rows(count int, row func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

// ring has the eigenvalues cos(2πj/n), which lie so close that the solver takes many rounds.
func ring(n int) string { return rows(n, func(i int) string { return fmt.Sprint(i, "\t", (i+1)%n) }) }

func TestMPIEmbedsAndCertifies(t *testing.T) {
	const n = 500
	files := map[string]string{
		"ring.tsv":   ring(n),
		"halves.csv": rows(n, func(i int) string { return fmt.Sprint(i, ",half", 2*i/n) }),
	}
	eachMPI(t, files, func(t *testing.T, mpiexec launcher) {
		for size := 1; size <= 4; size++ {
			info := replyOfRanks[eigenpair.Info](t, mpiexec, size, "embed ring.tsv -k 21 --teleport 0 -o ring.model")
			for j := range 21 {
				want := math.Cos(2 * math.Pi * float64((j+1)/2) / n)
				if !(math.Abs(info.Eigenvalues[j]-want) < 1e-5) {
					t.Errorf("%d ranks: eigenvalue %d is %g, want %g", size, j, info.Eigenvalues[j], want)
				}
			}
		}
		type figures struct{ Bound, Gap, Coupling float64 }
		got := replyOfRanks[figures](t, mpiexec, 3, "certify ring.model halves.csv")
		want := reply[figures](t, "certify ring.model halves.csv")
		difference := math.Abs(got.Bound-want.Bound) + math.Abs(got.Gap-want.Gap)
		if !(difference < 1e-9 && want.Bound > 0 && want.Coupling < 1e-3) {
			t.Errorf("the ranks certify %+v, and one process %+v", got, want)
		}
	})
}

// After one step, the optimiser's moments are multiples of the gradient and its square.
func TestMPITrainsWithTheGradientsOfOneProcess(t *testing.T) {
	table := rows(90, func(i int) string {
		return fmt.Sprintf("%.3f,%.3f,%d.5", math.Sin(float64(i)), math.Cos(float64(i*i)), i%7)
	})
	eachMPI(t, map[string]string{"table.csv": "x,y,z\n" + table}, func(t *testing.T, mpiexec launcher) {
		const line = "train table.csv --batch 30 --max-steps 1 --precision float32 -o m"
		moments := func() []float32 {
			content := contentOf(t, "m.checkpoint")
			file, err := tensorfile.Open(strings.NewReader(content), int64(len(content)))
			must(t, err)
			values, _, err := tensorfile.Read[float32](file, "optimizer.moments")
			must(t, err)
			return values
		}
		exits(t, 0, line)
		want := moments()
		for size := 1; size <= 4; size++ {
			mpiexec.exits(t, size, 0, line)
			var difference, length float64
			for i, got := range moments() {
				difference = math.Hypot(difference, float64(got-want[i]))
				length = math.Hypot(length, float64(want[i]))
			}
			t.Logf("%d ranks: the moments differ by %.1g", size, difference/length)
			if !(difference < 1e-5*length) {
				t.Fail()
			}
		}
	})
}

func TestMPIEndsWithOneMessage(t *testing.T) {
	eachMPI(t, map[string]string{"bad.tsv": ring(300) + "lonely\n"}, func(t *testing.T, mpiexec launcher) {
		_, stderr := mpiexec.exits(t, 3, 2, "embed bad.tsv -o m")
		wantWords(t, stderr, "bad.tsv, line 301")
		if strings.Count(stderr, "eigenpair: ") != 1 || strings.Contains(listing(), ".tmp") {
			t.Errorf("the ranks said:\n%s\nand left %s", stderr, listing())
		}
		rank := process(t, "embed triangles.tsv -o m --mpi")
		rank.Args = append([]string{"sh", "-c", `exec "$0" "$@" --seed $$`}, rank.Args...)
		output, _ := mpiexec.Job(t, 2, rank).CombinedOutput()
		wantWords(t, string(output), "ranks may differ only in --threads")
	})
}

func TestMPIResumesAfterARankIsKilled(t *testing.T) {
	eachMPI(t, map[string]string{"ring.tsv": ring(3600)}, func(t *testing.T, mpiexec launcher) {
		const line = "embed ring.tsv -k 8 --teleport 0 --tolerance 1e-5 --checkpoint-every 0s -o "
		job := mpiexec.job(t, 2, line+"broken")
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		for began := time.Now(); !strings.Contains(listing(), "broken.checkpoint"); time.Sleep(time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatal("there is no checkpoint")
			}
		}
		pid, err := strconv.Atoi(strings.Fields(contentOf(t, "pids"))[1])
		if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil || job.Wait() == nil {
			t.Fatal("the job was not killed")
		}
		if _, err := os.Stat("broken"); err == nil {
			t.Error("the killed job left a model")
		}
		_, stderr := mpiexec.exits(t, 2, 0, line+"broken")
		wantWords(t, stderr, "going on from broken.checkpoint")
		mpiexec.exits(t, 2, 0, line+"unbroken")
		left := listing()
		isTidy := !strings.Contains(left, ".tmp") && !strings.Contains(left, ".checkpoint")
		if contentOf(t, "broken") != contentOf(t, "unbroken") || !isTidy {
			t.Errorf("the models differ, or more is left: %s", left)
		}
	})
}

func TestMPIWithoutALibrary(t *testing.T) {
	inFolder(t, nil)
	t.Setenv("EIGENPAIR_MPI", "./libmpi.so")
	output, err := process(t, "embed triangles.tsv --mpi -o m").CombinedOutput()
	wantWords(t, string(output), "MPI")
	if err == nil || strings.Count(string(output), "\n") != 1 {
		t.Errorf("got the error %v and the output %s", err, output)
	}
}

func TestALauncherWithoutMPIGetsANote(t *testing.T) {
	inFolder(t, nil)
	t.Setenv("PMI_SIZE", "2")
	_, stderr := exits(t, 0, "embed triangles.tsv -o m")
	wantWords(t, stderr, "without --mpi each does the whole job")
}
