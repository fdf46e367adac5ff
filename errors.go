package eigenpair

import (
	"errors"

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

// ErrNothingKnown means that a new item, group or row touches nothing in the model,
// so that any vector for it would be made up.
var ErrNothingKnown = errors.New("it touches nothing that the model knows")

// publish turns the unusable input of an internal package into an *InputError. Every exported
// function that can fail defers it.
func publish(err *error) {
	if _, isPublic := errors.AsType[*InputError](*err); isPublic {
		return
	}
	if input, ok := errors.AsType[*fault.Error](*err); ok {
		*err = (*InputError)(input)
	}
}
