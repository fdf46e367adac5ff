package parquet

import (
	"encoding/json"

	"github.com/eigenpair/eigenpair/internal/ident"
)

// unnamedIndex is what pandas calls an index that has no name.
const unnamedIndex = "__index_level_0__"

// A pandasIndex says what names the rows of a data frame.
type pandasIndex struct {
	columns []string    // those that hold its levels
	counter *rangeIndex // or nil
}

// A rangeIndex is not stored, but described.
type rangeIndex struct {
	Name              any
	Start, Stop, Step int64
}

// indexOf returns the index that pandas or fastparquet described in a footer. A range that does not
// fit the rows is left over from a larger frame, and pandas passes over it too.
func indexOf(f *footer) (index pandasIndex) {
	var described struct {
		Levels []json.RawMessage `json:"index_columns"`
	}
	for _, entry := range f.Metadata {
		if entry.Key == "pandas" {
			_ = json.Unmarshal([]byte(entry.Value), &described) // or it has none
		}
	}
	for _, level := range described.Levels {
		var column string
		var r rangeIndex
		switch {
		case json.Unmarshal(level, &column) == nil:
			index.columns = append(index.columns, ident.Clean(column))
		case json.Unmarshal(level, &r) == nil && r.Step != 0 && r.length() == f.Rows:
			index.counter = &r
		}
	}
	return index
}

func (r *rangeIndex) length() int64 {
	if r.Step < 0 {
		return (r.Start - r.Stop - r.Step - 1) / -r.Step
	}
	return (r.Stop - r.Start + r.Step - 1) / r.Step
}

func (r *rangeIndex) name() string {
	if name, ok := r.Name.(string); ok && name != "" {
		return ident.Clean(name)
	}
	return unnamedIndex
}

// namesRows reports whether the range says more than the rows' positions do. Without a name,
// that of each part of a data set starts anew.
func (r *rangeIndex) namesRows(parts int) bool {
	return r != nil && (r.name() != unnamedIndex || parts == 1 && (r.Start != 0 || r.Step != 1))
}
