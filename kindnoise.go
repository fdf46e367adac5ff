package eigenpair

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/posterior"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const (
	defaultViews, maxViews = 8, 4096
	// maxPixels keeps an image's columns within a model file's header.
	maxPixels = 1 << 18
	// negligible is a fraction of a function's variance that is next to none.
	negligible = 0.01
)

// Noise describes the graph of a model that was made with [EmbedOptions.Noise]. Its groups
// are the rows or images, and its items their noisy views. docs/noise.md gives the formulas.
type Noise struct {
	Sigma float64 `json:"sigma"`
	Views int     `json:"views"` // of each row
	Shape *Shape  `json:"shape"` // of the images; nil for a table
	// DroppedMass is the mean fraction of a view's posterior that was left out as negligible.
	// ThinnedMass lay on unlikely rows, and a random few of them carry it. That raises small
	// eigenvalues and lowers α.
	DroppedMass float64 `json:"dropped_mass"`
	ThinnedMass float64 `json:"thinned_mass"`
	// DensityRatio is the largest W[x,x']/(w_x·w_x') among the views, which the paper's
	// Assumption F.1 wants bounded. It is that of the posteriors before thinning.
	DensityRatio float64 `json:"density_ratio"`
}

func (n *Noise) clone() *Noise {
	if n == nil {
		return nil
	}
	other := *n
	if n.Shape != nil {
		other.Shape = new(*n.Shape)
	}
	return &other
}

func (n *Noise) check() error {
	switch {
	case !(n.Sigma > 0 && n.Sigma <= math.MaxFloat32):
		return fault.Errorf("`Noise` is %g; it must be positive and finite", n.Sigma)
	case n.Views < 1 || n.Views > maxViews:
		return fault.Errorf("`Views` is %d; it must be from 1 to %d", n.Views, maxViews)
	}
	return nil
}

// noiseKind is a graph whose groups are rows or images, and whose items are noisy views of those.
// A view belongs to each row by its posterior.
type noiseKind struct {
	tabular
	shape   *Shape // nil for a table
	mixture func() (*posterior.Mixture, error)
}

var errViews = fault.Errorf("under `Noise` the items are views, which only export and apply take: leave out `On`")

func (m *Model) setNoise(views, rows *spectral.Nodes, encoding *columns.Encoding) noiseKind {
	k := noiseKind{tabular: newTabular(m, encoding, rows.Repeats), shape: m.info.Noise.Shape}
	k.mixture = sync.OnceValues(func() (*posterior.Mixture, error) {
		search, err := k.search()
		if err != nil {
			return nil, err
		}
		return newMixture(rows, search.points, m.info.Noise.Sigma)
	})
	m.kind = k
	m.items = newCollection(SideItems, views, labels.ByRow)
	m.items.refusal = errViews
	m.groups = newCollection(SideGroups, rows, labels.ByRow)
	return k
}

// newMixture returns some rows under noise, given the distinct ones as points.
func newMixture(rows *spectral.Nodes, points dense.Matrix, sigma float64) (*posterior.Mixture, error) {
	mixture, err := posterior.New(points, rows.Repeats.Vertex, sigma)
	if far, ok := errors.AsType[*posterior.RadiusError](err); ok {
		id := rows.IDs[rows.FirstAt(far.Point)]
		return nil, fault.Limitf("the row %q lies %.3g times `Noise` from the mean, and the limit is %g: "+
			"raise `Noise`, or look for a wild value", id, far.Radius, posterior.MaxRadius)
	}
	return mixture, err
}

// startNoise gives a new model its rows and the ids of their views. It has no graph until those are drawn.
func (m *Model) startNoise(input Input, options EmbedOptions) (k noiseKind, err error) {
	m.info.Noise = &Noise{Sigma: options.Noise, Views: cmp.Or(options.Views, defaultViews)}
	m.info.Standardize = options.Standardize
	if err := m.info.Noise.check(); err != nil {
		return k, err
	}
	if options.Neighbors != 0 {
		return k, fault.Errorf("`Neighbors` and `Noise` are two ways to pair rows: choose one")
	}
	table, notes, err := m.rowsUnderNoise(input)
	if err != nil {
		return k, err
	}
	if why := table.MixedUnits(); why != "" && !options.Standardize && !options.NoStandardize {
		notes.Addf("`Noise` is in the table's units, which seem to differ, since %s: "+
			"`Standardize` scales each column of numbers to variance 1", why)
	}
	encoding := columns.Fit(table, options.Standardize, notes)
	rows := m.distinctRows(table.IDs, encoding.Encode(table.Cells))
	m.lowerK(rows.Vertices(), "rows")
	views := make([]string, 0, m.info.Items)
	for _, id := range table.IDs {
		for view := range m.info.Noise.Views {
			views = append(views, id+"#"+strconv.Itoa(view+1))
		}
	}
	m.setSource(func() (*source, error) { return &source{cells: table.Cells}, nil })
	return m.setNoise(spectral.NewNodes(views), rows, encoding), nil
}

