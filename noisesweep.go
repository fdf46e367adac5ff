package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	chosenLevels, maxLevels = 6, 32
	// Without labels, a level is judged on this many nearest rows of this many rows.
	judgedNeighbors, judgedRows = 5, 2000
)

// NoiseLevel has the figures that trade against each other as noise grows, without teleport.
type NoiseLevel struct {
	Noise
	// Gap is 1 − λ_{k+1} for the recommended k, as the solver found it. It is near 0 while
	// the views of different rows do not overlap.
	Gap Figure `json:"gap"`
	// Alpha and Leakage are as in [Certificate]. They need a label for every row.
	Alpha   Figure `json:"alpha"`
	Leakage Figure `json:"leakage"`

	eigenvalues []float64
}

// sweepNoise is Sweep over levels of noise. Teleport stays 0, since it changes no eigenvector.
func sweepNoise(ctx context.Context, input Input, labels []Label, options SweepOptions) (*SweepResult, error) {
	base, err := options.undrawn(input)
	if err != nil {
		return nil, err
	}
	near, err := base.nearRows(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	levels := slices.Compact(slices.Sorted(slices.Values(options.Noise)))
	if len(levels) == 0 {
		levels = near.levels()
	}
	result := &SweepResult{Notes: slices.Clone(base.info.Notes)}
	j := result.judgeByLabels(ctx, labels, options)
	var known *labelling
	if labels == nil {
		j = result.judgeByNearRows(near, options.Seed)
	} else if known, err = base.match(labels, options.On, false); err != nil {
		return nil, err
	}
	if known != nil && len(known.Members) < len(base.groups.ids) {
		result.Notes = append(result.Notes, "alpha and the leakage need a label for every row")
	}
	for i, sigma := range levels {
		options.Progress.of("sweeping")(int64(i), int64(len(levels)))
		m, err := base.drawn(ctx, sigma, options.Seed, nil)
		if err != nil {
			return nil, err
		}
		first := len(result.Settings)
		if err := result.try(ctx, m, j); err != nil {
			return nil, err
		}
		for s := first; s < len(result.Settings); s++ {
			result.Settings[s].Noise = sigma
		}
		if len(result.Settings) > first {
			result.NoiseLevels = append(result.NoiseLevels, m.noiseLevel(known))
		}
	}
	if err := result.recommend(); err != nil {
		return nil, err
	}
	for i := range result.NoiseLevels {
		if level := &result.NoiseLevels[i]; result.Recommended.K < len(level.eigenvalues) {
			level.Gap = Figure(1 - max(0, level.eigenvalues[result.Recommended.K]))
		}
	}
	if best := result.Recommended.Noise; len(levels) > 1 && (best == levels[0] || best == levels[len(levels)-1]) {
		result.Notes = append(result.Notes, fmt.Sprintf("the best noise, %g, is at an end of those that were tried: try others beyond it with --noise", best))
	}
	return result, nil
}

// undrawn checks the options, and returns the rows, with one column more than is scored.
func (o SweepOptions) undrawn(input Input) (*Model, error) {
	if len(o.Noise) > maxLevels {
		return nil, badInput("--noise lists %d levels; the limit is %d", len(o.Noise), maxLevels)
	}
	for _, sigma := range o.Noise {
		if err := (&Noise{Sigma: sigma, Views: 1}).check(); err != nil {
			return nil, err
		}
	}
	if input == nil {
		return nil, badInput("there is no input")
	}
	widest := EmbedOptions{K: slices.Max(sweptK) + 1, Teleport: new(0.0), Noise: 1, Views: o.Views, Standardize: o.Standardize, Seed: o.Seed}
	info, err := widest.settings()
	if err := cmp.Or(err, input.validate()); err != nil {
		return nil, err
	}
	m, err := newUndrawn(input, info, widest)
	if err != nil {
		return nil, err
	}
	if m.groups = newCollection(SideGroups, m.groups.ids, dense.Matrix{}, nil); m.vertices() < 3 {
		return nil, badInput("comparing levels of noise takes at least 3 distinct rows, and there are %d", m.vertices())
	}
	return m, nil
}

// noiseLevel describes a solved model. Known may be nil.
func (m *Model) noiseLevel(known *labelling) NoiseLevel {
	level := NoiseLevel{Noise: *m.info.Noise, Gap: noFigure, Alpha: noFigure, Leakage: noFigure, eigenvalues: m.info.Eigenvalues}
	if g, err := m.graphOn(m.groups); err == nil && known != nil && len(known.Members) == len(m.groups.ids) {
		y, dissent := (&certifier{Model: m, side: m.groups, span: &certify.Span{Graph: g}}).vertexLabels(known)
		_, alpha := g.BestGuess(y)
		level.Alpha, level.Leakage = Figure(alpha+dissent), Figure(certify.Leakage(g.Mixing(y)))
	}
	return level
}

// nearRows is what a sample of the distinct rows shows of the data's scales.
type nearRows struct {
	pairs   [][2]int32 // of a vertex and one of its nearest
	spacing float64    // the median distance to the nearest
	radius  float64    // the median distance to a random one, over √2
}

func (m *Model) nearRows(ctx context.Context, progress Progress) (near nearRows, err error) {
	from, err := m.source()
	if err != nil {
		return near, err
	}
	points, rng := selectRows(m.table.encode(from.cells), m.table.firstRow), random.NewKey(m.info.Seed, "near rows").Stream()
	sample := rng.Perm(points.Rows)[:min(points.Rows, judgedRows)]
	queries := dense.New(len(sample), points.Cols)
	for i, x := range sample {
		copy(queries.Row(i), points.Row(x))
	}
	found, err := nearest.NewIndex(points).QueryAll(ctx, queries, 1+min(judgedNeighbors, (points.Rows-1)/2), progress.of("finding nearest rows"))
	if err != nil {
		return near, err
	}
	distance := func(a, b int) (length float64) {
		for j, value := range points.Row(a) {
			length = math.Hypot(length, float64(value)-float64(points.At(b, j)))
		}
		return length
	}
	var spacings, distances []float64
	for i, x := range sample {
		others := found.Index[i*found.Count:][1:found.Count]
		for _, other := range others {
			near.pairs = append(near.pairs, [2]int32{int32(x), other})
		}
		spacings, distances = append(spacings, distance(x, int(others[0]))), append(distances, distance(x, sample[(i+1)%len(sample)]))
	}
	slices.Sort(spacings)
	slices.Sort(distances)
	near.spacing, near.radius = spacings[len(sample)/2], distances[len(sample)/2]/math.Sqrt2
	return near, nil
}

// levels runs in equal ratios, to two digits, from where the views of nearest rows begin
// to overlap to where those of any two rows do.
func (near nearRows) levels() []float64 {
	most := 0.4 * near.radius
	least, levels := max(most/32, min(near.spacing, most)/4), make([]float64, chosenLevels)
	for i := range levels {
		sigma := least * math.Pow(most/least, float64(i)/(chosenLevels-1))
		levels[i], _ = strconv.ParseFloat(strconv.FormatFloat(sigma, 'g', 2, 64), 64) // which reads all that is formatted
	}
	return levels
}

// judgeByNearRows scores how well the cosines of nearest rows rank above those of the same
// ends paired at random. Each level has pairs of its own, so those could not compare levels.
func (r *SweepResult) judgeByNearRows(near nearRows, seed uint64) judge {
	shuffled, rng := make([][2]int32, 4*len(near.pairs)), random.NewKey(seed, "shuffled rows").Stream()
	for i := range shuffled {
		shuffled[i] = [2]int32{near.pairs[rng.IntN(len(near.pairs))][0], near.pairs[rng.IntN(len(near.pairs))][1]}
	}
	r.Measure, r.Baseline, r.TestSize = PairAUC, 0.5, len(near.pairs)
	r.Notes = append(r.Notes, "without labels, the pairs that are scored are of nearest rows, and alpha is not known")
	return judge{score: func(m *Model) (float64, error) {
		units := m.vertexVectors(m.groups).Clone()
		m.makeUnit(units)
		return auc(cosines(units, units, near.pairs), cosines(units, units, shuffled)), nil
	}}
}
