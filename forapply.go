package eigenpair

import (
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const landingName = "landing"

var errForApply = fault.Errorf("this model was exported with `ForApply`, and holds only what apply needs: " +
	"use the model that it came from")

// A reducer is a kind that can place new things without its input.
type reducer interface {
	// reduce drops the input from a copy of a model. It returns why that cannot be, if so.
	reduce(m *Model) error
}

// ForApply returns a model that can be handed on without the data that it was made from. It holds no
// rows, groups or graph, and no word or feature that only one message or row has. It serves [Model.Apply] and its
// like, and the export of any items that it keeps. A model that cannot do without its rows is refused.
func (m *Model) ForApply() (_ *Model, err error) {
	defer publish(&err)
	if m.info.ForApply {
		return m, nil
	}
	k, ok := m.kind.(reducer)
	if !ok {
		return nil, fault.Errorf("this model places a new row or image by comparing it with the stored ones, " +
			"so it cannot do without them; a model from train can")
	}
	reduced := new(*m)
	reduced.attachments = slices.DeleteFunc(slices.Clone(m.attachments), func(a attachment) bool {
		return a.name() == tuningName || a.name() == sparesName
	})
	if err := k.reduce(reduced); err != nil {
		return nil, err
	}
	reduced.info.ForApply = true
	reduced.info.Notes = []string{} // some name ids
	reduced.info.Timed = false
	reduced.closeFile = nil
	reduced.dropInput()
	return reduced, nil
}

// dropInput leaves the model with an empty source, and refuses the verbs that would need more.
func (m *Model) dropInput() {
	m.source = func() (*source, error) { return &source{}, nil }
	m.graph = func() (*graph.Graph, error) { return nil, errForApply }
	for _, c := range []**collection{&m.items, &m.groups} {
		if *c != nil {
			*c = (*c).with((*c).Nodes)
			(*c).refusal = errForApply
		}
	}
}

// A storedLanding keeps where teleport leads, once the vectors that it is the mean of are gone.
type storedLanding spectral.Landing

func (*storedLanding) name() string { return landingName }

func (*storedLanding) describe(*Info) {}

func (l *storedLanding) save(_ *Model, w *modelfile.Writer) { w.JSON(landingName, l) }

func loadLanding(m *Model, r *modelfile.Reader) attachment {
	landing := &storedLanding{}
	r.JSON(landingName, landing)
	k := m.info.K
	r.Require(landing.Vertices > 0 && len(landing.ItemMean) == k && len(landing.GroupMean) == k, landingName)
	m.setLanding(func() spectral.Landing { return spectral.Landing(*landing) })
	return landing
}

// reduce keeps the items, to which new ones are linked.
func (pairsKind) reduce(*Model) error { return nil }

func (k groupsKind) reduce(m *Model) error { return k.dropGroups(m, k.isText) }

func (k countsKind) reduce(m *Model) error { return k.dropGroups(m, true) }

// dropGroups may also drop the items that only one group has, which would give that group away.
func (k groupsKind) dropGroups(m *Model, dropsRare bool) error {
	if k.named && attached[*attachedProbe](m).labels(m.items) {
		return fault.Errorf("this model's probe labels items, and a new item is placed from the stored groups " +
			"that hold it, so the model cannot do without them")
	}
	if err := m.attachFamiliarity(dropsRare); err != nil {
		return err
	}
	m.attach(new(storedLanding(m.extension().Landing)))
	if dropsRare {
		if err := m.dropRareItems(); err != nil {
			return err
		}
	} else {
		m.shareProbe(nil)
	}
	m.groups = m.groups.with(spectral.NewNodes(nil))
	return nil
}

// dropRareItems keeps the words or features that two groups have, equal groups counted once.
func (m *Model) dropRareItems() error {
	input, err := m.source()
	if err != nil {
		return err
	}
	kept := equal.InTwoGroups(input.entries, m.groups.Count(), m.items.Count())
	if len(kept) == 0 {
		return fault.Errorf("no word or feature is in two messages or rows, so nothing would be left")
	}
	// A model of format 1 has its words in order of appearance.
	slices.SortFunc(kept, func(a, b int32) int { return strings.Compare(m.items.IDs[a], m.items.IDs[b]) })
	m.items = m.items.with(m.items.Select(kept))
	m.info.Items = len(kept)
	m.shareProbe(kept)
	return nil
}

func (k encoderKind) reduce(m *Model) error {
	p := attached[*attachedProbe](m)
	if p != nil && p.Ensemble > 1 && !k.paired && k.Augment.Swap > 0 {
		return fault.Errorf("this model's probe averages over views that take cells from the stored rows, " +
			"so it cannot do without them: probe again with `Ensemble: 1`")
	}
	if err := m.attachFamiliarity(false); err != nil {
		return err
	}
	k.Encoder = k.WithoutSamples()
	m.kind = k
	m.items = m.items.with(spectral.NewNodes(nil))
	return nil
}
