package text

import (
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// This file has what differs for new data, which is read as the model's own was.

// fitsModelsSeparator reports whether the separator of the model's data gives the rows one length.
func fitsModelsSeparator(l *Lines) bool {
	s := l.source
	if s.Model == nil || s.Model.Separator == "" {
		return false
	}
	table := l.trySeparator(separator(s.Model.Separator))
	if table.separator == spaces && isNamedAsTable(s) && sniffSeparator(l) != spaces {
		return false
	}
	return table.length > 1 && (table.agreeing == len(table.rows) || table.settled())
}

func isNamedAsTable(s *grid.Source) bool { return s.Extension() == ".csv" || s.Extension() == ".tsv" }

// inheritListSeparator returns the separator of the model's lists, even for a file of single items.
// Another is taken only if the file lacks that one, and no item of the model holds the other.
func inheritListSeparator(l *Lines) separator {
	d := l.source.Model
	own, likeliest := separator(d.Separator), sniffListSeparator(l)
	isFree := !strings.Contains(d.InItems, string(likeliest))
	switch {
	case own == "" && !isFree:
		return noSeparator
	case own == "":
		return likeliest
	case own != spaces && l.sample(own).splitRows() > 0, !isFree:
		return own
	case likeliest == spaces && !l.sample(spaces).allNumbers(), l.sample(likeliest).splitRows() == 0:
		return own
	}
	return likeliest
}

// SeparatorsIn returns the usual separators that some of the ids hold.
func SeparatorsIn(ids []string) (found string) {
	for _, sep := range append([]separator{spaces}, punctuation...) {
		for _, id := range ids {
			if strings.Contains(id, string(sep)) {
				found += string(sep)
				break
			}
		}
	}
	return found
}

// inheritField picks the message among new lines that have a field where the model's had one.
func inheritField(l *Lines) {
	s, d := l.source, l.source.Model
	if d == nil || s.Purpose != grid.ForText || d.Names != nil || d.Width != 2 || len(d.Columns) != 1 ||
		d.ID > 0 || namesColumns(s) || s.Separator != "" {
		return
	}
	field, _ := findField(l, false)
	if field != nil && d.Columns[0] == 2-field.field && !isTableOfMessages(l) {
		s.Columns = []string{strconv.Itoa(d.Columns[0])}
	}
}

// hasModelsColumns reports whether new messages have no header, and the columns of the model's table.
// A comma or a semicolon may be the message's own, so those count only in a file named as a table.
func hasModelsColumns(l *Lines) bool {
	s, d := l.source, l.source.Model
	if d == nil || d.Width < 2 || d.Separator != "\t" && !isNamedAsTable(s) || !fitsModelsSeparator(l) {
		return false
	}
	return l.sample(separator(d.Separator)).width() == d.Width
}
