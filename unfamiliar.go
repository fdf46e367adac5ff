package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/familiar"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const familiarityName = "familiarity"

// A gauged kind can say how strange its things are. The nodes of a plain graph have no such measure.
type gauged interface {
	// cells returns the columns of the things' rows, with the stored cells. Both are nil if things are no rows.
	cells(input *source) ([]columns.Column, []float32)
	// gauge sets all that does not come from the cells, for some stored things, each as if it were new.
	gauge(ctx context.Context, m *Model, g gauging) error
}

var _ = []gauged{groupsKind{}, featuresKind{}, tableKind{}, noiseKind{}, encoderKind{}}

// A gauging is one measurement of some stored things.
type gauging struct {
	*familiarity
	input       *source
	positions   []int32
	strangeness []familiar.Strangeness // one for each position
}

// An encoded kind measures distance among its samples' features.
type encoded interface {
	storedFeatures() dense.Matrix
}

// familiarity is what a model's things are usually like. It is found on first use. A model keeps it
// only where it must do without its input: beside a guarantee, and for apply.
type familiarity struct {
	limit     familiar.Strangeness
	ranges    familiar.Ranges     // empty unless things are rows
	ellipsoid *familiar.Ellipsoid // nil unless the kind is encoded
	// dropsRare means that the words which only one thing has are about to be dropped.
	dropsRare bool
}

type lazyFamiliarity struct {
	once  sync.Once
	found *familiarity
}

// gaugedSide returns the side whose things have a strangeness.
func (m *Model) gaugedSide() *collection { return cmp.Or(m.groups, m.items) }

// familiarity falls back on a general limit if the model's file was closed before its input was read.
func (m *Model) familiarity() *familiarity {
	if f := attached[*familiarity](m); f != nil {
		return f
	}
	lazy := &m.gaugedSide().lazy.familiarity
	lazy.once.Do(func() {
		var err error
		if lazy.found, err = m.findFamiliarity(false); err != nil {
			lazy.found = &familiarity{limit: familiar.General}
		}
	})
	return lazy.found
}

// findFamiliarity learns it from a sample of the stored things.
func (m *Model) findFamiliarity(dropsRare bool) (*familiarity, error) {
	f := &familiarity{limit: familiar.General, dropsRare: dropsRare}
	k, ok := m.kind.(gauged)
	if !ok || m.info.ForApply {
		return f, nil
	}
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	sample := familiar.Sample(m.gaugedSide().Count())
	if list, cells := k.cells(input); list != nil {
		f.ranges = familiar.FitRanges(list, cells, sample)
	}
	if k, ok := m.kind.(encoded); ok { // the limit comes from other samples than the ellipsoid
		f.ellipsoid = familiar.Fit(k.storedFeatures().SelectRows(sample[:(len(sample)+1)/2]))
		sample = sample[len(sample)/2:]
	}
	strangeness, err := f.measure(context.Background(), m, k, sample)
	if err != nil {
		return nil, err
	}
	f.limit = familiar.Limit(strangeness)
	return f, nil
}

// measure returns the strangeness of some stored things, each as if it were new.
func (f *familiarity) measure(ctx context.Context, m *Model, k gauged, at []int32) ([]familiar.Strangeness, error) {
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	g := gauging{f, input, at, make([]familiar.Strangeness, len(at))}
	if list, cells := k.cells(input); list != nil {
		for i, position := range at {
			f.ranges.Measure(&g.strangeness[i], cells[int(position)*len(list):][:len(list)])
		}
	}
	return g.strangeness, k.gauge(ctx, m, g)
}

// attachFamiliarity lets a model that no caller has yet tell unfamiliar things without its input.
func (m *Model) attachFamiliarity(dropsRare bool) error {
	if _, ok := m.kind.(gauged); !ok {
		return nil
	}
	f, err := m.findFamiliarity(dropsRare)
	if err != nil {
		return err
	}
	m.attach(f)
	return nil
}

