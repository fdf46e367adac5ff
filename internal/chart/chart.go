// Package chart draws line plots and scatter maps as inline SVG, through html/template.
//
// Positions are percentages of the drawing, while text and marks are sized in pixels. So a
// chart fills any width, from a phone's to a page's, and stays as legible.
package chart

import (
	"embed"
	"math"
	"strconv"
)

// Templates defines "plot" for a [Plot], "map" for a [Map], "atlas" for an [Atlas] and "swatch" for a [Pen].
// A page that uses them has "chart.css" in its style sheet and "chart-shapes" once in its body.
//
//go:embed chart.html chart.css
var Templates embed.FS

// Pen is how a series is marked: a colour, and the name of a shape in "chart-shapes".
type Pen struct{ Color, Shape string }

// The colours are Paul Tol's muted scheme, made for every kind of colour vision, and black.
var (
	colors = [...]string{
		"#332288", "#cc6677", "#117733", "#ddcc77", "#88ccee",
		"#882255", "#44aa99", "#999933", "#aa4499", "#222222",
	}
	shapes = [...]string{"circle", "square", "triangle", "diamond"}
)

// Pens that stand outside the sequence of [NthPen].
var (
	Gray  = Pen{"#8d949e", "circle"}
	Faint = Pen{"#cfd4db", "speck"}
	Ring  = Pen{"#1c2430", "ring"} // goes around another mark
)

// Pens is the number of pens before [NthPen] repeats itself.
const Pens = 20

// NthPen returns the i-th of a sequence of pens, each of which differs from the next in colour and shape.
func NthPen(i int) Pen { return Pen{colors[i%len(colors)], shapes[i%len(shapes)]} }

// Point is a datum, with the text that a pointer resting on it shows.
type Point struct {
	X, Y  float64
	Title string
}

// Series is a named set of points.
type Series struct {
	Name   string
	Pen    Pen
	Points []Point
}

// Position is a distance from the drawing's left or top edge, as a fraction of its size.
type Position float64

// String gives the position as an SVG length.
func (p Position) String() string { return p.hundredths() + "%" }

func (p Position) hundredths() string {
	return strconv.FormatFloat(math.Round(float64(p)*1e4)/100, 'f', -1, 64)
}

// Mark is a text at a place in the drawing.
type Mark struct {
	X, Y Position
	Text string
}

// Layer is a series as it is drawn.
type Layer struct {
	Name  string
	Pen   Pen
	Line  string // a polyline's points, in hundredths of the drawing
	Marks []Mark
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
