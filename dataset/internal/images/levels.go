package images

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"math"
)

// widenVideoRange maps the levels of a lossy WebP picture, whose black and white are 16 and 235,
// to those of JPEG, which package image assumes.
func widenVideoRange(picture image.Image) {
	planes, lossy := picture.(*image.YCbCr)
	if translucent, ok := picture.(*image.NYCbCrA); ok {
		planes, lossy = &translucent.YCbCr, true
	}
	if !lossy {
		return
	}
	stretch := func(plane []byte, from, to, factor float64) {
		var levels [256]byte
		for level := range levels {
			levels[level] = byte(min(max(math.Round((float64(level)-from)*factor+to), 0), 255))
		}
		for i, level := range plane {
			plane[i] = levels[level]
		}
	}
	stretch(planes.Y, 16, 0, 255.0/219)
	stretch(planes.Cb, 128, 128, 255.0/224)
	stretch(planes.Cr, 128, 128, 255.0/224)
}

func invert(picture image.Image) {
	if grey, ok := picture.(*image.Gray); ok {
		for i := range grey.Pix {
			grey.Pix[i] ^= 0xff
		}
	}
}

// isDeep reports whether a file's samples have 16 bits.
func isDeep(model color.Model) bool {
	return model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
}

// mapSamples replaces each sample of a 16-bit picture, other than its opacity.
func mapSamples(picture image.Image, change func(sample uint16) uint16) {
	var pixels []byte
	hasOpacity := true
	switch p := picture.(type) {
	case *image.Gray16:
		pixels, hasOpacity = p.Pix, false
	case *image.RGBA64:
		pixels = p.Pix
	case *image.NRGBA64:
		pixels = p.Pix
	}
	for i := 0; i < len(pixels); i += 2 {
		if !hasOpacity || i%8 != 6 {
			binary.BigEndian.PutUint16(pixels[i:], change(binary.BigEndian.Uint16(pixels[i:])))
		}
	}
}

// sensorWhites has the greatest values of the sensors whose data is kept in 16 bits.
var sensorWhites = []float64{1<<8 - 1, 1<<10 - 1, 1<<12 - 1, 1<<14 - 1}

// whiteOf16Bits returns the value that stands for white among samples of 16 bits, given the greatest.
// New images must be read as the model's were, so their own values may not settle it.
func (o Options) whiteOf16Bits(greatest float64) (float64, error) {
	for _, white := range sensorWhites {
		switch {
		case greatest > white:
		case o.Shape != nil:
			return 0, fmt.Errorf("no 16-bit value is above %g, so white may be `White: %g` or `White: %d`; "+
				"give the one that was noted when the model's own images were read", greatest, white, math.MaxUint16)
		default:
			return white, nil
		}
	}
	return math.MaxUint16, nil
}
