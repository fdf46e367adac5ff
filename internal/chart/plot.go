package chart

import "strings"

// maxMarks is the most points that a line has marks on. More would hide it.
const maxMarks = 70

// Plot draws series as lines against two axes. Points that are not finite are left out,
// and so is a series that has no others.
type Plot struct {
	Description string // for those who cannot see the drawing
	X, Y        Axis
	Series      []Series
	Level       Level
}

// Level is a dashed horizontal line. It is drawn if it has a name and a finite height.
type Level struct {
	Name string
	Y    float64
}

// Coordinates returns the x and y of every point, for making axes.
func Coordinates(series ...Series) (xs, ys []float64) {
	for _, s := range series {
		for _, p := range s.Points {
			xs = append(xs, p.X)
			ys = append(ys, p.Y)
		}
	}
	return xs, ys
}

// Layers returns the series as they are drawn.
func (p Plot) Layers() []Layer {
	var layers []Layer
	for _, series := range p.Series {
		layer := Layer{Name: series.Name, Pen: series.Pen}
		var corners []string
		for _, point := range series.Points {
			if p.X.holds(point.X) && p.Y.holds(point.Y) {
				mark := Mark{p.X.position(point.X), 1 - p.Y.position(point.Y), point.Title}
				layer.Marks = append(layer.Marks, mark)
				corners = append(corners, mark.X.hundredths()+","+mark.Y.hundredths())
			}
		}
		if len(corners) > 1 {
			layer.Line = strings.Join(corners, " ")
		}
		if len(corners) > maxMarks {
			layer.Marks = nil
		}
		if len(corners) > 0 {
			layers = append(layers, layer)
		}
	}
	return layers
}

// Rows returns the ticks of the vertical axis, with positions counted from the top.
func (p Plot) Rows() []Tick {
	ticks := p.Y.Ticks()
	for i := range ticks {
		ticks[i].At = 1 - ticks[i].At
	}
	return ticks
}

// LevelLine returns the level's name and position from the top, or nil if it is not drawn.
func (p Plot) LevelLine() *Tick {
	if p.Level.Name == "" || !p.Y.holds(p.Level.Y) {
		return nil
	}
	return &Tick{1 - p.Y.position(p.Level.Y), p.Level.Name}
}
