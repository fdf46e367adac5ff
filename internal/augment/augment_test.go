package augment

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

const everything = "crop,flip,jitter=0.4:0.1,grey,tint,blur=1:4,cutout=0.4:1,noise"

func parse(tb testing.TB, text string, domain Domain) Spec {
	tb.Helper()
	spec, err := Parse(text, domain)
	if err != nil {
		tb.Fatal(err)
	}
	return spec
}

// picture returns one image with the given value at each place.
func picture(tb testing.TB, spec string, height, width, channels int, value func(y, x, c int) int) *Images {
	m := &Images{Spec: parse(tb, spec, OfImages), Height: height, Width: width, Channels: channels}
	for i := range m.Size() {
		m.Pixels = append(m.Pixels, byte(value(i/channels/width, i/channels%width, i%channels)))
	}
	return m
}

func speckled(y, x, c int) int { return int(random.Key(y).At(uint64(3*x+c)) % 256) }

func view(m *Images, draw int) []float32 {
	dst := make([]float32, m.Size())
	m.View(dst, 0, random.Key(1).At(uint64(draw)))
	return dst
}

func near[T float32 | float64](a, b, tolerance T) bool { return a-b <= tolerance && b-a <= tolerance }

func TestSpecsAreReadAndSpelledBack(t *testing.T) {
	for text, want := range map[string]string{
		"Flip , crop = 0.5":    "crop=0.5,flip=0.5",
		"gray,cut-out=0.2:1":   "grey=0.2,cutout=0.2:1",
		"jitter=0.4:0:0.8":     "jitter=0.4:0:0.8",
		"jitter=0:0.1,noise=0": "jitter=0:0.1",
		"none":                 "none",
	} {
		if got := parse(t, text, OfImages).String(); got != want || parse(t, got, OfImages).String() != want {
			t.Errorf("%q is spelled %q, want %q", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"crop": "swap, mask, noise", "mask=2": "from 0 to 1", "noise=NaN": "not", "mask=": "not",
		"mask=0.1:0.2": "at most 1", "mask,mask": "twice", "": "not an augmentation",
	} {
		if _, err := Parse(text, OfRows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestNoneAndFlipMovePixelsExactly(t *testing.T) {
	for _, channels := range []int{1, 3} {
		mirrored := picture(t, "none", 5, 7, channels, func(y, x, c int) int { return speckled(y, 6-x, c) })
		want := make([]float32, mirrored.Size())
		mirrored.Plain(want, 0)
		flipped := picture(t, "flip=1", 5, 7, channels, speckled)
		if !slices.Equal(view(mirrored, 0), want) || !slices.Equal(view(flipped, 0), want) {
			t.Errorf("%d channels: the pixels changed", channels)
		}
	}
}

// Red and green are ramps, so a view's slopes are the sides of its window.
func TestCropsAreWindowsOfUniformArea(t *testing.T) {
	const side, draws = 32, 500
	m := picture(t, "crop=0.25", side, side, 3, func(y, x, c int) int { return [3]int{8 * x, 8 * y, 0}[c] })
	small := 0.0
	for draw := range draws {
		v := view(m, draw)
		slope := func(from, step, c int) float32 { return (v[3*(from+step)+c] - v[3*from+c]) * 255 / 8 }
		width, height := slope(4*side+4, 1, 0), slope(4*side+4, side, 1)
		even := near(width, slope(20*side+25, 1, 0), 1e-3)
		sized := width*height >= 0.249 && width <= 1.001
		shaped := width/height >= 0.749 && width/height <= 1.334
		if !even || !sized || !shaped {
			t.Fatalf("draw %d has a window of %g × %g", draw, width, height)
		}
		if width*height < 0.625 {
			small++
		}
	}
	if !near(small/draws, 0.5, 0.07) {
		t.Errorf("%g of the areas are below the middle of the range", small/draws)
	}
}

func TestColoursFollowTheirDefinitions(t *testing.T) {
	flat := func(spec string) *Images {
		return picture(t, spec, 2, 2, 3, func(_, _, c int) int { return [3]int{150, 100, 80}[c] })
	}
	grey := view(flat("grey=1"), 0)
	if !near(grey[0], 110.0/255, 1e-6) || !near(grey[1], grey[0], 1e-6) || !near(grey[2], grey[0], 1e-6) {
		t.Errorf("grey is %v", grey[:3])
	}
	moved := float32(0)
	for draw := range 50 {
		// Turning the hue keeps the grey level and the distance from grey.
		v := view(flat("jitter=0:0.5"), draw)
		r := 255*v[0] - 110
		g := 255*v[1] - 110
		b := 255*v[2] - 110
		moved = max(moved, g)
		if !near(r+g+b, 0, 1e-3) || !near(r*r+g*g+b*b, 2600, 0.1) {
			t.Fatalf("a turned hue gives %v", v[:3])
		}
		// Brightness scales the mean, and contrast the difference beyond that.
		v = view(picture(t, "jitter=0.4", 1, 2, 1, func(_, x, _ int) int { return 80 + 40*x }), draw)
		brightness := 255 * (v[0] + v[1]) / 200
		contrast := 255 * (v[1] - v[0]) / 40 / brightness
		if !near(brightness, 1, 0.401) || !near(contrast, 1, 0.401) || contrast == 1 {
			t.Fatalf("brightness %g, contrast %g", brightness, contrast)
		}
	}
	if moved < 35 {
		t.Errorf("green never leads: at most %g above grey", moved)
	}
}

func TestBlurSpreadsAPointAsAGaussian(t *testing.T) {
	m := &Images{Height: 21, Width: 25, Channels: 3}
	v := make([]float32, m.Size())
	v[3*(10*25+12)+1] = 1
	m.blur(v, 1.5)
	for i, got := range v {
		y, x := float64(i/75-10), float64(i/3%25-12)
		want := 0.0
		if i%3 == 1 {
			want = math.Exp(-(x*x+y*y)/4.5) / (4.5 * math.Pi)
		}
		if !near(float64(got), want, 1e-4) {
			t.Fatalf("value %d is %g, want %g", i, got, want)
		}
	}
}

func TestCutoutCoversItsFraction(t *testing.T) {
	v := view(picture(t, "cutout=0.5:1", 8, 12, 3, func(_, _, _ int) int { return 0 }), 0)
	if got := mean(v); got != 0.5/4 {
		t.Errorf("the mean is %g", got)
	}
}

func TestViewsDependOnTheKeyAloneAndAllocateNothing(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {1, 9, 3}, {16, 16, 3}, {2, MaxSide, 3}} {
		m := picture(t, everything, shape[0], shape[1], shape[2], speckled)
		v := view(m, 1)
		if !slices.Equal(v, view(m, 1)) || slices.Equal(v, view(m, 2)) || !(slices.Min(v) >= 0 && slices.Max(v) <= 1) {
			t.Errorf("shape %v: views are not repeatable, distinct and within range", shape)
		}
		if allocations := testing.AllocsPerRun(3, func() { m.View(v, 0, 3) }); allocations > 0 {
			t.Errorf("shape %v: %g allocations", shape, allocations)
		}
	}
}

func TestRowsChangeWholeCellsAtTheirRates(t *testing.T) {
	const draws = 4000
	r := &Rows{
		Spec:       parse(t, "swap=0.4,mask=0.25,noise=0.1", OfRows),
		Points:     dense.Wrap(1, 4, []float32{5, 0, 1, 0}),
		Donors:     dense.Wrap(1, 4, []float32{9, 0, 0, 1}),
		Categories: []int{0, 3},
	}
	v := make([]float32, 4)
	numbers := map[float64]float64{}
	categories := map[[3]float32]float64{}
	squares := 0.0
	for draw := range draws {
		r.View(v, 0, random.Key(2).At(uint64(draw)))
		whole := math.Round(float64(v[0]))
		numbers[whole] += 1.0 / draws
		categories[[3]float32(v[1:])] += 1.0 / draws
		squares += math.Pow(float64(v[0])-whole, 2) / draws
	}
	got := []float64{
		numbers[0], numbers[9], numbers[5],
		categories[[3]float32{}], categories[[3]float32{0, 0, 1}], categories[[3]float32{0, 1, 0}],
	}
	want := []float64{0.25, 0.3, 0.45, 0.25, 0.3, 0.45}
	if len(categories) != 3 || !slices.EqualFunc(got, want, func(a, b float64) bool { return near(a, b, 0.03) }) {
		t.Errorf("masked, swapped and kept fractions are %v, want %v", got, want)
	}
	if !near(math.Sqrt(squares), 0.1, 0.005) {
		t.Errorf("the noise has deviation %g", math.Sqrt(squares))
	}
}

func BenchmarkColourView(b *testing.B) {
	m := picture(b, "crop,flip,jitter,grey,tint", 32, 32, 3, speckled)
	dst := make([]float32, m.Size())
	for draw := uint64(0); b.Loop(); draw++ {
		m.View(dst, 0, random.Key(0).At(draw))
	}
}
