package dataset

import (
	"bufio"
	"errors"
	"image"
	"image/color"
	_ "image/gif" // each of these registers its decoder
	_ "image/jpeg"
	_ "image/png"
	"io"
	"math"
	"os"

	_ "golang.org/x/image/bmp" // and so do these
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/eigenpair/eigenpair"
)

// maxImagePixels bounds what one file may decode to.
const maxImagePixels = 128_000_000

// An imageFile is one file of a folder. Its header gives all but the path and the id.
type imageFile struct {
	path, id string
	size     image.Point // when upright
	turn     orientation
	grey     bool
}

func (f *imageFile) readHeader() error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	config, format, err := image.DecodeConfig(file)
	if err != nil {
		return err
	}
	if config.Width < 1 || config.Height < 1 {
		return errors.New("it has no pixels")
	}
	f.turn = readOrientation(io.NewSectionReader(file, 0, math.MaxInt64), format)
	f.size = f.turn.size(image.Pt(config.Width, config.Height))
	f.grey = config.ColorModel == color.GrayModel || config.ColorModel == color.Gray16Model
	return nil
}

func (f *imageFile) decode(dst []byte, shape eigenpair.Shape) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	picture, _, err := image.Decode(bufio.NewReaderSize(file, blockBytes/8))
	if err != nil {
		return err
	}
	if picture.Bounds().Empty() {
		return errors.New("it has no pixels")
	}
	fit(dst, shape, picture, f.turn)
	return nil
}