// rowsUnderNoise records the kind and the size of an input, and returns it as a table. It also returns
// where the notes on the table's scales go.
func (m *Model) rowsUnderNoise(input Input) (table columns.Table, notes *fault.Notes, err error) {
	switch input := input.(type) {
	case *Table:
		m.info.Kind = KindTable
		table = input.plain()
		return table, m.notes(), m.setNoiseSize(len(table.IDs), columns.Width(table.Columns))
	case *Images:
		m.info.Kind = KindImages
		m.info.Noise.Shape = new(input.Shape)
		if m.info.Standardize {
			return table, nil, fault.Errorf("`Standardize` applies only to a table; pixels run from 0 to 1")
		}
		if input.size() > maxPixels {
			return table, nil, fault.Limitf("an image has %d values; the limit under `Noise` is %d",
				input.size(), maxPixels)
		}
		if err := m.setNoiseSize(len(input.IDs), input.size()); err != nil {
			return table, nil, err
		}
		return input.plain(), new(fault.Notes), nil // pixels have one scale
	}
	return table, nil, fault.Errorf("`Noise` applies only to a table or to images (`ReadTable`)")
}

// setNoiseSize refuses rows that would not fit. It assumes the densest posteriors, since only drawing them would tell.
func (m *Model) setNoiseSize(rows, width int) error {
	const perEntry = 64 // bytes for an entry of a posterior, in all its copies
	views, k := rows*m.info.Noise.Views, min(m.info.K, rows)
	m.info.Groups = rows
	m.info.Items = views
	switch {
	case k > spectral.MaxK:
		return fault.Limitf("k is %d; the limit is %d", m.info.K, spectral.MaxK)
	case views > spectral.MaxNodes:
		return fault.Limitf("%d views are more than the limit of %d", views, spectral.MaxNodes)
	}
	perView := perEntry*min(rows, posterior.MaxEntries) + 4*k + 200
	perRow := 20*width + 12*k
	return budget.Check("embedding this many views", float64(views)*float64(perView)+float64(rows)*float64(perRow))
}

// distinctPoints returns a point for each vertex of the rows.
func (k noiseKind) distinctPoints(m *Model) (points dense.Matrix, cells []float32, err error) {
	input, err := m.source()
	if err != nil {
		return points, nil, err
	}
	return m.groups.Repeats.Distinct(k.encoding.Encode(input.cells)), input.cells, nil
}

// draw returns a model of the same rows with a new sample of views, and no vectors yet.
func (k noiseKind) draw(ctx context.Context, m *Model, sigma float64, seed uint64, progress Progress) (*Model, error) {
	points, cells, err := k.distinctPoints(m)
	if err != nil {
		return nil, err
	}
	mixture, err := newMixture(m.groups.Nodes, points, sigma)
	if err != nil {
		return nil, err
	}
	sample, err := mixture.Draw(ctx, m.info.Noise.Views, random.NewKey(seed, "noise"), progress.of("drawing views"))
	if err != nil {
		return nil, err
	}
	drawn := &Model{info: m.Info(), dialect: m.dialect}
	drawn.info.Seed = seed
	noise := drawn.info.Noise
	noise.Sigma = sigma
	noise.DroppedMass = sample.Dropped
	noise.ThinnedMass = sample.Thinned
	noise.DensityRatio = 1 + damping(m.info)*(sample.DensityRatio-1)
	drawn.setNoise(m.items.Nodes, m.groups.Nodes, k.encoding)
	drawn.setInput(source{entries: sample.Entries, cells: cells})
	return drawn, nil
}

// solve solves on the graph of the rows, which is the smaller side.
func (noiseKind) solve(ctx context.Context, m *Model, progress Progress) error {
	solution, err := m.solveOn(ctx, m.groups, progress)
	if err != nil {
		return err
	}
	m.setVectors(solution.ItemsFromGroups(m.items.Nodes))
	m.noteHeaviest()
	noteNoise(m)
	solution.NoteLastColumns(m.notes())
	solution.NoteInexact(m.notes(), "rows")
	return nil
}

// damping is the factor by which teleport multiplies every eigenvalue but the first. Under noise it
// does nothing else, since all views weigh the same.
func damping(info Info) float64 { return (1 - info.Teleport) * (1 - info.Teleport) }

// thinningFloor estimates the largest eigenvalue that thinning alone gives.
func thinningFloor(info Info) float64 {
	return posterior.Floor(info.Noise.ThinnedMass, info.Noise.Views) * damping(info)
}

