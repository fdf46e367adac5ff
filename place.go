package eigenpair

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// ErrNothingKnown means that a new item, group or row touches nothing in the model,
// so that any vector for it would be made up.
var ErrNothingKnown = errors.New("it touches nothing that the model knows")

// Link ties something new to a known id.
type Link struct {
	ID     string
	Weight float64 // 0 means 1
}

// Placement is where one new thing lies in a model.
type Placement struct {
	Vector []float32
	// Label and Confidence are the probe's answer, if the model has one for this side.
	Label      string
	Confidence float32
}

// A link is a Link whose id was found: a row of some matrix of vectors.
type link struct {
	position int
	weight   float64
}

// A location is a new thing before any alignment or probe.
type location struct {
	vector []float32
	probed []float32 // what a probe reads, if not the vector
	links  []link    // for pairs and tables, to known items, with raw weights
}

// ApplyItem places a new item, given the known items that it is paired with or, in a
// model of groups, the known groups that hold it. Links to unknown ids are ignored.
// A known item's own links give its stored vector, within the solver's tolerance.
func (m *Model) ApplyItem(links []Link) (Placement, error) {
	if m.encoder != nil || m.info.Noise != nil {
		return Placement{}, m.otherKind()
	}
	through := m.items
	if m.groups != nil {
		through = m.groups
	}
	known, err := through.resolve(links)
	if err != nil {
		return Placement{}, err
	}
	return m.placement(m.items, location{vector: m.itemVector(through.vectors, known), links: known}), nil
}

// ApplyGroup places a new group or basket, given its items. Unknown ones are ignored.
func (m *Model) ApplyGroup(items []Link) (Placement, error) {
	if m.info.Noise != nil {
		return Placement{}, m.otherKind()
	}
	if m.groups == nil {
		return Placement{}, badInput("a model made from %s has no groups", m.info.Kind.phrase())
	}
	known, err := m.items.resolve(items)
	if err != nil {
		return Placement{}, err
	}
	return m.placement(m.groups, location{vector: m.groupVector(known)}), nil
}

// ApplyText places a new message, as the group of its words.
func (m *Model) ApplyText(message string) (Placement, error) {
	var words []Link
	for _, word := range ident.Words(message) {
		words = append(words, Link{ID: word})
	}
	return m.ApplyGroup(words)
}

// ApplyRow places a new row of a table, given its cells by column name. A column that
// is in neither map is a missing cell. Unless the model was trained, a row equal to
// a stored one gets its vector, and any other an approximation from its nearest rows or, under
// noise, from its views.
func (m *Model) ApplyRow(numbers map[string]float64, categories map[string]string) (Placement, error) {
	e := m.cellEncoding()
	if e == nil || m.info.Kind != KindTable {
		return Placement{}, badInput("a model made from %s cannot place rows", m.info.Kind.phrase())
	}
	row, numbers, categories := &Table{IDs: []string{"new"}}, maps.Clone(numbers), maps.Clone(categories)
	for _, column := range e.Columns {
		cell, given := numbers[column.Name]
		column.Categories = nil
		if category, isText := categories[column.Name]; isText && given {
			return Placement{}, badInput("the column %q is given both a number and a category", column.Name)
		} else if isText {
			cell, column.Categories = 0, []string{ident.Clean(category)}
		} else if !given {
			cell = math.NaN()
		}
		row.Columns, row.Values = append(row.Columns, column), append(row.Values, float32(cell))
		delete(numbers, column.Name)
		delete(categories, column.Name)
	}
	if unknown := slices.AppendSeq(slices.Sorted(maps.Keys(numbers)), maps.Keys(categories)); len(unknown) > 0 {
		return Placement{}, badInput("the model has no column %s", examples(unknown))
	}
	if err := row.validate(); err != nil {
		return Placement{}, err
	}
	if m.encoder != nil || m.info.Noise != nil {
		return m.encodeRow(row)
	}
	cells, _, err := e.conform(row)
	if err != nil {
		return Placement{}, err
	}
	search, err := m.table.search()
	if err != nil {
		return Placement{}, err
	}
	if allMissing(cells) {
		return Placement{}, ErrNothingKnown
	}
	point := m.table.encode(cells).Row(0)
	return m.placement(m.items, m.locateRow(search, point, search.Query(point, m.info.Neighbors+1).Index)), nil
}

func (m *Model) encodeRow(row *Table) (Placement, error) {
	b, err := m.newBatch(context.Background(), row, ApplyOptions{})
	if err != nil {
		return Placement{}, err
	}
	at, known := b.locate(0)
	if !known {
		return Placement{}, ErrNothingKnown
	}
	return m.placement(b.on, at), nil
}

