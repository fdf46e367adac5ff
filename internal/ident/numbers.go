package ident

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A Range sums up some ids that may be whole numbers.
type Range struct {
	Least, Most int // Least is negative unless all are such numbers
	Count       int
}

// RangeOf returns that of all ranks' ids.
func RangeOf(w *ranks.World, ids []string) Range {
	own := Range{Least: math.MaxInt, Count: len(ids)}
	for _, id := range ids {
		number, err := strconv.Atoi(id)
		if err != nil || strconv.Itoa(number) != id {
			own.Least = -1
			break
		}
		own.Least = min(own.Least, number)
		own.Most = max(own.Most, number)
	}
	all := Range{Least: math.MaxInt}
	for _, r := range ranks.All(w, own) {
		all = Range{min(all.Least, r.Least), max(all.Most, r.Most), all.Count + r.Count}
	}
	return all
}

// shifts reports whether these ids count from 0 or 1 with no gap, and the others plainly count from 1 or 0.
// The others then have the one number that these lack, and lack the one at the opposite end.
func (r Range) shifts(other Range) bool {
	const fewest = 10
	switch {
	case r.Count < fewest || r.Count != r.Most-r.Least+1:
		return false
	case r.Least == 0:
		return other.Least > 0 && other.Most == r.Most+1
	}
	return r.Least == 1 && other.Least == 0 && other.Most < r.Most
}

// RefuseShift refuses two lists of ids if one counts from 0 and the other from 1. Matching them would give
// each thing its neighbour's data. The names are plurals.
func RefuseShift(aName string, a Range, bName string, b Range) error {
	if !a.shifts(b) && !b.shifts(a) {
		return nil
	}
	return fault.Errorf("%s run from %d to %d, and %s from %d to %d, so one seems to count from 0 and the other "+
		"from 1: number them alike or, if they are alike, leave out the one id that does not match",
		aName, a.Least, a.Most, bName, b.Least, b.Most)
}

// WithoutDigits returns what is left of a name that holds a counter.
func WithoutDigits(name string) string {
	return strings.Join(strings.FieldsFunc(name, unicode.IsDigit), "")
}

// Miscounted takes names in alphabetical order. It returns the first two that differ only in a counter, and
// that the counter orders the other way, as it does 19.png and 2.png. It returns nil if there are none.
func Miscounted(names []string) []string {
	for i := 1; i < len(names); i++ {
		a, b := names[i-1], names[i]
		if len(a) > len(b) && WithoutDigits(a) == WithoutDigits(b) {
			return []string{a, b}
		}
	}
	return nil
}
