package eigenpair

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/stats"
)

const (
	maxQuestions     = 1_000_000
	answerConfidence = 0.95
	// tagFormat holds a question's number, the size of its draw, the graph's fingerprint
	// and the seed. No spreadsheet takes it for a number or a date.
	tagFormat = "q%d-of-%d-%08x-%d"
)

// AskOptions are the settings of [Model.Ask].
type AskOptions struct {
	On   Side // as in [ExportOptions]
	Seed uint64
}

// Ask draws pairs from the graph, independently and teleport included, for a person to
// mark as of the same class or not. [Model.Certify] turns the answers into a bound, for
// this model or any other of the same graph. A pair of an id with itself comes answered.
func (m *Model) Ask(count int, options AskOptions) ([]Question, error) {
	if m.encoder != nil {
		return nil, errNoQuestions
	}
	if count < 1 || count > maxQuestions {
		return nil, badInput("--ask is %d; it must be from 1 to %d", count, maxQuestions)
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
	var positions []int
	for _, pair := range g.Draw(random.NewKey(options.Seed, "ask").Stream(), count) {
		positions = append(positions, int(pair[0]), int(pair[1]))
	}
	if m.table != nil {
		rows, stream := make([][]int, m.vertices()), random.NewKey(options.Seed, "ask among equals").Stream()
		for row, x := range m.table.vertex {
			rows[x] = append(rows[x], row)
		}
		for i, x := range positions {
			positions[i] = rows[x][stream.IntN(len(rows[x]))]
		}
	}
	questions, ids := make([]Question, count), m.idsAt(on, positions)
	for i := range questions {
		q := Question{Tag: fmt.Sprintf(tagFormat, i+1, count, fingerprint, options.Seed), First: ids[2*i], Second: ids[2*i+1]}
		if q.First == q.Second {
			q.Answer = Same
		}
		questions[i] = q
	}
	return questions, nil
}

// fingerprint tells apart the graphs that questions may have been drawn from.
func (m *Model) fingerprint(on *collection) (uint32, error) {
	source, err := m.source()
	if err != nil {
		return 0, err
	}
	sum := []uint32{crc32.ChecksumIEEE(fmt.Appendln(nil, on.side, m.info.Teleport))}
	ranks.InTurn(m.world, func() {
		var record []byte
		for i, row := range source.entries.Row {
			record = binary.LittleEndian.AppendUint64(record, uint64(row)<<32|uint64(source.entries.Col[i]))
			record = binary.LittleEndian.AppendUint64(record, math.Float64bits(source.entries.Weight(i)))
			if len(record) >= 1<<16 || i == len(source.entries.Row)-1 {
				sum[0], record = crc32.Update(sum[0], crc32.IEEETable, record), record[:0]
			}
		}
	}, nil, sum)
	return sum[0], nil
}

// tallyOfAnswers counts one draw. Whatever is not the same counts as different.
type tallyOfAnswers struct {
	on                    *collection
	drawn, same, answered int
}

// countAnswers draws the questions again, so that a row that was deleted, repeated or
// taken from another draw cannot lower the bound.
func (m *Model) countAnswers(answers []Question, side Side) (*tallyOfAnswers, error) {
	if len(answers) == 0 {
		return nil, badInput("there are no answers")
	}
	var number, count int
	var fingerprint uint32
	var seed uint64
	if _, err := fmt.Sscanf(answers[0].Tag, tagFormat, &number, &count, &fingerprint, &seed); err != nil {
		return nil, badInput("%.60q is not a question of --ask; a bound needs the pairs that it draws", answers[0].Tag)
	}
	for _, on := range []*collection{m.items, m.groups} {
		if on == nil || side != "" && side != on.side {
			continue
		}
		if ours, err := m.fingerprint(on); err != nil {
			return nil, err
		} else if ours == fingerprint {
			questions, err := m.Ask(count, AskOptions{On: on.side, Seed: seed})
			if err != nil {
				return nil, err
			}
			return tallyAnswers(on, questions, answers)
		}
	}
	return nil, badInput("these questions were drawn from another graph, side or teleport than this model's: run --ask again")
}

func tallyAnswers(on *collection, questions, answers []Question) (*tallyOfAnswers, error) {
	asked, given := make(map[string]Question, len(questions)), make(map[string]Answer, len(answers))
	for _, q := range questions {
		asked[q.Tag] = q
	}
	for _, answer := range answers {
		if _, repeated := given[answer.Tag]; repeated {
			return nil, badInput("the question %.60q is listed twice", answer.Tag)
		}
		q, drawn := asked[answer.Tag]
		if !drawn {
			return nil, badInput("the question %.60q is not from the same draw as %q", answer.Tag, questions[0].Tag)
		}
		if !sameID(answer.First, q.First) || !sameID(answer.Second, q.Second) {
			return nil, badInput("the question %.60q is about %.60q and %.60q, but this model draws %.60q and %.60q for it: "+
				"the ids are not those that were drawn, so run `Ask` again", q.Tag, answer.First, answer.Second, q.First, q.Second)
		}
		given[answer.Tag] = answer.Answer
	}
	tally := &tallyOfAnswers{on: on, drawn: len(questions)}
	for _, q := range questions {
		if q.Answer == Same || given[q.Tag] == Same {
			tally.same++
		} else if given[q.Tag] == Different {
			tally.answered++
		}
	}
	tally.answered += tally.same
	return tally, nil
}

// sameID allows for a spreadsheet, which may have saved a number in another spelling.
func sameID(read, drawn string) bool {
	a, errA := strconv.ParseFloat(read, 64)
	b, errB := strconv.ParseFloat(drawn, 64)
	return ident.Clean(read) == ident.Clean(drawn) || errA == nil && errB == nil && a == b
}

// proveFromAnswers puts the Clopper–Pearson upper limit for the leakage into the bound.
func (c *certifier) proveFromAnswers(tally *tallyOfAnswers) {
	different := tally.drawn - tally.same
	limit := stats.UpperLimit(different, tally.drawn, answerConfidence+c.span.Doubt)
	task := certify.AnyTask(limit)
	c.Evidence, c.Certified, c.Confidence, c.Labelled = Answers, true, answerConfidence, tally.drawn
	c.Leakage, c.LeakageLimit = Figure(different)/Figure(tally.drawn), Figure(limit)
	bound := func(spectrum certify.Spectrum) Figure {
		if c.table != nil && c.vertices() < c.Size {
			spectrum.Gap = min(spectrum.Gap, 1) // what differs between equal rows is independent across a pair
		}
		return Figure(spectrum.PlainBound(task))
	}
	c.PlainBound = bound(c.span.Spectrum)
	c.Bound = min(1, c.PlainBound)
	for i, spectrum := range c.leading {
		c.ByK[i].Bound = bound(spectrum)
	}
	c.Advice = "The bound is of use if it is below the error of always answering the largest class, which answers do not reveal. More answers, or a larger k, lower it."
	if c.Bound == 1 {
		c.Vacuous = new(true)
		c.Advice = "More answers, a larger k or a smaller --teleport may bring the bound below 100%."
	}
	if open := tally.drawn - tally.answered; open > 0 {
		c.note("%d of the %d questions have no answer, and count as different", open, tally.drawn)
	}
}
