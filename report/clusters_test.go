package report_test

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/report"
)

// clustersPage has clusters of three things each around a circle, whose every text is a name.
func clustersPage(t *testing.T, count int, name func(i int) string) string {
	c, places := &eigenpair.Clustering{On: "groups", MarkedBy: eigenpair.MarkWords}, &eigenpair.Map{}
	for i := range count {
		c.Clusters = append(c.Clusters, eigenpair.Cluster{
			Name: name(i), Size: 3, Examples: []string{name(i)}, Marks: []string{name(i)},
			Contrasts: []eigenpair.Contrast{{Inside: 0.5, Outside: 0.001}},
		})
		for j := range 3 {
			y, x := math.Sincos(2 * math.Pi * float64(i) / float64(count))
			c.IDs, c.Of = append(c.IDs, fmt.Sprint(i, j)), append(c.Of, i)
			places.X, places.Y = append(places.X, float32(0.5+x/2)), append(places.Y, float32(0.5+y/2))
		}
	}
	places.IDs = c.IDs
	return render(t, func(w io.Writer, c *eigenpair.Clustering) error {
		return report.Clusters(w, c, places, func(id string) string { return id })
	}, c)
}

var labelPlace = regexp.MustCompile(`<a href="#cluster-\d+"[^>]*left: ([\d.]+)%; top: ([\d.]+)%`)

func TestClustersAreNamedWhereTheyLie(t *testing.T) {
	page := clustersPage(t, 4, func(i int) string { return []string{"east", "north", "west", "south"}[i] })
	checkSays(t, page, "4 clusters of 12 messages", "holds some of your data", "1 north", "50% <1%")
	checkPrintable(t, page)
	labels := labelPlace.FindAllStringSubmatch(page, -1)
	if len(labels) != 4 {
		t.Fatalf("the map has %d labels", len(labels))
	}
	for i, want := range [][2]float64{{85, 50}, {50, 4}, {15, 50}, {50, 96}} {
		x, y := must(strconv.ParseFloat(labels[i][1], 64)), must(strconv.ParseFloat(labels[i][2], 64))
		if !(math.Hypot(x-want[0], y-want[1]) < 7) {
			t.Errorf("label %d is at %g%%, %g%%, far from %v", i, x, y, want)
		}
	}
}

func TestThePageOfManyClustersStaysSmall(t *testing.T) {
	page := clustersPage(t, 2000, longName)
	checkSays(t, page, "1,900 smaller clusters")
	if len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestClustersRefuseAnotherMap(t *testing.T) {
	c := &eigenpair.Clustering{IDs: []string{"a"}, Of: []int{0}}
	other := &eigenpair.Map{IDs: []string{"b"}, X: []float32{0}, Y: []float32{0}}
	if err := report.Clusters(io.Discard, c, other, nil); err == nil {
		t.Error("the map of other things was drawn")
	}
}

func TestACertificateDrawsTheModelsMap(t *testing.T) {
	model, labels := planted(t, 60, 3, 4)
	c := must(model.Certify(t.Context(), labels, eigenpair.CertifyOptions{}))
	places := must(model.Map(t.Context(), eigenpair.MapOptions{}))
	places.X[7], places.Y[7] = 0, 1
	page := render(t, report.Options{IDs: true, Map: places}.Certificate, c)
	if !strings.Contains(page, `x="3%" y="3%"><title>item 7:`) {
		t.Error("item 7 is not in the top left corner")
	}
}
