package images

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/arrays"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// An imageLayout says where an image's values lie in a row of an array.
type imageLayout struct {
	eigenpair.Shape      // with 4 channels if the last is opacity
	planar          bool // the channels come first
}

func layoutOf(dims []int) (imageLayout, error) {
	isChannels := func(n int) bool { return n == 1 || n == 3 || n == 4 }
	switch {
	case len(dims) == 3:
		return imageLayout{Shape: eigenpair.Shape{Height: dims[1], Width: dims[2], Channels: 1}}, nil
	case len(dims) == 4 && isChannels(dims[3]):
		return imageLayout{Shape: eigenpair.Shape{Height: dims[1], Width: dims[2], Channels: dims[3]}}, nil
	case len(dims) == 4 && isChannels(dims[1]):
		return imageLayout{eigenpair.Shape{Height: dims[2], Width: dims[3], Channels: dims[1]}, true}, nil
	}
	return imageLayout{}, fmt.Errorf("an array of shape %v is not N×H×W, N×H×W×C or N×C×H×W with 1, 3 or 4 channels; if it is a table, reshape it to rows", dims)
}

// IsArray reports whether g is an array of more than two dimensions.
func IsArray(g *grid.Grid) bool {
	a, ok := g.Cursor.(*arrays.Array)
	return ok && len(a.Dims) > 2
}

// ReadArray reads an image from each row of such an array.
func ReadArray(g *grid.Grid, opts Options) (*eigenpair.Images, error) {
	a := g.Cursor.(*arrays.Array)
	layout, err := layoutOf(a.Dims)
	if err != nil {
		return nil, err
	}
	typical := layout.Shape
	typical.Channels = min(3, typical.Channels)
	images, err := opts.newImages(a.Rows, typical)
	if err != nil {
		return nil, err
	}
	size, picture := imageBytes(images.Shape), image.NewNRGBA(image.Rect(0, 0, layout.Width, layout.Height))
	if g.File != nil && size <= 3*g.Width { // the file's length vouches for the header
		images.Pixels = make([]byte, 0, a.Rows*size)
	}
	top, err := eachAsBytes(g, a, func(row []byte) {
		images.IDs, images.Pixels = append(images.IDs, fmt.Sprint(len(images.IDs))), grid.Grow(images.Pixels, size, float64(len(images.IDs)+1)/float64(a.Rows))
		end := len(images.Pixels)
		if images.Pixels = images.Pixels[:end+size]; images.Shape == layout.Shape && !layout.planar {
			copy(images.Pixels[end:], row)
			return
		}
		layout.paint(picture, row)
		fit(images.Pixels[end:], images.Shape, picture, upright)
	})
	if err != nil {
		return nil, err
	}
	g.Assume("images with values from 0 to %g, read as %s and numbered from 0", top, images.Shape)
	return images, nil
}

// eachAsBytes visits every row, scaled so that the returned value becomes 255. Bytes are
// streamed; other types are read whole, since their range is not known before the end.
func eachAsBytes(g *grid.Grid, a *arrays.Array, visit func(row []byte)) (top float32, err error) {
	row := make([]byte, g.Width)
	if a.Element.Kind == 'u' && a.Element.Size == 1 {
		return 255, g.Each(func() error {
			for i := range row {
				row[i] = a.Cell(i)[0]
			}
			visit(row)
			return nil
		})
	}
	limit := 255.0
	if a.Element.Kind == 'u' && a.Element.Size == 2 {
		limit = math.MaxUint16
	}
	var values []float32
	err = g.Each(func() error {
		values = grid.Grow(values, g.Width, g.Fraction())
		for i := range row {
			value, ok := a.Number(i)
			if !ok || !(value >= 0 && value <= limit) {
				return g.Faultf("the value %s is not a pixel's, from 0 to 1 or to 255; undo any normalisation or, if this is a table, reshape it to rows", grid.Quote(a.Text(i)))
			}
			values = append(values, float32(value))
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	switch greatest := slices.Max(values); {
	case greatest < 1.5: // resampling overshoots 1
		top = 1
	case greatest <= 255:
		top = 255
	default:
		top = math.MaxUint16
	}
	for values := range slices.Chunk(values, g.Width) {
		for i, value := range values {
			row[i] = byte(min(255, value*255/top+0.5))
		}
		visit(row)
	}
	return top, nil
}

func (l imageLayout) paint(picture *image.NRGBA, row []byte) {
	pixels := l.Height * l.Width
	pixelStep, channelStep := l.Channels, 1
	if l.planar {
		pixelStep, channelStep = 1, pixels
	}
	for i := range pixels {
		pixel := picture.Pix[4*i:][:4]
		pixel[3] = 255
		for c := range max(3, l.Channels) {
			pixel[c] = row[i*pixelStep+c%l.Channels*channelStep]
		}
	}
}
