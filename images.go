package eigenpair

import "github.com/eigenpair/eigenpair/internal/augment"

// KindImages is the kind of a model that was made from [Images].
const KindImages Kind = "images"

// Images holds images of one shape, for [Train], for [Embed] with noise, and for their models.
type Images struct {
	IDs []string // distinct, one for each image
	Shape
	// Pixels holds the images one after another: each row from the top, each pixel from
	// the left, each channel.
	Pixels []byte
}

// Shape is the size of an image in pixels, at most 512 each way, and its channels: 1 for
// grey, or 3 for red, green and blue.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
}

func (s Shape) size() int { return s.Height * s.Width * s.Channels }

func (s Shape) valid() bool {
	return min(s.Height, s.Width) >= 1 && max(s.Height, s.Width) <= augment.MaxSide && (s.Channels == 1 || s.Channels == 3)
}

func (m *Images) validate() error {
	switch {
	case !m.valid():
		return badInput("the images are %d × %d pixels in %d channels; a side must be from 1 to %d, and the channels 1 or 3", m.Width, m.Height, m.Channels, augment.MaxSide)
	case len(m.IDs) == 0 || len(m.Pixels) != len(m.IDs)*m.size():
		return badInput("%d images of %d bytes cannot hold %d bytes", len(m.IDs), m.size(), len(m.Pixels))
	}
	return validateIDs(m.IDs)
}
