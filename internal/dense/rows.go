package dense

import "slices"

// SelectRows returns a copy of the listed rows.
func (m Of[T]) SelectRows(rows []int32) Of[T] {
	selected := Make[T](len(rows), m.Cols)
	for i, row := range rows {
		copy(selected.Row(i), m.Row(int(row)))
	}
	return selected
}

// FirstNotFinite returns the index of the first infinity or NaN, or −1.
func FirstNotFinite(values []float32) int {
	return slices.IndexFunc(values, func(value float32) bool { return value-value != 0 })
}
