package eigenpair

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/familiar"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const familiarityName = "familiarity"

// A gauged kind can say how strange its rows, images or groups are. The nodes of a graph have no such measure.
type gauged interface {
	// strangeness measures some stored things, each as if it were new.
	strangeness(ctx context.Context, m *Model, f *familiarity, positions []int32) ([]familiar.Strangeness, error)
}

// An encoded kind measures distance among its samples' features.
type encoded interface {
	storedFeatures() dense.Matrix
}

// familiarity is what a model's things are usually like. It is found on first use. A model keeps it
// only where it must do without its input: beside a guarantee, and for apply.
type familiarity struct {
	limit     familiar.Strangeness
	ellipsoid *familiar.Ellipsoid // nil unless the kind is encoded
	// dropsRare means that the words of only one message are about to be dropped.
	dropsRare bool
}

type lazyFamiliarity struct {
	once  sync.Once
	found *familiarity
}

// gaugedSide returns the side whose things have a strangeness.
func (m *Model) gaugedSide() *collection { return cmp.Or(m.groups, m.items) }

// familiarity falls back on general limits if the model's file was closed before its input was read.
func (m *Model) familiarity() *familiarity {
	if f := attached[*familiarity](m); f != nil {
		return f
	}
	lazy := &m.gaugedSide().lazy.familiarity
	lazy.once.Do(func() {
		lazy.found = &familiarity{}
		if lazy.found.measure(m) != nil {
			lazy.found.limit = familiar.Strangeness{Distance: math.MaxFloat32, Unknown: familiar.Least.Unknown}
		}
	})
	return lazy.found
}

// measure sets the limit from a sample of the stored things.
func (f *familiarity) measure(m *Model) error {
	k, ok := m.kind.(gauged)
	sample := familiar.Sample(m.gaugedSide().Count())
	if !ok || len(sample) == 0 {
		f.limit = familiar.Strangeness{Distance: math.MaxFloat32, Unknown: 1}
		return nil
	}
	if k, ok := m.kind.(encoded); ok {
		f.ellipsoid = familiar.Fit(k.storedFeatures().SelectRows(sample[:(len(sample)+1)/2]))
		sample = sample[len(sample)/2:]
	}
	strangeness, err := k.strangeness(context.Background(), m, f, sample)
	if err == nil {
		f.limit = familiar.Limit(strangeness)
	}
	return err
}

// withFamiliarity returns a copy of the model that tells unfamiliar things without its input.
func (m *Model) withFamiliarity(dropsRare bool) (*Model, error) {
	if _, ok := m.kind.(gauged); !ok {
		return new(*m), nil
	}
	f := &familiarity{dropsRare: dropsRare}
	err := f.measure(m)
	return m.with(f), err
}

// isUnfamiliar reports whether a new thing is unlike the stored ones, or touches only those that no label reaches.
func (m *Model) isUnfamiliar(on *collection, at location) bool {
	if p := attached[*attachedProbe](m); p.labels(on) && p.touchesOnlyUnreached(on, at.links) {
		return true
	}
	return at.strangeness.Exceeds(familiar.Least) && at.strangeness.Exceeds(m.familiarity().limit)
}

// strangeThings says which stored things of a side would be unfamiliar if they were new. Keys may be nil.
func (m *Model) strangeThings(ctx context.Context, on *collection, keys []uint64) ([]bool, error) {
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
	strangeness, err := k.strangeness(ctx, m, f, all)
	copies := map[uint64]int{}
	for _, key := range keys {
		copies[key]++
	}
	for i, s := range strangeness {
		if keys != nil && f.ellipsoid == nil && copies[keys[i]] > 1 {
			s.Distance = 0 // as for a new row that equals a stored one
		}
		strange[i] = s.Exceeds(f.limit)
	}
	return strange, err
}

func (*familiarity) name() string { return familiarityName }

func (*familiarity) describe(*Info) {}

func (f *familiarity) save(_ *Model, w *modelfile.Writer) {
	w.JSON(familiarityName, f.limit)
	if f.ellipsoid != nil {
		w.Matrix("familiarity.center", f.ellipsoid.Center)
		w.Matrix("familiarity.whitening", f.ellipsoid.Whitening)
	}
}

func loadFamiliarity(m *Model, r *modelfile.Reader) attachment {
	f := &familiarity{}
	r.JSON(familiarityName, &f.limit)
	if _, ok := m.kind.(encoded); ok {
		width := m.kind.probeWidth(m, reading{Layer: LayerBackbone, Ensemble: 1})
		f.ellipsoid = &familiar.Ellipsoid{
			Center:    r.Matrix("familiarity.center", 1, width),
			Whitening: r.Matrix("familiarity.whitening", width, width),
		}
	}
	return f
}

