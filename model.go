package eigenpair

import (
	"maps"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/joint"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// Model is an embedding with the graph that it came from, or a trained encoder with the
// features of its samples, and perhaps a probe. It never changes, and its methods may be
// called from many goroutines.
type Model struct {
	info          Info
	items, groups *collection // groups is nil if the model has one side
	kind          kind
	attachments   []attachment
	dialect       Dialect

	// The large parts that few calls need are loaded, or built, on first use.
	source    func() (*source, error)
	graph     func() (*graph.Graph, error) // on the items
	extension func() spectral.Extension

	earlier   *spectral.Earlier // what an unsolved model starts from, or nil
	job       *ranks.Job        // nil unless the model is one rank's shard; its Info is that of the whole
	closeFile func() error      // nil unless the model was loaded
}

// source is the input, as far as the ids do not already hold it.
type source struct {
	entries  graph.Entries
	cells    []float32   // a table's values
	features *joint.Data // nil unless the items of pairs have any
	times    []float64   // of groups' entries, or nil
}

// Info describes a model and how it was made. Of a trained model, K is the head's outputs,
// Eigenvalues are their Ritz values, Loss is that after the best linear map, and what
// concerns the solver or a graph that it lacks is meaningless.
type Info struct {
	Kind        Kind    `json:"kind"`
	Items       int     `json:"items"`
	Groups      int     `json:"groups"`
	Pairs       int     `json:"pairs"` // rows of the input; for groups, memberships
	TotalWeight float64 `json:"total_weight"`
	Components  int     `json:"components"` // before teleport

	K           int     `json:"k"`
	Teleport    float64 `json:"teleport"`
	Tolerance   float64 `json:"tolerance"`
	Seed        uint64  `json:"seed"`
	Neighbors   int     `json:"neighbors"` // 0 unless nearest rows or items were paired
	Standardize bool    `json:"standardize"`
	// Recall is the share of true nearest rows that an approximate search found on a
	// sample. It is not known where the search was exact or there was none.
	Recall    Figure `json:"recall"`
	AlignedOn int    `json:"aligned_on"` // the number of ids that the alignment was fitted on

	Eigenvalues []float64 `json:"eigenvalues"` // descending, from 1
	MaxResidual float64   `json:"max_residual"`
	Loss        float64   `json:"loss"`
	Notes       []string  `json:"notes"` // what the user should know about this embedding

	// Tags are the user's own record, such as the version of the data. See [Model.WithTags].
	Tags map[string]string `json:"tags,omitempty"`

	ForApply bool          `json:"for_apply,omitempty"` // whether the model holds only what apply needs
	Probe    *ProbeInfo    `json:"probe"`               // nil if the model has none
	Training *Training     `json:"training,omitempty"`  // nil unless the model was trained
	Noise    *Noise        `json:"noise,omitempty"`     // nil unless it was embedded with noise
	Features *FeaturesInfo `json:"features,omitempty"`  // nil unless its pairs came with features

	Timed       bool             `json:"timed,omitempty"`       // whether each entry has a time
	Recommender *RecommenderInfo `json:"recommender,omitempty"` // nil unless recommendations are tuned
}

// ProbeInfo describes the classifier that a model includes.
type ProbeInfo struct {
	On       Side     `json:"on"`
	Classes  []string `json:"classes"`
	Smoothed bool     `json:"smoothed"` // whether the labels of nearby items count
	Features bool     `json:"features"` // whether a thing's own features do
	// MultiLabel is whether a thing can have several classes.
	MultiLabel bool `json:"multi_label,omitempty"`
	// Layer and Ensemble say what the probe of a trained model reads.
	Layer    Layer `json:"layer,omitempty"`
	Ensemble int   `json:"ensemble,omitempty"`
	// Guarantee is the rule by which Apply accepts labels, or nil.
	Guarantee *Promise `json:"guarantee,omitempty"`
}

// Info describes the model.
func (m *Model) Info() Info {
	info := m.info
	info.Eigenvalues = slices.Clone(info.Eigenvalues)
	info.Notes = slices.Clone(info.Notes)
	info.Tags = maps.Clone(info.Tags)
	info.Noise = info.Noise.clone()
	if info.Features != nil {
		info.Features = new(*info.Features)
	}
	info.Training = info.Training.clone()
	for _, a := range m.attachments {
		a.describe(&info)
	}
	return info
}

// WithTags returns the model with these tags beside its others. They are saved with it, and mean nothing to it.
func (m *Model) WithTags(tags map[string]string) *Model {
	other := *m
	other.info.Tags = map[string]string{}
	maps.Copy(other.info.Tags, m.info.Tags)
	maps.Copy(other.info.Tags, tags)
	return &other
}

// Columns returns the columns of the model's table, or nil if it was not made from
// one. They are what package dataset needs to read new rows.
func (m *Model) Columns() []Column {
	var list []Column
	for _, column := range m.kind.columns() {
		list = append(list, Column(column))
	}
	return list
}

// Dialect returns how the model's data was read. Package dataset needs it to read new data alike.
func (m *Model) Dialect() Dialect { return m.dialect }

// Preload reads the graph and the rows now, where [Load] leaves them for the first call that needs them, and releases
// the file. A service calls it so that its model goes on working if the file is then written over.
func (m *Model) Preload() (err error) {
	defer publish(&err)
	_, err = m.source()
	return err
}

// Close releases the file that [Load] keeps open. After it, a call that needs the stored graph or
// rows fails, unless an earlier call has read them. Models that come from this one share its file.
func (m *Model) Close() error {
	if m.closeFile == nil {
		return nil
	}
	return m.closeFile()
}

func (m *Model) world() *ranks.World { return m.job.World() }

func (m *Model) notes() *fault.Notes { return (*fault.Notes)(&m.info.Notes) }

func (m *Model) spectrum() spectral.Spectrum {
	return spectral.Spectrum{Values: m.info.Eigenvalues, Tolerance: m.info.Tolerance}
}

// setVectors gives the model's sides their solved nodes. Groups is nil if the model has none.
func (m *Model) setVectors(items, groups *spectral.Nodes) {
	m.items = m.items.with(items)
	if groups != nil {
		m.groups = m.groups.with(groups)
	}
	m.setLanding(func() spectral.Landing { return spectral.NewLanding(items, groups) })
}

// setLanding lets the model place new things, given where teleport leads.
func (m *Model) setLanding(landing func() spectral.Landing) {
	m.extension = sync.OnceValue(func() spectral.Extension {
		return spectral.Extension{
			Spectrum:    m.spectrum(),
			Landing:     landing(),
			Teleport:    m.info.Teleport,
			TotalWeight: m.info.TotalWeight,
		}
	})
}

// withVectors returns a model of the same graph with other vectors. Groups is nil if it has none.
func (m *Model) withVectors(eigenvalues []float64, items, groups *spectral.Nodes) *Model {
	other := *m
	other.info.K = items.Vectors.Cols
	other.info.Eigenvalues = eigenvalues
	other.setVectors(items, groups)
	return &other
}

// setInput records the input and its size. It drops the weights if they are all 1.
func (m *Model) setInput(input source) {
	w := m.world()
	total := 0.0
	for _, weight := range input.entries.Weights {
		total += float64(weight)
	}
	m.info.Pairs = ranks.Total(w, len(input.entries.Row))
	m.info.TotalWeight = ranks.Total(w, total)
	if !ranks.Any(w, slices.ContainsFunc(input.entries.Weights, func(weight float32) bool { return weight != 1 })) {
		input.entries.Weights = nil
		m.info.TotalWeight = float64(m.info.Pairs)
	}
	m.setSource(func() (*source, error) { return &input, nil })
}

// setSource makes the input, and the graph, available through load.
func (m *Model) setSource(load func() (*source, error)) {
	m.source = sync.OnceValues(load)
	m.graph = sync.OnceValues(func() (*graph.Graph, error) { return m.newGraph(m.info.Teleport) })
}

// A grapher is a kind whose graph has more than its input's entries.
type grapher interface {
	newGraph(m *Model, input *source, teleport float64) *graph.Graph
}

// newGraph returns the graph on the items, with any teleport.
func (m *Model) newGraph(teleport float64) (*graph.Graph, error) {
	if m.info.Pairs == 0 {
		return nil, fault.Errorf("a model that was trained without `Pairs` has no graph")
	}
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	if k, ok := m.kind.(grapher); ok {
		return k.newGraph(m, source, teleport), nil
	}
	return spectral.NewGraph(m.items.Nodes, m.groups.nodes(), source.entries, teleport), nil
}

// graphOn returns the graph whose vertices are a collection's.
func (m *Model) graphOn(c *collection) (*graph.Graph, error) {
	g, err := m.graph()
	if err != nil {
		return nil, err
	}
	return c.sideOf(g), nil
}

// fingerprint tells apart the graphs that questions or a checkpoint may come from.
func (m *Model) fingerprint(on *collection) (uint32, error) {
	source, err := m.source()
	if err != nil {
		return 0, err
	}
	return spectral.Fingerprint(m.world(), source.entries, string(on.side), m.info.Teleport), nil
}
