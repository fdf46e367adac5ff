package eigenpair

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/posterior"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	defaultViews, maxViews = 8, 4096
	// maxPixels keeps an image's columns within a model file's header.
	maxPixels = 1 << 18
	// bytesPerShare is the memory that a stored entry of a posterior takes, in all its copies.
	bytesPerShare = 64
)

// Noise describes the graph of a model that was made with [EmbedOptions.Noise]. Its groups
// are the rows or images, and its items their noisy views. docs/noise.md gives the formulas.
type Noise struct {
	Sigma float64 `json:"sigma"`
	Views int     `json:"views"` // of each row
	Shape *Shape  `json:"shape"` // of the images; nil for a table
	// DroppedMass is the mean share of a view's posterior that was left out as negligible.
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
		return badInput("--noise is %g; it must be positive and finite", n.Sigma)
	case n.Views < 1 || n.Views > maxViews:
		return badInput("--views is %d; it must be from 1 to %d", n.Views, maxViews)
	}
	return nil
}

// fits reports whether a model file's noise agrees with the rest of its info.
func (n *Noise) fits(info Info) bool {
	shapeFits := n.Shape == nil && info.Kind == KindTable || n.Shape != nil && n.Shape.valid() && info.Kind == KindImages
	return shapeFits && n.check() == nil && info.Items == info.Groups*n.Views && info.K <= info.Groups
}

// newNoiseModel is newModel for rows or images under noise.
func newNoiseModel(ctx context.Context, input Input, info Info, options EmbedOptions) (*Model, error) {
	if options.Noise == 0 {
		return nil, badInput("--views needs --noise")
	}
	m, err := newUndrawn(input, info, options)
	if err != nil {
		return nil, err
	}
	return m.drawn(ctx, options.Noise, info.Seed, options.Progress)
}

// newUndrawn returns a model that has its rows and the ids of their views, but no graph yet.
func newUndrawn(input Input, info Info, options EmbedOptions) (*Model, error) {
	m := &Model{info: info}
	m.info.Noise, m.info.Standardize = &Noise{Sigma: options.Noise, Views: cmp.Or(options.Views, defaultViews)}, options.Standardize
	if err := m.info.Noise.check(); err != nil {
		return nil, err
	}
	table, _ := input.(*Table)
	images, _ := input.(*Images)
	var ids []string
	var width int
	switch {
	case options.Neighbors != 0:
		return nil, badInput("--neighbors and --noise are two ways to pair rows: choose one")
	case table != nil:
		m.info.Kind, ids, width = KindTable, table.IDs, encoding{Columns: table.Columns}.width()
	case images == nil:
		return nil, badInput("--noise applies only to a table or to images (--as table)")
	case options.Standardize:
		return nil, badInput("--standardize applies only to a table; pixels run from 0 to 1")
	case images.size() > maxPixels:
		return nil, badInput("an image has %d values; the limit under --noise is %d", images.size(), maxPixels)
	default:
		m.info.Kind, m.info.Noise.Shape, ids, width = KindImages, new(images.Shape), images.IDs, images.size()
	}
	m.info.Groups, m.info.Items = len(ids), len(ids)*m.info.Noise.Views
	if err := m.checkNoiseSize(width); err != nil {
		return nil, err
	}
	note := m.note
	if images != nil {
		table, note = images.table(), func(string, ...any) {} // pixels have one scale
	}
	e := fitEncoding(table, options.Standardize, note)
	m.setTable(e, numberDistinct(e.encode(table.Values)))
	if merged := len(ids) - m.vertices(); merged > 0 {
		m.note("rows that repeat an earlier one, and share its vector: %d", merged)
	}
	if n := m.vertices(); m.info.K > n {
		m.note("k is lowered from %d to %d, the number of distinct rows", m.info.K, n)
		m.info.K = n
	}
	m.groups, m.items = &collection{ids: ids}, &collection{ids: make([]string, 0, m.info.Items)}
	for _, id := range ids {
		for view := range m.info.Noise.Views {
			m.items.ids = append(m.items.ids, id+"#"+strconv.Itoa(view+1))
		}
	}
	m.setSource(func() (*source, error) { return &source{cells: table.Values}, nil })
	return m, nil
}

// checkNoiseSize assumes the densest posteriors, since only drawing them would tell.
func (m *Model) checkNoiseSize(width int) error {
	rows, views, k := m.info.Groups, m.info.Items, min(m.info.K, m.info.Groups)
	switch {
	case k > maxK:
		return badInput("k is %d; the limit is %d", m.info.K, maxK)
	case views > maxItems:
		return badInput("%d views are more than the limit of %d", views, maxItems)
	}
	perView := bytesPerShare*min(rows, posterior.MaxEntries) + 4*k + 200
	return checkMemory("embedding this many views", float64(views)*float64(perView)+float64(rows)*float64(20*width+12*k))
}

// table returns the images as rows of numbers from 0 to 1.
func (m *Images) table() *Table {
	table := &Table{IDs: m.IDs, Columns: make([]Column, m.size()), Values: make([]float32, len(m.Pixels))}
	for j := range table.Columns {
		table.Columns[j].Name = "pixel" + strconv.Itoa(j)
	}
	for i, pixel := range m.Pixels {
		table.Values[i] = float32(pixel) / 255
	}
	return table
}

