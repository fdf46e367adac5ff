package graphs

import (
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// gmlStart matches comments and keys such as Creator, and then the opening of a graph and its first key.
var gmlStart = regexp.MustCompile(`^\s*(#.*\s+|\w+[ \t]+("[^"]*"|[-+.\d]+)\s+)*graph\s*\[\s*[\w#\]]`)

// IsGML reports whether the file starts as a graph in GML does.
func IsGML(s *grid.Source) bool {
	head := s.Head()
	return strings.Contains(head, "graph") && gmlStart.MatchString(head) // the pattern is slow on pairs of numbers
}

// gml parses lists of keys, each with a number, a string or a list in brackets.
type gml struct {
	*graph
	lines  *text.Lines
	rest   string // of the current line
	line   int
	graphs int
}

// OpenGML gives the edges as pairs or groups, and otherwise the nodes. As in networkx, nodes go by their labels.
func OpenGML(s *grid.Source) (*grid.Grid, error) {
	lines, err := text.NewLines(s)
	if err != nil {
		return nil, err
	}
	f := &gml{graph: newGraph(s, "GML"), lines: lines}
	err = f.list(0, nil, func(key string) error {
		if key != "graph" {
			return f.skip(1)
		}
		f.graphs++
		if f.graphs > 1 {
			return errSeveralGraphs
		}
		return f.list(1, nil, f.element)
	})
	if _, placed := errors.AsType[*eigenpair.InputError](err); err != nil && !placed {
		err = s.FaultAt(f.line, "%w", err)
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(f.nodes.names.IDs(), "label") {
		return f.open("label")
	}
	return f.open(grid.IDName)
}

// element reads a list within the graph.
func (f *gml) element(key string) error {
	t := map[string]*table{"node": f.nodes, "edge": f.edges}[key]
	if t == nil {
		return f.skip(2)
	}
	r := row{line: f.line, cells: make([]string, 1+grid.OneIf(t == f.edges))}
	set := func(key, value string) error { return t.set(&r, key, value) }
	err := f.list(2, set, func(string) error { return f.skip(3) })
	t.rows = append(t.rows, r)
	return err
}

// skip passes over a list whose bracket was read.
func (f *gml) skip(depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	return f.list(depth, nil, func(string) error { return f.skip(depth + 1) })
}

// list reads up to a closing bracket, or at depth 0 to the end. It calls plain, if that is not nil,
// for each number or string, and nested after each opening bracket.
func (f *gml) list(depth int, plain func(key, value string) error, nested func(key string) error) error {
	for {
		key, err := f.token()
		if depth == 0 && errors.Is(err, io.EOF) || depth > 0 && key == "]" {
			return nil
		}
		value := ""
		if err == nil {
			value, err = f.token()
		}
		switch {
		case errors.Is(err, io.EOF):
			err = errors.New("the file is cut short")
		case err != nil:
		case strings.ContainsAny(key, `[]"`) || value == "]":
			err = fmt.Errorf("expected a key and its value but found %s", grid.QuoteSome([]string{key, value}))
		case value == "[":
			err = nested(key)
		case plain != nil:
			err = plain(key, html.UnescapeString(strings.Trim(value, `"`)))
		}
		if err != nil {
			return err
		}
	}
}

// token returns the next bracket, word, or string with its quotes.
func (f *gml) token() (string, error) {
	for f.rest = strings.TrimSpace(f.rest); f.rest == "" || f.rest[0] == '#'; f.rest = strings.TrimSpace(f.rest) {
		if err := f.nextLine(); err != nil {
			return "", err
		}
	}
	if f.rest[0] == '"' {
		return f.quoted()
	}
	end := strings.IndexAny(f.rest, " \t[]\"")
	if end < 0 {
		end = len(f.rest)
	}
	end = max(1, end)
	token := f.rest[:end]
	f.rest = f.rest[end:]
	return token, nil
}

// quoted reads a string, which may run over line ends.
func (f *gml) quoted() (string, error) {
	var token strings.Builder
	token.WriteByte('"')
	f.rest = f.rest[1:]
	for token.Len() <= grid.MaxLineBytes {
		content, rest, closed := strings.Cut(f.rest, `"`)
		token.WriteString(content)
		if closed {
			f.rest = rest
			return token.String() + `"`, nil
		}
		token.WriteByte(' ')
		if err := f.nextLine(); err != nil {
			return "", err
		}
	}
	return "", fault.Limitf("a string is longer than the limit of %d MiB", grid.MaxLineBytes>>20)
}

func (f *gml) nextLine() (err error) {
	if f.rest, err = f.lines.Peek(); err != nil {
		return err
	}
	f.line = f.lines.Number
	f.lines.Skip()
	return nil
}
