package text

import (
	"slices"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// The formats of files whose lines are not split at every separator.
const (
	PlainFormat  = "plain text"
	FieldsFormat = "lines of a field and a message"
)

// openMessages opens a text file as a table if the options, its name or its header
// say that it is one, and otherwise as plain lines.
func openMessages(l *Lines) (*grid.Grid, error) {
	s := l.source
	plain := &grid.Grid{Source: s, Cursor: newDelimited(l, noSeparator, false), Format: PlainFormat, Width: 1}
	switch {
	case s.Separator == separatorNames[noSeparator] && !namesColumns(s):
		s.Found.Separator = string(noSeparator)
		return plain, nil
	case s.Separator != "" || namesColumns(s) || isTableOfMessages(l) || hasModelsColumns(l):
		return openDelimited(l)
	}
	field, example := findField(l, true)
	// A few new messages may start alike by chance.
	likeModel := s.Model != nil && s.Model.Plain
	if field == nil || likeModel && (field.mayBeProse || s.Model.Separator != "") {
		return plain, nil
	}
	return nil, field.ambiguity(example)
}

// namesColumns reports whether an option says that the file has columns.
func namesColumns(s *grid.Source) bool {
	return len(s.Columns)+len(s.Ignore)+len(s.Where) > 0 || s.ID != "" || s.Header == grid.HeaderPresent
}

// isTableOfMessages reports whether the header has a usual name for messages, or the file is
// named .csv or .tsv and all its rows have the same several cells.
func isTableOfMessages(l *Lines) bool {
	s := l.source
	table := l.trySeparator(sniffSeparator(l))
	divided := table.separator != spaces && table.length > 1
	namedAsTable := isNamedAsTable(s)
	if namedAsTable && divided && table.unanimous() && (s.Model == nil || !s.Model.Plain) {
		return true
	}
	var header []string
	at := findHeader(s, table.rows)
	lines := l.sample(noSeparator)
	switch {
	case at >= 0 && divided:
		header = table.rows[at].cells
	case len(lines) > 0 && namedAsTable && s.Header != grid.HeaderAbsent:
		header = lines[0].cells
	}
	namesMessages := slices.ContainsFunc(header, func(name string) bool {
		return role.Text.Has(name) || s.Model != nil && len(s.Model.Columns) > 0 && name != "" &&
			name == s.Model.Name(s.Model.Columns[0])
	})
	return namesMessages && (namedAsTable || 2*table.agreeing > len(table.rows))
}
