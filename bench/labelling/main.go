// Labelling measures suggest, the guarantees, the suspects and the unfamiliar things on public data, and prints
// the tables of docs/guarantee.md.
//
//	go run ./bench/labelling -data FOLDER [-models FOLDER] [-seeds 6] suggest|error|recall|suspects|unfamiliar SET...
//
// A set is a folder with labels.tsv and one of pairs.tsv, groups.tsv and table.csv. SET:COLUMN is one with
// rows.csv.gz, whose labels are in that column.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

var (
	dataFolder  = flag.String("data", "", "the folder of data sets")
	modelFolder = flag.String("models", "", "where to keep models between runs")
	seeds       = flag.Int("seeds", 6, "draws of the labels")

	ctx = context.Background()
)

var measures = map[string]func(s *set){
	"suggest":    measureSuggest,
	"error":      measureError,
	"recall":     measureRecall,
	"suspects":   measureSuspects,
	"unfamiliar": measureUnfamiliar,
}

func main() {
	flag.Parse()
	measure := measures[flag.Arg(0)]
	if measure == nil || *dataFolder == "" {
		log.Fatal("usage: labelling -data FOLDER suggest|error|recall|suspects|unfamiliar SET...")
	}
	for _, name := range flag.Args()[1:] {
		measure(readSet(name))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func row(cells ...any) {
	for _, cell := range cells {
		if number, ok := cell.(float64); ok {
			cell = fmt.Sprintf("%.3f", number)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

// A set is some data with its model, and the class of each of the model's things.
type set struct {
	name  string
	input eigenpair.Input
	model *eigenpair.Model
	side  eigenpair.Side
	ids   []string
	truth map[string]string
}

func readSet(name string) *set {
	name, column, _ := strings.Cut(name, ":")
	s := &set{name: name, side: eigenpair.SideItems, truth: map[string]string{}}
	path := func(file string) string { return filepath.Join(*dataFolder, name, file) }
	has := func(file string) bool {
		_, err := os.Stat(path(file))
		return err == nil
	}
	labelPath, labelOptions := path("labels.tsv"), dataset.Options{}
	switch {
	case column != "":
		labelPath, labelOptions.Columns = path("rows.csv.gz"), []string{column}
		s.input = must(dataset.ReadTable(ctx, labelPath, dataset.Options{Ignore: []string{column}}))
	case has("table.csv"):
		s.input = must(dataset.ReadTable(ctx, path("table.csv"), dataset.Options{}))
	case has("groups.tsv"):
		messages := must(dataset.ReadGroups(ctx, path("groups.tsv"), dataset.Options{}))
		messages.Kind = eigenpair.KindText
		s.input, s.side = messages, eigenpair.SideGroups
	default:
		s.input = must(dataset.ReadPairs(ctx, path("pairs.tsv"), dataset.Options{}))
	}
	s.embed()
	s.ids = must(s.model.Export(eigenpair.ExportOptions{On: s.side})).IDs
	for i, label := range must(dataset.ReadLabels(ctx, labelPath, labelOptions)) {
		if label.ID == "" {
			label.ID = s.ids[i]
		}
		s.truth[label.ID] = label.Class
	}
	return s
}

func (s *set) embed() {
	path := filepath.Join(*modelFolder, s.name+".model")
	if _, err := os.Stat(path); *modelFolder != "" && err == nil {
		s.model = must(eigenpair.Load(path))
		return
	}
	s.model = must(eigenpair.Embed(ctx, s.input, eigenpair.EmbedOptions{}))
	if *modelFolder != "" {
		must(path, s.model.Save(path))
	}
}

func (s *set) answer(ids []string) []eigenpair.Label {
	labels := make([]eigenpair.Label, len(ids))
	for i, id := range ids {
		labels[i] = eigenpair.Label{ID: id, Class: s.truth[id]}
	}
	return labels
}

// draw returns count of some things, at random.
func draw[T any](things []T, count int, stream *rand.Rand) []T {
	return shuffleStart(slices.Clone(things), count, stream)
}

// shuffleStart is draw in place.
func shuffleStart[T any](things []T, count int, stream *rand.Rand) []T {
	for i := range count {
		j := i + stream.IntN(len(things)-i)
		things[i], things[j] = things[j], things[i]
	}
	return things[:count]
}

func newStream(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func (s *set) probe(labels []eigenpair.Label, options eigenpair.ProbeOptions) *eigenpair.ProbeResult {
	options.On = s.side
	return must(s.model.Probe(ctx, labels, options))
}

// errorRate is that of a probe on the things that it was not given.
func (s *set) errorRate(labels []eigenpair.Label) float64 {
	given := map[string]bool{}
	for _, label := range labels {
		given[label.ID] = true
	}
	others := slices.DeleteFunc(slices.Clone(s.ids), func(id string) bool { return given[id] })
	wrong := 0
	for _, p := range s.probe(labels, eigenpair.ProbeOptions{Test: s.answer(others[:1])}).Predictions {
		if p.Label != s.truth[p.ID] {
			wrong++
		}
	}
	return float64(wrong) / float64(len(others))
}

// measureSuggest prints the error with 100 random labels, that with five rounds of 20, their ratio, and the
// ratio's standard error.
func measureSuggest(s *set) {
	var random, suggested []float64
	for seed := range *seeds {
		for twice := range 2 {
			random = append(random, s.errorRate(s.answer(draw(s.ids, 100, newStream(2*seed+twice)))))
		}
		var labels []eigenpair.Label
		for range 5 {
			round := must(s.model.Suggest(ctx, labels, eigenpair.SuggestOptions{On: s.side, Seed: uint64(seed)}))
			labels = append(labels, s.answer(round.IDs)...)
		}
		suggested = append(suggested, s.errorRate(labels))
	}
	meanRandom, unsureRandom := meanOf(random)
	mean, unsure := meanOf(suggested)
	ratio := mean / meanRandom
	row(s.name, meanRandom, mean, ratio, math.Hypot(unsure, ratio*unsureRandom)/meanRandom)
}

// meanOf returns the mean of some draws, and its standard error.
func meanOf(draws []float64) (mean, standardError float64) {
	mean, deviation := stat.MeanStdDev(draws, nil)
	return mean, stat.StdErr(deviation, float64(len(draws)))
}

// measureSuspects flips a tenth of the labels. It prints the probe's accuracy on the true ones, and the flipped
// share of as many leading suspects.
func measureSuspects(s *set) {
	count := min(600, len(s.ids)/2)
	var accuracy, found float64
	for seed := range *seeds {
		stream := newStream(seed)
		labels := s.answer(draw(s.ids, count, stream))
		accuracy += (1 - s.errorRate(labels)) / float64(*seeds)
		var classes []string
		for _, label := range labels {
			classes = append(classes, label.Class)
		}
		classes = slices.Compact(slices.Sorted(slices.Values(classes)))
		for i := range count / 10 {
			other := slices.Index(classes, labels[i].Class) + 1 + stream.IntN(len(classes)-1)
			labels[i].Class = classes[other%len(classes)]
		}
		suspects := s.probe(labels, eigenpair.ProbeOptions{Suspects: true}).Suspects
		for _, suspect := range suspects[:min(len(suspects), count/10)] {
			if suspect.Label != s.truth[suspect.ID] {
				found += 1 / float64(count/10**seeds)
			}
		}
	}
	row(s.name, accuracy, found)
}
