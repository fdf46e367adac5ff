package eigenpair

import "fmt"

// InputError reports input that cannot be used: a malformed file, a damaged model,
// an option out of range. Any other error is a fault of the machine or of eigenpair.
type InputError struct {
	File   string // empty for input that came from memory
	Line   int    // from 1; 0 when no one line is at fault
	Reason string
}

func (e *InputError) Error() string {
	switch {
	case e.File == "":
		return e.Reason
	case e.Line == 0:
		return fmt.Sprintf("%s: %s", e.File, e.Reason)
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Reason)
}

func badInput(format string, args ...any) error {
	return &InputError{Reason: fmt.Sprintf(format, args...)}
}
