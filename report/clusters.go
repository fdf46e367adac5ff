package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/chart"
	"github.com/eigenpair/eigenpair/internal/words"
)

// cardLimit is the most clusters that a page describes.
const cardLimit = 100

// Clusters writes the page for a clustering: the map with the clusters named on it, then each cluster's marks
// and examples. The map is of the same model and side. Caption may be nil; it returns the title or text of an id,
// or the empty string. Unlike the other pages this one always shows some of the data, and it says so.
func Clusters(w io.Writer, c *eigenpair.Clustering, places *eigenpair.Map, caption func(id string) string) error {
	n := len(c.IDs)
	if !slices.Equal(c.IDs, places.IDs) || len(c.Of) != n || len(places.X) != n || len(places.Y) != n {
		return &eigenpair.InputError{Reason: "the map and the clustering are not of the same things"}
	}
	if caption == nil {
		caption = func(string) string { return "" }
	}
	page := clustersPage{Clustering: c, caption: caption}
	regions := make([]chart.Region, min(len(c.Clusters), cardLimit))
	for i := range regions {
		regions[i] = chart.Region{Number: i, Name: page.nameOf(c.Clusters[i])}
	}
	page.Atlas = chart.NewAtlas(places.X, places.Y, c.Of, regions)
	return write(w, "clusters.html", page)
}

type clustersPage struct {
	*eigenpair.Clustering
	Atlas   *chart.Atlas
	caption func(id string) string
}

// A card describes one cluster.
type card struct {
	chart.Region
	Size, Share, Cohesion string
	Marks                 []markRow
	Examples              []example
}

type markRow struct{ Text, Inside, Outside string }

type example struct{ ID, Caption string }

// nameOf names a cluster of items by their titles, where they have any. A list of bare numbers would say little.
func (p clustersPage) nameOf(c eigenpair.Cluster) string {
	const longest = 48
	if p.MarkedBy != eigenpair.MarkMembers || len(c.Marks) == 0 {
		return clipped(c.Name, longest)
	}
	title := func(id string) string { return cmp.Or(p.caption(id), id) }
	name := title(c.Marks[0])
	if strings.Trim(name, "0123456789") == "" {
		return clipped("around "+name, longest)
	}
	for _, id := range first(c.Marks, 3)[1:] {
		if longer := name + ", " + title(id); len([]rune(longer)) <= longest {
			name = longer
		}
	}
	return clipped(name, longest)
}

// clipped is legible for prose, whose beginning matters most.
func clipped(text string, limit int) string {
	if letters := []rune(text); len(letters) > limit {
		text = strings.TrimSpace(string(letters[:limit-1])) + "…"
	}
	return legible(text, limit)
}

// Cards describes the clusters that the map names.
func (p clustersPage) Cards() []card {
	var cards []card
	for i, region := range p.Atlas.Regions {
		c := p.Clusters[i]
		next := card{
			Region:   region,
			Size:     words.Counted(c.Size, p.Things()),
			Share:    wholePercent(float64(c.Size) / float64(len(p.IDs))),
			Cohesion: wholePercent(c.Cohesion),
		}
		for j, contrast := range first(c.Contrasts, min(6, len(c.Marks))) {
			next.Marks = append(next.Marks, p.markRow(c.Marks[j], contrast))
		}
		for _, id := range c.Examples {
			next.Examples = append(next.Examples, example{name(id), clipped(p.caption(id), 160)})
		}
		if len(c.Examples) > 0 && next.Examples[0].Caption != "" {
			next.Examples = first(next.Examples, 3)
		}
		cards = append(cards, next)
	}
	return cards
}

func (p clustersPage) markRow(mark string, contrast eigenpair.Contrast) markRow {
	if p.MarkedBy == eigenpair.MarkMembers {
		mark = cmp.Or(p.caption(mark), mark)
	}
	spell := wholePercent
	if contrast.Means {
		spell = mean
	}
	return markRow{clipped(mark, 80), spell(contrast.Inside), spell(contrast.Outside)}
}

// Unlisted returns the number of clusters that have no card.
func (p clustersPage) Unlisted() int { return len(p.Clusters) - len(p.Atlas.Regions) }

func wholePercent(share float64) string {
	if share > 0 && share < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// mean writes three significant digits, or all those before the point.
func mean(x float64) string {
	if size := math.Abs(x); size >= 100 && size < 1e15 {
		return words.Count(int(math.Round(x)))
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