// isUnfamiliar reports whether a new thing is unlike the stored ones, or touches only those that no label reaches.
func (m *Model) isUnfamiliar(on *collection, at location) bool {
	if p := attached[*attachedProbe](m); p.labels(on) && p.touchesOnlyUnreached(on, at.links) {
		return true
	}
	if at.cells != nil {
		m.familiarity().ranges.Measure(&at.strangeness, at.cells)
	}
	// Most messages are plainly familiar, and need no look at the stored ones.
	return at.strangeness.Exceeds(familiar.Least) && at.strangeness.Exceeds(m.familiarity().limit)
}

// strangeThings says which stored things of a side would be unfamiliar if they were new.
func (m *Model) strangeThings(ctx context.Context, on *collection) ([]bool, error) {
	strange := make([]bool, len(on.IDs))
	k, ok := m.kind.(gauged)
	if !ok || on != m.gaugedSide() {
		return strange, nil
	}
	all := make([]int32, len(on.IDs))
	for i := range all {
		all[i] = int32(i)
	}
	f := m.familiarity()
	strangeness, err := f.measure(ctx, m, k, all)
	for i, s := range strangeness {
		strange[i] = s.Exceeds(f.limit)
	}
	return strange, err
}

func (*familiarity) name() string { return familiarityName }

func (*familiarity) describe(*Info) {}

// familiarityMetadata is what a model file says of its familiarity, beside the tensors.
type familiarityMetadata struct {
	Limit   familiar.Strangeness `json:"limit"`
	Columns int                  `json:"columns"` // of familiarity.ranges
}

func (f *familiarity) save(_ *Model, w *modelfile.Writer) {
	w.JSON(familiarityName, familiarityMetadata{f.limit, f.ranges.Cols})
	if f.ranges.Cols > 0 {
		w.Matrix("familiarity.ranges", f.ranges.Matrix)
	}
	if f.ellipsoid != nil {
		w.Matrix("familiarity.center", f.ellipsoid.Center)
		w.Matrix("familiarity.whitening", f.ellipsoid.Whitening)
	}
}

func loadFamiliarity(m *Model, r *modelfile.Reader) attachment {
	var stored familiarityMetadata
	r.JSON(familiarityName, &stored)
	f := &familiarity{limit: stored.Limit}
	if stored.Columns > 0 {
		f.ranges.Matrix = r.Matrix("familiarity.ranges", 2, stored.Columns)
	}
	if _, ok := m.kind.(encoded); ok {
		width := m.kind.probeWidth(m, reading{Layer: LayerBackbone, Ensemble: 1})
		f.ellipsoid = &familiar.Ellipsoid{
			Center:    r.Matrix("familiarity.center", 1, width),
			Whitening: r.Matrix("familiarity.whitening", width, width),
		}
	}
	return f
}

func (groupsKind) cells(*source) ([]columns.Column, []float32) { return nil, nil }

func (groupsKind) gauge(_ context.Context, m *Model, g gauging) error {
	g.setUnknown(familiar.OfStored(g.input.entries, m.groups.Count(), m.items.Count(), g.dropsRare))
	return nil
}

// setUnknown takes that of every stored thing.
func (g gauging) setUnknown(unknown []float32) {
	for i, position := range g.positions {
		g.strangeness[i].Unknown = unknown[position]
	}
}

// unknownShare measures the distinct ids of some links that a side lacks.
func (c *collection) unknownShare(links []Link) float32 {
	ids := make([]string, len(links))
	for i, link := range links {
		ids[i] = link.ID
	}
	slices.Sort(ids)
	positions, unknown := c.Positions(slices.Compact(ids))
	return familiar.Unknown(len(unknown), len(positions))
}

func (k featuresKind) cells(input *source) ([]columns.Column, []float32) {
	if k.Encoding == nil {
		return nil, nil
	}
	return k.Encoding.Columns, input.features.Cells
}

func (k featuresKind) gauge(_ context.Context, m *Model, g gauging) error {
	if k.Encoding == nil {
		g.setUnknown(familiar.OfStored(g.input.features.Counts, m.info.Items, k.Width(), g.dropsRare))
	}
	return nil
}

