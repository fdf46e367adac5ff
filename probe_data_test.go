package eigenpair_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

// labelledSet is a public data set, embedded with default options but for k.
type labelledSet struct {
	model       *eigenpair.Model
	train, test []eigenpair.Label
}

func loadLabelledSet(t *testing.T, name, file string, k int) labelledSet {
	t.Helper()
	ctx, path := t.Context(), dataPath(t, name, file)
	var input eigenpair.Input
	var err error
	switch file {
	case "table.csv":
		input, err = dataset.ReadTable(ctx, path, dataset.Options{})
	case "groups.tsv":
		input, err = dataset.ReadGroups(ctx, path, dataset.Options{})
	default:
		input, err = dataset.ReadPairs(ctx, path, dataset.Options{})
	}
	var set labelledSet
	if err == nil {
		set.train, err = dataset.ReadLabels(ctx, dataPath(t, name, "train.tsv"), dataset.Options{})
	}
	if err == nil {
		set.test, err = dataset.ReadLabels(ctx, dataPath(t, name, "test.tsv"), dataset.Options{})
	}
	if err == nil {
		set.model, err = eigenpair.Embed(ctx, input, eigenpair.EmbedOptions{K: k})
	}
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// confidenceOnTest returns the mean confidence of the predictions that were scored.
func (s labelledSet) confidenceOnTest(result *eigenpair.ProbeResult) float64 {
	scored := map[string]bool{}
	for _, label := range s.test {
		scored[label.ID] = true
	}
	sum := 0.0
	for _, prediction := range result.Predictions {
		if scored[prediction.ID] {
			sum += float64(prediction.Confidence)
		}
	}
	return sum / float64(result.TestSize)
}

func TestProbeMeetsItsTargetsOnPublicData(t *testing.T) {
	for _, c := range []struct {
		name, file string
		k          int
		target     eigenpair.Figure
	}{
		{"cora", "pairs.tsv", 64, 0.71},
		{"citeseer", "pairs.tsv", 64, 0.49},
		{"pubmed", "pairs.tsv", 64, 0.73},
		{"lastfm-asia", "pairs.tsv", 64, 0.835},
		{"amazon-photo", "pairs.tsv", 64, 0.88},
		{"coauthor-physics", "pairs.tsv", 64, 0.92},
		{"facebook-pages", "pairs.tsv", 256, 0.87},
		{"digits", "table.csv", 64, 0.95},
		{"pendigits", "table.csv", 64, 0.93},
		{"sms-spam", "groups.tsv", 64, 0.93},
	} {
		t.Run(c.name, func(t *testing.T) {
			set := loadLabelledSet(t, c.name, c.file, c.k)
			var accuracies []eigenpair.Figure
			for seed := range uint64(10) {
				result := probeOrFail(t, set.model, set.train, eigenpair.ProbeOptions{Test: set.test, Seed: seed})
				accuracies = append(accuracies, result.Accuracy)
				if seed == 0 {
					t.Logf("accuracy %.3f, without smoothing %.3f, mean confidence %.3f, baseline %.3f",
						result.Accuracy, result.UnsmoothedAccuracy, set.confidenceOnTest(result),
						result.BaselineAccuracy)
				}
			}
			t.Logf("seeds 0 to 9: %.3f to %.3f", slices.Min(accuracies), slices.Max(accuracies))
			if !(accuracies[0] >= c.target) {
				t.Errorf("accuracy is %.4f, below %v", accuracies[0], c.target)
			}
		})
	}
}

func TestProbeFindsSeveralLabelsOnBlogCatalog(t *testing.T) {
	set := loadLabelledSet(t, "blogcatalog", "pairs.tsv", 64)
	result := probeOrFail(t, set.model, set.train, eigenpair.ProbeOptions{Test: set.test, MultiLabel: true})
	t.Logf("micro-F1 %.3f, and %.3f with known counts", result.MicroF1, result.MicroF1KnownCounts)
	if !(min(result.MicroF1, result.MicroF1KnownCounts) >= 0.36) {
		t.Error("micro-F1 is below 0.36")
	}
}

func TestProbeQueuesSpam(t *testing.T) {
	set := loadLabelledSet(t, "sms-spam", "groups.tsv", 64)
	result := probeOrFail(t, set.model, set.train, eigenpair.ProbeOptions{Test: set.test, Positive: "spam"})
	t.Logf("average precision %.3f", result.AveragePrecision)
	if !(result.AveragePrecision >= 0.85) {
		t.Error("average precision is below 0.85")
	}
}

func TestProbeScoresShuffledLabelsOfCoraAtChance(t *testing.T) {
	set := loadLabelledSet(t, "cora", "pairs.tsv", 64)
	labels := set.test
	rand.New(rand.NewPCG(1, 1)).Shuffle(
		len(labels),
		func(i, j int) { labels[i].Class, labels[j].Class = labels[j].Class, labels[i].Class },
	)
	if result := probeOrFail(t, set.model, labels,
		eigenpair.ProbeOptions{}); !(result.Interval[0] < result.BaselineAccuracy) {
		t.Errorf("accuracy is %.3f, against a baseline of %.3f", result.Accuracy, result.BaselineAccuracy)
	}
}

func TestFeaturesMeetTheirTargetsOnCitations(t *testing.T) {
	for name, target := range map[string]eigenpair.Figure{"cora": 0.80, "citeseer": 0.69} {
		ctx, none := t.Context(), dataset.Options{}
		input := &eigenpair.PairsWithFeatures{
			Pairs:    must(dataset.ReadPairs(ctx, dataPath(t, name, "pairs.tsv"), none))(t),
			Features: must(dataset.ReadFeatures(ctx, dataPath(t, name, "features.csv.gz"), none))(t),
		}
		train := must(dataset.ReadLabels(ctx, dataPath(t, name, "train.tsv"), none))(t)
		test := must(dataset.ReadLabels(ctx, dataPath(t, name, "test.tsv"), none))(t)
		model := must(eigenpair.Embed(ctx, input, eigenpair.EmbedOptions{}))(t)
		result := probeOrFail(t, model, train, eigenpair.ProbeOptions{Test: test})
		t.Logf("%s: %.3f, and %.3f from the features alone", name, result.Accuracy, result.FeaturesAccuracy)
		if !(result.Accuracy >= target) {
			t.Errorf("the accuracy on %s is below %v", name, target)
		}
	}
}
