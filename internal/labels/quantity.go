package labels

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// Fewer distinct numbers than leastValues are always classes.
	leastValues = 20
	// Fewer than leastCodes numbers that count from 0 or 1 are classes, unless near things have near numbers.
	leastCodes = 50
)

// MayBeQuantity reports whether the classes are many, and all numbers.
func (s *Set) MayBeQuantity() bool {
	_, numeric := asNumbers(s.Classes)
	return numeric && len(s.Classes) >= leastValues
}

// RefuseQuantity returns an error if labels that may be a quantity, such as an age, look like one.
// Whole numbers may also be the codes of classes. Then near things often share theirs, and otherwise
// the size of a code means nothing. The vectors are those of this rank's things.
func (s *Set) RefuseQuantity(w *ranks.World, vectors dense.Matrix) error {
	values, _ := asNumbers(s.Classes)
	refusal := quantityError(s.Classes, strconv.Itoa(len(values)))
	hasFraction := func(value float64) bool { return value != math.Floor(value) }
	if slices.ContainsFunc(values, hasFraction) || slices.ContainsFunc(s.Classes, isMoneyOrShare) {
		return refusal
	}
	near := s.compareNearest(w, vectors, values)
	countsUp := math.Abs(slices.Min(values)-0.5) == 0.5 && slices.Max(values) < float64(2*len(values))
	switch {
	case near.same >= near.compared/2:
		return nil
	case near.isOrdered():
		return refusal
	case near.same > 2*near.sameByChance+3*math.Sqrt(near.sameByChance):
		return nil
	case countsUp && (len(values) < leastCodes || ranks.Total(w, len(s.Members)) == len(values)):
		return nil
	}
	return refusal
}

func quantityError(classes []string, count string) error {
	return fault.Errorf("the labels are %s different numbers (%s), which looks like a quantity and not like classes: "+
		"group them into a few ranges or, if they do name classes, put a letter before each",
		count, fault.Examples(classes))
}

// amount matches a number with perhaps a sign, a currency and a unit: -$1,200.50 or 38% or 12 kg.
var amount = regexp.MustCompile(
	`^([-+−]?)\p{Sc}?\p{Zs}?([-+−]?)([.,]?\d[\d.,'’\p{Zs}]*?(?:[eE][-+]?\d+)?)\p{Zs}?(\p{Sc}|%|°?\pL*)$`)

// isMoneyOrShare reports whether a number is written as no code of a class would be.
func isMoneyOrShare(class string) bool {
	return strings.ContainsFunc(class, func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) })
}

// asNumbers reports whether all classes are finite numbers, in one unit if they have any.
func asNumbers(classes []string) ([]float64, bool) {
	values := make([]float64, len(classes))
	units := map[string]bool{}
	for i, class := range classes {
		parts := amount.FindStringSubmatch(class)
		if parts == nil {
			return nil, false
		}
		value, err := strconv.ParseFloat(plainDigits(parts[3]), 64)
		if err != nil {
			return nil, false
		}
		if strings.ContainsAny(parts[1]+parts[2], "-−") {
			value = -value
		}
		values[i] = value
		if unit := strings.TrimSuffix(parts[4], "s"); unit != "" { // 1 month, 2 months
			units[unit] = true
		}
	}
	return values, len(units) <= 1
}

// grouped matches digits in threes with a mark between them, and then perhaps decimals.
var grouped = regexp.MustCompile(`^(\d{1,3}(?:[.,'’\p{Zs}]\d{3})+)([.,]\d+)?$`)

// plainDigits respells a number for strconv. A lone point or comma is taken for the decimal mark.
func plainDigits(number string) string {
	parts := grouped.FindStringSubmatch(number)
	marks := strings.Count(number, ".") + strings.Count(number, ",")
	if parts != nil && (marks != 1 || parts[2] != "") {
		isMark := func(r rune) bool { return !unicode.IsDigit(r) }
		number = strings.Join(strings.FieldsFunc(parts[1], isMark), "") + parts[2]
	}
	return strings.Replace(number, ",", ".", 1)
}

// nearness compares the labels of things with those of their nearest labelled things.
type nearness struct {
	compared           float64
	same, sameByChance float64 // the count that have the same class, and its expected value
	// distance sums how far apart the other labels are in the sorted classes, each as a multiple of
	// what chance gives.
	distance float64
}

// isOrdered reports whether labels that differ are clearly closer than by chance.
func (n nearness) isOrdered() bool {
	const closer, deviation = 0.8, 0.7 // the latter is that of one term of distance
	differing := n.compared - n.same
	return n.distance < closer*differing && differing-n.distance > 5*deviation*math.Sqrt(differing)
}

// compareNearest judges up to 1,000 of each rank's labelled things, against up to 4,000.
func (s *Set) compareNearest(w *ranks.World, vectors dense.Matrix, values []float64) nearness {
	const judged, candidates = 1000, 4000
	sample := sampleOf(s.Members, candidates, random.NewKey(0, "quantity"))
	positions := make([]int32, len(sample))
	places := make([]float64, len(sample)) // of each one's class among the sorted classes
	sorted := slices.Sorted(slices.Values(values))
	for i, member := range sample {
		positions[i] = member.Position
		place, _ := slices.BinarySearch(sorted, values[member.Class])
		places[i] = float64(place)
	}
	units := unitRows(vectors, positions)
	var n nearness
	if len(sample) > 1 {
		cosines := dense.Product(units.RowRange(0, min(judged, len(sample))), units.Transposed())
		for i := range cosines.Rows {
			n.add(places, places[i], cosines.Row(i), func(j int) bool {
				return j == i || s.Keys != nil && s.Keys[positions[j]] == s.Keys[positions[i]]
			})
		}
	}
	sums := ranks.Sum(w, []float64{n.compared, n.same, n.sameByChance, n.distance})
	return nearness{sums[0], sums[1], sums[2], sums[3]}
}

// add compares one thing, whose class is at own, with the nearest that is not equal to it.
func (n *nearness) add(places []float64, own float64, cosines []float32, isEqual func(j int) bool) {
	nearest := -1
	var others, same, distances float64
	for j, cosine := range cosines {
		if isEqual(j) {
			continue
		}
		others++
		distances += math.Abs(places[j] - own)
		if places[j] == own {
			same++
		}
		if nearest < 0 || cosine > cosines[nearest] {
			nearest = j
		}
	}
	if nearest < 0 {
		return
	}
	n.compared++
	n.sameByChance += same / others
	if places[nearest] == own {
		n.same++
	} else {
		n.distance += math.Abs(places[nearest]-own) * (others - same) / distances
	}
}
