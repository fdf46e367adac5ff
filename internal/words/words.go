// Package words writes counts and percentages for people, in English.
package words

import (
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count writes a whole number with commas between thousands.
func Count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// Counted writes "1 item" or "1,234 items", given the plural of a noun that forms it with s or, like class, with es.
func Counted[T ~string](n int, plural T) string {
	noun := string(plural)
	switch {
	case n != 1:
	case strings.HasSuffix(noun, "sses"):
		noun = strings.TrimSuffix(noun, "es")
	default:
		noun = strings.TrimSuffix(noun, "s")
	}
	return Count(n) + " " + noun
}

// Percent writes a fraction to the nearest tenth of a percent: 0.1234 is "12.3%".
func Percent[T ~float32 | ~float64](fraction T) string {
	return strconv.FormatFloat(100*float64(fraction), 'f', 1, 64) + "%"
}
