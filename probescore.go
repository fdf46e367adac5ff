package eigenpair

import (
	"context"
	"errors"
	"slices"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// testsKnown reports whether there is a test, and it is of the model's own things.
func (j *probeJob) testsKnown() bool { return j.test != nil && j.test.on == j.train.on }

// addTest matches a test of the model's own things.
func (j *probeJob) addTest() (err error) {
	on := j.train.on
	j.test, err = j.model.matchIDs(j.options.Test, on.side, j.options.MultiLabel)
	if err != nil {
		return inTest(err)
	}
	if shared := labels.Shared(j.train.Set, j.test.Set, len(on.IDs)); len(shared) > 0 {
		if j.options.wantsGuarantee() {
			return fault.Errorf("the labels and the check sample share %d of their ids, %s, and a promise needs "+
				"a sample that taught nothing: draw a new one with suggest `Random`",
				len(shared), fault.Examples(on.IDsAt(shared)))
		}
		return fault.Errorf("the labels and the test share %d of their ids, %s: a test must hold only ids that are "+
			"not learned from, or else name those of `TestData`", len(shared), fault.Examples(on.IDsAt(shared)))
	}
	return inTest(j.task.SetTest(j.test.Set, on.VertexOf, &j.notes))
}

// inTest says which of the two sets of labels is at fault. An error that names a file is about the model.
func inTest(err error) error {
	if input, ok := errors.AsType[*fault.Error](err); ok && input.File == "" {
		return fault.Errorf("in the test, %w", err)
	}
	return err
}

// testOnKnown scores a classifier on a test of the model's own things.
func (j *probeJob) testOnKnown(ctx context.Context, classifier *probe.Classifier) (probe.Figures, error) {
	return j.score(func(examples []probe.Example) (probe.Figures, error) {
		return classifier.Test(ctx, &j.problem, examples, len(j.task.Classes), j.positive)
	})
}

// score returns the test's figures, and notes those of its things that equal a learned one.
func (j *probeJob) score(judge func([]probe.Example) (probe.Figures, error)) (probe.Figures, error) {
	repeats, err := judge(j.task.Repeats)
	if err != nil {
		return repeats, err
	}
	if repeats.Scored > 0 {
		j.notes.Addf("%d of the test's %s equal one that was learned from, and are left out of the figures; "+
			"the probe gets %d of them right", repeats.Scored, j.train.on.side, repeats.Right)
	}
	return judge(j.task.Test.List)
}

// testOnNewData scores a probe on data that the model has never seen, placed as Apply places it.
func (j *probeJob) testOnNewData(ctx context.Context, p *attachedProbe) (figures probe.Figures, err error) {
	on := j.train.on
	b, err := j.model.with(p).newBatch(ctx, j.options.TestData, ApplyOptions{On: on.side, Progress: j.options.Progress})
	if err != nil {
		return figures, err
	}
	j.notes = append(j.notes, b.notes...)
	ids, locations, keys := b.locateAll()
	j.testIDs, j.testLocations = b.ids, locations
	if repeated := j.learnedAgain(ids, locations); repeated != nil {
		return figures, fault.Errorf("the test data repeats %d ids that are learned from, %s: "+
			"a test must hold only others", len(repeated), fault.Examples(repeated))
	}
	// A label without an id goes by its position among all the new things, placed or not.
	named, err := on.with(spectral.NewNodes(b.ids)).target().WithIDs(plainLabels(j.options.Test))
	if err != nil {
		return figures, inTest(err)
	}
	j.test = &labelling{on: on.with(spectral.NewNodes(ids))}
	j.test.Set, err = j.test.on.target().Match(named, j.options.MultiLabel)
	if err != nil {
		return figures, inTest(err)
	}
	j.test.Keys = keys
	if err := j.task.SetTest(j.test.Set, j.test.on.VertexOf, &j.notes); err != nil {
		return figures, inTest(err)
	}
	answer := func(item int) *probe.Answer { return p.answer(on, locations[item]) }
	return j.score(func(examples []probe.Example) (probe.Figures, error) {
		return probe.Judge(examples, len(j.task.Classes), j.positive, answer), ctx.Err()
	})
}

// locateAll returns those of a batch's things that touch something known.
func (b *batch) locateAll() (ids []string, locations []location, keys []uint64) {
	for i, id := range b.ids {
		at, placed := b.locate(i)
		if !placed {
			continue
		}
		ids = append(ids, id)
		locations = append(locations, at)
		if b.key != nil {
			keys = append(keys, b.key(i))
		}
	}
	return ids, locations, keys
}

// learnedAgain returns the new ids that are among the labels. The rows of two files may both be
// numbered from 0, so they count as the same things only if all have the same vectors too.
func (j *probeJob) learnedAgain(ids []string, locations []location) (repeated []string) {
	on := j.train.on
	labelled := make([]bool, len(on.IDs))
	for _, member := range j.train.Members {
		labelled[member.Position] = true
	}
	isClose := func(a, b float32) bool { return max(a-b, b-a) <= 1e-3*(1+max(a, -a)) }
	for i, id := range ids {
		position, known := on.Find(id)
		if !known || !labelled[position] {
			continue
		}
		if !slices.EqualFunc(on.Vectors.Row(position), locations[i].vector, isClose) {
			return nil
		}
		repeated = append(repeated, id)
	}
	return repeated
}
