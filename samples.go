package eigenpair

import (
	"hash/crc32"
	"math"
	"slices"
	"sort"
	"strings"
	"unsafe"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// A sampler writes samples as a network takes them.
type sampler interface {
	Size() int
	Plain(dst []float32, sample int)
	View(dst []float32, sample int, key random.Key)
}

// samplerOf takes images of the encoder's shape, or a table of its columns.
func (e *encoder) samplerOf(data Input) sampler {
	if images, ok := data.(*Images); ok {
		return &augment.Images{Spec: e.augment, Height: images.Height, Width: images.Width, Channels: images.Channels, Pixels: images.Pixels}
	}
	return e.rowsOf(data.(*Table).Values)
}

func (e *encoder) rowsOf(cells []float32) *augment.Rows {
	rows := &augment.Rows{Spec: e.augment, Points: e.table.encode(cells)}
	for _, column := range e.table.Columns {
		rows.Categories = append(rows.Categories, len(column.Categories))
	}
	rows.Donors = rows.Points
	return rows
}

// fitInputs brings each column of numbers to a scale of 1. It is standardised unless most
// of its cells are 0: that would make rare values huge, and a sparse row dense. The other
// cells of such a column get a mean square of 1.
func fitInputs(table *Table, note func(string, ...any)) encoding {
	e, filled := fitEncoding(table, true, note), make([]float64, len(table.Columns))
	for row := range slices.Chunk(table.Values, len(filled)) {
		for j, cell := range row {
			if cell < 0 || cell > 0 {
				filled[j]++
			}
		}
	}
	for j, s := range summarize(table) {
		switch {
		case table.Columns[j].Categories != nil:
		case s.span() == 0:
			e.Center[j] = s.mean
		case 2*filled[j] < s.count:
			e.Center[j], e.Scale[j] = 0, math.Sqrt(filled[j]/(s.squares+s.count*s.mean*s.mean))
		}
		e.Scale[j] = min(e.Scale[j], math.MaxFloat32)
	}
	return e
}

// standardizeChannels has the network centre and scale pixels, by up to 256 of the images.
func standardizeChannels(net *nn.Network, images sampler, count, channels int) {
	const leastDeviation = 0.05
	summaries, image := make([]columnSummary, channels), make([]float32, images.Size())
	for i := 0; i < count; i += parallel.Chunks(count, 256) {
		images.Plain(image, i)
		for j, value := range image {
			summaries[j%channels].add(float64(value))
		}
	}
	for c, s := range summaries {
		net.Center[c], net.Scale[c] = float32(s.mean), float32(1/max(s.deviation(), leastDeviation))
	}
}

// fingerprintOf tells apart the data sets that a model or a checkpoint may be given.
func fingerprintOf(data Input) uint64 {
	if images, ok := data.(*Images); ok {
		return uint64(checksum([]byte(strings.Join(images.IDs, "\n"))))<<32 | uint64(checksum(images.Pixels))
	}
	table := data.(*Table)
	return uint64(checksum([]byte(strings.Join(table.IDs, "\n")), []byte(jsonText(table.Columns))))<<32 | uint64(checksum(table.Values))
}

func checksum[T byte | int32 | float32](lists ...[]T) (sum uint32) {
	for _, list := range lists {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), len(list)*int(unsafe.Sizeof(list[0])))
		sum = crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), bytes)
	}
	return sum
}

// pairSamples turns the options' pairs, if any, into pairs of samples. A sample that is
// in none is paired with itself, as lightly as any two are.
func (t *trainer) pairSamples() (entries graph.Entries, err error) {
	pairs := t.options.Pairs
	if pairs == nil {
		if t.options.Teleport != nil {
			return entries, badInput("--teleport applies only to --pairs")
		}
		return entries, nil
	}
	settings, err := EmbedOptions{Teleport: t.options.Teleport}.settings()
	if err == nil {
		t.info.Teleport, err = settings.Teleport, pairs.validate()
	}
	if err != nil {
		return entries, err
	}
	positions, unknown := newCollection(SideItems, t.ids, dense.Matrix{}, nil).positions(pairs.IDs)
	paired := make([]bool, len(t.ids))
	add := func(a, b int, weight float32) {
		entries.Row, entries.Col, entries.Weights = append(entries.Row, int32(a)), append(entries.Col, int32(b)), append(entries.Weights, weight)
		paired[a], paired[b] = true, true
	}
	for i, first := range pairs.First {
		if a, b := positions[first], positions[pairs.Second[i]]; a >= 0 && b >= 0 {
			add(a, b, float32(pairs.entries().Weight(i)))
		}
	}
	if entries.Row == nil {
		return entries, badInput("no pair joins two samples: the pairs have %s, and the data %s", examples(pairs.IDs), examples(t.ids))
	}
	var missing, alone []string
	for _, i := range unknown {
		missing = append(missing, pairs.IDs[i])
	}
	if missing != nil {
		t.note("left out %d pairs, since the data lacks %d of their ids: %s", len(pairs.First)-len(entries.Row), len(missing), examples(missing))
	}
	lightest := slices.Min(entries.Weights)
	for x, id := range t.ids {
		if !paired[x] {
			add(x, x, lightest)
			alone = append(alone, id)
		}
	}
	if alone != nil {
		t.note("samples that are in no pair are paired with themselves (%d): %s", len(alone), examples(alone))
	}
	return entries, nil
}

// epochSize returns the positive pairs of an epoch: one for each sample or, given a list
// of pairs, as many draws as it has rows, and at least a few batches.
func epochSize(info Info, batch int) int {
	if info.Pairs == 0 {
		return info.Items
	}
	return max(info.Pairs, 4*batch)
}

// positivePairs is the training loop's source: two views of one sample, or one each of the
// ends of a pair that is drawn from W.
type positivePairs struct {
	samples      sampler
	items, count int
	key          random.Key
	entries      graph.Entries
	upTo         []float64 // the weight of the entries up to each; nil without pairs
	teleport     float64
}

func newPositivePairs(samples sampler, entries graph.Entries, info Info, batch int) *positivePairs {
	p := &positivePairs{
		samples: samples, items: info.Items, count: epochSize(info, batch), key: random.NewKey(info.Seed, "views"), entries: entries, teleport: info.Teleport,
	}
	total := 0.0
	for i := range entries.Row {
		total += entries.Weight(i)
		p.upTo = append(p.upTo, total)
	}
	return p
}

func (p *positivePairs) Samples() int { return p.count }

func (p *positivePairs) Views(_, step, sample int, first, second []float32) {
	key := p.key.At(uint64(step)).At(uint64(sample))
	a, b := p.ends(sample, key.At(2))
	p.samples.View(first, a, key.At(0))
	p.samples.View(second, b, key.At(1))
}

func (p *positivePairs) ends(sample int, key random.Key) (a, b int) {
	uniform := func(i uint64) float64 { return float64(key.At(i)>>11) / (1 << 53) }
	switch {
	case p.upTo == nil:
		return sample, sample
	case uniform(0) < p.teleport:
		return int(uint64(key.At(1)) % uint64(p.items)), int(uint64(key.At(2)) % uint64(p.items))
	}
	i := sort.SearchFloat64s(p.upTo, uniform(1)*p.upTo[len(p.upTo)-1])
	if a, b = int(p.entries.Row[i]), int(p.entries.Col[i]); key.At(2)%2 == 0 {
		return b, a
	}
	return a, b
}
