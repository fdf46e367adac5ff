package budget

import (
	"errors"
	"math"
	"runtime/debug"
	"testing"

	"github.com/eigenpair/eigenpair/internal/fault"
)

func TestAJobPastTheLimitIsRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(50e6))
	if err := Check("a small job", 50e6); err != nil {
		t.Error(err)
	}
	err := Check("a large job", 2.5e9)
	const want = "a large job needs about 2.5 GB of memory, and GOMEMLIMIT allows 50 MB"
	if !errors.Is(err, fault.ErrLimit) || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if Check("a job of unknown size", math.NaN()) == nil {
		t.Error("NaN bytes were allowed")
	}
}

func TestTheMachineSetsALimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	if got := Limit(); !(got > 1e7 && got < 1e15) {
		t.Errorf("the limit is %g bytes", got)
	}
}

func BenchmarkCheck(b *testing.B) {
	for b.Loop() {
		if err := Check("a job", 1); err != nil {
			b.Fatal(err)
		}
	}
}
