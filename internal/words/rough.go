package words

import "strconv"

// Roughly writes an estimated fraction as a percentage with two digits: "7.4%" or "32%".
func Roughly(fraction float64) string {
	if fraction < 0.0995 {
		return Percent(fraction)
	}
	return strconv.FormatFloat(100*fraction, 'f', 0, 64) + "%"
}
