package grid

import (
	"encoding/hex"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/eigenpair/eigenpair/internal/ident"
)

// PlainNumber parses cells such as 12 and -0.25, which are most of what files hold.
// With at most 15 digits both operands of the division are exact, and so it rounds correctly.
func PlainNumber(cell string) (value float64, ok bool) {
	negative := cell != "" && cell[0] == '-'
	if negative {
		cell = cell[1:]
	}
	if cell == "" || cell == "." || len(cell) >= len(powersOfTen) {
		return 0, false
	}
	digits, decimals := int64(0), 0
	for i := range len(cell) {
		switch digit := cell[i] - '0'; {
		case digit <= 9:
			digits = 10*digits + int64(digit)
		case cell[i] == '.' && decimals == 0:
			decimals = len(cell) - 1 - i
		default:
			return 0, false
		}
	}
	value = float64(digits)
	if decimals > 0 {
		value /= powersOfTen[decimals]
	}
	if negative {
		value = -value
	}
	return value, true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// What can be wrong with a number. Each completes "the value …".
var (
	ErrNotNumber = errors.New("is not a number")
	errAmbiguous = errors.New("could have a decimal mark or a thousands separator; write numbers with a decimal point and no separators")
)

const groupMarks = ".,'’ \u00a0\u202f"

var (
	groupedNumber = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(_\d{3})+([.,]\d+)?$`) // with _ for the mark
	CommaNumber   = regexp.MustCompile(`^[-+−]?\d*,\d+([eE][-+]?\d+)?$`)
	// dressedNumber matches what people mean as a number: 1,5 and 1 234.50 and $3 and (7) and 12%.
	dressedNumber = regexp.MustCompile(`^[-+−(]?\p{Sc}? ?[-+−]?(\d{1,3}([,.'’\p{Zs}]\d{3})+|\d+)([.,]\d+)?([eE][-+]?\d+)?\p{Zs}?[%\p{Sc})-]?$`)
)

// parseNumber parses a clean cell, giving NaN for a missing one. A comma is a decimal
// mark, but 1,234 is taken so only in a file known for decimal commas, where 1.234 is in doubt.
func parseNumber(cell string, decimalComma bool) (float64, error) {
	mark := strings.IndexAny(cell, ".,")
	if mark >= 0 && (cell[mark] == ',') != decimalComma && mayGroupThousands(cell, mark) {
		return 0, errAmbiguous
	}
	number := strings.Replace(strings.Replace(ungroup(cell), ",", ".", 1), "−", "-", 1)
	// Rounding straight to float32 brings back exactly what was written from one.
	value, err := strconv.ParseFloat(number, 32)
	if err != nil || value == 0 {
		value, err = strconv.ParseFloat(number, 64)
	}
	switch {
	case (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(number, "xX_"):
		return value, nil
	case IsMissing(cell):
		return math.NaN(), nil
	}
	return 0, ErrNotNumber
}

// ungroup removes thousands separators that cannot be decimal marks, as in 1,250.5,
// 1.250,5, 1.250.000 and 1 250.
func ungroup(cell string) string {
	at := strings.IndexAny(cell, groupMarks)
	if at < 0 {
		return cell
	}
	mark, size := utf8.DecodeRuneInString(cell[at:])
	if (mark == '.' || mark == ',') && !strings.ContainsAny(cell[at+size:], ".,") {
		return cell
	}
	if !groupedNumber.MatchString(strings.ReplaceAll(cell, string(mark), "_")) {
		return cell
	}
	return strings.ReplaceAll(cell, string(mark), "")
}

// mayGroupThousands reports whether cell is like 1,234 or 12.345, given the index of its mark.
func mayGroupThousands(cell string, mark int) bool {
	whole, fraction := strings.TrimLeft(cell[:mark], "+-−"), cell[mark+1:]
	return len(fraction) == 3 && 1 <= len(whole) && len(whole) <= 3 && whole[0] != '0' &&
		strings.Trim(whole+fraction, "0123456789") == ""
}

// UsesDecimalComma reports whether rows show a comma, and never a point, as a sure decimal mark.
func UsesDecimalComma(rows [][]string) bool {
	found := false
	for _, cells := range rows {
		for _, cell := range cells {
			mark := strings.IndexAny(cell, ".,")
			if mark < 0 || mayGroupThousands(cell, mark) {
				continue
			}
			if _, plain := PlainNumber(cell); plain {
				return false
			}
			found = found || CommaNumber.MatchString(cell)
		}
	}
	return found
}

// IsNumeral reports whether cell is meant as a number, even if it will not parse as one.
func IsNumeral(cell string) bool {
	if _, plain := PlainNumber(cell); plain {
		return true
	}
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil && !IsMissing(cell) || HasDigit(cell) && dressedNumber.MatchString(cell)
}

// IsMissing reports whether cell is a usual way to leave out a number.
func IsMissing(cell string) bool {
	if len(cell) > len("null") {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", `\n`:
		return true
	}
	return false
}

// FormatNumber spells a number of a binary file as an id or a class: 3.0 is "3".
func FormatNumber(value float64, bits int) string {
	if math.IsNaN(value) {
		return ""
	}
	if value == math.Trunc(value) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, bits)
}

func FitsFloat32(value float64) bool { return math.Abs(value) <= math.MaxFloat32 }

// BinaryText spells bytes of a binary file as text, or in hexadecimal if they are not UTF-8.
func BinaryText(cell []byte) string {
	if !utf8.Valid(cell) {
		return hex.EncodeToString(cell)
	}
	return ident.Clean(string(cell))
}
