package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/random"
)

// Sizes on an atlas, in the units of its drawing.
const (
	atlasWidth  = 2000
	atlasHeight = 1500 // at most
	atlasMargin = 60
	atlasCell   = 50 // of the grid that counts dots
)

// atlasDots is about the most dots that an atlas draws.
const atlasDots = 30_000

// regionColors are dark enough to carry white digits.
var regionColors = [...]string{
	"#2f6fc0", "#dd6b20", "#23935a", "#cf3550", "#8156c4", "#0e96a6", "#b98d00", "#d4559f", "#7a5138", "#6c8f13",
	"#2c2f86", "#8c1d5c", "#14604f", "#5f7285",
}

// Region is a cluster on an atlas.
type Region struct {
	Number int
	Name   string
	Color  string // set by NewAtlas
}

// Atlas is a large map of dots, in regions that are coloured and named.
type Atlas struct {
	Width, Height int
	Dot           int // a dot's diameter
	Shown         int // the number of dots
	Regions       []Region
	Dots          []Dots // from the back to the front
	Labels        []Label
}

// Dots are those of one region.
type Dots struct{ Color, Path, Title string }

// NewAtlas draws points of the unit square. Point i lies in regions[of[i]], or is grey if there is no such region.
// The earlier regions have the first claim on room for their names.
func NewAtlas(xs, ys []float32, of []int, regions []Region) *Atlas {
	a := &Atlas{Width: atlasWidth, Regions: slices.Clone(regions)}
	dots := a.frame(xs, ys)
	byRegion := make([][]Point, len(regions)+1) // the grey ones last
	key := random.NewKey(0, "atlas")
	for i, dot := range dots {
		const fewest = 10 // that a sample keeps of a region
		region := min(of[i], len(regions))
		if len(byRegion[region]) < fewest || uint64(key.At(uint64(i)))%uint64(len(dots)) < atlasDots {
			byRegion[region] = append(byRegion[region], dot)
			a.Shown++
		}
	}
	a.Dot = int(max(4, min(26, 95/math.Pow(float64(a.Shown), 0.28))))
	homes := homesOf(byRegion)
	for i := range a.Regions {
		a.Regions[i].Color = a.freshColor(homes, i)
	}
	a.Dots = []Dots{{Color: Faint.Color, Path: pathOf(byRegion[len(regions)])}}
	for i, region := range a.Regions {
		title := strings.TrimSuffix(fmt.Sprint(region.Number, ": ", region.Name), ": ")
		a.Dots = append(a.Dots, Dots{region.Color, pathOf(byRegion[i]), title})
	}
	a.placeLabels(homes, newCover(byRegion))
	return a
}

// frame scales the points alike in both directions to fill the drawing, and sets its height.
func (a *Atlas) frame(xs, ys []float32) []Point {
	if len(xs) == 0 {
		return nil
	}
	left, top := float64(slices.Min(xs)), float64(slices.Min(ys))
	width, height := float64(slices.Max(xs))-left, float64(slices.Max(ys))-top
	scale := min((atlasWidth-2*atlasMargin)/max(width, 1e-6), (atlasHeight-2*atlasMargin)/max(height, 1e-6))
	a.Height = int(height*scale) + 2*atlasMargin
	dots := make([]Point, len(xs))
	for i := range dots { // y points up, as in a plot of the exported map
		dots[i].X = atlasWidth/2 + (float64(xs[i])-left-width/2)*scale
		dots[i].Y = float64(a.Height) - atlasMargin - (float64(ys[i])-top)*scale
	}
	return dots
}

func pathOf(dots []Point) string {
	var path []byte
	for _, dot := range dots {
		path = fmt.Appendf(path, "M%.0f %.0fh0", dot.X, dot.Y)
	}
	return string(path)
}

// freshColor returns the next colour or, once all are used, the one whose regions lie farthest from region i.
func (a *Atlas) freshColor(homes []Point, i int) string {
	if i < len(regionColors) {
		return regionColors[i]
	}
	best, farthest := "", -1.0
	for _, color := range regionColors {
		nearest := math.Inf(1)
		for j, other := range a.Regions[:i] {
			if other.Color == color {
				nearest = min(nearest, math.Hypot(homes[i].X-homes[j].X, homes[i].Y-homes[j].Y))
			}
		}
		if nearest > farthest {
			best, farthest = color, nearest
		}
	}
	return best
}
