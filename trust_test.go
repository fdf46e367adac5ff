package eigenpair_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
)

// noiseTable returns distinct rows of Gaussian noise, each in so many copies. Row i is a copy of row i mod distinct.
func noiseTable(stream *rand.Rand, distinct, copies, width int) *eigenpair.Table {
	table := &eigenpair.Table{IDs: numberedIDs("r", distinct*copies)}
	for _, name := range numberedIDs("x", width) {
		table.Columns = append(table.Columns, eigenpair.Column{Name: name})
	}
	for range distinct * width {
		table.Values = append(table.Values, float32(stream.NormFloat64()))
	}
	table.Values = slices.Repeat(table.Values, copies)
	return table
}

// textOf returns messages, whose ids are their numbers from 1. An empty one is left out.
func textOf(messages []string) *eigenpair.Groups {
	text := &eigenpair.Groups{Kind: eigenpair.KindText}
	for i, message := range messages {
		if message == "" {
			continue
		}
		for word := range strings.FieldsSeq(message) {
			if !slices.Contains(text.ItemIDs, word) {
				text.ItemIDs = append(text.ItemIDs, word)
			}
			text.Group = append(text.Group, int32(len(text.GroupIDs)))
			text.Item = append(text.Item, int32(slices.Index(text.ItemIDs, word)))
		}
		text.GroupIDs = append(text.GroupIDs, fmt.Sprint(i+1))
	}
	return text
}

// noiseMessages is noiseTable for text. The copies of a message have its words in other orders.
func noiseMessages(stream *rand.Rand, distinct, copies int) []string {
	messages := make([]string, distinct*copies)
	for i := range distinct {
		words := make([]string, 6)
		for j := range words {
			words[j] = fmt.Sprint("w", stream.IntN(3*distinct))
		}
		for c := range copies {
			stream.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
			messages[c*distinct+i] = strings.Join(words, " ")
		}
	}
	return messages
}

// coinFlips labels the ids by chance. Ids that are distinct apart get the same label.
func coinFlips(stream *rand.Rand, ids []string, distinct int) []eigenpair.Label {
	labels := make([]eigenpair.Label, len(ids))
	for i, id := range ids {
		labels[i] = eigenpair.Label{ID: id, Class: [2]string{"heads", "tails"}[stream.IntN(2)]}
		if i >= distinct {
			labels[i].Class = labels[i-distinct].Class
		}
	}
	return labels
}

func withoutIDs(labels []eigenpair.Label) []eigenpair.Label {
	bare := make([]eigenpair.Label, len(labels))
	for i, label := range labels {
		bare[i].Class = label.Class
	}
	return bare
}

func predictedLabels(result *eigenpair.ProbeResult) map[string]string {
	predicted := map[string]string{}
	for _, p := range result.Predictions {
		predicted[p.ID] = p.Label
	}
	return predicted
}

// twoTopics returns messages about two topics in turn, and their labels by number.
func twoTopics(count int) (messages []string, labels []eigenpair.Label) {
	stream := rand.New(rand.NewPCG(5, 6))
	for i := range count {
		topic := [2]string{"ham", "spam"}[i%2]
		messages = append(messages,
			fmt.Sprintf("%s%d %[1]s%[3]d %[1]s%[4]d the", topic, stream.IntN(9), stream.IntN(9), i%7))
		labels = append(labels, eigenpair.Label{ID: fmt.Sprint(i + 1), Class: topic})
	}
	return messages, labels
}

