package images

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"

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
	return imageLayout{}, fmt.Errorf("an array of shape %v is not N×H×W, N×H×W×C or N×C×H×W "+
		"with 1, 3 or 4 channels; if it is a table, reshape it to rows", dims)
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
	size := imageBytes(images.Shape)
	picture := image.NewNRGBA(image.Rect(0, 0, layout.Width, layout.Height))
	if g.File != nil && size <= 3*g.Width { // the file's length vouches for the header
		images.Pixels = make([]byte, 0, a.Rows*size)
	}
	white, err := eachAsBytes(g, a, opts, func(row []byte) {
		images.IDs = append(images.IDs, strconv.Itoa(len(images.IDs)))
		end := len(images.Pixels)
		images.Pixels = grid.Grow(images.Pixels, size, float64(len(images.IDs))/float64(a.Rows))[:end+size]
		if images.Shape == layout.Shape && !layout.planar {
			copy(images.Pixels[end:], row)
			return
		}
		layout.paint(picture, row)
		fit(images.Pixels[end:], images.Shape, picture, upright)
	})
	if err != nil {
		return nil, err
	}
	g.Assume("images with `White: %g`, read as %s and numbered from 0", white, images.Shape)
	return images, nil
}

// usualWhite returns the value of white in an array of this type, and the greatest that is taken for white.
func usualWhite(kind byte) (white, limit float64) {
	switch kind {
	case 'f':
		return 1, 1.5 // resampling overshoots
	case 'b':
		return 1, 1
	}
	return 255, 255
}

// eachAsBytes visits every row, scaled so that the returned value of white becomes 255.
func eachAsBytes(g *grid.Grid, a *arrays.Array, opts Options, visit func(row []byte)) (white float64, err error) {
	unsigned := a.Element.Kind == 'u'
	if unsigned && a.Element.Size == 2 && opts.White == 0 {
		return eachOf16Bits(g, a, opts, visit)
	}
	white, limit := usualWhite(a.Element.Kind)
	if opts.White != 0 {
		white, limit = opts.White, math.MaxFloat64
	}
	row := make([]byte, g.Width)
	var seen byte // the bits of all the bytes
	err = g.Each(func() error {
		for i := range row {
			if unsigned && a.Element.Size == 1 && white == 255 {
				row[i] = a.Cell(i)[0]
			} else if value, ok := a.Number(i); ok && 0 <= value && value <= limit {
				row[i] = scale(value, white)
			} else {
				return g.Faultf("the value %s is not a pixel's, from 0 to %g; name the value of white, such as "+
					"`White: 255`, or undo any normalisation; if this is a table, reshape it to rows",
					grid.Quote(a.Text(i)), white)
			}
			seen |= row[i]
		}
		visit(row)
		return nil
	})
	if err == nil && seen == 1 && white == 255 && opts.White == 0 {
		err = errors.New("all values are 0 or 1; " +
			"`White: 1` reads them as black and white, and `White: 255` as very dark")
	}
	return white, err
}

func scale(value, white float64) byte { return byte(min(value/white, 1)*255 + 0.5) }

// eachOf16Bits reads the whole array first, since its greatest value shows how many of the bits are in use.
func eachOf16Bits(g *grid.Grid, a *arrays.Array, opts Options, visit func(row []byte)) (white float64, err error) {
	var samples []uint16
	err = g.Each(func() error {
		if err := g.Hold(2 * g.Width); err != nil {
			return err
		}
		samples = grid.Grow(samples, g.Width, g.Fraction())
		for i := range g.Width {
			value, _ := a.Number(i)
			samples = append(samples, uint16(value))
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if white, err = opts.whiteOf16Bits(float64(slices.Max(samples))); err != nil {
		return 0, err
	}
	row := make([]byte, g.Width)
	for samples := range slices.Chunk(samples, g.Width) {
		for i, sample := range samples {
			row[i] = scale(float64(sample), white)
		}
		visit(row)
	}
	return white, nil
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
