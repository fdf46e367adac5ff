package eigenpair

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/probe"
)

// testOnNewData scores a model's probe on data that the model has never seen, placed as
// Apply places it.
func (j *probeJob) testOnNewData(ctx context.Context, withProbe *Model, options ProbeOptions) (figures probe.Figures, err error) {
	b, err := withProbe.newBatch(ctx, options.TestData, ApplyOptions{On: j.train.on.side, Progress: options.Progress})
	if err != nil {
		return figures, err
	}
	var ids []string
	var locations []location
	var keys []uint64
	for i, id := range b.ids {
		if at, placed := b.locate(i); placed {
			ids, locations = append(ids, id), append(locations, at)
			if b.keys != nil {
				keys = append(keys, b.keys[i])
			}
		}
	}
	j.notes = append(j.notes, b.notes...)
	if repeated := j.repeats(ids, locations); repeated != nil {
		return figures, badInput("the test data repeats %d ids that are learned from, %s: a test must hold only others", len(repeated), examples(repeated))
	}
	placed := newCollection(b.on.side, ids, dense.Matrix{}, nil)
	named, err := withProbe.target(newCollection(b.on.side, b.ids, dense.Matrix{}, nil)).WithIDs(plainLabels(options.Test))
	if err != nil {
		return figures, inTest(public(err))
	}
	test, err := withProbe.target(placed).Match(named, options.MultiLabel)
	if err == nil {
		err = j.score(&labelling{test, placed, keys}, func(position int) int { return position })
	}
	if err != nil {
		return figures, inTest(public(err))
	}
	answer := func(item int) *probe.Answer { return withProbe.answer(locations[item]) }
	j.noteRepeats(probe.Judge(j.repeated, len(j.classes), j.positive, answer))
	return probe.Judge(j.scored, len(j.classes), j.positive, answer), ctx.Err()
}

// repeats returns the new ids that are among the labels. The rows of two files may both be
// numbered from 0, so they count as the same things only if all have the same vectors too.
func (j *probeJob) repeats(ids []string, locations []location) (repeated []string) {
	on := j.train.on
	labelled := make([]bool, len(on.ids))
	for _, entry := range j.train.Members {
		labelled[entry.Position] = true
	}
	for i, id := range ids {
		if position, known := on.find(id); known && labelled[position] {
			if !slices.EqualFunc(on.vectors.Row(position), locations[i].vector, func(a, b float32) bool { return max(a-b, b-a) <= 1e-3*(1+max(a, -a)) }) {
				return nil
			}
			repeated = append(repeated, id)
		}
	}
	return repeated
}
