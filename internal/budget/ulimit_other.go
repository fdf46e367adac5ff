//go:build !linux

package budget

// resourceLimits returns none: ulimit is read only on Linux.
func resourceLimits() []limit { return nil }
