package eigenpair

import (
	"encoding/json"
	"math"
)

// Figure is a number that may not apply. It is then NaN, and null in JSON.
type Figure float64

var noFigure = Figure(math.NaN())

// Known reports whether the figure is a finite number.
func (f Figure) Known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// MarshalJSON writes null for a figure that is not known.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// UnmarshalJSON reads null as NaN.
func (f *Figure) UnmarshalJSON(text []byte) error {
	*f = noFigure
	return json.Unmarshal(text, (*float64)(f))
}

// fraction is not known when the whole is 0.
func fraction(part, whole int) Figure {
	if whole == 0 {
		return noFigure
	}
	return Figure(part) / Figure(whole)
}
