// Package kerneltest lets a test run on every kernel path of the processor.
package kerneltest

import (
	"testing"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// EachPath runs test once for each path, as a subtest. It must not run in parallel
// with other tests.
func EachPath[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, test func(T)) {
	t.Helper()
	use := func(name string) {
		if err := kernel.Use(name); err != nil {
			t.Fatal(err)
		}
	}
	defer use(kernel.Paths()[0])
	for _, name := range kernel.Paths() {
		use(name)
		t.Run(name, test)
	}
}
