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
	for i, id := range b.ids {
		if at, placed := b.locate(i); placed {
			ids, locations = append(ids, id), append(locations, at)
		}
	}
	j.notes = append(j.notes, b.notes...)
	if repeated := j.repeats(ids, locations); repeated != nil {
		return figures, badInput("the test data repeats %d ids that are learned from, %s: a test must hold only others", len(repeated), examples(repeated))
	}
	test, err := newCollection(b.on.side, ids, dense.Matrix{}, nil).match(options.Test, options.MultiLabel)
	if err == nil {
		err = j.score(test, func(position int) int { return position })
	}
	if err != nil {
		return figures, inTest(err)
	}
	return probe.Judge(j.scored, len(j.classes), j.positive, func(item int) *probe.Answer { return withProbe.answer(locations[item]) }), ctx.Err()
}

// repeats returns the new ids that are among the labels. The rows of two files may both be
// numbered from 0, so they count as the same things only if all have the same vectors too.
func (j *probeJob) repeats(ids []string, locations []location) (repeated []string) {
	on := j.train.on
	labelled := make([]bool, len(on.ids))
	for _, entry := range j.train.members {
		labelled[entry.position] = true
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