func TestLabelsWithoutIDsGoByPosition(t *testing.T) {
	messages, labels := twoTopics(60)
	bare := withoutIDs(labels)
	for i := 40; i < len(bare); i++ {
		bare[i].Class = ""
	}
	withGap := slices.Clone(messages)
	withGap[10] = ""
	for _, messages := range [][]string{messages, withGap} {
		model := modelToProbe(t, textOf(messages), eigenpair.EmbedOptions{K: 4})
		predicted := predictedLabels(must(model.Probe(t.Context(), bare, eigenpair.ProbeOptions{}))(t))
		for i, label := range labels {
			if messages[i] != "" && predicted[label.ID] != label.Class {
				t.Fatalf("message %s is %q, want %q", label.ID, predicted[label.ID], label.Class)
			}
		}
		_, err := model.Probe(t.Context(), append(bare, bare[0]), eigenpair.ProbeOptions{})
		wantRefusal(t, err, "61 labels without ids")
	}
}

func TestLabelsWithoutIDsDoNotGuessTheOrderOfAFolder(t *testing.T) {
	images, labels := stripes(24)
	messages, _ := twoTopics(24)
	for format, ambiguous := range map[string]bool{"%d.x": true, "%02d.x": false} {
		for i := range images.IDs {
			images.IDs[i] = fmt.Sprintf(format, i)
		}
		slices.Sort(images.IDs) // as a folder is listed
		text := textOf(messages)
		text.GroupIDs = images.IDs
		ofText := modelToProbe(t, text, eigenpair.EmbedOptions{K: 4})
		for _, model := range []*eigenpair.Model{trained(t, images, randomEncoder), ofText} {
			_, err := model.Probe(t.Context(), withoutIDs(labels), eigenpair.ProbeOptions{TrustLabels: true})
			if ambiguous {
				wantRefusal(t, err, `"19.x" comes before "2.x" by name`)
			} else if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestIDsFromZeroAreNotMatchedWithIDsFromOne(t *testing.T) {
	const want = "one seems to count from 0 and the other from 1"
	pairs, labels := communities(120) // whose ids count from 0
	table, _ := threeClouds(120, 1)
	for i := range labels {
		labels[i].ID = fmt.Sprint(i + 1)
		table.IDs[i] = labels[i].ID
	}
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 4})
	for _, given := range [][]eigenpair.Label{labels, labels[90:]} {
		_, err := model.Probe(t.Context(), given, eigenpair.ProbeOptions{})
		wantRefusal(t, err, want)
	}
	_, err := eigenpair.Embed(t.Context(), &eigenpair.PairsWithFeatures{Pairs: pairs, Features: table},
		eigenpair.EmbedOptions{})
	wantRefusal(t, err, want)
	_, err = eigenpair.Train(t.Context(), table, eigenpair.TrainOptions{Pairs: pairs})
	wantRefusal(t, err, want)
	vectors := &eigenpair.Vectors{IDs: table.IDs, K: 2, Values: table.Values}
	_, err = eigenpair.Audit(t.Context(), vectors, pairs, nil, eigenpair.AuditOptions{})
	wantRefusal(t, err, want)

	labels = append(labels, eigenpair.Label{ID: "0", Class: labels[0].Class}) // so 120 is merely unknown
	if result := must(model.Probe(t.Context(), labels, eigenpair.ProbeOptions{}))(t); result.UnknownLabels != 1 {
		t.Errorf("%d labels are unknown", result.UnknownLabels)
	}
}

func TestLabelsWithoutIDsFollowTheNumbersOfAGraph(t *testing.T) {
	pairs, labels := communities(120)
	slices.Reverse(pairs.IDs) // so that the order of appearance is not that of the numbers
	for i := range labels {
		labels[i].Class = fmt.Sprint("class", (119-i)%6)
	}
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8})
	predicted := predictedLabels(must(model.Probe(t.Context(), withoutIDs(labels), eigenpair.ProbeOptions{}))(t))
	for _, label := range labels {
		if predicted[label.ID] != label.Class {
			t.Fatalf("item %s is %q, want %q", label.ID, predicted[label.ID], label.Class)
		}
	}
	named := *pairs
	named.IDs = numberedIDs("item", 120)
	_, err := modelToProbe(t, &named, eigenpair.EmbedOptions{K: 8}).Probe(
		t.Context(),
		withoutIDs(labels),
		eigenpair.ProbeOptions{},
	)
	wantRefusal(t, err, "add a column of ids")
}

