package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// tabular is what tableKind and noiseKind share: stored rows, which become points.
type tabular struct {
	embedded
	encoding *columns.Encoding
	search   func() (*rowSearch, error)
}

// A rowSearch finds the distinct stored rows that are nearest to a point.
type rowSearch struct {
	*nearest.Index
	points dense.Matrix // one for each vertex
}

func newTabular(m *Model, encoding *columns.Encoding, repeats *equal.Repeats) tabular {
	return tabular{encoding: encoding, search: sync.OnceValues(func() (*rowSearch, error) {
		source, err := m.source()
		if err != nil {
			return nil, err
		}
		points := repeats.Distinct(encoding.Points(source.cells))
		return &rowSearch{nearest.NewIndex(points), points}, nil
	})}
}

// distinctRows returns the nodes of some points, among which equal ones share a vertex.
func (m *Model) distinctRows(ids []string, points dense.Matrix) *spectral.Nodes {
	rows := spectral.NewNodes(ids)
	rows.Repeats = equal.FindRepeats(points)
	if count := rows.Repeats.Count(); count > 0 {
		m.notes().Addf("rows that repeat an earlier one, and share its vector: %d", count)
	}
	return rows
}

func (t tabular) columns() []columns.Column { return t.encoding.Columns }

func (t tabular) keys(m *Model, _ *collection) ([]uint64, error) { return m.rowKeys(t.encoding) }

func (t tabular) refuseLeak(m *Model, l *labelling) error { return m.refuseLeakedColumn(l) }

func (t tabular) save(m *Model, w *modelfile.Writer, input *source) {
	t.embedded.save(m, w, input)
	w.Encoding(t.encoding)
	w.Cells(t.encoding, input.cells)
	w.Add(tensorfile.Of("table.vertex", m.sides()[0].Repeats.Vertex))
}

func (t tabular) loadSource(m *Model, r *modelfile.Reader) *source {
	input := t.embedded.loadSource(m, r)
	input.cells = r.Cells(t.encoding, m.sides()[0].IDs)
	return input
}

// rowKeys returns the key of each stored row.
func (m *Model) rowKeys(encoding *columns.Encoding) ([]uint64, error) {
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	return encoding.Keys(source.cells), nil
}

// refuseLeakedColumn rejects labels that the model's columns, if it has any, all but spell out.
func (m *Model) refuseLeakedColumn(l *labelling) error {
	list := m.kind.columns()
	if len(list) == 0 {
		return nil
	}
	source, err := m.source()
	if err != nil {
		return err
	}
	suspects := make([]labels.Column, len(list))
	for j, column := range list {
		cell := func(row int) float32 { return source.cells[row*len(list)+j] }
		suspects[j] = labels.Column{Name: column.Name, Categories: column.Categories, Cell: cell}
	}
	return l.RefuseLeakedColumns(suspects)
}

// newRows starts a batch of rows, and returns them with the model's own columns.
func newRows(on *collection, encoding *columns.Encoding, given columns.Table) (*batch, columns.Table, error) {
	b := &batch{on: on, ids: given.IDs}
	table, err := given.Conform(encoding.Columns, &b.notes)
	b.key = func(i int) uint64 { return encoding.Keys(table.Row(i))[0] }
	b.cells = table.Row
	return b, table, err
}

// tableKind is a graph in which each distinct row is paired with its nearest.
type tableKind struct{ tabular }

func (m *Model) setTable(rows *spectral.Nodes, encoding *columns.Encoding) {
	m.kind = tableKind{newTabular(m, encoding, rows.Repeats)}
	m.items = newCollection(SideItems, rows, labels.ByRow)
}

