package chart

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// The size of a label, in the units of an atlas. They follow from its font size in chart.css.
const (
	pinSize     = 46
	letterSize  = 15.5
	wideLetters = 0x2e80 // from here on, letters are mostly twice as wide
)

// Label is a region's number on an atlas, with its name where there is room.
type Label struct {
	Region
	X, Y Position
	Text string
}

// homesOf returns, for each region, a place in the middle of its main body: the mean of its dots
// around the cell of a grid whose surroundings it holds most firmly.
func homesOf(byRegion [][]Point) []Point {
	const reach = 3 // cells
	type cell struct{ x, y int }
	cellOf := func(p Point) cell { return cell{int(p.X / atlasCell), int(p.Y / atlasCell)} }
	all := map[cell]float64{}
	for _, dots := range byRegion {
		for _, dot := range dots {
			all[cellOf(dot)]++
		}
	}
	homes := make([]Point, len(byRegion))
	for i, dots := range byRegion {
		own := map[cell]float64{}
		var cells []cell
		for _, dot := range dots {
			if own[cellOf(dot)]++; own[cellOf(dot)] == 1 {
				cells = append(cells, cellOf(dot))
			}
		}
		var best cell
		firmest := 0.0
		for _, c := range cells {
			hold := 0.0
			for dx := -reach; dx <= reach; dx++ {
				for dy := -reach; dy <= reach; dy++ {
					near := cell{c.x + dx, c.y + dy}
					hold += own[near] * own[near] / max(1, all[near]) / float64(4+dx*dx+dy*dy)
				}
			}
			if hold > firmest {
				best, firmest = c, hold
			}
		}
		for _, dot := range dots {
			if cellOf(dot) == best {
				homes[i].X += dot.X / own[best]
				homes[i].Y += dot.Y / own[best]
			}
		}
	}
	return homes
}

// A box is the room that a label takes, around its middle.
type box struct{ x, y, width float64 }

func (b box) overlaps(other box) bool {
	return math.Abs(b.x-other.x) < (b.width+other.width)/2 && math.Abs(b.y-other.y) < pinSize
}

// placeLabels first gives every region's number a place near its home. It then widens as many as fit into names.
func (a *Atlas) placeLabels(homes []Point) {
	boxes := make([]box, len(a.Regions))
	for i := range boxes {
		boxes[i] = box{x: math.Inf(-1)} // which overlaps nothing
	}
	place := func(i int, width float64) bool {
		for _, shift := range [][2]float64{{0, 0}, {0, -.5}, {0, .5}, {0, -1}, {0, 1}, {-1, 0}, {1, 0}} {
			b := box{homes[i].X + shift[0]*max(pinSize, width/2), homes[i].Y + shift[1]*(pinSize+1), width}
			b.x = max(width/2, min(b.x, atlasWidth-width/2))
			if !slices.ContainsFunc(boxes[:i], b.overlaps) && !slices.ContainsFunc(boxes[i+1:], b.overlaps) {
				boxes[i] = b
				return true
			}
		}
		return false
	}
	for i := range boxes {
		place(i, pinSize)
	}
	texts := make([]string, len(boxes))
	for i, region := range a.Regions {
		for _, text := range shortenings(region.Name) {
			if place(i, labelWidth(text)) {
				texts[i] = text
				break
			}
		}
	}
	for i, b := range boxes {
		if b.width > 0 {
			x, y := Position(b.x/atlasWidth), Position(b.y/float64(a.Height))
			a.Labels = append(a.Labels, Label{a.Regions[i], x, y, texts[i]})
		}
	}
}

// shortenings returns a name that lists several things, then the same without the last thing, and so on.
func shortenings(name string) (texts []string) {
	for end := len(name); end > 0; end = strings.LastIndex(name[:end], ", ") {
		texts = append(texts, name[:end])
	}
	return texts
}

func labelWidth(text string) float64 {
	width := pinSize + letterSize
	for _, letter := range text {
		switch {
		case letter >= wideLetters:
			width += 2 * letterSize
		case unicode.IsUpper(letter):
			width += 1.25 * letterSize
		default:
			width += letterSize
		}
	}
	return width
}
