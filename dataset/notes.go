package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ident"
)

// shownExamples is how many things a note or an error names.
const shownExamples = 5

// A tally counts things for a note, and keeps the first few.
type tally struct {
	count    int
	examples []string
}

func (t *tally) add(example string) {
	if t.count++; t.count <= shownExamples {
		t.examples = append(t.examples, example)
	}
}

func (t *tally) addNumber(n int) { t.add(strconv.Itoa(n)) }

func (t *tally) String() string {
	list := strings.Join(t.examples, ", ")
	if more := t.count - len(t.examples); more > 0 {
		return fmt.Sprintf("%s and %d more", list, more)
	}
	return list
}

// report gives a note, if anything was counted.
func (t *tally) report(s *source, what string) {
	if t.count > 0 {
		s.notef("%s: %v", what, t)
	}
}

// quote makes users' text short, and safe to show on a terminal.
func quote(text string) string {
	const longest = 60
	if short := fmt.Sprintf("%.*s", longest, text); len(short) < len(text) {
		text = short + "…"
	}
	return strconv.Quote(text)
}

func quoteSome(texts []string) string {
	t := tally{count: len(texts)}
	for _, text := range texts[:min(len(texts), shownExamples)] {
		t.examples = append(t.examples, quote(text))
	}
	return t.String()
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// noteCaseTwins names the distinct ids that differ only in letter case.
func noteCaseTwins(s *source, what string, ids []string) {
	hasUpper := func(id string) bool { return strings.ToLower(id) != id }
	if s.Note == nil || countFunc(ids, hasUpper) == 0 {
		return
	}
	lowered := make([]string, len(ids))
	for i, id := range ids {
		lowered[i] = strings.ToLower(id)
	}
	var (
		table  ident.Table
		firsts []int // for each lowered id, where it first occurs
		twins  tally
	)
	for i, number := range table.AddAll(nil, lowered) {
		if int(number) == len(firsts) {
			firsts = append(firsts, i)
		} else {
			twins.add(quote(ids[firsts[number]]) + " and " + quote(ids[i]))
		}
	}
	twins.report(s, what+" that differ only in letter case are kept apart")
}