func (t tabular) cells(input *source) ([]columns.Column, []float32) {
	return t.encoding.Columns, input.cells
}

// gauge goes by the nearest rows that the model's pairs name.
func (k tableKind) gauge(_ context.Context, m *Model, g gauging) error {
	points := m.items.Repeats.Distinct(k.encoding.Encode(g.input.cells))
	nearest := make([][]int32, points.Rows) // nil for a vertex that is not asked about
	for _, position := range g.positions {
		nearest[m.items.VertexOf(int(position))] = make([]int32, 0, m.info.Neighbors)
	}
	for i, x := range g.input.entries.Row {
		if nearest[x] != nil && len(nearest[x]) < m.info.Neighbors {
			nearest[x] = append(nearest[x], g.input.entries.Col[i])
		}
	}
	parallel.For(len(g.positions), 1024, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			x := m.items.VertexOf(int(g.positions[i]))
			g.strangeness[i].Distance = familiar.MeanDistance(points.Row(x), points, nearest[x])
		}
	})
	return nil
}

// distance returns the mean one of a point from its nearest rows, given one more than count. It leaves out
// a row that equals the point, since broken rows often repeat.
func (s *rowSearch) distance(point []float32, nearest []int32, count int) float32 {
	if slices.Equal(point, s.points.Row(int(nearest[0]))) {
		nearest = nearest[1:]
	}
	return familiar.MeanDistance(point, s.points, nearest[:min(len(nearest), count)])
}

func (k noiseKind) gauge(ctx context.Context, m *Model, g gauging) error {
	search, err := k.search()
	if err != nil {
		return err
	}
	vertices := make([]int32, len(g.positions))
	for i, position := range g.positions {
		vertices[i] = m.groups.Repeats.Vertex[position]
	}
	distances, err := k.distances(ctx, search.points.SelectRows(vertices), nil)
	g.setDistances(distances)
	return err
}

// setDistances takes one for each position.
func (g gauging) setDistances(distances []float32) {
	for i, distance := range distances {
		g.strangeness[i].Distance = distance
	}
}

// distances returns that of each point from the stored rows.
func (k noiseKind) distances(ctx context.Context, points dense.Matrix, p Progress) ([]float32, error) {
	search, err := k.search()
	if err != nil {
		return nil, err
	}
	found, err := search.QueryAll(ctx, points, defaultNeighbors+1, p.of("finding nearest rows"))
	if err != nil {
		return nil, err
	}
	distances := make([]float32, points.Rows)
	parallel.Each(points.Rows, func(_, i int) {
		distances[i] = search.distance(points.Row(i), found.Index[i*found.Count:][:found.Count], defaultNeighbors)
	})
	return distances, nil
}

func (k encoderKind) storedFeatures() dense.Matrix { return k.Features }

func (k encoderKind) cells(input *source) ([]columns.Column, []float32) {
	return k.columns(), input.cells
}

func (k encoderKind) gauge(_ context.Context, _ *Model, g gauging) error {
	g.setDistances(g.ellipsoid.Distances(k.Features.SelectRows(g.positions)))
	return nil
}

// unreachedItems returns, in order, the vertices of a graph of pairs that no path joins to a label.
func (j *probeJob) unreachedItems() (unreached []int32) {
	for x, reached := range j.reached {
		if !reached && j.model.groups == nil {
			unreached = append(unreached, int32(x))
		}
	}
	return unreached
}

// touchesOnlyUnreached reports whether no label reaches any of the linked items.
func (p *attachedProbe) touchesOnlyUnreached(on *collection, links []spectral.Link) bool {
	isReached := func(link spectral.Link) bool {
		_, found := slices.BinarySearch(p.unreached, int32(on.VertexOf(link.Position)))
		return !found
	}
	return len(links) > 0 && !slices.ContainsFunc(links, isReached)
}

// guess is the confidence of a label for which there is no evidence.
func (p *attachedProbe) guess() float32 { return 1 / float32(len(p.classes)) }
