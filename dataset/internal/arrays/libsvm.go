package arrays

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
)

// libsvmLine matches a class, perhaps a query, and features such as 3:0.5.
var libsvmLine = regexp.MustCompile(`^\s*[-+\d][-+.,\deE]*(\s+qid:\d+)?(\s+\d+:[-+.\d][-+.\deE]*)*\s*$`)

// featurePrefix starts the name of a feature, which ends with its number.
const featurePrefix = "feature "

// IsLibsvm reports whether the first lines have that form. Unless the file is named so, one must have
// two features, since 12:30 is also a time.
func IsLibsvm(s *grid.Source) bool {
	named := slices.Contains([]string{".libsvm", ".svm", ".svmlight"}, s.Extension())
	if !named && (s.Purpose == grid.ForText || s.Purpose == grid.ForBaskets || s.Separator != "") {
		return false
	}
	head := strings.ReplaceAll(s.Head(), "\r", "\n")
	if len(head) > s.In.Size()/2 { // its last word may be cut
		head = head[:max(0, strings.LastIndexAny(head, " \t\n"))]
	}
	most := 0 // features in a line
	for line := range strings.Lines(head) {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) != "" && !libsvmLine.MatchString(line) {
			return named && most > 0
		}
		most = max(most, strings.Count(line, ":"))
	}
	return most > 1 || named && most > 0
}

// libsvm is a cursor over the classes of a file's rows. It keeps the features of the current row as text.
type libsvm struct {
	lines    *text.Lines
	line     int
	class    string
	features []string
}

// OpenLibsvm gives the classes as labels, and otherwise the features as a sparse matrix.
func OpenLibsvm(s *grid.Source) (*grid.Grid, error) {
	lines, err := text.NewLines(s)
	if err != nil {
		return nil, err
	}
	l := &libsvm{lines: lines}
	switch s.Purpose {
	case grid.ForLabels:
		g := &grid.Grid{Source: s, Cursor: &singleClasses{l, s}, Format: "libsvm"}
		g.SetNames([]string{"class"})
		return g, nil
	case grid.ForPairs:
		return nil, errors.New("a libsvm file holds rows of features; " +
			"use `ReadTable`, or `ReadGroups` to keep them sparse")
	}
	m, err := l.readMatrix(s)
	if err != nil {
		return nil, err
	}
	g, err := m.open()
	if err != nil {
		return nil, err
	}
	g.Format += ", without its classes"
	if g.Names == nil {
		names := make([]string, m.columns)
		for i := range names {
			names[i] = featurePrefix + strconv.Itoa(m.firstColumn+i)
		}
		g.SetNames(names)
	}
	return g, nil
}

// readMatrix reads all rows. The columns run from feature 1, or from 0 if there is one, to the last that
// the file or the model has.
func (l *libsvm) readMatrix(s *grid.Source) (*sparse, error) {
	m := &sparse{source: s, format: "libsvm", firstColumn: 1}
	last := 0
	span := func(feature int) {
		m.firstColumn = min(m.firstColumn, feature)
		last = max(last, feature)
	}
	for _, column := range s.Like {
		if feature, err := strconv.ParseUint(strings.TrimPrefix(column.Name, featurePrefix), 10, 30); err == nil {
			span(int(feature))
		}
	}
	var entries []entry
	err := l.Next()
	for ; err == nil && m.rows < grid.MaxRows; err = l.Next() {
		for _, feature := range l.features {
			e, err := parseFeature(feature)
			if err != nil {
				return nil, s.FaultAt(l.line, "%w", err)
			}
			e.row = int32(m.rows)
			span(int(e.column))
			entries = append(entries, e)
		}
		if err := s.Hold(entryBytes * len(l.features)); err != nil {
			return nil, err
		}
		m.rows++
	}
	if !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, grid.CheckShape(m.rows+1, 1))
	}
	for i := range entries {
		entries[i].column -= int32(m.firstColumn)
	}
	m.columns = last - m.firstColumn + 1
	m.next = stored(s, entries)
	return m, nil
}

func parseFeature(feature string) (entry, error) {
	number, value, _ := strings.Cut(feature, ":")
	column, columnErr := strconv.ParseUint(number, 10, 30)
	parsed, valueErr := strconv.ParseFloat(value, 64)
	if columnErr != nil || valueErr != nil {
		return entry{}, fmt.Errorf("%s is not a feature's number and its value, such as 3:0.5", grid.Quote(feature))
	}
	return entry{column: int32(column), value: parsed}, nil
}

func (l *libsvm) Next() error {
	for {
		line, err := l.lines.Peek()
		if err != nil {
			return err
		}
		l.line = l.lines.Number
		l.lines.Skip()
		line, _, _ = strings.Cut(line, "#")
		l.features = slices.DeleteFunc(strings.Fields(line), func(word string) bool {
			return strings.HasPrefix(word, "qid:")
		})
		if len(l.features) == 0 {
			continue
		}
		l.class = ""
		if !strings.Contains(l.features[0], ":") { // a row of a multi-label file may have no class
			l.class = strings.TrimPrefix(l.features[0], "+")
			l.features = l.features[1:]
		}
		return nil
	}
}

func (l *libsvm) Len() int                   { return 1 }
func (l *libsvm) Line() int                  { return l.line }
func (l *libsvm) Text(int) string            { return l.class }
func (l *libsvm) Number(int) (float64, bool) { return 0, false }

// singleClasses refuses a row of several classes, which labels without ids cannot express.
type singleClasses struct {
	*libsvm
	source *grid.Source
}

func (c *singleClasses) Next() error {
	err := c.libsvm.Next()
	if err == nil && strings.Contains(c.class, ",") {
		return c.source.FaultAt(c.line, "the row has several classes, %s; save rows of an id and a class",
			grid.Quote(c.class))
	}
	return err
}