// startTable gives a new model its rows, and pairs each with its nearest.
func (m *Model) startTable(ctx context.Context, table columns.Table, options EmbedOptions) error {
	m.info.Kind = KindTable
	m.info.Items = len(table.IDs)
	m.info.Neighbors = cmp.Or(options.Neighbors, defaultNeighbors)
	size := spectral.Size{Items: m.info.Items, Entries: m.info.Items * m.info.Neighbors, K: m.info.K}
	coordinates := float64(m.info.Items) * float64(columns.Width(table.Columns))
	searching := budget.Check("searching this table", 4*(float64(len(table.Cells))+3*coordinates))
	if err := cmp.Or(size.Check(nil, 0), searching); err != nil {
		return err
	}
	encoding := m.fitEncoding(table, options)
	points := encoding.Points(table.Cells)
	rows := m.distinctRows(table.IDs, points)
	m.setTable(rows, encoding)
	m.lowerNeighbors(rows.Vertices(), options)
	progress := options.Progress.of("finding nearest rows")
	entries, recall, err := columns.PairNearest(ctx, points, rows.Repeats, m.info.Neighbors, m.info.Seed, progress)
	if err != nil {
		return err
	}
	m.info.Recall = Figure(recall)
	m.setInput(source{entries: entries, cells: table.Cells})
	return nil
}

// fitEncoding settles whether a table's numbers are standardised.
func (m *Model) fitEncoding(table columns.Table, options EmbedOptions) *columns.Encoding {
	m.info.Standardize = options.Standardize
	if !options.Standardize && !options.NoStandardize {
		if why := table.MixedUnits(); why != "" {
			m.info.Standardize = true
			m.notes().Addf("columns of numbers are scaled to variance 1, since %s; `NoStandardize` keeps their units",
				why)
		}
	}
	return columns.Fit(table, m.info.Standardize, m.notes())
}

// lowerNeighbors keeps the default below half of the distinct rows. With more, any two halves of a table are joined.
func (m *Model) lowerNeighbors(distinct int, options EmbedOptions) {
	if most := max(1, (distinct-1)/2); options.Neighbors == 0 && most < m.info.Neighbors {
		m.info.Neighbors = most
		m.notes().Addf("`Neighbors` is lowered to %d, since the distinct rows are only %d", most, distinct)
	}
}

func (k tableKind) features(m *Model, on *collection) (*features.Set, error) {
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	return k.encoding.Features(source.cells, on.FirstAt), nil
}

func (k tableKind) featureWidth(*Model, Side) int { return k.encoding.Width() }

func (k tableKind) place(ctx context.Context, m *Model, on *collection, input Input, o ApplyOptions) (*batch, error) {
	given, ok := input.(*Table)
	if !ok {
		return nil, m.otherKind()
	}
	b, table, err := newRows(on, k.encoding, given.plain())
	if err != nil {
		return nil, err
	}
	search, err := k.search()
	if err != nil {
		return nil, err
	}
	points := k.encoding.Points(table.Cells)
	found, err := search.QueryAll(ctx, points, m.info.Neighbors+1, o.Progress.of("finding nearest rows"))
	if err != nil {
		return nil, err
	}
	b.locate = func(i int) (location, bool) {
		nearest := found.Index[i*found.Count:][:found.Count]
		isStored := slices.Equal(points.Row(i), search.points.Row(int(nearest[0])))
		at := k.locate(m, nearest, isStored)
		at.features = k.encoding.Raw(table.Row(i), &features.Row{})
		at.strangeness.Distance = search.distance(points.Row(i), nearest, m.info.Neighbors)
		return at, !table.IsBlank(i)
	}
	return b, nil
}

// locate places a row, given one more than the model's number of nearest vertices. If the row is
// stored, the first of those is its own.
func (tableKind) locate(m *Model, nearest []int32, isStored bool) location {
	links := make([]spectral.Link, len(nearest))
	for i, x := range nearest {
		links[i] = spectral.Link{Position: m.items.FirstAt(int(x)), Weight: 1}
	}
	if !isStored {
		return m.locateByItems(links[:min(len(links), m.info.Neighbors)])
	}
	stored := slices.Clone(m.items.Vectors.Row(links[0].Position))
	if len(links) > 1 { // the only vertex of a table is paired with itself
		links = links[1:]
	}
	return location{vector: stored, links: links}
}

func (tableKind) placeItem(m *Model, links []Link) (location, error) {
	return pairsKind{}.placeItem(m, links)
}
