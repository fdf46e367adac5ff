package grid

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decoded returns the content as UTF-8. A byte-order mark names the encoding, or else the option does.
// Bytes that are not valid UTF-8 give [encoding.ErrInvalidUTF8]; other encodings turn theirs into U+FFFD.
func (s *Source) Decoded() (io.Reader, error) {
	decoder, err := s.decoder()
	if err != nil {
		return nil, err
	}
	return transform.NewReader(s.In, decoder), nil
}

// Head returns the start of the content as text, without taking it. It ends early where that is not text.
func (s *Source) Head() string {
	decoder, err := s.decoder()
	if s.In == nil || err != nil {
		return ""
	}
	stored, _ := s.In.Peek(s.In.Size()) // a failure comes again at the next read
	head, _, _ := transform.Bytes(decoder, stored)
	return string(head)
}

func (s *Source) decoder() (transform.Transformer, error) {
	var named transform.Transformer = transform.Nop
	if s.Encoding != "" {
		charset, err := s.charset()
		if err != nil {
			return nil, fmt.Errorf("unknown `Encoding: %q`; try windows-1252, utf-16le, shift_jis or gbk", s.Encoding)
		}
		if charset != unicode.UTF8 {
			named = charset.NewDecoder()
		}
	}
	return transform.Chain(unicode.BOMOverride(named), encoding.UTF8Validator), nil
}

// Recodes reports whether the text is in an encoding other than UTF-8. Call it before any is read.
func (s *Source) Recodes() bool {
	charset, err := s.charset()
	return err == nil && charset != unicode.UTF8 || s.StartsWith("\xff\xfe") || s.StartsWith("\xfe\xff")
}

// pythonEncodings has the names that Python users give and the web's index lacks.
var pythonEncodings = map[string]string{
	"utf-8-sig": "utf-8", "latin-1": "latin1", "latin-2": "latin2", "mac-roman": "macintosh", "macroman": "macintosh",
	"utf-16-le": "utf-16le", "utf-16-be": "utf-16be", "euc-jp": "euc-jp", "euc-kr": "euc-kr",
	"cp874": "windows-874", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5",
}

func (s *Source) charset() (encoding.Encoding, error) {
	name := cmp.Or(pythonEncodings[strings.ReplaceAll(strings.ToLower(s.Encoding), "_", "-")], s.Encoding)
	charset, err := htmlindex.Get(name)
	if err == nil {
		return charset, nil
	}
	if charset, _ = ianaindex.IANA.Encoding(name); charset != nil { // it has the code pages of DOS
		return charset, nil
	}
	return nil, err
}
