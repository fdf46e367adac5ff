package eigenpair

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/familiar"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// ApplyOptions are the settings of [Model.Apply].
type ApplyOptions struct {
	// On is by default the messages of text, and otherwise the new items or, if groups
	// bring none, the groups. Under noise it is the groups, and SideItems takes each row as a view.
	On Side
	// Probabilities asks for that of every class. The model must have a probe for the side.
	Probabilities bool
	Progress      Progress
}

// Applied is the result of [Model.Apply].
type Applied struct {
	Vectors  *Vectors // with labels, if the model has a probe for this side
	On       Side
	Unplaced []string // the new ids that touch nothing known, and so have no vector
	// Probabilities, if they were asked for, has a column for each of the probe's classes, in [ProbeInfo]'s order.
	Probabilities *Vectors
	// Unfamiliar has the ids of the things that are unlike any that the model knows, the unplaced ones included.
	Unfamiliar []string
	Notes      []string
}

// Apply places new things without solving again: the items of the input that the model
// lacks, all of its groups, or all of its rows or images. The input is of the model's own kind.
// [Model.ApplyItem] and its like do the same for one thing at a time.
func (m *Model) Apply(ctx context.Context, input Input, options ApplyOptions) (_ *Applied, err error) {
	defer publish(&err)
	b, err := m.newBatch(ctx, input, options)
	if err != nil {
		return nil, err
	}
	if len(b.ids) == 0 {
		return nil, fault.Errorf("nothing is new: the model already holds every one of these %s, "+
			"and export writes their vectors", b.on.side)
	}
	placements := make([]Placement, len(b.ids)) // without a vector for those that touch nothing known
	parallel.For(len(b.ids), 256, func(lo, hi int) {
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			if at, placed := b.locate(i); placed {
				placements[i] = m.placement(b.on, at)
			}
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result, err := m.applied(b, placements)
	if err == nil && options.Probabilities {
		result.Probabilities, err = m.probabilities(b, placements)
	}
	return result, err
}

// probabilities classifies those of a batch that were placed.
func (m *Model) probabilities(b *batch, placements []Placement) (*Vectors, error) {
	p := attached[*attachedProbe](m)
	if !p.labels(b.on) {
		return nil, fault.Errorf("`Probabilities` needs a model from probe, with a classifier of its %s", b.on.side)
	}
	chances := &Vectors{K: len(p.classes)}
	var placed []int
	for i, placement := range placements {
		if placement.Vector != nil {
			placed = append(placed, i)
			chances.IDs = append(chances.IDs, b.ids[i])
		}
	}
	chances.Values = make([]float32, len(placed)*chances.K)
	parallel.For(len(placed), 256, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			at, _ := b.locate(placed[row])
			for class, chance := range p.answer(b.on, at).Probabilities {
				chances.Row(row)[class] = float32(chance)
			}
		}
	})
	return chances, nil
}

