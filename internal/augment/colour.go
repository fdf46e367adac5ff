package augment

import "math"

// colours is all the changes of colour as one affine map, so that they cost one pass.
// A grey image uses the first entry of each part.
type colours struct {
	matrix [3][3]float32
	offset [3]float32
}

// drawColours composes, for a pixel p of grey level g (the mean of its channels):
//
//	brightness b and contrast c   p ← b·(c·p + (1 − c)·mean of the view)
//	saturation s and hue θ        p ← g + s·(p − g, turned by θ about the grey axis)
//	tint t                        p ← t ⊙ p
func (m *Images) drawColours(rng *generator, view []float32) (c colours) {
	gain, lift := float32(1), float32(0)
	saturation, turn := float32(1), 0.0
	if rng.chance(m.JitterChance) {
		brightness := rng.factor(m.Jitter)
		contrast := rng.factor(m.Jitter)
		gain = brightness * contrast
		lift = brightness * (1 - contrast) * mean(view)
		saturation = rng.factor(m.Jitter)
		turn = 2 * math.Pi * float64(rng.between(-m.Hue, m.Hue))
	}
	if m.Channels == 1 {
		c.matrix[0][0], c.offset[0] = gain, lift
		return c
	}
	if rng.chance(m.Grey) {
		saturation = 0
	}
	// By Rodrigues' formula the matrix is circulant.
	sin, cos := math.Sincos(turn)
	kept, crossed := saturation*float32(cos), saturation*float32(sin/math.Sqrt(3))
	toGrey := (1 - kept) / 3
	for i := range 3 {
		tint := rng.factor(m.Tint)
		for j, entry := range [3]float32{toGrey + kept, toGrey - crossed, toGrey + crossed} {
			c.matrix[i][(i+j)%3] = tint * gain * entry
		}
		c.offset[i] = tint * lift
	}
	return c
}

func mean(values []float32) float32 {
	var a, b, c, d float32
	rest := values
	for ; len(rest) >= 4; rest = rest[4:] {
		a += rest[0]
		b += rest[1]
		c += rest[2]
		d += rest[3]
	}
	for _, value := range rest {
		a += value
	}
	return (a + b + c + d) / float32(len(values))
}

func (c colours) apply(view []float32, channels int) {
	if channels == 1 {
		gain, lift := c.matrix[0][0], c.offset[0]
		for i, value := range view {
			view[i] = clamp(gain*value + lift)
		}
		return
	}
	for m := &c.matrix; len(view) >= 3; view = view[3:] {
		r := view[0]
		g := view[1]
		b := view[2]
		view[0] = clamp(m[0][0]*r + m[0][1]*g + m[0][2]*b + c.offset[0])
		view[1] = clamp(m[1][0]*r + m[1][1]*g + m[1][2]*b + c.offset[1])
		view[2] = clamp(m[2][0]*r + m[2][1]*g + m[2][2]*b + c.offset[2])
	}
}
