package eigenpair_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// answered draws questions and answers them by the number in each id.
func answered(t *testing.T, model *eigenpair.Model, count int, options eigenpair.AskOptions,
	class func(i int) int) []eigenpair.Question {
	t.Helper()
	classOf := func(id string) int { return class(must(strconv.Atoi(strings.TrimLeft(id, "gi")))(t)) }
	questions := must(model.Ask(count, options))(t)
	for i, q := range questions {
		questions[i].Answer = eigenpair.Different
		if classOf(q.First) == classOf(q.Second) {
			questions[i].Answer = eigenpair.Same
		}
	}
	return questions
}

func TestTheLimitFromAnswersCoversTheTrueLeakage(t *testing.T) {
	const runs, count = 300, 200
	pairs := plantedClusters(1, 20, 4, 0.05)
	groups := topicalGroups(20, 16)
	class := func(i int) int { return i % 4 }
	for _, c := range []struct {
		input   eigenpair.Input
		on      eigenpair.Side
		leakage float64
	}{
		{pairs, eigenpair.SideItems, crossing(denseGraph(pairs, 0.1), class)},
		{groups, eigenpair.SideItems, crossing(denseGraph(groups, 0.1), class)},
		{groups, eigenpair.SideGroups, crossing(graphOfGroups(denseJoint(groups, 0.1)), class)},
	} {
		model := modelToProbe(t, c.input, eigenpair.EmbedOptions{K: 3})
		misses := 0
		mean := 0.0
		for seed := range uint64(runs) {
			answers := answered(t, model, count, eigenpair.AskOptions{On: c.on, Seed: seed}, class)
			got := must(model.Certify(t.Context(), nil, eigenpair.CertifyOptions{Answers: answers}))(t)
			mean += float64(got.Leakage) / runs
			if !(float64(got.LeakageLimit) >= c.leakage) {
				misses++
			}
		}
		t.Logf("%T on %s: %d misses in %d", c.input, c.on, misses, runs)
		if misses == 0 || float64(misses) > 0.05*runs+2*math.Sqrt(0.05*0.95*runs) {
			t.Errorf("%T on %s: the limit is below the leakage in %d of %d draws", c.input, c.on, misses, runs)
		}
		wantClose(t, "the mean leakage", []float64{mean}, []float64{c.leakage}, 0.006)
	}
}

func TestAnswersCannotBeMadeToLowerTheBound(t *testing.T) {
	pairs, class := plantedClusters(1, 120, 4, 0.02), func(i int) int { return i % 4 }
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8})
	answers := answered(t, model, 400, eigenpair.AskOptions{}, class)
	certify := func(m *eigenpair.Model, answers []eigenpair.Question) (*eigenpair.Certificate, error) {
		return m.Certify(t.Context(), nil, eigenpair.CertifyOptions{Answers: answers})
	}
	whole := must(certify(model, answers))(t)
	wantClose(t, "bound and confidence", floatsOf(whole.Bound, whole.Confidence),
		floatsOf(2*whole.LeakageLimit/whole.Gap, 0.95), 1e-3)

	onlySame := slices.DeleteFunc(slices.Clone(answers),
		func(q eigenpair.Question) bool { return q.Answer != eigenpair.Same })
	pruned := must(certify(model, onlySame))(t)
	wantClose(t, "the bound without the rows marked different", floatsOf(pruned.Bound), floatsOf(whole.Bound), 0)
	wantNote(t, pruned.Notes, "count as different", true)

	_, err := certify(model, append(onlySame, onlySame[0]))
	wantRefusal(t, err, "listed twice")
	_, err = certify(model, append(answers, answered(t, model, 400, eigenpair.AskOptions{Seed: 1}, class)[0]))
	wantRefusal(t, err, "not from the same draw")
	_, err = certify(modelToProbe(t, pairs, plain(8)), answers)
	wantRefusal(t, err, "another graph")
	_, err = certify(model, []eigenpair.Question{{Tag: "mine", First: "0", Second: "4", Answer: eigenpair.Same}})
	wantRefusal(t, err, "not a question of `Ask`")
}

// With no pair across classes, the forecast's best case is what happens.
func TestTheForecastIsWhatAnswersProveInTheBestCase(t *testing.T) {
	const runs = 40
	class := func(i int) int { return i % 4 }
	model := modelToProbe(t, plantedClusters(1, 120, 4, 0), eigenpair.EmbedOptions{K: 8})
	var labels []eigenpair.Label
	for i := range 120 {
		labels = append(labels, eigenpair.Label{ID: strconv.Itoa(i), Class: "c" + strconv.Itoa(class(i))})
	}
	meanBound := func(count int) (mean float64) {
		for seed := range uint64(runs) {
			answers := answered(t, model, count, eigenpair.AskOptions{Seed: seed}, class)
			mean += float64(must(model.Certify(t.Context(), nil, eigenpair.CertifyOptions{Answers: answers}))(t).Bound)
		}
		return mean / runs
	}
	forecast := must(model.ForecastAnswers(t.Context(), 300, labels, eigenpair.AskOptions{}))(t)
	wantClose(t, "the forecast and its baseline", []float64{forecast.BestBound, forecast.BaselineError},
		[]float64{meanBound(300), 0.75}, 0.03)
	needed := *forecast.AnswersNeeded
	if few, many := meanBound(needed/2), meanBound(2*needed); !(many < 0.75 && 0.75 < few) {
		t.Errorf("%d answers should just beat 0.75, but half give %.3f and twice as many %.3f", needed, few, many)
	}

	narrow := modelToProbe(t, plantedClusters(1, 120, 4, 0), eigenpair.EmbedOptions{K: 2})
	hopeless := must(narrow.ForecastAnswers(t.Context(), 300, nil, eigenpair.AskOptions{}))(t)
	if hopeless.AnswersNeeded != nil {
		t.Errorf("two columns cannot hold four clusters, yet %d answers would do", *hopeless.AnswersNeeded)
	}
}
