package nn

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// A convolution and its two gradients are one relation read in three ways. Along an axis,
// output o meets input i through tap t when i = o·stride + t − padding, and
//
//	output[o]         += input[i] · weights[t]
//	inputGradient[i]  += outputGradient[o] · weights[t]ᵀ
//	weightGradient[t] += input[i]ᵀ · outputGradient[o]
//
// In each, the results that have the same pattern of terms form one kernel.Contraction.
// Borders and the phases of a stride get patterns of their own, so nothing is padded and no
// zero is multiplied: on a 4 × 4 image that saves 31% of the work.

// A link is one term along an axis: C[c] += A[a]·B[b].
type link struct{ c, a, b int }

// An axis is the height or the width of a convolution.
type axis struct{ inputs, outputs, window, stride, padding int }

// patterns groups the results 0 to count−1 by their terms. The function read tells which of
// output, input and tap is the result, A and B; for one result, A and B must ascend with o and t.
func (x axis) patterns(count int, read func(o, i, t int) link) []kernel.Contraction {
	links := make([][]link, count)
	for o := range x.outputs {
		for t := range x.window {
			if i := o*x.stride + t - x.padding; i >= 0 && i < x.inputs {
				l := read(o, i, t)
				links[l.c] = append(links[l.c], l)
			}
		}
	}
	var patterns []kernel.Contraction
	for c, own := range links {
		row, terms := pair(0, c), []kernel.Offsets(nil)
		for _, l := range own {
			row, terms = pair(own[0].a, c), append(terms, pair(l.a-own[0].a, l.b))
		}
		k := slices.IndexFunc(patterns, func(p kernel.Contraction) bool { return slices.Equal(p.Terms, terms) })
		if k < 0 {
			k, patterns = len(patterns), append(patterns, kernel.Contraction{Terms: terms})
		}
		patterns[k].Rows = append(patterns[k].Rows, row)
	}
	return patterns
}

func (x axis) forward() []kernel.Contraction {
	return x.patterns(x.outputs, func(o, i, t int) link { return link{o, i, t} })
}

// inputGradient numbers the taps from the last, so that they ascend with the outputs.
func (x axis) inputGradient() []kernel.Contraction {
	return x.patterns(x.inputs, func(o, i, t int) link { return link{i, o, x.window - 1 - t} })
}

func (x axis) weightGradient() []kernel.Contraction {
	return x.patterns(x.window, func(o, i, t int) link { return link{t, i, o} })
}

// strides are the distances, in entries, between the samples of an operand, its lines of
// pixels and its pixels. For weights the taps are the pixels.
type strides struct{ sample, line, pixel int }

func (s Shape) strides(pixel int) strides {
	return strides{s.pixels() * pixel, s.Width * pixel, pixel}
}

// plane returns the patterns of two axes together, as offsets into the operands.
func plane(vertical, horizontal []kernel.Contraction, c, a, b strides) (patterns []kernel.Contraction) {
	for _, y := range vertical {
		for _, x := range horizontal {
			patterns = append(patterns, kernel.Contraction{
				Rows:  cross(scaled(y.Rows, a.line, c.line), scaled(x.Rows, a.pixel, c.pixel)),
				Terms: cross(scaled(y.Terms, a.line, b.line), scaled(x.Terms, a.pixel, b.pixel)),
			})
		}
	}
	return patterns
}

func pair(a, other int) kernel.Offsets { return kernel.Offsets{A: uint32(a), Other: uint32(other)} }

// steps returns the first count multiples of a pair of offsets.
func steps(count, a, other int) []kernel.Offsets {
	pairs := make([]kernel.Offsets, count)
	for i := range pairs {
		pairs[i] = pair(i*a, i*other)
	}
	return pairs
}

func scaled(pairs []kernel.Offsets, a, other int) []kernel.Offsets {
	result := make([]kernel.Offsets, len(pairs))
	for i, p := range pairs {
		result[i] = pair(int(p.A)*a, int(p.Other)*other)
	}
	return result
}

// cross returns the sum of each outer pair with each inner one.
func cross(outer, inner []kernel.Offsets) []kernel.Offsets {
	result := make([]kernel.Offsets, 0, len(outer)*len(inner))
	for _, p := range outer {
		for _, q := range inner {
			result = append(result, kernel.Offsets{A: p.A + q.A, Other: p.Other + q.Other})
		}
	}
	return result
}
