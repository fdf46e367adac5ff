package grid

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Dialect is what was found or given about a file, and that a few of its rows may not show again.
// A model keeps that of its data, as JSON. Columns count from 1.
type Dialect struct {
	Encoding  string      `json:"encoding,omitempty"`
	Separator string      `json:"separator,omitempty"`
	Decimal   DecimalMark `json:"decimal,omitempty"`
	Plain     bool        `json:"plain,omitempty"` // each line was a whole message
	Rows      bool        `json:"rows,omitempty"`  // each row was one thing: a message, or the features of a table
	Layout    Layout      `json:"layout,omitempty"`
	Form      Form        `json:"form,omitempty"`

	Names   []string `json:"names,omitempty"`
	Width   int      `json:"width,omitempty"`
	ID      int      `json:"id,omitempty"`
	Columns []int    `json:"columns,omitempty"`
	Ignore  []int    `json:"ignore,omitempty"`

	InItems  string  `json:"in_items,omitempty"` // the usual separators that items of baskets hold
	Padding  string  `json:"padding,omitempty"`
	WholeIDs [2]bool `json:"whole_ids"` // whether the first ids, and the second, were all whole numbers
}

// Name returns that of a column, or the empty string.
func (d *Dialect) Name(column int) string {
	if column < 1 || column > len(d.Names) {
		return ""
	}
	return d.Names[column-1]
}

// HasNames reports whether cells are names of the dialect's columns. A nil dialect has none.
func (d *Dialect) HasNames(cells []string) bool {
	if d == nil || FilledLength(cells) < min(2, len(d.Names)) || len(d.Names) == 0 {
		return false
	}
	names := map[string]bool{"": true}
	for _, name := range d.Names {
		names[strings.ToLower(name)] = true
	}
	return !slices.ContainsFunc(cells, func(cell string) bool { return !names[strings.ToLower(cell)] })
}

// inheritEncoding takes the encoding of the model's data, unless the file starts as that cannot be:
// with UTF-8 beyond ASCII, or with no zero byte where it was UTF-16.
func (s *Source) inheritEncoding() {
	if s.Model == nil || s.Model.Encoding == "" || s.Encoding != "" || s.In == nil {
		return
	}
	head, _ := s.In.Peek(s.In.Size()) // a failure comes again at the next read
	if len(head) == s.In.Size() {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	isUTF8 := utf8.Valid(head) && utf8.RuneCount(head) < len(head)
	lacksZeros := strings.HasPrefix(strings.ToLower(s.Model.Encoding), "utf-16") && bytes.IndexByte(head, 0) < 0
	if !isUTF8 && !lacksZeros {
		s.Encoding = s.Model.Encoding
	}
}

// A Form is how a file gives features, if not as a table.
type Form string

// The forms.
const (
	ListForm Form = "list" // rows of an id, a feature and perhaps a value
	TextForm Form = "text" // rows of an id and a text
)
