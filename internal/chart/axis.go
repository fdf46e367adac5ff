package chart

import (
	"math"
	"slices"
)

// maxTicks is as many labels as fit along an axis on a phone.
const maxTicks = 7

// Axis maps values to positions.
type Axis struct {
	Title  string
	Format func(float64) string // writes a tick's value

	low, high float64
	log       bool
	ticks     []float64
}

// Tick is a labelled position on an axis.
type Tick struct {
	At   Position
	Text string
}

// Linear returns an axis from one round number to another that holds the finite values.
// Its ticks are at least minStep apart.
func Linear(title string, format func(float64) string, minStep float64, values ...float64) Axis {
	low, high := extent(values, finite)
	step := roundStep(max((high-low)/(maxTicks-2), minStep))
	first := math.Floor(low / step)
	last := max(math.Ceil(high/step), first+1)
	axis := Axis{Title: title, Format: format, low: first * step, high: last * step}
	for i := range min(int(last-first)+1, maxTicks) {
		axis.ticks = append(axis.ticks, (first+float64(i))*step)
	}
	return axis
}

// Log returns a logarithmic axis over the positive values, with ticks at as many of them
// as have room, from the greatest down.
func Log(title string, format func(float64) string, values ...float64) Axis {
	axis := Axis{Title: title, Format: format, log: true}
	axis.low, axis.high = extent(values, axis.holds)
	if axis.low == axis.high {
		axis.low /= 2
		axis.high *= 2
	}
	previous := Position(math.Inf(1))
	for _, value := range slices.Backward(slices.Sorted(slices.Values(values))) {
		at := axis.position(value)
		if axis.holds(value) && previous-at >= 1.0/(maxTicks+1) {
			axis.ticks = append(axis.ticks, value)
			previous = at
		}
	}
	return axis
}

// Ticks returns the labels, with positions counted from the axis's low end.
func (a Axis) Ticks() []Tick {
	ticks := make([]Tick, len(a.ticks))
	for i, value := range a.ticks {
		ticks[i] = Tick{a.position(value), a.Format(value)}
	}
	return ticks
}

// holds reports whether the value has a position.
func (a Axis) holds(value float64) bool { return finite(value) && (!a.log || value > 0) }

func (a Axis) position(value float64) Position {
	if a.log {
		return Position(math.Log(value/a.low) / math.Log(a.high/a.low))
	}
	return Position((value - a.low) / (a.high - a.low))
}

// extent returns the least and greatest of the values that count, or 1 if none does.
func extent(values []float64, counts func(float64) bool) (low, high float64) {
	values = slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !counts(x) })
	if len(values) == 0 {
		return 1, 1
	}
	return slices.Min(values), slices.Max(values)
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches x.
func roundStep(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= x {
			return multiple * power
		}
	}
	return 10 * power
}