func answerTruthfully(questions []eigenpair.Question, labels []eigenpair.Label) []eigenpair.Question {
	classOf := map[string]string{}
	for _, label := range labels {
		classOf[label.ID] = label.Class
	}
	for i, q := range questions {
		questions[i].Answer = eigenpair.Different
		if classOf[q.First] == classOf[q.Second] {
			questions[i].Answer = eigenpair.Same
		}
	}
	return questions
}

func TestQuestionsAreDrawnAmongEqualRows(t *testing.T) {
	table := noiseTable(rand.New(rand.NewPCG(1, 1)), 100, 4, 3)
	var labels []eigenpair.Label
	for i, id := range table.IDs {
		labels = append(labels, eigenpair.Label{ID: id, Class: "xxyz"[i/100:][:1]})
	}
	model := modelToProbe(t, table, eigenpair.EmbedOptions{})
	answers := answerTruthfully(must(model.Ask(1000, eigenpair.AskOptions{}))(t), labels)
	certificate := must(model.Certify(t.Context(), nil, eigenpair.CertifyOptions{Answers: answers}))(t)
	if !(certificate.Bound >= 0.5) {
		t.Errorf("the bound is %g, where every probe errs on half", certificate.Bound)
	}
}

func TestAnswersAboutOtherIDsAreRefused(t *testing.T) {
	pairs, labels := communities(120)
	answers := answerTruthfully(
		must(modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8}).Ask(50, eigenpair.AskOptions{}))(t),
		labels,
	)
	renamed := *pairs
	renamed.IDs = numberedIDs("b", 120)
	_, err := modelToProbe(t, &renamed, eigenpair.EmbedOptions{K: 8}).Certify(
		t.Context(),
		nil,
		eigenpair.CertifyOptions{Answers: answers},
	)
	wantRefusal(t, err, "not those that were drawn")
}

func TestEqualThingsCannotVouchForEachOther(t *testing.T) {
	stream := rand.New(rand.NewPCG(2, 2))
	table, text := noiseTable(stream, 100, 4, 20), textOf(noiseMessages(stream, 100, 4))
	tickets := noiseMessages(stream, 100, 4)
	for i := range tickets {
		tickets[i] += fmt.Sprint(" ticket", i)
	}
	images := &eigenpair.Images{IDs: table.IDs, Shape: eigenpair.Shape{Height: 5, Width: 4, Channels: 1}}
	for _, value := range table.Values {
		images.Pixels = append(images.Pixels, byte(128+25*value))
	}
	untrained := eigenpair.TrainOptions{Encoder: eigenpair.MLP, MaxSteps: new(0)}
	for name, c := range map[string]struct {
		model *eigenpair.Model
		ids   []string
	}{
		"rows":         {modelToProbe(t, table, eigenpair.EmbedOptions{}), table.IDs},
		"messages":     {modelToProbe(t, text, eigenpair.EmbedOptions{}), text.GroupIDs},
		"tickets":      {modelToProbe(t, textOf(tickets), eigenpair.EmbedOptions{}), text.GroupIDs},
		"encoded rows": {must(eigenpair.Train(t.Context(), table, untrained))(t).Model, table.IDs},
		"images":       {must(eigenpair.Train(t.Context(), images, untrained))(t).Model, table.IDs},
	} {
		labels := coinFlips(stream, c.ids, 100)
		result := must(c.model.Probe(t.Context(), labels, eigenpair.ProbeOptions{}))(t)
		if !(result.Accuracy < 0.65 && result.Interval[1]-result.Interval[0] > 0.19) {
			t.Errorf("%s: coin flips score %g, in %v", name, result.Accuracy, result.Interval)
		}
		wantNote(t, result.Notes, "only 100 of the 400 scored", true)
		certificate := must(c.model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))(t)
		if d := certificate.Diagnosis; d != nil && *d == eigenpair.Fine {
			t.Errorf("%s: coin flips get the advice %q", name, certificate.Advice)
		}
		result = must(c.model.Probe(t.Context(), labels[:60], eigenpair.ProbeOptions{Test: labels[60:200]}))(t)
		wantNote(t, result.Notes, "60 of the test's", true)
		if result.TestSize != 80 {
			t.Errorf("%s: %d are scored, want the 80 that equal no learned one", name, result.TestSize)
		}
	}
}

