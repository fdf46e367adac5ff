package images

import (
	"encoding/binary"
	"image"
	"io"
)

// An Orientation is the value of EXIF's tag 0x0112, from 1 to 8. It says on which sides
// of the upright picture the stored first row and first column lie: top and left, top
// and right, bottom and right, bottom and left, and then left and top, right and top,
// right and bottom, left and bottom.
type Orientation uint16

const upright Orientation = 1

// size turns a stored size into the upright one, or back.
func (o Orientation) size(p image.Point) image.Point {
	if o >= 5 {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// stored returns where an upright pixel lies in a stored picture of the given size.
func (o Orientation) stored(x, y int, size image.Point) (int, int) {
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

// exifReader reads parts of a file. What lies beyond its end reads as zeros.
type exifReader struct{ io.ReaderAt }

func (r exifReader) bytes(at int64, count int) []byte {
	part := make([]byte, count)
	_, _ = r.ReadAt(part, at)
	return part
}

// ReadOrientation takes a picture with a missing or damaged tag as upright, as viewers do.
func ReadOrientation(file io.ReaderAt, format string) Orientation {
	const tag, entryBytes = 0x0112, 12
	r := exifReader{file}
	start, found := r.findTIFF(format)
	if !found {
		return upright
	}
	if string(r.bytes(start, len(ExifPrefix))) == ExifPrefix {
		start += int64(len(ExifPrefix))
	}
	header, order := r.bytes(start, 8), binary.ByteOrder(binary.BigEndian)
	if header[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := start + int64(order.Uint32(header[4:]))
	for entries := r.bytes(directory+2, entryBytes*int(order.Uint16(r.bytes(directory, 2)))); len(entries) > 0; entries = entries[entryBytes:] {
		if value := Orientation(order.Uint16(entries[8:])); order.Uint16(entries) == tag && value >= 1 && value <= 8 {
			return value
		}
	}
	return upright
}

const ExifPrefix = "Exif\x00\x00"

// findTIFF returns where a file's EXIF data starts, which has the structure of a TIFF file.
func (r exifReader) findTIFF(format string) (start int64, found bool) {
	switch format {
	case "tiff":
		return 0, true
	case "jpeg": // segments: 0xFF, a marker and a length that counts itself
		const app1, startOfScan = 0xE1, 0xDA
		for at := int64(2); ; {
			switch head := r.bytes(at, 4+len(ExifPrefix)); {
			case head[0] != 0xFF || head[1] == startOfScan:
				return 0, false
			case head[1] == 0xFF: // a fill byte
				at++
			case head[1] == app1 && string(head[4:]) == ExifPrefix:
				return at + 4, true
			default:
				at += 2 + int64(binary.BigEndian.Uint16(head[2:]))
			}
		}
	case "png": // chunks: a length, a type, the data and a checksum
		for at := int64(8); ; {
			head := r.bytes(at, 8)
			if kind := string(head[4:]); kind == "eXIf" || kind == "IDAT" || head[4] == 0 {
				return at + 8, kind == "eXIf"
			}
			at += 12 + int64(binary.BigEndian.Uint32(head))
		}
	case "webp": // chunks: a type, a length and the data, padded to an even length
		for at := int64(12); ; {
			head := r.bytes(at, 8)
			if string(head[:4]) == "EXIF" || head[0] == 0 {
				return at + 8, head[0] != 0
			}
			at += 8 + (int64(binary.LittleEndian.Uint32(head[4:]))+1)&^1
		}
	}
	return 0, false
}
