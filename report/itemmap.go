package report

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/layout"
)

// mapLimit is the most points on a map, which keeps the page small and quick to make.
const mapLimit = 2000

// itemMap is a map of the sample, and the number of points on it.
type itemMap struct {
	chart.Map
	Shown int
}

// ItemMap lays out the sample, with a pen for each of the heaviest classes.
func (p certificatePage) ItemMap() (*itemMap, error) {
	if p.Sample == nil || p.Sample.K == 0 || len(p.Sample.IDs) == 0 {
		return nil, nil
	}
	shown := min(len(p.Sample.IDs), mapLimit)
	places, err := p.samplePlaces(shown)
	if err != nil {
		return nil, err
	}

	classes := p.classSeries()
	others := chart.Series{Name: "Other classes", Pen: chart.Gray}
	unlabelled := chart.Series{Name: "No label", Pen: chart.Faint}
	if len(classes) == 0 {
		unlabelled = chart.Series{Pen: chart.NthPen(0)}
	}
	for i, place := range places {
		series := &unlabelled
		title := name(p.Sample.IDs[i])
		label := p.sampleLabel(i)
		if label != "" {
			series = &others
			if p.ShowsIDs {
				title += ": "
			}
			title += name(label)
			rank := p.classRank(label)
			if rank >= 0 {
				series = &classes[rank]
			}
		}
		series.Points = append(series.Points, chart.Point{X: float64(place.X), Y: float64(1 - place.Y), Title: title})
	}
	return &itemMap{
		Map: chart.Map{
			Description: "A map on which similar " + p.Things() + " lie together",
			Background:  withPoints([]chart.Series{unlabelled, others}),
			Series:      withPoints(classes),
		},
		Shown: shown,
	}, nil
}

// placesOf returns the places of a sample on a model's map, or nil if that lacks any.
func placesOf(sample *eigenpair.Vectors, m *eigenpair.Map) (places []layout.Point) {
	if sample == nil || m == nil {
		return nil
	}
	for i, id := range m.IDs { // both are in the model's order
		if len(places) < len(sample.IDs) && id == sample.IDs[len(places)] {
			places = append(places, layout.Point{X: m.X[i], Y: m.Y[i]})
		}
	}
	if len(places) < len(sample.IDs) {
		return nil
	}
	return places
}

// samplePlaces returns those of the first things of the sample.
func (p certificatePage) samplePlaces(shown int) ([]layout.Point, error) {
	if p.places != nil {
		return p.places[:shown], nil
	}
	rows := dense.Wrap(shown, p.Sample.K, p.Sample.Values[:shown*p.Sample.K])
	if dense.FirstNotFinite(rows.Data) >= 0 {
		return nil, &eigenpair.InputError{Reason: "the certificate's sample has a value that is not finite"}
	}
	return layout.Plane(context.Background(), rows, layout.Options{})
}

// classSeries returns an empty series for each listed class.
func (p certificatePage) classSeries() []chart.Series {
	var series []chart.Series
	for rank, class := range p.listedClasses() {
		series = append(series, chart.Series{Name: name(class.Class), Pen: chart.NthPen(rank)})
	}
	return series
}

// classRank returns a class's place among those listed, or −1.
func (p certificatePage) classRank(label string) int {
	return slices.IndexFunc(p.listedClasses(), func(c eigenpair.ClassLeakage) bool { return c.Class == label })
}

func (p certificatePage) sampleLabel(i int) string {
	if p.Sample.Labels == nil {
		return ""
	}
	return p.Sample.Labels[i]
}

func withPoints(series []chart.Series) []chart.Series {
	return slices.DeleteFunc(series, func(s chart.Series) bool { return len(s.Points) == 0 })
}
