package encoder

import (
	"slices"
	"sort"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// PairSamples turns pairs of ids into pairs of samples. A sample that is in no pair is paired with
// itself, as lightly as any two are.
func PairSamples(samples *spectral.Nodes, ids []string, pairs graph.Entries,
	notes *fault.Notes) (entries graph.Entries, err error) {
	err = ident.RefuseShift("the pairs' ids", ident.RangeOf(nil, ids), "the data's", ident.RangeOf(nil, samples.IDs))
	if err != nil {
		return entries, err
	}
	positions, unknown := samples.Positions(ids)
	paired := make([]bool, len(samples.IDs))
	add := func(a, b int, weight float32) {
		entries.Row = append(entries.Row, int32(a))
		entries.Col = append(entries.Col, int32(b))
		entries.Weights = append(entries.Weights, weight)
		paired[a], paired[b] = true, true
	}
	for i, first := range pairs.Row {
		if a, b := positions[first], positions[pairs.Col[i]]; a >= 0 && b >= 0 {
			add(a, b, float32(pairs.Weight(i)))
		}
	}
	if entries.Row == nil {
		return entries, fault.Errorf("no pair joins two samples: the pairs have %s, and the data %s",
			fault.Examples(ids), fault.Examples(samples.IDs))
	}
	var missing, alone []string
	for _, i := range unknown {
		missing = append(missing, ids[i])
	}
	if missing != nil {
		notes.Addf("left out %d pairs, since the data lacks %d of their ids: %s",
			len(pairs.Row)-len(entries.Row), len(missing), fault.Examples(missing))
	}
	lightest := slices.Min(entries.Weights)
	for x, id := range samples.IDs {
		if !paired[x] {
			add(x, x, lightest)
			alone = append(alone, id)
		}
	}
	if alone != nil {
		notes.Addf("samples that are in no pair are paired with themselves (%d): %s", len(alone), fault.Examples(alone))
	}
	return entries, nil
}

// EpochSize returns the positive pairs of an epoch: one for each sample or, given a list of pairs, as
// many draws as it has rows, and at least a few batches.
func EpochSize(samples, pairs, batch int) int {
	if pairs == 0 {
		return samples
	}
	return max(pairs, 4*batch)
}

// PositivePairs is the training loop's source. It gives two views of one sample or, if it has
// entries, one view each of the ends of a pair that is drawn from W.
type PositivePairs struct {
	Sampler  Sampler
	Count    int // of the samples
	Batch    int
	Teleport float64

	key        random.Key
	entries    graph.Entries
	cumulative []float64 // the weight of the entries up to each; nil without pairs
}

// Start prepares the draws. The entries may be empty.
func (p *PositivePairs) Start(entries graph.Entries, seed uint64) {
	p.key = random.NewKey(seed, "views")
	p.entries = entries
	total := 0.0
	for i := range entries.Row {
		total += entries.Weight(i)
		p.cumulative = append(p.cumulative, total)
	}
}

// Samples returns the size of an epoch.
func (p *PositivePairs) Samples() int { return EpochSize(p.Count, len(p.entries.Row), p.Batch) }

// Views writes the positive pair of one sample of one step.
func (p *PositivePairs) Views(_, step, sample int, first, second []float32) {
	key := p.key.At(uint64(step)).At(uint64(sample))
	a, b := p.ends(sample, key.At(2))
	p.Sampler.View(first, a, key.At(0))
	p.Sampler.View(second, b, key.At(1))
}

// ends returns the two samples of a positive pair.
func (p *PositivePairs) ends(sample int, key random.Key) (a, b int) {
	uniform := func(i uint64) float64 { return float64(key.At(i)>>11) / (1 << 53) }
	anySample := func(i uint64) int { return int(uint64(key.At(i)) % uint64(p.Count)) }
	switch {
	case p.cumulative == nil:
		return sample, sample
	case uniform(0) < p.Teleport:
		return anySample(1), anySample(2)
	}
	i := sort.SearchFloat64s(p.cumulative, uniform(1)*p.cumulative[len(p.cumulative)-1])
	a, b = int(p.entries.Row[i]), int(p.entries.Col[i])
	if key.At(2)%2 == 0 {
		return b, a
	}
	return a, b
}
