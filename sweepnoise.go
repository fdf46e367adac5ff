package eigenpair

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/diagnose"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/holdout"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/random"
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

// sweepNoise tries levels of noise. Teleport stays 0, since it changes no eigenvector.
func (s *sweeper) sweepNoise(ctx context.Context, input Input) error {
	base, k, err := s.options.undrawn(input)
	if err != nil {
		return err
	}
	points, _, _ := k.distinctPoints(base) // the rows are in memory
	near, err := holdout.FindNearRows(ctx, points, s.options.Seed, s.options.Progress.of("finding nearest rows"))
	if err != nil {
		return err
	}
	levels := slices.Compact(slices.Sorted(slices.Values(s.options.Noise)))
	if len(levels) == 0 {
		levels = near.NoiseLevels()
	}
	s.Notes = append(s.Notes, base.info.Notes...)
	known, err := s.evidenceUnderNoise(base, near)
	if err != nil {
		return err
	}
	for i, sigma := range levels {
		s.options.Progress.of("sweeping")(int64(i), int64(len(levels)))
		m, err := k.draw(ctx, base, sigma, s.options.Seed, nil)
		if err != nil {
			return err
		}
		if err := s.try(ctx, m, Setting{Noise: sigma}); err != nil {
			return err
		}
		if m.groups.Vectors.Rows > 0 { // the solver has converged
			s.NoiseLevels = append(s.NoiseLevels, newNoiseLevel(m, known))
		}
	}
	return s.recommendNoise(levels)
}

// undrawn checks the options, and returns the rows, with one column more than is scored.
func (o SweepOptions) undrawn(input Input) (m *Model, k noiseKind, err error) {
	const maxLevels = 32
	if len(o.Noise) > maxLevels {
		return nil, k, fault.Limitf("`Noise` lists %d levels; the limit is %d", len(o.Noise), maxLevels)
	}
	for _, sigma := range o.Noise {
		if err := (&Noise{Sigma: sigma, Views: 1}).check(); err != nil {
			return nil, k, err
		}
	}
	widest := EmbedOptions{
		K:             slices.Max(sweptK) + 1,
		Teleport:      new(0.0),
		Noise:         1,
		Views:         o.Views,
		Standardize:   o.Standardize,
		NoStandardize: o.NoStandardize,
		Seed:          o.Seed,
	}
	m, err = newBlank(input, widest)
	if err != nil {
		return nil, k, err
	}
	k, err = m.startNoise(input, widest)
	if err == nil && m.groups.Vertices() < 3 {
		err = fault.Errorf("comparing levels of noise takes at least 3 distinct rows, and there are %d",
			m.groups.Vertices())
	}
	return m, k, err
}

// evidenceUnderNoise settles what is scored. It returns the labels if every row has one, and otherwise nil.
func (s *sweeper) evidenceUnderNoise(base *Model, near holdout.NearRows) (*labels.Set, error) {
	if s.labels == nil {
		s.setPairs(near.Pairs, random.NewKey(s.options.Seed, "shuffled rows"))
		s.notes().Addf("without labels, the pairs that are scored are of nearest rows, and alpha is not known")
		return nil, nil
	}
	known, err := base.matchIDs(s.labels, s.options.On, false)
	if err != nil {
		return nil, err
	}
	if len(known.Members) < base.groups.Count() {
		s.notes().Addf("alpha and the leakage need a label for every row")
		return nil, nil
	}
	return known.Set, nil
}

// newNoiseLevel describes a solved model. The labels are nil, or there is one for every row.
func newNoiseLevel(m *Model, known *labels.Set) NoiseLevel {
	level := NoiseLevel{Noise: *m.info.Noise, Gap: noFigure, Alpha: noFigure, Leakage: noFigure}
	level.eigenvalues = m.info.Eigenvalues
	if known == nil {
		return level
	}
	g, _ := m.graphOn(m.groups) // it has been solved
	y, dissent := diagnose.Labelled{Set: known, Nodes: m.groups.Nodes}.OnVertices(g)
	_, alpha := g.BestGuess(y)
	level.Alpha = Figure(alpha + dissent)
	level.Leakage = Figure(certify.Leakage(g.Mixing(y)))
	return level
}

// recommendNoise is recommend, after which each level gets its gap at the recommended k.
func (s *sweeper) recommendNoise(levels []float64) error {
	if err := s.recommend(); err != nil {
		return err
	}
	for i, level := range s.NoiseLevels {
		if k := s.Recommended.K; k < len(level.eigenvalues) {
			s.NoiseLevels[i].Gap = Figure(1 - max(0, level.eigenvalues[k]))
		}
	}
	if best := s.Recommended.Noise; len(levels) > 1 && (best == levels[0] || best == levels[len(levels)-1]) {
		s.notes().Addf("the best noise, %g, is at an end of those that were tried: "+
			"try others beyond it with `Noise`", best)
	}
	return nil
}
