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

// An imageFile is one file of a folder. Its header gives all but its pixels.
type imageFile struct {
	id   string
	open func() (openImage, error)
	size image.Point // when upright
	grey bool
	deep bool // its samples have 16 bits
	tags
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
	f.tags = readTags(io.NewSectionReader(file, 0, math.MaxInt64), format)
	f.deep = isDeep(config.ColorModel)
	f.size = f.turn.size(image.Pt(config.Width, config.Height))
	f.grey = config.ColorModel == color.GrayModel || config.ColorModel == color.Gray16Model
	return nil
}

func (f *imageFile) decode() (image.Image, error) {
	file, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	picture, format, err := image.Decode(bufio.NewReaderSize(file, grid.BlockBytes/8))
	if err != nil {
		return nil, err
	}
	if picture.Bounds().Empty() {
		return nil, errors.New("it has no pixels")
	}
	if format == "webp" {
		widenVideoRange(picture)
	}
	if f.inverted {
		invert(picture)
	}
	return picture, nil
}

// greatestSample returns that of a 16-bit file.
func (f *imageFile) greatestSample() (greatest uint16, err error) {
	picture, err := f.decode()
	mapSamples(picture, func(sample uint16) uint16 {
		greatest = max(greatest, sample)
		return sample
	})
	return greatest, err
}

// read writes the picture in the given shape. White is the value of that colour if the samples have 16 bits.
func (f *imageFile) read(dst []byte, shape eigenpair.Shape, white float64) error {
	picture, err := f.decode()
	if err != nil {
		return err
	}
	mapSamples(picture, func(sample uint16) uint16 {
		return uint16(min(float64(sample)/white, 1)*math.MaxUint16 + 0.5)
	})
	fit(dst, shape, picture, f.turn)
	return nil
}
