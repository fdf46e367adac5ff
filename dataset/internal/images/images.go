// Package images reads image files, folders and arrays, and brings them to one shape.
package images

import (
	"cmp"
	"fmt"
	"image"
	"image/color"

	"golang.org/x/image/draw"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/budget"
)

// defaultImageSide is the longest side that images keep unless another is asked for.
const defaultImageSide = 64

// Options choose the shape of images. Package dataset documents them.
type Options struct {
	Size  int
	Shape *eigenpair.Shape
	White float64
}

// newImages returns room for count images whose typical shape is the given one.
func (o Options) newImages(count int, typical eigenpair.Shape) (*eigenpair.Images, error) {
	longer := max(typical.Height, typical.Width)
	size := cmp.Or(o.Size, min(longer, defaultImageSide))
	scaled := func(side int) int { return max(1, (2*side*size+longer)/(2*longer)) }
	shape := eigenpair.Shape{Height: scaled(typical.Height), Width: scaled(typical.Width), Channels: typical.Channels}
	if o.Shape != nil {
		shape = *o.Shape
	}
	job := fmt.Sprintf("holding %d images of %s", count, shape)
	if err := budget.Check(job, float64(count)*float64(imageBytes(shape))); err != nil {
		return nil, fmt.Errorf("%w; lower `Size`", err)
	}
	return &eigenpair.Images{Shape: shape}, nil
}

func imageBytes(s eigenpair.Shape) int { return s.Height * s.Width * s.Channels }

// fit writes the middle of a picture as an upright image of the given shape.
func fit(dst []byte, shape eigenpair.Shape, picture image.Image, turn orientation) {
	size := turn.size(image.Pt(shape.Width, shape.Height))
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	middle := middleOf(picture.Bounds(), size)
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	if middle.Size() == size {
		draw.Draw(canvas, canvas.Rect, picture, middle.Min, draw.Over)
	} else {
		draw.BiLinear.Scale(canvas, canvas.Rect, picture, middle, draw.Over, nil)
	}
	for y := range shape.Height {
		for x := range shape.Width {
			c := canvas.RGBAAt(turn.stored(x, y, size))
			if shape.Channels == 1 {
				dst[0], _, _ = color.RGBToYCbCr(c.R, c.G, c.B)
			} else {
				copy(dst, []byte{c.R, c.G, c.B})
			}
			dst = dst[shape.Channels:]
		}
	}
}

// middleOf returns the largest centred part of bounds that has the proportions of size.
func middleOf(bounds image.Rectangle, size image.Point) image.Rectangle {
	width := min(bounds.Dx(), bounds.Dy()*size.X/size.Y)
	height := min(bounds.Dy(), bounds.Dx()*size.Y/size.X)
	kept := image.Pt(max(1, width), max(1, height))
	corner := bounds.Min.Add(bounds.Size().Sub(kept).Div(2))
	return image.Rectangle{corner, corner.Add(kept)}
}
