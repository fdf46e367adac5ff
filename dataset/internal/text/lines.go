package text

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// Lines is a window on a text file. The window is a string, so cells are cut from
// it without copying and stay valid; but a cell keeps its whole block in memory, so
// what outlives the reading must be cloned.
type Lines struct {
	source *grid.Source
	text   string // whole lines not yet taken, each with its line end
	Number int    // of the first line in text
	ended  bool   // nothing follows text

	decoded io.Reader
	recoded bool         // the file is not UTF-8
	partial bytes.Buffer // what was read beyond text
}

var errLongLine = fault.Limitf("the line is longer than the limit of %d MiB", grid.MaxLineBytes>>20)

// NewLines returns a window that holds the first lines of the file.
func NewLines(s *grid.Source) (*Lines, error) {
	recoded := s.Recodes()
	decoded, err := s.Decoded()
	if err != nil {
		return nil, err
	}
	l := &Lines{source: s, Number: 1, decoded: decoded, recoded: recoded}
	return l, l.widen()
}

// extend adds at least a line to the window, unless the file has ended.
func (l *Lines) extend() error {
	for !l.ended {
		if err := l.readBlock(); err != nil {
			return err
		}
		data := l.partial.Bytes()
		whole := len(data)
		if !l.ended { // a final \r may be half a line end
			whole = bytes.LastIndexAny(bytes.TrimRight(data, "\r"), "\r\n") + 1
		}
		if len(data) > grid.MaxLineBytes && !bytes.ContainsAny(data[:min(whole, grid.MaxLineBytes+1)], "\r\n") {
			return l.faultAhead(0, "%w", errLongLine)
		}
		if whole > 0 {
			l.text += string(l.partial.Next(whole))
			break
		}
	}
	return nil
}

// readBlock adds checked text to l.partial, and a line end if the file lacks its last.
func (l *Lines) readBlock() error {
	_, err := io.CopyN(&l.partial, l.decoded, grid.BlockBytes)
	data := l.partial.Bytes()
	if at := l.firstInvalid(data, err); at >= 0 {
		return l.faultAhead(at, "this is not %s text; if it is text, name its encoding with `Encoding`, "+
			"such as windows-1252 or utf-16le", cmp.Or(l.source.Encoding, "UTF-8"))
	}
	if !errors.Is(err, io.EOF) {
		return cmp.Or(err, l.source.Ctx.Err())
	}
	l.ended = true
	if len(data) > 0 && !isLineEnd(data[len(data)-1]) {
		l.partial.WriteByte('\n')
	}
	return l.source.Ctx.Err()
}

// firstInvalid returns the offset of what is not text, or -1, given what the decoder wrote and returned.
func (l *Lines) firstInvalid(data []byte, err error) int {
	at := bytes.IndexByte(data, 0)
	if at < 0 && l.recoded {
		at = bytes.IndexRune(data, utf8.RuneError) // which stands for bytes that the decoder does not know
	}
	if at < 0 && errors.Is(err, encoding.ErrInvalidUTF8) {
		return len(data)
	}
	return at
}

// faultAhead returns bad input at an offset into l.partial.
func (l *Lines) faultAhead(offset int, format string, args ...any) error {
	line := l.Number + countLines(l.text) + countLines(string(l.partial.Bytes()[:offset]))
	return l.source.FaultAt(line, format, args...)
}

// Peek returns the next line without its end, or io.EOF.
func (l *Lines) Peek() (string, error) {
	if l.text == "" {
		if err := l.extend(); err != nil {
			return "", err
		}
	}
	if l.text == "" {
		return "", io.EOF
	}
	line, _ := CutLine(l.text)
	return line, nil
}

// Skip takes the line that peek returned.
func (l *Lines) Skip() {
	_, l.text = CutLine(l.text)
	l.Number++
}

// SkipWhile takes lines for as long as they match.
func (l *Lines) SkipWhile(match func(line string) bool) error {
	for {
		line, err := l.Peek()
		if err != nil || !match(line) {
			return grid.UnlessEOF(err)
		}
		l.Skip()
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// afterLineEnd returns what follows the line end that text starts with: \n, \r,
// \r\n, or the \r\r\n that Python's csv module leaves on Windows.
func afterLineEnd(text string) string {
	switch {
	case strings.HasPrefix(text, "\r\n"):
		return text[2:]
	case strings.HasPrefix(text, "\r\r\n"):
		return text[3:]
	}
	return text[1:]
}

// CutLine returns the first line of text without its end, and the rest.
func CutLine(text string) (line, rest string) {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text, ""
	}
	return text[:end], afterLineEnd(text[end:])
}

// countLines returns the number of line ends in text.
func countLines(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") -
		strings.Count(text, "\r\n") - strings.Count(text, "\r\r\n")
}
