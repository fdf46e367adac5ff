// Package augment makes random views of images and of a table's rows.
//
// A view depends on its sample and its key alone, so any goroutine may make any view,
// in any order. Making one allocates nothing.
package augment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Spec is a set of augmentations, which act in the order of its fields. Zero is off.
type Spec struct {
	Crop                      float32 // the least fraction of the area that a crop keeps
	Flip                      float32 // the chance of a mirror image
	Jitter, Hue, JitterChance float32 // the most that brightness, contrast and saturation change; the most turns of hue
	Grey                      float32 // the chance of losing all colour
	Tint                      float32 // the most that each channel's gain changes
	Blur, BlurSigma           float32 // the chance of a Gaussian blur, and its greatest deviation in pixels
	Cutout, CutoutChance      float32 // the sides of a grey patch, as a fraction of the image's
	Swap                      float32 // the chance that a cell takes another row's value
	Mask                      float32 // the chance that a cell is blanked
	Noise                     float32 // the deviation of Gaussian noise
}

// Domain is what a spec is for.
type Domain int

// The domains.
const (
	OfImages Domain = 1 << iota
	OfRows
)

// An operation is one word of a spec, with its numbers.
type operation struct {
	name       string
	domains    Domain
	parameters []parameter
}

type parameter struct {
	value       *float32
	usual, most float32
}

func (s *Spec) operations() []operation {
	return []operation{
		{"crop", OfImages, []parameter{{&s.Crop, 0.25, 1}}},
		{"flip", OfImages, []parameter{{&s.Flip, 0.5, 1}}},
		{"jitter", OfImages, []parameter{{&s.Jitter, 0.4, 1}, {&s.Hue, 0, 0.5}, {&s.JitterChance, 1, 1}}},
		{"grey", OfImages, []parameter{{&s.Grey, 0.2, 1}}},
		{"tint", OfImages, []parameter{{&s.Tint, 0.1, 1}}},
		{"blur", OfImages, []parameter{{&s.Blur, 0.5, 1}, {&s.BlurSigma, 1, maxSigma}}},
		{"cutout", OfImages, []parameter{{&s.Cutout, 0.4, 1}, {&s.CutoutChance, 0.5, 1}}},
		{"swap", OfRows, []parameter{{&s.Swap, 0.2, 1}}},
		{"mask", OfRows, []parameter{{&s.Mask, 0.2, 1}}},
		{"noise", OfImages | OfRows, []parameter{{&s.Noise, 0.1, 10}}},
	}
}

var otherSpellings = strings.NewReplacer("gray", "grey", "cut-out", "cutout")

// Parse reads a list such as "crop=0.5,flip,jitter=0.4:0.1", or "none". A number that
// is left out takes its usual value.
func Parse(text string, domain Domain) (Spec, error) {
	var spec Spec
	text = otherSpellings.Replace(strings.ToLower(strings.TrimSpace(text)))
	if text == "none" {
		return spec, nil
	}
	operations := slices.DeleteFunc(spec.operations(), func(o operation) bool { return o.domains&domain == 0 })
	var names, seen []string
	for _, o := range operations {
		names = append(names, o.name)
	}
	for word := range strings.SplitSeq(text, ",") {
		name, numbers, hasNumbers := strings.Cut(word, "=")
		name = strings.TrimSpace(name)
		at := slices.Index(names, name)
		if at < 0 {
			return spec, fmt.Errorf("%.40q is not an augmentation of this data, which takes %s, or none",
				name, strings.Join(names, ", "))
		}
		if slices.Contains(seen, name) {
			return spec, fmt.Errorf("%s is listed twice", name)
		}
		seen = append(seen, name)
		var given []string
		if hasNumbers {
			given = strings.Split(numbers, ":")
		}
		if err := operations[at].set(given); err != nil {
			return spec, err
		}
	}
	return spec, nil
}

func (o operation) set(given []string) error {
	if len(given) > len(o.parameters) {
		return fmt.Errorf("%s has %d numbers, and takes at most %d", o.name, len(given), len(o.parameters))
	}
	for i, p := range o.parameters {
		if i >= len(given) {
			*p.value = p.usual
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(given[i]), 32)
		*p.value = float32(value)
		if err != nil || !(*p.value >= 0 && *p.value <= p.most) {
			return fmt.Errorf("%s takes a number from 0 to %g, not %.40q", o.name, p.most, given[i])
		}
	}
	return nil
}

// String spells the spec as Parse reads it, each operation with its first number and
// with any others that are unusual.
func (s Spec) String() string {
	var words []string
	for _, o := range s.operations() {
		var numbers []string
		needed := 1
		for i, p := range o.parameters {
			numbers = append(numbers, fmt.Sprint(*p.value))
			if *p.value != p.usual {
				needed = i + 1
			}
		}
		if *o.parameters[0].value > 0 || o.name == "jitter" && s.Hue > 0 {
			words = append(words, o.name+"="+strings.Join(numbers[:needed], ":"))
		}
	}
	if words == nil {
		return "none"
	}
	return strings.Join(words, ",")
}
