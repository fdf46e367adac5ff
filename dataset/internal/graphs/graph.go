// Package graphs reads GraphML and GML, whose files hold a table of nodes and a table of edges.
package graphs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

const (
	maxAttributes = 10_000
	maxDepth      = 100
)

var (
	errSeveralGraphs = errors.New("the file holds several graphs; save each in a file of its own")
	errTooDeep       = fault.Limitf("it is nested more deeply than the limit of %d levels", maxDepth)
)

// A table holds nodes or edges, with a column for each attribute. It is a cursor over them.
type table struct {
	source   *grid.Source
	names    ident.Table
	defaults map[int]string // by column
	rows     []row
	current  int // from 1
}

type row struct {
	line  int
	cells []string // it may lack the last ones
}

func newTable(s *grid.Source, names ...string) *table {
	t := &table{source: s, defaults: map[int]string{}}
	for _, name := range names {
		t.names.Add(name)
	}
	return t
}

// set gives an attribute to a row.
func (t *table) set(r *row, name, value string) error {
	column := int(t.names.Add(name))
	if column == maxAttributes {
		return fault.Limitf("there are more attributes than the limit of %d", maxAttributes)
	}
	missing := max(0, column+1-len(r.cells))
	r.cells = append(r.cells, make([]string, missing)...)
	r.cells[column] = ident.Clean(value)
	const stringBytes = 16
	return t.source.Hold(len(value) + 2*stringBytes*missing)
}

func (t *table) cell(r row, column int) string {
	if column < len(r.cells) && r.cells[column] != "" {
		return r.cells[column]
	}
	return t.defaults[column]
}

func (t *table) Next() error {
	if t.current == len(t.rows) {
		return io.EOF
	}
	t.current++
	return t.source.Replay(t.current, len(t.rows))
}

func (t *table) Len() int                   { return t.names.Len() }
func (t *table) Line() int                  { return t.rows[t.current-1].line }
func (t *table) Text(column int) string     { return t.cell(t.rows[t.current-1], column) }
func (t *table) Number(int) (float64, bool) { return 0, false }

// A graph's nodes have their ids in the first column, and its edges their ends in the first two.
type graph struct {
	source       *grid.Source
	format       string
	nodes, edges *table
}

func newGraph(s *grid.Source, format string) *graph {
	return &graph{s, format, newTable(s, grid.IDName), newTable(s, "source", "target")}
}

// open gives the edges as pairs or groups, and otherwise the nodes. The nodes go by the attribute that the
// option ID names, or else by the given one.
func (gr *graph) open(naming string) (*grid.Grid, error) {
	s := gr.source
	if s.HasLists() || s.Layout == grid.Matrix {
		return nil, fmt.Errorf("a graph in %s holds edges, not lists or a matrix; use `ReadPairs`", gr.format)
	}
	naming = cmp.Or(s.ID, naming)
	s.ID = ""
	if naming != grid.IDName {
		if err := gr.rename(naming); err != nil {
			return nil, err
		}
		gr.format += ", with nodes named by " + grid.Quote(naming)
	}
	t := gr.nodes
	if s.Purpose.Joins() {
		t = gr.edges
		s.Layout = grid.Pairs
		gr.fillWeights()
		gr.noteIsolated()
	} else if naming != grid.IDName && !slices.Contains(s.Columns, naming) {
		s.Ignore = append(slices.Clone(s.Ignore), naming) // it has become the ids
	}
	g := &grid.Grid{Source: s, Cursor: t, Format: gr.format}
	g.SetNames(t.names.IDs())
	for _, r := range t.rows[:min(len(t.rows), grid.SampleRows)] {
		cells := make([]string, t.Len())
		for column := range cells {
			cells[column] = t.cell(r, column)
		}
		g.Sample = append(g.Sample, cells)
	}
	return g, nil
}

// rename replaces the ids of nodes by one of their attributes.
func (gr *graph) rename(attribute string) error {
	column := slices.Index(gr.nodes.names.IDs(), attribute)
	if column < 0 {
		return fmt.Errorf("`ID`: the nodes have no attribute %s among %s",
			grid.Quote(attribute), grid.QuoteSome(gr.nodes.names.IDs()))
	}
	names := map[string]string{}
	var distinct ident.Table
	for i, node := range gr.nodes.rows {
		name := gr.nodes.cell(node, column)
		if name == "" || int(distinct.Add(name)) < i {
			return gr.source.FaultAt(node.line, "the node's %s is empty, or that of another too; "+
				"`ID: id` names the nodes by their ids", grid.Quote(attribute))
		}
		names[node.cells[0]] = name
		node.cells[0] = name
	}
	for _, edge := range gr.edges.rows {
		for end, id := range edge.cells[:2] {
			if names[id] == "" {
				return gr.source.FaultAt(edge.line, "the edge ends at %s, which is no node's id", grid.Quote(id))
			}
			edge.cells[end] = names[id]
		}
	}
	return nil
}

// fillWeights gives the weight 1 to edges that have none, as networkx and Gephi do.
func (gr *graph) fillWeights() {
	column := slices.Index(gr.edges.names.IDs(), "weight")
	if column < 0 {
		return
	}
	bare := grid.CountFunc(gr.edges.rows, func(edge row) bool { return gr.edges.cell(edge, column) == "" })
	if bare > 0 {
		gr.edges.defaults[column] = "1"
		gr.source.Notef("%s without a weight count as 1", grid.Plural(bare, "edge"))
	}
}

func (gr *graph) noteIsolated() {
	var ends ident.Table
	for _, edge := range gr.edges.rows {
		ends.Add(edge.cells[0])
		ends.Add(edge.cells[1])
	}
	var isolated grid.Tally
	for _, node := range gr.nodes.rows {
		if !ends.Has(node.cells[0]) {
			isolated.Add(grid.Quote(node.cells[0]))
		}
	}
	isolated.Report(gr.source, fmt.Sprintf("left out %d of the %d nodes, which have no edge", isolated.Count,
		len(gr.nodes.rows)))
}
