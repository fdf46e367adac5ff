//go:build !race

// The race detector maps terabytes of addresses, and cannot start under ulimit.

package budget

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

const fractionVariable = "EIGENPAIR_TEST_FRACTION"

// TestMain, in a child process, prints a refusal and then allocates some fraction of the limit.
func TestMain(m *testing.M) {
	var fraction float64
	if _, err := fmt.Sscan(os.Getenv(fractionVariable), &fraction); err != nil {
		os.Exit(m.Run())
	}
	fmt.Println(Check("a job", 1e15))
	runtime.KeepAlive(make([]byte, int(fraction*Limit())))
}

func allocateUnder(setting string, fraction float64) (output string, err error) {
	child := exec.Command("sh", "-c", setting+` && exec "$0"`, os.Args[0])
	child.Env = append(os.Environ(), fmt.Sprint(fractionVariable, "=", fraction), "GOMAXPROCS=2")
	out, err := child.CombinedOutput()
	return string(out), err
}

func TestGOMEMLIMITIsRead(t *testing.T) {
	out, err := allocateUnder("export GOMEMLIMIT=200MiB", 0)
	if err != nil || !strings.Contains(out, "GOMEMLIMIT allows 210 MB") {
		t.Errorf("%v: %s", err, out)
	}
}

// The kernel is the judge: a little less than the limit can be allocated, and a little more cannot.
func TestTheLimitIsWhatUlimitLeaves(t *testing.T) {
	if Limit() < 2.5e9 {
		t.Skip("this machine's own limit is below the test's")
	}
	for _, flag := range []string{"-v", "-d"} {
		setting := "ulimit " + flag + " 2400000"
		out, err := allocateUnder(setting, 0.8)
		if err != nil || !strings.Contains(out, "ulimit "+flag+" leaves") {
			t.Errorf("%s, below the limit: %v: %.300s", setting, err, out)
		}
		out, err = allocateUnder(setting, 1.2)
		if err == nil || !strings.Contains(out, "out of memory") && !strings.Contains(out, "cannot allocate") {
			t.Errorf("%s, above the limit: %v: %.300s", setting, err, out)
		}
	}
}
