package eigenpair

import (
	"cmp"
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/modelfile"
)

// A kind is all that differs between models. It is chosen once, when a model is made or loaded. The
// kinds are pairsKind, featuresKind, groupsKind, countsKind, tableKind, noiseKind and encoderKind.
//
// Models that differ only in their attachments share a kind, so each method is given its model.
// An ability that few kinds have is a small interface of its own, beside the verb that asks for it.
type kind interface {
	// collection returns the side that is named, or else the one that this kind is about.
	collection(m *Model, side Side) (*collection, error)
	// columns returns those that new rows must have, or nil if the model takes no rows.
	columns() []columns.Column
	// units returns the vectors whose dot products Similar uses.
	units(m *Model, on *collection) dense.Matrix
	// clusterable returns a model of the same things that has a graph, and eigenfunctions for vectors.
	clusterable(ctx context.Context, m *Model, k int, seed uint64) (*Model, error)

	// keys returns a key for each thing, which equal things share, or nil if all are distinct.
	keys(m *Model, on *collection) ([]uint64, error)
	// refuseLeak rejects labels that the model's input holds.
	refuseLeak(m *Model, l *labelling) error
	// learnFrom returns what a probe of one side learns from.
	learnFrom(ctx context.Context, m *Model, on *collection, options ProbeOptions) (*probeInput, error)
	// probeWidth returns the number of columns that a stored probe reads, or 0 if it cannot be this model's.
	probeWidth(m *Model, r reading) int

	certify(ctx context.Context, m *Model, list []Label, options CertifyOptions) (*Certificate, error)
	// place prepares new things, for the side on.
	place(ctx context.Context, m *Model, on *collection, input Input, options ApplyOptions) (*batch, error)

	// save writes all but the model's info and its attachments.
	save(m *Model, w *modelfile.Writer, input *source)
	// loadSource reads the part of that which loading leaves for later.
	loadSource(m *Model, r *modelfile.Reader) *source
}

// embedded is what the kinds from Embed share. Each overrides what it does otherwise.
type embedded struct{}

func (embedded) collection(m *Model, side Side) (*collection, error) { return m.side(side) }

func (embedded) columns() []columns.Column { return nil }

func (embedded) units(m *Model, on *collection) dense.Matrix { return m.spectrum().Units(on.Vectors) }

func (embedded) clusterable(_ context.Context, m *Model, _ int, _ uint64) (*Model, error) {
	return m, nil
}

func (embedded) keys(*Model, *collection) ([]uint64, error) { return nil, nil }

func (embedded) refuseLeak(*Model, *labelling) error { return nil }

func (embedded) learnFrom(_ context.Context, m *Model, on *collection, options ProbeOptions) (*probeInput, error) {
	if options.Ensemble > 0 || options.Data != nil {
		return nil, fault.Errorf("`Ensemble` and `Data` are for a model from train; " +
			"those from embed already average over groups, and smooth along pairs")
	}
	input := &probeInput{
		vectors:   on.VertexVectors(),
		variances: m.spectrum().NonZero(),
		islands:   m.info.Components > 1,
	}
	if m.groups == nil {
		input.along = m.plainPairs
	}
	return input, nil
}

func (embedded) probeWidth(m *Model, r reading) int {
	if r != (reading{}) {
		return 0
	}
	return m.info.K
}

func (embedded) certify(ctx context.Context, m *Model, list []Label, options CertifyOptions) (*Certificate, error) {
	c, err := certifyGraph(ctx, m, list, options)
	if err != nil {
		return nil, err
	}
	return c.Certificate, nil
}

func (embedded) save(m *Model, w *modelfile.Writer, input *source) {
	w.Nodes("", m.items.Nodes)
	w.Entries(input.entries)
	if m.groups != nil {
		w.Nodes(groupsPrefix, m.groups.Nodes)
	}
}

func (embedded) loadSource(m *Model, r *modelfile.Reader) *source {
	firstEnds := cmp.Or(m.groups, m.items)
	return &source{entries: r.Entries(m.info.Pairs, firstEnds.Vertices(), m.items.Vertices())}
}

// An attachment is what a later command adds to a model, such as a probe. Each saves and loads itself.
type attachment interface {
	// name is that under which a model file lists it. A model has at most one of each name.
	name() string
	describe(info *Info)
	save(m *Model, w *modelfile.Writer)
}

// attachmentLoaders has the function that reads each attachment, into a model that has the earlier ones.
var attachmentLoaders = map[string]func(m *Model, r *modelfile.Reader) attachment{
	alignmentName:   loadAlignment,
	familiarityName: loadFamiliarity,
	landingName:     loadLanding,
	probeName:       loadProbe,
	sparesName:      loadSpares,
	tuningName:      loadTuning,
}

// attached returns a model's attachment of a pointer type, or nil.
func attached[T attachment](m *Model) (found T) {
	for _, a := range m.attachments {
		if found, ok := a.(T); ok {
			return found
		}
	}
	return found
}

// with returns the model with an attachment, in place of any other of its name.
func (m *Model) with(a attachment) *Model {
	other := *m
	other.attach(a)
	return &other
}

// attach is with, in place, for a model that no caller has yet.
func (m *Model) attach(a attachment) {
	sameName := func(earlier attachment) bool { return earlier.name() == a.name() }
	m.attachments = append(slices.DeleteFunc(slices.Clone(m.attachments), sameName), a)
}
