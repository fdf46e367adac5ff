package eigenpair

import (
	"image"
	"image/color"
	"image/draw"
)

// Preview draws what [Train] would show its encoder. Each row has one of the images at
// its left, and then four positive pairs of views that begin with it.
func Preview(images *Images, options TrainOptions) (image.Image, error) {
	const rows, pairs, margin = 8, 4, 4
	t, err := newTrainer(images, options)
	if err != nil {
		return nil, err
	}
	zoom := max(1, 96/max(images.Height, images.Width))
	cell := image.Pt(zoom*images.Width+margin, zoom*images.Height+margin)
	left := func(column int) int { return margin + column*cell.X + 4*margin*((column+1)/2) }
	shown := t.someItems(min(rows, len(images.IDs)))
	sheet := image.NewRGBA(image.Rect(0, 0, left(2*pairs)+cell.X, margin+len(shown)*cell.Y))
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)

	view := make([]float32, images.size())
	for row, sample := range shown {
		key := t.positive.key.At(uint64(row))
		a, b := t.positive.ends(int(sample), key)
		for column := range 1 + 2*pairs {
			switch {
			case column == 0:
				t.samples.Plain(view, a)
			case column%2 == 1:
				t.samples.View(view, a, key.At(uint64(column)))
			default:
				t.samples.View(view, b, key.At(uint64(column)))
			}
			paint(sheet, image.Pt(left(column), margin+row*cell.Y), view, images.Shape, zoom)
		}
	}
	return sheet, nil
}

func paint(sheet *image.RGBA, corner image.Point, view []float32, shape Shape, zoom int) {
	for y := range zoom * shape.Height {
		for x := range zoom * shape.Width {
			level := func(c int) uint8 {
				return uint8(255*view[(y/zoom*shape.Width+x/zoom)*shape.Channels+c%shape.Channels] + 0.5)
			}
			sheet.SetRGBA(corner.X+x, corner.Y+y, color.RGBA{level(0), level(1), level(2), 255})
		}
	}
}
