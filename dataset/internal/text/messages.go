package text

import (
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// PlainFormat is the format of a file whose lines are whole messages.
const PlainFormat = "plain text"

// openMessages opens a text file as a table if the options, its name or its header
// say that it is one, and otherwise as plain lines.
func openMessages(l *Lines) (*grid.Grid, error) {
	s := l.source
	plain := &grid.Grid{Source: s, Cursor: newDelimited(l, noSeparator, false), Format: PlainFormat, Width: 1}
	if s.Separator == "none" && s.Header != grid.HeaderPresent {
		return plain, nil
	}
	sep := sniffSeparator(l)
	rows := l.sample(sep)
	length, agreeing := rows.usualLength()
	divided := sep != spaces && length > 1
	tabular := s.Extension() == ".csv" || s.Extension() == ".tsv"

	var header []string
	if at := findHeader(s, rows); at >= 0 && divided {
		header = rows[at].cells
	} else if first := l.sample(noSeparator); len(first) > 0 && tabular && s.Header != grid.HeaderAbsent {
		header = first[0].cells
	}
	if len(s.Columns) > 0 || s.ID != "" || s.Separator != "" || s.Header == grid.HeaderPresent ||
		slices.ContainsFunc(header, role.Text.Has) && (tabular || 2*agreeing > len(rows)) ||
		tabular && divided && agreeing == len(rows) && agreeing > 1 {
		return openDelimited(l)
	}
	if field, example := findField(l); field != nil {
		return nil, field.ambiguity(example)
	}
	return plain, nil
}
