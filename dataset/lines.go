package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lines is a window on a text file. The window is a string, so cells are cut from
// it without copying and stay valid; but a cell keeps its whole block in memory, so
// what outlives the reading must be cloned.
type lines struct {
	source *source
	text   string // whole lines not yet taken, each with its line end
	number int    // of the first line in text
	ended  bool   // nothing follows text

	decoded io.Reader
	lossy   bool         // the decoder writes U+FFFD for bytes that it does not know
	partial bytes.Buffer // what was read beyond text
}

func newLines(s *source) (*lines, error) {
	l := &lines{source: s, number: 1}
	var named transform.Transformer = transform.Nop
	if s.Encoding != "" {
		// Python's "latin-1" is "latin1" to the index.
		charset, err := htmlindex.Get(strings.Replace(strings.ToLower(s.Encoding), "latin-", "latin", 1))
		if err != nil {
			return nil, fmt.Errorf("unknown --encoding %q; try windows-1252, utf-16le, shift_jis or gbk", s.Encoding)
		}
		if charset != unicode.UTF8 {
			named, l.lossy = charset.NewDecoder(), true
		}
	}
	l.decoded = transform.NewReader(s.in, transform.Chain(unicode.BOMOverride(named), encoding.UTF8Validator))
	return l, nil
}

// extend adds at least a line to the window, unless the file has ended.
func (l *lines) extend() error {
	for !l.ended {
		if err := l.readBlock(); err != nil {
			return err
		}
		data := l.partial.Bytes()
		whole := len(data)
		if !l.ended { // a final \r may be half a line end
			whole = bytes.LastIndexAny(bytes.TrimRight(data, "\r"), "\r\n") + 1
		}
		if len(data) > maxLineBytes && !bytes.ContainsAny(data[:min(whole, maxLineBytes+1)], "\r\n") {
			return l.faultAhead(0, "the line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
		if whole > 0 {
			l.text += string(l.partial.Next(whole))
			break
		}
	}
	return nil
}

// readBlock adds checked text to l.partial, and a line end if the file lacks its last.
func (l *lines) readBlock() error {
	_, err := io.CopyN(&l.partial, l.decoded, blockBytes)
	data := l.partial.Bytes()
	invalid := bytes.IndexByte(data, 0)
	if invalid < 0 && l.lossy {
		invalid = bytes.IndexRune(data, utf8.RuneError)
	}
	if invalid < 0 && errors.Is(err, encoding.ErrInvalidUTF8) {
		invalid = len(data)
	}
	switch {
	case invalid >= 0 && invalid < len(data) && data[invalid] == 0:
		return l.faultAhead(invalid, "a zero byte shows that this is not text, or needs --encoding utf-16le")
	case invalid >= 0 && l.lossy:
		return l.faultAhead(invalid, "this is not valid %s text; check --encoding", l.source.Encoding)
	case invalid >= 0:
		return l.faultAhead(invalid, "this is not valid UTF-8 text; name its encoding with --encoding, such as windows-1252")
	case errors.Is(err, io.EOF):
		l.ended = true
		if len(data) > 0 && !isLineEnd(data[len(data)-1]) {
			l.partial.WriteByte('\n')
		}
	case err != nil:
		return err
	}
	return l.source.ctx.Err()
}

// faultAhead returns bad input at an offset into l.partial.
func (l *lines) faultAhead(offset int, format string, args ...any) error {
	line := l.number + countLines(l.text) + countLines(string(l.partial.Bytes()[:offset]))
	return l.source.faultAt(line, format, args...)
}

// peek returns the next line without its end, or io.EOF.
func (l *lines) peek() (string, error) {
	if l.text == "" {
		if err := l.extend(); err != nil {
			return "", err
		}
	}
	if l.text == "" {
		return "", io.EOF
	}
	line, _ := cutLine(l.text)
	return line, nil
}

// skip takes the line that peek returned.
func (l *lines) skip() {
	_, l.text = cutLine(l.text)
	l.number++
}

// skipWhile takes lines for as long as they match.
func (l *lines) skipWhile(match func(line string) bool) error {
	for {
		line, err := l.peek()
		if err != nil || !match(line) {
			return unlessEOF(err)
		}
		l.skip()
	}
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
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

func cutLine(text string) (line, rest string) {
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
