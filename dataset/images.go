package dataset

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"

	"github.com/pbnjay/memory"
	"golang.org/x/image/draw"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/augment"
)

// defaultImageSide is the longest side that images keep unless another is asked for.
const defaultImageSide = 64

// SampleOptions are the settings of [ReadSamples].
type SampleOptions struct {
	Options
	// Size is the longer side of the images, in pixels. By default they keep theirs, up to 64.
	Size int
	// Shape is that of a model's images, to read new ones for it.
	Shape *eigenpair.Shape
}

// ReadSamples reads what an encoder takes. An image file, a folder of them, or an array of
// N×H×W, N×H×W×C or N×C×H×W, gives [*eigenpair.Images]; anything else, or any file
// when Like is set, gives what [ReadTable] does.
//
// Images are turned upright and brought to one shape, which is a square if their
// proportions differ: each is cut to its middle and scaled. Transparency shows white.
// An image's id is its path within the folder. Files that cannot be decoded are left
// out, and named in a note.
func ReadSamples(ctx context.Context, path string, opts SampleOptions) (eigenpair.Input, error) {
	if opts.Size < 0 || opts.Size > augment.MaxSide {
		return nil, &eigenpair.InputError{Reason: fmt.Sprintf("--size is %d; it must be from 1 to %d", opts.Size, augment.MaxSide)}
	}
	if single := openImageFile(ctx, path, opts.Options); single != nil {
		return single.readImages(opts)
	}
	if folder, err := openImageFolder(ctx, path, opts.Options); err != nil {
		return nil, err
	} else if folder != nil {
		return folder.readImages(opts)
	}
	return read(ctx, path, opts.Options, forTable, func(g *grid) (eigenpair.Input, error) {
		if a, ok := g.cursor.(*array); ok && len(a.dims) > 2 && opts.Like == nil {
			return readImageArray(g, a, opts)
		}
		if opts.Shape != nil || opts.Size > 0 {
			return nil, fmt.Errorf("expected images, as a folder or an array of 3 or 4 dimensions, but this is a table (%s)", g.format)
		}
		return readTable(g)
	})
}

// newImages returns room for count images whose typical shape is the given one.
func (o SampleOptions) newImages(count int, typical eigenpair.Shape) (*eigenpair.Images, error) {
	longer := max(typical.Height, typical.Width)
	size := cmp.Or(o.Size, min(longer, defaultImageSide))
	scaled := func(side int) int { return max(1, (2*side*size+longer)/(2*longer)) }
	shape := *cmp.Or(o.Shape, &eigenpair.Shape{Height: scaled(typical.Height), Width: scaled(typical.Width), Channels: typical.Channels})
	if bytes, total := float64(count)*float64(imageBytes(shape)), float64(memory.TotalMemory()); total > 0 && bytes > total {
		return nil, fmt.Errorf("%d images of %s need %.1f GB of memory, and this machine has %.1f GB; lower --size", count, shape, bytes/1e9, total/1e9)
	}
	return &eigenpair.Images{Shape: shape}, nil
}

func imageBytes(s eigenpair.Shape) int { return s.Height * s.Width * s.Channels }

// fit writes the middle of a picture as an upright image of the given shape.
func fit(dst []byte, shape eigenpair.Shape, picture image.Image, turn orientation) {
	size := turn.size(image.Pt(shape.Width, shape.Height))
	canvas, middle := image.NewRGBA(image.Rectangle{Max: size}), middleOf(picture.Bounds(), size)
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	if middle.Size() == size {
		draw.Draw(canvas, canvas.Rect, picture, middle.Min, draw.Over)
	} else {
		draw.BiLinear.Scale(canvas, canvas.Rect, picture, middle, draw.Over, nil)
	}
	for y := range shape.Height {
		for x := range shape.Width {
			if c := canvas.RGBAAt(turn.stored(x, y, size)); shape.Channels == 1 {
				dst[0], _, _ = color.RGBToYCbCr(c.R, c.G, c.B)
			} else {
				dst[0], dst[1], dst[2] = c.R, c.G, c.B
			}
			dst = dst[shape.Channels:]
		}
	}
}

// middleOf returns the largest centred part of bounds that has the proportions of size.
func middleOf(bounds image.Rectangle, size image.Point) image.Rectangle {
	kept := image.Pt(max(1, min(bounds.Dx(), bounds.Dy()*size.X/size.Y)), max(1, min(bounds.Dy(), bounds.Dx()*size.Y/size.X)))
	corner := bounds.Min.Add(bounds.Size().Sub(kept).Div(2))
	return image.Rectangle{corner, corner.Add(kept)}
}
