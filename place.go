package eigenpair

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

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
	// Accepted says whether the probe has a guarantee, and its rule accepts the answer.
	Accepted bool
	// Unfamiliar means that the thing is unlike any that the model knows, as a broken row or a foreign message is.
	// It is never accepted, and its Confidence is that of a guess: 1 over the number of classes.
	Unfamiliar bool
}

// An itemPlacer is a kind that places an item from its links.
type itemPlacer interface {
	placeItem(m *Model, links []Link) (location, error)
}

// A groupPlacer is a kind that places a group from its items.
type groupPlacer interface {
	placeGroup(m *Model, items []Link) (location, error)
}

// ApplyItem places a new item, given the known items that it is paired with or, in a
// model of groups, the known groups that hold it. Links to unknown ids are ignored.
// A known item's own links give its stored vector, within the solver's tolerance.
func (m *Model) ApplyItem(links []Link) (_ Placement, err error) {
	defer publish(&err)
	placer, ok := m.kind.(itemPlacer)
	if !ok {
		return Placement{}, m.otherKind()
	}
	at, err := placer.placeItem(m, links)
	if err != nil {
		return Placement{}, err
	}
	return m.placement(m.items, at), nil
}

// ApplyGroup places a new group or basket, given its items. Unknown ones are ignored.
func (m *Model) ApplyGroup(items []Link) (_ Placement, err error) {
	defer publish(&err)
	placer, ok := m.kind.(groupPlacer)
	if !ok {
		return Placement{}, fault.Errorf("a model made from %s has no groups of items", m.info.Kind.phrase())
	}
	at, err := placer.placeGroup(m, items)
	if err != nil {
		return Placement{}, err
	}
	return m.placement(m.groups, at), nil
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
func (m *Model) ApplyRow(numbers map[string]float64, categories map[string]string) (_ Placement, err error) {
	defer publish(&err)
	own := m.kind.columns()
	if own == nil {
		return Placement{}, fault.Errorf("a model made from %s cannot place rows", m.info.Kind.phrase())
	}
	row, err := newRow(own, numbers, categories)
	if err != nil {
		return Placement{}, err
	}
	b, err := m.newBatch(context.Background(), row, ApplyOptions{})
	if err != nil {
		return Placement{}, err
	}
	at, placed := b.locate(0)
	if !placed {
		return Placement{}, ErrNothingKnown
	}
	return m.placement(b.on, at), nil
}

// newRow returns a table of one row, with a model's columns.
func newRow(own []columns.Column, numbers map[string]float64, categories map[string]string) (*Table, error) {
	numbers, categories = maps.Clone(numbers), maps.Clone(categories)
	row := &Table{IDs: []string{"new"}}
	for _, column := range own {
		given := Column{Name: column.Name, Offset: column.Offset}
		cell, isNumber := numbers[column.Name]
		category, isCategory := categories[column.Name]
		switch {
		case isNumber && isCategory:
			return nil, fault.Errorf("the column %q is given both a number and a category", column.Name)
		case isCategory:
			given.Categories = []string{ident.Clean(category)}
		case !isNumber:
			cell = math.NaN()
		}
		row.Columns = append(row.Columns, given)
		row.Values = append(row.Values, float32(cell-column.Offset))
		delete(numbers, column.Name)
		delete(categories, column.Name)
	}
	if unknown := slices.AppendSeq(slices.Sorted(maps.Keys(numbers)), maps.Keys(categories)); len(unknown) > 0 {
		return nil, fault.Errorf("the model has no column %s", fault.Examples(unknown))
	}
	return row, nil
}

// resolve finds the links' ids, and leaves out the unknown ones.
func (c *collection) resolve(links []Link) ([]spectral.Link, error) {
	var known []spectral.Link
	for _, link := range links {
		if !(link.Weight >= 0 && link.Weight <= math.MaxFloat32) {
			return nil, fault.Errorf("the link to %q has weight %g; a weight must be positive and finite",
				link.ID, link.Weight)
		}
		if position, found := c.Find(link.ID); found {
			known = append(known, spectral.Link{Position: position, Weight: cmp.Or(link.Weight, 1)})
		}
	}
	if len(known) == 0 {
		return nil, ErrNothingKnown
	}
	return known, nil
}
