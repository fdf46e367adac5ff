package grid

import (
	"strconv"
	"strings"
)

// A Profile counts the kinds of cell in a column of a sample. Missing cells are left out.
type Profile struct {
	Numerals, Words int
	Integers        int // among the numerals
	Flags           int // among the words: true, false, yes and no
	Phrases         int // among the words: those with three spaces or more
	WithDigits      int
	Distinct        int
}

// Filled returns the number of cells that are not missing.
func (p Profile) Filled() int { return p.Numerals + p.Words }

// ProfileColumn counts the cells of one column of some rows.
func ProfileColumn(rows [][]string, column int) Profile {
	var p Profile
	seen := map[string]bool{}
	for _, cells := range rows {
		if column >= len(cells) || IsMissing(cells[column]) {
			continue
		}
		cell := cells[column]
		seen[cell] = true
		p.WithDigits += OneIf(HasDigit(cell))
		if IsNumeral(cell) {
			p.Numerals++
			p.Integers += OneIf(strings.Trim(cell, "0123456789") == "")
		} else {
			p.Words++
			_, isFlag := ParseFlag(cell)
			p.Flags += OneIf(isFlag)
			p.Phrases += OneIf(strings.Count(cell, " ") >= 3)
		}
	}
	p.Distinct = len(seen)
	return p
}

// HasDigit reports whether cell holds a digit.
func HasDigit(cell string) bool { return strings.ContainsAny(cell, "0123456789") }

// FilledLength returns the number of cells up to the last that is not empty.
func FilledLength(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// OneIf returns 1 if the condition holds, and otherwise 0.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// CountFunc returns the number of values that match.
func CountFunc[T any](values []T, match func(T) bool) int {
	count := 0
	for _, value := range values {
		if match(value) {
			count++
		}
	}
	return count
}

// CountsUp reports whether cells are whole numbers, each one more than the last.
func CountsUp(cells []string) bool {
	previous := 0
	for i, cell := range cells {
		n, err := strconv.Atoi(cell)
		if err != nil || i > 0 && n != previous+1 {
			return false
		}
		previous = n
	}
	return true
}

// SampleColumn returns the cells of one column of the sample. Those that a row lacks are empty.
func (g *Grid) SampleColumn(column int) []string {
	cells := make([]string, len(g.Sample))
	for i, row := range g.Sample {
		if column < len(row) {
			cells[i] = row[column]
		}
	}
	return cells
}
