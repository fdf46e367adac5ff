package images

import (
	"bufio"
	"bytes"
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
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// maxImagePixels bounds what one file may decode to.
const maxImagePixels = 128_000_000

// An imageFile is one file of a folder. Its header gives the size, the turn and the colour.
type imageFile struct {
	id   string
	open func() (openImage, error)
	size image.Point // when upright
	turn Orientation
	grey bool
}

// An openImage is the content of an image file.
type openImage interface {
	io.ReadCloser
	io.ReaderAt
}

type imageInMemory struct{ *bytes.Reader }

func (imageInMemory) Close() error { return nil }

func newImageFile(file grid.File) *imageFile {
	return &imageFile{id: file.ID, open: func() (openImage, error) { return os.Open(file.Path) }}
}

func (f *imageFile) readHeader() error {
	file, err := f.open()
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
	f.turn = ReadOrientation(io.NewSectionReader(file, 0, math.MaxInt64), format)
	f.size = f.turn.size(image.Pt(config.Width, config.Height))
	f.grey = config.ColorModel == color.GrayModel || config.ColorModel == color.Gray16Model
	return nil
}

func (f *imageFile) decode(dst []byte, shape eigenpair.Shape) error {
	file, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	picture, _, err := image.Decode(bufio.NewReaderSize(file, grid.BlockBytes/8))
	if err != nil {
		return err
	}
	if picture.Bounds().Empty() {
		return errors.New("it has no pixels")
	}
	fit(dst, shape, picture, f.turn)
	return nil
}
