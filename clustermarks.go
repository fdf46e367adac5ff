package eigenpair

import (
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/cluster"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// MarkKind says what the marks of a [Clustering] are.
type MarkKind string

// The kinds of marks. A clustering of images has none, and its MarkKind is empty.
const (
	MarkWords    MarkKind = "words"    // that a cluster's messages hold more often than others do
	MarkItems    MarkKind = "items"    // that a cluster's groups hold more often than others do
	MarkColumns  MarkKind = "columns"  // in which its rows differ, such as "high age" or "job = clerk"
	MarkFeatures MarkKind = "features" // the words, tags or columns of items that have features of their own
	MarkMembers  MarkKind = "members"  // the ids of its best connected items
)

// Contrast is the evidence for a mark. For a word, an item or a category it is the share of the things that have it,
// inside the cluster and outside. For a member it is the shares of its pairs that stay inside and that lead outside.
type Contrast struct {
	Inside  float64 `json:"inside"`
	Outside float64 `json:"outside"`
	Means   bool    `json:"means"` // whether the figures are instead the means of a column of numbers
}

// marking is the marks of each part, with a way to put one in words.
type marking struct {
	kind    MarkKind
	marks   [][]cluster.Mark
	typical [][]int // the positions of each part's examples; nil if the vectors are to choose them
	spell   func(cluster.Mark) (text string, means bool)
}

// A marker is a kind whose things have features of their own.
type marker interface {
	// mark takes a part for each thing. It returns nil if this side is marked by its members.
	mark(m *Model, on *collection, parts graph.Labels) (*marking, error)
}

// describeClusters gives each cluster its examples, marks and name. The parts are those of the problem's vertices.
func (m *Model) describeClusters(c *Clustering, on *collection, problem cluster.Problem, parts graph.Labels) error {
	var found *marking
	var err error
	if k, ok := m.kind.(marker); ok {
		ofThings := graph.Labels{Count: parts.Count}
		for _, part := range c.Of {
			ofThings.Class = append(ofThings.Class, int32(part))
		}
		if found, err = k.mark(m, on, ofThings); err != nil {
			return err
		}
	}
	if found == nil {
		id := func(mark cluster.Mark) (string, bool) { return on.IDs[on.FirstAt(mark.Feature)], false }
		found = &marking{kind: MarkMembers, marks: problem.Hubs(parts, clusterMarks), spell: id}
	}
	if found.typical == nil {
		found.typical = problem.Typical(parts, clusterExamples)
		for _, vertices := range found.typical {
			for i, x := range vertices {
				vertices[i] = on.FirstAt(x)
			}
		}
	}
	c.MarkedBy = found.kind
	for part, marks := range found.marks {
		c.Clusters[part].Examples = on.IDsAt(found.typical[part])
		c.Clusters[part].setMarks(marks, found)
	}
	return nil
}

func (c *Cluster) setMarks(marks []cluster.Mark, found *marking) {
	const mostNamed, longestName = 3, 48
	c.Marks, c.Contrasts = []string{}, []Contrast{}
	for _, mark := range marks {
		text, means := found.spell(mark)
		c.Marks = append(c.Marks, text)
		c.Contrasts = append(c.Contrasts, Contrast{mark.Inside, mark.Outside, means})
	}
	// The shortest words, such as "in" and "to", make poor names.
	named := slices.DeleteFunc(slices.Clone(c.Marks), func(text string) bool {
		return found.kind == MarkWords && len(text) < 3
	})
	for i := range min(mostNamed, len(named)) {
		if name := strings.Join(named[:i+1], ", "); i == 0 || len([]rune(name)) <= longestName {
			c.Name = name
		}
	}
}

func (k groupsKind) mark(m *Model, on *collection, parts graph.Labels) (*marking, error) {
	if on.side == SideItems {
		return nil, nil
	}
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	if k.isText {
		return markByCounts(MarkWords, parts, source.entries, m.items.IDs), nil
	}
	return markByCounts(MarkItems, parts, source.entries, m.items.IDs), nil
}

func (k featuresKind) mark(m *Model, _ *collection, parts graph.Labels) (*marking, error) {
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	if k.Encoding == nil {
		return markByCounts(MarkFeatures, parts, source.features.Counts, k.Words.IDs), nil
	}
	table := columns.Table{Columns: k.Encoding.Columns, Cells: source.features.Cells}
	return markByCells(MarkFeatures, parts, table), nil
}

func (tabular) mark(m *Model, _ *collection, parts graph.Labels) (*marking, error) {
	return m.markByColumns(parts)
}

func (encoderKind) mark(m *Model, _ *collection, parts graph.Labels) (*marking, error) {
	return m.markByColumns(parts)
}

// markByColumns gives images no marks, since they have no columns.
func (m *Model) markByColumns(parts graph.Labels) (*marking, error) {
	list := m.kind.columns()
	if list == nil {
		return &marking{marks: make([][]cluster.Mark, parts.Count)}, nil
	}
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	table := columns.Table{Columns: list, Cells: source.cells}
	found := markByCells(MarkColumns, parts, table)
	found.typical = cluster.TypicalRows(parts, table, clusterExamples)
	return found, nil
}

// markByCounts takes entries with a row for each thing, and a column for each name.
func markByCounts(kind MarkKind, parts graph.Labels, counts graph.Entries, names []string) *marking {
	spell := func(mark cluster.Mark) (string, bool) { return names[mark.Feature], false }
	return &marking{kind: kind, marks: cluster.ItemMarks(parts, counts, len(names), clusterMarks), spell: spell}
}

func markByCells(kind MarkKind, parts graph.Labels, table columns.Table) *marking {
	spell := func(mark cluster.Mark) (string, bool) {
		switch column := table.Columns[mark.Feature]; {
		case column.Categories != nil:
			return column.Name + " = " + column.Categories[mark.Category], false
		case mark.Inside > mark.Outside:
			return "high " + column.Name, true
		default:
			return "low " + column.Name, true
		}
	}
	return &marking{kind: kind, marks: cluster.ColumnMarks(parts, table, clusterMarks), spell: spell}
}
