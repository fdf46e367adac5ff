package server

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair"
)

const (
	roundSize    = 10  // of suggestions
	reserve      = 3   // the next round is chosen when fewer are left, so that a fast hand does not wait
	suspectScore = 0.8 // the least probability that a label is wrong, for it to come up for review
	curvePoints  = 200
)

// A fit is what the library makes of the labels at one moment.
type fit struct {
	snapshot    *snapshot
	version     int                    // of the labels, from 1
	suggested   []string               // in the library's order, by which probe knows that they are no random sample
	exhausted   bool                   // there are no more to suggest
	predictions []eigenpair.Prediction // nil if there is no classifier
	shares      map[string]float64     // of each class among the predictions
	suspects    []eigenpair.LabelSuspect

	noSuggestion, noClassifier string // why, if that is for an error
}

// A curvePoint has the figures of a classifier that learned from some labels. Each is an estimate.
type curvePoint struct {
	Labels   int              `json:"labels"`
	Estimate eigenpair.Figure `json:"estimate"` // the mean confidence of the unlabelled things
	HeldOut  eigenpair.Figure `json:"heldOut"`  // by cross-validation
	Baseline eigenpair.Figure `json:"baseline"`
}

// fitIsOf reports whether the fit is of this model and the present labels, and has suggestions enough.
func (d *desk) fitIsOf(m *snapshot) bool {
	f := d.fit
	return f != nil && f.snapshot == m && f.version == d.labels.version+1 && (f.exhausted || len(d.queue(f)) >= reserve)
}

// queue returns the suggestions that have been neither labelled nor skipped.
func (d *desk) queue(f *fit) []string {
	return slices.DeleteFunc(slices.Clone(f.suggested), func(id string) bool {
		return d.labels.classOf[id] != "" || slices.Contains(d.memo.Skipped, id)
	})
}

// work fits the classifier whenever it is out of date and the page is open. Labels that arrive during one fit share
// the next.
func (d *desk) work() {
	life := d.server.life
	for {
		select {
		case <-life.Done():
			return
		case <-d.wake:
		}
		m := d.server.current.Load()
		d.lock.Lock()
		f := &fit{snapshot: m}
		if d.fit != nil && d.fit.snapshot == m {
			*f = *d.fit
			f.suggested = d.queue(f)
		}
		isDue, version := !d.fitIsOf(m), d.labels.version+1
		labels, skipped := m.known(d.labels.labels), d.memo.Skipped
		d.lock.Unlock()
		if isDue {
			d.suggest(life, f, labels, skipped)
			d.refit(life, *f, labels, version)
		}
		d.extendCurveBack(life, m, labels)
	}
}

// suggest adds a round to a fit that is running out, and publishes it. If the labels cannot be learned from, it
// chooses without them, so that the user can go on.
func (d *desk) suggest(ctx context.Context, f *fit, labels []eigenpair.Label, skipped []string) {
	if len(f.suggested) >= reserve {
		return
	}
	m := f.snapshot
	options := eigenpair.SuggestOptions{N: roundSize, On: m.shown.side, Seed: d.server.options.Seed}
	options.Skip = slices.Concat(skipped, f.suggested)
	chosen, err := m.model.Suggest(ctx, labels, options)
	if err != nil {
		for _, label := range labels {
			options.Skip = append(options.Skip, label.ID)
		}
		chosen, err = m.model.Suggest(ctx, nil, options)
	}
	f.exhausted, f.noSuggestion = err != nil || len(chosen.IDs) < roundSize, ""
	if err == nil {
		f.suggested = append(f.suggested, chosen.IDs...)
	} else {
		_, f.noSuggestion = d.server.explain(err)
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	d.fit = f
}

// refit publishes a copy of a fit, with the classifier of these labels.
func (d *desk) refit(ctx context.Context, f fit, labels []eigenpair.Label, version int) {
	if f.version == version {
		return
	}
	isOutdated := func(point curvePoint) bool { return point.Labels >= len(labels) }
	isFirst := f.version == 0 // of this model
	result, err := d.probe(ctx, f.snapshot, labels)
	f.keep(result, version)
	if err != nil {
		_, f.noClassifier = d.server.explain(err)
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.curve = slices.DeleteFunc(d.curve, isOutdated); isFirst {
		d.curve = nil
	}
	d.fit = &f
	d.addPoint(result)
}

// probe returns nil while there are too few classes.
func (d *desk) probe(ctx context.Context, m *snapshot, labels []eigenpair.Label) (*eigenpair.ProbeResult, error) {
	if len(classesOf(labels)) < 2 {
		return nil, nil
	}
	options := eigenpair.ProbeOptions{On: m.shown.side, Suspects: true, Seed: d.server.options.Seed}
	return m.model.Probe(ctx, labels, options)
}

// keep takes a probe's result, or nil for none.
func (f *fit) keep(result *eigenpair.ProbeResult, version int) {
	f.version, f.noClassifier = version, ""
	f.predictions, f.shares, f.suspects = nil, nil, nil
	if result == nil {
		return
	}
	f.predictions = result.Predictions
	f.shares = map[string]float64{}
	for _, prediction := range f.predictions {
		f.shares[prediction.Label] += 1 / float64(len(f.predictions))
	}
	// Suggested things are hard cases, so many that are right look wrong. Only the worst twentieth comes up.
	for _, suspect := range result.Suspects[:min(len(result.Suspects), 1+result.TrainSize/20)] {
		if suspect.Score >= suspectScore {
			f.suspects = append(f.suspects, suspect)
		}
	}
}

// addPoint adds a classifier's figures to the curve, if it has any. It thins a long curve.
func (d *desk) addPoint(result *eigenpair.ProbeResult) {
	if result == nil || !result.Accuracy.Known() {
		return
	}
	var sum, count float64
	for _, prediction := range result.Predictions {
		if !prediction.Labelled {
			sum += float64(prediction.Confidence)
			count++
		}
	}
	d.curve = append(d.curve, curvePoint{
		Labels:   result.TrainSize,
		Estimate: eigenpair.Figure(sum / count),
		HeldOut:  result.Accuracy,
		Baseline: result.BaselineAccuracy,
	})
	slices.SortFunc(d.curve, func(a, b curvePoint) int { return a.Labels - b.Labels })
	if len(d.curve) > curvePoints {
		closest := 1
		gap := func(i int) int { return d.curve[i+1].Labels - d.curve[i-1].Labels }
		for i := 2; i < len(d.curve)-1; i++ {
			if gap(i) < gap(closest) {
				closest = i
			}
		}
		d.curve = slices.Delete(d.curve, closest, closest+1)
	}
}

// extendCurveBack draws the curve for labels that were there before the server started, from the first rows of their
// file. It gives way to new labels.
func (d *desk) extendCurveBack(ctx context.Context, m *snapshot, labels []eigenpair.Label) {
	const fewest = 10
	for len(d.wake) == 0 {
		d.lock.Lock()
		count := 0
		if len(d.curve) > 0 {
			count = min(len(labels), d.curve[0].Labels*3/4)
		}
		d.lock.Unlock()
		if count < fewest {
			return
		}
		result, _ := d.probe(ctx, m, labels[:count]) // the curve then starts later
		if result == nil || !result.Accuracy.Known() {
			return
		}
		d.lock.Lock()
		d.addPoint(result)
		d.lock.Unlock()
	}
}
