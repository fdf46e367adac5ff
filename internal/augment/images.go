package augment

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	// MaxSide is the greatest height or width of an image.
	MaxSide = 512
	// A blur reaches three deviations.
	maxSigma, maxRadius = 4, 12
)

// Images holds images of one shape, each as rows of pixels of 1 or 3 channels. A view
// has the same layout, with values from 0 to 1.
type Images struct {
	Spec
	Height, Width, Channels int
	Pixels                  []byte
}

// Size returns the number of values in a view.
func (m *Images) Size() int { return m.Height * m.Width * m.Channels }

// Plain writes an image as it is.
func (m *Images) Plain(dst []float32, sample int) {
	for i, value := range m.Pixels[sample*m.Size():][:len(dst)] {
		dst[i] = float32(value) / 255
	}
}

// View writes a random view of an image.
func (m *Images) View(dst []float32, sample int, key random.Key) {
	rng := generator{key: key}
	across, down := m.drawWindow(&rng)
	m.resample(dst, m.Pixels[sample*m.Size():][:m.Size()], across, down)
	m.drawColours(&rng, dst).apply(dst, m.Channels)
	if rng.chance(m.Blur) {
		m.blur(dst, max(0.1, rng.between(0.1, m.BlurSigma)))
	}
	if m.Cutout > 0 && rng.chance(m.CutoutChance) {
		m.cutOut(dst, &rng)
	}
	if m.Noise > 0 {
		normal := quantiles()
		for i := range dst {
			dst[i] = clamp(dst[i] + m.Noise*normal[rng.bits()%levels])
		}
	}
}

// An axis maps a view's pixels along one direction onto the image, whose pixel i covers
// [i, i+1): the view's pixel j has its centre at start + (j + ½)·step.
type axis struct{ start, step float32 }

// A tap is the two pixels between which a point lies, and the second one's weight.
type tap struct {
	first, second int32
	weight        float32
}

func (a axis) tap(j, pixels int) tap {
	at := max(0, min(a.start+(float32(j)+0.5)*a.step-0.5, float32(pixels-1)))
	first := int32(at)
	return tap{first, min(first+1, int32(pixels-1)), at - float32(first)}
}

// drawWindow draws a crop whose area is uniform from Crop to 1, and whose shape is the
// image's stretched by a log-uniform factor from 3/4 to 4/3.
func (m *Images) drawWindow(rng *generator) (across, down axis) {
	across, down = axis{0, 1}, axis{0, 1}
	if m.Crop > 0 {
		area := float64(rng.between(m.Crop, 1))
		stretch := math.Pow(4.0/3, float64(rng.between(-1, 1)))
		across.step = float32(min(1, math.Sqrt(area*stretch)))
		down.step = float32(min(1, math.Sqrt(area/stretch)))
		across.start = rng.uniform() * (1 - across.step) * float32(m.Width)
		down.start = rng.uniform() * (1 - down.step) * float32(m.Height)
	}
	if rng.chance(m.Flip) {
		across = axis{across.start + across.step*float32(m.Width), -across.step}
	}
	return across, down
}

// resample interpolates bilinearly, first between two rows and then along the result.
// A window is never larger than the view, so nothing aliases.
func (m *Images) resample(dst []float32, image []byte, across, down axis) {
	var (
		tapMemory  [MaxSide]tap
		lineMemory [3 * MaxSide]float32
	)
	stride := m.Width * m.Channels
	taps, line := tapMemory[:m.Width], lineMemory[:stride]
	for x := range taps {
		taps[x] = across.tap(x, m.Width)
	}
	ends := [2]tap{taps[0], taps[m.Width-1]}
	lo := int(min(ends[0].first, ends[1].first)) * m.Channels
	hi := int(max(ends[0].second, ends[1].second)+1) * m.Channels
	for y := range m.Height {
		t, used := down.tap(y, m.Height), line[lo:hi]
		upper, lower := image[int(t.first)*stride+lo:][:len(used)], image[int(t.second)*stride+lo:][:len(used)]
		for i := range used {
			used[i] = mix(level[upper[i]], level[lower[i]], t.weight)
		}
		out := dst[y*stride:][:stride]
		if m.Channels == 1 {
			for x, t := range taps {
				out[x] = mix(line[t.first], line[t.second], t.weight)
			}
			continue
		}
		for x, t := range taps {
			pixel := (*[3]float32)(out[3*x:])
			a, b := (*[3]float32)(line[3*t.first:]), (*[3]float32)(line[3*t.second:])
			pixel[0] = mix(a[0], b[0], t.weight)
			pixel[1] = mix(a[1], b[1], t.weight)
			pixel[2] = mix(a[2], b[2], t.weight)
		}
	}
}

// level holds each byte's value from 0 to 1.
var level = func() (level [256]float32) {
	for i := range level {
		level[i] = float32(i) / 255
	}
	return level
}()

func mix(a, b, weight float32) float32 { return a + weight*(b-a) }

// clamp keeps a finite value within [0, 1]. Compared as integers, the bits need no branch.
func clamp(value float32) float32 {
	const one = 0x3f800000
	return math.Float32frombits(uint32(max(0, min(int32(math.Float32bits(value)), one))))
}

// blur convolves each channel with a Gaussian, across and then down, repeating the edges.
func (m *Images) blur(view []float32, sigma float32) {
	var weightMemory [2*maxRadius + 1]float32
	radius := int(math.Ceil(3 * float64(sigma)))
	weights, total := weightMemory[:2*radius+1], float32(0)
	for i := range weights {
		z := float64(i-radius) / float64(sigma)
		weights[i] = float32(math.Exp(-z * z / 2))
		total += weights[i]
	}
	var line [MaxSide + 2*maxRadius]float32
	convolve := func(values []float32, count, step int) {
		for i := range count + 2*radius {
			line[i] = values[max(0, min(i-radius, count-1))*step] / total
		}
		for i := range count {
			sum := float32(0)
			for j, value := range line[i:][:len(weights)] {
				sum += weights[j] * value
			}
			values[i*step] = clamp(sum)
		}
	}
	stride := m.Width * m.Channels
	for y := range m.Height {
		for c := range m.Channels {
			convolve(view[y*stride+c:], m.Width, m.Channels)
		}
	}
	for i := range stride {
		convolve(view[i:], m.Height, stride)
	}
}

func (m *Images) cutOut(view []float32, rng *generator) {
	height, width := int(m.Cutout*float32(m.Height)+0.5), int(m.Cutout*float32(m.Width)+0.5)
	top, left := rng.index(m.Height-height+1), rng.index(m.Width-width+1)
	for y := top; y < top+height; y++ {
		patch := view[(y*m.Width+left)*m.Channels:][:width*m.Channels]
		for i := range patch {
			patch[i] = 0.5
		}
	}
}
