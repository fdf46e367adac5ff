package eigenpair

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/stats"
)

const (
	maxQuestions     = 1_000_000
	answerConfidence = 0.95
	// tagFormat holds a question's number, the size of its draw, the graph's fingerprint
	// and the seed. No spreadsheet takes it for a number or a date.
	tagFormat = "q%d-of-%d-%08x-%d"
)

// AskOptions are the settings of [Model.Ask] and [Model.ForecastAnswers].
type AskOptions struct {
	On       Side // as in [ExportOptions]
	Seed     uint64
	Progress Progress // of the forecast
}

// Ask draws pairs from the graph, independently and teleport included, for a person to
// mark as of the same class or not. [Model.Certify] turns the answers into a bound, for
// this model or any other of the same graph. A pair of an id with itself comes answered.
func (m *Model) Ask(count int, options AskOptions) (_ []Question, err error) {
	defer publish(&err)
	if err := m.checkAsk(count); err != nil {
		return nil, err
	}
	on, err := m.on(options.On)
	if err != nil {
		return nil, err
	}
	g, err := m.graphOn(on)
	if err != nil {
		return nil, err
	}
	fingerprint, err := m.fingerprint(on)
	if err != nil {
		return nil, err
	}
	var vertices []int
	for _, pair := range g.Draw(random.NewKey(options.Seed, "ask").Stream(), count) {
		vertices = append(vertices, int(pair[0]), int(pair[1]))
	}
	ids := on.IDsAt(on.DrawAt(vertices, random.NewKey(options.Seed, "ask among equals").Stream()))
	questions := make([]Question, count)
	for i := range questions {
		tag := fmt.Sprintf(tagFormat, i+1, count, fingerprint, options.Seed)
		questions[i] = Question{Tag: tag, First: ids[2*i], Second: ids[2*i+1]}
		if questions[i].First == questions[i].Second {
			questions[i].Answer = Same
		}
	}
	return questions, nil
}

func (m *Model) checkAsk(count int) error {
	if _, ok := m.kind.(solver); !ok {
		return errNoQuestions
	}
	if count < 1 || count > maxQuestions {
		return fault.Errorf("`Ask` is %d; it must be from 1 to %d", count, maxQuestions)
	}
	return nil
}

// A Forecast estimates what answers could prove, before anyone gives them. It takes the best case: no pair of
// the input crosses classes, and teleport's random pairs cross as often as chance has it.
type Forecast struct {
	On        Side    `json:"on"`
	BestBound float64 `json:"best_bound"`
	// PerPercent is about what each 1% of the input's pairs that do cross classes adds to BestBound.
	PerPercent float64 `json:"per_percent"`
	// BaselineError is estimated from the labels. Without any, it is that of two equal classes.
	BaselineError float64 `json:"baseline_error"`
	// AnswersNeeded is about the fewest whose BestBound is below BaselineError, or nil if no number would do.
	AnswersNeeded *int `json:"answers_needed"`
}

// ForecastAnswers estimates what the answers to so many questions of [Model.Ask] could prove. The labels are
// optional: a few random ones tell it how heavy the classes are.
func (m *Model) ForecastAnswers(ctx context.Context, count int, labels []Label, options AskOptions) (
	_ *Forecast, err error,
) {
	defer publish(&err)
	if err := m.checkAsk(count); err != nil {
		return nil, err
	}
	c, settings := newCertifier(m), CertifyOptions{On: options.On, Seed: options.Seed, Progress: options.Progress}
	if _, err := c.readEvidence(labels, settings); err != nil {
		return nil, err
	}
	if err := c.measureSpan(ctx, settings); err != nil {
		return nil, err
	}
	classWeights := []float64{0.5, 0.5}
	if c.known != nil {
		if len(c.known.Classes) < 2 {
			return nil, fault.Errorf("the labels are all of one class, so they give no baseline: add more, or none")
		}
		sample, err := c.samplePairs()
		if err != nil {
			return nil, err
		}
		classWeights = sample.ClassWeights
	}
	leakage := c.span.Graph.TeleportFraction() * certify.NewTask(0, classWeights).Spread
	bound := func(drawn int) float64 {
		_, limit := stats.IntervalOf(leakage, float64(drawn), 2*answerConfidence-1) // whose upper end is one-sided
		return c.boundAtLeakage(c.span.Spectrum, limit)
	}
	forecast := &Forecast{
		On:            c.On,
		BestBound:     min(1, bound(count)),
		PerPercent:    min(1, c.boundAtLeakage(c.span.Spectrum, 0.01*(1-c.Teleport))),
		BaselineError: 1 - slices.Max(classWeights),
	}
	beatsBaseline := func(i int) bool { return bound(i+1) < forecast.BaselineError }
	if i := sort.Search(maxQuestions, beatsBaseline); i < maxQuestions {
		forecast.AnswersNeeded = new(i + 1)
	}
	return forecast, nil
}

// answerCounts counts one draw of questions. Whatever is not the same counts as different.
type answerCounts struct {
	drawn, same, open int
}

