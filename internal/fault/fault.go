// Package fault reports unusable input from the packages below the public ones, and lets
// each caller spell the options that a message names.
//
// Errors, notes and advice name an option as Go code does, in backquotes: `Views`, or with a
// value, `On: groups`. The command line turns those into its flags with [Respell].
package fault

import (
	"errors"
	"fmt"
	"regexp"
)

// The causes that a caller may want to tell apart.
var (
	ErrUnknownID = errors.New("unknown id")
	ErrLimit     = errors.New("past a limit")
)

// Error is unusable input. The public packages return it as an *eigenpair.InputError.
type Error struct {
	File   string // empty for input that came from memory
	Line   int    // from 1; 0 when no one line is at fault
	Reason string
	Err    error // the cause, or nil
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Reason
	case e.Line == 0:
		return fmt.Sprintf("%s: %s", e.File, e.Reason)
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Reason)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an *Error. An argument for %w becomes its cause.
func Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &Error{Reason: err.Error(), Err: errors.Unwrap(err)}
}

// Limitf returns an *Error whose cause is ErrLimit.
func Limitf(format string, args ...any) error {
	return &Error{Reason: fmt.Sprintf(format, args...), Err: ErrLimit}
}

// Notes collects remarks for the user.
type Notes []string

// Addf adds a remark.
func (n *Notes) Addf(format string, args ...any) {
	*n = append(*n, fmt.Sprintf(format, args...))
}

// quoted matches what %q writes.
const quoted = `"(?:[^"\\]|\\.)*"`

var quotedOrOption = regexp.MustCompile(quoted + "|`([A-Z]\\w*)(?:: ((?:" + quoted + "|[^`\"])+))?`")

// Respell replaces each option in a message by what spell makes of its name and its value,
// which may be empty. Users' text is written with %q, and is left as it is.
func Respell(message string, spell func(name, value string) string) string {
	return quotedOrOption.ReplaceAllStringFunc(message, func(match string) string {
		if match[0] == '"' {
			return match
		}
		parts := quotedOrOption.FindStringSubmatch(match)
		return spell(parts[1], parts[2])
	})
}