func TestNewDataThatRepeatsLearnedThingsIsNotScored(t *testing.T) {
	stream := rand.New(rand.NewPCG(3, 3))
	table := noiseTable(stream, 60, 1, 5)
	labels := coinFlips(stream, table.IDs, 60)
	again := *table
	again.IDs = numberedIDs("new", 60)
	options := eigenpair.ProbeOptions{TestData: &again, Test: withoutIDs(labels)}
	result := must(modelToProbe(t, table, eigenpair.EmbedOptions{K: 8}).Probe(t.Context(), labels[:40], options))(t)
	wantNote(t, result.Notes, "40 of the test's", true)
	if result.TestSize != 20 {
		t.Errorf("%d are scored, want 20", result.TestSize)
	}
}

func TestAColumnThatAllButEqualsTheLabelsIsRefused(t *testing.T) {
	stream := rand.New(rand.NewPCG(4, 4))
	missing := float32(0)
	missing /= missing
	for name, c := range map[string]struct {
		categories []string
		cells      [2]float32
		wrong      int
		refused    bool
	}{
		"other names":     {[]string{"No", "Yes"}, [2]float32{0, 1}, 0, true},
		"one corrected":   {nil, [2]float32{0, 1}, 1, true},
		"other numbers":   {nil, [2]float32{7, -1}, 5, true},
		"blank for no":    {[]string{"x"}, [2]float32{missing, 0}, 0, true},
		"a good, honest":  {[]string{"No", "Yes"}, [2]float32{0, 1}, 25, false},
		"a constant cell": {nil, [2]float32{1, 1}, 0, false},
	} {
		table := noiseTable(stream, 300, 1, 4)
		table.Columns[3] = eigenpair.Column{Name: "churn", Categories: c.categories}
		var labels []eigenpair.Label
		for i, id := range table.IDs {
			class := stream.IntN(2)
			table.Values[4*i+3] = c.cells[class]
			if i < c.wrong {
				class = 1 - class
			}
			labels = append(labels, eigenpair.Label{ID: id, Class: fmt.Sprint(class)})
		}
		model := modelToProbe(t, table, eigenpair.EmbedOptions{K: 4})
		_, probeErr := model.Probe(t.Context(), labels, eigenpair.ProbeOptions{})
		_, certifyErr := model.Certify(t.Context(), labels, eigenpair.CertifyOptions{})
		for _, err := range []error{probeErr, certifyErr} {
			if c.refused {
				wantRefusal(t, err, `column "churn"`)
			} else if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestMessagesThatHoldTheirLabelAreRefused(t *testing.T) {
	messages, labels := twoTopics(60)
	for i, label := range labels[1:] {
		messages[i+1] = label.Class + " " + messages[i+1]
	}
	_, err := modelToProbe(t, textOf(messages), eigenpair.EmbedOptions{K: 4}).Probe(
		t.Context(),
		labels,
		eigenpair.ProbeOptions{},
	)
	wantRefusal(t, err, "hold their own label")
}

func TestGivenLabelsAreKept(t *testing.T) {
	pairs, labels := communities(300)
	labels[0].Class = labels[1].Class
	result := must(
		modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 6}).Probe(t.Context(), labels[:200], eigenpair.ProbeOptions{}),
	)(
		t,
	)
	for i, p := range result.Predictions[:200] {
		if p.Label != labels[i].Class || p.Confidence != 1 {
			t.Errorf("%v is predicted as %v", labels[i], p)
		}
	}
}

func TestNoIntervalIsClaimedFromABiasedSample(t *testing.T) {
	pairs, labels := communities(600)
	model := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8})
	biased := slices.DeleteFunc(slices.Clone(labels[200:400]),
		func(label eigenpair.Label) bool { return label.Class > "class2" })
	for name, c := range map[string]struct {
		labels, test []eigenpair.Label
		claimed      bool
	}{
		"fair labels":   {labels[:200], nil, true},
		"biased labels": {biased, nil, false},
		"a fair test":   {biased, labels[:200], true},
		"a biased test": {labels[:200], biased, false},
	} {
		result := must(model.Probe(t.Context(), c.labels, eigenpair.ProbeOptions{Test: c.test}))(t)
		wantNote(t, result.Notes, "check sample", !c.claimed)
		if result.Interval[0].Known() != c.claimed {
			t.Errorf("%s: the interval is %v", name, result.Interval)
		}
	}
}

