package text

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// A fieldPattern is one way in which a line holds a short field, such as a label, beside a message.
type fieldPattern struct {
	pattern    *regexp.Regexp // its two groups are the columns
	field      int            // which column is the field, from 0
	repeats    bool           // the field must also take few values
	mayBeProse bool           // ordinary sentences can match too
}

// shortField matches up to four words, perhaps in quotes.
const shortField = `"?[^\s,;|"]+(?: [^\s,;|"]+){0,3}"?`

var fieldPatterns = sync.OnceValue(func() []fieldPattern {
	return []fieldPattern{
		{regexp.MustCompile(`^((?:\s*__label__\S+)+)[\s,]*(.*)$`), 0, false, false},
		{regexp.MustCompile(`^(.*?)((?:\s+__label__\S+)+)\s*$`), 1, false, false},
		{regexp.MustCompile(`^(` + shortField + `) *\t(.*)$`), 0, true, false},
		{regexp.MustCompile(`^(.*)\t *(` + shortField + `)\s*$`), 1, true, false},
		{regexp.MustCompile(`^( *\S[^\t]*)\t(.*\S.*)$`), 0, false, false},
		{regexp.MustCompile(`^\s*(` + shortField + `) *[,;|](.*)$`), 0, true, true},
		{regexp.MustCompile(`^(.*)[,;|] *(` + shortField + `)\s*$`), 1, true, true},
		{regexp.MustCompile(`^\s*([\pL\pN_-]+)(?: ?:+| -+ )(.*)$`), 0, true, true},
		{regexp.MustCompile(`^\s*\[([^\]]{1,40})\](.*)$`), 0, true, true},
		{regexp.MustCompile(`^\s*([-+]?\d{1,2}) (.*)$`), 0, true, true},
		{regexp.MustCompile(`^(.*) ([-+]?[01])\s*$`), 1, true, true},
	}
})

// findField returns the pattern that nine in ten of the first lines follow, with one of its fields.
// If mustVary is set, it passes over words that every line of the file has alike, which can be no label.
func findField(l *Lines, mustVary bool) (found *fieldPattern, example string) {
	var sample []string
	for text := l.text; text != "" && len(sample) < grid.SampleRows; {
		var line string
		line, text = CutLine(text)
		if strings.TrimSpace(line) != "" {
			sample = append(sample, line)
		}
	}
	for i, p := range fieldPatterns() {
		var fields ident.Table
		matches := 0
		for _, line := range sample {
			if cells := p.pattern.FindStringSubmatch(line); cells != nil {
				fields.Add(strings.TrimSpace(cells[1+p.field]))
				matches++
			}
		}
		if matches == 0 || 10*matches < 9*len(sample) || p.repeats && 2*fields.Len() > matches {
			continue
		}
		example = fields.IDs()[0]
		if !mustVary || !p.mayBeProse || !p.isAlways(l, example) {
			return &fieldPatterns()[i], example
		}
	}
	return nil, ""
}

// isAlways reports whether no line has another field than the given one. A file may be sorted
// by its labels, so that is known only if the window holds all of it.
func (p *fieldPattern) isAlways(l *Lines, field string) bool {
	for text := l.text; l.ended && text != ""; {
		var line string
		line, text = CutLine(text)
		cells := p.pattern.FindStringSubmatch(line)
		if cells != nil && strings.TrimSpace(cells[1+p.field]) != field {
			return false
		}
	}
	return l.ended
}

// ambiguity refuses lines that could be whole messages, or messages beside a field.
func (p *fieldPattern) ambiguity(example string) error {
	return fmt.Errorf("the lines %s with a field such as %s, which may be a label or an id; "+
		"`Columns: %d` reads the messages without it, and `Separator: none` reads whole lines",
		[...]string{"start", "end"}[p.field], grid.Quote(example), 2-p.field)
}

// fieldRows is a cursor over lines of a field and a message. The message may hold the separator.
type fieldRows struct {
	*delimited
	pattern *regexp.Regexp
}

func (f fieldRows) Next() error {
	if err := f.delimited.Next(); err != nil {
		return err
	}
	if cells := f.pattern.FindStringSubmatch(f.cells[0]); cells != nil {
		f.cells = cells[1:]
	}
	return nil
}

func (f fieldRows) Text(column int) string { return strings.Trim(f.delimited.Text(column), `"`) }

// openFields returns the grid of a file whose lines hold a field and a message that is not quoted.
// It returns nil for any other, and unless the columns are picked by number.
func openFields(l *Lines) *grid.Grid {
	s := l.source
	if len(s.Columns) == 0 || len(givenNames(s.Options)) > 0 || s.Header == grid.HeaderPresent || s.Separator != "" {
		return nil
	}
	p, _ := findField(l, false)
	if p == nil {
		return nil
	}
	table := l.trySeparator(sniffSeparator(l))
	regular := table.length > 1 && table.agreeing == len(table.rows)
	if table.separator != spaces && (regular || findHeader(s, table.rows) >= 0) {
		return nil
	}
	cursor := fieldRows{newDelimited(l, noSeparator, false), p.pattern}
	return &grid.Grid{Source: s, Cursor: cursor, Format: FieldsFormat, Width: 2}
}
