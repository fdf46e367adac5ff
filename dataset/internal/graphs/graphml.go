package graphs

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// XMLRoot returns a pattern for the start of an XML document whose root has this name.
func XMLRoot(name string) string {
	return `(?s)^\s*((<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)\s*)*<(\w+:)?` + name + `[\s>]`
}

var graphMLStart = regexp.MustCompile(XMLRoot("graphml"))

// IsGraphML reports whether the file is XML whose root is graphml.
func IsGraphML(s *grid.Source) bool { return graphMLStart.MatchString(s.Head()) }

// An xmlElement is a key, a node or an edge.
type xmlElement struct {
	ID      string `xml:"id,attr"`
	For     string `xml:"for,attr"`
	Name    string `xml:"attr.name,attr"`
	Default string `xml:"default"`

	Source string `xml:"source,attr"`
	Target string `xml:"target,attr"`
	Data   []struct {
		Key   string `xml:"key,attr"`
		Value string `xml:",chardata"`
	} `xml:"data"`
	Graphs []struct{} `xml:"graph"`
}

type graphML struct {
	*graph
	decoder *xml.Decoder
	keys    map[string]string // the names of attributes, by their ids
	graphs  int
}

// OpenGraphML gives the edges as pairs or groups, and otherwise the nodes.
func OpenGraphML(s *grid.Source) (*grid.Grid, error) {
	decoded, err := s.Decoded()
	if err != nil {
		return nil, err
	}
	f := &graphML{graph: newGraph(s, "GraphML"), decoder: xml.NewDecoder(decoded), keys: map[string]string{}}
	f.decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is decoded
	for {
		token, err := f.decoder.Token()
		if errors.Is(err, io.EOF) {
			return f.open(grid.IDName)
		}
		line, _ := f.decoder.InputPos()
		if start, ok := token.(xml.StartElement); ok {
			err = f.read(start, line)
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, s.FaultAt(syntax.Line, "this is not well-formed XML: %s", grid.Quote(syntax.Msg))
		}
		if err != nil {
			return nil, s.FaultAt(line, "%w", err)
		}
	}
}

// read reads one element, or steps into it.
func (f *graphML) read(start xml.StartElement, line int) error {
	switch start.Name.Local {
	case "graphml":
		return nil
	case "graph":
		f.graphs++
		if f.graphs > 1 {
			return errSeveralGraphs
		}
		return nil
	case "hyperedge":
		return errors.New("hyperedges are not read; save each as a group, and use `ReadGroups`")
	case "key", "node", "edge":
	default:
		return f.decoder.Skip()
	}
	var e xmlElement
	if err := f.decoder.DecodeElement(&e, &start); err != nil {
		return err
	}
	switch {
	case len(e.Graphs) > 0:
		return errors.New("a graph within a node or an edge is not read; ungroup its nodes")
	case start.Name.Local == "node":
		return f.add(f.nodes, e, line, e.ID)
	case start.Name.Local == "edge":
		return f.add(f.edges, e, line, e.Source, e.Target)
	}
	return f.declare(e)
}

// declare records an attribute. One without a name holds a drawing.
func (f *graphML) declare(key xmlElement) error {
	f.keys[key.ID] = key.Name
	if key.Name == "" || key.Default == "" {
		return nil
	}
	for _, kind := range []struct {
		name  string
		table *table
	}{{"node", f.nodes}, {"edge", f.edges}} {
		if key.For != kind.name && cmp.Or(key.For, "all") != "all" {
			continue
		}
		var defaults row
		if err := kind.table.set(&defaults, key.Name, key.Default); err != nil {
			return err
		}
		column := len(defaults.cells) - 1
		kind.table.defaults[column] = defaults.cells[column]
	}
	return nil
}

// add adds a node with its id, or an edge with its ends. No attribute replaces those.
func (f *graphML) add(t *table, e xmlElement, line int, ids ...string) error {
	r := row{line: line}
	for _, data := range e.Data {
		name, declared := f.keys[data.Key]
		if !declared {
			name = data.Key
		}
		if name == "" {
			continue
		}
		if err := t.set(&r, name, data.Value); err != nil {
			return err
		}
	}
	for column, id := range ids {
		if err := t.set(&r, t.names.IDs()[column], id); err != nil {
			return err
		}
	}
	t.rows = append(t.rows, r)
	return nil
}
