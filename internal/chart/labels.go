package chart

import (
	"cmp"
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

// A cell is one of a grid over the drawing.
type cell struct{ x, y int }

// homesOf returns, for each region, a place in the middle of its main body: the mean of its dots
// around the cell of a grid whose surroundings it holds most firmly.
func homesOf(byRegion [][]Point) []Point {
	const reach = 3 // cells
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

// A cover gives each cell of a fine grid the sum of its dots, where all of a region's add up to 1.
type cover map[cell]float64

const coverCell = pinSize / 3

func newCover(byRegion [][]Point) cover {
	c := cover{}
	for _, dots := range byRegion {
		for _, dot := range dots {
			c[cell{int(dot.X / coverCell), int(dot.Y / coverCell)}] += 1 / float64(len(dots))
		}
	}
	return c
}

// hiddenBy returns how much of the regions a label would hide.
func (c cover) hiddenBy(b box) (hidden float64) {
	for x := int((b.x - b.width/2) / coverCell); x <= int((b.x+b.width/2)/coverCell); x++ {
		for y := int((b.y - pinSize/2) / coverCell); y <= int((b.y+pinSize/2)/coverCell); y++ {
			hidden += c[cell{x, y}]
		}
	}
	return hidden
}

// placesAround returns the boxes that a label may take, the best first. It should be near home, and hide little.
func (a *Atlas) placesAround(home Point, width float64, dots cover) []box {
	const stepCost = 0.15 // of moving a label by its height, as a fraction of a region hidden
	var places []box
	costs := map[box]float64{}
	for _, down := range []float64{0, -0.5, 0.5, -1, 1, -1.5, 1.5} {
		for _, across := range []float64{0, 1, -1} {
			b := box{home.X + across*(width+pinSize)/2, home.Y + down*(pinSize+1), width}
			b.x = max(width/2, min(b.x, atlasWidth-width/2))
			b.y = max(pinSize/2, min(b.y, float64(a.Height)-pinSize/2))
			places = append(places, b)
			costs[b] = dots.hiddenBy(b) + stepCost*(math.Abs(down)+2*math.Abs(across))
		}
	}
	slices.SortStableFunc(places, func(a, b box) int { return cmp.Compare(costs[a], costs[b]) })
	return places
}

// placeLabels first gives every region's number a place near its home. It then widens as many as fit into names.
func (a *Atlas) placeLabels(homes []Point, dots cover) {
	boxes := slices.Repeat([]box{{x: math.Inf(-1)}}, len(a.Regions)) // which overlap nothing
	place := func(i int, width float64) bool {
		for _, b := range a.placesAround(homes[i], width, dots) {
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
