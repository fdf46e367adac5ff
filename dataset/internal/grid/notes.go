package grid

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/words"
)

// ShownExamples is how many things a note or an error names.
const ShownExamples = 5

// A Tally counts things for a note, and keeps the first few.
type Tally struct {
	Count    int
	examples []string
}

// Add counts one more.
func (t *Tally) Add(example string) {
	t.Count++
	if t.Count <= ShownExamples {
		t.examples = append(t.examples, example)
	}
}

// AddNumber counts one more, such as a line.
func (t *Tally) AddNumber(n int) { t.Add(strconv.Itoa(n)) }

func (t *Tally) String() string {
	list := strings.Join(t.examples, ", ")
	more := t.Count - len(t.examples)
	if more > 0 {
		return fmt.Sprintf("%s and %d more", list, more)
	}
	return list
}

// Report gives a note, if anything was counted.
func (t *Tally) Report(s *Source, what string) {
	if t.Count > 0 {
		s.Notef("%s: %v", what, t)
	}
}

// Quote makes users' text short, and safe to show on a terminal.
func Quote(text string) string {
	const longest = 60
	short := fmt.Sprintf("%.*s", longest, text)
	if len(short) < len(text) {
		text = short + "…"
	}
	return strconv.Quote(text)
}

// QuoteSome quotes the first few texts, and counts the rest.
func QuoteSome(texts []string) string {
	t := Tally{Count: len(texts)}
	for _, text := range texts[:min(len(texts), ShownExamples)] {
		t.examples = append(t.examples, Quote(text))
	}
	return t.String()
}

// Plural returns "1 row" or "2 rows".
func Plural(count int, noun string) string { return words.Counted(count, noun+"s") }

// NoteCaseTwins names the distinct ids that differ only in letter case, or by a no-break space.
func NoteCaseTwins(s *Source, what string, ids []string) {
	fold := func(id string) string { return strings.ReplaceAll(strings.ToLower(id), "\u00a0", " ") }
	if s.Note == nil || !slices.ContainsFunc(ids, func(id string) bool { return fold(id) != id }) {
		return
	}
	lowered := make([]string, len(ids))
	for i, id := range ids {
		lowered[i] = fold(id)
	}
	var (
		table  ident.Table
		firsts []int // for each lowered id, where it first occurs
		twins  Tally
	)
	for i, number := range table.AddAll(nil, lowered) {
		if int(number) == len(firsts) {
			firsts = append(firsts, i)
		} else {
			twins.Add(Quote(ids[firsts[number]]) + " and " + Quote(ids[i]))
		}
	}
	twins.Report(s, what+" that differ only in letter case or the kind of space are kept apart")
}