// hardlyOverlaps reports whether even the last column nearly always agrees across a pair.
func hardlyOverlaps(info Info) bool {
	return info.K > 1 && info.Eigenvalues[info.K-1] > (1-negligible)*damping(info)
}

// noteNoise warns of too little noise, and of too much.
func noteNoise(m *Model) {
	floor := thinningFloor(m.info)
	switch {
	case hardlyOverlaps(m.info):
		m.notes().Addf("the views of different rows hardly overlap, so the columns may describe single rows: "+
			"raise `Noise`, or `K` if the data has more than %d clusters", m.info.K)
	case m.info.K > 1 && m.info.Eigenvalues[1] < floor+negligible*damping(m.info):
		m.notes().Addf("a view says almost nothing about its row: lower `Noise`")
	}
	if above := slices.IndexFunc(m.spectrum().NonZero(), func(value float64) bool { return value < floor }); above > 0 {
		m.notes().Addf("thinning the posteriors gives false eigenvalues up to about %.2g, and those after the first "+
			"%d are below that, so their columns may be random: use `K: %[2]d`, or less `Noise`", floor, above)
	}
}

func (noiseKind) collection(m *Model, side Side) (*collection, error) {
	return m.side(cmp.Or(side, SideGroups))
}

func (k noiseKind) columns() []columns.Column {
	if k.shape != nil {
		return nil
	}
	return k.encoding.Columns
}

// place takes rows or images as groups or, on the side of the items, as views.
func (k noiseKind) place(ctx context.Context, m *Model, on *collection, input Input, o ApplyOptions) (*batch, error) {
	given, err := k.asTable(m, input)
	if err != nil {
		return nil, err
	}
	b, table, err := newRows(on, k.encoding, given)
	if err != nil {
		return nil, err
	}
	placePoints := k.placeRows
	if on.side == SideItems {
		placePoints = k.placeViews
	}
	points := k.encoding.Encode(table.Cells)
	distances := make([]float32, points.Rows)
	if on.side == SideItems {
		b.cells = nil // views are meant to lie far from the rows
	} else if distances, err = k.distances(ctx, points, o.Progress); err != nil {
		return nil, err
	}
	vectors, err := placePoints(ctx, m, points, o.Progress)
	b.locate = func(i int) (location, bool) {
		at := location{vector: vectors.Row(i)}
		at.strangeness.Distance = distances[i]
		return at, !table.IsBlank(i)
	}
	return b, err
}

func (k noiseKind) asTable(m *Model, input Input) (columns.Table, error) {
	if table, ok := input.(*Table); ok && k.shape == nil {
		return table.plain(), nil
	}
	if images, ok := input.(*Images); ok && k.shape != nil {
		return images.plain(), k.shape.require(images)
	}
	return columns.Table{}, m.otherKind()
}

// placeViews gives a view x the vector f(x) = Σ_i p(i|x)·h(i)/λ. A hop that teleports lands on the
// mean, which is 0 beyond the first column.
func (k noiseKind) placeViews(ctx context.Context, m *Model, views dense.Matrix, p Progress) (dense.Matrix, error) {
	mixture, err := k.mixture()
	if err != nil {
		return dense.Matrix{}, err
	}
	vectors, err := mixture.Expect(ctx, views, m.groups.VertexVectors(), p.of("weighing posteriors"))
	m.spectrum().ScaleColumns(vectors, func(value float64) float64 { return (1 - m.info.Teleport) / value })
	return vectors, err
}

// placeRows gives a stored row its stored vector, and any other the mean of f over its own views.
func (k noiseKind) placeRows(ctx context.Context, m *Model, rows dense.Matrix, p Progress) (dense.Matrix, error) {
	vectors := dense.New(rows.Rows, m.info.K)
	mixture, err := k.mixture()
	if err != nil {
		return vectors, err
	}
	search, _ := k.search() // the mixture was made from it
	nearest, err := search.QueryAll(ctx, rows, 1, p.of("finding stored rows"))
	if err != nil {
		return vectors, err
	}
	stored := m.groups.VertexVectors()
	var fresh []int32
	for i, x := range nearest.Index {
		if slices.Equal(rows.Row(i), search.points.Row(int(x))) {
			copy(vectors.Row(i), stored.Row(int(x)))
		} else {
			fresh = append(fresh, int32(i))
		}
	}
	key, report := random.NewKey(m.info.Seed, "new views"), p.of("weighing posteriors")
	means, err := mixture.ExpectOverViews(ctx, rows.SelectRows(fresh), stored, m.info.Noise.Views, key, report)
	m.spectrum().ScaleColumns(means, func(value float64) float64 { return damping(m.info) / value })
	for i, row := range fresh {
		copy(vectors.Row(int(row)), means.Row(i))
	}
	return vectors, err
}