// countAnswers draws the questions again, so that a row that was deleted, repeated or
// taken from another draw cannot lower the bound. It also returns the side that they are about.
func (m *Model) countAnswers(answers []Question, side Side) (*collection, *answerCounts, error) {
	if len(answers) == 0 {
		return nil, nil, fault.Errorf("there are no answers")
	}
	var number, count int
	var fingerprint uint32
	var seed uint64
	if _, err := fmt.Sscanf(answers[0].Tag, tagFormat, &number, &count, &fingerprint, &seed); err != nil {
		return nil, nil, fault.Errorf("%.60q is not a question of `Ask`; a bound needs the pairs that it draws",
			answers[0].Tag)
	}
	on, err := m.sideWith(fingerprint, side)
	if err != nil {
		return nil, nil, err
	}
	questions, err := m.Ask(count, AskOptions{On: on.side, Seed: seed})
	if err != nil {
		return nil, nil, err
	}
	given, err := matchAnswers(questions, answers)
	counts := &answerCounts{drawn: len(questions)}
	for _, q := range questions {
		switch {
		case q.Answer == Same || given[q.Tag] == Same:
			counts.same++
		case given[q.Tag] != Different:
			counts.open++
		}
	}
	return on, counts, err
}

// sideWith returns the side whose graph has a fingerprint. It must be the one that is named, if any is.
func (m *Model) sideWith(fingerprint uint32, side Side) (*collection, error) {
	if _, err := m.on(side); err != nil {
		return nil, err
	}
	for _, on := range m.sides() {
		if side != "" && side != on.side {
			continue
		}
		if own, err := m.fingerprint(on); err != nil || own == fingerprint {
			return on, err
		}
	}
	return nil, fault.Errorf("these questions were drawn from another graph, side or teleport than this model's: " +
		"run `Ask` again")
}

// matchAnswers returns the answers by their tags, if each is to one of the questions.
func matchAnswers(questions, answers []Question) (map[string]Answer, error) {
	asked := make(map[string]Question, len(questions))
	for _, q := range questions {
		asked[q.Tag] = q
	}
	given := make(map[string]Answer, len(answers))
	for _, answer := range answers {
		q, drawn := asked[answer.Tag]
		_, repeated := given[answer.Tag]
		switch {
		case repeated:
			return nil, fault.Errorf("the question %.60q is listed twice", answer.Tag)
		case !drawn:
			return nil, fault.Errorf("the question %.60q is not from the same draw as %q", answer.Tag, questions[0].Tag)
		case !sameID(answer.First, q.First) || !sameID(answer.Second, q.Second):
			return nil, fault.Errorf("the question %.60q is about %.60q and %.60q, but this model draws %.60q and "+
				"%.60q for it: the ids are not those that were drawn, so run `Ask` again",
				q.Tag, answer.First, answer.Second, q.First, q.Second)
		}
		given[answer.Tag] = answer.Answer
	}
	return given, nil
}

// sameID allows for a spreadsheet, which may have saved a number in another spelling.
func sameID(read, drawn string) bool {
	a, errA := strconv.ParseFloat(read, 64)
	b, errB := strconv.ParseFloat(drawn, 64)
	return ident.Clean(read) == ident.Clean(drawn) || errA == nil && errB == nil && a == b
}

// boundAtLeakage returns the bound for any labelling that leaks at most so much.
func (c *certifier) boundAtLeakage(spectrum certify.Spectrum, leakage float64) float64 {
	if c.side.Repeats.Count() > 0 {
		spectrum.Gap = min(spectrum.Gap, 1) // what differs between equal rows is independent across a pair
	}
	return spectrum.PlainBound(certify.AnyTask(leakage))
}

// proveFromAnswers puts the Clopper–Pearson upper limit for the leakage into the bound.
func (c *certifier) proveFromAnswers(counts *answerCounts) {
	different := counts.drawn - counts.same
	limit := stats.UpperLimit(different, counts.drawn, answerConfidence+c.span.Doubt)
	c.Evidence = Answers
	c.Certified = true
	c.Confidence = answerConfidence
	c.Labelled = counts.drawn
	c.Leakage = fraction(different, counts.drawn)
	c.LeakageLimit = Figure(limit)
	c.PlainBound = Figure(c.boundAtLeakage(c.span.Spectrum, limit))
	c.Bound = min(1, c.PlainBound)
	for i, spectrum := range c.leading {
		c.ByK[i].Bound = Figure(c.boundAtLeakage(spectrum, limit))
	}
	c.Advice = "The bound is of use if it is below the error of always answering the largest class, " +
		"which answers do not reveal. More answers, or a larger k, lower it."
	if c.Bound == 1 {
		c.Vacuous = new(true)
		c.Advice = "More answers, a larger k or a smaller `Teleport` may bring the bound below 100%."
	}
	if counts.open > 0 {
		c.notes().Addf("%d of the %d questions have no answer, and count as different", counts.open, counts.drawn)
	}
}