// rows returns the side that a table's rows are: the groups under noise, or else the items.
func (m *Model) rows() *collection {
	if m.info.Noise != nil {
		return m.groups
	}
	return m.items
}

// mixture returns the model's rows under noise, given the distinct ones as points.
func (m *Model) mixture(points dense.Matrix, sigma float64) (*posterior.Mixture, error) {
	mixture, err := posterior.New(points, m.table.vertex, sigma)
	if far, ok := errors.AsType[*posterior.RadiusError](err); ok {
		return nil, badInput("the row %q lies %.3g times --noise from the mean, and the limit is %g: raise --noise, or look for a wild value",
			m.groups.ids[m.memberAt(far.Point)], far.Radius, posterior.MaxRadius)
	}
	return mixture, err
}

// drawn returns a model of the same rows with a new sample of views, and no vectors yet.
func (m *Model) drawn(ctx context.Context, sigma float64, seed uint64, progress Progress) (*Model, error) {
	from, err := m.source()
	if err != nil {
		return nil, err
	}
	mixture, err := m.mixture(selectRows(m.table.encode(from.cells), m.table.firstRow), sigma)
	if err != nil {
		return nil, err
	}
	sample, err := mixture.Draw(ctx, m.info.Noise.Views, random.NewKey(seed, "noise"), progress.of("drawing views"))
	if err != nil {
		return nil, err
	}
	other := &Model{info: m.Info(), items: &collection{ids: m.items.ids}, groups: &collection{ids: m.groups.ids}}
	noise := other.info.Noise
	other.info.Seed, noise.Sigma, noise.DroppedMass, noise.ThinnedMass = seed, sigma, sample.Dropped, sample.Thinned
	noise.DensityRatio = 1 + m.damping()*(sample.DensityRatio-1)
	other.info.Loss, other.info.MaxResidual = 0, 0
	other.setTable(m.table.encoding, m.table.vertex)
	other.setEntries(&source{entries: sample.Entries, cells: from.cells})
	return other, nil
}

// solveUnderNoise solves on the graph of the rows, which is the smaller side. If u is one of
// its eigenvectors, that gives √λ·u/√P. A row's h is √λ times that, and a view's f is the
// mean of that over its posterior, divided by √λ.
func (m *Model) solveUnderNoise(ctx context.Context, progress Progress) error {
	progress.of("arranging the graph")(0, 0)
	views, err := m.graph()
	if err != nil {
		return err
	}
	rows := views.Dual()
	s, err := m.solveGraph(ctx, rows, m.groups.ids, progress)
	if err != nil {
		return err
	}
	h := s.regrouped.Home(s.f)
	f := rows.Across(selectRows(h, m.table.firstRow))
	m.scaleColumns(f, func(value float64) float64 { return 1 / math.Sqrt(value) })
	m.scaleColumns(h, math.Sqrt)
	m.items, m.groups = newCollection(SideItems, m.items.ids, f, views.Weights()), newCollection(SideGroups, m.groups.ids, h, m.itemWeights(rows))
	m.warn(s.componentSizes, s.next)
	return nil
}

// scaleColumns sets the first column to 1, and multiplies each other that is not zero by a
// function of its eigenvalue.
func (m *Model) scaleColumns(vectors dense.Matrix, factor func(eigenvalue float64) float64) {
	factors := make([]float32, vectors.Cols)
	for j, value := range m.info.Eigenvalues[:m.rank()] {
		factors[j] = float32(factor(value))
	}
	for i := range vectors.Rows {
		row := vectors.Row(i)
		for j := range row {
			row[j] *= factors[j]
		}
		row[0] = 1
	}
}

// damping is the factor by which teleport multiplies every eigenvalue but the first. Under
// noise it does nothing else, since all views weigh the same.
func (m *Model) damping() float64 { return (1 - m.info.Teleport) * (1 - m.info.Teleport) }

// floor estimates the largest eigenvalue that thinning alone gives.
func (m *Model) floor() float64 {
	return posterior.Floor(m.info.Noise.ThinnedMass, m.info.Noise.Views) * m.damping()
}

// faint is the share of a function's variance that is next to none.
const faint = 0.01

// hardlyOverlaps reports whether even the last column nearly always agrees across a pair.
func (m *Model) hardlyOverlaps() bool { return m.info.Eigenvalues[m.info.K-1] > (1-faint)*m.damping() }

func (m *Model) warnOfNoise() {
	switch {
	case m.info.K < 2:
	case m.hardlyOverlaps():
		m.note("the views of different rows hardly overlap, so the columns may describe single rows: raise --noise, or -k if the data has more than %d clusters", m.info.K)
	case m.info.Eigenvalues[1] < m.floor()+faint*m.damping():
		m.note("a view says almost nothing about its row: lower --noise")
	}
	if above := slices.IndexFunc(m.info.Eigenvalues[:m.rank()], func(value float64) bool { return value < m.floor() }); above > 0 {
		m.note("thinning the posteriors gives false eigenvalues up to about %.2g, and those after the first %d are below that, so their columns may be random: use -k %[2]d, or less --noise",
			m.floor(), above)
	}
}
