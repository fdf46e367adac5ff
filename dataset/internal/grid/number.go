package grid

import (
	"cmp"
	"encoding/hex"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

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
	errAmbiguous = errors.New("could have a decimal mark or a thousands separator; " +
		"say which marks decimals with `Decimal: point` or `Decimal: comma`")
)

// A DecimalMark says how to read 1.250 and 1,250, which are numbers in both notations.
type DecimalMark int

// The marks.
const (
	PointAssumed DecimalMark = iota // 1.250 has a decimal point, and 1,250 is refused
	DecimalPoint                    // 1.250 has a decimal point, and 1,250 a thousands separator
	CommaAssumed                    // these two are the other way round
	DecimalComma
	MarkInDoubt // both are refused
)

// notation matches the numbers that have a given decimal mark, and perhaps thousands separators.
func notation(mark, other string) *regexp.Regexp {
	grouped := `[1-9]\d{0,2}(?:[` + other + `'’\p{Zs}]\d{3})+|[1-9]\d?(?:[` + other + `]\d\d)+[` + other + `]\d{3}`
	return regexp.MustCompile(`^([-+−]?)(` + grouped + `|\d*)(?:[` + mark + `](\d*))?([eE][-+]?\d+)?$`)
}

var (
	withPoint = notation(".", ",")
	withComma = notation(",", ".")
	// dressedNumber matches what people mean as a number: 1,5 and 1 234.50 and $3 and (7) and 12%.
	dressedNumber = regexp.MustCompile(
		`^[-+−(]?\p{Sc}? ?[-+−]?(\d{1,3}([,.'’\p{Zs}]\d{3})+|\d+)([.,]\d+)?([eE][-+]?\d+)?\p{Zs}?[%\p{Sc})-]?$`)
)

// respell returns cell as strconv reads it, or the empty string if it is no number in the notation.
func respell(cell string, notation *regexp.Regexp) string {
	parts := notation.FindStringSubmatch(cell)
	if parts == nil || parts[2]+parts[3] == "" {
		return ""
	}
	whole := strings.Join(strings.FieldsFunc(parts[2], func(r rune) bool { return r < '0' || r > '9' }), "")
	return strings.Replace(parts[1], "−", "-", 1) + whole + "." + parts[3] + parts[4]
}

// parseNumber parses a clean cell, giving NaN for a missing one.
func parseNumber(cell string, mark DecimalMark) (float64, error) {
	if IsMissing(cell) {
		return math.NaN(), nil
	}
	cell = narrow(cell)
	hasPoint := strings.Contains(cell, ".")
	if mark <= DecimalPoint || !hasPoint {
		if value, ok := parseFloat(cell); ok {
			return value, nil
		}
	}
	point, comma := respell(cell, withPoint), respell(cell, withComma)
	switch {
	case point == "" || comma == "" || point == comma:
		cell = cmp.Or(point, comma)
	case mark == DecimalPoint:
		cell = point
	case mark == DecimalComma, mark == CommaAssumed && !hasPoint:
		cell = comma
	default:
		return 0, errAmbiguous
	}
	if value, ok := parseFloat(cell); ok {
		return value, nil
	}
	return 0, ErrNotNumber
}

// narrow respells the full-width digits and signs of East Asian keyboards.
func narrow(cell string) string {
	if !strings.Contains(cell, "\xef") { // the first byte of each
		return cell
	}
	return width.Fold.String(cell)
}

// parseFloat parses a decimal number. One beyond the range of float64 is infinite.
func parseFloat(cell string) (float64, bool) {
	value, err := strconv.ParseFloat(cell, 64)
	if 1e-30 < math.Abs(value) && math.Abs(value) < 1e-20 {
		value, err = strconv.ParseFloat(cell, 32) // rounding twice would change the float32 7.038531e-26
	}
	return value, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(cell, "xX_")
}

