// Package budget knows how much memory this process may use, so that a job that cannot fit is refused before it starts.
package budget

import (
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"

	"github.com/eigenpair/eigenpair/internal/fault"
)

// A limit is a number of bytes, and what sets it.
type limit struct {
	bytes  float64
	source string // reads well before a size: "this machine has"
}

// least returns the lowest of the limits, or +Inf if there are none.
func least(limits ...limit) limit {
	lowest := limit{bytes: math.Inf(1)}
	for _, l := range limits {
		if l.bytes < lowest.bytes {
			lowest = l
		}
	}
	return lowest
}

// systemLimit is the lowest limit that the operating system sets. It is read once.
var systemLimit = sync.OnceValue(func() limit {
	limits := resourceLimits()
	if total := memory.TotalMemory(); total > 0 {
		limits = append(limits, limit{float64(total), "this machine has"})
	}
	if allowed, err := memlimit.FromCgroup(); err == nil {
		limits = append(limits, limit{float64(allowed), "this container (its cgroup) allows"})
	}
	return least(limits...)
})

// current reads the runtime's limit anew, since a program may change it.
func current() limit {
	return least(systemLimit(), limit{float64(debug.SetMemoryLimit(-1)), "GOMEMLIMIT allows"})
}

// Limit returns the bytes that the process may use in all: the least of the machine's memory, the cgroup's limit,
// what ulimit leaves for the heap, and GOMEMLIMIT. What the process holds already is not subtracted.
func Limit() float64 { return current().bytes }

// Enforce has the garbage collector keep the heap within [Limit], where it would otherwise let it double.
// It is for a program's main function.
func Enforce() {
	if limit := Limit(); limit < math.MaxInt64 {
		debug.SetMemoryLimit(int64(math.Ceil(limit)))
	}
}

// Check returns an error whose cause is fault.ErrLimit if a job needs more bytes than [Limit].
// The job is the subject of the message: "embedding 5 items".
func Check(job string, bytes float64) error {
	l := current()
	if bytes <= l.bytes {
		return nil
	}
	return fault.Limitf("%s needs about %s of memory, and %s %s", job, size(bytes), l.source, size(l.bytes))
}

func size(bytes float64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", bytes/1e6)
	}
	return fmt.Sprintf("%.1f GB", bytes/1e9)
}
