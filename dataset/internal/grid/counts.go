package grid

// MostTableColumns is the width up to which sparse rows always make a table.
const MostTableColumns = 1000

// WantsCounts reports whether the rows are new ones for a model of counts.
func (s *Source) WantsCounts() bool { return s.MayBeCounts && s.Model != nil }

// TakesAsCounts reports whether the entries of a table stay sparse, as counts. They do if it is wide and 19 cells in
// 20 are 0, unless a tenth of the entries are in full columns: those are measurements, beside one-hot categories.
func (s *Source) TakesAsCounts(rows, columns, entries int, columnOf func(entry int) int32) bool {
	if s.WantsCounts() {
		return true
	}
	if !s.MayBeCounts || columns <= MostTableColumns || 20*float64(entries) > float64(rows)*float64(columns) {
		return false
	}
	filled, inFull := map[int32]int{}, 0
	for i := range entries {
		filled[columnOf(i)]++
	}
	for _, count := range filled {
		inFull += count * OneIf(100*count >= 99*rows)
	}
	return 10*inFull < entries
}
