package tensorfile

import "fmt"

// A FormatError says what is wrong with a file's content, as opposed to a failure to read it.
type FormatError struct {
	Message string
}

func (e *FormatError) Error() string { return e.Message }

func formatError(format string, args ...any) error {
	return &FormatError{fmt.Sprintf(format, args...)}
}

// damaged reports a fault somewhere in the bytes [begin, end).
func damaged(begin, end int64, reason string) error {
	return formatError("the model file is damaged in bytes %d to %d: %s", begin, end-1, reason)
}
