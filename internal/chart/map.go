package chart

import (
	"math"
	"slices"
	"unicode/utf8"
)

// Sizes on a map, as fractions of its width when it is at its narrowest.
const (
	mapMargin   = 0.03
	labelHeight = 0.055
	letterWidth = 0.025
	crowdRadius = 0.06
)

const (
	longestLabel = 16 // letters; a longer name appears in the legend only
	sparsePoints = 200
	leastCrowd   = 3 // points that a label must stand for
)

// Map scatters points of the unit square, without axes.
type Map struct {
	Description string   // for those who cannot see the drawing
	Background  []Series // drawn first, and named in the legend only
	Series      []Series // named on the map too, where there is room; the most important first
}

// Layers returns the series as they are drawn, from the back to the front.
func (m Map) Layers() []Layer {
	var layers []Layer
	for _, series := range slices.Concat(m.Background, m.Series) {
		layer := Layer{Name: series.Name, Pen: series.Pen}
		for _, p := range series.Points {
			layer.Marks = append(layer.Marks, Mark{inset(p.X), inset(p.Y), p.Title})
		}
		layers = append(layers, layer)
	}
	return layers
}

// Sparse reports whether the points are few enough for larger marks.
func (m Map) Sparse() bool {
	xs, _ := Coordinates(slices.Concat(m.Background, m.Series)...)
	return len(xs) <= sparsePoints
}

// Legend returns the series that have names, the background last.
func (m Map) Legend() []Series {
	return slices.DeleteFunc(slices.Concat(m.Series, m.Background), func(s Series) bool { return s.Name == "" })
}

// Labels puts each series' name where it most outnumbers the others, unless that would
// cover an earlier name.
func (m Map) Labels() []Mark {
	var labels []Mark
	for i, series := range m.Series {
		home, lead := m.home(i)
		if lead < leastCrowd || utf8.RuneCountInString(series.Name) > longestLabel {
			continue
		}
		label := Mark{X: inset(home.X), Y: inset(home.Y), Text: series.Name}
		label.X = min(max(label.X, label.halfWidth()), 1-label.halfWidth())
		if !slices.ContainsFunc(labels, label.overlaps) {
			labels = append(labels, label)
		}
	}
	return labels
}

// home returns the point of a series around which it leads the others by the most points.
func (m Map) home(series int) (home Point, lead int) {
	for _, candidate := range m.Series[series].Points {
		balance := 0
		for i, other := range m.Series {
			crowd := countNear(candidate, other.Points)
			if i == series {
				balance += crowd
			} else {
				balance -= crowd
			}
		}
		if balance > lead {
			home, lead = candidate, balance
		}
	}
	return home, lead
}

func countNear(center Point, points []Point) (count int) {
	for _, p := range points {
		x := p.X - center.X
		y := p.Y - center.Y
		if x*x+y*y < crowdRadius*crowdRadius {
			count++
		}
	}
	return count
}

func inset(x float64) Position { return Position(mapMargin + (1-2*mapMargin)*x) }

func (m Mark) halfWidth() Position {
	return Position(letterWidth * float64(utf8.RuneCountInString(m.Text)+1) / 2)
}

func (m Mark) overlaps(other Mark) bool {
	return math.Abs(float64(m.X-other.X)) < float64(m.halfWidth()+other.halfWidth()) &&
		math.Abs(float64(m.Y-other.Y)) < labelHeight
}