func TestLightItemsThatFailAreNamed(t *testing.T) {
	const clique, leaves = 20, 600
	stream := rand.New(rand.NewPCG(5, 5))
	pairs := &eigenpair.Pairs{IDs: numberedIDs("", 2*clique+leaves)}
	labels := coinFlips(stream, pairs.IDs, len(pairs.IDs))
	add := func(a, b int, weight float32) {
		pairs.First = append(pairs.First, int32(a))
		pairs.Second = append(pairs.Second, int32(b))
		pairs.Weights = append(pairs.Weights, weight)
	}
	for a := range 2 * clique {
		labels[a].Class = [2]string{"heads", "tails"}[a/clique]
		for b := a / clique * clique; b < a; b++ {
			add(a, b, 1000)
		}
	}
	for leaf := range leaves {
		add(2*clique+leaf, stream.IntN(2*clique), 1)
	}
	certificate := must(
		modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8}).Certify(t.Context(), labels, eigenpair.CertifyOptions{}),
	)(
		t,
	)
	if advice := certificate.Advice; !strings.Contains(advice, "light items fail") ||
		strings.Contains(advice, "more labels") {
		t.Errorf("the advice is %q", advice)
	}
}

func TestAQuantityIsNoLabelButCodesAre(t *testing.T) {
	const values = 73
	stream := rand.New(rand.NewPCG(6, 6))
	centres := noiseTable(stream, values, 1, 6).Values
	for name, c := range map[string]struct {
		cell    func(value, column int, noise float32) float32
		refused bool
	}{
		"unrelated": {func(_, _ int, noise float32) float32 { return noise }, true},
		"ordered":   {func(value, _ int, noise float32) float32 { return float32(value)/10 + noise }, true},
		"codes":     {func(value, j int, noise float32) float32 { return 3*centres[6*value+j] + noise }, false},
	} {
		table := noiseTable(stream, 600, 1, 6)
		var labels []eigenpair.Label
		for i, id := range table.IDs {
			value := stream.IntN(values)
			labels = append(labels, eigenpair.Label{ID: id, Class: fmt.Sprint(value)})
			for j := range 6 {
				table.Values[6*i+j] = c.cell(value, j, table.Values[6*i+j])
			}
		}
		_, err := modelToProbe(t, table, eigenpair.EmbedOptions{K: 24}).Probe(
			t.Context(),
			labels,
			eigenpair.ProbeOptions{},
		)
		if c.refused {
			wantRefusal(t, err, "looks like a quantity")
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAModelFileDoesNotSpellOutItsMessages(t *testing.T) {
	messages, _ := twoTopics(20)
	saved := func(rare string) []byte {
		file, _ := saveAndLoad(t, modelToProbe(t, textOf(append(messages, rare)), eigenpair.EmbedOptions{K: 4}))
		return file
	}
	if !bytes.Equal(saved("your biopsy was malignant"), saved("was your malignant biopsy")) {
		t.Error("the file depends on the order of a message's words")
	}
}
