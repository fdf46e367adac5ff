package budget

import (
	"fmt"
	"os"
	"runtime/metrics"

	"golang.org/x/sys/unix"
)

// resourceLimits returns what ulimit -v and ulimit -d leave for the heap. They also count mappings that the heap
// cannot use, such as the program's code and the gigabyte or so of addresses that Go's runtime reserves at its start.
func resourceLimits() []limit {
	addressSpace, data := mappedBytes()
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	usable := float64(sample[0].Value.Uint64())

	var limits []limit
	add := func(resource int, mapped float64, source string) {
		var r unix.Rlimit
		if err := unix.Getrlimit(resource, &r); err != nil || r.Cur == unix.RLIM_INFINITY {
			return
		}
		reserved := max(0, mapped-usable)
		limits = append(limits, limit{max(0, float64(r.Cur)-reserved), source})
	}
	add(unix.RLIMIT_AS, addressSpace, "ulimit -v leaves")
	add(unix.RLIMIT_DATA, data, "ulimit -d leaves")
	return limits
}

// mappedBytes returns what now counts against RLIMIT_AS and RLIMIT_DATA, or zeros without /proc. See proc_pid_statm(5).
func mappedBytes() (addressSpace, data float64) {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, 0
	}
	var other float64
	if _, err := fmt.Sscan(string(statm), &addressSpace, &other, &other, &other, &other, &data); err != nil {
		return 0, 0
	}
	page := float64(os.Getpagesize())
	return addressSpace * page, data * page
}
