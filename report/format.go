package report

import (
	"html/template"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/words"
)

// formats are the functions that templates call.
var formats = template.FuncMap{
	"percent":  func(x float64) string { return nearest.percent(eigenpair.Figure(x)) },
	"number":   func(x float64) string { return nearest.number(eigenpair.Figure(x)) },
	"atLeast":  func(x float64) string { return down.number(eigenpair.Figure(x)) },
	"count":    words.Count,
	"counted":  words.Counted[string],
	"plain":    plain,
	"name":     name,
	"sentence": sentence,
}

// unknown stands for a figure that does not apply.
const unknown = "—"

// rounding is the side on which a printed figure may err. An upper bound goes up and a
// lower bound down, so that what is printed is still true.
type rounding int

const (
	nearest rounding = iota
	up
	down
)

// percent writes a fraction to a tenth of a percent.
func (r rounding) percent(fraction eigenpair.Figure) string {
	if !fraction.Known() {
		return unknown
	}
	return words.Percent(r.round(float64(fraction), 3))
}

// number writes three significant digits, but no more than six decimals.
func (r rounding) number(x eigenpair.Figure) string {
	if !x.Known() {
		return unknown
	}
	decimals := min(2-math.Floor(math.Log10(math.Abs(float64(x)))), 6)
	return plain(r.round(float64(x), int(decimals)))
}

func (r rounding) round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	units := math.Round(x * scale)
	switch {
	case r == up && units/scale < x:
		units++
	case r == down && units/scale > x:
		units--
	case units == 0:
		return 0 // and not −0
	}
	return units / scale
}

// plain writes a round number, such as a setting or a tick, without trailing zeros.
func plain(x float64) string {
	if !eigenpair.Figure(x).Known() {
		return unknown
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// plainPercent is plain for a fraction.
func plainPercent(fraction float64) string {
	if !eigenpair.Figure(fraction).Known() {
		return unknown
	}
	return plain(100*fraction) + "%"
}

// name makes an id or a class's name fit to show.
func name(text string) string { return legible(text, 60) }

// sentence does so for advice or a note, which may quote names.
func sentence(text string) string { return legible(text, 2000) }

// legible cuts the middle out of text beyond limit letters, since ids often differ only at
// one end. It replaces characters that are invisible or would reorder the text around them.
func legible(text string, limit int) string {
	letters := []rune(text)
	if len(letters) > limit {
		kept := (limit - 1) / 2
		text = string(letters[:kept]) + "…" + string(letters[len(letters)-kept:])
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// first returns at most n elements.
func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }
