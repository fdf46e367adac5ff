package arrays

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// word2vecHeader matches the first line: the number of vectors, and of numbers in each.
var word2vecHeader = regexp.MustCompile(`^ *(\d+) +(\d+) *$`)

// IsWord2vec reports whether the text starts with a word2vec header, rather than
// with a row of two numbers like those below it.
func IsWord2vec(s *grid.Source) bool {
	if s.Purpose != grid.ForVectors {
		return false
	}
	first, rest := text.CutLine(s.Head())
	second, _ := text.CutLine(rest)
	sizes := word2vecHeader.FindStringSubmatch(first)
	return sizes != nil && (sizes[2] == "1" || len(strings.Fields(second)) != 2 || s.Extension() == ".vec")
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
	sizes, err := grid.ParseSizes(strings.Fields(first))
	if err == nil {
		err = grid.CheckShape(sizes[0], sizes[1])
	}
	if err != nil {
		return nil, s.FaultAt(l.Number, "%w", err)
	}
	l.Skip()
	rows := &counted{Cursor: l.Words(), source: s, promised: sizes[0]}
	s.ID = "1"
	return &grid.Grid{Source: s, Cursor: rows, Format: "word2vec text", Width: sizes[1] + 1}, nil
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
		return c.source.FaultAt(c.Line(), "the header promises %s, but there are more", grid.Plural(c.promised, "row"))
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
		if earlier := int(words.Add(word)); earlier < i {
			return nil, fmt.Errorf("word2vec text has no spaces in ids, so %s and %s would be the same; use another format", grid.Quote(ids[earlier]), grid.Quote(id))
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
