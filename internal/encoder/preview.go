package encoder

import (
	"image"
	"image/color"
	"image/draw"
)

// Preview draws up to eight images, a row each. A row has the image, and then four positive pairs of
// views that begin with it.
func (p *PositivePairs) Preview(shape Shape, seed uint64) image.Image {
	const rows, pairs = 8, 4
	const margin = 4 // pixels
	zoom := max(1, 96/max(shape.Height, shape.Width))
	cell := image.Pt(zoom*shape.Width+margin, zoom*shape.Height+margin)
	left := func(column int) int { return margin + column*cell.X + 4*margin*((column+1)/2) }
	shown := SomeSamples(p.Count, min(rows, p.Count), seed)
	sheet := image.NewRGBA(image.Rect(0, 0, left(2*pairs)+cell.X, margin+len(shown)*cell.Y))
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)

	view := make([]float32, p.Sampler.Size())
	for row, sample := range shown {
		key := p.key.At(uint64(row))
		a, b := p.ends(int(sample), key)
		for column := range 1 + 2*pairs {
			switch {
			case column == 0:
				p.Sampler.Plain(view, a)
			case column%2 == 1:
				p.Sampler.View(view, a, key.At(uint64(column)))
			default:
				p.Sampler.View(view, b, key.At(uint64(column)))
			}
			paint(sheet, image.Pt(left(column), margin+row*cell.Y), view, shape, zoom)
		}
	}
	return sheet
}

func paint(sheet *image.RGBA, corner image.Point, view []float32, shape Shape, zoom int) {
	for y := range zoom * shape.Height {
		for x := range zoom * shape.Width {
			pixel := view[(y/zoom*shape.Width+x/zoom)*shape.Channels:]
			level := func(c int) uint8 { return uint8(255*pixel[c%shape.Channels] + 0.5) }
			sheet.SetRGBA(corner.X+x, corner.Y+y, color.RGBA{level(0), level(1), level(2), 255})
		}
	}
}