// applied gathers a batch's placements.
func (m *Model) applied(b *batch, placements []Placement) (*Applied, error) {
	vectors := &Vectors{}
	result := &Applied{Vectors: vectors, On: b.on.side, Unplaced: []string{}, Unfamiliar: []string{}}
	p := attached[*attachedProbe](m)
	var strange []string // the unfamiliar ones that have a vector
	for i, placement := range placements {
		if placement.Vector == nil || placement.Unfamiliar {
			result.Unfamiliar = append(result.Unfamiliar, b.ids[i])
		}
		if placement.Unfamiliar {
			strange = append(strange, b.ids[i])
		}
		if placement.Vector == nil {
			result.Unplaced = append(result.Unplaced, b.ids[i])
			continue
		}
		vectors.IDs = append(vectors.IDs, b.ids[i])
		vectors.K = len(placement.Vector)
		vectors.Values = append(vectors.Values, placement.Vector...)
		if p.labels(b.on) {
			vectors.Labels = append(vectors.Labels, placement.Label)
			vectors.Confidences = append(vectors.Confidences, placement.Confidence)
		}
		if p.labels(b.on) && p.promise != nil {
			vectors.Accepted = append(vectors.Accepted, placement.Accepted)
		}
	}
	if len(vectors.IDs) == 0 {
		return nil, fault.Errorf("nothing can be placed: none of the new %s (%s) touches anything in the model, "+
			"whose items are %s%.0w", b.on.side, fault.Examples(b.ids), fault.Examples(m.items.IDs), ErrNothingKnown)
	}
	if unplaced := result.Unplaced; len(unplaced) > 0 {
		b.notes.Addf("no vector for those that touch nothing known (%d): %s", len(unplaced), fault.Examples(unplaced))
	}
	if len(strange) > 0 {
		consequence := ""
		if p.labels(b.on) {
			consequence = ", so their labels are guesses"
		}
		b.notes.Addf("%s that are unfamiliar, being unlike those that the model knows%s (%d): %s",
			b.on.side, consequence, len(strange), fault.Examples(strange))
	}
	if p != nil && !p.labels(b.on) {
		b.notes.Addf("no labels, since the model's probe is for %s: add `On: %[1]s`", p.side)
	}
	result.Notes = b.notes
	return result, nil
}

// A batch is new things, and a way to locate each.
type batch struct {
	on     *collection
	ids    []string
	locate func(i int) (at location, touchesKnown bool)
	key    func(i int) uint64 // which equal things share; nil if all are distinct
	// cells returns a thing's row. It is nil if things are no rows.
	cells func(i int) []float32
	notes fault.Notes
}

// A location is a new thing before any alignment or probe.
type location struct {
	vector   []float32
	probed   []float32       // what a probe reads, if not the vector
	links    []spectral.Link // to the items along which a probe smooths, with the input's weights
	features features.Row    // the thing's own, before scaling

	cells       []float32            // its row of a table, or nil
	strangeness familiar.Strangeness // all that does not come from the cells
}

func (m *Model) newBatch(ctx context.Context, input Input, options ApplyOptions) (*batch, error) {
	on, err := m.kind.collection(m, options.On)
	if err != nil {
		return nil, err
	}
	if err := validateInput(input); err != nil {
		return nil, err
	}
	b, err := m.kind.place(ctx, m, on, input, options)
	if err != nil || b.cells == nil {
		return b, err
	}
	locate := b.locate
	b.locate = func(i int) (location, bool) {
		at, placed := locate(i)
		at.cells = b.cells(i)
		return at, placed
	}
	return b, nil
}

func (m *Model) otherKind() error {
	return fault.Errorf("the model was made from %s, and takes new input of that kind only", m.info.Kind.phrase())
}

// newItems returns a batch of the fresh ones among ids, each located from its links.
func (m *Model) newItems(ids []string, fresh []int, links [][]spectral.Link,
	locate func([]spectral.Link) location) *batch {
	b := &batch{on: m.items}
	for _, i := range fresh {
		b.ids = append(b.ids, ids[i])
	}
	b.locate = func(i int) (location, bool) {
		if own := links[fresh[i]]; len(own) > 0 {
			return locate(own), true
		}
		return location{}, false
	}
	return b
}

// placement aligns a new thing and, if the model has a probe for its side, labels it.
func (m *Model) placement(on *collection, at location) Placement {
	placement := Placement{Vector: m.aligned(dense.Wrap(1, len(at.vector), at.vector)).Data}
	placement.Unfamiliar = m.isUnfamiliar(on, at)
	p := attached[*attachedProbe](m)
	if !p.labels(on) {
		return placement
	}
	promise := cmp.Or(p.promise, &Promise{Threshold: noFigure})
	prediction := p.predict(on, at, promise.Positive)
	placement.Label, placement.Confidence = prediction.Label, prediction.Confidence
	placement.Accepted = promise.accepts(promise.score(prediction, placement.Unfamiliar, p.classifier.MultiLabel))
	if placement.Unfamiliar {
		placement.Confidence = min(placement.Confidence, p.guess())
	}
	return placement
}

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
