package eigenpair

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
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

const shownExamples = 5

// examples quotes the first few ids, for a message.
func examples(ids []string) string {
	var quoted []string
	for _, id := range ids[:min(shownExamples, len(ids))] {
		quoted = append(quoted, fmt.Sprintf("%.60q", id))
	}
	if len(ids) > shownExamples {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