// FindDecimalMark sets the mark that the sample shows, unless an option has settled it. Where nothing
// shows it, 1.250 is in doubt in a file of semicolons, and beside whole numbers such as 900.
func (g *Grid) FindDecimalMark(semicolons bool) {
	if g.Decimal != PointAssumed || !g.Purpose.HasNumbers() {
		return
	}
	var points, commas, grouped, mayGroup bool
	for _, cells := range g.Sample {
		for column, cell := range cells {
			_, plain := PlainNumber(cell)
			if !strings.ContainsAny(cell, ".,") || points && plain {
				continue
			}
			point, comma := respell(cell, withPoint), respell(cell, withComma)
			points = points || point != "" && comma == ""
			commas = commas || comma != "" && point == ""
			grouped = grouped || point+comma != "" && strings.Count(cell, ".")+strings.Count(cell, ",") > 1
			if !mayGroup && plain && comma != "" && strings.HasSuffix(cell, "0") {
				mayGroup = ProfileColumn(g.Sample, column).Integers > 0
			}
		}
	}
	switch {
	case points && commas:
		g.Decimal = MarkInDoubt
	case commas && grouped:
		g.Decimal = DecimalComma
	case commas:
		g.Decimal = CommaAssumed
	case points && grouped:
		g.Decimal = DecimalPoint
	case !points && (semicolons || mayGroup):
		g.Decimal = MarkInDoubt
	}
	if g.Model != nil {
		g.Decimal = g.Model.Decimal.orIfShown(g.Decimal, points, commas)
	}
	if commas && !points {
		g.Format += ", decimal commas"
	}
}

// orIfShown returns the mark for new data, given that of a model's data and what the new rows show. Whatever
// stands beside a number, it is then read as the model's were, or refused.
func (m DecimalMark) orIfShown(found DecimalMark, points, commas bool) DecimalMark {
	switch {
	case m == MarkInDoubt:
		return found
	case m == PointAssumed && commas && !points:
		return CommaAssumed
	case m <= DecimalPoint && commas, m >= CommaAssumed && points:
		return MarkInDoubt
	}
	return m
}

// PointIsDecimal reports whether every point in a number is a decimal mark.
func (g *Grid) PointIsDecimal() bool { return g.Decimal <= DecimalPoint }

// IsNumeral reports whether cell is meant as a number, even if it will not parse as one.
func IsNumeral(cell string) bool {
	if _, plain := PlainNumber(cell); plain {
		return true
	}
	cell = narrow(cell)
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil && !IsMissing(cell) || HasDigit(cell) && dressedNumber.MatchString(cell)
}

// IsMissing reports whether cell is a usual way to leave out a number.
func IsMissing(cell string) bool {
	if len(cell) > len("#value!") || cell != "" && '0' <= cell[0] && cell[0] <= '9' {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "nil", "none", "missing", "unknown",
		"?", ".", "-", "--", "–", "—", `\n`, "#div/0!", "#value!", "#num!":
		return true
	}
	return false
}

// ParseFlag reads a cell that says yes or no in words.
func ParseFlag(cell string) (set, ok bool) {
	if len(cell) > len("false") {
		return false, false
	}
	switch strings.ToLower(cell) {
	case "true", "yes":
		return true, true
	case "false", "no":
		return false, true
	}
	return false, false
}

// wholeFloat matches a whole number as pandas, NumPy and R write one that is held as a float: 2.0 or 1e+05.
var wholeFloat = regexp.MustCompile(`^-?(?:(?:0|[1-9]\d{0,14})\.0+|\d(?:\.\d+)?[eE]\+(?:0\d|1[0-4]))$`)

// SpellWhole returns "2" for "2.0" and "100000" for "1e+05", and any other cell as it is.
func SpellWhole(cell string) string {
	if !strings.ContainsAny(cell, ".+") || !wholeFloat.MatchString(cell) {
		return cell
	}
	value, _ := strconv.ParseFloat(cell, 64) // the pattern allows only numbers
	if value != math.Trunc(value) {
		return cell
	}
	return strconv.FormatInt(int64(value), 10)
}

// IsWhole reports whether cell is a whole number in plain digits.
func IsWhole(cell string) bool {
	digits := strings.TrimPrefix(cell, "-")
	return digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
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

// FitsFloat32 reports whether value is a finite number in the range of float32.
func FitsFloat32(value float64) bool { return math.Abs(value) <= math.MaxFloat32 }

// BinaryText spells bytes of a binary file as text, or in hexadecimal if they are not UTF-8.
func BinaryText(cell []byte) string {
	if !utf8.Valid(cell) {
		return hex.EncodeToString(cell)
	}
	return ident.Clean(string(cell))
}
