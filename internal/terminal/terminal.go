// Package terminal keeps users' text from being obeyed by a terminal.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func isObeyed(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// PrintableJSON escapes what encoding/json leaves as it is, though a terminal would obey it. The value is the same.
func PrintableJSON(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r > ' ' && isObeyed(r) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// Printable spells out the characters that a terminal would obey rather than show.
func Printable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if isObeyed(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// Write passes on the lines that fill writes: exactly, or made printable if w is a terminal.
func Write(w io.Writer, fill func(io.Writer) error) error {
	if !Is(w) {
		return fill(w)
	}
	var text strings.Builder
	if err := fill(&text); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		if _, err := io.WriteString(w, Printable(strings.TrimSuffix(line, "\n"))+"\n"); err != nil {
			return err
		}
	}
	return nil
}
