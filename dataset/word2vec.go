package dataset

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// word2vecHeader matches the first line: the number of vectors, and of numbers in each.
var word2vecHeader = regexp.MustCompile(`^ *(\d+) +(\d+) *$`)

// isWord2vec reports whether the text starts with a word2vec header, rather than
// with a row of two numbers like those below it.
func isWord2vec(l *lines) bool {
	first, rest := cutLine(l.text)
	second, _ := cutLine(rest)
	sizes := word2vecHeader.FindStringSubmatch(first)
	return sizes != nil && (sizes[2] == "1" || len(strings.Fields(second)) != 2 || l.source.extension() == ".vec")
}

func openWord2vec(l *lines) (*grid, error) {
	first, _ := cutLine(l.text)
	sizes, err := parseSizes(strings.Fields(first))
	if err == nil {
		err = checkShape(sizes[0], sizes[1])
	}
	if err != nil {
		return nil, l.source.faultAt(l.number, "%v", err)
	}
	l.skip()
	rows := &counted{cursor: newDelimited(l, spaces, false), source: l.source, promised: sizes[0]}
	l.source.ID = "1"
	return &grid{source: l.source, cursor: rows, format: "word2vec text", width: sizes[1] + 1}, nil
}

// counted is a cursor over as many rows as a header promised.
type counted struct {
	cursor
	source         *source
	promised, seen int
}

func (c *counted) next() error {
	err := c.cursor.next()
	if err == nil {
		c.seen++
	}
	switch {
	case c.seen > c.promised:
		return c.source.faultAt(c.line(), "the header promises %s, but there are more", plural(c.promised, "row"))
	case c.seen < c.promised && errors.Is(err, io.EOF):
		return fmt.Errorf("the header promises %s, but the file ends after %d", plural(c.promised, "row"), c.seen)
	}
	return err
}

// word2vecIDs returns ids with their spaces made underscores, and notes any change.
func word2vecIDs(ids []string, note func(string)) ([]string, error) {
	var (
		words   ident.Table
		changed tally
	)
	for i, id := range ids {
		word := strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) {
				return '_'
			}
			return r
		}, id)
		if earlier := int(words.Add(word)); earlier < i {
			return nil, fmt.Errorf("word2vec text has no spaces in ids, so %s and %s would be the same; use another format", quote(ids[earlier]), quote(id))
		}
		if word != id {
			changed.add(quote(id))
		}
	}
	if changed.count > 0 {
		note("spaces in ids became _ in " + changed.String())
	}
	return words.IDs(), nil
}

func writeWord2vec(w io.Writer, v *eigenpair.Vectors, words []string) error {
	if _, err := io.WriteString(w, strconv.Itoa(len(words))+" "+strconv.Itoa(v.K)+"\n"); err != nil {
		return err
	}
	return writeLines(w, v, func(line []byte, i int) []byte {
		return appendNumbers(append(line, words[i]...), ' ', v.Row(i))
	})
}
