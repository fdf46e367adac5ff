package arrays

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// word2vecHeader matches the first line: the number of vectors, and of numbers in each.
var word2vecHeader = regexp.MustCompile(`^ *(\d+) +(\d+) *$`)

// textVector matches what follows the word in the text form.
var textVector = regexp.MustCompile(`^[-+.\w]+([ \t]+[-+.\w]+)*\s*$`)

// IsWord2vec reports whether the text starts with a word2vec header, rather than
// with a row of two numbers like those below it.
func IsWord2vec(s *grid.Source) bool {
	if s.Purpose != grid.ForVectors {
		return false
	}
	first, rest := text.CutLine(s.Head())
	second, _ := text.CutLine(rest)
	sizes := word2vecHeader.FindStringSubmatch(first)
	return sizes != nil && (sizes[2] == "1" || len(splitAtSpaces(second)) != 2 || s.Extension() == ".vec")
}

// splitAtSpaces leaves other white space in the words, as gensim does.
func splitAtSpaces(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
}

// IsBinaryWord2vec reports whether a word2vec header is followed by a word and then by bytes that are not text.
func IsBinaryWord2vec(s *grid.Source) bool {
	if s.Purpose != grid.ForVectors && s.Purpose != grid.ForTable {
		return false
	}
	head, _ := s.In.Peek(s.In.Size()) // a failure comes again at the next read
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	_, numbers, _ := bytes.Cut(second, []byte(" "))
	isBinary := func(r rune) bool { return r == utf8.RuneError || r < '\t' }
	return word2vecHeader.Match(first) && !textVector.Match(numbers) && bytes.ContainsFunc(rest, isBinary)
}

// OpenWord2vec gives rows of a word and its numbers.
func OpenWord2vec(s *grid.Source) (*grid.Grid, error) {
	l, err := text.NewLines(s)
	if err != nil {
		return nil, err
	}
	first, err := l.Peek()
	if err != nil {
		return nil, err
	}
	l.Skip()
	return openVectors(s, "word2vec text", first, func(int) grid.Cursor { return &textVectors{lines: l} })
}

// OpenBinaryWord2vec gives rows of a word and its numbers, which are little-endian float32.
func OpenBinaryWord2vec(s *grid.Source) (*grid.Grid, error) {
	first, err := s.In.ReadString('\n')
	if err != nil {
		return nil, err
	}
	return openVectors(s, "binary word2vec", first, func(k int) grid.Cursor {
		return &binaryVectors{in: s.In, numbers: make([]byte, 4*k)}
	})
}

func openVectors(s *grid.Source, format, header string, open func(k int) grid.Cursor) (*grid.Grid, error) {
	sizes, err := grid.ParseSizes(strings.Fields(header))
	if err == nil {
		err = grid.CheckShape(sizes[0], sizes[1])
	}
	if err != nil {
		return nil, s.FaultAt(1, "%w", err)
	}
	if s.ID != "" && s.ID != "1" {
		return nil, fmt.Errorf("`ID` does not apply to %s, whose ids are its words", format)
	}
	s.ID = "1"
	rows := &distinctWords{Cursor: &counted{Cursor: open(sizes[1]), source: s, promised: sizes[0]}, source: s}
	return &grid.Grid{Source: s, Cursor: rows, Format: format, Width: sizes[1] + 1}, nil
}

// textVectors is a cursor over lines of a word and its numbers.
type textVectors struct {
	lines *text.Lines
	line  int
	cells []string
}

func (t *textVectors) Next() error {
	for {
		line, err := t.lines.Peek()
		if err != nil {
			return err
		}
		t.line = t.lines.Number
		t.lines.Skip()
		t.cells = splitAtSpaces(line)
		if len(t.cells) > 0 {
			return nil
		}
	}
}

func (t *textVectors) Len() int                          { return len(t.cells) }
func (t *textVectors) Line() int                         { return t.line }
func (t *textVectors) Text(column int) string            { return ident.Clean(t.cells[column]) }
func (t *textVectors) Number(column int) (float64, bool) { return grid.PlainNumber(t.cells[column]) }