// strangeness counts a word as known if another message has it, or two others if rare words are dropped.
func (groupsKind) strangeness(
	_ context.Context, m *Model, f *familiarity, positions []int32,
) ([]familiar.Strangeness, error) {
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	holders := familiar.Holders(input.entries, m.items.Count())
	isKnown := func(item int32) bool { return holders[item] > 2 || holders[item] == 2 && !f.dropsRare }
	unknown := familiar.OfGroups(input.entries, m.groups.Count(), isKnown)
	strangeness := make([]familiar.Strangeness, len(positions))
	for i, position := range positions {
		strangeness[i].Unknown = unknown[position]
	}
	return strangeness, nil
}

// strangeness goes by the nearest rows that the model's pairs name.
func (k tableKind) strangeness(
	_ context.Context, m *Model, _ *familiarity, positions []int32,
) ([]familiar.Strangeness, error) {
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	points := m.items.Repeats.Distinct(k.encoding.Encode(input.cells))
	nearest := make([][]int32, points.Rows) // nil for a vertex that is not asked about
	for _, position := range positions {
		nearest[m.items.VertexOf(int(position))] = make([]int32, 0, m.info.Neighbors)
	}
	for i, x := range input.entries.Row {
		if nearest[x] != nil && len(nearest[x]) < m.info.Neighbors {
			nearest[x] = append(nearest[x], input.entries.Col[i])
		}
	}
	strangeness, err := m.missingCells(len(k.encoding.Columns), positions)
	parallel.For(len(strangeness), 1024, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			x := m.items.VertexOf(int(positions[i]))
			strangeness[i].Distance = familiar.MeanDistance(points.Row(x), points, nearest[x])
		}
	})
	return strangeness, err
}

func (k noiseKind) strangeness(
	ctx context.Context, m *Model, _ *familiarity, positions []int32,
) ([]familiar.Strangeness, error) {
	search, err := k.search()
	if err != nil {
		return nil, err
	}
	vertices := make([]int32, len(positions))
	for i, position := range positions {
		vertices[i] = m.groups.Repeats.Vertex[position]
	}
	points := search.points.SelectRows(vertices)
	found, err := search.QueryAll(ctx, points, defaultNeighbors+1, Progress(nil).of(""))
	if err != nil {
		return nil, err
	}
	strangeness, err := m.missingCells(len(k.encoding.Columns), positions)
	for i := range strangeness {
		others := found.Index[i*found.Count:][1:found.Count]
		strangeness[i].Distance = familiar.MeanDistance(points.Row(i), search.points, others)
	}
	return strangeness, err
}

func (k encoderKind) storedFeatures() dense.Matrix { return k.Features }

func (k encoderKind) strangeness(
	_ context.Context, m *Model, f *familiarity, positions []int32,
) ([]familiar.Strangeness, error) {
	strangeness, err := m.missingCells(len(k.columns()), positions)
	if err != nil {
		return nil, err
	}
	for i, distance := range f.ellipsoid.Distances(k.Features.SelectRows(positions)) {
		strangeness[i].Distance = distance
	}
	return strangeness, nil
}

// missingCells starts the strangeness of some stored rows. The width is 0 if the model holds no cells.
func (m *Model) missingCells(width int, positions []int32) ([]familiar.Strangeness, error) {
	strangeness := make([]familiar.Strangeness, len(positions))
	if width == 0 {
		return strangeness, nil
	}
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	for i, position := range positions {
		strangeness[i].Unknown = familiar.OfCells(input.cells[int(position)*width:][:width])
	}
	return strangeness, nil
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

// distances returns that of each new point from the stored rows.
func (k noiseKind) distances(ctx context.Context, points dense.Matrix, p Progress) ([]float32, error) {
	search, err := k.search()
	if err != nil {
		return nil, err
	}
	found, err := search.QueryAll(ctx, points, defaultNeighbors, p.of("finding nearest rows"))
	if err != nil {
		return nil, err
	}
	distances := make([]float32, points.Rows)
	parallel.Each(points.Rows, func(_, i int) {
		distances[i] = search.distance(points.Row(i), found.Index[i*found.Count:][:found.Count])
	})
	return distances, nil
}

// distances returns that of each new sample from the stored ones, given their features.
func (encoderKind) distances(m *Model, features dense.Matrix) []float32 {
	if ellipsoid := m.familiarity().ellipsoid; ellipsoid != nil {
		return ellipsoid.Distances(features)
	}
	return make([]float32, features.Rows)
}

// distance returns the mean one of a new point from its nearest rows, or 0 if it equals the first of those.
func (s *rowSearch) distance(point []float32, nearest []int32) float32 {
	if slices.Equal(point, s.points.Row(int(nearest[0]))) {
		return 0
	}
	return familiar.MeanDistance(point, s.points, nearest)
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
