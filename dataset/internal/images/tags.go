package images

import (
	"encoding/binary"
	"image"
	"io"

	"github.com/bep/imagemeta"
)

// An orientation is the value of EXIF's tag 0x0112, from 1 to 8. It says on which sides
// of the upright picture the stored first row and first column lie: top and left, top
// and right, bottom and right, bottom and left, and then left and top, right and top,
// right and bottom, left and bottom.
type orientation uint16

const upright orientation = 1

// size turns a stored size into the upright one, or back.
func (o orientation) size(p image.Point) image.Point {
	if o >= 5 {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// stored returns where an upright pixel lies in a stored picture of the given size.
func (o orientation) stored(x, y int, size image.Point) (int, int) {
	if o >= 5 {
		x, y = y, x
	}
	if o == 2 || o == 3 || o == 7 || o == 8 {
		x = size.X - 1 - x
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		y = size.Y - 1 - y
	}
	return x, y
}

// tags holds what a file says of its picture, beyond what the decoders use.
type tags struct {
	turn     orientation
	inverted bool // a fax whose zeros are black, which package tiff decodes as white
	several  bool // it has more pages or frames than one
}

var tagFormats = map[string]imagemeta.ImageFormat{
	"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP, "tiff": imagemeta.TIFF, "gif": imagemeta.GIF,
}

// readTags takes a picture with missing or damaged tags as upright, as viewers do.
func readTags(file *io.SectionReader, format string) tags {
	found := map[string]uint16{}
	result, _ := imagemeta.Decode(imagemeta.Options{
		R:           file,
		ImageFormat: tagFormats[format],
		Sources:     imagemeta.EXIF | imagemeta.CONFIG,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool {
			wanted := tag.Tag == "Orientation" || tag.Tag == "Compression" || tag.Tag == "PhotometricInterpretation"
			return wanted && tag.Namespace == "IFD0"
		},
		HandleTag: func(tag imagemeta.TagInfo) error {
			found[tag.Tag], _ = tag.Value.(uint16)
			return nil
		},
	})
	t := tags{turn: orientation(found["Orientation"]), several: result.ImageConfig.FrameCount > 1}
	if t.turn < 1 || t.turn > 8 {
		t.turn = upright
	}
	if format == "tiff" {
		const group3, group4, blackIsZero = 3, 4, 1
		isFax := found["Compression"] == group3 || found["Compression"] == group4
		t.inverted = isFax && found["PhotometricInterpretation"] == blackIsZero
		t.several = hasSecondPage(file)
	}
	return t
}

// hasSecondPage reports whether the first directory of a TIFF file points to another.
func hasSecondPage(file io.ReaderAt) bool {
	read := func(at int64) []byte {
		var field [4]byte
		_, _ = file.ReadAt(field[:], at) // what lies beyond the end reads as zeros
		return field[:]
	}
	var order binary.ByteOrder = binary.BigEndian
	if read(0)[0] == 'I' {
		order = binary.LittleEndian
	}
	const entryBytes = 12
	directory := int64(order.Uint32(read(4)))
	entries := int64(order.Uint16(read(directory)))
	return order.Uint32(read(directory+2+entryBytes*entries)) != 0
}
