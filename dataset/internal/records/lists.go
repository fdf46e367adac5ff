package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/role"
)

// openLists makes g give each record's id, if it has one, and then its items. The items are those of
// the only list, or of the fields that the options pick. The options are used up here.
func openLists(g *grid.Grid, fields []Field, offered []int, r Reader) error {
	header := &grid.Grid{Source: g.Source, Width: len(offered)}
	for _, field := range offered {
		header.Names = append(header.Names, fields[field].Name)
	}
	ignored, err := header.Resolve("`Ignore`", g.Ignore...)
	if err != nil {
		return err
	}
	items, err := header.Resolve("`Columns`", g.Columns...)
	if err != nil {
		return err
	}
	var lists, others []int
	for column, field := range offered {
		switch {
		case slices.Contains(ignored, column) || slices.Contains(items, column):
		case fields[field].List:
			lists = append(lists, column)
		default:
			others = append(others, column)
		}
	}
	if items == nil && len(lists) > 1 {
		return fmt.Errorf("there are several lists; `Columns: %s` or `Columns: %s` says which holds the items",
			header.Spell(lists[0]), header.Spell(lists[1]))
	}
	ids := usualID(others, func(column int) Field { return fields[offered[column]] })
	if g.ID != "" {
		if ids, err = header.Resolve("`ID`", g.ID); err != nil {
			return err
		}
	}
	if ids == nil && g.Purpose.Joins() {
		ids = others[:min(1, len(others))]
	}
	if len(ids) > 0 && fields[offered[ids[0]]].List {
		return fmt.Errorf("`ID`: %s is a list", header.Describe(ids[0]))
	}
	switch {
	case items != nil:
	case lists != nil:
		items = lists
	default:
		items = others
	}
	items = slices.DeleteFunc(slices.Clone(items), func(column int) bool {
		return slices.Contains(ids, column) || slices.Contains(ignored, column)
	})

	rows := &listRows{Reader: r}
	var names []string
	for _, column := range slices.Concat(ids, items) {
		rows.fields = append(rows.fields, offered[column])
		names = append(names, header.Names[column])
	}
	g.Cursor = rows
	g.Format += ", items in " + grid.QuoteSome(names[len(ids):])
	g.Layout = grid.Lists
	g.Columns = nil
	g.Ignore = nil
	if len(ids) > 0 {
		g.Names = []string{cmp.Or(names[0], grid.IDName)}
		g.ID = "1"
	}
	return nil
}

// usualID returns the column that names the records, if there is one: "id", a named index, a first column
// with a usual name, or any index.
func usualID(columns []int, field func(column int) Field) []int {
	for _, isID := range []func(Field) bool{
		func(f Field) bool { return strings.EqualFold(f.Name, grid.IDName) },
		func(f Field) bool { return f.Origin == Index && !role.IsUnnamed(f.Name) },
		func(f Field) bool { return f == field(columns[0]) && (role.EndsInID(f.Name) || role.Thing.Has(f.Name)) },
		func(f Field) bool { return f.Origin == Index },
	} {
		for _, column := range columns {
			if isID(field(column)) {
				return []int{column}
			}
		}
	}
	return nil
}

// listRows is a cursor over the values of some fields, one after another. A null is an empty cell.
type listRows struct {
	Reader
	fields []int
	cells  []cell
}

func (l *listRows) Next() error {
	if err := l.Reader.Next(); err != nil {
		return err
	}
	l.cells = l.cells[:0]
	for _, field := range l.fields {
		for value := range max(1, l.Count(field)) {
			l.cells = append(l.cells, cell{field, value})
		}
	}
	return nil
}

func (l *listRows) Len() int                   { return len(l.cells) }
func (l *listRows) Number(int) (float64, bool) { return 0, false }

func (l *listRows) Text(column int) string {
	c := l.cells[column]
	if l.Count(c.field) == 0 {
		return ""
	}
	return l.Reader.Text(c.field, c.value)
}
