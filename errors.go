package eigenpair

import (
	"errors"
	"fmt"

	"github.com/eigenpair/eigenpair/internal/fault"
)

// InputError reports input that cannot be used: a malformed file, a damaged model,
// an option out of range. Any other error is a fault of the machine or of eigenpair.
type InputError struct {
	File   string // empty for input that came from memory
	Line   int    // from 1; 0 when no one line is at fault
	Reason string // names options by their fields, in backquotes
	Err    error  // the cause, or nil
}

func (e *InputError) Error() string { return (*fault.Error)(e).Error() }

// Unwrap returns the cause.
func (e *InputError) Unwrap() error { return e.Err }

// Causes of an [InputError], for [errors.Is].
var (
	// ErrUnknownID means that the model lacks an id that was asked for.
	ErrUnknownID = fault.ErrUnknownID
	// ErrLimit means that the input is past a stated limit, or would not fit in memory.
	ErrLimit = fault.ErrLimit
)

// public returns the unusable input of an internal package as an *InputError.
func public(err error) error {
	if input, ok := errors.AsType[*fault.Error](err); ok {
		return (*InputError)(input)
	}
	return err
}

func badInput(format string, args ...any) error {
	return &InputError{Reason: fmt.Sprintf(format, args...)}
}
