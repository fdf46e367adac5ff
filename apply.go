package eigenpair

import (
	"cmp"
	"context"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/familiar"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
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
