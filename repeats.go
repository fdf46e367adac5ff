package eigenpair

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/equal"
)

// keys returns a key for each member of a collection, which equal things share, or nil if all are distinct.
func (m *Model) keys(on *collection) ([]uint64, error) {
	if m.ownKeys != nil {
		return m.ownKeys, nil
	}
	e := m.cellEncoding()
	if e == nil && m.encoder != nil {
		return equal.Rows(m.encoder.features), nil
	}
	if e == nil && on != m.groups {
		return nil, nil
	}
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	if e != nil {
		return e.keys(source.cells), nil
	}
	return equal.Groups(m.world, m.ownersOf(on), source.entries), nil
}

// keys returns the key of each row, as it is encoded.
func (e encoding) keys(cells []float32) []uint64 {
	var keys []uint64
	step := len(e.Columns) * int(math.Ceil(1e6/float64(e.width())))
	for lo := 0; lo < len(cells); lo += step {
		keys = append(keys, equal.Rows(e.encode(cells[lo:min(len(cells), lo+step)]))...)
	}
	return keys
}
