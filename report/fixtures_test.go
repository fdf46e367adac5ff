package report_test

import (
	"fmt"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/report"
)

// markup holds names that would do harm if a page took them for anything but text.
var markup = []string{
	"<b>bold</b>",
	`say "hi", twice`,
	"=1+1",
	`"><img src=x.png>`,
	"</title></svg><script>document.title='run'</script>",
	"</style>&amp;{{.}}",
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// planted embeds items that are paired mostly within their class, and returns their labels.
func planted(t *testing.T, items, classes, k int) (*eigenpair.Model, []eigenpair.Label) {
	stream := rand.New(rand.NewPCG(1, 2))
	pairs := &eigenpair.Pairs{}
	var labels []eigenpair.Label
	for i := range items {
		pairs.IDs = append(pairs.IDs, fmt.Sprint("item ", i))
		labels = append(labels, eigenpair.Label{ID: pairs.IDs[i], Class: fmt.Sprint("class ", i%classes)})
		for range 12 {
			j := i%classes + classes*stream.IntN(items/classes)
			if stream.Float64() < 0.03 {
				j = stream.IntN(items)
			}
			pairs.First = append(pairs.First, int32(i))
			pairs.Second = append(pairs.Second, int32(j))
		}
	}
	return must(eigenpair.Embed(t.Context(), pairs, eigenpair.EmbedOptions{K: k})), labels
}

// certificates returns a real certificate of each kind and awkward size, by name.
func certificates(t *testing.T) map[string]*eigenpair.Certificate {
	certify := func(m *eigenpair.Model, labels []eigenpair.Label) *eigenpair.Certificate {
		return must(m.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))
	}
	model, labels := planted(t, 120, 3, 8)
	labels[0].Class = labels[1].Class
	classOf := map[string]string{}
	for _, label := range labels {
		classOf[label.ID] = label.Class
	}
	answers := must(model.Ask(300, eigenpair.AskOptions{}))
	for i, q := range answers {
		if classOf[q.First] == classOf[q.Second] {
			answers[i].Answer = eigenpair.Same
		}
	}
	return map[string]*eigenpair.Certificate{
		"all labels":  certify(model, labels),
		"some labels": certify(model, labels[:60]),
		"two labels":  certify(model, labels[1:3]),
		"no labels":   certify(model, nil),
		"answers":     must(model.Certify(t.Context(), nil, eigenpair.CertifyOptions{Answers: answers})),
		"vacuous":     certify(planted(t, 120, 10, 2)),
		"k = 1":       certify(planted(t, 30, 2, 1)),
		"four items":  certify(planted(t, 4, 2, 4)),
		"one class":   certify(planted(t, 30, 1, 4)),
	}
}

// crowded returns a certificate for a million items, with every list long and full of names.
func crowded(classes int, name func(i int) string) *eigenpair.Certificate {
	c := &eigenpair.Certificate{
		Evidence: eigenpair.AllLabels, Certified: true, Size: 1e6, K: 1024, Advice: name(0), Notes: []string{name(1)},
		Sample: &eigenpair.Vectors{K: 2},
	}
	row := make([]float64, classes)
	for a := range classes {
		row[a] = 1 / float64(classes*classes)
		c.Classes = append(c.Classes, eigenpair.ClassLeakage{
			Class:    name(a),
			Count:    1e6 / classes,
			Leakage:  1,
			MostlyTo: name(a + 1),
		})
		c.Mixing = append(c.Mixing, row)
		c.Suspects = append(c.Suspects, eigenpair.Suspect{ID: name(a), Label: name(a + 1), Suggested: name(a + 2)})
	}
	for i := range c.K {
		c.Spectrum = append(c.Spectrum, float64(i)/float64(c.K))
	}
	for i := range min(10*classes, 3000) {
		c.Sample.IDs = append(c.Sample.IDs, name(i))
		c.Sample.Labels = append(c.Sample.Labels, name(i%classes))
		c.Sample.Values = append(c.Sample.Values, float32(i%classes), float32(math.Sin(float64(i))))
	}
	return c
}

func longName(i int) string { return strings.Repeat(`W"`, 200) + fmt.Sprint(i) }

func markupName(i int) string { return markup[i%len(markup)] }

// tableSweep returns a sweep of three teleports and two numbers of neighbours.
func tableSweep() *eigenpair.SweepResult {
	s := &eigenpair.SweepResult{Measure: eigenpair.Accuracy, Baseline: 0.1, TestSize: 500, Notes: markup}
	for _, neighbors := range []int{5, 10} {
		for _, teleport := range []float64{0, 0.03, 0.1} {
			for k := 2; k <= 256; k *= 2 {
				score := 0.9 - 1/float64(k) - teleport + 0.001*float64(neighbors)
				s.Settings = append(s.Settings, eigenpair.Setting{
					K:         k,
					Teleport:  teleport,
					Neighbors: neighbors,
					Score:     score,
				})
			}
		}
	}
	s.Recommended = s.Settings[30]
	return s
}

func render[T any](t *testing.T, write func(io.Writer, T) error, result T) string {
	t.Helper()
	var page strings.Builder
	if err := write(&page, result); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func certificatePage(t *testing.T, c *eigenpair.Certificate) string {
	t.Helper()
	return render(t, report.Options{IDs: true}.Certificate, c)
}

var tags = regexp.MustCompile(`(?s)<head>.*</head>|<[^>]*>`)

// text returns what a page says, without its markup.
func text(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(page, " "))), " ")
}