func allMissing(cells []float32) bool {
	return !slices.ContainsFunc(cells, func(cell float32) bool { return !math.IsNaN(float64(cell)) })
}

// locateRow places an encoded row, given one more than the model's number of nearest vertices.
func (m *Model) locateRow(search *rowSearch, point []float32, nearest []int32) location {
	var links []link
	for _, x := range nearest {
		links = append(links, link{m.memberAt(int(x)), 1})
	}
	if slices.Equal(point, search.rows.Row(int(nearest[0]))) {
		return location{vector: slices.Clone(m.items.vectors.Row(links[0].position)), links: links[min(1, len(links)-1):]}
	}
	links = links[:min(len(links), m.info.Neighbors)]
	return location{vector: m.itemVector(m.items.vectors, links), links: links}
}

func (c *collection) resolve(links []Link) ([]link, error) {
	var known []link
	for _, l := range links {
		if !(l.Weight >= 0 && l.Weight <= math.MaxFloat32) {
			return nil, badInput("the link to %q has weight %g; a weight must be positive and finite", l.ID, l.Weight)
		}
		if l.Weight == 0 {
			l.Weight = 1
		}
		if position, found := c.find(l.ID); found {
			known = append(known, link{position, l.Weight})
		}
	}
	if len(known) == 0 {
		return nil, ErrNothingKnown
	}
	return known, nil
}

// itemVector extends the eigenvectors to a new item (Nyström): f = E[neighbour]/λ, where
// the neighbour is a linked row of vectors or, by teleport, anything.
func (m *Model) itemVector(vectors dense.Matrix, links []link) []float32 {
	unit, landing := (1-m.info.Teleport)/(2*m.info.TotalWeight), m.itemMean
	if m.groups != nil {
		unit, landing = 2*unit, m.groupMean
	}
	mean := blend(vectors, links, unit, m.info.Teleport/float64(m.vertices()), landing())
	vector := make([]float32, m.info.K)
	for j, value := range mean[:m.rank()] {
		vector[j] = float32(value / m.info.Eigenvalues[j])
	}
	return vector
}

// groupVector returns h, the mean of f over a group's items and, by teleport, all items.
func (m *Model) groupVector(items []link) []float32 {
	total := 0.0
	for _, l := range items {
		total += l.weight
	}
	vector := make([]float32, m.info.K)
	for j, value := range blend(m.items.vectors, items, (1-m.info.Teleport)/total, m.info.Teleport, m.itemMean()) {
		vector[j] = float32(value)
	}
	return vector
}

// blend returns the weighted mean of the linked rows, each with unit times its link's
// weight, and of the vector landing with weight jump.
func blend(vectors dense.Matrix, links []link, unit, jump float64, landing []float64) []float64 {
	mean, total := make([]float64, len(landing)), jump
	for _, l := range links {
		total += unit * l.weight
		for j, value := range vectors.Row(l.position) {
			mean[j] += unit * l.weight * float64(value)
		}
	}
	for j := range mean {
		mean[j] = (mean[j] + jump*landing[j]) / total
	}
	return mean
}

// itemMean returns the plain mean of f over the vertices, where teleport to an item lands.
func (m *Model) itemMean() []float64 {
	return m.items.mean(func(i int) float64 {
		if m.memberAt(m.vertexOf(i)) != i {
			return 0
		}
		return 1 / float64(m.vertices())
	})
}

// groupMean returns the mean of h by P, where teleport to a group lands.
func (m *Model) groupMean() []float64 {
	return m.groups.mean(func(i int) float64 { return m.groups.weights[i] })
}

// mean sums the vectors by share on the first call, and returns the same ever after.
func (c *collection) mean(share func(i int) float64) []float64 {
	c.landing.Do(func() {
		c.landing.mean = make([]float64, c.vectors.Cols)
		for i := range c.ids {
			weight := share(i)
			for j, value := range c.vectors.Row(i) {
				c.landing.mean[j] += weight * float64(value)
			}
		}
	})
	return c.landing.mean
}

func (m *Model) placement(on *collection, at location) Placement {
	p := Placement{Vector: m.aligned(dense.Wrap(1, len(at.vector), at.vector)).Data}
	if m.labels(on) {
		p.Label, p.Confidence = m.probe.spell(m.answer(at))
	}
	return p
}

// labels reports whether the model has a probe for this side.
func (m *Model) labels(on *collection) bool { return m.probe != nil && m.probe.side == on.side }