// binaryVectors is a cursor over words, each followed by a space, its numbers and perhaps a line end.
type binaryVectors struct {
	in      *bufio.Reader
	word    string
	numbers []byte
}

func (b *binaryVectors) Next() error {
	word, err := b.in.ReadSlice(' ')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return fault.Limitf("a word is longer than the limit of %d bytes", b.in.Size())
	case errors.Is(err, io.EOF) && len(bytes.TrimSpace(word)) > 0:
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	}
	b.word = ident.Clean(strings.ToValidUTF8(string(word), "\uFFFD")) // the C tool cuts long words within a character
	if _, err = io.ReadFull(b.in, b.numbers); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (b *binaryVectors) Len() int  { return 1 + len(b.numbers)/4 }
func (b *binaryVectors) Line() int { return 0 }

func (b *binaryVectors) Text(column int) string {
	if value, ok := b.Number(column); ok {
		return grid.FormatNumber(value, 32)
	}
	return b.word
}

func (b *binaryVectors) Number(column int) (float64, bool) {
	if column == 0 {
		return 0, false
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(b.numbers[4*(column-1):]))), true
}

// distinctWords is a cursor that passes over the words which cannot be ids: white space, and repeats once
// they are trimmed and in NFC. The first stays, since the commonest words come first.
type distinctWords struct {
	grid.Cursor
	source          *grid.Source
	words           ident.Table
	rows            int
	blank, repeated grid.Tally
}

func (d *distinctWords) Next() error {
	for {
		err := d.Cursor.Next()
		if errors.Is(err, io.EOF) {
			d.blank.Report(d.source, "left out vectors whose word is white space, by their numbers")
			d.repeated.Report(d.source, "left out words that repeat an earlier one, once trimmed and in Unicode NFC")
		}
		if err != nil {
			return err
		}
		d.rows++
		word := d.Text(0)
		switch {
		case word == "":
			d.blank.AddNumber(d.rows)
		case d.words.Has(word):
			d.repeated.Add(grid.Quote(word))
		default:
			d.words.Add(word)
			return nil
		}
	}
}

// counted is a cursor over as many rows as a header promised.
type counted struct {
	grid.Cursor
	source         *grid.Source
	promised, seen int
}

func (c *counted) Next() error {
	err := c.Cursor.Next()
	if err == nil {
		c.seen++
	}
	switch {
	case c.seen > c.promised:
		return c.source.FaultAt(c.Line(), "the header promises %s, but there are more",
			grid.Plural(c.promised, "row"))
	case c.seen < c.promised && errors.Is(err, io.EOF):
		return fmt.Errorf("the header promises %s, but the file ends after %d", grid.Plural(c.promised, "row"), c.seen)
	}
	return err
}

// Word2vecIDs returns ids with their spaces made underscores, and notes any change.
func Word2vecIDs(ids []string, note func(string)) ([]string, error) {
	var (
		words   ident.Table
		changed grid.Tally
	)
	for i, id := range ids {
		word := strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) {
				return '_'
			}
			return r
		}, id)
		earlier := int(words.Add(word))
		if earlier < i {
			return nil, fmt.Errorf("word2vec text has no spaces in ids, so %s and %s would be the same; "+
				"use another format", grid.Quote(ids[earlier]), grid.Quote(id))
		}
		if word != id {
			changed.Add(grid.Quote(id))
		}
	}
	if changed.Count > 0 {
		note("spaces in ids became _ in " + changed.String())
	}
	return words.IDs(), nil
}

// WriteWord2vec writes each vector after its word.
func WriteWord2vec(w io.Writer, v *eigenpair.Vectors, words []string) error {
	if _, err := io.WriteString(w, strconv.Itoa(len(words))+" "+strconv.Itoa(v.K)+"\n"); err != nil {
		return err
	}
	return text.WriteLines(w, v, func(line []byte, i int) []byte {
		return text.AppendNumbers(append(line, words[i]...), ' ', v.Row(i))
	})
}
