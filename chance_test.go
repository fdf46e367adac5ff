package eigenpair_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/eigenpair/eigenpair"
)

// A chanceCase is a model with things that repeat. Thing i is a copy of thing i mod distinct.
type chanceCase struct {
	model    *eigenpair.Model
	ids      []string
	distinct int
}

// drawChanceCase returns a table, text or a graph in turn, with shuffled ids.
func drawChanceCase(t *testing.T, stream *rand.Rand, turn int) chanceCase {
	c := chanceCase{distinct: 30 + stream.IntN(50)}
	copies := 1 + stream.IntN(4)
	var input eigenpair.Input
	switch turn % 3 {
	case 0:
		table := noiseTable(stream, c.distinct, copies, 2+stream.IntN(8))
		input, c.ids = table, table.IDs
	case 1:
		text := textOf(noiseMessages(stream, c.distinct, copies))
		input, c.ids = text, text.GroupIDs
	default:
		pairs := &eigenpair.Pairs{IDs: numberedIDs("", c.distinct)}
		for a := range int32(c.distinct) {
			pairs.First = append(pairs.First, slices.Repeat([]int32{a}, copies)...)
			pairs.Second = append(pairs.Second, slices.Repeat([]int32{stream.Int32N(int32(c.distinct))}, copies)...)
		}
		input, c.ids = pairs, pairs.IDs
	}
	stream.Shuffle(len(c.ids), func(i, j int) { c.ids[i], c.ids[j] = c.ids[j], c.ids[i] })
	c.model = modelToProbe(t, input, eigenpair.EmbedOptions{K: 4 + stream.IntN(20), Seed: stream.Uint64()})
	return c
}

func TestIntervalsCoverChanceOnCoinFlips(t *testing.T) {
	const models, draws = 30, 10
	stream := rand.New(rand.NewPCG(7, 7))
	var claimed, missed [2]float64 // by cross-validation, and on a test
	for turn := range models {
		c := drawChanceCase(t, stream, turn)
		for range draws {
			labels := coinFlips(stream, c.ids, c.distinct)
			stream.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
			part := len(labels) / 3
			for way, test := range [][]eigenpair.Label{nil, labels[part:]} {
				learned := labels[:len(labels)-len(test)]
				if !slices.ContainsFunc(learned,
					func(label eigenpair.Label) bool { return label.Class != learned[0].Class }) {
					continue
				}
				interval := must(c.model.Probe(t.Context(), learned, eigenpair.ProbeOptions{Test: test}))(t).Interval
				if interval[0].Known() {
					claimed[way]++
				}
				if interval[0] > 0.5 || interval[1] < 0.5 {
					missed[way]++
				}
			}
		}
	}
	for way, count := range claimed {
		t.Logf("%g of %g intervals exclude chance", missed[way], count)
		if count < 0.9*models*draws || (distuv.Binomial{N: count, P: 0.05}).Survival(missed[way]-1) < 0.01 {
			t.Errorf("%g of %g intervals exclude chance", missed[way], count)
		}
	}
}

func TestNoBoundIsBelowTheLeastPossibleError(t *testing.T) {
	stream := rand.New(rand.NewPCG(8, 8))
	tested := 0
	for turn := range 30 {
		c := drawChanceCase(t, stream, turn)
		labels := coinFlips(stream, c.ids, len(c.ids))
		if turn%2 == 0 { // the first copies agree, and so tell nothing of the others
			for i := range c.distinct {
				labels[i].Class = "heads"
			}
		}
		all := must(c.model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
		answers := answerTruthfully(must(c.model.Ask(300, eigenpair.AskOptions{}))(t), labels)
		asked := must(c.model.Certify(t.Context(), nil, eigenpair.CertifyOptions{Answers: answers}))(t)

		// Equal things get one answer, so at best that of their majority.
		least, weights := 0.0, storedWeights(t, c.model)
		for first := range c.distinct {
			byClass := map[string]float64{}
			for i := first; i < len(labels); i += c.distinct {
				byClass[labels[i].Class] += weights[i]
			}
			least += min(byClass["heads"], byClass["tails"])
		}
		if least > 0 {
			tested++
		}
		if !(all.Error <= all.Bound && least <= float64(all.Error)+1e-9 && least <= float64(asked.Bound)) {
			t.Errorf("turn %d: the least error is %g, but the error %g, the bound %g, and from answers %g",
				turn, least, all.Error, all.Bound, asked.Bound)
		}
	}
	if tested < 10 {
		t.Errorf("only %d cases have equal things that disagree", tested)
	}
}
